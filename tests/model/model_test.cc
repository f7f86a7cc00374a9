// Drives random writes against the daemon and the model. TEST_SEED and TEST_STEPS vary the run.
#include "model/model.h"

#include <gtest/gtest.h>

#include "model/generator.h"
#include "support/audit.h"

namespace inventoryd::test::model {
namespace {

class Trial {
 public:
  static constexpr int kRounds = 8;
  static constexpr int kWritesBetweenPauses = 15;

  // `variant` gives each test a sequence of its own.
  Trial(const StackOptions& options, int variant)
      : stack_(options), generator_(seed_ * 10 + variant, model_.world()) {}

  Stack& stack() { return stack_; }

  void KillRedis() {
    stack_.redis().Command({"SAVE"});  // so that it comes back with old data
    stack_.redis().Kill();
    redis_down_ = true;
  }

  void ReviveRedis() {
    stack_.redis().Restart();
    redis_down_ = false;
  }

  // Calls `midway` in the middle of each round.
  void Run(const std::function<void(int round)>& midway = [](int) {}) {
    SCOPED_TRACE("TEST_SEED=" + std::to_string(seed_));
    try {
      for (const Request& request : generator_.Opening()) Perform(request);
      for (int round = 0; round < kRounds; ++round) {
        const google::protobuf::Timestamp as_of = Instant();
        model_.TakeSnapshot();
        PerformRandom(steps_ / kRounds / 2);
        midway(round);
        api::CountRequest count = generator_.Count(false);
        *count.mutable_as_of() = as_of;
        Perform(count);
        if (round % 3 == 0) ExpireSome();
        PerformRandom(steps_ / kRounds / 2);
      }
      CompareRecords();
    } catch (const std::runtime_error& error) {
      FAIL() << error.what() << "\n" << Circumstances();
    }
    EXPECT_EQ(Audit(stack_), "");
    EXPECT_EQ(applied_.size(), std::variant_size_v<Request>)
        << "some kind of write never succeeded";
    EXPECT_GE(refusals_.size(), 10) << "too few kinds of refusal were met";
  }

 private:
  void PerformRandom(int count) {
    for (int i = 0; i < count; ++i) {
      // A write that spans units leaves them on MySQL for a moment; without a pause, for good.
      if (i % kWritesBetweenPauses == 0 && !redis_down_) stack_.AwaitUsualMode();
      Perform(generator_.Next());
    }
  }

  void Perform(const Request& request) {
    Write(request);
    CompareStock();
  }

  void Write(const Request& any) {
    ++writes_;
    std::visit(
        [&](const auto& request) {
          const auto reply = stack_.client().Call(request);
          last_write_ = std::string(request.GetTypeName()) + " " + request.ShortDebugString() +
                        "\nanswer: " + reply.Name() + " " + reply.refusal.message() +
                        reply.response.ShortDebugString();
          if constexpr (requires { request.reservation_id(); }) {
            const auto& orders = model_.world().orders;
            if (const auto order = orders.find(request.reservation_id()); order != orders.end()) {
              last_write_ += "\nits Freeze: " + order->second.terms.ShortDebugString() +
                             "\nreservation before: " + order->second.seen.ShortDebugString();
            }
          }
          model_.Check(request, reply);
          reply.ok() ? applied_.insert(any.index()) : refusals_.insert(reply.reason());
        },
        any);
  }

  void CompareStock() {
    api::GetStockRequest request;
    for (const auto& [sku, policy] : model_.world().skus) request.add_skus(sku);
    if (request.skus().empty()) return;
    api::GetStockResponse response = stack_.client().GetStock(request).value();
    Require(response.stocks_size() == request.skus_size(), "each SKU is answered");
    for (const api::Stock& stock : response.stocks()) model_.Compare(stock);
    stock_seen_ = std::move(response);
  }

  std::string Circumstances() {
    std::string text =
        "at write " + std::to_string(writes_) + ": " + last_write_ + "\nstock before:";
    for (const api::Stock& stock : stock_seen_.stocks()) {
      for (const api::Level& level : stock.levels()) {
        text += "\n  " + stock.sku() + " " + level.ShortDebugString();
      }
    }
    if (const auto exit_code = stack_.daemon().process().Wait(Duration(100))) {
      text += "\nthe daemon exited with " + std::to_string(*exit_code);
    }
    return text + "\nthe daemon's log:\n" + stack_.LogTail();
  }

  void ExpireSome() {
    std::vector<std::string> ids;
    for (const auto& [id, order] : model_.world().orders) {
      if (order.State() == api::Reservation::STATE_FROZEN && generator_.Chance(60))
        ids.push_back(id);
    }
    for (const std::string& id : ids) Write(generator_.Shorten(id));
    for (const std::string& id : ids) {
      api::GetReservationRequest request;
      request.set_reservation_id(id);
      api::Reservation now;
      Await("a hold to expire", [&] {
        now = stack_.client().GetReservation(request)->reservation();
        return now.state() != api::Reservation::STATE_FROZEN;
      });
      model_.Expire(id);
      model_.Compare(now);
    }
    CompareStock();
  }

