// Mistyped dates and names, and warehouses and SKUs that are given up.
#include <thread>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Mistakes : public ShopOnEachPath {
 protected:
  auto Redate(Text id, Text lot, Text date) {
    return Ask<api::UpdateLotRequest>("request_id: '" + id + "' sku: 'tea' lot: '" + lot +
                                      "' lot_expiry: '" + date + "'");
  }
  auto DeleteWarehouse(Text id, Text warehouse) {
    return Ask<api::DeleteWarehouseRequest>("request_id: '" + id + "' warehouse: '" + warehouse +
                                            "'");
  }
  auto DeleteSku(Text id) {
    return Ask<api::DeleteSkuRequest>("request_id: '" + id + "' sku: 'tea'");
  }
  int ListedSkus(Text filters = "") {
    int skus = 0;
    List<api::ListStockRequest>(filters, [&](const auto& page) { skus += page.stocks_size(); });
    return skus;
  }
};
ON_EACH_PATH(Mistakes);

TEST_P(Mistakes, ALotsDateIsCorrectedEverywhere) {
  const std::string right = "tea@a#L1/" + Day(10) + " 1";
  Given("tea@a#L1/2972-01-01 1, tea@b#L1 1, tea@a#L2/" + Day(20) + " 1");
  EXPECT_EQ(Receive(right), "INVALID_REQUEST");
  EXPECT_EQ(Redate("fix", "L1", Day(10)), "OK");
  EXPECT_EQ(Receive(right), "OK");
  EXPECT_EQ(GetStock("tea").levels(2).lot_expiry(), Day(10));
  GivenHold("r", "tea 1");
  EXPECT_EQ(Held("r"), "FROZEN: tea@a#L1 frozen=1");
  EXPECT_EQ(Redate("again", "L1", Day(-2)), "OK");
  EXPECT_EQ(Redate("fix", "L1", Day(10)), "REPLAYED");
  EXPECT_EQ(Sellable("tea"), 1);
  EXPECT_EQ(Redate("none", "L1", ""), "OK");
  EXPECT_EQ(Sellable("tea"), 3);
  EXPECT_EQ(Flows("reference: 'fix'").at(0).note(), "lot_expiry=" + Day(10) + " was=2972-01-01");
  EXPECT_EQ(Redate("bad", "L1", "2030-02-30"), "INVALID_REQUEST");
  EXPECT_EQ(Redate("bad", "L9", ""), "UNKNOWN_LOT");
}

TEST_P(Mistakes, ALookAlikeWarehouseIsRefused) {
  Given("tea@wh-north 1");
  const auto twin = Receive("tea@WH-North 1");
  EXPECT_EQ(twin, "INVALID_REQUEST");
  EXPECT_TRUE(Mentions(twin.refusal.message(), "wh-north"));
  EXPECT_EQ(Count("tea@ｗｈ-north 1", "unconditional: true create_missing: true"),
            "INVALID_REQUEST");
  EXPECT_EQ(SetWarehouse("WH-NORTH", ""), "INVALID_REQUEST");
  EXPECT_EQ(Receive("tea@Süd 1, tea@SÜD 1"), "INVALID_REQUEST");
  EXPECT_EQ(SetWarehouse("WH-North", "", "allow_similar: true"), "OK");
  EXPECT_EQ(Receive("tea@WH-North 1"), "OK");
}

TEST_P(Mistakes, ALookAlikeLotIsRefused) {
  Given("tea@a#B8 1, tea@a#c9 1, cup@b#b8 1");
  EXPECT_EQ(Block("tea", "B8"), "OK");
  for (Text lot : Names{"b8", "Ｂ８", "C9", "ｃ9"}) {
    EXPECT_EQ(Receive("tea@b#" + lot + " 1"), "INVALID_REQUEST") << lot;
    EXPECT_EQ(Adjust("tea@b#" + lot + " 1"), "INVALID_REQUEST") << lot;
    EXPECT_EQ(Count("tea@b#" + lot + " 1"), "INVALID_REQUEST") << lot;
    EXPECT_EQ(Block("tea", lot), "UNKNOWN_LOT") << lot;
  }
  EXPECT_EQ(Receive("tea@b#C9 1", "allow_similar: true"), "OK");
  EXPECT_EQ(Receive("tea@b#C9 1, tea@b#c9 1"), "OK");
  EXPECT_EQ(Sellable("tea"), 4);
}

