// Where and until when stock is sold: stores, last resorts, time zones and shelf life.
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Stores);

TEST_P(Stores, SellOnlyWhereNamedAndKeepTheirBuffer) {
  GivenWarehouse("store", "kind: KIND_STORE buffer: 1 priority: -1");
  Given("tea@store 6, tea 2");
  EXPECT_EQ(Sellable("tea"), 2);
  EXPECT_EQ(Sellable("tea@store"), 5);
  for (const char* form : {"", "totals_only: true"}) {
    const auto there =
        Ask<api::GetStockRequest>(std::string("skus: 'tea' warehouses: 'store' ") + form);
    EXPECT_EQ(there->stocks(0).total().sellable(), 5);
  }
  EXPECT_EQ(Freeze("web", "tea 3"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("greedy", "tea@store 6"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("collect", "tea 5", "warehouses: 'store'"), "OK");
  EXPECT_EQ(Held("collect"), "FROZEN: tea@store frozen=5");
  EXPECT_EQ(SetWarehouse("store", "max_feed_age { seconds: 60 }"), "INVALID_REQUEST");
}

SCENARIOS(LastResort);

TEST_P(LastResort, GivesOnlyWhatTheOthersTogetherCannot) {
  GivenWarehouse("supplier", "kind: KIND_SUPPLIER last_resort: true priority: -9");
  Given("tea@a 6, tea@b 7, tea@supplier 100, cup@supplier 9");
  EXPECT_EQ(Sellable("tea"), 113);
  const auto held = [&](Text id, Text lines, Text more = "") {
    GivenHold(id, lines, more);
    std::string shown = Held(id);
    Release(id).ThrowIfFailed();
    return shown;
  };
  EXPECT_EQ(held("two", "tea 10"), "FROZEN: tea@a frozen=6, tea@b frozen=4");
  EXPECT_EQ(held("rest", "tea 15"),
            "FROZEN: tea@a frozen=6, tea@b frozen=7, tea@supplier frozen=2");
  EXPECT_EQ(held("other", "tea 2, cup 1"), "FROZEN: cup@supplier frozen=1, tea@a frozen=2");
  EXPECT_EQ(held("named", "tea 2, cup@supplier 1"),
            "FROZEN: cup@supplier frozen=1, tea@a frozen=2");
  EXPECT_EQ(held("listed", "tea 7", "warehouses: ['supplier', 'a']"),
            "FROZEN: tea@a frozen=6, tea@supplier frozen=1");
  EXPECT_EQ(held("one", "tea 7", "no_split: true"), "FROZEN: tea@b frozen=7");
  EXPECT_EQ(held("only", "tea 8", "no_split: true"), "FROZEN: tea@supplier frozen=8");
}

TEST_P(LastResort, AndATimeZoneSurviveARestart) {
  Isolate();
  GivenWarehouse("a", "priority: 1");
  GivenWarehouse("a", "last_resort: true");
  GivenWarehouse("b", "kind: KIND_STORE time_zone: 'Asia/Shanghai'");
  Given("tea@a 1, tea@c 1");
  GivenWarehouse("c", "priority: 2");
  const auto listed = [&] {
    client().AwaitFlushed();
    return Ask<api::ListWarehousesRequest>("").value();
  };
  EXPECT_TRUE(listed().warehouses(0).last_resort());
  EXPECT_EQ(listed().warehouses(1).kind(), api::Warehouse::KIND_STORE);
  EXPECT_EQ(listed().warehouses(1).time_zone(), "Asia/Shanghai");
  stack().daemon().Restart();
  GivenHold("r", "tea 1");
  EXPECT_EQ(Held("r"), "FROZEN: tea@c frozen=1");
}

SCENARIOS(TimeZones);

// These two are 26 hours apart, so the west's today has always ended in the east.
TEST_P(TimeZones, ALotSellsThroughItsDayWhereItStands) {
  const absl::TimeZone west = absl::FixedTimeZone(-12 * 3600);
  // So that the west's day does not end during the test.
  const std::string day = absl::FormatTime("%Y-%m-%d", absl::Now() + absl::Minutes(5), west);
  GivenWarehouse("east", "time_zone: 'Pacific/Kiritimati'");
  GivenWarehouse("west", "time_zone: 'Etc/GMT+12'");
  Given("milk@east#L/" + day + " 3, milk@west#L 4");
  EXPECT_EQ(Sellable("milk"), 4);
  EXPECT_EQ(Freeze("late", "milk@east 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Transfer("t", "east", "west", "milk 1"), "OK");
  EXPECT_EQ(Advance("t", "APPROVE"), "INSUFFICIENT_STOCK");
  GivenWarehouse("east", "time_zone: 'Etc/GMT+12'");
  EXPECT_EQ(
      Ask<api::GetStockRequest>("skus: 'milk' totals_only: true")->stocks(0).total().sellable(), 7);
  EXPECT_EQ(Freeze("r", "milk 7"), "OK");
}

TEST_P(TimeZones, MustBeKnownNames) {
  for (const char* name :
       {"Mars/Olympus", "+08:00", "localtime", "/etc/localtime", "Asia/../UTC", "Asia"}) {
    const auto refused = SetWarehouse("a", std::string("time_zone: '") + name + "'");
    EXPECT_EQ(refused, "INVALID_REQUEST") << name;
    EXPECT_TRUE(Mentions(refused.refusal.message(), name));
  }
}

SCENARIOS(ShelfLife);

TEST_P(ShelfLife, AShortDatedLotSellsOnlyByName) {
  Given("milk#soon/" + Day(5) + " 3, milk#late/" + Day(40) + " 4, milk#undated 1");
  GivenPolicy("milk", "min_shelf_days: 10");
  EXPECT_EQ(Sellable("milk"), 5);
  EXPECT_EQ(Sellable("milk#soon"), 3);
  EXPECT_EQ(Freeze("many", "milk@main 6"), "INSUFFICIENT_STOCK");
  GivenHold("r", "milk 5");
  EXPECT_EQ(Held("r"), "FROZEN: milk@main#late frozen=4, milk@main#undated frozen=1");
  EXPECT_EQ(Freeze("clearance", "milk#soon 2"), "OK");
  EXPECT_EQ(Flows("sku: 'milk'").back().sku_sellable(), 0);
  EXPECT_EQ(SetPolicy("milk", "", "update_mask { paths: 'min_shelf_days' }"), "OK");
  EXPECT_EQ(Flows("sku: 'milk'").back().kind(), "back_in_stock");
  EXPECT_EQ(Freeze("rest", "milk 1"), "OK");
  EXPECT_EQ(SetPolicy("milk", "min_shelf_days: -1"), "INVALID_REQUEST");
}

TEST_P(ShelfLife, OrdersThatPassOverShortDatedShelvesDoNotHideThem) {
  Names lines = {"milk@z#late/" + Day(40) + " 9"};
  for (int store = 0; store < 6; ++store)
    lines.push_back(Numbered("milk@s", store) + "#soon/" + Day(2) + " 1");
  Given(absl::StrJoin(lines, ", "));
  GivenPolicy("milk", "min_shelf_days: 10");
  GivenHold("r", "milk 1");
  EXPECT_EQ(Freeze("clearance", "milk#soon 6"), "OK");
}

TEST_P(ShelfLife, WhatExpiresSoonIsListed) {
  Given(
      "jam#A/2190-01-01 1, jam@b#A 2, jam#B/2190-02-01 4, milk#A/2190-01-31 8, oil#A/2190-01-01 1, "
      "salt 5, tea#A/2190-02-01 5");
  GivenSale("r", "oil 1");
  EXPECT_EQ(Ship("r"), "OK");
  const auto listed = [&](Text more) {
    Names found;
    List<api::ListStockRequest>(
        "expires_before: '2190-02-01' page_size: 1 " + more, [&](const auto& page) {
          for (const api::Stock& it : page.stocks())
            found.push_back(it.sku() + " " + Show(it.total()) + Numbered(" in ", it.levels_size()));
        });
    return found;
  };
  EXPECT_EQ(listed(""), (Names{"jam 3/0/0 in 2", "milk 8/0/0 in 1"}));
  EXPECT_EQ(listed("warehouse: 'b' totals_only: true"), Names{"jam 2/0/0 in 0"});
  EXPECT_EQ(listed("sku_prefix: 'm'"), Names{"milk 8/0/0 in 1"});
  EXPECT_EQ(Ask<api::ListStockRequest>("expires_before: '1.2.2190'"), "INVALID_REQUEST");
}

TEST_P(ShelfLife, TheListFindsALotBehindManyLevels) {
  for (int part = 0; part < 2; ++part) {
    Names lines;
    for (int sku = 0; sku < 1500; ++sku)
      lines.push_back(Numbered("bolt", part * 1500 + sku) + " 1");
    Given(absl::StrJoin(lines, ", "));
  }
  Given("ant#A/2190-01-01 1, milk#A/2190-01-01 1");
  Names found;
  List<api::ListStockRequest>("expires_before: '2190-02-01'", [&](const auto& page) {
    for (const api::Stock& it : page.stocks()) found.push_back(it.sku());
  });
  EXPECT_EQ(found, (Names{"ant", "milk"}));
}

TEST_P(ShelfLife, ADeletedSkuLosesItsShelfLifeInTheTotalsToo) {
  Given("tea#L/" + Day(10) + " 5");
  GivenPolicy("tea", "min_shelf_days: 30");
  EXPECT_EQ(Adjust("tea#L -5"), "OK");
  EXPECT_EQ(Ask<api::DeleteSkuRequest>("request_id: 'gone' sku: 'tea'"), "OK");
  Given("tea#L 5");
  EXPECT_EQ(
      Ask<api::GetStockRequest>("skus: 'tea' totals_only: true")->stocks(0).total().sellable(), 5);
}

}  // namespace
}  // namespace inventoryd::test
