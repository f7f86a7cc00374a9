// Lines that take as many as there are.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(PartialFills);

TEST_P(PartialFills, ARepeatTakesNoMoreThanTheFirst) {
  Given("tea 4");
  const auto too_few = Freeze("r", "tea 5..10");
  EXPECT_EQ(too_few, "INSUFFICIENT_STOCK");
  EXPECT_TRUE(Mentions(too_few.refusal.message(), "has 4, 5 wanted"));
  EXPECT_EQ(Freeze("r", "tea 3..10"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=4");
  Given("tea 20");
  EXPECT_EQ(Freeze("r", "tea 1..4, tea 2..6"), "REPLAYED");
  EXPECT_EQ(Freeze("r", "tea 10"), "ID_REUSED");
  EXPECT_EQ(Stock("tea"), "20/4/0");
  EXPECT_EQ(Freeze("whole", "tea 7..7"), "OK");
  EXPECT_EQ(Freeze("whole", "tea 7"), "REPLAYED");
}

TEST_P(PartialFills, ALineMayBeSkippedButNotAll) {
  Given("tea 2, cup 1, jam#bad 5");
  GivenHold("other", "cup 1");
  EXPECT_EQ(Block("jam", "bad"), "OK");
  EXPECT_EQ(Freeze("nothing", "cup 0..3, jam 0..1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Get("nothing"), "UNKNOWN_RESERVATION");
  EXPECT_EQ(Freeze("typo", "tea 1, taa 0..1"), "UNKNOWN_SKU");
  EXPECT_EQ(Freeze("r", "tea 0..5, cup 0..3, jam#bad 0..1"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=2");
}

TEST_P(PartialFills, MinimumsComeBeforeAnyLineGetsMore) {
  Given("tea@a#L 5, tea@b 1");
  EXPECT_EQ(Freeze("r", "tea#L 1..9, tea 4"), "OK");
  EXPECT_EQ(Stock("tea"), "0/6/0");
}

TEST_P(PartialFills, WithNoSplitTheFullestWarehouseThatHasTheMinimumsWins) {
  Given("tea@a 3, cup@a 1, tea@b 9, tea@c 5, cup@c 1");
  EXPECT_EQ(Freeze("many", "tea 6..10, cup 1", "no_split: true"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea 2..10, cup 1", "no_split: true"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: cup@c frozen=1, tea@c frozen=5");
}

TEST_P(PartialFills, StopAtTheSafetyStockAndTheBuyersLimit) {
  Given("tea 10, ticket 10");
  GivenPolicy("tea", "safety_stock: 3");
  GivenPolicy("ticket", "buyer_limit: 4 campaign: 'launch'");
  EXPECT_EQ(Freeze("first", "ticket 1", "buyer_id: 'ann'"), "OK");
  EXPECT_EQ(Freeze("r", "tea 1..99, ticket 1..9", "buyer_id: 'ann'"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=7, ticket@main frozen=3");
  EXPECT_EQ(Freeze("more", "ticket 0..2", "buyer_id: 'ann'"), "BUYER_LIMIT");
  EXPECT_EQ(Release("first"), "OK");
  Given("tea 2");
  EXPECT_EQ(Amend("r", "tea 1..99, ticket 1..9"), "OK");
  EXPECT_EQ(Held("r"), "FROZEN: tea@main frozen=9, ticket@main frozen=4");
}

TEST_P(PartialFills, OnlyTheLastBuyerOfARaceGetsLess) {
  Given("tea 50");
  const Tally got = AtOnce(12, [&](int buyer) {
    const auto reply = Freeze(Numbered("r", buyer), "tea 1..7");
    return reply.ok() ? Show(reply->reservation()) : reply.Name();
  });
  EXPECT_EQ(got, (Tally{{"FROZEN: tea@main frozen=7", 7},
                        {"FROZEN: tea@main frozen=1", 1},
                        {"INSUFFICIENT_STOCK", 4}}));
}

TEST_P(PartialFills, AMinimumIsRefusedWhereItHasNoMeaning) {
  Given("tea 5, tea@b 1");
  GivenHold("r", "tea 2");
  EXPECT_EQ(Freeze("a", "tea 3..2"), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("a", "tea -1..2"), "INVALID_REQUEST");
  EXPECT_EQ(Confirm("r", "tea 1..2"), "INVALID_REQUEST");
  EXPECT_EQ(SetAside("tea 1..2"), "INVALID_REQUEST");
  EXPECT_EQ(Transfer("t", "main", "b", "tea 1..2"), "INVALID_REQUEST");
}

TEST_P(PartialFills, SpendTheBuyersLimitWhereTheGoodsAre) {
  Given("tea@a 1, tea@b 9, tea@c 1");
  GivenHold("other", "tea@a 1, tea@c 1");
  GivenPolicy("tea", "buyer_limit: 4 campaign: 'launch'");
  GivenHold("r", "tea@a 0..4, tea@b 0..4, tea@c 0..4", "buyer_id: 'ann'");
  EXPECT_EQ(Held("r"), "FROZEN: tea@b frozen=4");
}

}  // namespace
}  // namespace inventoryd::test
