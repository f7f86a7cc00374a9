// Safety stock, limits per buyer, and notices.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Policies);

TEST_P(Policies, UpdateChangesTheSetOrMaskedFields) {
  Given("tea 10");
  EXPECT_EQ(Ask<api::GetSkuPolicyRequest>("sku: 'tea'")->policy().safety_stock(), 0);
  GivenPolicy("tea", "safety_stock: 2");
  EXPECT_EQ(SetPolicy("tea", "low_stock_threshold: 3")->policy().safety_stock(), 2);
  EXPECT_EQ(SetPolicy("tea", "low_stock_threshold: 9", "update_mask { paths: 'safety_stock' }"),
            "OK");
  const api::SkuPolicy policy = Ask<api::GetSkuPolicyRequest>("sku: 'tea'")->policy();
  EXPECT_EQ(policy.safety_stock(), 0);
  EXPECT_EQ(policy.low_stock_threshold(), 3);
}

TEST_P(Policies, SenselessPoliciesAreRefused) {
  Given("tea 10");
  EXPECT_EQ(SetPolicy("cup", "safety_stock: 1"), "UNKNOWN_SKU");
  EXPECT_EQ(Ask<api::GetSkuPolicyRequest>("sku: 'cup'"), "UNKNOWN_SKU");
  for (const char* settings : {"safety_stock: -1", "low_stock_threshold: -1", "buyer_limit: 2",
                               "buyer_limit: -1 campaign: 'c'", "safety_stock: 1000000000001"}) {
    EXPECT_EQ(SetPolicy("tea", settings), "INVALID_REQUEST") << settings;
  }
  EXPECT_EQ(SetPolicy("tea", "", "update_mask { paths: 'colour' }"), "INVALID_REQUEST");
}

