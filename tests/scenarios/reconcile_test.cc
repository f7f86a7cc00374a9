// Finding and mending differences between the stores.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Reconciling : public ShopOnEachPath {
 protected:
  void SetUp() override {}

  void Open(const Arguments& flags = {}) {
    Isolate({.flags = flags});
    Given("tea 10, cup 10");
    GivenHold("r", "tea 2");
    client().AwaitFlushed();
  }

  void ExpectNamedAndMended() {
    const api::ReconcileResponse found = Ask<api::ReconcileRequest>("").value();
    ASSERT_GT(found.difference_count(), 0);
    for (const api::Difference& difference : found.differences()) {
      EXPECT_EQ(difference.sku(), "tea");
      EXPECT_TRUE(difference.warehouse() == "main" || difference.warehouse().empty());
      EXPECT_NE(difference.description(), "");
      EXPECT_NE(difference.expected(), difference.actual());
      EXPECT_FALSE(difference.repaired());
    }
    EXPECT_EQ(client().GetStatus({})->last_reconcile().open_differences(),
              found.difference_count());
    EXPECT_EQ(Ask<api::ReconcileRequest>("skus: 'cup'")->difference_count(), 0);

    const api::ReconcileResponse mended = Ask<api::ReconcileRequest>("repair: true").value();
    EXPECT_EQ(mended.difference_count(), found.difference_count());
    for (const api::Difference& difference : mended.differences()) {
      EXPECT_TRUE(difference.repaired());
    }
    EXPECT_EQ(Ask<api::ReconcileRequest>("")->difference_count(), 0);
    EXPECT_EQ(client().GetStatus({})->last_reconcile().open_differences(), 0);
    EXPECT_EQ(Flows("sku: 'tea'").back().kind(), "repair");
    EXPECT_EQ(Stock("tea"), "8/2/0");
    EXPECT_EQ(Freeze("too-many", "tea 9"), "INSUFFICIENT_STOCK");
  }

  void AwaitScheduledDifferences() {
    Await("a scheduled run",
          [&] { return client().GetStatus({})->last_reconcile().open_differences() > 0; });
  }

  static constexpr char kRaiseTotal[] =
      "UPDATE shelf SET available = available + 5 WHERE sku = 'tea'";
};
ON_EACH_PATH(Reconciling);

TEST_P(Reconciling, MendsAChangedTotal) {
  Open();
  stack().Query(kRaiseTotal);
  ExpectNamedAndMended();
}

TEST_P(Reconciling, MendsAChangedLotRow) {
  Open();
  stack().Query("UPDATE inventory_batch SET available = available + 5 WHERE sku = 'tea' LIMIT 1");
  ExpectNamedAndMended();
}

TEST_P(Reconciling, MendsADeletedRow) {
  Open();
  stack().Query("DELETE FROM shelf WHERE sku = 'tea'");
  ExpectNamedAndMended();
}

TEST_P(Reconciling, FlowLogAloneRebuildsAllQuantities) {
  Open();
  GivenSale("sale", "cup 3");
  EXPECT_EQ(Count("tea 1"), "OK");
  client().AwaitFlushed();
  for (const std::string table : {"shelf", "inventory_batch"}) {
    stack().Query("UPDATE " + table +
                  " SET available = 0, frozen = 0, sold = 0, shortfall = 0, unshipped = 0");
  }
  EXPECT_GT(Ask<api::ReconcileRequest>("repair: true")->difference_count(), 0);
  EXPECT_EQ(Stock("tea"), "0/2/0 shortfall=1");
  EXPECT_EQ(Stock("cup"), "7/0/3");
  EXPECT_EQ(Confirm("r"), "OK");
  EXPECT_EQ(Ship("sale"), "OK");
}

TEST_P(Reconciling, NamesFrozenStockThatNoHoldExplains) {
  Open();
  SkipAudit();
  stack().Query("DELETE FROM reservation");
  const api::ReconcileResponse found = Ask<api::ReconcileRequest>("").value();
  ASSERT_GT(found.differences_size(), 0);
  EXPECT_EQ(found.differences(0).sku(), "tea");
}

TEST_P(Reconciling, ScheduledRunRaisesAnAlertUntilTheRepair) {
  Open({"--reconcile-interval-seconds", "1"});
  stack().Query(kRaiseTotal);
  AwaitScheduledDifferences();
  EXPECT_TRUE(Eventually([&] { return !client().GetStatus({})->alerts().empty(); }));
  EXPECT_TRUE(Mentions(stack().daemon().Log(), "difference"));
  EXPECT_GT(Ask<api::ReconcileRequest>("repair: true")->difference_count(), 0);
  EXPECT_TRUE(Eventually([&] { return client().GetStatus({})->alerts().empty(); }));
}

TEST_P(Reconciling, NoAlertUpToTheThreshold) {
  Open({"--reconcile-interval-seconds", "1", "--reconcile-alert-threshold", "1"});
  SkipAudit();
  stack().Query(kRaiseTotal);
  AwaitScheduledDifferences();
  EXPECT_EQ(client().GetStatus({})->alerts_size(), 0);
}

TEST_P(Reconciling, LiveTrafficRaisesNoFalseAlarm) {
  Open({"--reconcile-interval-seconds", "1"});
  Given("tea 20, cup@far 1");
  Traffic orders([&](int i) {
    const std::string id = Numbered("r", i);
    if (i % 8 == 0) {
      Transfer(id, "main", "far", "cup 1").ThrowIfFailed();
      Advance(id, "APPROVE").ThrowIfFailed();
      return Advance(id, "CANCEL").Name();
    }
    Receive("tea 1").ThrowIfFailed();
    GivenHold(id, "tea 1", i % 8 == 1 ? "ttl { seconds: 1 }" : "");
    return i % 8 == 1 ? "OK" : i % 2 == 0 ? Confirm(id).Name() : Release(id).Name();
  });
  for (int i = 0; i < 12; ++i) {
    orders.AwaitSteps(25);
    const auto run = Ask<api::ReconcileRequest>(i % 2 == 0 ? "" : "repair: true");
    EXPECT_EQ(run->difference_count(), 0) << run->DebugString();
    EXPECT_EQ(client().GetStatus({})->alerts_size(), 0);
  }
  Tally results = orders.Stop();
  EXPECT_EQ(results, (Tally{{"OK", results["OK"]}}));
}

using ReconcilingRedis = Reconciling;
INSTANTIATE_TEST_SUITE_P(, ReconcilingRedis, testing::Values(Path::kRedis, Path::kUnits),
                         testing::PrintToStringParamName());

TEST_P(ReconcilingRedis, MendsAChangedCounter) {
  Open();
  constexpr char kSetFree[] = R"(
    for _, key in ipairs(redis.call('KEYS', 'inventoryd:*')) do
      local packed = redis.pcall('HGET', key, ARGV[1])
      if type(packed) == 'string' then
        local counter = cmsgpack.unpack(packed)
        for slot = #counter + 1, 8 do counter[slot] = 0 end
        counter[9] = 50
        return redis.call('HSET', key, ARGV[1], cmsgpack.pack(counter))
      end
    end)";
  stack().redis().Command({"EVAL", kSetFree, "0", std::string("ltea\0main\0", 10)});
  ExpectNamedAndMended();
}

}  // namespace
}  // namespace inventoryd::test
