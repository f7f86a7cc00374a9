// SKUs that are sets of others.
#include <absl/strings/str_join.h>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Kits : public ShopOnEachPath {
 protected:
  void GivenSet(Text stock) {
    Given(stock);
    GivenKit("set", "mug 1, tea 2");
  }
};
ON_EACH_PATH(Kits);

TEST_P(Kits, AreSellableAsFarAsEachWarehouseCanBuildThem) {
  GivenSet("mug@a 5, tea@a 3, tea@b 10");
  EXPECT_EQ(Sellable("set"), 1);
  EXPECT_EQ(Sellable("set@a"), 1);
  EXPECT_EQ(Stock("set"), "0/0/0");
  EXPECT_EQ(GetStock("set").components_size(), 2);
  const auto refused = Freeze("r", "set 2");
  EXPECT_EQ(refused, "INSUFFICIENT_STOCK");
  EXPECT_TRUE(Mentions(refused.refusal.message(), "set has 1, 2 wanted"));
  Given("mug@b 2");
  EXPECT_EQ(
      Ask<api::GetStockRequest>("skus: 'set' totals_only: true")->stocks(0).total().sellable(), 3);
  EXPECT_EQ(Freeze("r", "set 3"), "OK");
  EXPECT_EQ(
      Held("r"),
      "FROZEN: set/mug@a frozen=1, set/mug@b frozen=2, set/tea@a frozen=2, set/tea@b frozen=4");
  EXPECT_EQ(Sellable("set"), 0);
  EXPECT_EQ(Listed("sku: 'set'"), Names{"r"});
  EXPECT_EQ(Listed("sku: 'tea'"), Names{"r"});
}

TEST_P(Kits, FollowTheTermsOfTheirParts) {
  GivenWarehouse("store", "kind: KIND_STORE buffer: 1");
  GivenSet("mug 9, tea#good 6, tea#bad 6, tea#old/2001-01-01 6, mug@store 3, tea@store 9");
  EXPECT_EQ(Block("tea", "bad"), "OK");
  EXPECT_EQ(Sellable("set"), 3);
  GivenPolicy("tea", "safety_stock: 1");
  EXPECT_EQ(Sellable("set"), 2);
  EXPECT_EQ(Sellable("set@store"), 2);
  EXPECT_EQ(Freeze("r", "set 3"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "set 1..1000000000000, set@store 2"), "OK");
  EXPECT_EQ(Stock("mug"), "8/4/0");
}

TEST_P(Kits, LeaveRoomForLooseGoodsAndForEachOther) {
  GivenSet("mug@a 1, tea@a 2, jam@a 1, mug@b 1, tea@b 2");
  GivenKit("duo", "mug 1, jam 1");
  GivenKit("any", "mug 1, tea 1");
  EXPECT_EQ(Freeze("r", "any 1, duo 1, tea@a 2"), "OK");
  EXPECT_EQ(Held("r"),
            "FROZEN: duo/jam@a frozen=1, any/mug@b frozen=1, duo/mug@a frozen=1, any/tea@b "
            "frozen=1, tea@a frozen=2");
}

TEST_P(Kits, ARaceForSetsAndLooseTeaSellsAllAndNoMore) {
  GivenSet("mug@a 10, tea@a 31, mug@b 30, tea@b 20");
  const Tally tally = AtOnce(60, [&](int buyer) {
    const std::string sku = buyer % 2 == 0 ? "set" : "tea";
    const std::string verdict = Verdict(Freeze(Numbered("r", buyer), sku + " 1"));
    // Nothing is given back, so what was refused must still be sold out.
    return sku + " " + (verdict != "OK" && Sellable(sku) > 0 ? "falsely refused" : verdict);
  });
  for (const char* sku : {"set", "tea"})
    EXPECT_FALSE(tally.contains(std::string(sku) + " falsely refused"));
  EXPECT_EQ(At("mug").frozen(), tally.at("set OK"));
  EXPECT_EQ(At("tea").frozen(), 2 * tally.at("set OK") + tally.at("tea OK"));
  EXPECT_EQ(At("tea").shortfall() + At("mug").shortfall(), 0);
  EXPECT_EQ(Sellable("set"), 0);
}

