// Lists of stock, reservations, transfers and warehouses.
#include <algorithm>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

// Each helper reads a list in pages of two.
class Lists : public ShopOnEachPath {
 protected:
  Names Stocks(Text filters) {
    Names found;
    List<api::ListStockRequest>("page_size: 2 " + filters, [&](const auto& page) {
      EXPECT_LE(page.stocks_size(), 2);
      for (const api::Stock& stock : page.stocks()) {
        found.push_back(stock.sku() + " " + Show(stock.total()));
      }
    });
    return found;
  }

  Names Reservations(Text filters) {  // sorted, since the API names no order
    Names found;
    List<api::ListReservationsRequest>("page_size: 2 " + filters, [&](const auto& page) {
      EXPECT_LE(page.reservations_size(), 2);
      for (const auto& each : page.reservations()) found.push_back(each.reservation_id());
    });
    std::ranges::sort(found);
    return found;
  }

  Names TransferIds(Text filters) {
    Names found;
    List<api::ListTransfersRequest>("page_size: 2 " + filters, [&](const auto& page) {
      EXPECT_LE(page.transfers_size(), 2);
      for (const auto& each : page.transfers()) found.push_back(each.transfer_id());
    });
    return found;
  }

  // `filter` must match two rows or more.
  template <typename Request>
  void ExpectTokensChecked(Text filter, Text other_filter) {
    client().AwaitFlushed();
    const std::string token = Ask<Request>(filter + " page_size: 1")->next_page_token();
    ASSERT_NE(token, "");
    auto same = Parse<Request>(filter + " page_size: 7");
    auto other = Parse<Request>(other_filter);
    same.set_page_token(token);
    other.set_page_token(token);
    EXPECT_EQ(Send(same), "OK");
    EXPECT_EQ(Send(other), "INVALID_REQUEST");
    EXPECT_EQ(Ask<Request>(filter + " page_token: 'nonsense'"), "INVALID_REQUEST");
    EXPECT_EQ(Ask<Request>(filter + " page_size: -1"), "INVALID_REQUEST");
  }
};
ON_EACH_PATH(Lists);

TEST_P(Lists, StockComesInByteOrder) {
  Given("b 1, é 2, B 3, a10 4, a9 5, a_ 6, a9@far 10, b@far#L1 20, b@far#L2 20");
  EXPECT_EQ(Stocks(""),
            (Names{"B 3/0/0", "a10 4/0/0", "a9 15/0/0", "a_ 6/0/0", "b 41/0/0", "é 2/0/0"}));
  EXPECT_EQ(Stocks("sku_prefix: 'a'"), (Names{"a10 4/0/0", "a9 15/0/0", "a_ 6/0/0"}));
  EXPECT_EQ(Stocks("sku_prefix: 'a_'"), Names{"a_ 6/0/0"});
  EXPECT_EQ(Stocks("sku_prefix: '%'"), Names{});
  EXPECT_EQ(Stocks("warehouse: 'far'"), (Names{"a9 10/0/0", "b 40/0/0"}));
}

TEST_P(Lists, StockIsWhatGetStockShows) {
  Given("tea@a#L1/" + Day(3) + " 5, tea@a#L2 5, tea@b#L3 4");
  GivenPolicy("tea", "safety_stock: 1");
  GivenSale("r", "tea 2");
  EXPECT_EQ(Block("tea", "L2"), "OK");
  client().AwaitFlushed();
  EXPECT_EQ(Ask<api::ListStockRequest>("")->stocks().at(0).DebugString(),
            GetStock("tea").DebugString());
}

TEST_P(Lists, ReservationsMatchEveryFilter) {
  Given("tea#L1 10, tea#L2 10, cup#L1 10");
  GivenHold("held", "tea#L1 1, cup 1", "order_id: 'o'");
  GivenHold("sold", "tea#L1 1", "order_id: 'o' confirm: true");
  GivenHold("other-lot", "tea#L2 1");
  GivenHold("cancelled", "tea#L1 1", "order_id: 'o'");
  EXPECT_EQ(Release("cancelled"), "OK");
  GivenHold("amended", "cup 1");
  EXPECT_EQ(Amend("amended", "cup 1, tea#L1 1"), "OK");

  EXPECT_EQ(Reservations("order_id: 'o'"), (Names{"cancelled", "held", "sold"}));
  EXPECT_EQ(Reservations("sku: 'cup'"), (Names{"amended", "held"}));
  EXPECT_EQ(Reservations("sku: 'tea' lot: 'L1'"), (Names{"amended", "held", "sold"}));
  EXPECT_EQ(Reservations("sku: 'tea' state: STATE_FROZEN"),
            (Names{"amended", "held", "other-lot"}));
  EXPECT_EQ(Reservations("order_id: 'o' state: STATE_RELEASED"), Names{"cancelled"});
  EXPECT_EQ(Reservations("order_id: 'o' sku: 'cup'"), Names{"held"});
  EXPECT_EQ(Ask<api::ListReservationsRequest>("lot: 'L1'"), "INVALID_REQUEST");
}

