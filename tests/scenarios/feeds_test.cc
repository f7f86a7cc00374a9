// What stock files need of the daemon: large counts, undoing them, brief lists and imported orders.
#include <format>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Feeds);

// Enough lines for a count to pass over the levels that are right.
std::string ManyLines(int quantity, Text warehouse = "main") {
  std::string lines;
  for (int sku = 0; sku < 120; ++sku)
    lines += std::format("{}s{}@{} {}", sku > 0 ? ", " : "", sku, warehouse, quantity);
  return lines;
}

std::string AsOf(Text moment, Text id = "") {
  return "create_missing: true as_of " + moment + (id.empty() ? "" : " request_id: '" + id + "'");
}

TEST_P(Feeds, ALevelThatWasRightHasNoFlowAndStillSupersedesAnOlderCount) {
  EXPECT_EQ(Count(ManyLines(5), AsOf(Moment())), "OK");
  const std::string monday = Moment();
  const std::string tuesday = Moment();
  // The first of a run writes its time on each level, and the next leave marks.
  EXPECT_EQ(Count("s0 5", AsOf(tuesday)), "OK");
  EXPECT_EQ(Count(ManyLines(5), AsOf(tuesday, "right")), "OK");
  EXPECT_EQ(Count(ManyLines(5), AsOf(tuesday, "right")), "REPLAYED");
  EXPECT_TRUE(Count("s7 9", AsOf(monday))->results(0).superseded());
  EXPECT_EQ(Moves("s7"), "count 5/0/0");

  EXPECT_EQ(Ask<api::UndoCountRequest>("request_id: 'right'"), "OK");
  EXPECT_EQ(Count("s7 9", AsOf(monday))->results(0).after(), 9);
}

TEST_P(Feeds, CountsOfOneLevelThatRaceEndWithTheLatest) {
  EXPECT_EQ(Count(ManyLines(5), AsOf(Moment())), "OK");
  for (int round = 0; round < 8; ++round) {
    const std::string older = Moment();
    const std::string newer = Moment();
    EXPECT_EQ(Count("s0 5", AsOf(newer)), "OK");
    AtOnce(2, [&](int side) {
      return Verdict(side == 0 ? Count(ManyLines(5), AsOf(newer))
                               : Count(ManyLines(8), AsOf(older)));
    });
    EXPECT_EQ(Stock("s99"), "5/0/0");
  }
}

TEST_P(Feeds, AnUnchangedFeedKeepsASupplierOnSale) {
  GivenWarehouse("maker", "kind: KIND_SUPPLIER max_feed_age { seconds: 600 }");
  EXPECT_EQ(Count(ManyLines(5, "maker"), AsOf(TimeFromNow(-std::chrono::seconds(900)))), "OK");
  EXPECT_EQ(Sellable("s7"), 0);
  const std::string now = Moment();
  EXPECT_EQ(Count("s0@maker 5", AsOf(now)), "OK");
  EXPECT_EQ(Count(ManyLines(5, "maker"), AsOf(now)), "OK");
  EXPECT_EQ(Sellable("s7"), 5);
  EXPECT_EQ(Moves("s7"), "count 5/0/0");
}

TEST_P(Feeds, ALargeCountChecksTheLinesThatChangeNothing) {
  Given("jam 2, jam#A/2090-01-01 3");
  const std::string first = Moment();
  EXPECT_EQ(Count(ManyLines(0), AsOf(first)), "OK");
  EXPECT_EQ(Ask<api::DeleteSkuRequest>("request_id: 'd' sku: 's3'"), "OK");
  EXPECT_EQ(Count(ManyLines(0) + ", jam 2", AsOf(first)), "INVALID_REQUEST");
  EXPECT_EQ(Count(ManyLines(0) + ", jam#A/2091-01-01 3", AsOf(first)), "INVALID_REQUEST");
  EXPECT_TRUE(Count(ManyLines(0), AsOf(first))->results(3).created_sku());
}

TEST_P(Feeds, UndoKeepsMovementsAndYieldsToALaterCount) {
  Given("tea 10, cup 10");
  EXPECT_EQ(Count("tea 70, cup 70", AsOf(Moment(), "wrong")), "OK");
  GivenSale("r", "tea 12");
  EXPECT_EQ(Count("cup 30", AsOf(Moment(), "also-wrong")), "OK");
  const auto undo = [&](Text id) { return Ask<api::UndoCountRequest>("request_id: '" + id + "'"); };
  EXPECT_EQ(undo("wrong")->superseded(), 1);
  EXPECT_EQ(Stock("tea"), "0/0/12 shortfall=2");
  EXPECT_EQ(undo("wrong"), "REPLAYED");
  EXPECT_EQ(Stock("cup"), "30/0/0");
  EXPECT_EQ(undo("also-wrong"), "OK");
  EXPECT_EQ(undo("wrong")->changed(), 1);
  EXPECT_EQ(Stock("cup"), "10/0/0");

  EXPECT_FALSE(undo("late")->known());
  EXPECT_EQ(Count("cup 1", AsOf(Moment(), "late")), "ID_REUSED");
  EXPECT_EQ(Count("cup 2", "unconditional: true request_id: 'plain'"), "OK");
  EXPECT_EQ(undo("plain"), "INVALID_REQUEST");
}