TEST_P(Kits, KeepTheirMakeUpThroughEveryStep) {
  GivenSet("mug 10, tea 20, jam 9");
  GivenHold("r", "set 3, tea 1");
  GivenKit("set", "jam 3");
  EXPECT_EQ(Amend("r", "set 5, tea 1"), "OK");
  EXPECT_EQ(Confirm("r", "tea 2"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Confirm("r", "set 6"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Confirm("r", "set 4"), "OK");
  EXPECT_EQ(Release("r", "set 1"), "OK");
  EXPECT_EQ(Ship("r", "set 2"), "OK");
  EXPECT_EQ(Ship("r", "mug 1, tea 2"), "OK");
  EXPECT_EQ(Cancel("r", "set 1"), "OK");
  EXPECT_EQ(Return("r", "set 1"), "OK");
  EXPECT_EQ(Return("r", "mug 1"), "OK");
  EXPECT_EQ(Return("r", "set 2"), "EXCEEDS_RESERVATION");
  EXPECT_EQ(Stock("mug"), "9/0/1");
  EXPECT_EQ(Stock("tea"), "15/1/4");
  EXPECT_EQ(Stock("jam"), "9/0/0");
  client().AwaitFlushed();
  EXPECT_EQ(
      Ask<api::ListReservationsRequest>("sku: 'set'")->reservations(0).kits(0).components_size(),
      2);
  GivenHold("new", "set 1");
  EXPECT_EQ(Held("new"), "FROZEN: set/jam@main frozen=3");
}

TEST_P(Kits, AnAmendmentCanUnpackAndRepackTheLastOne) {
  GivenSet("mug 1, tea 2");
  GivenHold("r", "set 1");
  EXPECT_EQ(Amend("r", "tea 2"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=2");
  EXPECT_EQ(Get("r")->reservation().kits_size(), 0);
  EXPECT_EQ(Amend("r", "set 1"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: set/mug@main frozen=1, set/tea@main frozen=2");
}

TEST_P(Kits, ARetakeBuildsThemWhereItCan) {
  GivenSet("mug@a 1, tea@a#L1 1, tea@a#L2 1, mug@b 1, tea@b 2");
  GivenLapsed("r", "set 1");
  GivenHold("other", "tea@a 1");
  GivenKit("set", "mug 9");
  EXPECT_EQ(Confirm("r", "set 1", "retake: true"), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: set/mug@b sold=1, set/tea@b sold=2");
}

TEST_P(Kits, AMissingPartIsReplacedInPlaceOrTheWholeKitMoves) {
  GivenSet("mug@a 2, tea@a#L1 4, tea@a#L2 1, mug@b 1, tea@b 2");
  GivenSale("r", "set@a 2");
  EXPECT_EQ(Reallocate("r", "tea#L1 1", "missing: true"), "OK");
  EXPECT_EQ(Held("r"), "CONFIRMED: set/mug@a sold=2, set/tea@a#L1 sold=3, set/tea@a#L2 sold=1");
  EXPECT_EQ(Reallocate("r", "mug 1", "missing: true"), "OK");
  EXPECT_EQ(Held("r"),
            "CONFIRMED: set/mug@a sold=1, set/tea@a#L1 sold=2, set/mug@b sold=1, set/tea@b sold=2");
  EXPECT_EQ(Stock("mug"), "0/0/2");
  EXPECT_EQ(Stock("tea"), "2/0/4");
  EXPECT_EQ(Reallocate("r", "set@a 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Cancel("r", "set 1", "missing: true"), "INVALID_REQUEST");
  Given("mug@c 2, tea@c 4");
  EXPECT_EQ(Reallocate("r", "", "to_warehouse: 'c'"), "OK");
  EXPECT_EQ(Ship("r", "set@c 2"), "OK");
}

TEST_P(Kits, CountAgainstTheirOwnLimitAndThoseOfTheirParts) {
  GivenSet("mug 20, tea 20");
  GivenPolicy("set", "buyer_limit: 2 campaign: 'xmas'");
  GivenPolicy("tea", "buyer_limit: 5 campaign: 'xmas'");
  const std::string ann = "buyer_id: 'ann' confirm: true";
  EXPECT_EQ(Freeze("r", "set 3", ann), "BUYER_LIMIT");
  EXPECT_EQ(Freeze("r", "set 2, tea 2", ann), "BUYER_LIMIT");
  EXPECT_EQ(Freeze("r", "set 1..3", ann), "OK");
  EXPECT_EQ(Return("r", "tea 4"), "OK");
  EXPECT_EQ(Freeze("more", "set 1", ann), "BUYER_LIMIT");
  EXPECT_EQ(Return("r", "mug 1"), "OK");
  EXPECT_EQ(Freeze("more", "set 1", ann), "OK");
}

TEST_P(Kits, GetNoticesWhenTheirPartsChange) {
  GivenSet("mug 5, tea#L 10");
  GivenPolicy("set", "low_stock_threshold: 2");
  const auto await_notice = [&](Text kind, int64_t sellable) {
    Await(kind, [&] { return Flows("sku: 'set'").back().kind() == kind; });
    EXPECT_EQ(Flows("sku: 'set'").back().sku_sellable(), sellable);
  };
  GivenHold("r", "mug 3");
  await_notice("low_stock", 2);
  EXPECT_EQ(Block("tea", "L"), "OK");
  await_notice("sold_out", 0);
  Given("mug 9, tea#M 14");
  await_notice("back_in_stock", 7);
  EXPECT_EQ(Flows("sku: 'set'").size(), 5);
}

TEST_P(Kits, BadDefinitionsAreRefused) {
  GivenSet("mug 1, tea 2, jam 1");
  const auto refuses = [&](Text sku, Text components, Text cause) {
    const auto reply = SetKit(sku, components);
    EXPECT_EQ(reply, "INVALID_REQUEST") << components;
    EXPECT_TRUE(Mentions(reply.refusal.message(), cause));
  };
  refuses("big", "", "1 to 100");
  refuses("big", absl::StrJoin(Names(101, "mug 1"), ", "), "1 to 100");
  refuses("big", "mug 0", "quantity is 0");
  refuses("big", "big 1", "itself");
  refuses("big", "set 1, jam 1", "contains no kit");
  refuses("jam", "mug 1", "1 available");
  EXPECT_EQ(SetKit("big", "mgu 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Adjust("mug -1, jam -1"), "OK");
  refuses("mug", "tea 1", "part of another kit");
  EXPECT_EQ(SetKit("jam", "tea 1, tea 1", "request_id: 'k'")->kit().components(0).quantity(), 2);
  EXPECT_EQ(SetKit("jam", "tea 2", "request_id: 'k'"), "REPLAYED");
  EXPECT_EQ(SetKit("jam", "tea 1", "request_id: 'k'"), "ID_REUSED");
  EXPECT_EQ(Sellable("jam"), 1);
}

TEST_P(Kits, HaveNoStockOfTheirOwn) {
  GivenSet("mug 1, tea 2, tea@b 1");
  for (const Outcome& outcome :
       std::vector<Outcome>{Receive("set 1"), Count("set 1"), Adjust("set -1"), SetAside("set 1"),
                            Transfer("t", "main", "b", "set 1"), Transfer("p", "", "b", "set 1"),
                            Freeze("r", "set#L 1"), SetPolicy("set", "safety_stock: 1")}) {
    EXPECT_EQ(outcome.Name(), "INVALID_REQUEST");
    EXPECT_TRUE(Mentions(outcome.refusal.message(), "is a kit"));
  }
  EXPECT_EQ(Freeze("r", "set 1000000000000"), "INVALID_REQUEST");
  EXPECT_EQ(Adjust("mug -1"), "OK");
  EXPECT_EQ(Ask<api::DeleteSkuRequest>("request_id: 'part' sku: 'mug'"), "NOT_EMPTY");
  EXPECT_EQ(Ask<api::DeleteSkuRequest>("request_id: 'kit' sku: 'set'"), "OK");
  EXPECT_EQ(Ask<api::DeleteSkuRequest>("request_id: 'part' sku: 'mug'"), "OK");
  EXPECT_EQ(Freeze("r", "set 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Receive("set 1"), "OK");
}

// Every kit takes an even number, and every warehouse has an odd one.
TEST_P(Kits, ASearchThatReachesItsBoundDoesNotSaySoldOut) {
  Given("tea@a 401, tea@b 401, tea@c 401, tea@d 401");
  GivenKit("two", "tea 2");
  GivenKit("four", "tea 4");
  GivenKit("six", "tea 6");
  EXPECT_EQ(Freeze("r", "two 301, four 100, six 100"), "SEARCH_LIMIT");
  EXPECT_EQ(Freeze("r", "two 303, four 100, six 100"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "two 300, four 100, six 100"), "OK");
}

TEST_P(Kits, OneOfAHundredPartsIsBuiltInManyWarehouses) {
  Names parts;
  Names stock;
  for (int part = 0; part < 100; ++part) {
    parts.push_back(Numbered("p", part) + " 2");
    for (int store = 0; store < 20; ++store)
      stock.push_back(Numbered("p", part) + Numbered("@s", store) + " 3");
  }
  Given(absl::StrJoin(stock, ", "));
  GivenKit("all", absl::StrJoin(parts, ", "));
  EXPECT_EQ(Sellable("all"), 20);
  EXPECT_EQ(Freeze("r", "all 21"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "all 19")->reservation().allocations_size(), 1900);
}

TEST_P(Kits, StayHeldOrSoldAsAWholeWhenTheyMove) {
  Given("cup@a#L1 3, cup@a#L2 1, tea@a 2");
  GivenKit("set", "cup 2, tea 1");
  GivenHold("r", "set 2");
  Given("cup@b 2, tea@b 1");
  EXPECT_EQ(Confirm("r", "set 1"), "OK");
  EXPECT_EQ(Reallocate("r", "set 1", "to_warehouse: 'b'"), "OK");
  EXPECT_EQ(Stock("cup@a") + " " + Stock("cup@b"), "2/2/0 0/0/2");
  EXPECT_EQ(Ship("r", "set 1"), "OK");
  EXPECT_EQ(Release("r", "set 1"), "OK");
}

TEST_P(Kits, MoveOnlyAsFarAsTheyCannotBeMendedInPlace) {
  Given("mug@a 2, tea@a#L1 2");
  GivenKit("set", "mug 1, tea 1");
  GivenSale("r", "set 2");
  Given("tea@a#L2 1, mug@b 1, tea@b 1");
  EXPECT_EQ(Reallocate("r", "tea#L1 2", "missing: true"), "OK");
  EXPECT_EQ(Stock("mug@a") + " " + Stock("tea@a") + " " + Stock("mug@b"), "1/0/1 0/0/1 0/0/1");
  EXPECT_EQ(Ship("r", "set 2"), "OK");
}

TEST_P(Kits, GiveBackAShippedPartBeforeLooseGoodsThatNeverLeft) {
  GivenSet("mug 1, tea 4");
  GivenSale("r", "set 1, tea 2");
  EXPECT_EQ(Ship("r", "set 1"), "OK");
  EXPECT_EQ(Return("r", "tea 2"), "OK");
  EXPECT_EQ(At("tea").available(), 2);
  EXPECT_EQ(At("tea").unshipped(), 2);
  EXPECT_EQ(Ship("r", "tea 2"), "OK");
}

TEST_P(Kits, AnOrderThatShrinksKeepsTheGoodOnes) {
  GivenSet("mug@a 1, tea@a#X 2, mug@b 1, tea@b 2");
  GivenHold("r", "set 2");
  EXPECT_EQ(Block("tea", "X"), "OK");
  EXPECT_EQ(Amend("r", "set 1"), "OK");
  EXPECT_EQ(Confirm("r"), "OK");
  EXPECT_EQ(Stock("mug@b"), "0/0/1");
}

TEST_P(Kits, StandWhereALooseLineGetsMost) {
  GivenSet("mug@a 1, tea@a 2, mug@b 1, tea@b 2");
  GivenHold("r", "set 1, tea@a 0..3");
  EXPECT_EQ(Stock("tea"), "0/4/0");
}

TEST_P(Kits, StopAtTheBuyersLimitOfAPart) {
  GivenSet("mug 9, tea 99");
  GivenPolicy("tea", "buyer_limit: 5 campaign: 'launch'");
  GivenHold("r", "set 1..3", "buyer_id: 'ann'");
  EXPECT_EQ(Stock("mug"), "7/2/0");
}

TEST_P(Kits, OneThatIsSoldOutAmongHundredsHoldsNoOtherBack) {
  constexpr int kKits = 300;
  Given("box@a 1000, box@b 1000, tea@a 1000, tea@b 1000, mug@a 1");
  GivenHold("last-mug", "mug 1");
  Names lines;
  for (int kit = 0; kit < kKits; ++kit) {
    GivenKit(Numbered("set", kit), kit == 0 ? "box 1, mug 1" : "box 1, tea 1");
    lines.push_back(Numbered("set", kit) + " 0..1");
  }
  GivenHold("r", absl::StrJoin(lines, ", "));
  EXPECT_EQ(At("box").frozen(), kKits - 1);
}

}  // namespace
}  // namespace inventoryd::test
