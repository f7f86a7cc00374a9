// Moving stock between warehouses.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Transfers : public ShopOnEachPath {
 protected:
  void SetUp() override {
    ShopOnEachPath::SetUp();
    Given("tea@east 10, cup@west 1");
  }

  // Creates the transfer "t" from east to west, and takes it through `steps`.
  void GivenTransfer(Text lines, const Names& steps) {
    Transfer("t", "east", "west", lines).ThrowIfFailed();
    for (Text step : steps) Advance("t", step).ThrowIfFailed();
  }
  std::string State() { return Show(Ask<api::GetTransferRequest>("transfer_id: 't'")->transfer()); }
  std::string BothEnds() { return Stock("tea@east") + " -> " + Stock("tea@west"); }
};
ON_EACH_PATH(Transfers);

TEST_P(Transfers, StockIsInOnePlaceAtEachStep) {
  const api::Transfer created = Transfer("t", "east", "west", "tea 4")->transfer();
  EXPECT_EQ(created.from_warehouse() + " " + created.to_warehouse(), "east west");
  EXPECT_NEAR(SecondsUntil(created.create_time()), 0, 30);
  EXPECT_EQ(State(), "PENDING: tea 4");
  EXPECT_EQ(BothEnds(), "10/0/0 -> 0/0/0");
  EXPECT_EQ(Show(Advance("t", "APPROVE")->transfer()), "ALLOCATING: tea 4");
  EXPECT_EQ(BothEnds(), "6/4/0 -> 0/0/0");
  EXPECT_EQ(Show(Advance("t", "SHIP")->transfer()), "IN_TRANSIT: tea 4");
  EXPECT_EQ(BothEnds(), "6/0/0 -> 0/0/0 incoming=4");
  EXPECT_EQ(Freeze("r", "tea 7"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Show(Advance("t", "RECEIVE")->transfer()), "RECEIVED: tea 4 received=4");
  EXPECT_EQ(Show(Advance("t", "COMPLETE")->transfer()), "COMPLETED: tea 4 received=4");
  EXPECT_EQ(BothEnds(), "6/0/0 -> 4/0/0");

  Names kinds;
  for (const api::Flow& flow : Flows("reference: 't'")) {
    if (kinds.empty() || kinds.back() != flow.kind()) kinds.push_back(flow.kind());
  }
  EXPECT_EQ(kinds, (Names{"transfer_create", "transfer_approve", "transfer_ship",
                          "transfer_receive", "transfer_complete"}));
}

TEST_P(Transfers, DoubledStepsMoveTheGoodsOnce) {
  GivenTransfer("tea 4", {"APPROVE"});
  Traffic reader([&](int) {
    const api::Quantities total = At("tea");
    return Numbered("", total.available() + total.frozen() + total.incoming());
  });
  for (const char* step : {"SHIP", "RECEIVE"}) {
    reader.AwaitSteps(8);
    EXPECT_EQ(AtOnce(2, [&](int) { return Verdict(Advance("t", step)); }),
              (Tally{{"OK", 1}, {"WRONG_TRANSFER_STATE", 1}}));
  }
  Tally totals = reader.Stop();
  EXPECT_EQ(totals, (Tally{{"10", totals["10"]}}));
  EXPECT_EQ(BothEnds(), "6/0/0 -> 4/0/0");
}

TEST_P(Transfers, EachStateAllowsOnlyItsSteps) {
  const std::vector<std::pair<Names, std::string>> allowed_after = {
      {{}, "APPROVE CANCEL"},
      {{"APPROVE"}, "SHIP CANCEL"},
      {{"APPROVE", "SHIP"}, "RECEIVE WRITE_OFF RETURN_TO_SOURCE"},
      {{"APPROVE", "SHIP", "RECEIVE"}, "COMPLETE"},
      {{"APPROVE", "SHIP", "RECEIVE", "COMPLETE"}, ""},
      {{"CANCEL"}, ""},
      {{"APPROVE", "SHIP", "RETURN_TO_SOURCE"}, ""}};
  int transfers = 0;
  for (const auto& [history, allowed] : allowed_after) {
    const std::string id = Numbered("t", ++transfers);
    EXPECT_EQ(Transfer(id, "east", "west", "tea 1"), "OK");
    for (Text step : history) EXPECT_EQ(Advance(id, step), "OK");
    for (const char* step :
         {"APPROVE", "SHIP", "RECEIVE", "COMPLETE", "CANCEL", "WRITE_OFF", "RETURN_TO_SOURCE"}) {
      if (Mentions(allowed, step)) continue;
      EXPECT_EQ(Advance(id, step), "WRONG_TRANSFER_STATE") << id << " " << step;
    }
  }
}

TEST_P(Transfers, ArrivesInPartsAndTheRestIsWrittenOff) {
  GivenTransfer("tea 6", {"APPROVE", "SHIP"});
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 2"), "OK");
  EXPECT_EQ(Advance("t", "WRITE_OFF", "tea 1"), "OK");
  EXPECT_EQ(State(), "IN_TRANSIT: tea 6 received=2 lost=1");
  EXPECT_EQ(BothEnds(), "4/0/0 -> 2/0/0 incoming=3");
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 4"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Advance("t", "WRITE_OFF", "tea 4"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Advance("t", "RECEIVE", "cup 1"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Advance("t", "RETURN_TO_SOURCE", "tea 1"), "INVALID_REQUEST");
  EXPECT_EQ(Advance("t", "WRITE_OFF"), "OK");
  EXPECT_EQ(State(), "RECEIVED: tea 6 received=2 lost=4");
  EXPECT_EQ(BothEnds(), "4/0/0 -> 2/0/0");
}

TEST_P(Transfers, CancelFreesTheSource) {
  GivenTransfer("tea 4", {"APPROVE", "CANCEL"});
  EXPECT_EQ(State(), "FAILED: tea 4");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, transfer_approve -4/4/0, transfer_cancel 4/-4/0");
}

TEST_P(Transfers, WhatDidNotArriveCanReturnToItsSource) {
  GivenTransfer("tea 4", {"APPROVE", "SHIP"});
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 1"), "OK");
  EXPECT_EQ(Advance("t", "RETURN_TO_SOURCE"), "OK");
  EXPECT_EQ(State(), "FAILED: tea 4 received=1 returned=3");
  EXPECT_EQ(BothEnds(), "9/0/0 -> 1/0/0");
}

TEST_P(Transfers, NeedsTwoKnownWarehousesAndKnownSkus) {
  EXPECT_EQ(Transfer("t", "east", "east", "tea 1"), "INVALID_REQUEST");
  EXPECT_EQ(Transfer("t", "east", "nowhere", "tea 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Transfer("t", "nowhere", "west", "tea 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Transfer("t", "east", "west", "never 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Transfer("t", "east", "west", "tea@west 1"), "INVALID_REQUEST");
  EXPECT_EQ(Advance("t", "APPROVE"), "UNKNOWN_TRANSFER");
  EXPECT_EQ(Ask<api::GetTransferRequest>("transfer_id: 't'"), "UNKNOWN_TRANSFER");
}

TEST_P(Transfers, StockIsCheckedAtApproval) {
  GivenTransfer("tea 5, cup 1", {});
  EXPECT_EQ(Advance("t", "APPROVE"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "10/0/0");
  Given("cup@east 1");
  EXPECT_EQ(Advance("t", "APPROVE"), "OK");
}

TEST_P(Transfers, ApprovalIgnoresSafetyStockAndBuffers) {
  GivenPolicy("tea", "safety_stock: 8");
  GivenWarehouse("east", "kind: KIND_SUPPLIER buffer: 5");
  GivenTransfer("tea 10", {"APPROVE"});
  EXPECT_EQ(Stock("tea"), "0/10/0");
}

TEST_P(Transfers, LotsTravelWithTheGoods) {
  Given("jam@east#old/" + Day(-1) + " 5, jam@east#soon/2090-01-01 2, jam@east#late/2091-01-01 5");
  GivenTransfer("jam 3", {"APPROVE", "SHIP"});
  EXPECT_EQ(State(), "IN_TRANSIT: jam#soon 2, jam#late 1");
  EXPECT_EQ(Advance("t", "RECEIVE", "jam#late 1"), "OK");
  EXPECT_EQ(Stock("jam@west#late"), "1/0/0");
  EXPECT_EQ(Stock("jam@west#soon"), "0/0/0 incoming=2");

  EXPECT_EQ(Transfer("disposal", "east", "west", "jam#old 5"), "OK");
  for (const char* step : {"APPROVE", "SHIP", "RECEIVE"})
    EXPECT_EQ(Advance("disposal", step), "OK");
  EXPECT_EQ(Stock("jam@west#old"), "5/0/0");
  EXPECT_EQ(Sellable("jam@west"), 1);
}

TEST_P(Transfers, BlockedLotIsNeitherApprovedNorShippedUnnamed) {
  Given("jam@east#bad 5");
  GivenTransfer("jam 2", {"APPROVE"});
  EXPECT_EQ(Block("jam", "bad"), "OK");
  EXPECT_EQ(Advance("t", "SHIP"), "LOT_BLOCKED");
  EXPECT_EQ(Transfer("any", "east", "west", "jam 1"), "OK");
  EXPECT_EQ(Advance("any", "APPROVE"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Advance("t", "CANCEL"), "OK");
}

}  // namespace
}  // namespace inventoryd::test
