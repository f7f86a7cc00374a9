#include <algorithm>

#include "domain/catalog/catalog.h"
#include "mysql/query/flow_queries.h"
#include "mysql/query/page_fill.h"
#include "mysql/stores.h"

namespace inventoryd {
namespace {

constexpr int kSkusAtOnce = 100;
// Where filters are combined, one index finds the rows and the others sift them; this bounds that.
constexpr int kMaxSiftRounds = 20;

bool Matches(const v1::ListReservationsRequest& filter, const v1::Reservation& reservation) {
  const auto has = [&](const v1::Allocation& it) {
    return it.sku() == filter.sku() &&
           (filter.lot().empty() || (it.lot() == filter.lot() && it.frozen() + it.sold() > 0));
  };
  const auto& allocations = reservation.allocations();
  return (filter.state() == 0 || filter.state() == reservation.state()) &&
         (filter.sku().empty() || std::any_of(allocations.begin(), allocations.end(), has));
}

// Selects id, record and cursor through the index that narrows the list most. Returns whether the
// cursor is a time and a serial.
bool SelectReservations(Sql& sql, const v1::ListReservationsRequest& filter,
                        const std::string& after) {
  sql << "SELECT r.reservation_id, r.record, ";
  if (!filter.order_id().empty()) {
    sql << "serial FROM reservation r FORCE INDEX (by_order) WHERE order_id=" << filter.order_id()
        << " AND serial>" << NumberIn(after) << " ORDER BY serial";
  } else if (!filter.lot().empty()) {
    sql << "l.reservation_id FROM reservation_lot l STRAIGHT_JOIN reservation r ON "
        << "r.reservation_id=l.reservation_id WHERE sku=" << filter.sku()
        << " AND lot=" << filter.lot() << " AND l.reservation_id>" << after
        << " ORDER BY l.reservation_id";
  } else if (!filter.sku().empty()) {
    // A reservation has one run of "freeze" flows for each of its SKUs.
    sql << "flow_id FROM inventory_log FORCE INDEX (by_sku) STRAIGHT_JOIN reservation r ON "
        << "r.reservation_id=reference WHERE sku=" << filter.sku() << " AND flow_id>"
        << NumberIn(after) << " AND kind='freeze' ORDER BY flow_id";
  } else if (filter.state() != 0) {
    sql << MicrosOf{"expire_time"} << ", serial FROM reservation r FORCE INDEX (by_state) "
        << "WHERE state=" << static_cast<int>(filter.state());
    AfterTimeAndSerial(sql, "expire_time", after);
    return true;
  } else {
    sql << "serial FROM reservation r WHERE serial>" << NumberIn(after) << " ORDER BY serial";
  }
  return false;
}

template <class Record>
Record ParseListed(KeyKind kind, Row& row) {
  const std::string_view id = row.Text();
  Record record;
  if (!ParseRecord(row.Text(), record)) {
    throw DamagedRow("the stored row of " + Describe(MakeKey(kind, id)) + " is damaged");
  }
  return record;
}

std::string ListStock(Sql& sql, const v1::ListStockRequest& filter, const Page& page,
                      v1::ListStockResponse& response) {
  if (filter.warehouse().empty()) {
    sql << "SELECT sku FROM sku WHERE ";
  } else {
    sql << "SELECT sku FROM inventory FORCE INDEX (by_warehouse) WHERE warehouse="
        << filter.warehouse() << " AND ";
  }
  std::vector<std::string> ids;
  sql << "sku>" << page.after << " AND sku>=" << filter.sku_prefix() << " ORDER BY sku LIMIT "
      << page.size + 1 << [&](Row& row) {
           const std::string_view id = row.Text();
           if (id.starts_with(filter.sku_prefix())) ids.emplace_back(id);
         };
  sql.Run();
  PageFill fill(page, *response.mutable_stocks());
  const Moment now(page.now);
  for (size_t start = 0; start < ids.size() && !fill.full(); start += kSkusAtOnce) {
    const auto chunk =
        std::span(ids).subspan(start, std::min<size_t>(kSkusAtOnce, ids.size() - start));
    SkuRowsById skus;
    stored::Warehouses warehouses;
    for (const std::string& id : chunk) skus[id];
    SelectSkus(sql << kBeginSnapshot, skus,
               filter.warehouse().empty() ? Spread::kAdjacent : Spread::kScattered);
    SelectWarehouses(sql, warehouses);
    (sql << "COMMIT").Run();
    for (const std::string& id : chunk) {
      v1::Stock* stock = fill.Next(id);
      if (stock == nullptr) break;
      SkuRows& rows = skus[id];
      stored::Sku sku;
      if (!rows.Parse(sku)) throw DamagedRow("the stored row of SKU " + id + " is damaged");
      stock->set_sku(id);
      const auto read = [&](const Key& level) { return rows.levels[level].Total(); };
      DescribeStock(sku, warehouses, now, read, filter.warehouse(), stock);
    }
  }
  return fill.Finish();
}

std::string ListReservations(Sql& sql, const v1::ListReservationsRequest& filter, const Page& page,
                             v1::ListReservationsResponse& response) {
  PageFill fill(page, *response.mutable_reservations());
  for (int round = 0, limit = page.size + 1; round < kMaxSiftRounds; ++round, limit = 1'000) {
    int rows = 0;
    const bool by_time = SelectReservations(sql, filter, fill.cursor());
    sql << " LIMIT " << limit << [&](Row& row) {
      ++rows;
      if (fill.full()) return;
      auto hold = ParseListed<stored::Reservation>(KeyKind::kReservation, row);
      std::string cursor = by_time ? TimeAndSerialOf(row) : std::string(row.Text());
      const auto& listed = response.reservations();
      // A run of flows gives its reservation once for each level.
      const bool repeated = !listed.empty() && listed.rbegin()->reservation_id() ==
                                                   hold.reservation().reservation_id();
      if (repeated || !Matches(filter, hold.reservation())) {
        fill.Skip(std::move(cursor));
      } else if (v1::Reservation* reservation = fill.Next(std::move(cursor))) {
        *reservation = std::move(*hold.mutable_reservation());
      }
    };
    sql.Run();
    if (fill.full() || rows < limit) return fill.Finish();
  }
  fill.Finish();
  return fill.cursor();
}

std::string ListTransfers(Sql& sql, const v1::ListTransfersRequest& filter, const Page& page,
                          v1::ListTransfersResponse& response) {
  const auto select = [&](const char* index, const char* end) {
    sql << "(SELECT transfer_id, record, ";
    if (filter.overdue()) sql << MicrosOf{"overdue_time"} << ", ";
    sql << "serial FROM transfer FORCE INDEX (" << index << ") WHERE TRUE";
    if (filter.state() != 0) sql << " AND state=" << static_cast<int>(filter.state());
    if (end != nullptr) {
      sql << " AND " << end << "=" << filter.warehouse();
    } else if (!filter.warehouse().empty()) {
      sql << " AND " << filter.warehouse() << " IN (from_warehouse, to_warehouse)";
    }
    if (filter.overdue()) {
      AfterTimeAndSerial(sql << " AND overdue_time<" << page.now, "overdue_time", page.after);
    } else {
      sql << " AND serial>" << NumberIn(page.after) << " ORDER BY serial";
    }
    sql << " LIMIT " << page.size + 1 << ")";
  };
  if (filter.overdue()) {
    select("by_overdue_time", nullptr);
  } else if (filter.state() != 0 || filter.warehouse().empty()) {
    select(filter.state() != 0 ? "by_state" : "PRIMARY", nullptr);
  } else {
    select("by_source", "from_warehouse");
    sql << " UNION ALL ";
    select("by_destination", "to_warehouse");
    sql << " ORDER BY serial LIMIT " << page.size + 1;
  }
  PageFill fill(page, *response.mutable_transfers());
  sql << [&](Row& row) {
    auto shipment = ParseListed<stored::Transfer>(KeyKind::kTransfer, row);
    v1::Transfer* transfer =
        fill.Next(filter.overdue() ? TimeAndSerialOf(row) : std::string(row.Text()));
    if (transfer != nullptr) *transfer = std::move(*shipment.mutable_transfer());
  };
  sql.Run();
  return fill.Finish();
}

std::string ListWarehouses(Sql& sql, const Page& page, v1::ListWarehousesResponse& response) {
  stored::Warehouses all;
  SelectWarehouses(sql, all);
  sql.Run();
  PageFill fill(page, *response.mutable_warehouses());
  for (const v1::Warehouse& warehouse : all.warehouses()) {
    if (warehouse.warehouse() <= page.after) continue;
    if (v1::Warehouse* listed = fill.Next(warehouse.warehouse())) *listed = warehouse;
  }
  return fill.Finish();
}

bool SelectBuckets(Sql& sql, const std::string& sku, v1::GetBucketsResponse& response) {
  Head head;
  SkuRowsById skus;
  const SkuRows& rows = skus[sku];
  SelectHead(sql << kBeginSnapshot, 0, head);
  SelectSkus(sql, skus);
  (sql << "COMMIT").Run();
  int64_t fullest = 0;
  int64_t total = 0;
  for (int unit = 0; unit < head.units; ++unit) {
    v1::Bucket& bucket = *response.add_buckets();
    bucket.set_unit(unit);
    for (const auto& [key, buckets] : rows.levels) {
      const Counter counter = buckets.In(head.ScopeOf(unit), key);
      bucket.set_available(bucket.available() + Available(counter));
      response.set_moving(response.moving() - counter[kMoved]);
    }
    fullest = std::max(fullest, bucket.available());
    total += bucket.available();
  }
  if (total > 0) {
    response.set_skew(static_cast<double>(fullest) * head.units / static_cast<double>(total));
  }
  return !rows.levels.empty();
}

std::optional<TextMap<PastLevel>> SelectPast(Sql& sql, const v1::CountRequest& request,
                                             Time as_of) {
  SkuRowsById skus;
  for (const v1::CountLine& line : request.lines()) skus[line.sku()];
  std::vector<std::string> ids;
  for (const auto& [id, rows] : skus) ids.push_back(id);
  (sql << kBeginSnapshot).Run();
  const int64_t last_before = LastFlowBefore(sql, as_of + std::chrono::microseconds(1));
  bool archived = false;
  sql << "SELECT kind='archive' FROM inventory_log WHERE flow_id>" << last_before
      << " ORDER BY flow_id LIMIT 1" << [&](Row& row) { archived = row.Int() != 0; };
  LevelSums since;
  SelectSkus(sql, skus);
  SelectFlowSums(sql, ids, last_before, since, Spread::kScattered, " AND kind<>'count'");
  (sql << "COMMIT").Run();
  if (archived) return std::nullopt;
  TextMap<PastLevel> past;
  for (auto& [id, rows] : skus) {
    stored::Sku sku;
    if (!rows.Parse(sku)) continue;
    for (const stored::SkuLevel& level : sku.levels()) {
      const Key key = LevelKey(id, level.warehouse(), level.lot());
      const Counter now = rows.levels[key].Total();
      const Counter& moved = since[key];
      past[key] = {
          now[kFree] + now[kFrozen] - moved[kFree] - moved[kFrozen] - level.counted_difference(),
          now[kUnshipped] - moved[kUnshipped]};
    }
  }
  return past;
}

class MysqlReports : public Reports {
 public:
  explicit MysqlReports(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  std::string List(const v1::ListFlowsRequest& filter, const Page& page,
                   v1::ListFlowsResponse& response) override {
    return Durably([&](Sql& sql) { return ListFlows(sql, filter, page, response); });
  }

  std::string List(const v1::ListStockRequest& filter, const Page& page,
                   v1::ListStockResponse& response) override {
    return Durably([&](Sql& sql) { return ListStock(sql, filter, page, response); });
  }

  std::string List(const v1::ListReservationsRequest& filter, const Page& page,
                   v1::ListReservationsResponse& response) override {
    return Durably([&](Sql& sql) { return ListReservations(sql, filter, page, response); });
  }

  std::string List(const v1::ListTransfersRequest& filter, const Page& page,
                   v1::ListTransfersResponse& response) override {
    return Durably([&](Sql& sql) { return ListTransfers(sql, filter, page, response); });
  }

  std::string List(const v1::ListWarehousesRequest& /*filter*/, const Page& page,
                   v1::ListWarehousesResponse& response) override {
    return Durably([&](Sql& sql) { return ListWarehouses(sql, page, response); });
  }

  FeedCursor ReadFeed(const FeedStart& start, Repeated<v1::Flow>& flows) override {
    const auto read = [&](Sql& sql) {
      try {
        return SelectFeed(sql, start, flows);
      } catch (const StaleCursor&) {
        site_->SecureTables(sql, Need::kCurrent);
        throw;
      }
    };
    const auto* end = std::get_if<FeedEnd>(&start);
    return Durably(read,
                   end != nullptr && *end == FeedEnd::kLast ? Need::kCurrent : Need::kDurable);
  }

  bool ReadBuckets(const std::string& sku, v1::GetBucketsResponse& response) override {
    return Durably([&](Sql& sql) { return SelectBuckets(sql, sku, response); });
  }

  std::optional<TextMap<PastLevel>> ReadPast(const v1::CountRequest& request, Time as_of) override {
    return Durably([&](Sql& sql) { return SelectPast(sql, request, as_of); }, Need::kCurrent);
  }

 private:
  using Need = MysqlSite::Need;

  template <class Read>
  std::invoke_result_t<Read, Sql&> Durably(Read read, Need need = Need::kDurable) {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    auto result = read(sql);
    site_->SecureTables(sql, need);
    return result;
  }

  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlReports>(std::move(site));
}

}  // namespace inventoryd
