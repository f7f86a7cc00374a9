#include "mysql/rows/layout.h"

#include <zlib.h>

#include <format>

#include "mysql/rows/reservation_row.h"

namespace inventoryd {
namespace {

Quantity Plain(const char* name, Slot slot) { return {name, slot, Quantity::kWhole}; }

std::vector<KeyedTable> MakeLayout() {
  std::vector<Quantity> level(kQuantities.begin(), kQuantities.end());
  level.insert(level.end(),
               {Plain("moved", kMoved), Plain("gains", kGains), Plain("standing", kStanding),
                Plain("feed_time", kFeedTime), Plain("count_time", kCountTime),
                Plain("counted", kCounted), Plain("sales_at_count", kSalesAtCount)});
  std::vector<Quantity> shelf;
  shelf.reserve(kQuantities.size());
  for (const Quantity& it : kQuantities) shelf.push_back(Plain(it.name, it.slot_in_totals()));
  std::vector<Quantity> totals = shelf;
  totals.insert(totals.end(), {Plain("offered", kOffered), Plain("listed", kListed)});
  const std::vector<Quantity> allowance{Plain("balance", kFree), Plain("moved", kMoved),
                                        Plain("gains", kGains)};
  return {
      {KeyKind::kLevel,
       "inventory_batch",
       {"sku", "warehouse", "lot"},
       "PRIMARY",
       level,
       level.size() - kFacts.size()},
      {KeyKind::kTotals, "sku_total", {"sku"}, "PRIMARY", totals},
      {KeyKind::kShelfTotals,
       "shelf",
       {"sku", "warehouse"},
       "PRIMARY",
       shelf,
       0,
       /*has_units=*/false},
      {KeyKind::kAllowance,
       "buyer_allowance",
       {"sku", "campaign", "buyer_id"},
       "PRIMARY",
       allowance},
      {KeyKind::kReservation, "reservation", {"reservation_id"}, "by_id"},
      {KeyKind::kReceipt, "request", {"rpc", "scope", "request_id"}},
      {KeyKind::kCountMark, "count_mark", {"request_id"}},
      {KeyKind::kTransfer, "transfer", {"transfer_id"}, "by_id"},
      {KeyKind::kSku, "sku", {"sku"}},
      {KeyKind::kLot, "lot", {"sku", "lot"}},
      {KeyKind::kShelfPage, "shelf_page", {"sku", "warehouse", "page"}},
      {KeyKind::kWaitingList, "waiting_list", {"sku", "warehouse", "page"}},
      {KeyKind::kWarehouses, "warehouse", {}},  // A row for each site.
  };
}

void ListIds(Sql& sql, const KeyedTable& table) {
  const char* separator = "";
  for (const char* id : table.ids) sql << std::exchange(separator, ",") << id;
}

void From(Sql& sql, const KeyedTable& table) {
  sql << " FROM " << table.name << " FORCE INDEX (" << table.index << ")";
}

}  // namespace

const KeyedTable& TableOf(KeyKind kind) {
  static const std::vector<KeyedTable> layout = MakeLayout();
  const auto table = std::ranges::find(layout, kind, &KeyedTable::kind);
  if (table == layout.end()) throw std::logic_error("a kind of key has no table");
  return *table;
}

void WhereKeys(Sql& sql, std::span<const std::string_view> keys) {
  const KeyedTable& table = TableOf(KindOf(keys.front()));
  const bool tuples = table.ids.size() > 1;
  ListIds(sql << " WHERE (", table);
  const char* separator = ") IN (";
  for (const std::string_view key : keys) {
    sql << std::exchange(separator, ",") << (tuples ? "(" : "");
    const KeyParts ids = PartsOf(key);
    for (size_t id = 0; id < table.ids.size(); ++id) sql << (id > 0 ? "," : "") << ids[id];
    sql << (tuples ? ")" : "");
  }
  sql << ")";
}

Key ReadKey(KeyKind kind, Row& row) {
  KeyParts ids;
  for (int id = 0; id < TraitsOf(kind)->ids; ++id) ids[id] = row.Text();
  return MakeKey(kind, ids);
}

Counter CounterRows::Whole() const {
  Counter sum{};
  for (const Stored& row : rows) sum += row.value;
  return Arrived(sum);
}

Amounts CounterRows::AddedByView(std::string_view key) const {
  const auto row = std::ranges::find(rows, 0, &Stored::unit);
  const bool added = row != rows.end() && row->numbered && PartsOf(key)[2].empty();
  return added ? AmountsOf(row->value) : Amounts{};
}

std::string ShelfQuery() {
  std::string text = "SELECT s.sku, s.warehouse";
  for (const Quantity& it : kQuantities)
    text += std::format(", s.{0} + COALESCE(b.{0}, 0) AS {0}", it.name);
  return text +
         " FROM shelf s LEFT JOIN inventory_batch b ON b.sku=s.sku AND b.warehouse=s.warehouse AND "
         "b.lot='' AND b.unit=0 AND b.level<>0";
}

Counter CounterRows::In(const Scope& scope, std::string_view key) const {
  const Counter whole = Whole();
  if (scope.units == 1) return whole;
  Counter own{};
  std::array<int64_t, kMaxUnits> others{};
  for (const Stored& row : rows) {
    if (IsIn(row, scope)) {
      own += row.value;
    } else {
      others[row.unit % scope.units] += row.value[kFree];
    }
  }
  if (KindOf(key) == KeyKind::kTotals) {
    own[kOthers] = Owned(whole) - Owned(own);
    return own;
  }
  for (const Slot fact : kFacts) own[fact] = whole[fact];
  // An allowance's keeper starts from the limit, so there a negative figure is no debt.
  if (KindOf(key) == KeyKind::kAllowance)
    own[kKeeper] = std::exchange(others[UnitOf(key, scope.units)], 0);
  for (const int64_t free : others) own[kOthers] += std::max<int64_t>(-free, 0);
  return own;
}

void SelectCounters(Sql& sql, KeyKind kind, Where where,
                    std::function<CounterRows*(const Key&)> into) {
  const KeyedTable& table = TableOf(kind);
  ListIds(sql << "SELECT ", table);
  sql << (table.has_units ? ",unit" : ",0");
  for (const Quantity& column : table.slots) sql << "," << column.name;
  if (kind == KeyKind::kLevel) sql << ",level,last_flow";
  From(sql, table);
  where();
  sql << [&table, into = std::move(into)](Row& row) {
    CounterRows* wanted = into(ReadKey(table.kind, row));
    if (wanted == nullptr) return;
    CounterRows& counter = *wanted;
    CounterRows::Stored& stored = counter.rows.emplace_back(CounterRows::Stored{row.Small(), {}});
    for (const Quantity& column : table.slots) column.AddTo(stored.value, row.Int());
    if (table.kind != KeyKind::kLevel) return;
    const int64_t level = row.Int();
    stored.numbered = level != 0;
    counter.level = std::max(counter.level, level);
    counter.last_flow = std::max(counter.last_flow, row.Int());
  };
}

void SelectRecords(Sql& sql, KeyKind kind, Where where,
                   std::function<RecordRow*(const Key&)> into) {
  const KeyedTable& table = TableOf(kind);
  ListIds(sql << "SELECT ", table);
  kind == KeyKind::kReservation ? SelectReservationColumns(sql << ",") : void(sql << ",record");
  From(sql, table);
  where();
  sql << [kind, into = std::move(into)](Row& row) {
    const Key key = ReadKey(kind, row);
    RecordRow* wanted = into(key);
    if (wanted == nullptr) return;
    RecordRow& record = *wanted;
    if (kind == KeyKind::kReservation) {
      record.bytes = ReadReservation(PartsOf(key)[0], row);
    } else {
      record.bytes = WithoutChecksum(row.Text());
    }
    record.damaged = !record.bytes;
  };
}

void ReadWarehouse(Row& row, v1::Warehouse& warehouse) {
  *warehouse.mutable_warehouse() = row.Text();
  warehouse.set_kind(static_cast<v1::Warehouse::Kind>(row.Int()));
  warehouse.set_priority(row.Small());
  warehouse.set_buffer(row.Int());
  if (const std::chrono::microseconds age(row.Int()); age.count() > 0) {
    SetLength(warehouse.mutable_max_feed_age(), age);
  }
  warehouse.set_closed(row.Int() != 0);
  warehouse.set_last_resort(row.Int() != 0);
  *warehouse.mutable_time_zone() = row.Text();
}

int64_t Crc32(std::string_view text) {
  return static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace inventoryd
