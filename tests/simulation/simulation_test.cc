// Runs many small businesses against one real daemon, and holds its books against their shelves.
//   TEST_SEED     of the first business; the others count on from it
//   TEST_SEEDS    how many businesses
//   TEST_EVENTS   of each business
//   TEST_WITHOUT  a kind of event to leave out, to narrow a failure down
//   TEST_TRAIL    how many of a failed business's last calls are shown
// A business does not depend on the others, so TEST_SEEDS=1 with its seed repeats it.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "simulation/business.h"
#include "simulation/calendar.h"
#include "support/stack.h"

namespace inventoryd::test::simulation {
namespace {

int Setting(const char* name, int fallback) {
  return std::stoi(EnvironmentOr(name, std::to_string(fallback)));
}

MysqlServer& MysqlWithMovableClock() {
  static MysqlServer server({.movable_clock = true});
  return server;
}

StackOptions OnANewMorning(StackOptions options) {
  options.mysql = &MysqlWithMovableClock();
  SkipToMorning(*options.mysql);
  // A night must not pass for an outage, which would put off the lapse of holds, nor start a
  // Reconcile of its own.
  options.flags = {"--outage-grace-seconds", "0", "--reconcile-interval-seconds", "0"};
  return options;
}

using Kinds = std::vector<Business::EventKind>;

class Simulation {
 public:
  explicit Simulation(const StackOptions& options, Kinds kinds = Business::AllKinds())
      : stack_(OnANewMorning(options)),
        client_(stack_.daemon().address(), {.deadline = 5 * kPatience}),
        kinds_(std::move(kinds)) {
    std::erase_if(kinds_,
                  [](const auto& kind) { return kind.name == EnvironmentOr("TEST_WITHOUT", ""); });
  }

  void Run(int seeds, int events, int nights) {
    const int days = std::max(1, nights);
    MysqlServer& mysql = MysqlWithMovableClock();
    seeds = Setting("TEST_SEEDS", seeds);
    events = Setting("TEST_EVENTS", events);
    for (int i = 0; i < seeds; ++i) {
      businesses_.emplace_back(client_, Setting("TEST_SEED", 1) + i, kinds_);
    }
    BuildWarehouses();
    const auto start = std::chrono::steady_clock::now();
    ForEachBusiness([&](Business& business) { business.Open(Today(mysql)); });
    for (int day = 1; day <= days && faults_.empty(); ++day) {
      ForEachBusiness([&](Business& business) {
        business.Work(events * day / days - events * (day - 1) / days);
        business.CloseForTheNight(day == days);
      });
      if (nights == 0) break;
      SkipToMorning(mysql);
      AwaitMorning(client_, Today(mysql));
      ForEachBusiness([&](Business& business) { business.Wake(Today(mysql)); });
    }
    ForEachBusiness([](Business& business) { business.FinalAudit(); });
    client_.AwaitFlushed();
    ForEachBusiness([](Business& business) { business.AuditFlows(); });
    ASSERT_TRUE(faults_.empty()) << FirstFaults();
    EXPECT_EQ(client_.Reconcile({})->ShortDebugString(), "");
    Summarise(std::chrono::steady_clock::now() - start);
  }

 private:
  static constexpr size_t kThreads = 128;  // the daemon commits concurrent calls together
  static constexpr size_t kFaultsShown = 3;

  void BuildWarehouses() {
    for (const char* warehouse : kWarehouses) {
      api::UpdateWarehouseRequest request;
      request.set_request_id(warehouse);
      request.mutable_warehouse()->set_warehouse(warehouse);
      request.mutable_warehouse()->set_kind(api::Warehouse::KIND_DOMESTIC);
      client_.UpdateWarehouse(request).ThrowIfFailed();
    }
  }

