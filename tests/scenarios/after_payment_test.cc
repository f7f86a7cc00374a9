// Goods that are paid for and still on the shelf: Cancel, Reallocate, Ship and Return.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

constexpr char kMissing[] = "missing: true";
constexpr char kWriteOff[] = "disposition: DISPOSITION_WRITE_OFF";

SCENARIOS(AfterPayment);

TEST_P(AfterPayment, TheRestOfAPartShippedOrderIsCancelled) {
  Given("tea 20");
  GivenSale("r", "tea 10");
  EXPECT_EQ(Ship("r", "tea 6"), "OK");
  const auto too_many = Return("r", "tea 7");
  EXPECT_EQ(too_many, "EXCEEDS_RESERVATION");
  EXPECT_TRUE(Mentions(too_many.refusal.message(), "Cancel"));
  EXPECT_EQ(Cancel("r", "tea 5"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Cancel("r", "tea 4", "note: 'refunded'"), "OK");
  EXPECT_EQ(CountShelf("tea 14")->results(0).before(), 14);
  EXPECT_EQ(Stock("tea"), "14/0/6");
  EXPECT_EQ(Ship("r"), "REPLAYED");
  EXPECT_EQ(Cancel("r", "", "request_id: 'gone' missing: true"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main sold=10 shipped=6 cancelled=4");
  EXPECT_EQ(Flows("reference: 'r'").back().note(), "refunded");
  EXPECT_EQ(Return("r", "tea 6"), "OK");
  EXPECT_EQ(Return("r", "tea 1"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Stock("tea"), "20/0/0");
}

TEST_P(AfterPayment, ALateShipTakesNothingThatWasSoldSince) {
  Given("tea 5");
  GivenHold("r", "tea 5");
  EXPECT_EQ(Confirm("r", "tea 3"), "OK");
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(Ship("r"), "REPLAYED");
  EXPECT_EQ(Confirm("r"), "OK");
  const auto late = Ship("r");
  EXPECT_EQ(late, "INVALID_REQUEST");
  EXPECT_TRUE(Mentions(late.refusal.message(), "request_id"));
  EXPECT_EQ(CountShelf("tea 2"), "OK");
  EXPECT_EQ(Stock("tea"), "0/0/5");
  EXPECT_EQ(Ship("r", "", "request_id: 'second'"), "OK");
  EXPECT_EQ(At("tea").unshipped(), 0);
}

TEST_P(AfterPayment, AStepThatFoundNothingToDoIsRememberedToo) {
  Given("tea 9");
  GivenHold("r", "tea 9");
  EXPECT_EQ(Confirm("r", "tea 2"), "OK");
  EXPECT_EQ(Ship("r", "tea 1"), "OK");
  EXPECT_EQ(Cancel("r", "tea 1"), "OK");
  const auto send_all = [&] {
    return Names{Verdict(Ship("r")), Verdict(Ship("r", "", "request_id: 's'")),
                 Verdict(Cancel("r")), Verdict(Cancel("r", "", "request_id: 'c'"))};
  };
  EXPECT_EQ(send_all(), Names(4, "REPLAYED"));
  EXPECT_EQ(Confirm("r"), "OK");
  EXPECT_EQ(send_all(), (Names{"INVALID_REQUEST", "REPLAYED", "INVALID_REQUEST", "REPLAYED"}));
  EXPECT_EQ(At("tea").unshipped(), 7);
}

TEST_P(AfterPayment, ALossThatACountFoundIsNotBookedAgain) {
  Given("tea 2, cup 2, jam 2, jam@b 2");
  GivenSale("r", "tea 2, cup 2, jam@main 2");
  EXPECT_EQ(CountShelf("tea 0, cup 1, jam 0"), "OK");
  EXPECT_EQ(Return("r", "tea 2", kWriteOff), "OK");
  EXPECT_EQ(Cancel("r", "cup 2", kMissing), "OK");
  EXPECT_EQ(Reallocate("r", "jam 2", kMissing), "OK");
  Given("tea 5, cup 5, jam 5");
  for (Text sku : Names{"tea", "cup", "jam@main"}) EXPECT_EQ(Stock(sku), "5/0/0") << sku;
  EXPECT_TRUE(Mentions(Moves("cup"), "cancel 1/0/-2 shortfall=-1, write_off -1/0/0, receive"));
}

TEST_P(AfterPayment, NorIsOneThatAPickerFoundBeforeTheCountArrived) {
  Given("tea 3");
  GivenSale("r", "tea 2");
  const std::string noon = "as_of " + Moment();
  EXPECT_EQ(Cancel("r", "tea 1", kMissing), "OK");
  EXPECT_EQ(Return("r", "tea 1", kWriteOff), "OK");
  Given("tea 5");
  for (int sent = 0; sent < 2; ++sent) {
    EXPECT_EQ(CountShelf("tea 0", noon), "OK");
    EXPECT_EQ(Stock("tea"), "5/0/0");
  }
}

TEST_P(AfterPayment, ButALossAfterTheCountIsAnother) {
  Given("tea 5");
  GivenSale("r", "tea 4");
  const std::string noon = "as_of " + Moment();
  EXPECT_EQ(Cancel("r", "tea 4", kMissing), "OK");
  for (int sent = 0; sent < 2; ++sent) {
    EXPECT_EQ(CountShelf("tea 4", noon), "OK");
    EXPECT_EQ(Stock("tea"), "0/0/0");
  }
}

TEST_P(AfterPayment, AShipmentWithoutLinesAssumesAndOneWithLinesStates) {
  Given("tea 4");
  GivenSale("first", "tea 2");
  GivenSale("second", "tea 2");
  EXPECT_EQ(CountShelf("tea 3"), "OK");
  EXPECT_EQ(Ship("first"), "OK");
  const auto assumed = Ship("second");
  EXPECT_EQ(assumed, "INSUFFICIENT_STOCK");
  EXPECT_TRUE(Mentions(assumed.refusal.message(), "has 1"));
  EXPECT_EQ(Ship("second", "tea 2"), "OK");
  EXPECT_EQ(Stock("tea"), "0/0/4");
  EXPECT_TRUE(Moves("tea").ends_with("found 0/0/0 shortfall=-1, ship 0/0/0"));
}

TEST_P(AfterPayment, AShortPickIsServedFromElsewhere) {
  Given("tea@a 2, tea@b 5");
  GivenPolicy("tea", "buyer_limit: 2 campaign: 'c' safety_stock: 5");
  GivenHold("r", "tea@a 2", "buyer_id: 'ann' confirm: true");
  const std::string once = "request_id: 'pick' missing: true";
  EXPECT_EQ(Reallocate("r", "tea@a 2", once), "OK");
  EXPECT_EQ(Reallocate("r", "tea@a 2", once), "REPLAYED");
  EXPECT_EQ(Reallocate("r", "tea@a 2", "request_id: 'pick'"), "ID_REUSED");
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@b sold=2 shipped=2");
  EXPECT_EQ(Stock("tea@a"), "0/0/0");
  EXPECT_EQ(Stock("tea@b"), "3/0/2");
  Given("tea@a 9");
  EXPECT_EQ(Freeze("more", "tea 1", "buyer_id: 'ann'"), "BUYER_LIMIT");
}

TEST_P(AfterPayment, ReallocatedGoodsStayHeldOrSold) {
  Given("tea@a#L1 4, tea@b#L2 9, tea@c#L2 9, tea@c#L3 9");
  GivenHold("r", "tea@a 4");
  EXPECT_EQ(Confirm("r", "tea 1"), "OK");
  EXPECT_EQ(Reallocate("r", "tea 3", "to_warehouse: 'c'"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@a#L1 frozen=1, tea@c#L2 frozen=2 sold=1");
  EXPECT_EQ(Reallocate("r", "", "to_warehouse: 'c'"), "OK");
  EXPECT_EQ(Reallocate("r", "", "to_warehouse: 'c'"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Reallocate("r", "tea 4", "to_lot: 'L3'"), "OK");
  EXPECT_EQ(Reallocate("r", "tea 4", "to_lot: 'L2'"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@c#L2 frozen=3 sold=1");
  EXPECT_EQ(Reallocate("r", "tea 4", "to_lot: 'L1'"), "OK");
  EXPECT_EQ(Stock("tea@a"), "0/3/1");
  EXPECT_EQ(Stock("tea"), "27/3/1");
}

TEST_P(AfterPayment, ARefusedReallocationChangesNothing) {
  Given("tea@a 9, tea@b 1, cup@a 1, cup@b 1");
  GivenSale("r", "tea@a 2, cup 2");
  EXPECT_EQ(Reallocate("r", "tea 2", kMissing), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Reallocate("r", "tea 3"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Reallocate("r", "tea 1", "to_warehouse: 'nowhere'"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Reallocate("nobody", "tea 1"), "UNKNOWN_RESERVATION");
  // Which of the two is missing?
  EXPECT_EQ(Reallocate("r", "cup 1", kMissing), "INVALID_REQUEST");
  EXPECT_EQ(Cancel("r", "cup 1", kMissing), "INVALID_REQUEST");
  EXPECT_EQ(Get("r")->reservation().version(), 1);
  EXPECT_EQ(Stock("tea"), "8/0/2");
}

TEST_P(AfterPayment, AnOrderThatMustNotSplitMovesWhole) {
  Given("tea@a 1, cup@a 1, tea@b 1, cup@b 1");
  GivenHold("r", "tea 1, cup 1", "no_split: true");
  EXPECT_EQ(Reallocate("r", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Reallocate("r"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: cup@b frozen=1, tea@b frozen=1");
  // Unless it is told to, and then it is not stuck.
  EXPECT_EQ(Reallocate("r", "tea 1", "to_warehouse: 'a'"), "OK");
  EXPECT_EQ(Amend("r", "tea 1, cup 2"), "OK");
}

TEST_P(AfterPayment, ShipFromTheWrongWarehouseSaysWhereTheGoodsAre) {
  Given("tea@a 2, tea@b 2");
  GivenSale("r", "tea@a 2");
  const auto elsewhere = Ship("r", "tea@b 2");
  EXPECT_EQ(elsewhere, "EXCEEDS_RESERVATION");
  EXPECT_TRUE(Mentions(elsewhere.refusal.message(), "2 in " + Scoped("a")));
  EXPECT_TRUE(Mentions(elsewhere.refusal.message(), "Reallocate"));
}

TEST_P(AfterPayment, AReturnTakesShippedGoodsFirst) {
  Given("tea@a 2, tea@b 2");
  GivenSale("r", "tea 4");
  EXPECT_EQ(Ship("r", "tea@b 2"), "OK");
  EXPECT_EQ(Return("r", "tea 2", "disposition: DISPOSITION_SET_ASIDE note: 'dented'"), "OK");
  EXPECT_EQ(Stock("tea@b"), "0/0/0 set_aside=2");
  EXPECT_EQ(At("tea@a").unshipped(), 2);
  EXPECT_EQ(Flows("reference: 'r'").back().note(), "dented");
}

TEST_P(AfterPayment, ABatchTakesEveryStep) {
  Given("tea 5");
  const auto batch = Ask<api::BatchRequest>(R"(
      operations { freeze { reservation_id: 'r' lines { sku: 'tea' quantity: 4 } } }
      operations { confirm { reservation_id: 'r' request_id: 'x' lines { sku: 'tea' quantity: 3 } } }
      operations { ship { reservation_id: 'r' request_id: 'x' lines { sku: 'tea' quantity: 2 } } }
      operations { cancel { reservation_id: 'r' } }
      operations { cancel { reservation_id: 'r' missing: true } }
      operations { release { reservation_id: 'r' } })");
  Names verdicts;
  for (const api::Result& result : batch->results()) verdicts.push_back(Verdict(result));
  EXPECT_EQ(verdicts, (Names{"OK", "OK", "OK", "OK", "INVALID_REQUEST", "OK"}));
  EXPECT_EQ(Stock("tea"), "3/0/2");
}

TEST_P(AfterPayment, ShipAndCancelRaceForTheSameGoods) {
  Given("tea 8");
  GivenSale("r", "tea 8");
  EXPECT_EQ(AtOnce(12,
                   [&](int n) {
                     return n % 2 == 0 ? Verdict(Ship("r", "tea 1"))
                                       : Verdict(Cancel("r", "tea 1"));
                   }),
            (Tally{{"OK", 8}, {"EXCEEDS_RESERVATION", 4}}));
  EXPECT_EQ(At("tea").available() + At("tea").sold(), 8);
  EXPECT_EQ(At("tea").unshipped(), 0);
}

}  // namespace
}  // namespace inventoryd::test
