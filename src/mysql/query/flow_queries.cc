#include "mysql/query/flow_queries.h"

#include <fmt/format.h>

#include "mysql/query/page_fill.h"

namespace inventoryd {
namespace {

constexpr int kFeedPageSize = 1'000;
constexpr std::string_view kArchiveKind = "archive";

void ReadFlow(Row& row, v1::Flow& flow) {
  SetTime(flow.mutable_time(), row.When());
  for (std::string* text :
       {flow.mutable_kind(), flow.mutable_reference(), flow.mutable_sku(), flow.mutable_warehouse(),
        flow.mutable_lot(), flow.mutable_note(), flow.mutable_actor()}) {
    *text = row.Text();
  }
  ReadQuantities(row, *flow.mutable_delta());
  ReadQuantities(row, *flow.mutable_after());
  flow.mutable_after()->set_sellable(row.Int());
}

// The last id up to `high` that passes a test which, once failed, fails for all later ones. `test`
// selects a truth value, and no row is false.
int64_t SearchIds(Sql& sql, int64_t high, absl::FunctionRef<void(int64_t)> test) {
  int64_t low = 0;
  while (low < high) {
    const int64_t middle = low + (high - low + 1) / 2;
    bool passes = false;
    test(middle);
    (sql << [&](Row& row) { passes = row.Int() != 0; }).Run();
    if (passes) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// Archiving leaves only sums, and after them the ids have no gaps.
int64_t LastArchivedFlow(Sql& sql, int64_t last_flow_id) {
  return SearchIds(sql, last_flow_id, [&](int64_t id) {
    sql << "SELECT COUNT(*)=0 FROM inventory_log WHERE flow_id=" << id << " AND kind<>"
        << kArchiveKind;
  });
}

// Cursors hold these, so they must stay the same from one release to the next.
uint64_t CheckOf(const v1::Flow& flow) {
  return StableHash(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", Micros(ToTime(flow.time())), flow.kind(),
                                flow.reference(), flow.sku(), flow.warehouse(), flow.lot()));
}
uint64_t CheckAmongSums(int64_t last_archived) { return static_cast<uint64_t>(last_archived); }

// One snapshot of the log.
class FeedReader {
 public:
  explicit FeedReader(Sql& sql) : sql_(sql) {
    sql_ << kBeginSnapshot << "SELECT last_flow_id, last_plain_cursor FROM flush_state"
         << [&](Row& row) {
              last_flow_id_ = row.Int();
              last_plain_cursor_ = row.Int();
            };
    sql_.Run();
  }

  int64_t last_flow_id() const { return last_flow_id_; }

  FeedCursor CursorAt(int64_t flow_id) {
    const std::optional<uint64_t> check = CheckOfFlow(flow_id);
    return {flow_id, check ? *check : CheckAmongSums(LastArchived())};
  }

  // Why the feed cannot go on from there, or null.
  const char* FaultOf(const FeedCursor& cursor) {
    constexpr const char* kLost =
        "this database does not have the flows that the cursor has passed, as after a restore";
    if (cursor.flow_id > (cursor.check ? last_flow_id_ : last_plain_cursor_)) return kLost;
    if (const std::optional<uint64_t> check = CheckOfFlow(cursor.flow_id)) {
      return cursor.check.value_or(*check) == *check ? nullptr : kLost;
    }
    // Sums are made anew by each archiving, so those read so far may count twice in the rest.
    const bool whole =
        cursor.flow_id == LastArchived() || cursor.check == CheckAmongSums(LastArchived());
    return whole ? nullptr : "flows after the cursor have been archived";
  }

  FeedCursor ReadAfter(int64_t flow_id, Repeated<v1::Flow>& flows) {
    flows = Read(flow_id, kFeedPageSize);
    return CursorAt(flows.empty() ? flow_id : NumberIn(flows.rbegin()->flow_id()));
  }

 private:
  Repeated<v1::Flow> Read(int64_t after, int count) {
    v1::ListFlowsResponse page;
    ListFlows(sql_, {}, {count, std::to_string(after)}, page);
    return std::move(*page.mutable_flows());
  }

  // Empty if that flow is archived.
  std::optional<uint64_t> CheckOfFlow(int64_t flow_id) {
    const Repeated<v1::Flow> found = Read(flow_id - 1, 1);
    if (found.empty() || NumberIn(found[0].flow_id()) != flow_id ||
        found[0].kind() == kArchiveKind) {
      return std::nullopt;
    }
    return CheckOf(found[0]);
  }

  int64_t LastArchived() {
    if (!last_archived_) last_archived_ = LastArchivedFlow(sql_, last_flow_id_);
    return *last_archived_;
  }

  Sql& sql_;
  int64_t last_flow_id_ = 0;
  int64_t last_plain_cursor_ = 0;
  std::optional<int64_t> last_archived_;
};

}  // namespace

// Times never fall, so a search by id spares an index.
int64_t LastFlowBefore(Sql& sql, Time time) {
  int64_t last = 0;
  (sql << "SELECT MAX(flow_id) FROM inventory_log" << [&](Row& row) { last = row.Int(); }).Run();
  return SearchIds(sql, last, [&](int64_t id) {
    sql << "SELECT time<" << time << " FROM inventory_log WHERE flow_id>=" << id
        << " ORDER BY flow_id LIMIT 1";
  });
}

std::string ListFlows(Sql& sql, const v1::ListFlowsRequest& filter, const Page& page,
                      v1::ListFlowsResponse& response) {
  int64_t low = filter.has_start_time() ? LastFlowBefore(sql, ToTime(filter.start_time())) : 0;
  int64_t high = filter.has_end_time() ? LastFlowBefore(sql, ToTime(filter.end_time()))
                                       : std::numeric_limits<int64_t>::max();
  if (!page.after.empty() && filter.newest_first()) high = std::min(high, NumberIn(page.after) - 1);
  if (!page.after.empty() && !filter.newest_first()) low = std::max(low, NumberIn(page.after));
  const char* index = !filter.reference().empty()   ? "by_reference"
                      : !filter.sku().empty()       ? "by_sku"
                      : !filter.warehouse().empty() ? "by_warehouse"
                                                    : "PRIMARY";
  sql << "SELECT flow_id, " << MicrosOf{"time"}
      << ", kind, reference, sku, warehouse, lot, note, actor, delta_available, delta_shortfall, "
         "delta_frozen, delta_sold, delta_incoming, delta_unshipped, after_available, "
         "after_shortfall, after_frozen, after_sold, after_incoming, after_unshipped, "
         "after_sellable FROM inventory_log FORCE INDEX ("
      << index << ") WHERE flow_id>" << low << " AND flow_id<=" << high;
  if (!filter.reference().empty()) sql << " AND reference=" << filter.reference();
  if (!filter.sku().empty()) sql << " AND sku=" << filter.sku();
  if (!filter.warehouse().empty()) sql << " AND warehouse=" << filter.warehouse();
  // For flows that arrived after the search.
  if (filter.has_start_time()) sql << " AND time>=" << ToTime(filter.start_time());
  PageFill fill(page, *response.mutable_flows());
  sql << " ORDER BY flow_id" << (filter.newest_first() ? " DESC" : "") << " LIMIT " << page.size + 1
      << [&](Row& row) {
           v1::Flow* flow = fill.Next(std::string(row.Text()));
           if (flow == nullptr) return;
           flow->set_flow_id(fill.cursor());
           ReadFlow(row, *flow);
         };
  sql.Run();
  return fill.Finish();
}

FeedCursor SelectFeed(Sql& sql, const FeedStart& start, Repeated<v1::Flow>& flows) {
  FeedReader log(sql);
  const auto* given = std::get_if<FeedCursor>(&start);
  const char* fault = given != nullptr ? log.FaultOf(*given) : nullptr;
  const int64_t after = given != nullptr                             ? given->flow_id
                        : std::get<FeedEnd>(start) == FeedEnd::kLast ? log.last_flow_id()
                                                                     : 0;
  const FeedCursor end = fault == nullptr ? log.ReadAfter(after, flows) : FeedCursor{};
  (sql << "COMMIT").Run();
  if (fault != nullptr) throw StaleCursor(fault);
  return end;
}

}  // namespace inventoryd
