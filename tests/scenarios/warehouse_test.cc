// Damaged goods, and lorries that leave or arrive with other goods than was planned.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

constexpr char kPutBack[] = "put_back: true";
constexpr char kExcess[] = "allow_excess: true";

SCENARIOS(SetAsideGoods);

TEST_P(SetAsideGoods, AreOnHandAndNotForSale) {
  Given("tea 10");
  EXPECT_EQ(SetAside("tea 3", "request_id: 'wet'"), "OK");
  EXPECT_EQ(SetAside("tea 3", "request_id: 'wet'"), "REPLAYED");
  EXPECT_EQ(SetAside("tea 3", "request_id: 'wet' put_back: true"), "ID_REUSED");
  EXPECT_EQ(Sellable("tea"), 7);
  EXPECT_EQ(CountShelf("tea 10")->results(0).before(), 10);
  EXPECT_EQ(Count("tea 7")->results(0).before(), 7);
  EXPECT_EQ(SetAside("tea 4", kPutBack), "INSUFFICIENT_STOCK");
  EXPECT_EQ(SetAside("tea 1", kPutBack), "OK");
  EXPECT_EQ(Adjust("tea -3 set_aside: true"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Adjust("tea -2 set_aside: true, tea -1"), "OK");
  EXPECT_EQ(Stock("tea"), "7/0/0");
  EXPECT_EQ(SetAside("cup 1"), "UNKNOWN_SKU");
  EXPECT_EQ(SetAside("tea@nowhere 1"), "UNKNOWN_WAREHOUSE");
}

TEST_P(SetAsideGoods, ThatWerePromisedLeaveAShortfall) {
  Given("tea 3");
  GivenSale("r", "tea 2");
  EXPECT_EQ(SetAside("tea 4"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(SetAside("tea 3"), "OK");
  EXPECT_EQ(Stock("tea"), "0/0/2 shortfall=2 set_aside=3");
  EXPECT_EQ(Ship("r"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Cancel("r", "tea 1"), "OK");
  EXPECT_EQ(Ship("r", "tea 1"), "OK");
  EXPECT_EQ(Stock("tea"), "0/0/1 set_aside=2");
}

TEST_P(SetAsideGoods, GoInALowCountAfterAvailableOnesAndBeforePromisedOnes) {
  Given("tea 10");
  GivenHold("r", "tea 3");
  EXPECT_EQ(SetAside("tea 4"), "OK");
  EXPECT_EQ(CountShelf("tea 6"), "OK");
  EXPECT_EQ(Stock("tea"), "0/3/0 set_aside=3");
  EXPECT_EQ(CountShelf("tea 2"), "OK");
  EXPECT_EQ(Stock("tea"), "0/3/0 shortfall=1");
}

TEST_P(SetAsideGoods, CountInAnOlderFigure) {
  Given("tea 10");
  EXPECT_EQ(SetAside("tea 4"), "OK");
  const std::string noon = "as_of " + Moment();
  EXPECT_EQ(Adjust("tea -4 set_aside: true"), "OK");
  EXPECT_EQ(CountShelf("tea 10", noon), "OK");
  EXPECT_EQ(Stock("tea"), "6/0/0");
}

SCENARIOS(TheShelf);

TEST_P(TheShelf, NeverHoldsLessThanNothing) {
  Given("tea 10");
  const std::string noon = "as_of " + Moment();
  GivenSale("r", "tea 5");
  EXPECT_EQ(Ship("r"), "OK");
  EXPECT_EQ(CountShelf("tea 3", noon)->results(0).after(), 0);
  Given("tea 4");
  EXPECT_EQ(CountShelf("tea 3", noon), "OK");
  EXPECT_EQ(Stock("tea"), "4/0/5");
}

class Lorries : public ShopOnEachPath {
 protected:
  void GivenApproved(Text stock, Text lines) {
    Given(stock + ", cup@b 1");
    Transfer("t", "a", "b", lines).ThrowIfFailed();
    Advance("t", "APPROVE").ThrowIfFailed();
  }
  std::string Sent(Text step, Text lines = "", Text more = "") {
    const auto reply = Advance("t", step, lines, more);
    return reply.ok() ? Show(reply->transfer()) : reply.Name();
  }
};
ON_EACH_PATH(Lorries);

TEST_P(Lorries, CannotLeaveWithGoodsThatACountMissed) {
  GivenApproved("tea@a 8", "tea 8");
  EXPECT_EQ(CountShelf("tea@a 3"), "OK");
  EXPECT_EQ(Sent("SHIP"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Sent("SHIP", "tea 9"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Sent("SHIP", "tea 3"), "IN_TRANSIT: tea 3 unsent=5");
  EXPECT_EQ(Sent("RECEIVE"), "RECEIVED: tea 3 received=3 unsent=5");
  EXPECT_EQ(Stock("tea"), "3/0/0");
}

TEST_P(Lorries, GiveBackWhatTheyLeaveBehind) {
  GivenApproved("tea@a 8, jam@a 2", "tea 8, jam 2");
  EXPECT_EQ(Sent("SHIP", "tea 5"), "IN_TRANSIT: jam 0 unsent=2, tea 5 unsent=3");
  EXPECT_EQ(Stock("tea"), "3/0/0 incoming=5");
  EXPECT_EQ(Stock("jam"), "2/0/0");
}

TEST_P(Lorries, BringAnExcessOnlyWhenToldTo) {
  GivenApproved("tea@a#L1 8, jam@a 2", "tea 5");
  EXPECT_EQ(Sent("RECEIVE", "tea 6", kExcess), "WRONG_TRANSFER_STATE");
  EXPECT_EQ(Sent("SHIP"), "IN_TRANSIT: tea#L1 5");
  EXPECT_EQ(Sent("RECEIVE", "tea 6"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Sent("RECEIVE", "", kExcess), "INVALID_REQUEST");
  EXPECT_EQ(Sent("RECEIVE", "tea#L9 1", kExcess), "UNKNOWN_LOT");
  EXPECT_EQ(Sent("RECEIVE", "tea 6, jam 3", kExcess),
            "RECEIVED: tea#L1 6 received=6 excess=1, jam 3 received=3 excess=3");
  EXPECT_EQ(Stock("tea@a"), "2/0/0");
  EXPECT_EQ(Stock("tea@b"), "6/0/0");
  EXPECT_EQ(Stock("jam"), "3/0/0");
}

TEST_P(Lorries, LeaveACountedSourceAloneForAnExcess) {
  GivenApproved("tea@a 8", "tea 5");
  EXPECT_EQ(Advance("t", "SHIP"), "OK");
  EXPECT_EQ(CountShelf("tea@a 2"), "OK");
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 6", kExcess), "OK");
  EXPECT_EQ(Stock("tea"), "8/0/0");
}

TEST_P(Lorries, TakeAnExcessOnceIfTheSourcesCountArrivesLater) {
  GivenApproved("tea@a 10", "tea 4");
  EXPECT_EQ(Advance("t", "SHIP"), "OK");
  const std::string noon = "as_of " + Moment();
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 6", kExcess), "OK");
  EXPECT_EQ(CountShelf("tea@a 4", noon), "OK");
  EXPECT_EQ(Stock("tea"), "10/0/0");
}

TEST_P(Lorries, ArriveAlthoughTheyWereBookedAsBack) {
  GivenApproved("tea@a 10", "tea 4");
  EXPECT_EQ(Advance("t", "SHIP"), "OK");
  EXPECT_EQ(CountShelf("tea@a 6"), "OK");
  EXPECT_EQ(Advance("t", "RETURN_TO_SOURCE"), "OK");
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 4", kExcess), "OK");
  EXPECT_EQ(Stock("tea@a"), "6/0/0");
  EXPECT_EQ(Stock("tea@b"), "4/0/0");
}

TEST_P(Lorries, BringGoodsThatWereGivenUp) {
  GivenApproved("tea@a 8", "tea 5");
  for (Text step : Names{"SHIP", "WRITE_OFF", "COMPLETE"}) EXPECT_EQ(Advance("t", step), "OK");
  EXPECT_EQ(Sent("RECEIVE", "tea 2"), "WRONG_TRANSFER_STATE");
  EXPECT_EQ(Sent("RECEIVE", "tea 2", "request_id: 'late' allow_excess: true"),
            "COMPLETED: tea 5 received=2 lost=3");
  EXPECT_EQ(Advance("t", "RECEIVE", "tea 2", "request_id: 'late' allow_excess: true"), "REPLAYED");
  EXPECT_EQ(Stock("tea@a"), "3/0/0");
  EXPECT_EQ(Stock("tea@b"), "2/0/0");
}

TEST_P(Lorries, CarryARecalledLotOnlyByName) {
  GivenApproved("tea@a#BAD 8", "tea 2");
  EXPECT_EQ(Block("tea", "BAD"), "OK");
  EXPECT_EQ(Sent("SHIP"), "LOT_BLOCKED");
  EXPECT_EQ(Sent("SHIP", "tea 2"), "LOT_BLOCKED");
  EXPECT_EQ(Sent("SHIP", "tea#BAD 2"), "IN_TRANSIT: tea#BAD 2");
  EXPECT_EQ(Transfer("recall", "a", "b", "tea#BAD 6"), "OK");
  for (Text step : Names{"APPROVE", "SHIP", "RECEIVE"}) EXPECT_EQ(Advance("recall", step), "OK");
  EXPECT_EQ(Stock("tea@b"), "6/0/0 incoming=2");
  EXPECT_EQ(Sellable("tea"), 0);
}

}  // namespace
}  // namespace inventoryd::test
