// Proves that the checker can fail, and that it accepts what the contract allows.
#include "faults/checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

namespace inventoryd::test::faults {
namespace {

using std::chrono::seconds;

Level Tea() { return {"tea", "north"}; }
Request FreezeTea(const std::string& id, int64_t items) {
  return {Kind::kFreeze, id, {{{"tea"}, items}}};
}
Request ReadTea() { return {Kind::kGetStock, "", {{{"tea"}}}}; }

// Builds a history whose final records agree with its flows, so that a test plants one fault only.
// It starts with 5 items of tea. The parameter is whether there is a single unit.
class CheckerTest : public testing::TestWithParam<bool> {
 protected:
  CheckerTest() {
    history_.single_unit = GetParam();
    Done(0, 1, {Kind::kReceive, "delivery", {{Tea(), 5}}});
    Log(1, "receive", "delivery", {.free = 5});
  }

  Call& Attempt(int start, int end, const Request& request, Outcome outcome,
                const std::string& reason) {
    return calls_.emplace_back(Call{request, seconds(start), seconds(end), outcome, reason});
  }
  Call& Done(int start, int end, const Request& request, const Quantities& shown = {}) {
    Call& call = Attempt(start, end, request, Outcome::kDone, "");
    Add(call.stock, Tea(), shown);
    call.version = request.IsFreeze() || request.IsRead() ? 1 : 2;
    return call;
  }
  void Refused(int start, int end, const Request& request, const std::string& reason) {
    Attempt(start, end, request, Outcome::kRefused, reason);
  }
  Call& Lost(int start, int end, const Request& request) {
    history_.excuses.push_back({seconds(start), seconds(end), 0});
    return Attempt(start, end, request, Outcome::kUnknown, "UNAVAILABLE");
  }
  void Log(int seen, const std::string& kind, const std::string& reference,
           const Quantities& delta) {
    const std::string id = std::to_string(history_.flows.size());
    history_.flows.push_back({id, kind, reference, Tea(), delta, tea_ += delta});
    history_.sightings.push_back({history_.flows.back(), seconds(seen)});
    if (delta.frozen != 0 || delta.sold != 0 || delta.unshipped != 0) {
      Add(history_.reservations[reference], Tea(),
          {.frozen = delta.frozen, .sold = delta.sold, .unshipped = delta.unshipped});
    }
    Stock stock;
    Add(stock, Tea(), tea_);
    history_.daemon_stocks = {stock, stock};
    history_.tables["inventory_batch"] = history_.totals_table = stock;
  }
  void Hold(int start, int end, const std::string& id, int64_t items) {
    Done(start, end, FreezeTea(id, items), {.frozen = items});
    Log(end, "freeze", id, {.free = -items, .frozen = items});
  }
  void Release(int start, int end, const std::string& id, int64_t items) {
    Done(start, end, {Kind::kRelease, id});
    Log(end, "release", id, {.free = items, .frozen = -items});
  }
  void Sell(int start, int end, const std::string& id, int64_t items) {
    Done(start, end, {Kind::kSell, id, {{{"tea"}, items}}}, {.sold = items, .unshipped = items});
    Log(end, "freeze", id, {.free = -items, .frozen = items});
    Log(end, "confirm", id, {.frozen = -items, .sold = items, .unshipped = items});
  }
  // By time 5: order "a" has bought 4, and only 2 are on the shelf.
  void SellAndLose() {
    Sell(2, 3, "a", 4);
    Done(4, 5, {.kind = Kind::kCount, .reference = "count", .lines = {{Tea(), 2}}, .on_hand = true})
        .counted_before = 5;
    Log(5, "count", "count", {.free = -3});
  }
  void CancelAsMissing(int64_t items, int64_t written_off) {
    Done(6, 7,
         {.kind = Kind::kCancel,
          .reference = "a",
          .lines = {{Tea(), items}},
          .request_id = "gone",
          .missing = true},
         {.sold = 4 - items, .unshipped = 4 - items});
    Log(7, "cancel", "a", {.free = items, .sold = -items, .unshipped = -items});
    Log(7, "write_off", "a", {.free = -written_off});
  }

  std::vector<Violation> Violations() {
    history_.calls.assign(calls_.begin(), calls_.end());
    return Check(history_).violations;
  }
  void ExpectAccepted() {
    for (const Violation& violation : Violations()) ADD_FAILURE() << violation;
  }
  void ExpectBroken(Promise promise) {
    const std::vector<Violation> violations = Violations();
    EXPECT_GT(std::ranges::count(violations, promise, &Violation::promise), 0)
        << testing::PrintToString(violations);
  }

