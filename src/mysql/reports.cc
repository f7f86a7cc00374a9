#include <algorithm>

#include "domain/catalog.h"
#include "mysql/rows.h"
#include "mysql/stores.h"

namespace inventoryd {
namespace {

constexpr size_t kPageBytes = 1'500'000;
constexpr int kSkusAtOnce = 100;
// Where filters are combined, one index finds the rows and the others sift them; this bounds that.
constexpr int kMaxSiftRounds = 20;

// Fills a page up to its size and its bytes, and remembers where the next one starts.
template <class Item>
class PageFill {
 public:
  PageFill(const Page& page, Repeated<Item>& items)
      : size_(page.size), items_(items), cursor_(page.after) {}

  // Null once the page is full; the row that asked then shows that there is more.
  Item* Next(std::string cursor) {
    if (!items_.empty() && measured_ < items_.size()) bytes_ += items_[measured_++].ByteSizeLong();
    more_ = more_ || items_.size() >= size_ || bytes_ >= kPageBytes;
    if (more_) return nullptr;
    cursor_ = std::move(cursor);
    return items_.Add();
  }
  void Skip(std::string cursor) {
    if (!more_) cursor_ = std::move(cursor);
  }
  bool full() const { return more_; }
  const std::string& cursor() const { return cursor_; }
  std::string NextCursor() const { return more_ ? cursor_ : ""; }

 private:
  const int size_;
  Repeated<Item>& items_;
  std::string cursor_;
  int measured_ = 0;
  size_t bytes_ = 0;
  bool more_ = false;
};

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

// The id of the last flow before `time`. Times never fall, so a search by id spares an index.
int64_t LastFlowBefore(Sql& sql, Time time) {
  int64_t low = 0;
  int64_t high = 0;
  (sql << "SELECT MAX(flow_id) FROM inventory_log" << [&](Row& row) { high = row.Int(); }).Run();
  while (low < high) {
    const int64_t middle = low + (high - low + 1) / 2;
    bool before = false;
    sql << "SELECT time<" << time << " FROM inventory_log WHERE flow_id>=" << middle
        << " ORDER BY flow_id LIMIT 1" << [&](Row& row) { before = row.Int() != 0; };
    sql.Run();
    if (before) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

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

class MysqlReports : public Reports {
 public:
  explicit MysqlReports(std::shared_ptr<MysqlPool> pool) : pool_(std::move(pool)) {}

  std::string List(const v1::ListFlowsRequest& filter, const Page& page,
                   v1::ListFlowsResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    Sql sql(*connection);
    int64_t low = filter.has_start_time() ? LastFlowBefore(sql, ToTime(filter.start_time())) : 0;
    int64_t high = filter.has_end_time() ? LastFlowBefore(sql, ToTime(filter.end_time()))
                                         : std::numeric_limits<int64_t>::max();
    if (!page.after.empty() && filter.newest_first())
      high = std::min(high, NumberIn(page.after) - 1);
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
    sql << " ORDER BY flow_id" << (filter.newest_first() ? " DESC" : "") << " LIMIT "
        << page.size + 1 << [&](Row& row) {
             v1::Flow* flow = fill.Next(std::string(row.Text()));
             if (flow == nullptr) return;
             flow->set_flow_id(fill.cursor());
             ReadFlow(row, *flow);
           };
    sql.Run();
    return fill.NextCursor();
  }

  std::string List(const v1::ListStockRequest& filter, const Page& page,
                   v1::ListStockResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    Sql sql(*connection);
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
    return fill.NextCursor();
  }

  std::string List(const v1::ListReservationsRequest& filter, const Page& page,
                   v1::ListReservationsResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    Sql sql(*connection);
    PageFill fill(page, *response.mutable_reservations());
    for (int round = 0, limit = page.size + 1; round < kMaxSiftRounds; ++round, limit = 1'000) {
      int rows = 0;
      const bool by_time = SelectReservations(sql, filter, fill.cursor());
      sql << " LIMIT " << limit << [&](Row& row) {
        ++rows;
        if (fill.full()) return;
        auto hold = ParseListed<stored::Hold>(KeyKind::kHold, row);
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
      if (fill.full() || rows < limit) return fill.NextCursor();
    }
    return fill.cursor();
  }

  std::string List(const v1::ListTransfersRequest& filter, const Page& page,
                   v1::ListTransfersResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    Sql sql(*connection);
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
      auto shipment = ParseListed<stored::Shipment>(KeyKind::kShipment, row);
      v1::Transfer* transfer =
          fill.Next(filter.overdue() ? TimeAndSerialOf(row) : std::string(row.Text()));
      if (transfer != nullptr) *transfer = std::move(*shipment.mutable_transfer());
    };
    sql.Run();
    return fill.NextCursor();
  }

  std::string List(const v1::ListWarehousesRequest& /*filter*/, const Page& page,
                   v1::ListWarehousesResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    stored::Warehouses all;
    Sql sql(*connection);
    SelectWarehouses(sql, all);
    sql.Run();
    PageFill fill(page, *response.mutable_warehouses());
    for (const v1::Warehouse& warehouse : all.warehouses()) {
      if (warehouse.warehouse() <= page.after) continue;
      if (v1::Warehouse* listed = fill.Next(warehouse.warehouse())) *listed = warehouse;
    }
    return fill.NextCursor();
  }

  bool ReadBuckets(const std::string& sku, v1::GetBucketsResponse& response) override {
    const MysqlPool::Lease connection = pool_->Take();
    Head head;
    SkuRowsById skus;
    const SkuRows& rows = skus[sku];
    Sql sql(*connection);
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

  std::optional<TextMap<PastLevel>> ReadPast(const v1::CountRequest& request, Time as_of) override {
    const MysqlPool::Lease connection = pool_->Take();
    SkuRowsById skus;
    for (const v1::CountLine& line : request.lines()) skus[line.sku()];
    std::vector<std::string> ids;
    for (const auto& [id, rows] : skus) ids.push_back(id);
    Sql sql(*connection);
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

 private:
  const std::shared_ptr<MysqlPool> pool_;
};

}  // namespace

std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlPool> pool) {
  return std::make_unique<MysqlReports>(std::move(pool));
}

}  // namespace inventoryd
