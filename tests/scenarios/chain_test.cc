// SKUs with many stores and many lots, and the reads that are made for them.
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Chain : public ShopOnEachPath {
 protected:
  api::Stock Read(Text fields) { return Ask<api::GetStockRequest>(fields)->stocks(0); }

  // Both ways to a total must agree: the one that is kept, and the sum of the levels.
  std::string Total(Text sku) {
    const api::Stock kept = Read("totals_only: true skus: '" + sku + "'");
    EXPECT_EQ(kept.levels_size(), 0);
    EXPECT_EQ(kept.total().ShortDebugString(), GetStock(sku).total().ShortDebugString());
    return Show(kept.total()) + Numbered(" sellable=", kept.total().sellable());
  }
};
ON_EACH_PATH(Chain);

TEST_P(Chain, NamedWarehousesLimitTheLevelsAndTheTotal) {
  Given("tea@a 1, tea@b#L1 2, tea@b#L2 4, tea@c 8, cup@d 1");
  const api::Stock two = Read("skus: 'tea' warehouses: ['c', 'b', 'd', 'b']");
  EXPECT_EQ(two.levels_size(), 3);
  EXPECT_EQ(Show(two.total()), "14/0/0");
  const api::Stock bare = Read("skus: 'tea' warehouses: 'b' totals_only: true");
  EXPECT_EQ(bare.levels_size(), 0);
  EXPECT_EQ(Show(bare.total()), "6/0/0");
  EXPECT_EQ(Ask<api::GetStockRequest>("skus: 'tea' warehouses: 'nowhere'"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Total("never-received"), "0/0/0 sellable=0");
}

TEST_P(Chain, TotalsFollowEveryTermOfSale) {
  Given("tea@a 10, tea@b#L1 20, tea@b#L2/" + Day(3) + " 40, tea@c#L1 80");
  EXPECT_EQ(Total("tea"), "150/0/0 sellable=150");
  EXPECT_EQ(Block("tea", "L1"), "OK");
  EXPECT_EQ(Total("tea"), "150/0/0 sellable=50");
  EXPECT_EQ(Block("tea", "L1", "unblock: true"), "OK");
  GivenWarehouse("c", "kind: KIND_CONSOLIDATION");
  EXPECT_EQ(Total("tea"), "150/0/0 sellable=70");
  GivenHold("r", "tea@a 3");
  GivenPolicy("tea", "safety_stock: 5");
  EXPECT_EQ(Total("tea"), "147/3/0 sellable=62");
  GivenWarehouse("c", "kind: KIND_DOMESTIC");
  EXPECT_EQ(Total("tea"), "147/3/0 sellable=142");
  GivenWarehouse("c", "kind: KIND_SUPPLIER buffer: 30");
  EXPECT_EQ(Total("tea"), "147/3/0 sellable=112");
  GivenWarehouse("c", "max_feed_age { seconds: 1 }");
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  EXPECT_EQ(Total("tea"), "147/3/0 sellable=62");
}

TEST_P(Chain, AnAnswerIsNeverOlderThanMaxStaleness) {
  Given("tea 10, cup 10");
  const std::string hour = " totals_only: true max_staleness { seconds: 3600 }";
  EXPECT_EQ(Show(Read("skus: 'tea'" + hour).total()), "10/0/0");
  GivenHold("r", "tea 1, cup 1");
  const auto mixed = Ask<api::GetStockRequest>("skus: ['cup', 'tea']" + hour);
  EXPECT_EQ(Show(mixed->stocks(0).total()), "9/1/0");
  EXPECT_EQ(Show(mixed->stocks(1).total()), "10/0/0");
  EXPECT_EQ(Read("skus: 'tea' max_staleness { seconds: 3600 }").levels_size(), 1);
  EXPECT_EQ(Show(Read("skus: 'tea' totals_only: true max_staleness { nanos: 1000 }").total()),
            "9/1/0");
  EXPECT_EQ(Ask<api::GetStockRequest>("skus: 'tea' max_staleness { seconds: -1 }"),
            "INVALID_REQUEST");
}

TEST_P(Chain, ANewLotEveryDayLeavesOnlyLiveLevels) {
  constexpr int kStores = 300;
  constexpr int kDays = 36;
  Isolate();
  for (int day = 0; day < kDays; ++day) {
    std::string lines;
    for (int store = 0; store < kStores; ++store) {
      lines += Numbered("milk@s", store) + Numbered("#L", day) + " 1, ";
    }
    Given(lines);
    GivenSale(Numbered("day", day), Numbered("milk ", kStores));
    ASSERT_EQ(Ship(Numbered("day", day)), "OK");
  }
  EXPECT_LE(GetStock("milk").levels_size(), 2 * kStores);
  EXPECT_EQ(Total("milk"), Numbered("0/0/", int64_t{kStores} * kDays) + " sellable=0");
  EXPECT_EQ(Flows("sku: 'milk' warehouse: 's7'").front().lot(), "L0");

  // Goods that come back find their level again.
  EXPECT_EQ(Return("day0", "milk@s7#L0 1"), "OK");
  EXPECT_EQ(Show(Freeze("again", "milk 1")->reservation()), "FROZEN: milk@s7#L0 frozen=1");
}

TEST_P(Chain, ALongShelfSellsInOrderOfExpiry) {
  constexpr int kLots = 700;
  std::vector<int> days(kLots);
  std::iota(days.begin(), days.end(), 1);
  std::ranges::shuffle(days, std::mt19937(1));
  std::string lines;
  for (const int day : days) lines += Numbered("tea#L", day) + "/" + Day(day + 1) + " 1, ";
  Given(lines);
  for (int sold = 0; sold < kLots; sold += 70) {
    const api::Reservation order =
        Freeze(Numbered("r", sold), "tea 70", "confirm: true")->reservation();
    std::set<std::string> taken;
    std::set<std::string> soonest;
    for (const api::Allocation& allocation : order.allocations()) {
      taken.insert(allocation.lot());
      soonest.insert(Numbered("L", sold + std::ssize(taken)));
    }
    ASSERT_EQ(taken, soonest);
  }
  EXPECT_EQ(Freeze("one-more", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Total("tea"), "0/0/700 sellable=0");
}

TEST_P(Chain, APrefixThatEndsInASpaceListsEverySku) {
  api::ReceiveRequest delivery =
      Parse<api::ReceiveRequest>("request_id: 'reds'" + Lines("red 1", "quantity", "main"));
  for (int number = 0; number < 1005; ++number) {
    *delivery.add_lines() = delivery.lines(0);
    delivery.mutable_lines(number + 1)->set_sku(Numbered("red ", 10'000 + number));
  }
  ASSERT_EQ(Send(delivery), "OK");
  int listed = 0;
  List<api::ListStockRequest>("sku_prefix: 'red ' page_size: 1000",
                              [&](const auto& page) { listed += page.stocks_size(); });
  EXPECT_EQ(listed, 1005);
}

}  // namespace
}  // namespace inventoryd::test
