// The flow log, as a list and as a feed.
#include <algorithm>

#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(FlowLog);

Names References(const std::vector<api::Flow>& flows) {
  Names references;
  for (const api::Flow& flow : flows) references.push_back(flow.reference());
  return references;
}

Names FlowIds(const std::vector<api::Flow>& flows) {
  Names ids;
  for (const api::Flow& flow : flows) ids.push_back(flow.flow_id());
  return ids;
}

// Reads on until `flows` has `count`, and returns the last cursor.
std::string WatchUntil(FlowWatch& watch, size_t count, std::vector<api::Flow>& flows) {
  std::string cursor;
  while (flows.size() < count) {
    const auto response = watch.Next();
    if (!response) throw std::runtime_error("the feed ended: " + watch.outcome().Name());
    flows.insert(flows.end(), response->flows().begin(), response->flows().end());
    cursor = response->cursor();
  }
  return cursor;
}

api::WatchFlowsRequest From(Text cursor) {
  api::WatchFlowsRequest request;
  request.set_cursor(cursor);
  return request;
}

TEST_P(FlowLog, FlowSaysWhatChangedWhereAndWhy) {
  Given("tea@east#L 10");
  GivenHold("r", "tea 2");
  EXPECT_EQ(Adjust("tea@east#L -3", "request_id: 'x' note: 'water damage'"), "OK");
  const std::vector<api::Flow> flows = Flows("reference: 'x'");
  ASSERT_EQ(flows.size(), 1);
  const api::Flow& flow = flows[0];
  EXPECT_EQ((Names{flow.kind(), flow.sku(), flow.warehouse(), flow.lot(), flow.note()}),
            (Names{"adjust", "tea", "east", "L", "water damage"}));
  EXPECT_EQ(Show(flow.delta()), "-3/0/0");
  EXPECT_EQ(Show(flow.after()), "5/2/0");
  EXPECT_NEAR(SecondsUntil(flow.time()), 0, 60);
}

TEST_P(FlowLog, SettingsLeaveFlowsWithNoDelta) {
  Given("tea#L 10, tea#M 10");
  EXPECT_EQ(SetPolicy("tea", "safety_stock: 1", "request_id: 'policy'"), "OK");
  EXPECT_EQ(SetWarehouse("main", "priority: 1", "request_id: 'warehouse'"), "OK");
  EXPECT_EQ(Block("tea", "L", "request_id: 'block'"), "OK");
  EXPECT_EQ(Block("tea", "L", "request_id: 'unblock' unblock: true"), "OK");
  for (const std::string kind : {"policy", "warehouse", "block", "unblock"}) {
    const std::vector<api::Flow> flows = Flows("reference: '" + kind + "'");
    ASSERT_EQ(flows.size(), 1) << kind;
    EXPECT_EQ(flows[0].kind(), kind);
    EXPECT_EQ(flows[0].delta().ByteSizeLong(), 0);
  }
}

TEST_P(FlowLog, FiltersCombine) {
  EXPECT_EQ(Receive("tea@a 5, cup@a 5", "request_id: 'first'"), "OK");
  const std::string noon = Moment();
  EXPECT_EQ(Receive("tea@b 5", "request_id: 'second'"), "OK");
  GivenHold("r", "tea@a 1");
  EXPECT_EQ(References(Flows("sku: 'tea'")), (Names{"first", "second", "r"}));
  EXPECT_EQ(References(Flows("sku: 'tea' newest_first: true")), (Names{"r", "second", "first"}));
  EXPECT_EQ(References(Flows("warehouse: 'b'")), Names{"second"});
  EXPECT_EQ(References(Flows("warehouse: 'a' sku: 'tea'")), (Names{"first", "r"}));
  EXPECT_EQ(References(Flows("reference: 'first' sku: 'cup'")), Names{"first"});
  EXPECT_EQ(References(Flows("sku: 'tea' start_time " + noon)), (Names{"second", "r"}));
  EXPECT_EQ(References(Flows("sku: 'tea' end_time " + noon)), Names{"first"});
  EXPECT_EQ(References(Flows("start_time " + noon)), (Names{"second", "r"}));
  EXPECT_EQ(References(Flows("sku: 'never'")), Names{});
}