TEST_P(Lists, WithoutFiltersTheyHoldEverything) {
  Isolate();
  Given("tea@c 9, tea@a 9, tea@B 9");
  GivenWarehouse("d", "kind: KIND_OVERSEAS");
  GivenHold("r1", "tea 1");
  GivenSale("r2", "tea 1");
  GivenSale("r3", "tea 1");
  for (const char* id : {"z", "x", "y"}) EXPECT_EQ(Transfer(id, "a", "d", "tea 1"), "OK");
  EXPECT_EQ(Advance("x", "CANCEL"), "OK");

  EXPECT_EQ(Reservations(""), (Names{"r1", "r2", "r3"}));
  EXPECT_EQ(Reservations("state: STATE_CONFIRMED"), (Names{"r2", "r3"}));
  EXPECT_EQ(TransferIds(""), (Names{"z", "x", "y"}));
  EXPECT_EQ(TransferIds("state: STATE_PENDING"), (Names{"z", "y"}));
  Names warehouses;
  List<api::ListWarehousesRequest>("page_size: 3", [&](const auto& page) {
    EXPECT_LE(page.warehouses_size(), 3);
    for (const auto& each : page.warehouses()) {
      warehouses.push_back(each.warehouse() + " " + api::Warehouse::Kind_Name(each.kind()));
    }
  });
  EXPECT_EQ(warehouses,
            (Names{"B KIND_DOMESTIC", "a KIND_DOMESTIC", "c KIND_DOMESTIC", "d KIND_OVERSEAS"}));
}

TEST_P(Lists, TransfersByEitherEndAndOverdueOnesByDueTime) {
  Given("tea@a 9, tea@b 9, tea@c 9");
  const auto due = [](int hours) { return "due_time " + TimeFromNow(std::chrono::hours(hours)); };
  EXPECT_EQ(Transfer("late", "a", "b", "tea 1", due(-1)), "OK");
  EXPECT_EQ(Transfer("very-late", "b", "a", "tea 1", due(-9)), "OK");
  EXPECT_EQ(Transfer("in-time", "a", "c", "tea 1", due(1)), "OK");
  EXPECT_EQ(Transfer("arrived", "a", "c", "tea 1", due(-2)), "OK");
  EXPECT_EQ(Transfer("undated", "c", "b", "tea 1"), "OK");
  for (const char* step : {"APPROVE", "SHIP"}) EXPECT_EQ(Advance("very-late", step), "OK");
  for (const char* step : {"APPROVE", "SHIP", "RECEIVE"}) EXPECT_EQ(Advance("arrived", step), "OK");

  EXPECT_EQ(TransferIds("warehouse: 'b'"), (Names{"late", "very-late", "undated"}));
  EXPECT_EQ(TransferIds("warehouse: 'a' state: STATE_PENDING"), (Names{"late", "in-time"}));
  EXPECT_EQ(TransferIds("warehouse: 'a' overdue: true"), (Names{"very-late", "late"}));
  EXPECT_EQ(TransferIds("warehouse: 'c' overdue: true"), Names{});
}

TEST_P(Lists, TokenIsTiedToItsFilters) {
  Given("tea@a 9, tea@b 9, cup@a 9");
  for (const char* id : {"x", "y"}) {
    GivenHold(id, "tea 1");
    EXPECT_EQ(Transfer(id, "a", "b", "tea 1"), "OK");
  }
  ExpectTokensChecked<api::ListFlowsRequest>("sku: 'tea'", "sku: 'cup'");
  ExpectTokensChecked<api::ListFlowsRequest>("sku: 'tea'", "sku: 'tea' newest_first: true");
  ExpectTokensChecked<api::ListStockRequest>("warehouse: 'a'", "warehouse: 'b'");
  ExpectTokensChecked<api::ListReservationsRequest>("sku: 'tea'", "sku: 'cup'");
  ExpectTokensChecked<api::ListTransfersRequest>("warehouse: 'a'", "warehouse: 'b'");
}

}  // namespace
}  // namespace inventoryd::test
