// Reading stock, and correcting it with Adjust and Count.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Counts);

std::string TeaLine(Text figures) {
  return " lines { sku: 'tea' warehouse: 'main' " + figures + " } ";
}

TEST_P(Counts, GetStockAnswersInTheOrderAsked) {
  Given("tea@a 1, tea@b 2, cup 4");
  for (const std::string more : {"", "allow_stale: true"}) {
    const auto reply = Ask<api::GetStockRequest>("skus: ['tea', 'never', 'cup', 'tea'] " + more);
    Names answers;
    for (const api::Stock& stock : reply->stocks()) {
      answers.push_back(
          Numbered(stock.sku() + " " + Show(stock.total()) + " in ", stock.levels_size()));
    }
    EXPECT_EQ(answers,
              (Names{"tea 3/0/0 in 2", "never 0/0/0 in 0", "cup 4/0/0 in 1", "tea 3/0/0 in 2"}));
    EXPECT_FALSE(reply->stale());
  }
}

TEST_P(Counts, AdjustTakesOnlyWhatIsAvailable) {
  Given("tea 10, cup 10");
  GivenHold("r", "tea 4");
  EXPECT_EQ(Adjust("cup 1, tea -7"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Adjust("cup 1, tea -6"), "OK");
  EXPECT_EQ(Stock("tea"), "0/4/0");
  EXPECT_EQ(Moves("cup"), "receive 10/0/0, adjust 1/0/0");
}

TEST_P(Counts, UnknownSkusAndWarehousesAreCreatedOnlyOnRequest) {
  Given("tea 10");
  EXPECT_EQ(Adjust("cup 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Adjust("tea@new 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Count("cup 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Count("tea@new 1"), "UNKNOWN_WAREHOUSE");
  const auto made =
      Count("tea@new 1, cup 0, cup@new 2", "unconditional: true create_missing: true");
  ASSERT_EQ(made->results_size(), 3);
  EXPECT_FALSE(made->results(0).created_sku());
  EXPECT_TRUE(made->results(1).created_sku());
  EXPECT_FALSE(made->results(2).created_sku());
  EXPECT_EQ(Stock("cup@new"), "2/0/0");
}

TEST_P(Counts, NeedsAGuardAndOneLineForEachLevel) {
  Given("tea 10");
  EXPECT_EQ(Count("tea 5", ""), "INVALID_REQUEST");
  EXPECT_EQ(Count("tea 5, tea 5"), "INVALID_REQUEST");
  EXPECT_EQ(Count("tea 5", "as_of " + TimeFromNow(std::chrono::minutes(5))), "INVALID_REQUEST");
  EXPECT_EQ(Stock("tea"), "10/0/0");
}

TEST_P(Counts, StaleExpectationCannotEraseASale) {
  Given("tea 10");
  GivenSale("r", "tea 2");
  EXPECT_EQ(Count("", TeaLine("unsold: 10 expected: 10")), "STALE_COUNT");
  EXPECT_EQ(Count("", TeaLine("unsold: 10 expected: 0")), "STALE_COUNT");
  EXPECT_EQ(Stock("tea"), "8/0/2");
  const auto counted = Count("", TeaLine("unsold: 7 expected: 8"));
  EXPECT_EQ(counted->results(0).before(), 8);
  EXPECT_EQ(counted->results(0).after(), 7);
  EXPECT_EQ(Stock("tea"), "7/0/2");
}

TEST_P(Counts, HeldGoodsAreUnsold) {
  Given("tea 10");
  GivenHold("r", "tea 4");
  EXPECT_EQ(Count("", TeaLine("unsold: 9 expected: 10")), "OK");
  EXPECT_EQ(Stock("tea"), "5/4/0");
}

TEST_P(Counts, SalesAfterAsOfAreKept) {
  Given("tea 10");
  const std::string noon = "as_of " + Moment();
  GivenSale("r", "tea 2");
  EXPECT_EQ(Count("tea 10", noon), "OK");
  EXPECT_EQ(Stock("tea"), "8/0/2");
}

TEST_P(Counts, TheResultCountsSalesThroughAnotherDaemon) {
  Isolate();
  Given("tea 100");
  const std::string noon = "as_of " + Moment();
  Daemon other(stack().direct());
  other.client()
      .Freeze(Parse<api::FreezeRequest>("reservation_id: 'r' confirm: true" + Lines("tea 30")))
      .ThrowIfFailed();
  for (const char* verdict : {"OK", "REPLAYED"}) {
    const auto counted = Count("tea 90", "request_id: 'c' " + noon);
    ASSERT_EQ(counted, verdict);
    EXPECT_EQ(counted->results(0).before(), 70);
    EXPECT_EQ(counted->results(0).after(), 60);
  }
}

TEST_P(Counts, EveryLaterMovementIsAppliedOnTop) {
  Given("tea 10");
  GivenSale("before", "tea 1");
  const std::string noon = "as_of " + Moment();
  GivenSale("after", "tea 2");
  GivenHold("held", "tea 3");
  Given("tea 20");
  EXPECT_EQ(Count("tea 7", noon), "OK");  // two were missing at noon
  EXPECT_EQ(Stock("tea"), "22/3/3");
  EXPECT_EQ(Count("tea 7", noon), "OK");  // the same file again, under another id
  EXPECT_EQ(Stock("tea"), "22/3/3");
}

TEST_P(Counts, LaterCountWinsWhicheverArrivesFirst) {
  Given("tea 10, cup 10");
  const std::string early = "as_of " + Moment();
  const std::string late = "as_of " + Moment();
  EXPECT_EQ(Count("tea 6", late), "OK");
  EXPECT_TRUE(Count("tea 9", early)->results(0).superseded());
  EXPECT_EQ(Count("cup 9", early), "OK");
  EXPECT_FALSE(Count("cup 6", late)->results(0).superseded());
  EXPECT_EQ(Stock("tea"), "6/0/0");
  EXPECT_EQ(Stock("cup"), "6/0/0");
}

TEST_P(Counts, OnHandIncludesSoldGoodsUntilTheyShip) {
  Given("tea 10");
  GivenSale("r", "tea 3");
  const std::string ten = "unconditional: true" + TeaLine("on_hand: 10");
  EXPECT_EQ(Count("", ten), "OK");
  EXPECT_EQ(Stock("tea"), "7/0/3");
  const std::string noon = "as_of " + Moment();
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(Count("", noon + TeaLine("on_hand: 10")), "OK");
  EXPECT_EQ(Stock("tea"), "7/0/3");
  EXPECT_EQ(Count("", ten), "OK");
  EXPECT_EQ(Stock("tea"), "10/0/3");
}

TEST_P(Counts, ShortfallStopsSalesAndIsMadeUpFirst) {
  Given("tea 10");
  GivenHold("big", "tea 6");
  GivenHold("small", "tea 2");
  EXPECT_EQ(Count("tea 3"), "OK");
  EXPECT_EQ(Stock("tea"), "0/8/0 shortfall=5");
  EXPECT_EQ(Freeze("r", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Release("small"), "OK");
  EXPECT_EQ(Stock("tea"), "0/6/0 shortfall=3");
  EXPECT_EQ(Freeze("r", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Confirm("big"), "OK");
  Given("tea 4");
  EXPECT_EQ(Stock("tea"), "1/0/6");
  EXPECT_EQ(Freeze("r", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea 1"), "OK");
}

TEST_P(Counts, BadLineStopsAllUnlessPartialIsAllowed) {
  Given("tea 10, cup 10");
  const std::string lines = "cup 4, never 1";
  const std::string more = "unconditional: true" + TeaLine("unsold: 1 expected: 9");
  EXPECT_FALSE(Count(lines, more).ok());
  EXPECT_EQ(Stock("cup"), "10/0/0");
  const auto partial = Count(lines, more + "allow_partial: true");
  ASSERT_EQ(partial->results_size(), 3);
  EXPECT_FALSE(partial->results(0).has_refusal());
  EXPECT_EQ(partial->results(1).refusal().reason(), api::REASON_UNKNOWN_SKU);
  EXPECT_EQ(partial->results(2).refusal().reason(), api::REASON_STALE_COUNT);
  EXPECT_EQ(Stock("cup"), "4/0/0");
  EXPECT_EQ(Stock("tea"), "10/0/0");
}

TEST_P(Counts, DryRunReportsAndLeavesNoTrace) {
  Given("tea 10");
  const std::string more = "request_id: 'x' unconditional: true create_missing: true ";
  const auto dry = Count("tea 4, cup@new 1", more + "dry_run: true");
  EXPECT_EQ(dry->results(0).before(), 10);
  EXPECT_EQ(dry->results(0).after(), 4);
  EXPECT_TRUE(dry->results(1).created_sku());
  EXPECT_EQ(Moves("tea"), "receive 10/0/0");
  EXPECT_EQ(Adjust("cup 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Adjust("tea@new 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Count("tea 5", more), "OK");
}

TEST_P(Counts, LineWithoutALotCannotDoubleStockKeptInLots) {
  Given("tea#L 10, tea 2, tea@other 1");
  EXPECT_EQ(Count("tea 12"), "INVALID_REQUEST");
  EXPECT_EQ(Count("tea@other 3"), "OK");
  EXPECT_EQ(Count("tea 1, tea#L 9"), "OK");
  EXPECT_EQ(Stock("tea@main"), "10/0/0");
}

TEST_P(Counts, CountsWhileOrdersFlowEraseNoSale) {
  constexpr int kStock = 1000000;
  Given(Numbered("tea ", kStock));
  const std::string noon = "as_of " + Moment();
  Traffic sales([&](int i) { return Freeze(Numbered("r", i), "tea 1", "confirm: true").Name(); });
  for (int i = 0; i < 3; ++i) {
    sales.AwaitSteps(30);
    EXPECT_EQ(Count(Numbered("tea ", kStock - 5), noon), "OK");
  }
  Tally results = sales.Stop();
  EXPECT_EQ(results, (Tally{{"OK", results["OK"]}}));
  EXPECT_EQ(At("tea").sold(), results["OK"]);
  EXPECT_EQ(At("tea").available(), kStock - 5 - results["OK"]);
}

}  // namespace
}  // namespace inventoryd::test
