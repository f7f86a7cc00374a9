// Levels as they were at a count's `as_of`.
#include <map>
#include <ranges>

#include "domain/catalog/warehouses.h"
#include "domain/repeats.h"
#include "domain/stock/count_marks.h"
#include "mysql/query/flow_log.h"
#include "mysql/query/lists.h"
#include "mysql/rows/known_rows.h"

namespace inventoryd {
namespace {

// Later marks among a count's SKUs: a month of nightly files from 300 stores, and more.
constexpr int kMostLaterMarks = 50'000;

template <class Record>
Record RecordIn(KnownRows& rows, const Key& key) {
  const RecordRow& row = rows.RecordAt(key);
  Record record;
  if (row.damaged || (row.bytes && !ParseWhole(*row.bytes, record)))
    throw DamagedRow("the stored row of " + Describe(key) + " is damaged");
  return record;
}

// It reads within a snapshot that is open.
class PastReader {
 public:
  PastReader(Sql& sql, KnownRows& rows, std::span<const Key> keys, Time as_of)
      : sql_(sql), rows_(rows), keys_(keys), as_of_(as_of) {}

  std::optional<CountHistory> Read() {
    rows_.Select(sql_, keys_);
    rows_.Select(sql_, std::array{CountMarkKey()});
    FlowLog log(sql_);
    if (as_of_ < log.archived_time()) return std::nullopt;
    CountHistory history{std::vector<PastLevel>(keys_.size()),
                         RecordIn<stored::CountMark>(rows_, CountMarkKey())};
    ReadFlows(log, history);
    if (history.order.newest_mark() > Micros(as_of_) && !ReadMarks(history)) return std::nullopt;
    return history;
  }

 private:
  // A level with a later count is superseded, and one with no later flow is as it was.
  LevelNumbers FindMoved(FlowLog& log, int64_t& last_before) {
    const auto last_flow = [&](const Key& key) -> int64_t {
      const CounterRows& level = rows_.CountersAt(key);
      if (level.rows.empty() || level.Whole()[kCountTime] > Micros(as_of_)) return 0;
      return std::max(level.last_flow, log.last_plain_cursor());
    };
    int64_t latest = 0;
    for (const Key& key : keys_) latest = std::max(latest, last_flow(key));
    last_before = std::max(log.LastBefore(as_of_ + std::chrono::microseconds(1), latest),
                           log.archived_flow());
    LevelNumbers moved;
    if (latest <= last_before) return moved;
    for (const Key& key : keys_) {
      if (last_flow(key) > last_before) moved[key] = rows_.CountersAt(key).level;
    }
    SelectLevelNumbers(sql_, moved);
    sql_.Run();
    return moved;
  }

  void ReadFlows(FlowLog& log, CountHistory& history) {
    int64_t last_before = 0;
    std::map<Key, FlowLog::PastOfLevel> moved;
    for (const auto& [key, level] : FindMoved(log, last_before))
      log.SelectPast(key, level, last_before, moved[key]);
    sql_.Run();

    for (size_t index = 0; index < keys_.size(); ++index) {
      PastLevel& level = history.levels[index];
      const Counter now = rows_.CountersAt(keys_[index]).Whole();
      int64_t counted_before = now[kCounted];
      if (const auto found = moved.find(keys_[index]); found != moved.end()) {
        level = found->second;
        counted_before -= found->second.counted_since;
        if (found->second.existed) level.then[kFree] -= counted_before;
      } else {
        level.then = now;
        level.then[kFree] -= counted_before;
      }
      level.now = now;
      for (PastLevel::WriteOff& it : level.write_offs) it.free_after -= counted_before;
    }
  }

  // False if there are too many.
  bool ReadMarks(CountHistory& history) {
    if (keys_.empty()) return true;
    absl::flat_hash_map<uint64_t, PastLevel*> by_hash;
    for (size_t index = 0; const Key& key : keys_)
      by_hash[StableHash(key)] = &history.levels[index++];
    int marks = 0;
    sql_ << "SELECT request_id, record FROM count_mark FORCE INDEX (by_time) WHERE time>" << as_of_
         << " AND first_sku<=" << PartsOf(*std::ranges::max_element(keys_))[0]
         << " AND last_sku>=" << PartsOf(*std::ranges::min_element(keys_))[0] << " LIMIT "
         << kMostLaterMarks + 1 << [&](Row& row) {
              ++marks;
              const Key key = ReadKey(KeyKind::kCountMark, row);
              const std::optional<std::string_view> bytes = WithoutChecksum(row.Text());
              stored::CountMark mark;
              if (!bytes || !ParseWhole(*bytes, mark))
                throw DamagedRow("the stored row of " + Describe(key) + " is damaged");
              for (const uint64_t hash : mark.levels()) {
                if (const auto found = by_hash.find(hash); found != by_hash.end())
                  found->second->has_later_mark = true;
              }
            };
    sql_.Run();
    return marks <= kMostLaterMarks;
  }

