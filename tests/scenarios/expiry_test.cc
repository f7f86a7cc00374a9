// Holds that run out, and payments that come late.
#include <thread>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Expiry);

TEST_P(Expiry, DeadlineIsThirtyMinutesUnlessSet) {
  Given("tea 10");
  EXPECT_NEAR(SecondsUntil(Freeze("r1", "tea 1")->reservation().expire_time()), 1800, 30);
  EXPECT_NEAR(
      SecondsUntil(Freeze("r2", "tea 1", "ttl { seconds: 7776000 }")->reservation().expire_time()),
      7776000, 30);
  const auto extended = Amend("r1", "", "ttl { seconds: 7200 }");
  EXPECT_NEAR(SecondsUntil(extended->reservation().expire_time()), 7200, 30);
  EXPECT_EQ(Amend("r1", "tea 2")->reservation().expire_time().DebugString(),
            extended->reservation().expire_time().DebugString());
}

TEST_P(Expiry, LapsesAfterItsDeadlineAndStaysLapsed) {
  Given("tea 10");
  GivenLapsed("r", "tea 2");
  EXPECT_LT(SecondsUntil(Get("r")->reservation().expire_time()), 0.05);
  EXPECT_EQ(Held("r"), "EXPIRED: tea@main expired=2");
  EXPECT_EQ(Freeze("r", "tea 2"), "EXPIRED");
  EXPECT_EQ(Confirm("r"), "EXPIRED");
  EXPECT_EQ(Amend("r", "", "ttl { seconds: 60 }"), "EXPIRED");

  EXPECT_EQ(Release("r", "tea 3"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Show(Release("r")->reservation()), "RELEASED: tea@main released=2");
  EXPECT_EQ(Confirm("r", "", "retake: true"), "ALREADY_RELEASED");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0, expire 2/-2/0");
}

TEST_P(Expiry, OnlyWhatIsStillHeldLapses) {
  Given("tea 10");
  const std::string soon = "ttl { seconds: 2 }";
  GivenHold("extended", "tea 1", soon);
  EXPECT_EQ(Amend("extended", "", "ttl { seconds: 600 }"), "OK");
  GivenHold("sold", "tea 1", soon);
  EXPECT_EQ(Confirm("sold"), "OK");
  GivenHold("half", "tea 4");
  EXPECT_EQ(Confirm("half", "tea 1"), "OK");
  EXPECT_EQ(Amend("half", "", soon), "OK");

  AwaitExpiry("half");
  EXPECT_EQ(Held("half"), "EXPIRED: tea@main sold=1 expired=3");
  EXPECT_EQ(Confirm("half"), "EXPIRED");
  EXPECT_EQ(Stock("tea"), "7/1/2");
  EXPECT_EQ(Show(Confirm("half", "", "retake: true")->reservation()), "CONFIRMED: tea@main sold=4");
}

TEST_P(Expiry, ReleasesRacingTheSweepGiveBackOnce) {
  Given("tea 10");
  GivenHold("other", "tea 3");
  const auto deadline = Freeze("r", "tea 2", "ttl { seconds: 1 }")->reservation().expire_time();
  std::this_thread::sleep_for(std::chrono::duration<double>(SecondsUntil(deadline)));
  EXPECT_EQ(AtOnce(100, [&](int) { return Verdict(Release("r")); }),
            (Tally{{"OK", 1}, {"REPLAYED", 99}}));
  GivenLapsed("later", "tea 1");  // so a sweep has passed the first deadline
  EXPECT_EQ(Stock("tea"), "7/3/0");
  int64_t given_back = 0;
  for (const api::Flow& flow : Flows("reference: 'r'")) {
    given_back += std::max<int64_t>(flow.delta().available(), 0);
  }
  EXPECT_EQ(given_back, 2);
}

TEST_P(Expiry, RetakeSellsOnlyIfTheStockIsStillThere) {
  Given("tea 1, cup 1");
  GivenLapsed("late", "tea 1, cup 1");
  GivenHold("next", "tea 1");
  EXPECT_EQ(Confirm("late"), "EXPIRED");
  EXPECT_EQ(Confirm("late", "", "retake: true"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("cup"), "1/0/0");

  EXPECT_EQ(Release("next"), "OK");
  EXPECT_EQ(Confirm("late", "", "retake: true"), "OK");
  EXPECT_EQ(Confirm("late"), "REPLAYED");
  EXPECT_EQ(Moves("cup"),
            "receive 1/0/0, freeze -1/1/0, expire 1/-1/0, retake -1/1/0, confirm 0/-1/1");
}

TEST_P(Expiry, RetakeFollowsTheRulesOfItsFreeze) {
  Given("tea@a 2, tea@b 1, tea@c 1, tea@other 9, cup@a 1, cup@b 1");
  GivenHold("named", "cup@a 1", "ttl { seconds: 1 }");
  GivenLapsed("whole", "tea 2", "warehouses: ['a', 'b', 'c'] no_split: true");
  AwaitExpiry("named");
  GivenSale("next", "tea@a 2, cup@a 1");
  EXPECT_EQ(Confirm("named", "", "retake: true"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Confirm("whole", "", "retake: true"), "INSUFFICIENT_STOCK");
  Given("tea@c 1");
  EXPECT_EQ(Show(Confirm("whole", "", "retake: true")->reservation()), "CONFIRMED: tea@c sold=2");
}

TEST_P(Expiry, SurvivesARestartAndNeedsNoTraffic) {
  Isolate();
  Given("tea 10");
  GivenHold("r", "tea 2", "ttl { seconds: 2 }");
  stack().daemon().Restart();
  Await("an expire flow", [&] {
    return !stack().Query("SELECT 1 FROM inventory_log WHERE kind = 'expire'").empty();
  });
  EXPECT_EQ(Stock("tea"), "10/0/0");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0, expire 2/-2/0");
}

TEST_P(Expiry, DamagedHoldIsReportedAndStopsNoOther) {
  Isolate();
  SkipAudit();
  Given("tea 10");
  for (const char* id : {"first", "broken", "last"}) GivenHold(id, "tea 1", "ttl { seconds: 3 }");
  client().AwaitFlushed();
  stack().daemon().Kill();
  stack().Query("UPDATE reservation SET record = 'nonsense' WHERE reservation_id = 'broken'");
  if (stack().has_redis()) stack().redis().Restart();  // it has a good copy
  stack().daemon().Restart();

  AwaitExpiry("first");
  AwaitExpiry("last");
  EXPECT_EQ(Stock("tea"), "9/1/0");
  EXPECT_EQ(Confirm("broken"), "DAMAGED_DATA");
  EXPECT_TRUE(Eventually([&] { return !client().GetStatus({})->alerts().empty(); }));
  EXPECT_TRUE(Mentions(stack().daemon().Log(), "broken"));
  EXPECT_EQ(Freeze("new", "tea 9"), "OK");
}

}  // namespace
}  // namespace inventoryd::test
