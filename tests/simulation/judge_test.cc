// A judge that accepts anything would pass the simulation.
#include "simulation/judge.h"

#include <gtest/gtest.h>

namespace inventoryd::test::simulation {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): that would fail the test.
const Place kTea = {"tea", "north", "L1"};

// 5 good items, of which 1 is held and 2 are owed; 1 in the corner; 4 on the road.
World SmallWorld() {
  World world = {.today = std::chrono::year(2030) / 1 / 2};
  world.lots[kTea.LotName()] = {.expiry = world.today, .told_expiry = world.today};
  world.Apply({.place = kTea, .good = 5, .aside = 1, .held = 1, .owed = 2, .incoming = 4});
  return world;
}

// The right books of SmallWorld(), with some figures replaced.
api::Stock StockWith(const std::string& changes) {
  auto stock = Parse<api::Stock>(R"(sku: 'tea'
      levels { warehouse: 'north' lot: 'L1' lot_expiry: '2030-01-02' quantities {
        available: 2 frozen: 1 unshipped: 2 set_aside: 1 incoming: 4 sellable: 2 } })");
  api::Quantities& figures = *stock.mutable_levels(0)->mutable_quantities();
  figures.MergeFrom(Parse<api::Quantities>(changes));
  *stock.mutable_total() = figures;
  return stock;
}

TEST(Judge, RejectsWrongFigures) {
  EXPECT_NO_THROW(JudgeStock(SmallWorld(), StockWith("")));
  for (const char* wrong :
       {"available: 3 sellable: 3", "available: 1 sellable: 1", "available: 1 set_aside: 2",
        "available: 3 unshipped: 1", "available: 1 frozen: 2", "incoming: 3", "sellable: 3",
        "available: 6 shortfall: 4"}) {
    EXPECT_THROW(JudgeStock(SmallWorld(), StockWith(wrong)), Disagreement) << wrong;
  }
  EXPECT_THROW(JudgeStock(SmallWorld(), Parse<api::Stock>("sku: 'tea'")), Disagreement);
  EXPECT_THROW(JudgeStock({}, StockWith("")), Disagreement);
}

TEST(Judge, LetsTheBooksMissOnlyWhatNobodyNoticed) {
  World world = SmallWorld();
  world.shelves[kTea].LoseUnnoticed(1);
  EXPECT_NO_THROW(JudgeStock(world, StockWith("")));
  world.shelves[kTea].unnoticed = {};
  EXPECT_THROW(JudgeStock(world, StockWith("")), Disagreement);
}

TEST(Judge, RejectsPromisesOfGoneOrUnfitItems) {
  World world = SmallWorld();
  world.Apply({.place = kTea, .held = 3});
  EXPECT_NO_THROW(JudgePromise(world, kTea, /*unreported=*/-1));
  EXPECT_THROW(JudgePromise(world, kTea, /*unreported=*/0), Disagreement);

  EXPECT_NO_THROW(JudgeFitForSale(world, kTea));
  world.lots[kTea.LotName()].told_recalled = true;
  EXPECT_THROW(JudgeFitForSale(world, kTea), Disagreement);
  world = SmallWorld();
  world.today += std::chrono::days(1);
  EXPECT_THROW(JudgeFitForSale(world, kTea), Disagreement);
  EXPECT_THROW(JudgeStock(world, StockWith("")), Disagreement);
}

TEST(Judge, RejectsAWrongDebtToABuyer) {
  const auto judge = [](const std::string& figures) {
    JudgeOrder({.shares = {{kTea, {.owed = 1, .at_home = 2}}}},
               Parse<api::Reservation>("allocations { sku: 'tea' warehouse: 'north' lot: 'L1' " +
                                       figures + "}"));
  };
  EXPECT_NO_THROW(judge("sold: 4 cancelled: 1 unshipped: 1"));
  for (const char* wrong :
       {"sold: 4 unshipped: 2", "sold: 4 unshipped: 1", "sold: 3 unshipped: 1 frozen: 1"}) {
    EXPECT_THROW(judge(wrong), Disagreement) << wrong;
  }
}

TEST(Judge, RejectsWrongFlows) {
  const auto judge = [](const std::string& later_flows, Items sellable) {
    const auto page =
        Parse<api::ListFlowsResponse>("flows { kind: 'receive' sku_sellable: 9 }" + later_flows);
    JudgeFlows({page.flows().begin(), page.flows().end()}, sellable, /*low_stock_threshold=*/2);
  };
  const std::string sale = "flows { kind: 'freeze' sku_sellable: 0 }";
  const std::string low = "flows { kind: 'low_stock' sku_sellable: 0 }";
  const std::string sold_out = "flows { kind: 'sold_out' sku_sellable: 0 }";
  const std::string delivery = "flows { kind: 'receive' sku_sellable: 9 }";
  EXPECT_NO_THROW(judge(sale + low + sold_out, 0));
  EXPECT_THROW(judge("", 8), Disagreement);
  EXPECT_THROW(judge(sale + low, 0), Disagreement);
  EXPECT_THROW(judge(sale + low + sold_out + sold_out, 0), Disagreement);
  EXPECT_THROW(judge(sale + low + sold_out + delivery, 9), Disagreement);
  EXPECT_THROW(judge(sale + delivery, 9), Disagreement);
  EXPECT_THROW(judge("flows { kind: 'ship' sku_sellable: 9 after { shortfall: 1 } }", 9),
               Disagreement);
}

}  // namespace
}  // namespace inventoryd::test::simulation
