#include "mysql/query/history.h"

#include <ranges>

#include "store/reports.h"

namespace inventoryd {

History::History(Sql& sql) : sql_(sql), log_(sql) {
  if (log_.old_flows() > 0)
    throw MysqlError("the upgrade is still moving flows: see the daemons' logs");
}

int64_t History::LastBefore(Time time) {
  if (archived_flow() == 0 || time > log_.archived_time())
    return std::max(log_.LastBefore(time), archived_flow());

  const int64_t oldest =
      RunForNumber(sql_ << "SELECT COALESCE(MIN(flow_id), 0) FROM inventory_log_archive");
  const auto is_before = [&](int64_t flow_id) {
    return RunForNumber(sql_ << "SELECT time<" << time
                             << " FROM inventory_log_archive WHERE flow_id>=" << flow_id
                             << " ORDER BY flow_id LIMIT 1") != 0;
  };
  if (oldest != 1 && !is_before(oldest)) {
    throw StaleCursor(
        "flows of that time have been deleted from inventory_log_archive: load them again");
  }
  // Times never fall.
  const auto ids = std::views::iota(oldest, std::max(oldest, archived_flow() + 1));
  return oldest - 1 +
         static_cast<int64_t>(std::ranges::partition_point(ids, is_before) - ids.begin());
}

// A level's next flow tells what it held before, so no earlier one is needed.
std::map<Key, Amounts> History::LevelsAt(int64_t flow_id, LevelNumbers levels) {
  SelectLevelNumbers(sql_, levels);
  sql_.Run();
  std::string amounts_before;
  for (const Quantity& quantity : kQuantities) {
    amounts_before +=
        std::format("{1}after_{0}-delta_{0}", quantity.name, amounts_before.empty() ? "" : ",");
  }
  std::map<Key, Amounts> past;
  if (flow_id < archived_flow()) {
    for (const auto& [key, level] : levels) {
      const auto [sku, warehouse, lot] = PartsOf(key);
      sql_ << "SELECT " << amounts_before.c_str()
           << " FROM inventory_log_archive FORCE INDEX (by_level) WHERE sku=" << sku
           << " AND warehouse=" << warehouse << " AND lot=" << lot << " AND flow_id>" << flow_id
           << " ORDER BY flow_id LIMIT 1" << [&past, &key = key](Row& row) {
                for (int64_t& amount : past[key]) amount = row.Int();
              };
    }
    sql_.Run();
  }
  for (const auto& [key, level] : levels) {
    if (level == 0 || past.contains(key)) continue;
    sql_ << "SELECT amounts FROM flow FORCE INDEX (by_level) WHERE level=" << level
         << " AND flow_id>" << std::max(flow_id, archived_flow())
         << " AND flow_id<=" << log_.last_flow_id() << " ORDER BY flow_id LIMIT 1"
         << [&past, &key = key](Row& row) {
              const FlowAmounts next = UnpackAmounts(row.Text());
              past[key] = next.after - next.delta;
            };
  }
  sql_.Run();
  return past;
}

}  // namespace inventoryd
