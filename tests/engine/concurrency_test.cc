// Whole engines in this process under concurrent calls. It is the test that ThreadSanitizer runs.
#include <gtest/gtest.h>

#include <random>

#include "engine/rig.h"
#include "workers/flusher.h"
#include "workers/sweeper.h"

namespace inventoryd {
namespace {

struct InProcessDaemon {
  explicit InProcessDaemon(Stores& stores)
      : mysql(OpenNow(test::SharedMysql().Url(stores.database))),
        engine(stores.live, mysql, {.id_filter_bytes = 4'096}),
        flusher(mysql, engine.monitor(), engine.signals().alerts),
        sweeper(engine, mysql),
        reconciler(engine, stores.live, mysql, {.interval = std::chrono::seconds(1)}) {
    engine.AwaitFirstMode();
  }

  template <class Given>
  v1::Reason Do(const Given& request) {
    while (true) {
      OneJob job(&request);
      engine.Submit(job.call);
      job.call.Wait();
      if (job.reason() != v1::REASON_UNAVAILABLE) return job.reason();
    }
  }

  Database mysql;
  Engine engine;
  Flusher flusher;
  Sweeper sweeper;
  Reconciler reconciler;
};

class TwoEngines : public testing::TestWithParam<int>, public Stores {};

TEST_P(TwoEngines, SellExactlyTheStockThroughALossOfRedis) {
  constexpr int kStock = 600;
  std::array<InProcessDaemon, 2> daemons{InProcessDaemon(*this), InProcessDaemon(*this)};
  daemons[0].engine.SetUnits(GetParam());
  daemons[0].Do(ReceiveOf("in", "tea", kStock));
  daemons[0].engine.AwaitFirstMode();

  std::atomic<int> sold = 0;
  const auto buy = [&](int buyer) {
    std::mt19937 random(buyer);
    v1::GetStockRequest look;
    look.add_skus("tea");
    for (int order = 0;; ++order) {
      const std::string id = std::format("{}-{}", buyer, order);
      if (daemons[random() % 2].Do(FreezeOf(id, "tea", 1)) != 0) return;
      if (random() % 4 == 0) {
        EXPECT_EQ(daemons[random() % 2].Do(StepOf<v1::ReleaseRequest>(id)), 0);
        EXPECT_EQ(daemons[random() % 2].Do(look), 0);
      } else {
        EXPECT_EQ(daemons[random() % 2].Do(StepOf<v1::ConfirmRequest>(id)), 0);
        if (++sold == kStock / 2) redis.Command({"FLUSHALL"});
      }
    }
  };
  {
    std::vector<std::jthread> buyers(12);
    for (int buyer = 0; buyer < std::ssize(buyers); ++buyer)
      buyers[buyer] = std::jthread(buy, buyer);
  }

  EXPECT_EQ(sold, kStock);
  RequireAgreement(daemons[1].reconciler);
  EXPECT_EQ(Query("SELECT available, shortfall, frozen, sold FROM inventory"),
            test::Rows({{"0", "0", "0", std::to_string(kStock)}}));
  EXPECT_EQ(Value("SELECT MAX(after_shortfall) FROM inventory_log"), "0");
}

// Calls this large are planned side by side, flushed on two connections, and filtered on the
// fallback.
TEST_P(TwoEngines, LargeCallsAndTheirCopiesTakeEffectOnce) {
  constexpr int kCalls = 24;
  constexpr int kPerCall = 1'000;
  constexpr int kStock = 20'500;
  constexpr int kCopies = 4;
  std::array<InProcessDaemon, 2> daemons{InProcessDaemon(*this), InProcessDaemon(*this)};
  daemons[0].engine.SetUnits(GetParam());
  daemons[0].Do(ReceiveOf("in", "tea", kStock));
  daemons[0].engine.AwaitFirstMode();

  std::vector<v1::FreezeRequest> requests;
  while (std::ssize(requests) < int64_t{kCalls} * kPerCall) {
    requests.push_back(FreezeOf(std::to_string(requests.size()), "tea", 1));
  }
  std::array<int, kCopies> granted{};
  const auto send = [&](int copy) {
    for (int next = 0; next < kCalls;) {
      std::vector<Operation> operations(kPerCall);
      for (int i = 0; i < kPerCall; ++i) {
        operations[i].request = &std::as_const(requests[next * kPerCall + i]);
      }
      BlockingCall call(std::move(operations));
      daemons[copy % 2].engine.Submit(call);
      call.Wait();
      const auto ended = [&](v1::Reason reason) {
        return std::ranges::count(call.operations, reason, ReasonOf);
      };
      if (ended(v1::REASON_UNAVAILABLE) > 0) continue;
      granted[copy] += static_cast<int>(ended(v1::REASON_UNSPECIFIED));
      if (++next == kCalls / 2 && copy == 0) redis.Command({"FLUSHALL"});
    }
  };
  {
    std::vector<std::jthread> senders(kCopies);
    for (int copy = 0; copy < kCopies; ++copy) senders[copy] = std::jthread(send, copy);
  }
  for (const int count : granted) EXPECT_EQ(count, kStock);
  RequireAgreement(daemons[0].reconciler);
  const std::string all = std::to_string(kStock);
  EXPECT_EQ(Query("SELECT available, frozen, (SELECT COUNT(*) FROM reservation) FROM inventory"),
            test::Rows({{"0", all, all}}));
}

INSTANTIATE_TEST_SUITE_P(Units, TwoEngines, testing::Values(1, 4));

}  // namespace
}  // namespace inventoryd