TEST_P(Feeds, UndoBringsBackSetAsideGoodsAndBooksALossOnce) {
  Given("tea 10, cup 4");
  EXPECT_EQ(SetAside("tea 3"), "OK");
  EXPECT_EQ(CountShelf("tea 1, cup 9", AsOf(Moment(), "wrong")), "OK");
  GivenSale("r", "cup 6");
  EXPECT_EQ(Cancel("r", "cup 2", "missing: true"), "OK");
  EXPECT_EQ(Ask<api::UndoCountRequest>("request_id: 'wrong'")->changed(), 2);
  EXPECT_EQ(Stock("tea"), "7/0/0 set_aside=3");
  EXPECT_EQ(Stock("cup"), "0/0/4");
}

TEST_P(Feeds, AnOldFigurePutsNoDamagedGoodsBackOnSale) {
  Given("tea 10");
  const auto count = [&](Text moment, int set_aside) {
    return Ask<api::CountRequest>(
        std::format("request_id: 'c{0}' as_of {1} lines {{ sku: 'tea' warehouse: 'main' on_hand: "
                    "10 set_aside: {0} }}",
                    set_aside, moment));
  };
  const std::string noon = Moment();
  EXPECT_EQ(SetAside("tea 4"), "OK");
  EXPECT_EQ(count(noon, 1), "OK");
  EXPECT_EQ(Stock("tea"), "6/0/0 set_aside=4");
  EXPECT_EQ(count(Moment(), 2)->results(0).set_aside_change(), -2);
  EXPECT_EQ(count(Moment(), 11), "INVALID_REQUEST");
}

TEST_P(Feeds, ABriefListHasEachLevelOnceAtAnyPageSize) {
  Given("a@east 1, a@west 2, a@west#L1 3, a@west#L2 4, b@west 5");
  GivenHold("r", "b 2");
  for (const std::string more : {"page_size: 1", "page_size: 2 warehouse: 'west'", ""}) {
    std::string listed;
    List<api::ListStockRequest>("brief: true " + more, [&](const api::ListStockResponse& page) {
      for (const api::Stock& it : page.stocks())
        listed += it.sku() + it.levels(0).lot() + " " + Show(it.levels(0).quantities()) + ", ";
    });
    EXPECT_EQ(listed, std::string(more.contains("west") ? "" : "a 1/0/0, ") +
                          "a 2/0/0, aL1 3/0/0, aL2 4/0/0, b 3/2/0, ");
  }
}

TEST_P(Feeds, AnImportedOrderTakesOrBringsItsGoodsOnce) {
  Given("tea 5, jam#A 1");
  GivenPolicy("tea", "safety_stock: 4");
  const auto import = [&](Text id, Text lines, Text more) {
    return Ask<api::ImportOrderRequest>("order { reservation_id: '" + id + "' " +
                                        Lines(lines, "quantity", "main") + "} " + more);
  };
  EXPECT_EQ(import("takes", "tea 3", ""), "OK");
  EXPECT_EQ(import("short", "tea 3", ""), "INSUFFICIENT_STOCK");
  EXPECT_EQ(import("brings", "tea 30", "with_goods: true"), "OK");
  EXPECT_EQ(import("brings", "tea 30", "with_goods: true"), "REPLAYED");
  EXPECT_EQ(import("brings", "tea 31", "with_goods: true"), "ID_REUSED");
  EXPECT_EQ(import("typo", "tee 1", "with_goods: true"), "UNKNOWN_SKU");
  EXPECT_EQ(import("no-lot", "jam 1", "with_goods: true"), "INVALID_REQUEST");
  EXPECT_EQ(Stock("tea"), "2/33/0");
  EXPECT_EQ(Release("brings"), "OK");
  EXPECT_EQ(import("brings", "tea 30", "with_goods: true"), "ALREADY_RELEASED");
  EXPECT_EQ(Stock("tea"), "32/3/0");
}

}  // namespace
}  // namespace inventoryd::test
