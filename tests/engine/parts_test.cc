// The parts that need no server.
#include <gtest/gtest.h>

#include "engine/failover/breaker.h"
#include "engine/rig.h"
#include "engine/units/move_plan.h"

namespace inventoryd {
namespace {

using std::chrono::seconds;

// Fails, then answers from that moment on. Returns how long the breaker then stays tripped.
seconds Outage(Breaker& breaker, Steady::time_point& now) {
  breaker.Fail(now);
  seconds waited(0);
  for (breaker.Succeed(now); breaker.tripped(); breaker.Succeed(now += seconds(1))) ++waited;
  return waited;
}

TEST(BreakerTest, WaitsLongerWhileRedisFlapsAndForgivesAfterACalm) {
  Breaker breaker;
  Steady::time_point now;
  for (const int expected : {1, 2, 4, 6, 6}) EXPECT_EQ(Outage(breaker, now), seconds(expected));
  now += Breaker::kProbation;
  EXPECT_EQ(Outage(breaker, now), seconds(1));
}

class MovePlanTest : public testing::Test {
 protected:
  void Have(std::initializer_list<int64_t> buckets) {
    Counter total{};
    for (const int64_t free : buckets) {
      total += buckets_[level].emplace_back(Delta{{kFree, free}}.slots);
    }
    view_.SetCounter(level, {total});
  }
  MovePlan::Result Want(int unit, int64_t quantity) {
    Tx tx(view_, {}, {});
    tx.UpTo(level, quantity);
    return plan.Provide(unit, tx);
  }
  std::vector<int64_t> Buckets() const { return plan.lines().at(level).has; }

  const Key level = LevelKey("tea", "default", "");
  TextMap<std::vector<Counter>> buckets_;
  View view_;
  MovePlan plan{buckets_};
};

TEST_F(MovePlanTest, ASlowItemMovesOnlyAsNeeded) {
  Have({0, 3, 0, 2});
  EXPECT_EQ(Want(0, 1), MovePlan::Result::kProvided);
  EXPECT_EQ(Buckets(), (std::vector<int64_t>{1, 2, 0, 2}));
}

TEST_F(MovePlanTest, AmpleStockMovesAWholeShare) {
  Have({0, 400, 0, 0});
  EXPECT_EQ(Want(0, 1), MovePlan::Result::kProvided);
  EXPECT_EQ(Buckets(), (std::vector<int64_t>{100, 300, 0, 0}));
}

TEST_F(MovePlanTest, TheLastItemsArePromisedOnce) {
  Have({0, 1, 1, 1});
  EXPECT_EQ(Want(0, 3), MovePlan::Result::kProvided);
  EXPECT_EQ(Want(1, 1), MovePlan::Result::kContested);
  EXPECT_EQ(Buckets(), (std::vector<int64_t>{3, 0, 0, 0}));
}

TEST_F(MovePlanTest, RebalancingEvensOutPlenty) {
  Have({0, 400, 0, 0});
  plan.Rebalance(level);
  EXPECT_EQ(Buckets(), (std::vector<int64_t>{100, 100, 100, 100}));
}

TEST_F(MovePlanTest, RebalancingGathersFragments) {
  Have({1, 2, 1, 1});
  plan.Rebalance(level);
  EXPECT_EQ(Buckets(), (std::vector<int64_t>{0, 5, 0, 0}));
}

// Tables that have the ids from 0 up to a number that the test raises.
class CountedIds : public Tables {
 public:
  NewIds ReadNewIds(IdCursor cursor, AddId add, std::vector<Head>& /*heads*/) override {
    while (cursor.serial < count) add(std::to_string(cursor.serial++));
    return {cursor, true};
  }

  int64_t count = 0;

 private:
  Head LookUp(const Scope& /*scope*/, const Position& /*epoch*/, std::span<const Key> /*keys*/,
              View& /*view*/) override {
    return {};
  }
  std::unique_ptr<SealedRead> ReadUnit(int /*unit*/) override { return nullptr; }
  std::unique_ptr<SealedTx> LockUnit(int /*unit*/) override { return nullptr; }
  std::unique_ptr<SealedTx> LockAllUnits() override { return nullptr; }
  void Open(int /*unit*/, int64_t /*above*/) override {}
};

// Its first segment is full at about four million ids, and its second at seventeen.
TEST(IdFilterTest, SparesNearlyAllLookUpsFarPastItsFirstSize) {
  constexpr int kProbes = 100'000;
  IdFilter filter(Engine::Options().id_filter_bytes);
  CountedIds tables;
  for (const int64_t millions : {1, 4, 8, 16, 20}) {
    tables.count = millions * 1'000'000;
    filter.Follow(tables);
    int looked_up = 0;
    for (int64_t probe = 0; probe < kProbes; ++probe) {
      ASSERT_FALSE(filter.RulesOut(std::to_string(probe * tables.count / kProbes)));
      looked_up += filter.RulesOut(std::to_string(tables.count + probe)) ? 0 : 1;
    }
    EXPECT_LT(looked_up, kProbes * 3 / 1'000) << "at " << millions << " million ids";
  }
}

TEST(IdFilterTest, ForgetsNoIdPastItsLimit) {
  IdFilter filter(1'024);
  CountedIds tables;
  tables.count = 5'000;
  filter.Follow(tables);
  for (int id = 0; id < tables.count; ++id) ASSERT_FALSE(filter.RulesOut(std::to_string(id)));
}

TEST(UrlTest, DecodesAccountsAndSeveralHosts) {
  const Url url = ParseUrl("redis+sentinel://us%40er:p%3A%2F%25@[::1]:26379,localhost/main");
  EXPECT_EQ(url.user, "us@er");
  EXPECT_EQ(url.password, "p:/%");
  EXPECT_EQ(url.endpoints, (std::vector<Endpoint>{{"::1", 26'379}, {"localhost", 0}}));
  EXPECT_EQ(url.path, "main");
}

}  // namespace
}  // namespace inventoryd
