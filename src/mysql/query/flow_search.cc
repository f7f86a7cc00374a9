#include "mysql/query/flow_search.h"

#include "domain/stock/flows.h"

namespace inventoryd {
namespace {

constexpr int kRunsAtOnce = 200;
// A warehouse has no index. A busy one fills a page from a short scan, and a small one has few
// enough levels to search those; a large and quiet one takes long scans.
constexpr int64_t kShortScanPerFlow = 20;
constexpr int kFewLevels = 20'000;
constexpr int64_t kLongScan = 200'000;

class FlowSearch {
 public:
  FlowSearch(FlowLog& log, const v1::ListFlowsRequest& filter, int limit,
             absl::FunctionRef<void(v1::Flow&)> visit)
      : sql_(log.sql()),
        last_old_flow_(log.last_plain_cursor()),
        filter_(filter),
        left_(limit),
        visit_(visit) {}

  bool full() const { return left_ == 0; }

  void InOldTable(FlowRange& range) {
    const char* index = !filter_.reference().empty()   ? "by_reference"
                        : !filter_.sku().empty()       ? "by_sku"
                        : !filter_.warehouse().empty() ? "by_warehouse"
                                                       : "PRIMARY";
    sql_ << "SELECT flow_id, " << MicrosOf{"time"}
         << ", reference, sku, warehouse, lot, note, actor, kind, " << kOldDeltas << ", "
         << kOldAfters << ", after_sellable FROM old_inventory_log f FORCE INDEX (" << index << ")";
    Read(range, range, "reference", {}, [](Row& row, v1::Flow& flow) {
      *flow.mutable_kind() = row.Text();
      return FlowAmounts{ReadOldAmounts(row), ReadOldAmounts(row), row.Int()};
    });
  }

  void InTable(FlowRange& range) {
    if (!filter_.reference().empty()) return ByReference(range);
    if (!filter_.sku().empty()) return ByLevels(range, LevelsOfSku());
    if (filter_.warehouse().empty()) return Scan(range, range);
    Scan(range, Next(range, kShortScanPerFlow * left_));
    if (full() || range.empty()) return;
    const std::vector<int64_t> levels = LevelsOfWarehouse();
    std::ssize(levels) < kFewLevels ? ByLevels(range, levels) : Scan(range, Next(range, kLongScan));
  }

 private:
  static FlowRange Next(FlowRange range, int64_t count) {
    if (range.descending) {
      range.low = std::max(range.low, range.high - count);
    } else {
      range.high = std::min(range.high, range.low + count);
    }
    return range;
  }

  static const char* Direction(const FlowRange& range) { return range.descending ? " DESC" : ""; }

  // Ends a SELECT of flows in `part`, which must be at the start of `range`.
  void Read(FlowRange& range, const FlowRange part, const char* reference,
            std::span<const int64_t> ids,
            absl::FunctionRef<FlowAmounts(Row&, v1::Flow&)> read_rest) {
    sql_ << " WHERE f.flow_id>" << part.low << " AND f.flow_id<=" << part.high;
    if (!ids.empty()) Among(sql_ << " AND f.flow_id", ids);
    if (!filter_.reference().empty()) sql_ << " AND " << reference << "=" << filter_.reference();
    if (!filter_.sku().empty()) sql_ << " AND sku=" << filter_.sku();
    if (!filter_.warehouse().empty()) sql_ << " AND warehouse=" << filter_.warehouse();
    sql_ << " ORDER BY f.flow_id" << Direction(range) << " LIMIT " << left_ << [&](Row& row) {
      v1::Flow flow;
      *flow.mutable_flow_id() = row.Text();
      SetTime(flow.mutable_time(), row.When());
      for (std::string* text :
           {flow.mutable_reference(), flow.mutable_sku(), flow.mutable_warehouse(),
            flow.mutable_lot(), flow.mutable_note(), flow.mutable_actor()}) {
        *text = row.Text();
      }
      const FlowAmounts amounts = read_rest(row, flow);
      Show(amounts.delta, *flow.mutable_delta());
      Show(amounts.after, *flow.mutable_after());
      const int64_t flow_id = NumberIn(flow.flow_id());
      const bool is_notice = flow.warehouse().empty() && IsNotice(flow.kind());
      if (is_notice) flow.mutable_after()->set_sellable(amounts.sellable);
      if (is_notice || (flow_id > last_old_flow_ && !flow.sku().empty()))
        flow.set_sku_sellable(amounts.sellable);
      range.Pass(flow_id);
      --left_;
      visit_(flow);
    };
    sql_.Run();
    if (!full()) range.Pass(part.descending ? part.low + 1 : part.high);
  }

  void Scan(FlowRange& range, const FlowRange& part, std::span<const int64_t> ids = {}) {
    sql_ << "SELECT STRAIGHT_JOIN f.flow_id, " << MicrosOf{"time"} << ", " << kFlowReference
         << ", sku, warehouse, lot, note, actor, kind, amounts FROM flow f FORCE INDEX (PRIMARY)"
         << kFlowJoins;
    Read(range, part, kFlowReference, ids, [](Row& row, v1::Flow& flow) {
      flow.set_kind(FlowKindName(row.Small()));
      return UnpackAmounts(row.Text());
    });
  }

  std::vector<int64_t> RunForNumbers() {
    std::vector<int64_t> numbers;
    (sql_ << [&](Row& row) { numbers.push_back(row.Int()); }).Run();
    return numbers;
  }