TEST_P(Mistakes, AClosedWarehouseSellsAndReceivesNothingAndCanBeEmptied) {
  Given("tea@shop 6, tea@hub 1");
  GivenSale("sold", "tea@shop 2");
  GivenHold("held", "tea@shop 1");
  EXPECT_EQ(Ship("sold"), "OK");
  EXPECT_EQ(Transfer("in", "hub", "shop", "tea 1"), "OK");
  GivenWarehouse("shop", "closed: true");
  EXPECT_EQ(Sellable("tea"), 1);
  EXPECT_EQ(Freeze("new", "tea@shop 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Receive("tea@shop 1"), "WAREHOUSE_CLOSED");
  EXPECT_EQ(Advance("in", "APPROVE"), "WAREHOUSE_CLOSED");
  EXPECT_EQ(Transfer("more", "hub", "shop", "tea 1"), "WAREHOUSE_CLOSED");
  const auto back = Return("sold", "tea 1");
  EXPECT_EQ(back, "WAREHOUSE_CLOSED");
  EXPECT_TRUE(Mentions(back.refusal.message(), "to_warehouse"));
  EXPECT_EQ(Return("sold", "tea 1", "to_warehouse: 'hub'"), "OK");
  EXPECT_EQ(Confirm("held"), "OK");
  EXPECT_EQ(Ship("held"), "OK");
  EXPECT_EQ(Transfer("out", "shop", "hub", "tea 2"), "OK");
  for (Text step : Names{"APPROVE", "SHIP", "RECEIVE"}) EXPECT_EQ(Advance("out", step), "OK");
  EXPECT_EQ(Sellable("tea"), 4);
  EXPECT_EQ(SetWarehouse("shop", "", "update_mask { paths: 'closed' }"), "OK");
  EXPECT_EQ(Freeze("new", "tea 5"), "OK");
}

TEST_P(Mistakes, OnlyAnEmptyWarehouseIsDeletedAndItsHistoryStays) {
  Isolate();
  Given("tea@default 1, tea@typo 2");
  GivenSale("r", "tea@typo 2");
  EXPECT_EQ(DeleteWarehouse("d", "typo"), "NOT_EMPTY");
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(DeleteWarehouse("d", "typo"), "OK");
  EXPECT_EQ(DeleteWarehouse("again", "typo"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Freeze("new", "tea@typo 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Return("r", "tea 1"), "WAREHOUSE_CLOSED");
  EXPECT_EQ(Return("r", "tea 1", "disposition: DISPOSITION_WRITE_OFF"), "OK");
  stack().daemon().Restart();
  EXPECT_EQ(GetStock("tea").levels_size(), 1);
  EXPECT_EQ(Stock("tea"), "1/0/1");
  EXPECT_EQ(ListedSkus("warehouse: 'typo'"), 0);
  EXPECT_EQ(Ask<api::ListWarehousesRequest>("")->warehouses_size(), 1);
  EXPECT_EQ(Flows("warehouse: 'typo'").size(), 6);
  EXPECT_EQ(Ask<api::ReceiveRequest>("request_id: 'plain' lines { sku: 'tea' quantity: 1 }"), "OK");
  Given("tea@typo 3");
  EXPECT_EQ(DeleteWarehouse("d", "typo"), "REPLAYED");
  EXPECT_EQ(Freeze("new", "tea 5"), "OK");
}

TEST_P(Mistakes, ADeliveryThatRacesADeletionIsNeverLost) {
  Isolate();
  for (int round = 0; round < 5; ++round) {
    const std::string place = Numbered("w", round);
    GivenWarehouse(place, "");
    AtOnce(2, [&](int side) {
      if (side == 0) return Verdict(DeleteWarehouse(place, place));
      std::this_thread::sleep_for(Duration(2 * round));
      return Verdict(Receive("tea@" + place + " 1"));
    });
    EXPECT_EQ(Freeze(place, "tea@" + place + " 1"), "OK");
  }
}

TEST_P(Mistakes, OnlyAnEmptySkuIsDeletedAndItsHistoryStays) {
  Given("tea#L1 3");
  GivenPolicy("tea", "safety_stock: 1");
  GivenSale("r", "tea 2");
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(SetAside("tea#L1 1"), "OK");
  EXPECT_EQ(DeleteSku("d"), "NOT_EMPTY");
  EXPECT_EQ(Adjust("tea#L1 -1 set_aside: true"), "OK");
  EXPECT_EQ(DeleteSku("d"), "OK");
  EXPECT_EQ(DeleteSku("again"), "UNKNOWN_SKU");
  EXPECT_EQ(Freeze("new", "tea 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Count("tea#L1 1"), "UNKNOWN_SKU");
  EXPECT_EQ(GetStock("tea").levels_size(), 0);
  EXPECT_EQ(ListedSkus(), 0);
  EXPECT_EQ(ListedSkus("warehouse: 'main'"), 0);
  EXPECT_EQ(Flows("sku: 'tea'").back().kind(), "delete");
  EXPECT_EQ(Return("r", "tea 1"), "OK");
  EXPECT_EQ(DeleteSku("d"), "REPLAYED");
  EXPECT_EQ(Freeze("new", "tea 1"), "OK");
  EXPECT_EQ(ListedSkus(), 1);
}

TEST_P(Mistakes, AHoldThatShrinksKeepsItsGoodLot) {
  Given("tea#A 6, tea#B 6");
  for (Text id : Names{"amended", "released", "confirmed"}) GivenHold(id, "tea#A 2, tea#B 2");
  EXPECT_EQ(Block("tea", "A"), "OK");
  EXPECT_EQ(Amend("amended", "tea 2"), "OK");
  EXPECT_EQ(Held("amended"), "FROZEN: tea@main#B frozen=2");
  EXPECT_EQ(Release("released", "tea 2"), "OK");
  EXPECT_EQ(Confirm("released"), "OK");
  EXPECT_EQ(Confirm("confirmed", "tea 2"), "OK");
  EXPECT_EQ(Stock("tea#B"), "0/2/4");
  Given("tea#C 2");
  EXPECT_EQ(Reallocate("confirmed", "tea 2", "to_warehouse: 'main'"), "OK");
  EXPECT_EQ(Held("confirmed"), "FROZEN: tea@main#B sold=2, tea@main#C frozen=2");
}

TEST_P(Mistakes, AnOrderTooLargeForOneWarehouseIsToldOfTheFullest) {
  Given("tea@a 7, tea@b 10, tea@c 1");
  for (Text lines : Names{"tea 15", "tea 19"}) {
    const auto refused = Freeze("r", lines, "no_split: true");
    EXPECT_TRUE(Mentions(refused.refusal.message(), "has 10")) << lines;
  }
}

TEST_P(Mistakes, ALimitThatIsSetLateCountsWhatWasBoughtBefore) {
  Given("tea 99");
  const auto buy = [&](int order, Text lines) {
    return Freeze(Numbered("r", order), lines, "buyer_id: 'ann'");
  };
  GivenPolicy("tea", "campaign: 'spring'");
  EXPECT_EQ(buy(0, "tea 3"), "OK");
  EXPECT_EQ(Freeze("anyone", "tea 9"), "OK");
  GivenPolicy("tea", "buyer_limit: 3");
  for (int order = 1; order < 9; ++order) EXPECT_EQ(buy(order, "tea 1"), "BUYER_LIMIT");
  // With several units, each release leaves allowance in its bucket.
  EXPECT_EQ(Release("r0"), "OK");
  EXPECT_EQ(SetPolicy("tea", "", "update_mask { paths: 'buyer_limit' }"), "OK");
  for (int order = 10; order < 20; ++order) EXPECT_EQ(buy(order, "tea 4"), "OK");
  GivenPolicy("tea", "buyer_limit: 3");
  for (int order = 20; order < 30; ++order) EXPECT_EQ(buy(order, "tea 1"), "BUYER_LIMIT");
}

}  // namespace
}  // namespace inventoryd::test