  History history_;
  std::deque<Call> calls_;
  Quantities tea_;
};

INSTANTIATE_TEST_SUITE_P(Units, CheckerTest, testing::Bool(),
                         [](const auto& test) { return test.param ? "One" : "Several"; });

TEST_P(CheckerTest, AcceptsOrdersWithRetriesRefusalsAndReads) {
  Lost(2, 3, FreezeTea("a", 4));
  Done(4, 5, FreezeTea("a", 4), {.frozen = 4}).replayed = true;
  Log(5, "freeze", "a", {.free = -4, .frozen = 4});
  Refused(6, 7, FreezeTea("b", 2), "INSUFFICIENT_STOCK");
  Done(8, 9, {Kind::kConfirm, "a", {{{"tea"}, 1}}, "part"},
       {.frozen = 3, .sold = 1, .unshipped = 1});
  Log(9, "confirm", "a", {.frozen = -1, .sold = 1, .unshipped = 1});
  Refused(10, 11, {Kind::kConfirm, "a", {{{"tea"}, 4}}, "excess"}, "EXCEEDS_RESERVATION");
  Done(12, 13, {Kind::kConfirm, "a"}, {.sold = 4, .unshipped = 4}).version = 3;
  Log(13, "confirm", "a", {.frozen = -3, .sold = 3, .unshipped = 3});
  Refused(14, 15, {Kind::kRelease, "a"}, "ALREADY_CONFIRMED");
  Done(16, 17, ReadTea(), {.free = 1, .sold = 4, .unshipped = 4});
  ExpectAccepted();
}

TEST_P(CheckerTest, AcceptsEitherFateOfAnUnknownWrite) {
  Lost(2, 3, FreezeTea("vanished", 1));
  Lost(2, 3, FreezeTea("landed", 2));
  Done(4, 5, ReadTea(), {.free = 5});
  Log(8, "freeze", "landed", {.free = -2, .frozen = 2});
  ExpectAccepted();
}

TEST_P(CheckerTest, AcceptsARefusalThatWasTrueForAMoment) {
  Refused(2, 9, FreezeTea("b", 1), "INSUFFICIENT_STOCK");
  Hold(3, 4, "a", 5);
  Release(5, 6, "a", 5);
  ExpectAccepted();
}

TEST_P(CheckerTest, AcceptsAShortfallFromACount) {
  Hold(2, 3, "a", 4);
  Done(4, 5, {Kind::kCount, "count", {{Tea(), 1}}}).counted_before = 5;
  Log(5, "count", "count", {.free = -4});
  Done(6, 7, ReadTea(), {.free = -3, .frozen = 4});
  ExpectAccepted();
}

TEST_P(CheckerTest, AcceptsAWriteOffThatFirstCancelsTheShortfall) {
  SellAndLose();
  CancelAsMissing(3, 1);
  ExpectAccepted();
}

TEST_P(CheckerTest, RejectsALossThatIsBookedTwice) {
  SellAndLose();
  CancelAsMissing(1, 1);
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, AcceptsThatOnlyAShipWithLinesFindsGoods) {
  SellAndLose();
  Refused(6, 7, {Kind::kShip, "a"}, "INSUFFICIENT_STOCK");
  Done(8, 9, {Kind::kShip, "a", {{{"tea"}, 4}}, "left"}, {.sold = 4});
  Log(9, "found", "a", {.free = 2});
  Log(9, "ship", "a", {.unshipped = -4});
  ExpectAccepted();
}

TEST_P(CheckerTest, RejectsAShipOfEverythingThatTheShelfLacks) {
  SellAndLose();
  Done(6, 7, {Kind::kShip, "a"}, {.sold = 4});
  Log(7, "ship", "a", {.unshipped = -4});
  ExpectBroken(Promise::kNoOversell);
  Log(7, "found", "a", {.free = 2});
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsARefusedShipOfGoodsThatAreThere) {
  Sell(2, 3, "a", 5);
  Refused(4, 5, {Kind::kShip, "a"}, "INSUFFICIENT_STOCK");
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsAPartialFillThatLeavesSome) {
  Done(2, 3, {Kind::kFreeze, "a", {{{"tea"}, 9, 1}}}, {.frozen = 4});
  Log(3, "freeze", "a", {.free = -4, .frozen = 4});
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, AcceptsAPartialFillThatLeavesNone) {
  Done(2, 3, {Kind::kFreeze, "a", {{{"tea"}, 9, 1}}}, {.frozen = 5});
  Log(3, "freeze", "a", {.free = -5, .frozen = 5});
  ExpectAccepted();
}

TEST_P(CheckerTest, RejectsARefusalOfKitsThatCanBeBuilt) {
  const auto refuse = [&](int64_t kits) {
    Refused(2, 3,
            {.kind = Kind::kFreeze,
             .reference = Text(kits),
             .lines = {{{"tea"}, 2 * kits}},
             .kits = kits},
            "INSUFFICIENT_STOCK");
  };
  refuse(3);
  ExpectAccepted();
  refuse(2);
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsALostCancel) {
  Sell(2, 3, "a", 2);
  Done(4, 5, {Kind::kCancel, "a"});
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsAReallocationThatOnlyGivesBack) {
  Hold(2, 3, "a", 2);
  Done(4, 5, {Kind::kReallocate, "a", {{Tea(), 2}}, "move"});
  Log(5, "reallocate", "a", {.free = 2, .frozen = -2});
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsAReturnOfTheRestOfAPartShippedOrder) {
  Sell(2, 3, "a", 3);
  Done(4, 5, {Kind::kShip, "a", {{{"tea"}, 1}}, "part"}, {.sold = 3, .unshipped = 2});
  Log(5, "ship", "a", {.unshipped = -1});
  Done(6, 7, {Kind::kReturn, "a", {{{"tea"}, 1}}, "back"}, {.sold = 2, .unshipped = 1}).version = 3;
  Log(7, "return", "a", {.sold = -1, .unshipped = -1, .set_aside = 1});
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsALowCountThatSparesSetAsideGoods) {
  Done(2, 3, {Kind::kSetAside, "damage", {{Tea(), 2}}});
  Log(3, "set_aside", "damage", {.free = -2, .set_aside = 2});
  Hold(4, 5, "a", 3);
  Done(6, 7, {.kind = Kind::kCount, .reference = "count", .lines = {{Tea(), 4}}, .on_hand = true})
      .counted_before = 5;
  Log(7, "count", "count", {.free = -1});
  ExpectBroken(Promise::kBooks);
  Log(7, "put_back", "count", {.free = 1, .set_aside = -1});
  ExpectAccepted();
}

TEST_P(CheckerTest, RejectsADeleteThatIsLostOrLeavesStock) {
  Done(2, 3, {Kind::kDeleteSku, "delete", {{{"tea"}}}});
  ExpectBroken(Promise::kNoLostWrite);
  Log(3, "delete", "delete", {});
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsADeliveryToAClosedWarehouse) {
  Done(2, 3, {Kind::kCloseWarehouse, "closing", {{{"", "north"}}}});
  Log(3, "warehouse", "closing", {});
  Refused(4, 5, {Kind::kReceive, "late", {{Tea(), 1}}}, "WAREHOUSE_CLOSED");
  ExpectAccepted();
  Done(6, 7, {Kind::kReceive, "later", {{Tea(), 1}}});
  Log(7, "receive", "later", {.free = 1});
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsAnOversell) {
  Hold(2, 3, "a", 3);
  Hold(2, 3, "b", 3);
  ExpectBroken(Promise::kNoOversell);
}

TEST_P(CheckerTest, RejectsAnOversellThatALaterDeliveryHides) {
  Done(8, 9, {Kind::kReceive, "late", {{Tea(), 5}}});
  Log(9, "receive", "late", {.free = 5});
  Hold(2, 3, "a", 7);
  ExpectBroken(Promise::kNoOversell);
}

TEST_P(CheckerTest, RejectsALostFreeze) {
  Done(2, 3, FreezeTea("a", 1), {.frozen = 1});
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsALostRelease) {
  Hold(2, 3, "a", 1);
  Done(4, 5, {Kind::kRelease, "a"});
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsAFreezeAfterItsEarlyRelease) {
  Done(2, 3, {Kind::kRelease, "a"});
  Hold(4, 5, "a", 1);
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsAnExpiryBeforeTheDeadline) {
  Hold(2, 3, "a", 1);
  Log(60, "expire", "a", {.free = 1, .frozen = -1});
  ExpectBroken(Promise::kNoLostWrite);
}

TEST_P(CheckerTest, RejectsACountThatErasesASale) {
  Sell(2, 3, "a", 2);
  ExpectAccepted();
  Done(4, 5, {.kind = Kind::kCount, .reference = "count", .lines = {{Tea(), 6}}, .expected = 5})
      .counted_before = 5;
  Log(5, "count", "count", {.free = 1});
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsADoubleEffect) {
  Lost(2, 3, FreezeTea("a", 1));
  Log(3, "freeze", "a", {.free = -1, .frozen = 1});
  Hold(4, 5, "a", 1);
  ExpectBroken(Promise::kOnce);
}

TEST_P(CheckerTest, RejectsARepeatThatIsTakenForNew) {
  Done(50, 51, {Kind::kReceive, "delivery", {{Tea(), 5}}});
  ExpectBroken(Promise::kOnce);
}

TEST_P(CheckerTest, RejectsARepeatThatIsSoldOut) {
  Hold(2, 3, "a", 5);
  Refused(4, 5, FreezeTea("a", 5), "INSUFFICIENT_STOCK");
  ExpectBroken(Promise::kOnce);
}

TEST_P(CheckerTest, RejectsAnEffectOfARefusedWrite) {
  Hold(2, 3, "a", 4);
  Refused(4, 5, FreezeTea("b", 2), "INSUFFICIENT_STOCK");
  Release(6, 7, "a", 4);
  Log(8, "freeze", "b", {.free = -2, .frozen = 2});
  ExpectBroken(Promise::kOnce);
}

TEST_P(CheckerTest, RejectsAFalseSoldOut) {
  Hold(2, 3, "a", 5);
  Release(4, 5, "a", 5);
  Refused(6, 7, FreezeTea("b", 1), "INSUFFICIENT_STOCK");
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsASoldOutCausedByAWriteThatNeverLanded) {
  Lost(2, 9, FreezeTea("a", 5));
  Refused(4, 5, FreezeTea("b", 1), "INSUFFICIENT_STOCK");
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsAForgottenReservation) {
  Hold(2, 3, "a", 1);
  Refused(4, 5, {Kind::kConfirm, "a"}, "UNKNOWN_RESERVATION");
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsStaleStock) {
  Hold(2, 3, "a", 1);
  Done(4, 5, ReadTea(), {.free = 5});
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsAStaleReservation) {
  Hold(2, 3, "a", 1);
  Release(4, 5, "a", 1);
  Done(6, 7, {Kind::kGetReservation, "a"}, {.frozen = 1});
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, RejectsStockThatIsInTwoPlaces) {
  Hold(2, 9, "a", 2);
  Done(4, 5, ReadTea(), {.free = 5, .frozen = 2});
  ExpectBroken(Promise::kTrueAnswers);
}

TEST_P(CheckerTest, OnlySeveralUnitsMayShowALaterWriteWithoutAnEarlierOne) {
  Hold(2, 9, "a", 1);
  Hold(2, 9, "b", 2);
  Done(4, 5, ReadTea(), {.free = 3, .frozen = 2});
  EXPECT_EQ(Violations().empty(), !history_.single_unit);
}

TEST_P(CheckerTest, RejectsAnErrorWhileMysqlIsWell) {
  Attempt(2, 3, FreezeTea("a", 1), Outcome::kUnknown, "UNAVAILABLE");
  ExpectBroken(Promise::kService);
}

TEST_P(CheckerTest, RejectsAnAcknowledgementWithoutMysql) {
  history_.outages.push_back({seconds(2), seconds(9)});
  Lost(3, 4, FreezeTea("b", 1));
  ExpectAccepted();
  Hold(4, 5, "a", 1);
  ExpectBroken(Promise::kService);
}

TEST_P(CheckerTest, RejectsAnErrorCausedByAnotherDaemon) {
  Lost(2, 3, FreezeTea("a", 1)).daemon = 1;
  ExpectBroken(Promise::kAnyDaemon);
}

TEST_P(CheckerTest, RejectsDaemonsThatDisagree) {
  history_.daemon_stocks[1][Tea()].free = 4;
  ExpectBroken(Promise::kAnyDaemon);
}

TEST_P(CheckerTest, RejectsATableThatDiffersFromTheFlows) {
  history_.tables["inventory_batch"][Tea()].free = 4;
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsAFeedThatShowedAFlowWhoseIdWentToAnother) {
  Hold(2, 3, "a", 1);
  history_.sightings.back().flow.reference = "lost";
  ExpectBroken(Promise::kBooks);
}

TEST_P(CheckerTest, RejectsAFeedThatSkipsAFlow) {
  Hold(2, 3, "a", 1);
  history_.sightings.erase(history_.sightings.begin());
  ExpectBroken(Promise::kBooks);
}

}  // namespace
}  // namespace inventoryd::test::faults