  std::vector<int64_t> LevelsOfSku() {
    sql_ << "SELECT level FROM level FORCE INDEX (by_ids) WHERE sku=" << filter_.sku();
    if (!filter_.warehouse().empty()) sql_ << " AND warehouse=" << filter_.warehouse();
    return RunForNumbers();
  }

  std::vector<int64_t> LevelsOfWarehouse() {
    sql_ << "(SELECT level FROM shelf i FORCE INDEX (by_warehouse) STRAIGHT_JOIN level l ON "
            "l.sku=i.sku AND l.warehouse=i.warehouse WHERE i.warehouse="
         << filter_.warehouse() << " LIMIT " << kFewLevels
         << ") UNION ALL (SELECT level FROM level WHERE sku='' AND warehouse="
         << filter_.warehouse() << ")";
    return RunForNumbers();
  }

  // The index is in order only within a level. So this reads a sample from it, whose first flows
  // show where the page ends at the latest, and again up to there, until a sample has them all.
  void ByLevels(FlowRange& range, const std::vector<int64_t>& levels) {
    FlowRange part = range;
    std::vector<int64_t> ids;
    for (size_t sample = 4 * static_cast<size_t>(left_), complete = 0; complete == 0; sample *= 2) {
      complete = 1;
      ids.clear();
      InChunks(levels, [&](std::span<const int64_t> some) {
        sql_ << "SELECT flow_id FROM flow FORCE INDEX (by_level) WHERE flow_id>" << part.low
             << " AND flow_id<=" << part.high << " AND level";
        Among(sql_, some) << " ORDER BY level" << Direction(range) << ", flow_id"
                          << Direction(range) << " LIMIT " << sample;
        const std::vector<int64_t> more = RunForNumbers();
        if (more.size() == sample) complete = 0;
        ids.insert(ids.end(), more.begin(), more.end());
        range.descending ? std::ranges::sort(ids, std::greater()) : std::ranges::sort(ids);
        if (std::ssize(ids) < left_) return;
        ids.resize(left_);
        part = Next(part, range.descending ? part.high - ids.back() + 1 : ids.back() - part.low);
      });
    }
    InChunks(ids, [&](std::span<const int64_t> some) {
      const auto [least, most] = std::ranges::minmax(some);
      Scan(range, {least - 1, most, range.descending}, some);
    });
    if (!full()) range.Pass(part.descending ? part.low + 1 : part.high);
  }

  void ByReference(FlowRange& range) {
    const auto from_runs = [&]() -> Sql& {
      return sql_ << "(SELECT first_flow FROM flow_run WHERE reference_crc="
                  << Crc32(filter_.reference());
    };
    // The one before the range may reach into it.
    from_runs() << " AND first_flow<=" << range.low
                << " ORDER BY first_flow DESC LIMIT 1) UNION ALL ";
    from_runs() << " AND first_flow>" << range.low << " AND first_flow<=" << range.high
                << " ORDER BY first_flow" << Direction(range) << " LIMIT " << kRunsAtOnce << ")";
    std::vector<int64_t> starts = RunForNumbers();
    const bool complete = std::ssize(starts) < kRunsAtOnce;
    const auto in_order = [&] {
      range.descending ? std::ranges::sort(starts, std::greater()) : std::ranges::sort(starts);
    };
    in_order();
    const int64_t last = complete ? 0 : starts[kRunsAtOnce - 1];
    sql_ << "SELECT first_flow, second_flow FROM reservation FORCE INDEX (by_id) WHERE "
            "reservation_id="
         << filter_.reference()
         << [&](Row& row) { starts.insert(starts.end(), {row.Int(), row.Int()}); };
    sql_.Run();
    in_order();

    for (const int64_t start : starts) {
      if (start > 0 && start <= range.high) ReadRun(range, std::max(start - 1, range.low));
      if (full() || (!complete && start == last)) return;
    }
    range.low = range.high = range.descending ? range.low : range.high;
  }

  void ReadRun(FlowRange& range, int64_t before) {
    sql_ << "SELECT f.flow_id - 1 FROM flow f FORCE INDEX (PRIMARY)" << kFlowJoins
         << " WHERE f.flow_id>" << before << " AND f.flow_id<=" << range.high << " AND "
         << kFlowReference << "<>" << filter_.reference() << " ORDER BY f.flow_id LIMIT 1";
    const std::vector<int64_t> end = RunForNumbers();
    Scan(range, {before, end.empty() ? range.high : end[0], range.descending});
  }

  Sql& sql_;
  const int64_t last_old_flow_;
  const v1::ListFlowsRequest& filter_;
  int left_;
  absl::FunctionRef<void(v1::Flow&)> visit_;
};

}  // namespace

void SearchFlows(FlowLog& log, const v1::ListFlowsRequest& filter, FlowRange& range, int limit,
                 absl::FunctionRef<void(v1::Flow&)> visit) {
  FlowSearch search(log, filter, limit, visit);
  range.high = std::min(range.high, log.last_flow_id());
  for (const bool old : {!range.descending, range.descending}) {
    FlowRange part = range;
    if (old) {
      part.high = std::min(part.high, log.old_flows());
    } else {
      part.low = std::max(part.low, log.old_flows());
    }
    if (part.empty()) continue;
    old ? search.InOldTable(part) : search.InTable(part);
    range.Pass(part.cursor());
    if (search.full() || !part.empty()) return;
  }
}

}  // namespace inventoryd
