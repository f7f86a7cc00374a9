// Units and buckets on a Redis Cluster of three nodes.
#include <thread>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Cluster : public Shop {
 protected:
  void SetUp() override { Start({.redis = StackOptions::Redis::kCluster, .units = 8}); }

  auto SetUnits(int units) { return Ask<api::SetUnitsRequest>(Numbered("units: ", units)); }
  api::GetStatusResponse Status() { return client().GetStatus({}).value(); }

  api::GetBucketsResponse Buckets(Text sku) {
    client().AwaitFlushed();
    return Ask<api::GetBucketsRequest>("sku: '" + sku + "'").value();
  }

  // Buyers `first` to `first + count - 1` each ask for one item, sixteen at a time.
  void ExpectAllServed(int first, int count) {
    const Tally results = AtOnce(16, [&](int lane) -> std::string {
      for (int i = lane; i < count; i += 16) GivenHold(Numbered("r", first + i), "tea 1");
      return "served";
    });
    EXPECT_EQ(results, (Tally{{"served", 16}}));
  }
};

TEST_F(Cluster, SellsToTheLastItemAndThenRefuses) {
  Given("tea 1000, cup 1000");
  ExpectAllServed(0, 1000);
  EXPECT_EQ(Freeze("next", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "0/1000/0");
  EXPECT_EQ(Buckets("tea").skew(), 0);
  const api::GetStatusResponse status = Status();
  for (const api::UnitStatus& unit : status.units()) {
    EXPECT_EQ(unit.mode(), api::UnitStatus::MODE_REDIS);
  }
}

TEST_F(Cluster, OneOrderGathersFromEveryBucket) {
  EXPECT_EQ(SetUnits(4), "OK");
  Given("tea 4, cup 8000");
  // A released item stays in its reservation's bucket, so some four ids leave one in each.
  int next = 0;
  Await("one item in each bucket", [&] {
    ExpectAllServed(next, 4);
    for (int i = 0; i < 4; ++i) Release(Numbered("r", next++)).ThrowIfFailed();
    return Buckets("tea").skew() == 1;
  });
  const api::GetBucketsResponse spread = Buckets("tea");
  ASSERT_EQ(spread.buckets_size(), 4);
  for (const api::Bucket& bucket : spread.buckets()) EXPECT_EQ(bucket.available(), 1);
  EXPECT_EQ(Show(Freeze("three", "tea 3")->reservation()), "FROZEN: tea@main frozen=3");

  for (int i = 0; i < 20; ++i) GivenHold(Numbered("cup", i), "cup 1");
  EXPECT_EQ(Freeze("all", "cup 7981"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("all", "cup 7980, tea 1"), "OK");
}

TEST_F(Cluster, HotSkuSpreadsEvenlyOverTheNodes) {
  Given("tea 1000000");
  const api::GetStatusResponse before = Status();
  ExpectAllServed(0, 2000);
  const api::GetStatusResponse after = Status();
  Tally units;
  std::map<std::string, int64_t> scripts;
  int64_t all_scripts = 0;
  for (int i = 0; i < after.units_size(); ++i) {
    const int64_t ran = after.units(i).scripts() - before.units(i).scripts();
    ++units[after.units(i).redis_node()];
    scripts[after.units(i).redis_node()] += ran;
    all_scripts += ran;
  }
  for (int i = 0; i < 3; ++i) {
    const RedisServer& node = stack().cluster().node(i);
    EXPECT_TRUE(units[node.address()] == 2 || units[node.address()] == 3) << units[node.address()];
    EXPECT_EQ(node.Command({"DBSIZE"}).integer, units[node.address()]);
    EXPECT_LE(scripts[node.address()], all_scripts * 45 / 100);
  }
  EXPECT_LT(after.traffic().borrow_waits() - before.traffic().borrow_waits(), 2000 / 100);
}

TEST_F(Cluster, LostNodeSendsOnlyItsUnitsToMysqlAndTheSaleGoesOn) {
  Given("tea 900, cup 800");
  ExpectAllServed(0, 100);
  RedisServer& victim = stack().cluster().node(0);
  const api::GetStatusResponse before = Status();
  std::jthread killer([&] {
    std::ignore = Eventually([&] { return At("tea").frozen() >= 300; });
    victim.Kill();
  });
  ExpectAllServed(100, 800);
  killer.join();
  EXPECT_EQ(Freeze("next", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("all", "cup 800"), "OK");
  EXPECT_EQ(Stock("tea"), "0/900/0");

  const api::GetStatusResponse after = Status();
  for (int i = 0; i < 8; ++i) {
    const bool lost = before.units(i).redis_node() == victim.address();
    EXPECT_EQ(after.units(i).mode(),
              lost ? api::UnitStatus::MODE_MYSQL : api::UnitStatus::MODE_REDIS)
        << "unit " << i;
  }
  victim.Restart();
  stack().AwaitUsualMode();
  EXPECT_EQ(Freeze("next", "tea 1"), "INSUFFICIENT_STOCK");
}

TEST_F(Cluster, UnitsChangeWhileServing) {
  Given("tea 1000000, cup 10");
  GivenPolicy("cup", "buyer_limit: 1 campaign: 'c'");
  EXPECT_EQ(Freeze("old", "cup 1", "buyer_id: 'b'"), "OK");
  Traffic sales([&](int i) {
    GivenHold(Numbered("r", i), "tea 1");
    return Confirm(Numbered("r", i)).Name();
  });
  for (const int units : {3, 16, 1, 8}) {
    sales.AwaitSteps(40);
    EXPECT_EQ(SetUnits(units), "OK");
    EXPECT_EQ(Status().units_size(), units);
    EXPECT_EQ(Freeze("old", "cup 1", "buyer_id: 'b'"), "REPLAYED");
    EXPECT_EQ(Freeze("new", "cup 1", "buyer_id: 'b'"), "BUYER_LIMIT");
  }
  stack().AwaitUsualMode();
  Tally results = sales.Stop();
  EXPECT_EQ(results, (Tally{{"OK", results["OK"]}}));
  EXPECT_EQ(Stock("tea"), Numbered(Numbered("", 1000000 - results["OK"]) + "/0/", results["OK"]));
  EXPECT_EQ(Release("old"), "OK");
  EXPECT_EQ(Freeze("new", "cup 1", "buyer_id: 'b'"), "OK");

  for (const int units : {0, -1, 65}) EXPECT_EQ(SetUnits(units), "INVALID_REQUEST");
}

}  // namespace
}  // namespace inventoryd::test