  void CompareRecords() {
    last_write_ = "none; the final lists are wrong";
    stack_.client().AwaitFlushed();
    const auto call = [this](const auto& request) { return stack_.client().Call(request); };
    size_t orders = 0;
    ForEachPage(api::ListReservationsRequest(), call, [&](const auto& page) {
      for (const api::Reservation& reservation : page.reservations()) model_.Compare(reservation);
      orders += page.reservations_size();
    });
    Require(orders == model_.world().orders.size(), "each reservation is listed once");
    size_t transfers = 0;
    ForEachPage(api::ListTransfersRequest(), call, [&](const auto& page) {
      for (const api::Transfer& transfer : page.transfers()) model_.Compare(transfer);
      transfers += page.transfers_size();
    });
    Require(transfers == model_.world().transfers.size(), "each transfer is listed once");
  }

  const uint64_t seed_ = std::stoull(EnvironmentOr("TEST_SEED", "1"));
  const int steps_ = std::stoi(EnvironmentOr("TEST_STEPS", "1200"));
  Stack stack_;
  Model model_{kToday};
  Generator generator_;
  std::set<size_t> applied_;
  std::set<size_t> refusals_;
  bool redis_down_ = false;
  int writes_ = 0;
  std::string last_write_;
  api::GetStockResponse stock_seen_;
};

TEST(RandomWrites, MatchTheModelOnRedis) { Trial({}, 0).Run(); }

TEST(RandomWrites, MatchTheModelOnMysql) {
  Trial({.redis = StackOptions::Redis::kUnreachable}, 1).Run();
}

TEST(RandomWrites, MatchTheModelOnEightUnits) { Trial({.units = 8}, 2).Run(); }

TEST(RandomWrites, MatchTheModelAcrossSwitches) {
  Trial trial({}, 3);
  Stack& stack = trial.stack();
  const auto set_units = [&](int units) {
    api::SetUnitsRequest request;
    request.set_units(units);
    stack.client().SetUnits(request).ThrowIfFailed();
  };
  const auto kill_redis = [&] { trial.KillRedis(); };
  const auto revive_redis = [&] { trial.ReviveRedis(); };
  const std::array<std::function<void()>, Trial::kRounds> switches = {
      kill_redis, revive_redis,          [&] { set_units(8); }, [&] { stack.daemon().Restart(); },
      kill_redis, [&] { set_units(3); }, revive_redis,          [&] { set_units(1); }};
  trial.Run([&](int round) { switches.at(round)(); });
}

// A judge that accepts anything would pass the tests above.
TEST(Judge, RejectsWrongAnswers) {
  const auto judge = [](const std::string& answer) {
    Model model(kToday);
    model.Check(Parse<api::ReceiveRequest>(R"(request_id: 'x'
        lines { sku: 'tea' warehouse: 'a' quantity: 1 }
        lines { sku: 'tea' warehouse: 'b' lot: 'late' lot_expiry: '2191-01-01' quantity: 2 }
        lines { sku: 'tea' warehouse: 'b' lot: 'soon' lot_expiry: '2190-01-01' quantity: 2 }
        lines { sku: 'tea' warehouse: 'c' quantity: 2 })"),
                {});
    Reply<api::FreezeResponse> reply;
    if (answer.empty()) {
      reply.status = grpc::Status::CANCELLED;
      reply.refusal.set_reason(api::REASON_INSUFFICIENT_STOCK);
    } else {
      reply.response = Parse<api::FreezeResponse>(
          "reservation { reservation_id: 'r' state: STATE_FROZEN version: 1 allocations { sku: "
          "'tea' " +
          answer + "} }");
    }
    model.Check(Parse<api::FreezeRequest>("reservation_id: 'r' lines { sku: 'tea' quantity: 2 }"),
                reply);
  };
  EXPECT_NO_THROW(judge("warehouse: 'b' lot: 'soon' frozen: 2"));
  for (const char* wrong :
       {"", "warehouse: 'a' frozen: 2", "warehouse: 'b' lot: 'soon' frozen: 1",
        "warehouse: 'b' lot: 'late' frozen: 2", "warehouse: 'c' frozen: 2",
        "warehouse: 'a' frozen: 1 } allocations { sku: 'tea' warehouse: 'c' frozen: 1"}) {
    EXPECT_THROW(judge(wrong), Mismatch) << wrong;
  }
}

}  // namespace
}  // namespace inventoryd::test::model