TEST_P(Policies, SafetyStockIsKeptOverAllWarehouses) {
  Given("tea@a 6, tea@b 2");
  GivenPolicy("tea", "safety_stock: 3");
  EXPECT_EQ(Sellable("tea"), 5);
  EXPECT_EQ(Sellable("tea@a"), 5);
  EXPECT_EQ(Sellable("tea@b"), 2);
  EXPECT_EQ(Freeze("r", "tea@a 4, tea@b 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r", "tea@a 3, tea@b 2"), "OK");
  EXPECT_EQ(Amend("r", "tea 6"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "3/5/0");
}

TEST_P(Policies, UnsellableAndConsolidationStockIsNoSafetyStock) {
  GivenWarehouse("hub", "kind: KIND_CONSOLIDATION");
  Given("tea@hub 9, tea#old/" + Day(-1) + " 9, tea#fresh 4");
  GivenPolicy("tea", "safety_stock: 3");
  EXPECT_EQ(Freeze("r1", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Freeze("r1", "tea 1"), "OK");
  EXPECT_EQ(Freeze("r2", "tea@hub 9"), "OK");
}

TEST_P(Policies, BuyersAtOnceStopAtTheSafetyStock) {
  Given("tea@a 10, tea@b 10");
  GivenPolicy("tea", "safety_stock: 5");
  EXPECT_EQ(AtOnce(32, [&](int i) { return Verdict(Freeze(Numbered("r", i), "tea 1")); }),
            (Tally{{"OK", 15}, {"INSUFFICIENT_STOCK", 17}}));
}

class BuyerLimits : public ShopOnEachPath {
 protected:
  void SetUp() override {
    ShopOnEachPath::SetUp();
    Given("tea 100, cup 1");
    GivenPolicy("tea", "buyer_limit: 3 campaign: 'spring'");
  }

  auto Buy(Text id, Text lines) { return Freeze(id, lines, "buyer_id: 'b'"); }
};
ON_EACH_PATH(BuyerLimits);

TEST_P(BuyerLimits, CountHoldsAndPurchasesOfOneBuyer) {
  EXPECT_EQ(Freeze("r1", "tea 1"), "INVALID_REQUEST");
  EXPECT_EQ(Buy("r1", "tea 2, tea 2"), "BUYER_LIMIT");
  EXPECT_EQ(Buy("r1", "tea 2"), "OK");
  EXPECT_EQ(Confirm("r1"), "OK");
  EXPECT_EQ(Buy("r2", "tea 1"), "OK");
  EXPECT_EQ(Buy("r2", "tea 1"), "REPLAYED");
  EXPECT_EQ(Buy("r3", "tea 1"), "BUYER_LIMIT");
  EXPECT_EQ(Freeze("r3", "tea 3", "buyer_id: 'other'"), "OK");
}

TEST_P(BuyerLimits, HoldAgainstOrdersAtOnce) {
  EXPECT_EQ(AtOnce(16, [&](int i) { return Verdict(Buy(Numbered("r", i), "tea 1")); }),
            (Tally{{"OK", 3}, {"BUYER_LIMIT", 13}}));
}

TEST_P(BuyerLimits, RefusedOrderUsesNoAllowance) {
  EXPECT_EQ(Buy("r1", "tea 3, cup 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Buy("r2", "tea 3"), "OK");
}

TEST_P(BuyerLimits, ReleaseAmendAndReturnGiveTheAllowanceBack) {
  EXPECT_EQ(Buy("r1", "tea 3"), "OK");
  EXPECT_EQ(Amend("r1", "tea 4"), "BUYER_LIMIT");
  EXPECT_EQ(Amend("r1", "tea 2"), "OK");
  EXPECT_EQ(Buy("r2", "tea 1"), "OK");
  EXPECT_EQ(Release("r1", "tea 1"), "OK");
  EXPECT_EQ(Buy("r3", "tea 1"), "OK");
  EXPECT_EQ(Confirm("r1"), "OK");
  EXPECT_EQ(Return("r1", "tea 1"), "OK");
  EXPECT_EQ(Buy("r4", "tea 2"), "BUYER_LIMIT");
  EXPECT_EQ(Buy("r4", "tea 1"), "OK");
}

TEST_P(BuyerLimits, ExpiryGivesTheAllowanceBackAndRetakeNeedsIt) {
  GivenLapsed("late", "tea 3", "buyer_id: 'b'");
  EXPECT_EQ(Buy("r", "tea 1"), "OK");
  EXPECT_EQ(Confirm("late", "", "retake: true"), "BUYER_LIMIT");
  EXPECT_EQ(Release("r"), "OK");
  EXPECT_EQ(Confirm("late", "", "retake: true"), "OK");
  EXPECT_EQ(Buy("r2", "tea 1"), "BUYER_LIMIT");
}

TEST_P(BuyerLimits, NewCampaignStartsAfreshAndOwesTheOldNothing) {
  EXPECT_EQ(Buy("spring", "tea 3"), "OK");
  GivenPolicy("tea", "campaign: 'summer'");
  EXPECT_EQ(Buy("summer", "tea 3"), "OK");
  EXPECT_EQ(Release("spring"), "OK");
  EXPECT_EQ(Buy("more", "tea 1"), "BUYER_LIMIT");
  EXPECT_EQ(SetPolicy("tea", "", "update_mask { paths: 'buyer_limit' }"), "OK");
  EXPECT_EQ(Freeze("anyone", "tea 50"), "OK");
}

class Notices : public ShopOnEachPath {
 protected:
  // The notices about tea since the last call, each with its `sellable`.
  Names News() {
    Names all;
    for (const api::Flow& flow : Flows("sku: 'tea'")) {
      if (std::ranges::count(
              Names{"low_stock", "restocked", "sold_out", "back_in_stock", "sellable"},
              flow.kind()) > 0) {
        EXPECT_EQ(flow.sku_sellable(), flow.after().sellable());
        EXPECT_EQ(flow.delta().ByteSizeLong(), 0);
        all.push_back(Numbered(flow.kind() + " ", flow.after().sellable()));
      }
    }
    return {all.begin() + std::exchange(seen_, std::ssize(all)), all.end()};
  }

  // For those that a sweep brings.
  Names AwaitNews() {
    Names news;
    Await("a notice", [&] { return !(news = News()).empty(); });
    return news;
  }

 private:
  std::ptrdiff_t seen_ = 0;
};
ON_EACH_PATH(Notices);

TEST_P(Notices, EachCrossingIsAnnouncedOnce) {
  Given("tea@a 5, tea@b 5");
  GivenPolicy("tea", "low_stock_threshold: 3");
  GivenHold("r1", "tea 6");
  EXPECT_EQ(News(), Names{});
  GivenHold("r2", "tea 1");
  EXPECT_EQ(News(), Names{"low_stock 3"});
  GivenHold("r3", "tea 1");
  GivenHold("r4", "tea 2");
  EXPECT_EQ(Confirm("r4"), "OK");
  EXPECT_EQ(News(), Names{"sold_out 0"});
  EXPECT_EQ(Release("r1"), "OK");
  EXPECT_EQ(News(), Names{"back_in_stock 6"});
  EXPECT_EQ(Adjust("tea@a -4"), "OK");
  EXPECT_EQ(News(), Names{"low_stock 2"});
}

TEST_P(Notices, FollowSellableRatherThanAvailable) {
  Given("tea#L 5");
  EXPECT_EQ(Block("tea", "L"), "OK");
  EXPECT_EQ(News(), Names{"sold_out 0"});
  EXPECT_EQ(Block("tea", "L", "unblock: true"), "OK");
  EXPECT_EQ(News(), Names{"back_in_stock 5"});
  GivenPolicy("tea", "safety_stock: 5");
  EXPECT_EQ(News(), Names{"sold_out 0"});
}

TEST_P(Notices, TheLastAgreesWithSellable) {
  Given("tea 5");
  GivenPolicy("tea", "low_stock_threshold: 5");
  EXPECT_EQ(News(), Names{"low_stock 5"});
  Given("tea 1");
  EXPECT_EQ(News(), Names{"restocked 6"});
  EXPECT_EQ(SetAside("tea 6"), "OK");
  EXPECT_EQ(News(), (Names{"low_stock 0", "sold_out 0"}));
  GivenPolicy("tea", "low_stock_threshold: 9");
  EXPECT_EQ(News(), Names{});
}

TEST_P(Notices, FollowAWarehousesSettingsAndItsFeed) {
  Given("tea@maker 5");
  GivenWarehouse("maker", "kind: KIND_SUPPLIER buffer: 2");
  EXPECT_EQ(AwaitNews(), Names{"sellable 3"});
  GivenWarehouse("maker", "max_feed_age { seconds: 1 }");
  EXPECT_EQ(AwaitNews(), Names{"sold_out 0"});
  EXPECT_EQ(SetWarehouse("maker", "", "update_mask { paths: ['kind', 'buffer', 'max_feed_age'] }"),
            "OK");
  EXPECT_EQ(AwaitNews(), Names{"back_in_stock 5"});
  GivenWarehouse("maker", "kind: KIND_CONSOLIDATION");
  EXPECT_EQ(AwaitNews(), Names{"sold_out 0"});
}

TEST_P(Notices, EachFlowHasTheTotalAfterItsOperation) {
  Given("tea@a#L 5, tea@b 4");
  GivenPolicy("tea", "safety_stock: 1");
  GivenHold("r", "tea 6");
  EXPECT_EQ(Block("tea", "L"), "OK");
  Names totals;
  for (const api::Flow& flow : Flows("sku: 'tea'"))
    totals.push_back(Numbered(flow.kind() + " ", flow.sku_sellable()));
  EXPECT_EQ(totals,
            (Names{"receive 9", "receive 9", "policy 8", "freeze 2", "freeze 2", "block 2"}));
  EXPECT_EQ(stack().Query("SELECT GROUP_CONCAT(sku_sellable ORDER BY flow_id), SUM(after_sellable) "
                          "FROM inventory_log WHERE sku='" +
                          Scoped("tea") + "'"),
            (Rows{{"9,9,8,2,2,2", "0"}}));
}

TEST_P(Notices, WriteOverSeveralLevelsIsJudgedWhole) {
  Given("tea@a 5, cup@b 1");
  EXPECT_EQ(Count("tea@a 0, tea@b 5"), "OK");
  EXPECT_EQ(News(), Names{});
}

TEST_P(Notices, RushSellsOutOnce) {
  Given("tea 20");
  EXPECT_EQ(AtOnce(32, [&](int i) { return Verdict(Freeze(Numbered("r", i), "tea 1")); })["OK"],
            20);
  EXPECT_EQ(News(), Names{"sold_out 0"});
}

}  // namespace
}  // namespace inventoryd::test
