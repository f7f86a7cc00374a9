// The flow log as a list and as a feed.
#include <format>

#include "domain/stock/flows.h"
#include "mysql/query/flow_search.h"
#include "mysql/query/lists.h"
#include "mysql/query/page_fill.h"

namespace inventoryd {
namespace {

constexpr int kFeedPageSize = 1'000;

std::string FillPage(FlowLog& log, const v1::ListFlowsRequest& filter, FlowRange range,
                     const Page& page, Repeated<v1::Flow>& flows) {
  PageFill fill(page, flows);
  SearchFlows(log, filter, range, page.size + 1, [&](v1::Flow& flow) {
    if (v1::Flow* listed = fill.Next(flow.flow_id())) *listed = std::move(flow);
  });
  std::string cursor = fill.Finish();
  return cursor.empty() && !range.empty() ? std::to_string(range.cursor()) : cursor;
}

// Cursors hold these, so they must stay the same from one release to the next.
uint64_t CheckOf(const v1::Flow& flow) {
  return StableHash(std::format("{}\n{}\n{}\n{}\n{}\n{}", Micros(ToTime(flow.time())), flow.kind(),
                                flow.reference(), flow.sku(), flow.warehouse(), flow.lot()));
}
uint64_t CheckAmongSums(const FlowLog& log) { return static_cast<uint64_t>(log.archived_flow()); }

// Empty if that flow is archived.
std::optional<uint64_t> CheckOfFlow(FlowLog& log, int64_t flow_id) {
  std::optional<uint64_t> check;
  if (FlowRange range{flow_id - 1, flow_id}; flow_id > log.archived_flow()) {
    SearchFlows(log, {}, range, 1, [&](const v1::Flow& flow) { check = CheckOf(flow); });
  }
  return check;
}

// Why the feed cannot go on from there, or null.
const char* FaultOf(FlowLog& log, const FeedCursor& cursor) {
  constexpr const char* kLost =
      "this database does not have the flows that the cursor has passed, as after a restore";
  if (cursor.flow_id > (cursor.check ? log.last_flow_id() : log.last_plain_cursor())) return kLost;
  if (const std::optional<uint64_t> check = CheckOfFlow(log, cursor.flow_id)) {
    return cursor.check.value_or(*check) == *check ? nullptr : kLost;
  }
  // Each archiving changes some sums, so those read so far may count twice in the rest.
  const bool whole = cursor.flow_id == log.archived_flow() || cursor.check == CheckAmongSums(log);
  return whole ? nullptr : "flows after the cursor have been archived";
}

FeedCursor ReadAfter(FlowLog& log, int64_t flow_id, Repeated<v1::Flow>& flows) {
  flows.Clear();
  FillPage(log, {}, {flow_id, log.last_flow_id()}, {kFeedPageSize}, flows);
  if (flows.empty()) return {flow_id, CheckOfFlow(log, flow_id).value_or(CheckAmongSums(log))};
  const int64_t last = NumberIn(flows.rbegin()->flow_id());
  return {last, last > log.archived_flow() ? CheckOf(*flows.rbegin()) : CheckAmongSums(log)};
}

}  // namespace

std::string ListFlows(Sql& sql, const v1::ListFlowsRequest& filter, const Page& page,
                      v1::ListFlowsResponse& response) {
  FlowLog log(sql << kBeginSnapshot);
  FlowRange range{0, log.last_flow_id(), filter.newest_first()};
  if (filter.has_start_time()) range.low = log.LastBefore(ToTime(filter.start_time()));
  if (filter.has_end_time()) range.high = log.LastBefore(ToTime(filter.end_time()));
  if (!page.after.empty()) range.Pass(NumberIn(page.after));
  std::string cursor = FillPage(log, filter, range, page, *response.mutable_flows());
  (sql << "COMMIT").Run();
  return cursor;
}

FeedCursor SelectFeed(Sql& sql, const FeedStart& start, Repeated<v1::Flow>& flows) {
  FlowLog log(sql << kBeginSnapshot);
  const auto* given = std::get_if<FeedCursor>(&start);
  const char* fault = given != nullptr ? FaultOf(log, *given) : nullptr;
  const int64_t after = given != nullptr   ? given->flow_id
                        : IsFromNow(start) ? log.last_flow_id()
                                           : 0;
  const FeedCursor end = fault == nullptr ? ReadAfter(log, after, flows) : FeedCursor{};
  (sql << "COMMIT").Run();
  if (fault != nullptr) throw StaleCursor(fault);
  return end;
}

}  // namespace inventoryd
