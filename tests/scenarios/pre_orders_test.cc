// Purchase orders, and orders that wait for them.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

constexpr char kPreOrder[] = "allow_incoming: true ";
constexpr char kPreSale[] = "allow_incoming: true confirm: true ";
constexpr int64_t kJune = 7'000'000'000;
constexpr int64_t kJuly = kJune + 2'600'000;

class PreOrders : public ShopOnEachPath {
 protected:
  void GivenPurchase(Text id, Text lines, int64_t due = kJune, Text to = "main") {
    GivenWarehouse(to, "");
    Transfer(id, "", to, lines, Numbered("due_time { seconds: ", due) + " }").ThrowIfFailed();
  }
  int64_t DueOf(Text id) {
    return Get(id)->reservation().allocations().rbegin()->due_time().seconds();
  }
  // What the books say is on the shelf.
  int64_t OnHand(Text place) {
    return CountShelf(place + " 0", "unconditional: true dry_run: true")->results(0).before();
  }
};
ON_EACH_PATH(PreOrders);

TEST_P(PreOrders, APurchaseOrderIsIncomingAtOnceAndArrivesAsLots) {
  GivenPurchase("po", "tea 10, jam#A/2190-01-01 4");
  EXPECT_EQ(Stock("tea"), "0/0/0 incoming=10");
  EXPECT_EQ(Freeze("r", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Advance("po", "APPROVE"), "WRONG_TRANSFER_STATE");
  EXPECT_EQ(Advance("po", "RECEIVE", "tea#L1 6, tea#L2 5"), "EXCEEDS_RESERVATION");
  const std::string arrival = "tea#L1/2190-03-01 6, tea#L2 1, jam 1, jam#B 1";
  EXPECT_EQ(Advance("po", "RECEIVE", arrival, "request_id: 'x'"), "OK");
  EXPECT_EQ(Advance("po", "RECEIVE", arrival, "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(GetStock("tea").levels(1).lot_expiry(), "2190-03-01");
  EXPECT_EQ(Stock("jam#A"), "1/0/0 incoming=2");
  EXPECT_EQ(Advance("po", "RECEIVE", "tea#l1 1"), "INVALID_REQUEST");
  EXPECT_EQ(Advance("po", "WRITE_OFF", "tea 1"), "OK");
  EXPECT_EQ(Show(Advance("po", "CANCEL")->transfer()),
            "FAILED: jam#A 2 received=2 unsent=2, tea 8 received=7 lost=1 unsent=2");
  EXPECT_EQ(Show(Advance("po", "RECEIVE", "tea#L2 3", "allow_excess: true")->transfer()),
            "FAILED: jam#A 2 received=2 unsent=2, tea 10 received=10 unsent=2 excess=2");
  EXPECT_EQ(Stock("tea"), "10/0/0");
  EXPECT_EQ(Transfer("nowhere", "", "typo", "tea 1"), "UNKNOWN_WAREHOUSE");
  EXPECT_EQ(Freeze("r", "tea#L1/2190-03-01 1"), "INVALID_REQUEST");
}

TEST_P(PreOrders, ShipFromTheLotThatArrivesWithNoShortfallAtAnyTime) {
  GivenPurchase("po", "tea 100");
  EXPECT_EQ(Freeze("r", "tea 30", kPreSale), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main sold=30 waiting=30");
  EXPECT_EQ(DueOf("r"), kJune);
  EXPECT_EQ(CountShelf("tea 0")->results(0).before(), 0);
  EXPECT_EQ(Count("tea 0")->results(0).before(), 0);
  EXPECT_EQ(Stock("tea"), "0/0/30 incoming=100 waiting=30");
  EXPECT_EQ(Ship("r"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Ship("r", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Return("r", "tea 1"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Advance("po", "RECEIVE", "tea#L1 100")->transfer().state(),
            api::Transfer::STATE_RECEIVED);
  EXPECT_EQ(CountShelf("tea#L1 100")->results(0).before(), 100);
  EXPECT_EQ(Stock("tea"), "70/0/30");
  EXPECT_EQ(Sellable("tea"), 70);
  EXPECT_EQ(Listed("sku: 'tea' lot: 'L1'"), Names{"r"});
  EXPECT_EQ(Show(Ship("r")->reservation()), "CONFIRMED: tea@main#L1 sold=30 shipped=30");
  EXPECT_EQ(OnHand("tea#L1"), 70);
  for (const api::Flow& flow : Flows("sku: 'tea'")) {
    EXPECT_EQ(flow.after().shortfall(), 0);
    EXPECT_LE(flow.sku_sellable(), 70);
  }
  Names kinds;
  for (const api::Flow& flow : Flows("reference: 'r'")) kinds.push_back(flow.kind());
  EXPECT_EQ(kinds, (Names{"freeze", "confirm", "serve", "serve", "ship"}));
  EXPECT_EQ(Advance("po", "COMPLETE"), "OK");
}

TEST_P(PreOrders, AShortDeliveryLeavesTheNewestShortUntilMoreComes) {
  GivenPurchase("po", "tea 100");
  for (const char* id : {"first", "second"}) GivenHold(id, "tea 12", kPreSale);
  GivenHold("third", "tea 6", kPreOrder);
  EXPECT_EQ(Advance("po", "RECEIVE", "tea#L1 20"), "OK");
  EXPECT_EQ(Listed("sku: 'tea' left_short: true"), Names{});
  EXPECT_EQ(Advance("po", "WRITE_OFF"), "OK");
  EXPECT_EQ(Sellable("tea"), 0);
  EXPECT_EQ(At("tea").shortfall(), 10);
  EXPECT_EQ(OnHand("tea#L1"), 20);
  EXPECT_EQ(Held("second"), "CONFIRMED: tea@main sold=4 waiting=4, tea@main#L1 sold=8");
  EXPECT_EQ(DueOf("third"), 0);
  EXPECT_EQ(Listed("sku: 'tea' left_short: true page_size: 1"), (Names{"third", "second"}));
  EXPECT_EQ(Ask<api::ReconcileRequest>("skus: 'tea'")->difference_count(), 0);

  GivenPurchase("again", "tea 5", kJuly);
  EXPECT_EQ(Listed("sku: 'tea' left_short: true"), Names{"third"});
  EXPECT_EQ(Listed("sku: 'tea' waiting: true"), (Names{"third", "second"}));
  EXPECT_EQ(Freeze("late", "tea 1", kPreOrder), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Advance("again", "CANCEL"), "OK");
  Given("tea#L2 15");
  EXPECT_EQ(Sellable("tea"), 5);
  EXPECT_EQ(Stock("tea"), "5/6/24");
  EXPECT_EQ(Held("third"), "FROZEN: tea@main#L2 frozen=6");
}

TEST_P(PreOrders, TakeWhatIsThereFirstAndNeverMoreThanIsOnItsWay) {
  GivenPurchase("june", "tea 5", kJune, "a");
  GivenPurchase("july", "tea 5, tea#old/2001-01-01 9", kJuly, "a");
  Given("tea@b 2");
  EXPECT_EQ(Freeze("lot", "tea#L 1", kPreOrder), "INSUFFICIENT_STOCK");
  GivenHold("first", "tea 6", kPreOrder);
  EXPECT_EQ(Held("first"), "FROZEN: tea@b frozen=2, tea@a frozen=4 waiting=4");
  EXPECT_EQ(Freeze("first", "tea 6"), "ID_REUSED");
  GivenHold("second", "tea 2", kPreOrder);
  EXPECT_EQ(DueOf("first"), kJune);
  EXPECT_EQ(DueOf("second"), kJuly);
  EXPECT_EQ(
      AtOnce(12,
             [&](int buyer) { return Verdict(Freeze(Numbered("r", buyer), "tea 1", kPreOrder)); }),
      (Tally{{"OK", 4}, {"INSUFFICIENT_STOCK", 8}}));
  EXPECT_EQ(Release("first", "tea 3"), "OK");
  EXPECT_EQ(Freeze("rest", "tea 1..9", kPreOrder), "OK");
  EXPECT_EQ(Stock("tea"), "0/2/0 incoming=19 waiting=10");
  EXPECT_EQ(Advance("june", "CANCEL"), "OK");
  GivenPurchase("more", "tea 5", kJuly, "a");
  EXPECT_EQ(DueOf("first"), kJuly);
}

TEST_P(PreOrders, LeaveTheSafetyStock) {
  GivenPurchase("po", "tea 10");
  Given("tea 1");
  GivenPolicy("tea", "safety_stock: 3");
  EXPECT_EQ(Freeze("r", "tea 1..99", kPreOrder), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=8 waiting=8");
  EXPECT_EQ(Advance("po", "RECEIVE"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=8");
  EXPECT_EQ(Stock("tea"), "3/8/0");
}

TEST_P(PreOrders, AreServedByWhateverArrives) {
  Given("tea 4, tea@b 2");
  GivenHold("held", "tea@main 1");
  GivenSale("sold", "tea@main 2");
  EXPECT_EQ(SetAside("tea 1"), "OK");
  GivenPurchase("po", "tea 20");
  GivenHold("r", "tea@main 12", kPreSale);
  int64_t waiting = 12;
  const auto serves = [&](const Outcome& outcome, int64_t items) {
    EXPECT_EQ(outcome.Name(), "OK");
    EXPECT_EQ(At("tea").waiting(), waiting -= items);
    EXPECT_EQ(Sellable("tea@main"), 0);
  };
  serves(Release("held"), 1);
  serves(Cancel("sold", "tea 1"), 1);
  serves(Return("sold", "tea 1"), 1);
  serves(SetAside("tea 1", "put_back: true"), 1);
  serves(Adjust("tea 1"), 1);
  serves(CountShelf("tea 6"), 1);
  Transfer("t", "b", "main", "tea 2").ThrowIfFailed();
  for (const char* step : {"APPROVE", "SHIP"}) serves(Advance("t", step), 0);
  serves(Advance("t", "RECEIVE"), 2);
  serves(Receive("tea#old/2001-01-01 1, tea@b#bad 1"), 0);
  serves(Block("tea", "bad"), 0);
  serves(Receive("tea#bad 1"), 0);
  serves(Block("tea", "bad", "unblock: true"), 1);
  serves(Ask<api::UpdateLotRequest>("request_id: 'u' sku: 'tea' lot: 'old'"), 1);
  EXPECT_EQ(Ship("r", "tea 11"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Ship("r", "tea 10"), "OK");
}

TEST_P(PreOrders, CanWaitForATransfer) {
  Given("tea@b#L 5, cup 1");
  EXPECT_EQ(Transfer("t", "b", "main", "tea 5", Numbered("due_time { seconds: ", kJune) + " }"),
            "OK");
  for (const char* step : {"APPROVE", "SHIP"}) EXPECT_EQ(Advance("t", step), "OK");
  GivenHold("r", "tea 4", kPreOrder);
  EXPECT_EQ(DueOf("r"), kJune);
  EXPECT_EQ(Block("tea", "L"), "OK");
  EXPECT_EQ(At("tea").shortfall(), 4);
  EXPECT_EQ(Block("tea", "L", "unblock: true"), "OK");
  EXPECT_EQ(Advance("t", "RETURN_TO_SOURCE"), "OK");
  EXPECT_EQ(Stock("tea"), "5/4/0 shortfall=4");
  EXPECT_EQ(Show(Reallocate("r")->reservation()), "FROZEN: tea@b#L frozen=4");
  EXPECT_EQ(Stock("tea"), "1/4/0");
}

TEST_P(PreOrders, AShortfallOfTheirsHidesNoLossOnTheShelf) {
  Given("tea 3");
  GivenSale("there", "tea 3");
  GivenPurchase("po", "tea 5");
  GivenHold("r", "tea 5", kPreSale);
  EXPECT_EQ(Advance("po", "CANCEL"), "OK");
  EXPECT_EQ(Count("tea 0")->results(0).before(), 0);
  EXPECT_EQ(Cancel("there", "tea 1", "missing: true"), "OK");
  EXPECT_EQ(OnHand("tea"), 2);
  EXPECT_EQ(Cancel("r", "tea 2", "missing: true"), "OK");
  EXPECT_EQ(Cancel("there", "tea 1"), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main sold=4 cancelled=2 waiting=2, tea@main sold=1");
  EXPECT_EQ(Cancel("r"), "OK");
  EXPECT_EQ(Stock("tea"), "1/0/1");
  EXPECT_EQ(OnHand("tea"), 2);
}

TEST_P(PreOrders, CanBeHeldUntilTheGoodsArriveAndStillLapse) {
  GivenPurchase("po", "tea 9");
  Given("cup 1");
  const std::string a_year = "ttl { seconds: 31536000 }";
  EXPECT_EQ(Freeze("plain", "cup 1", a_year), "INVALID_REQUEST");
  GivenHold("plain", "cup 1");
  EXPECT_EQ(Amend("plain", "", a_year), "INVALID_REQUEST");
  GivenHold("long", "tea 2", kPreOrder + a_year);
  EXPECT_EQ(Amend("long", "tea 5", a_year), "OK");
  GivenLapsed("brief", "tea 4", kPreOrder);
  EXPECT_EQ(At("tea").waiting(), 5);
  EXPECT_EQ(Confirm("brief", "", "retake: true"), "OK");
  EXPECT_EQ(Advance("po", "RECEIVE", "tea 6"), "OK");
  EXPECT_EQ(Held("long"), "FROZEN: tea@main frozen=5");
  // What it gives up goes to the next in line.
  EXPECT_EQ(Amend("long", "tea 2"), "OK");
  EXPECT_EQ(Ship("brief"), "OK");
}

TEST_P(PreOrders, AKitWaitsOnlyForThePartThatIsNotThere) {
  GivenPurchase("po", "mug 5", kJune, "a");
  Given("tea@a 10, mug@b 1, tea@b 2");
  GivenKit("set", "mug 1, tea 2");
  GivenHold("r", "set 3", kPreSale);
  EXPECT_EQ(Held("r"),
            "CONFIRMED: set/mug@b sold=1, set/mug@a sold=2 waiting=2, set/tea@a sold=4, set/tea@b "
            "sold=2");
  EXPECT_EQ(Ship("r", "set 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Ship("r", "set 1"), "OK");
  EXPECT_EQ(Advance("po", "RECEIVE", "mug#M 5"), "OK");
  EXPECT_EQ(Ship("r", "set 2"), "OK");
  EXPECT_EQ(Sellable("set"), 3);
}

TEST_P(PreOrders, ThousandsAreServedInOrderAndTheRestIsOnSaleAtOnce) {
  constexpr int kOrders = 3000;
  GivenPurchase("po", "tea 4000");
  for (int first = 0; first < kOrders; first += 1000) {
    api::BatchRequest batch;
    for (int order = first; order < first + 1000; ++order) {
      *batch.add_operations()->mutable_freeze() = Parse<api::FreezeRequest>(
          Numbered("reservation_id: 'r", order) + "' " + kPreSale + Lines("tea 1"));
    }
    Send(batch).ThrowIfFailed();
  }
  EXPECT_EQ(Listed("sku: 'tea' waiting: true page_size: 700").size(), kOrders);
  EXPECT_EQ(Advance("po", "RECEIVE", "tea#L1 1900, tea#L2 1107"), "OK");
  EXPECT_EQ(Sellable("tea"), 7);
  EXPECT_EQ(Freeze("many", "tea 8"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("rest", "tea 7"), "OK");
  Await("all to be served", [&] { return At("tea").waiting() == 0; });
  EXPECT_EQ(Stock("tea"), "0/7/3000 incoming=993");
  EXPECT_EQ(Held("r0"), "CONFIRMED: tea@main#L1 sold=1");
  EXPECT_EQ(Held("r2999"), "CONFIRMED: tea@main#L2 sold=1");
}

TEST_P(PreOrders, GoOnAfterRedisHasLostAnEmptyList) {
  Isolate();
  Given("tea 1");
  GivenHold("first", "tea 1");
  EXPECT_EQ(Transfer("po", "", "main", "tea 5"), "OK");
  GivenHold("gone", "tea 1", kPreOrder);
  EXPECT_EQ(Release("gone"), "OK");
  client().AwaitFlushed();
  if (stack().has_redis()) stack().redis().Command({"FLUSHALL"});
  EXPECT_EQ(Freeze("r", "tea 5", kPreOrder), "OK");
}

TEST_P(PreOrders, ComeFirstWhenACountRefreshesAStaleFeed) {
  GivenPurchase("po", "tea#L1 10");
  EXPECT_EQ(CountShelf("tea#L1 0"), "OK");
  GivenHold("r", "tea 4", kPreSale);
  GivenWarehouse("main", "kind: KIND_SUPPLIER max_feed_age { seconds: 1 }");
  EXPECT_TRUE(Eventually([&] { return At("tea").shortfall() == 4; }));
  EXPECT_EQ(Advance("po", "RECEIVE"), "OK");
  EXPECT_EQ(CountShelf("tea#L1 10"), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main#L1 sold=4");
}

TEST_P(PreOrders, ComeFirstWhenAWarehouseOpensAgain) {
  GivenPurchase("po", "tea#L 5");
  GivenHold("r", "tea 4", kPreSale);
  EXPECT_EQ(Block("tea", "L"), "OK");
  EXPECT_EQ(Advance("po", "RECEIVE"), "OK");
  GivenWarehouse("main", "closed: true");
  EXPECT_EQ(Block("tea", "L", "unblock: true"), "OK");
  EXPECT_EQ(SetWarehouse("main", "", "update_mask { paths: 'closed' }"), "OK");
  EXPECT_EQ(Freeze("late", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("last", "tea 1"), "OK");
}

TEST_P(PreOrders, OneThatLapsedAndIsRetakenGoesToTheEnd) {
  GivenPurchase("po", "tea 10");
  GivenHold("a", "tea 5", std::string(kPreOrder) + "ttl { seconds: 1 }");
  GivenHold("b", "tea 5", kPreSale);
  AwaitExpiry("a");
  EXPECT_EQ(Confirm("a", "", "retake: true"), "OK");
  EXPECT_EQ(Listed("sku: 'tea' waiting: true page_size: 1"), (Names{"a", "b"}));
  EXPECT_EQ(Advance("po", "RECEIVE", "tea 5"), "OK");
  EXPECT_EQ(Held("b"), "CONFIRMED: tea@main sold=5");
}

TEST_P(PreOrders, AreEachListedOnceAndAllWhileTheShortOnesAreCancelled) {
  GivenPurchase("po", "mug 6, tea 3");
  GivenKit("set", "mug 1, tea 1");
  for (const char* id : {"a", "b", "c"}) GivenHold(id, "set 1, mug 1", kPreSale);
  EXPECT_EQ(Listed("sku: 'mug' waiting: true page_size: 2"), (Names{"c", "b", "a"}));
  EXPECT_EQ(Advance("po", "WRITE_OFF", "mug 4"), "OK");
  client().AwaitFlushed();
  const std::string filters = "sku: 'mug' left_short: true page_size: 1 ";
  const std::string token = Ask<api::ListReservationsRequest>(filters)->next_page_token();
  EXPECT_EQ(Cancel("c"), "OK");
  client().AwaitFlushed();
  const auto rest = Ask<api::ListReservationsRequest>(filters + "page_token: '" + token + "'");
  ASSERT_EQ(rest->reservations_size(), 1);
  EXPECT_EQ(rest->reservations(0).reservation_id(), "b");
}

}  // namespace
}  // namespace inventoryd::test