TEST_P(FlowLog, StartIsInclusiveAndEndExclusive) {
  Given("tea 5");
  const google::protobuf::Timestamp time = Flows("sku: 'tea'").at(0).time();
  const std::string at =
      Numbered(Numbered("{ seconds: ", time.seconds()) + " nanos: ", time.nanos());
  EXPECT_EQ(Flows("sku: 'tea' start_time " + at + "}").size(), 1);
  EXPECT_EQ(Flows("sku: 'tea' end_time " + at + "}").size(), 0);
}

TEST_P(FlowLog, PagesNeitherSkipNorRepeat) {
  std::string lots;
  for (int i = 0; i < 1100; ++i) lots += Numbered("tea#L", i) + " 1, ";
  Given(lots);
  Names all = FlowIds(Flows("sku: 'tea' page_size: 1000"));
  EXPECT_EQ(all.size(), 1100);
  EXPECT_EQ(Ask<api::ListFlowsRequest>("sku: 'tea'")->flows_size(), 100);
  EXPECT_EQ(Ask<api::ListFlowsRequest>("sku: 'tea' page_size: 5000")->flows_size(), 1000);
  EXPECT_EQ(FlowIds(Flows("sku: 'tea' page_size: 55")), all);
  std::ranges::reverse(all);
  EXPECT_EQ(FlowIds(Flows("sku: 'tea' page_size: 70 newest_first: true")), all);
}

TEST_P(FlowLog, WatchFromNowAnswersAtOnceAndSkipsThePast) {
  Given("tea 5");
  client().AwaitFlushed();
  FlowWatch watch(client(), Parse<api::WatchFlowsRequest>("from_now: true"));
  const auto first = watch.Next();
  ASSERT_TRUE(first.has_value());
  EXPECT_EQ(first->flows_size(), 0);
  EXPECT_NE(first->cursor(), "");
  GivenHold("r", "tea 1");
  std::vector<api::Flow> live;
  WatchUntil(watch, 1, live);
  EXPECT_EQ(References(live), Names{Scoped("r")});

  FlowWatch resumed(client(), From(first->cursor()));
  std::vector<api::Flow> again;
  WatchUntil(resumed, 1, again);
  EXPECT_EQ(FlowIds(again), FlowIds(live));
}

TEST_P(FlowLog, WatchRefusesACursorItDidNotGive) {
  FlowWatch watch(client(), From("nonsense"));
  EXPECT_FALSE(watch.Next().has_value());
  EXPECT_EQ(watch.outcome().Name(), "INVALID_REQUEST");
}

TEST_P(FlowLog, WatchResumesAcrossFallbacksAndRestarts) {
  Isolate();
  Given("tea 1000000");
  std::vector<api::Flow> watched;
  std::string cursor;
  const auto watch_on = [&](size_t count) {
    FlowWatch watch(client(), From(cursor));
    cursor = WatchUntil(watch, count, watched);
  };
  Traffic orders([&](int i) { return Freeze(Numbered("r", i), "tea 1").Name(); });
  watch_on(50);
  if (stack().has_redis()) stack().redis().Kill();
  orders.AwaitSteps(50);
  watch_on(watched.size() + 50);
  if (stack().has_redis()) stack().redis().Restart();
  stack().AwaitUsualMode();
  watch_on(watched.size() + 50);
  Tally results = orders.Stop();
  EXPECT_EQ(results, (Tally{{"OK", results["OK"]}}));
  stack().daemon().Restart();
  GivenHold("last", "tea 1");

  const std::vector<api::Flow> listed = Flows("page_size: 1000");
  EXPECT_EQ(listed.size(), results["OK"] + 2);
  watch_on(listed.size());
  EXPECT_EQ(FlowIds(watched), FlowIds(listed));
}

}  // namespace
}  // namespace inventoryd::test
