// A reservation's life: Freeze, Confirm, Release, Amend, Ship and Return.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Orders);

TEST_P(Orders, FreezeThenConfirmSells) {
  Given("tea 10, cup 4");
  const auto hold = Freeze("r", "tea 2, cup 1", "buyer_id: 'b' order_id: 'o'");
  EXPECT_EQ(hold, "OK");
  EXPECT_EQ(Show(hold->reservation()), "FROZEN: cup@main frozen=1, tea@main frozen=2");
  EXPECT_EQ(hold->reservation().reservation_id(), "r");
  EXPECT_EQ(hold->reservation().buyer_id(), "b");
  EXPECT_EQ(hold->reservation().order_id(), "o");
  EXPECT_EQ(Get("r")->reservation().DebugString(), hold->reservation().DebugString());
  EXPECT_EQ(Stock("tea"), "8/2/0");
  EXPECT_EQ(Sellable("tea"), 8);

  const auto sale = Confirm("r");
  EXPECT_EQ(Show(sale->reservation()), "CONFIRMED: cup@main sold=1, tea@main sold=2");
  EXPECT_GT(sale->reservation().version(), hold->reservation().version());
  EXPECT_EQ(Stock("tea"), "8/0/2");
  EXPECT_EQ(Stock("cup"), "3/0/1");
}

TEST_P(Orders, ReleaseGivesTheStockBack) {
  Given("tea 10");
  GivenHold("r", "tea 2");
  EXPECT_EQ(Show(Release("r")->reservation()), "RELEASED: tea@main released=2");
  EXPECT_EQ(Release("r"), "REPLAYED");
  EXPECT_EQ(Confirm("r"), "ALREADY_RELEASED");
  EXPECT_EQ(Confirm("r", "tea 1"), "ALREADY_RELEASED");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0, release 2/-2/0");
}

TEST_P(Orders, FreezeWithConfirmSellsAtOnce) {
  Given("tea 10");
  EXPECT_EQ(Show(Freeze("r", "tea 3", "confirm: true")->reservation()),
            "CONFIRMED: tea@main sold=3");
  EXPECT_EQ(Confirm("r"), "REPLAYED");
  EXPECT_EQ(Release("r"), "ALREADY_CONFIRMED");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -3/3/0, confirm 0/-3/3");
}

TEST_P(Orders, OneOfManyBuyersGetsTheLastItem) {
  Given("tea 1");
  EXPECT_EQ(AtOnce(32, [&](int i) { return Verdict(Freeze(Numbered("r", i), "tea 1")); }),
            (Tally{{"OK", 1}, {"INSUFFICIENT_STOCK", 31}}));
  EXPECT_EQ(Stock("tea"), "0/1/0");
}

TEST_P(Orders, RefusalNamesTheSkuAndBothFigures) {
  Given("tea 1");
  const auto refused = Freeze("r", "tea 5");
  EXPECT_EQ(refused, "INSUFFICIENT_STOCK");
  EXPECT_TRUE(Mentions(refused.status.error_message(), "tea has 1, 5 wanted"));
  ASSERT_EQ(refused.refusal.shortages_size(), 1);
  EXPECT_EQ(refused.refusal.shortages(0).sku(), "tea");
  EXPECT_EQ(refused.refusal.shortages(0).wanted(), 5);
  EXPECT_EQ(refused.refusal.shortages(0).available(), 1);
}

TEST_P(Orders, RefusalListsTenShortagesAtMost) {
  std::string stock;
  std::string order;
  for (int i = 0; i < 40; ++i) {
    const std::string sku = Numbered(std::string(110, 's'), i);
    stock += sku + " 1, ";
    order += sku + " 2, ";
  }
  Given(stock);
  const auto refused = Freeze("r", order);
  EXPECT_EQ(refused, "INSUFFICIENT_STOCK");
  EXPECT_EQ(refused.refusal.shortages_size(), 10);
}

