// Stock and warehouses.
#include "domain/catalog/warehouses.h"
#include "domain/operation.h"
#include "mysql/journal/heads.h"
#include "mysql/query/lists.h"
#include "mysql/query/page_fill.h"
#include "mysql/rows/known_rows.h"

namespace inventoryd {
namespace {

// About what fills a page.
constexpr int64_t kLevelsAtOnce = 10'000;
constexpr int64_t kLevelsOfAKit = 2'000;  // A guess at those of its parts.
// A search for lots by date doubles its window of levels from the first to the second.
constexpr int64_t kFirstSearchedLevels = 2'000;
constexpr int64_t kMostSearchedLevels = 256'000;

struct ListedSku {
  std::string id;
  int64_t levels;
};

std::vector<ListedSku> SelectSkuIds(Sql& sql, const v1::ListStockRequest& filter,
                                    const Page& page) {
  if (filter.warehouse().empty() && filter.totals_only()) {
    sql << "SELECT sku, IF(is_kit, " << kLevelsOfAKit << ", 1) FROM sku WHERE NOT deleted AND ";
  } else if (filter.warehouse().empty()) {
    sql << "SELECT sku, IF(is_kit, " << kLevelsOfAKit
        << ", (SELECT SUM(listed) FROM sku_total t WHERE t.sku=s.sku)) FROM sku s WHERE "
           "NOT deleted AND ";
  } else {
    sql << "SELECT sku, 20 FROM shelf FORCE INDEX (by_warehouse) WHERE warehouse="
        << filter.warehouse()
        << " AND NOT (SELECT deleted FROM warehouse WHERE warehouse=" << filter.warehouse()
        << ") AND NOT (SELECT deleted FROM sku WHERE sku.sku=shelf.sku) AND ";
  }
  // Comparisons pad with spaces, so "red" equals the prefix "red ", which it lacks.
  const std::string& prefix = filter.sku_prefix();
  std::vector<ListedSku> skus;
  sql << "sku>" << page.after << (prefix.ends_with(' ') ? " AND sku>" : " AND sku>=") << prefix
      << " ORDER BY sku LIMIT " << page.size + 1 << [&](Row& row) {
           const std::string_view id = row.Text();
           // A SKU that is still to be converted has no totals.
           if (id.starts_with(prefix))
             skus.push_back({std::string(id), row.IsNull() ? 100 : row.Int()});
         };
  sql.Run();
  return skus;
}

// `passed` is set if the search ended at its bound, to the last SKU that it has passed.
std::vector<ListedSku> SelectExpiring(Sql& sql, const v1::ListStockRequest& filter,
                                      const Page& page, std::string& passed) {
  const std::string& prefix = filter.sku_prefix();
  std::vector<ListedSku> skus;
  passed = page.after;
  for (int64_t window = kFirstSearchedLevels; window <= kMostSearchedLevels; window *= 2) {
    const auto from = [&, after = std::exchange(passed, {})]() -> Sql& {
      return sql << " FROM inventory_batch FORCE INDEX (PRIMARY) WHERE sku>" << after
                 << " AND sku>=" << prefix;
    };
    sql << "SELECT sku";
    (from() << " ORDER BY sku LIMIT " << window << ",1" << [&](Row& row) {
      passed = row.Text();
    }).Run();
    sql << "SELECT sku, COUNT(*)";
    from() << " AND lot_expiry<" << filter.expires_before() << " AND (FALSE";
    for (const Quantity& it : kQuantities) {
      if (it.slot != kSold) sql << " OR " << it.name << "<>0";
    }
    sql << " OR moved<>0)";
    if (!passed.empty()) sql << " AND sku<=" << passed;
    if (!filter.warehouse().empty()) sql << " AND warehouse=" << filter.warehouse();
    sql << " GROUP BY sku ORDER BY sku LIMIT " << page.size + 1 << [&](Row& row) {
      const std::string_view id = row.Text();
      // Its other levels are read as well.
      if (id.starts_with(prefix))
        skus.push_back({std::string(id), std::max<int64_t>(row.Int(), kLevelsAtOnce / 10)});
    };
    sql.Run();
    if (!passed.starts_with(prefix)) passed.clear();
    if (std::ssize(skus) > page.size) passed = skus.back().id;
    if (passed.empty() || std::ssize(skus) > page.size) break;
  }
  return skus;
}

// Returns whether any is left.
bool KeepExpiring(const v1::ListStockRequest& filter, v1::Stock& stock) {
  Amounts sums{};
  int64_t sellable = 0;
  Repeated<v1::Level> kept;
  for (const v1::Level& level : stock.levels()) {
    const v1::Quantities& has = level.quantities();
    const int64_t on_hand =
        has.available() - has.shortfall() + has.frozen() + has.unshipped() + has.set_aside();
    if (level.lot_expiry().empty() || level.lot_expiry() >= filter.expires_before() ||
        on_hand + has.incoming() == 0)
      continue;
    for (size_t index = 0; const Quantity& it : kQuantities) sums[index++] += (has.*it.get)();
    sellable += has.sellable();
    *kept.Add() = level;
  }
  Show(sums, *stock.mutable_total());
  stock.mutable_total()->set_sellable(sellable);
  stock.clear_levels();
  if (!filter.totals_only()) *stock.mutable_levels() = kept;
  return !kept.empty();
}

// The rule of GetStock, on one snapshot.
v1::GetStockResponse& ReadStock(Sql& sql, const v1::GetStockRequest& request, bool are_adjacent,
                                Time now, Arena& arena) {
  KnownRows rows;
  sql << kBeginSnapshot;
  if (are_adjacent && request.warehouses().empty() && !request.totals_only())
    rows.SelectSkus(sql, request.skus(0), *request.skus().rbegin());
  sql.Run();
  const Outcome outcome = rows.Run(sql, &request, now, arena);
  (sql << "COMMIT").Run();
  if (const v1::Refusal* refusal = outcome.refusal) {
    if (refusal->reason() == v1::REASON_DAMAGED_DATA) throw DamagedRow(refusal->message());
    throw MysqlError(refusal->message());
  }
  return static_cast<v1::GetStockResponse&>(*outcome.value);
}

}  // namespace

std::string ListStock(Sql& sql, OldSkus& old_skus, const v1::ListStockRequest& filter,
                      const Page& page, v1::ListStockResponse& response) {
  const bool by_date = !filter.expires_before().empty();
  std::string passed;
  const std::vector<ListedSku> skus =
      by_date ? SelectExpiring(sql, filter, page, passed) : SelectSkuIds(sql, filter, page);
  PageFill fill(page, *response.mutable_stocks());
  for (auto next = skus.begin(); next != skus.end() && !fill.full();) {
    v1::GetStockRequest request;
    if (!filter.warehouse().empty()) request.add_warehouses(filter.warehouse());
    request.set_totals_only(filter.totals_only() && !by_date);
    std::vector<Key> keys;
    for (int64_t levels = 0;
         next != skus.end() && (levels == 0 || levels + next->levels <= kLevelsAtOnce); ++next) {
      levels += std::max<int64_t>(next->levels, 1);
      request.add_skus(next->id);
      keys.push_back(SkuKey(next->id));
    }
    old_skus.Convert(keys);
    Arena arena;
    for (v1::Stock& stock : *ReadStock(sql, request, !by_date, page.now, arena).mutable_stocks()) {
      if (by_date && !KeepExpiring(filter, stock)) continue;
      if (v1::Stock* listed = fill.Next(stock.sku())) *listed = stock;
    }
  }
  const std::string cursor = fill.Finish();
  return cursor.empty() ? passed : cursor;
}

std::string ListWarehouses(Sql& sql, const Page& page, v1::ListWarehousesResponse& response) {
  PageFill fill(page, *response.mutable_warehouses());
  sql << "SELECT warehouse, " << kWarehouseColumns
      << " FROM warehouse WHERE NOT deleted AND warehouse>" << page.after << " ORDER BY 1 LIMIT "
      << page.size + 1 << [&](Row& row) {
           if (v1::Warehouse* listed = fill.Next(std::string(row.Text())))
             ReadWarehouse(row, *listed);
         };
  sql.Run();
  return fill.Finish();
}

bool SelectBuckets(Sql& sql, const std::string& sku, v1::GetBucketsResponse& response) {
  Head head;
  SelectHead(sql << kBeginSnapshot, 0, head);
  const bool exists =
      RunForNumber(sql << "SELECT 1 FROM shelf WHERE sku=" << sku << " LIMIT 1") != 0;
  for (int unit = 0; unit < head.units; ++unit) response.add_buckets()->set_unit(unit);
  sql << "SELECT bucket, SUM(GREATEST(free, 0)), SUM(borrowed) FROM (SELECT unit % " << head.units
      << " AS bucket, SUM(available - shortfall"
      << (head.units == 1 ? " - moved) AS free, 0" : ") AS free, SUM(moved)")
      << " AS borrowed FROM inventory_batch WHERE sku=" << sku
      << " GROUP BY warehouse, lot, bucket) AS buckets GROUP BY bucket" << [&](Row& row) {
           v1::Bucket& bucket = *response.mutable_buckets(row.Small());
           bucket.set_available(row.Int());
           response.set_moving(response.moving() - row.Int());
         };
  (sql << "COMMIT").Run();

  int64_t fullest = 0;
  int64_t total = 0;
  for (const v1::Bucket& bucket : response.buckets()) {
    fullest = std::max(fullest, bucket.available());
    total += bucket.available();
  }
  if (total > 0)
    response.set_skew(static_cast<double>(fullest) * head.units / static_cast<double>(total));
  return exists;
}

Reports::StockFound SelectStocked(Sql& sql, const std::string& warehouse,
                                  Steady::time_point deadline) {
  Reports::StockFound found{.flow_id = RunForNumber(sql << "SELECT last_flow_id FROM flush_state")};
  found.warehouse_exists =
      RunForNumber(sql << "SELECT NOT deleted FROM warehouse WHERE warehouse=" << warehouse) != 0;
  if (!found.warehouse_exists) return found;
  std::string last;
  for (int64_t rows = kLevelsAtOnce; rows == kLevelsAtOnce && found.sku.empty(); sql.Run()) {
    if (Steady::now() > deadline) throw MysqlError("the warehouse could not be searched in time");
    rows = 0;
    sql << "SELECT sku, FALSE";
    for (const Quantity& it : kQuantities) {
      if (it.slot != kSold) sql << " OR " << it.name << "<>0";
    }
    sql << " FROM inventory WHERE warehouse=" << warehouse << " AND sku>" << last
        << " ORDER BY sku LIMIT " << kLevelsAtOnce << [&](Row& row) {
             ++rows;
             last = row.Text();
             if (row.Int() != 0 && found.sku.empty()) found.sku = last;
           };
  }
  return found;
}

}  // namespace inventoryd
