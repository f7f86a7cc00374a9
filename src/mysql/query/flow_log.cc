#include "mysql/query/flow_log.h"

namespace inventoryd {
namespace {

constexpr size_t kMostWriteOffs = 1'000;
constexpr int kRowsBetweenChecks = 100'000;

}  // namespace

Amounts ReadOldAmounts(Row& row) {
  Amounts amounts{};
  for (int64_t& amount : std::span(amounts).first(kOldQuantities)) amount = row.Int();
  return amounts;
}

FlowLog::FlowLog(Sql& sql) : sql_(sql) {
  sql_ << "SELECT last_flow_id, last_plain_cursor, old_flows, flow_id, archived_flow, "
       << MicrosOf{"archived_time"} << " FROM flush_state, reconcile_state" << [&](Row& row) {
            for (int64_t* number : {&last_flow_id_, &last_plain_cursor_, &old_flows_, &summed_flow_,
                                    &archived_flow_}) {
              *number = row.Int();
            }
            archived_time_ = row.When();
          };
  sql_.Run();
}

// Times never fall, so a search by id spares an index.
int64_t FlowLog::LastBefore(Time time, int64_t most) {
  int64_t low = 0;
  for (int64_t high = most; low < high;) {
    // It is mostly the last.
    const int64_t middle = high == most ? high : low + (high - low + 1) / 2;
    sql_ << "SELECT time<" << time << " FROM "
         << (middle <= old_flows_ ? "old_inventory_log" : "flow") << " WHERE flow_id>=" << middle
         << " ORDER BY flow_id LIMIT 1";
    if (RunForNumber(sql_) != 0) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

void FlowLog::AddSums(std::span<const std::string> skus, int64_t flow_id, LevelSums& sums,
                      bool checkpoint, const std::function<void()>& check) {
  std::vector<int64_t> levels;
  absl::flat_hash_map<int64_t, Key> keys;
  InChunks(skus, [&](std::span<const std::string> ids) {
    Among(sql_ << "SELECT level, sku, warehouse, lot FROM level FORCE INDEX (by_ids) WHERE "
                  "warehouse<>'' AND sku",
          ids);
    sql_ << [&](Row& row) {
      levels.push_back(row.Int());
      keys[levels.back()] = ReadKey(KeyKind::kLevel, row);
    };
    if (flow_id >= old_flows_) return;
    sql_ << "SELECT sku, warehouse, lot, " << kOldDeltas
         << " FROM old_inventory_log FORCE INDEX (by_sku) WHERE flow_id>" << flow_id
         << " AND warehouse<>'' AND sku";
    Among(sql_, ids) << [&](Row& row) {
      Counter& sum = sums[ReadKey(KeyKind::kLevel, row)];
      sum += CounterOf(ReadOldAmounts(row));
    };
  });
  sql_.Run();

  absl::flat_hash_map<int64_t, Amounts> by_level;
  int64_t rows = 0;
  const auto add = [&](Row& row) {
    Amounts& sum = by_level[row.Int()];
    sum += UnpackAmounts(row.Text()).delta;
    if (++rows % kRowsBetweenChecks == 0) check();
  };
  std::ranges::sort(levels);
  InChunks(levels, [&](std::span<const int64_t> some) {
    sql_ << "SELECT level, amounts FROM flow FORCE INDEX (by_level) WHERE flow_id>"
         << std::max(flow_id, old_flows_) << " AND flow_id<=" << last_flow_id_ << " AND level";
    Among(sql_, some) << add;
    if (checkpoint) Among(sql_ << "SELECT level, amounts FROM level_sum WHERE level", some) << add;
    sql_.Run();
  });
  for (const auto& [level, sum] : by_level) sums[keys.at(level)] += CounterOf(sum);
}

void FlowLog::SelectPast(std::string_view key, int64_t level, int64_t flow_id, PastOfLevel& past) {
  const auto add_counted = [&past](Row& row) { past.counted_since += row.Int(); };
  if (old_flows_ > 0) {
    const auto from_old = [&]() -> Sql& {
      const KeyParts ids = PartsOf(key);
      return sql_ << " FROM old_inventory_log FORCE INDEX (by_sku) WHERE sku=" << ids[0]
                  << " AND warehouse=" << ids[1] << " AND lot=" << ids[2];
    };
    sql_ << "SELECT " << kOldAfters;
    from_old() << " AND flow_id<=" << flow_id << " ORDER BY flow_id DESC LIMIT 1"
               << [&past](Row& row) {
                    past.then = CounterOf(ReadOldAmounts(row));
                    past.existed = true;
                  };
    sql_ << "SELECT SUM(delta_available - delta_shortfall)";
    from_old() << " AND kind='count' AND flow_id>" << flow_id << add_counted;
  }
  if (level == 0) return;
  sql_ << "SELECT amounts FROM flow FORCE INDEX (by_level) WHERE level=" << level << " AND flow_id>"
       << old_flows_ << " AND flow_id<=" << flow_id << " ORDER BY flow_id DESC LIMIT 1"
       << [&past](Row& row) {
            past.then = CounterOf(UnpackAmounts(row.Text()).after);
            past.existed = true;
          };
  sql_ << "SELECT kind, difference, free_after FROM level_count WHERE level=" << level
       << " AND flow_id>" << std::max(flow_id, old_flows_) << " ORDER BY flow_id"
       << [&past](Row& row) {
            const int64_t kind = row.Int();
            const int64_t difference = row.Int();
            if (kind == stored::FLOW_KIND_COUNT) past.counted_since += difference;
            if (kind == stored::FLOW_KIND_FOUND) past.found += difference;
            // Any more are booked twice, which sells too little until the next count.
            if (kind == stored::FLOW_KIND_WRITE_OFF && past.write_offs.size() < kMostWriteOffs)
              past.write_offs.push_back({-difference, row.Int() - past.counted_since});
          };
}

}  // namespace inventoryd