  Sql& sql_;
  KnownRows& rows_;
  const std::span<const Key> keys_;
  const Time as_of_;
};

// What else could keep a line from being passed over.
void ReadLabels(Sql& sql, KnownRows& rows, const v1::CountRequest& request,
                std::span<const Key> keys, CountHistory& history) {
  std::vector<Key> wanted;
  const auto each_label = [&](auto visit) {
    for (size_t index = 0; PastLevel& level : history.levels) {
      const bool is_dated = !request.lines(static_cast<int>(index)).lot_expiry().empty();
      const auto [sku, warehouse, lot] = PartsOf(keys[index++]);
      if (level.now[kStanding] == Standing::kUnlisted) continue;
      if (lot.empty()) visit(ShelfPageKey(sku, warehouse), level);
      if (is_dated) visit(LotKey(sku, lot), level);
      // Only a SKU without goods can be deleted.
      if (level.now[kFree] == 0) visit(SkuKey(sku), level);
    }
  };
  each_label([&](Key key, PastLevel&) { wanted.push_back(std::move(key)); });
  rows.Select(sql, wanted);
  sql.Run();
  each_label([&](const Key& key, PastLevel& level) {
    if (KindOf(key) == KeyKind::kShelfPage) {
      level.shelf_has_lots = rows.RecordAt(key).bytes || rows.RecordAt(key).damaged;
    } else if (KindOf(key) == KeyKind::kLot) {
      level.lot_expiry = RecordIn<stored::Lot>(rows, key).expiry();
    } else {
      level.sku_is_deleted = RecordIn<stored::Sku>(rows, key).deleted();
    }
  });
}

// Leaves the snapshot open.
CountWithHistory BeginCount(Sql& sql, OldSkus& old_skus, KnownRows& rows,
                            const v1::CountRequest& request) {
  std::vector<Key> keys;
  keys.reserve(request.lines_size());
  for (const v1::CountLine& line : request.lines()) {
    keys.push_back(LevelKey(
        line.sku(), line.warehouse().empty() ? kDefaultWarehouse : line.warehouse(), line.lot()));
  }
  old_skus.Convert(keys);
  CountWithHistory count{
      &request, PastReader(sql << kBeginSnapshot, rows, keys, ToTime(request.as_of())).Read()};
  if (count.past && request.lines_size() >= kLinesForAMark)
    ReadLabels(sql, rows, request, keys, *count.past);
  return count;
}

}  // namespace

CountWithHistory SelectPast(Sql& sql, OldSkus& old_skus, const v1::CountRequest& request) {
  KnownRows rows;
  CountWithHistory count = BeginCount(sql, old_skus, rows, request);
  (sql << "COMMIT").Run();
  return count;
}

UndoWithHistory SelectPast(Sql& sql, const v1::UndoCountRequest& request) {
  KnownRows rows;
  const std::array receipt_key{ReceiptKey("Count", "", request.request_id())};
  rows.Select(sql << kBeginSnapshot, receipt_key);
  sql.Run();
  const auto receipt = RecordIn<stored::Receipt>(rows, receipt_key[0]);
  const auto keys = receipt.counted() | std::views::transform(&stored::CountedLevel::key) |
                    std::ranges::to<std::vector<Key>>();
  UndoWithHistory undo{&request, receipt.counted_size(), CountHistory()};
  if (receipt.count_time() != 0)
    undo.past = PastReader(sql, rows, keys, FromMicros(receipt.count_time())).Read();
  (sql << "COMMIT").Run();
  return undo;
}

Outcome CountOnSnapshot(Sql& sql, OldSkus& old_skus, const v1::CountRequest& request, Time now,
                        Arena& arena) {
  KnownRows rows;
  const CountWithHistory count = BeginCount(sql, old_skus, rows, request);
  const Outcome outcome = rows.Run(sql, &count, now, arena);
  (sql << "COMMIT").Run();
  return outcome;
}

}  // namespace inventoryd