  // Does nothing once a business has failed.
  void ForEachBusiness(const std::function<void(Business&)>& step) {
    if (!faults_.empty()) return;
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    const auto work = [&] {
      for (size_t i = next++; i < businesses_.size(); i = next++) {
        try {
          step(businesses_[i]);
        } catch (const std::exception& error) {
          const std::lock_guard lock(mutex);
          faults_[businesses_[i].seed()] = error.what() + businesses_[i].books().Trail(trail_);
          next = businesses_.size();
        }
      }
    };
    std::vector<std::jthread> threads(std::min(kThreads, businesses_.size()));
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }

  std::string FirstFaults() {
    std::string text = std::to_string(faults_.size()) + " businesses failed";
    size_t shown = 0;
    for (const auto& [seed, fault] : faults_) {
      text += "\nTEST_SEED=" + std::to_string(seed) + " ";
      text += ++shown <= kFaultsShown ? fault : fault.substr(0, fault.find('\n'));
    }
    return text + "\nthe daemon's log:\n" + stack_.LogTail();
  }

  void Summarise(std::chrono::duration<double> took) const {
    Business::Tally tally;
    for (const Business& business : businesses_) {
      for (const auto& [name, count] : business.tally()) tally[name] += count;
    }
    int64_t events = 0;
    for (const Business::EventKind& kind : kinds_) events += tally[kind.name];
    // A very short run may miss a rare kind by chance.
    const bool long_enough = events >= 100 * std::ssize(kinds_);
    for (const Business::EventKind& kind : kinds_) {
      EXPECT_TRUE(tally[kind.name] > 0 || !long_enough) << "no event of the kind " << kind.name;
    }
    std::cout << events << " events of " << businesses_.size() << " seeds in " << took.count()
              << " s:";
    for (const auto& [name, count] : tally) std::cout << " " << name << "=" << count;
    std::cout << "\n";
  }

  const int trail_ = Setting("TEST_TRAIL", 15);
  Stack stack_;
  Client client_;
  Kinds kinds_;
  std::deque<Business> businesses_;
  std::map<uint64_t, std::string> faults_;  // by seed
};

TEST(BooksFollowTheGoods, OnRedis) { Simulation({}).Run(32, 300, /*nights=*/4); }

TEST(BooksFollowTheGoods, OnMysql) {
  Simulation({.redis = StackOptions::Redis::kUnreachable}).Run(12, 250, /*nights=*/3);
}

TEST(BooksFollowTheGoods, OnEightUnits) { Simulation({.units = 8}).Run(8, 200, /*nights=*/2); }

// Few kinds of event make one hazard frequent. They are also all that staff can try to report to
// release 0.1.1, which fails each of these when it is given as TEST_DAEMON.
void RunOnly(const std::map<std::string, int>& weights) {
  Kinds kinds;
  for (Business::EventKind kind : Business::AllKinds()) {
    if (!weights.contains(kind.name)) continue;
    kind.weight = weights.at(kind.name);
    kinds.push_back(kind);
  }
  ASSERT_EQ(kinds.size(), weights.size()) << "an unknown kind";
  Simulation({}, kinds).Run(8, 100, /*nights=*/0);
}

TEST(OneHazard, RefundOfAPartShippedOrder) {
  RunOnly({{"delivery", 2}, {"order", 4}, {"payment", 4}, {"part_pick", 4}, {"refund", 3}});
}

TEST(OneHazard, LateCopyOfAShipment) {
  RunOnly({{"delivery", 1},
           {"order", 3},
           {"part_payment", 8},
           {"pick", 4},
           {"late_copy", 6},
           {"count", 2}});
}

TEST(OneHazard, ShortPickAfterACount) {
  RunOnly({{"delivery", 2}, {"order", 5}, {"payment", 4}, {"theft", 2}, {"count", 3}, {"pick", 3}});
}

TEST(OneHazard, TransferFromAShortShelf) {
  RunOnly({{"delivery", 2}, {"transfer", 3}, {"theft", 2}, {"loading", 2}, {"arrival", 2}});
}

}  // namespace
}  // namespace inventoryd::test::simulation
