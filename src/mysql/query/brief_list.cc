// ListStock with `brief`: the rows as they stand, with no rule run on them.
#include "mysql/query/history.h"
#include "mysql/query/lists.h"
#include "mysql/query/page_fill.h"
#include "mysql/rows/layout.h"

namespace inventoryd {
namespace {

// Comparisons pad with spaces, so "red" equals the prefix "red ", which it lacks.
Sql& FromPrefix(Sql& sql, const std::string& prefix) {
  return sql << (prefix.ends_with(' ') ? " AND sku>" : " AND sku>=") << prefix;
}

std::string ListSkuIds(Sql& sql, const v1::ListStockRequest& filter, const Page& page,
                       v1::ListStockResponse& response) {
  PageFill fill(page, *response.mutable_stocks());
  FromPrefix(sql << "SELECT sku FROM sku WHERE NOT deleted AND sku>" << page.after,
             filter.sku_prefix())
      << " ORDER BY sku LIMIT " << page.size + 1 << [&](Row& row) {
           const std::string id(row.Text());
           if (!id.starts_with(filter.sku_prefix())) return;
           if (v1::Stock* listed = fill.Next(id)) listed->set_sku(id);
         };
  sql.Run();
  return fill.Finish();
}

constexpr std::array kBriefSlots{kFree, kFrozen, kUnshipped, kSetAside, kIncoming, kStanding};

struct BriefLevel {
  Key key;
  Counter counter{};
  int64_t last_flow = 0;
};

void RewindBriefly(Sql& sql, Time as_of, std::span<BriefLevel> levels) {
  History history(sql);
  const int64_t last_before = history.LastBefore(as_of);
  LevelNumbers moved;
  for (const BriefLevel& level : levels) {
    if (history.MayHaveMoved(level.last_flow, last_before)) moved[level.key] = 0;
  }
  const std::map<Key, Amounts> past = history.LevelsAt(last_before, std::move(moved));
  for (BriefLevel& level : levels) {
    level.counter[kStanding] = Standing::kUnlisted;
    if (const auto found = past.find(level.key); found != past.end()) {
      const Counter then = CounterOf(found->second);
      for (const Slot slot : kBriefSlots) level.counter[slot] = then[slot];
    }
  }
}

void AddBriefly(const BriefLevel& level, Repeated<v1::Stock>& stocks) {
  // A level that an upgrade has not reached has no standing.
  if (level.counter == Counter{}) return;
  const auto [sku, warehouse, lot] = PartsOf(level.key);
  v1::Stock& stock = *stocks.Add();
  *stock.mutable_sku() = sku;
  v1::Level& shown = *stock.add_levels();
  *shown.mutable_warehouse() = warehouse;
  if (!lot.empty()) *shown.mutable_lot() = lot;
  Show(AmountsOf(level.counter), *shown.mutable_quantities());
}

std::string ListBriefLevels(Sql& sql, const v1::ListStockRequest& filter, const Page& page,
                            v1::ListStockResponse& response) {
  const std::string& prefix = filter.sku_prefix();
  const KeyParts after = PartsOf(page.after);
  // More than one level can have, so that each page gets on.
  const int window = page.size + kMaxUnits;
  std::vector<std::string> skus;
  if (!filter.warehouse().empty()) {
    sql << "SELECT sku FROM shelf FORCE INDEX (by_warehouse) WHERE warehouse="
        << filter.warehouse();
    FromPrefix(sql << " AND sku>=" << after[0], prefix)
        << " ORDER BY sku LIMIT " << std::min<size_t>(window, kMaxInList)
        << [&](Row& row) { skus.emplace_back(row.Text()); };
    sql.Run();
    if (skus.empty()) return "";
  }

  sql << "SELECT sku, warehouse, lot, available - shortfall - moved, frozen, unshipped, set_aside, "
         "incoming, standing, last_flow FROM inventory_batch FORCE INDEX (PRIMARY) WHERE sku>="
      << after[0] << " AND (sku>" << after[0] << " OR warehouse>" << after[1]
      << " OR (warehouse=" << after[1] << " AND lot>" << after[2] << "))";
  skus.empty() ? FromPrefix(sql, prefix)
               : Among(sql << " AND warehouse=" << filter.warehouse() << " AND sku", skus);
  std::vector<BriefLevel> levels;
  int rows = 0;
  sql << " ORDER BY sku, warehouse, lot LIMIT " << window << [&](Row& row) {
    ++rows;
    Key key = ReadKey(KeyKind::kLevel, row);
    if (levels.empty() || levels.back().key != key) levels.push_back({std::move(key)});
    for (const Slot slot : kBriefSlots) levels.back().counter[slot] += row.Int();
    levels.back().last_flow = std::max(levels.back().last_flow, row.Int());
  };
  sql.Run();

  // The last may have more rows.
  if (rows == window) levels.pop_back();
  const bool has_more = rows == window || std::ssize(levels) > page.size ||
                        skus.size() == std::min<size_t>(window, kMaxInList);
  levels.resize(std::min<size_t>(levels.size(), page.size));
  if (filter.has_as_of()) RewindBriefly(sql, ToTime(filter.as_of()), levels);
  for (const BriefLevel& level : levels) {
    if (!PartsOf(level.key)[0].starts_with(prefix)) return "";
    AddBriefly(level, *response.mutable_stocks());
  }
  return has_more && !levels.empty() ? levels.back().key : "";
}

}  // namespace

std::string ListBriefly(Sql& sql, const v1::ListStockRequest& filter, const Page& page,
                        v1::ListStockResponse& response) {
  if (filter.totals_only()) return ListSkuIds(sql, filter, page, response);
  if (!filter.has_as_of()) return ListBriefLevels(sql, filter, page, response);
  std::string cursor = ListBriefLevels(sql << kBeginSnapshot, filter, page, response);
  (sql << "COMMIT").Run();
  return cursor;
}

}  // namespace inventoryd
