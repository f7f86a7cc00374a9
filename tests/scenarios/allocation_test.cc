// Which warehouses and lots an order is given.
#include <algorithm>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Allocation);

TEST_P(Allocation, SplitsALineWhenNoWarehouseHasEnough) {
  Given("tea@a 1, tea@b 1");
  EXPECT_EQ(Freeze("r", "tea 2", "no_split: true"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Show(Freeze("r", "tea 2")->reservation()), "FROZEN: tea@a frozen=1, tea@b frozen=1");
}

TEST_P(Allocation, RanksByPriorityThenId) {
  Given("tea@a 1, tea@b 1, tea@c 1, tea@d 1");
  GivenWarehouse("a", "priority: 5");
  GivenWarehouse("d", "priority: -1 kind: KIND_OVERSEAS");
  for (const std::string warehouse : {"d", "b", "c", "a"}) {
    EXPECT_EQ(Freeze(warehouse, "tea 1")->reservation().allocations(0).warehouse(), warehouse);
  }
}

TEST_P(Allocation, RequestsListRanksAndRestricts) {
  Given("tea@a 9, tea@b 2, tea@c 2");
  EXPECT_EQ(Freeze("r", "tea 5", "warehouses: ['c', 'b']"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Show(Freeze("r", "tea 3", "warehouses: ['c', 'b']")->reservation()),
            "FROZEN: tea@c frozen=2, tea@b frozen=1");
}

TEST_P(Allocation, UnknownWarehouseIsNamedAsSuch) {
  Given("tea 5");
  EXPECT_EQ(Freeze("r", "tea@nowhere 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Freeze("r", "tea 1", "warehouses: ['nowhere']"), "UNKNOWN_WAREHOUSE");
}

TEST_P(Allocation, ShortageNamesTheWarehouseOfItsLine) {
  Given("tea@a 1, tea@b 9");
  const auto refused = Freeze("r", "tea@a 2");
  ASSERT_EQ(refused.refusal.shortages_size(), 1);
  EXPECT_EQ(refused.refusal.shortages(0).warehouse(), "a");
  EXPECT_EQ(refused.refusal.shortages(0).available(), 1);
}

TEST_P(Allocation, FewerWarehousesBeatBetterRanks) {
  Given("tea@a 5, cup@b 5, tea@c 5, cup@c 5");
  EXPECT_EQ(Show(Freeze("r", "tea 1, cup 1")->reservation()),
            "FROZEN: cup@c frozen=1, tea@c frozen=1");
}

// Starting with the warehouse that covers most, a, would need all three.
TEST_P(Allocation, FindsTheFewestWhereGreedWouldNot) {
  Given("s1@a 1, s2@a 1, s4@a 1, s5@a 1, s1@b 1, s2@b 1, s3@b 1, s4@c 1, s5@c 1, s6@c 1");
  const auto hold = Freeze("r", "s1 1, s2 1, s3 1, s4 1, s5 1, s6 1");
  ASSERT_EQ(hold->reservation().allocations_size(), 6);
  for (const auto& part : hold->reservation().allocations()) EXPECT_NE(part.warehouse(), "a");
}

TEST_P(Allocation, OtherLinesJoinANamedWarehouse) {
  Given("tea@a 5, tea@b 5, cup@b 5");
  GivenHold("r", "tea 1, cup@b 1");
  EXPECT_EQ(Stock("tea@b"), "4/1/0");
}

TEST_P(Allocation, NoSplitKeepsTheWholeOrderTogether) {
  Given("tea@a 5, cup@b 5");
  EXPECT_EQ(Freeze("r", "tea 1, cup 1", "no_split: true"), "INSUFFICIENT_STOCK");
  Given("tea@b 1");
  EXPECT_EQ(Freeze("r", "tea 1, cup 1", "no_split: true"), "OK");
  EXPECT_EQ(Stock("tea@b"), "0/1/0");
  EXPECT_EQ(Amend("r", "tea 2, cup 1"), "INSUFFICIENT_STOCK");
}

TEST_P(Allocation, FillableOrderIsFilledInAnyLineOrder) {
  Names lines = {"tea 1", "tea#L1 1", "tea@a 1"};
  Given("tea@a#L1 1, tea@a#L2 1, tea@b#L2 1");
  int attempt = 0;
  do {
    const std::string id = Numbered("r", ++attempt);
    const std::string order = lines[0] + ", " + lines[1] + ", " + lines[2];
    EXPECT_EQ(Freeze(id, order), "OK") << order;
    EXPECT_EQ(Release(id), "OK");
  } while (std::next_permutation(lines.begin(), lines.end()));
}

SCENARIOS(Warehouses);

TEST_P(Warehouses, ConsolidationStockSellsOnlyWhenNamed) {
  GivenWarehouse("hub", "kind: KIND_CONSOLIDATION");
  Given("tea@hub 5, tea@own 1");
  EXPECT_EQ(Stock("tea"), "6/0/0");
  EXPECT_EQ(Sellable("tea"), 1);
  EXPECT_EQ(Freeze("r1", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r1", "tea@hub 2"), "OK");
  EXPECT_EQ(Freeze("r2", "tea 2", "warehouses: 'hub'"), "OK");
  EXPECT_EQ(Stock("tea@hub"), "1/4/0");
}

TEST_P(Warehouses, SuppliersBufferIsHeldBackFromEachLevel) {
  GivenWarehouse("maker", "kind: KIND_SUPPLIER buffer: 3");
  Given("tea@maker#L1 10, tea@maker#L2 2");
  EXPECT_EQ(Sellable("tea"), 7);
  EXPECT_EQ(Freeze("r", "tea@maker 8"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Show(Freeze("r", "tea 7")->reservation()), "FROZEN: tea@maker#L1 frozen=7");
  EXPECT_EQ(Sellable("tea"), 0);
}

TEST_P(Warehouses, SupplierWithAnOldFeedIsNotSoldUntilCounted) {
  GivenWarehouse("maker", "kind: KIND_SUPPLIER max_feed_age { seconds: 3600 }");
  const std::string long_ago = "as_of " + TimeFromNow(-std::chrono::hours(2));
  EXPECT_EQ(Count("tea@maker 5", long_ago + " create_missing: true"), "OK");
  EXPECT_EQ(Stock("tea"), "5/0/0");
  EXPECT_EQ(Sellable("tea"), 0);
  EXPECT_EQ(Freeze("r", "tea@maker 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Count("tea@maker 5"), "OK");  // the same figure still freshens the feed
  EXPECT_EQ(Freeze("r", "tea 1"), "OK");
}

TEST_P(Warehouses, FeedAgesWithNoWriteAndHoldsSurviveIt) {
  GivenWarehouse("maker", "kind: KIND_SUPPLIER");
  Given("tea@maker 5");
  GivenHold("r", "tea 1");
  GivenWarehouse("maker", "max_feed_age { seconds: 1 }");
  EXPECT_TRUE(Eventually([&] { return Sellable("tea") == 0; }));
  EXPECT_EQ(Freeze("r2", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Confirm("r"), "OK");
  GivenWarehouse("maker", "max_feed_age {}");
  EXPECT_EQ(Sellable("tea"), 4);
}

TEST_P(Warehouses, UpdateChangesTheSetOrMaskedFields) {
  EXPECT_EQ(SetWarehouse("w", "priority: 3")->warehouse().kind(), api::Warehouse::KIND_DOMESTIC);
  const auto kept = SetWarehouse("w", "kind: KIND_SUPPLIER buffer: 2");
  EXPECT_EQ(kept->warehouse().priority(), 3);
  const auto masked = SetWarehouse("w", "buffer: 9", "update_mask { paths: 'priority' }");
  EXPECT_EQ(masked->warehouse().priority(), 0);
  EXPECT_EQ(masked->warehouse().buffer(), 2);
}

TEST_P(Warehouses, SenselessSettingsAreRefused) {
  for (const char* settings :
       {"kind: 9", "buffer: 1", "max_feed_age { seconds: 60 }", "kind: KIND_SUPPLIER buffer: -1",
        "kind: KIND_SUPPLIER max_feed_age { seconds: -1 }"}) {
    EXPECT_EQ(SetWarehouse("w", settings), "INVALID_REQUEST") << settings;
  }
  EXPECT_EQ(SetWarehouse("w", "", "update_mask { paths: 'colour' }"), "INVALID_REQUEST");
  EXPECT_EQ(SetWarehouse("", "priority: 1"), "INVALID_REQUEST");
}

TEST_P(Warehouses, NoWarehouseMeansDefaultUntilThereIsAnother) {
  Isolate();
  const std::string receipt = "lines { sku: 'tea' quantity: 5 }";
  const std::string count = "unconditional: true lines { sku: 'tea' unsold: 7 }";
  EXPECT_EQ(Receive("", receipt + "request_id: 'x'"), "OK");
  EXPECT_EQ(Count("", count), "OK");
  EXPECT_EQ(Stock("tea@default"), "7/0/0");
  Given("tea@east 1");
  EXPECT_EQ(Receive("", receipt), "INVALID_REQUEST");
  EXPECT_EQ(Adjust("", "lines { sku: 'tea' delta: 1 }"), "INVALID_REQUEST");
  EXPECT_EQ(Count("", count), "INVALID_REQUEST");
  EXPECT_EQ(Receive("", receipt + "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(Receive("tea@default 1"), "OK");
}

SCENARIOS(Lots);

TEST_P(Lots, FirstToExpireGoesFirstAndExpiredNever) {
  Given("tea#old/" + Day(-1) + " 9, tea#soon/" + Day(2) + " 2, tea#later/" + Day(30) + " 3");
  EXPECT_EQ(Sellable("tea"), 5);
  EXPECT_EQ(Freeze("r", "tea 6"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea#old 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Show(Freeze("r", "tea 4")->reservation()),
            "FROZEN: tea@main#soon frozen=2, tea@main#later frozen=2");
  EXPECT_EQ(Release("r"), "OK");
  EXPECT_EQ(Stock("tea#old"), "9/0/0");
  EXPECT_EQ(Stock("tea#soon"), "2/0/0");
  EXPECT_EQ(Stock("tea#later"), "3/0/0");
}

TEST_P(Lots, UndatedLotsGoLastAndIdsBreakTies) {
  Given("tea#A 1, tea#C/" + Day(5) + " 1, tea#B/" + Day(5) + " 1");
  EXPECT_EQ(Show(Freeze("r", "tea 3")->reservation()),
            "FROZEN: tea@main#B frozen=1, tea@main#C frozen=1, tea@main#A frozen=1");
}

TEST_P(Lots, WarehouseRankComesBeforeExpiry) {
  Given("tea@a#late/" + Day(30) + " 2, tea@b#soon/" + Day(2) + " 2");
  EXPECT_EQ(Show(Freeze("r", "tea 3")->reservation()),
            "FROZEN: tea@a#late frozen=2, tea@b#soon frozen=1");
}

TEST_P(Lots, SellsThroughItsLastDay) {
  const std::string today = Day(0);
  Given("tea#L/" + today + " 1");
  const auto hold = Freeze("r", "tea 1");
  if (Day(0) != today) GTEST_SKIP() << "midnight passed";
  EXPECT_EQ(hold, "OK");
}

TEST_P(Lots, HasOneExpiryDateEverywhere) {
  Given("tea@a#L/2090-01-31 1");
  EXPECT_EQ(Receive("tea@b#L/2090-02-01 1"), "INVALID_REQUEST");
  EXPECT_EQ(Count("tea@a#L/2090-02-01 1"), "INVALID_REQUEST");
  EXPECT_EQ(Receive("tea#M/2090-01-01 1, tea@b#M/2090-01-02 1"), "INVALID_REQUEST");
  EXPECT_EQ(Receive("tea@b#L 1, cup#L/2091-01-01 1"), "OK");
  const api::Stock stock = GetStock("tea");
  ASSERT_EQ(stock.levels_size(), 2);
  for (const api::Level& level : stock.levels()) EXPECT_EQ(level.lot_expiry(), "2090-01-31");
}

TEST_P(Lots, ExpiryMustBeARealDateOfALot) {
  for (const std::string date : {"2090-02-30", "2090-13-01", "2090-1-1", "31.01.2090", "soon"}) {
    EXPECT_EQ(Receive("tea#L/" + date + " 1"), "INVALID_REQUEST") << date;
  }
  EXPECT_EQ(Receive("tea/2090-01-01 1"), "INVALID_REQUEST");
}

TEST_P(Lots, BlockedLotIsNeitherSoldNorShippedAnywhere) {
  Given("tea@a#bad 5, tea@b#bad 5, tea@b#good 1");
  GivenHold("held", "tea@a#bad 1");
  GivenSale("sold", "tea@a#bad 1");
  EXPECT_EQ(Block("tea", "bad"), "OK");
  EXPECT_EQ(Sellable("tea"), 1);
  const api::Stock stock = GetStock("tea");
  for (const api::Level& level : stock.levels()) EXPECT_EQ(level.blocked(), level.lot() == "bad");
  EXPECT_EQ(Freeze("r", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea#bad 1"), "LOT_BLOCKED");
  EXPECT_EQ(Confirm("held"), "LOT_BLOCKED");
  EXPECT_EQ(Ship("sold"), "LOT_BLOCKED");
  Given("tea@c#bad 5");
  EXPECT_EQ(Sellable("tea"), 1);

  EXPECT_EQ(Block("tea", "bad", "unblock: true"), "OK");
  EXPECT_EQ(Confirm("held"), "OK");
  EXPECT_EQ(Ship("sold"), "OK");
  EXPECT_EQ(Sellable("tea"), 14);
}

TEST_P(Lots, BlockedGoodsCanStillBeReleasedAndReturned) {
  Given("tea#bad 5");
  GivenHold("held", "tea 1");
  GivenSale("sold", "tea 1");
  EXPECT_EQ(Block("tea", "bad"), "OK");
  EXPECT_EQ(Release("held"), "OK");
  EXPECT_EQ(Return("sold", "tea 1"), "OK");
  EXPECT_EQ(Stock("tea"), "5/0/0");
  EXPECT_EQ(Sellable("tea"), 0);
}

TEST_P(Lots, OnlyAKnownLotCanBeBlocked) {
  Given("tea#L 5");
  EXPECT_EQ(Block("tea", "l"), "UNKNOWN_LOT");
  EXPECT_EQ(Block("cup", "L"), "UNKNOWN_SKU");
  EXPECT_EQ(Block("tea", ""), "INVALID_REQUEST");
}

}  // namespace
}  // namespace inventoryd::test