TEST_P(Orders, HoldsEveryLineOrNone) {
  Given("tea 5, cup 1");
  EXPECT_EQ(Freeze("r", "tea 2, cup 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea 2, never-received 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Get("r"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Moves("tea"), "receive 5/0/0");
}

TEST_P(Orders, LinesOfOneSkuAreAddedUp) {
  Given("tea 5");
  EXPECT_EQ(Freeze("r1", "tea 3, tea 3"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "5/0/0");
  EXPECT_EQ(Show(Freeze("r2", "tea 2, tea 3")->reservation()), "FROZEN: tea@main frozen=5");
}

TEST_P(Orders, OppositeLineOrdersNeverDeadlock) {
  Given("tea 160, cup 160");
  const Tally results = AtOnce(8, [&](int buyer) -> std::string {
    for (int i = 0; i < 20; ++i) {
      GivenHold(Numbered("r", buyer * 100 + i), buyer % 2 == 0 ? "tea 1, cup 1" : "cup 1, tea 1");
    }
    return "finished";
  });
  EXPECT_EQ(results, (Tally{{"finished", 8}}));
  EXPECT_EQ(Stock("tea"), "0/160/0");
  EXPECT_EQ(Stock("cup"), "0/160/0");
}

TEST_P(Orders, TwoConfirmsAtOnceSellOnce) {
  Given("tea 10");
  GivenHold("r", "tea 2");
  EXPECT_EQ(AtOnce(2, [&](int) { return Verdict(Confirm("r")); }),
            (Tally{{"OK", 1}, {"REPLAYED", 1}}));
  EXPECT_EQ(Stock("tea"), "8/0/2");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0, confirm 0/-2/2");
}

TEST_P(Orders, ConfirmRacingReleaseHasOneWinner) {
  Given("tea 10");
  int sold = 0;
  for (int i = 0; i < 10; ++i) {
    const std::string id = Numbered("r", i);
    GivenHold(id, "tea 1");
    Tally results = AtOnce(
        2, [&](int side) { return side == 0 ? Verdict(Confirm(id)) : Verdict(Release(id)); });
    EXPECT_EQ(results["OK"], 1);
    EXPECT_EQ(results["ALREADY_CONFIRMED"] + results["ALREADY_RELEASED"], 1);
    sold += results["ALREADY_CONFIRMED"];
  }
  EXPECT_EQ(Stock("tea"), Numbered(Numbered("", 10 - sold) + "/0/", sold));
}

TEST_P(Orders, UnknownReservationIsRefused) {
  Given("tea 1");
  EXPECT_EQ(Get("r"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Confirm("r"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Amend("r", "tea 1", "expected_version: 1"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Ship("r"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Return("r", "tea 1"), "UNKNOWN_RESERVATION");
}

TEST_P(Orders, ReleaseAfterPartialConfirmGivesBackTheRest) {
  Given("tea 100");
  GivenHold("r", "tea 10");
  EXPECT_EQ(Show(Confirm("r", "tea 7")->reservation()), "FROZEN: tea@main frozen=3 sold=7");
  EXPECT_EQ(Show(Release("r")->reservation()), "CONFIRMED: tea@main sold=7 released=3");
  EXPECT_EQ(Stock("tea"), "93/0/7");
  EXPECT_EQ(Release("r"), "REPLAYED");
  EXPECT_EQ(Confirm("r"), "REPLAYED");
  EXPECT_EQ(Confirm("r", "tea 1"), "EXCEEDS_RESERVATION");
}

TEST_P(Orders, PartialStepsCannotExceedTheHold) {
  Given("tea 5, cup 5");
  GivenHold("r", "tea 5");
  EXPECT_EQ(Confirm("r", "tea 2", "request_id: 'c'"), "OK");
  EXPECT_EQ(Confirm("r", "tea 2", "request_id: 'c'"), "REPLAYED");
  EXPECT_EQ(Confirm("r", "tea 4"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Confirm("r", "tea 1, cup 1"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Release("r", "tea 4"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Stock("tea"), "0/3/2");
}

TEST_P(Orders, ConfirmTakesTheFirstAllocationsAndReleaseTheLast) {
  Given("tea@a 2, tea@b 2, tea@c 2");
  GivenHold("r", "tea 6");
  EXPECT_EQ(Confirm("r", "tea 1"), "OK");
  EXPECT_EQ(Release("r", "tea 3"), "OK");
  EXPECT_EQ(Held("r"),
            "FROZEN: tea@a frozen=1 sold=1, tea@b frozen=1 released=1, tea@c released=2");
}

TEST_P(Orders, TheMostSpecificLinesAreServedFirst) {
  Given("tea@a 2, tea@b 2");
  GivenHold("r", "tea 4");
  EXPECT_EQ(Show(Confirm("r", "tea 1, tea@a 2")->reservation()),
            "FROZEN: tea@a sold=2, tea@b frozen=1 sold=1");
}

TEST_P(Orders, RefusedAmendLeavesTheHoldAsItWas) {
  Given("tea 6");
  GivenHold("r", "tea 5");
  const auto amended = Amend("r", "tea 6");
  EXPECT_EQ(amended, "OK");
  EXPECT_EQ(Amend("r", "tea 7", "ttl { seconds: 5 }"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Get("r")->reservation().DebugString(), amended->reservation().DebugString());
  EXPECT_EQ(Stock("tea"), "0/6/0");
}

TEST_P(Orders, AmendMovesOnlyTheDifference) {
  Given("tea 10, cup 10, pot 10");
  GivenHold("r", "tea 5, cup 2");
  EXPECT_EQ(Show(Amend("r", "tea 3, pot 1")->reservation()),
            "FROZEN: tea@main frozen=3, pot@main frozen=1");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -5/5/0, amend 2/-2/0");
  EXPECT_EQ(Moves("cup"), "receive 10/0/0, freeze -2/2/0, amend 2/-2/0");
  EXPECT_EQ(Moves("pot"), "receive 10/0/0, freeze -1/1/0");
}

TEST_P(Orders, AmendKeepsHeldStockWhereItIs) {
  Given("tea@b 2");
  GivenHold("r", "tea 2");
  Given("tea@a 10");
  EXPECT_EQ(Show(Amend("r", "tea 3")->reservation()), "FROZEN: tea@b frozen=2, tea@a frozen=1");
}

TEST_P(Orders, AmendNeedsTheCurrentVersion) {
  Given("tea 10");
  const std::string seen =
      Numbered("expected_version: ", Freeze("r", "tea 1")->reservation().version());
  EXPECT_EQ(AtOnce(4, [&](int i) { return Verdict(Amend("r", Numbered("tea ", 2 + i), seen)); }),
            (Tally{{"OK", 1}, {"STALE_VERSION", 3}}));
}

TEST_P(Orders, OnlyAnOpenHoldCanBeAmended) {
  Given("tea 10");
  GivenSale("sold", "tea 1");
  GivenHold("cancelled", "tea 1");
  EXPECT_EQ(Release("cancelled"), "OK");
  EXPECT_EQ(Amend("sold", "tea 2"), "ALREADY_CONFIRMED");
  EXPECT_EQ(Amend("cancelled", "tea 2"), "ALREADY_RELEASED");
}

TEST_P(Orders, ShipLowersOnlyUnshipped) {
  Given("tea 10");
  GivenHold("r", "tea 5");
  EXPECT_EQ(Ship("r"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Confirm("r"), "OK");
  EXPECT_EQ(At("tea").unshipped(), 5);
  EXPECT_EQ(Ship("r", "tea 2")->reservation().allocations(0).unshipped(), 3);
  EXPECT_EQ(Ship("r", "tea 4"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Show(Ship("r")->reservation()), "CONFIRMED: tea@main sold=5 shipped=5");
  EXPECT_EQ(Ship("r"), "REPLAYED");
  EXPECT_EQ(Stock("tea"), "5/0/5");
  EXPECT_EQ(At("tea").unshipped(), 0);
}

TEST_P(Orders, ReturnsCannotExceedTheSale) {
  Given("tea 10");
  GivenSale("r", "tea 2");
  EXPECT_EQ(Return("r", "tea 2", "request_id: 'x'"), "OK");
  EXPECT_EQ(Return("r", "tea 2", "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(Return("r", "tea 2", "request_id: 'y'"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main sold=2 returned=2");
  EXPECT_EQ(Stock("tea"), "10/0/0");
}

TEST_P(Orders, WrittenOffReturnIsNotSoldAgain) {
  Given("tea 10");
  GivenSale("r", "tea 3");
  EXPECT_EQ(Return("r", "tea 2", "disposition: DISPOSITION_WRITE_OFF"), "OK");
  EXPECT_EQ(Stock("tea"), "7/0/1");
}

TEST_P(Orders, ReturnToAnotherWarehouseKeepsItsLot) {
  Given("tea@east#L/" + Day(9) + " 5, cup@west 1");
  GivenSale("r", "tea 2");
  EXPECT_EQ(Return("r", "tea 1", "to_warehouse: 'nowhere'"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Return("r", "tea 1", "to_warehouse: 'west'"), "OK");
  EXPECT_EQ(Stock("tea@east#L"), "3/0/1");
  EXPECT_EQ(Stock("tea@west#L"), "1/0/0");
}

}  // namespace
}  // namespace inventoryd::test
