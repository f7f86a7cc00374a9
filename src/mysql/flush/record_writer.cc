#include "mysql/flush/record_writer.h"

#include <map>

#include "domain/catalog/terms.h"
#include "mysql/upgrade/format.h"

namespace inventoryd {
namespace {

constexpr auto kSiteColumns = std::to_array<Column>({{"warehouse", Column::kFixed},
                                                     {"number", Column::kFixed},
                                                     {"kind"},
                                                     {"priority"},
                                                     {"buffer"},
                                                     {"max_feed_age_micros"},
                                                     {"terms_version"},
                                                     {"closed"},
                                                     {"deleted"},
                                                     {"last_resort"},
                                                     {"time_zone"}});
constexpr auto kComponentColumns =
    std::to_array<Column>({{"kit", Column::kFixed}, {"sku", Column::kFixed}, {"quantity"}});

// Those between the ids and the record.
std::vector<Column> CopiedColumns(KeyKind kind) {
  if (kind == KeyKind::kTransfer) {
    return {{"state"},
            {"from_warehouse", Column::kFixed},
            {"to_warehouse", Column::kFixed},
            {"overdue_time"}};
  }
  if (kind == KeyKind::kWaitingList) return {{"left_short"}};
  if (kind == KeyKind::kCountMark) return {{"time"}, {"first_sku"}, {"last_sku"}};
  if (kind != KeyKind::kSku) return {};
  std::vector<Column> columns{{"format"}};
  for (const char* name : {"safety_stock", "low_stock_threshold", "buyer_limit", "campaign",
                           "terms_version", "due", "deleted", "min_shelf_days", "is_kit"}) {
    columns.push_back({name, Column::kChanging, true});
  }
  return columns;
}

// The ENUM columns list their values in the order of the API's numbers.
void AddCopies(const v1::Transfer& it, Upsert& row) {
  const bool awaited = it.has_due_time() && it.state() <= v1::Transfer::STATE_IN_TRANSIT;
  row.Add({int64_t{it.state()}, it.from_warehouse(), it.to_warehouse(),
           awaited ? Cell(ToTime(it.due_time())) : Cell(nullptr)});
}

void AddCopies(const stored::Sku& it, Upsert& row) {
  constexpr Time kLastDatetime(std::chrono::sys_days(std::chrono::year(9999) / 12 / 31));
  Cell due = nullptr;
  if (it.terms_until() != 0) due = std::min(FromMicros(it.terms_until()), kLastDatetime);
  if (!it.unsettled().empty() || !it.to_serve().empty()) due = Time();
  const v1::SkuPolicy& policy = it.policy();
  row.Add({kFormat, policy.safety_stock(), policy.low_stock_threshold(), policy.buyer_limit(),
           policy.campaign(), it.terms_version(), due, static_cast<int64_t>(it.deleted()),
           int64_t{policy.min_shelf_days()}, static_cast<int64_t>(IsKit(it))});
}

void AddChangedSites(const stored::Warehouses& old, const stored::Warehouses& list, Upsert& rows) {
  for (int number = 0; number < list.sites_size(); ++number) {
    const stored::Site& site = list.sites(number);
    const v1::Warehouse& it = site.settings();
    if (number < old.sites_size() && old.sites(number).terms_version() == site.terms_version() &&
        old.sites(number).settings().priority() == it.priority() &&
        old.sites(number).settings().last_resort() == it.last_resort() &&
        old.sites(number).deleted() == site.deleted()) {
      continue;
    }
    rows.Add({it.warehouse(), int64_t{number}, int64_t{it.kind()}, int64_t{it.priority()},
              it.buffer(), Length(it.max_feed_age()).count(), site.terms_version(),
              static_cast<int64_t>(it.closed()), static_cast<int64_t>(site.deleted()),
              static_cast<int64_t>(it.last_resort()), it.time_zone()});
  }
}

void Relabel(Sql& sql, const KeyParts& ids, const stored::Lot& old, const stored::Lot& lot) {
  if (old.warehouses().empty() || (old.expiry() == lot.expiry() && old.blocked() == lot.blocked()))
    return;
  sql << "UPDATE inventory_batch SET blocked=" << lot.blocked() << ",lot_expiry=NULLIF("
      << lot.expiry() << ",'') WHERE sku=" << ids[0] << " AND lot=" << ids[1] << ";";
  if (sql.size() > kStatementBytes) sql.Run();
}

void ListComponents(Sql& sql, std::string_view id, const stored::Sku& sku, Upsert& rows) {
  if (!IsKit(sku) && !sku.deleted()) return;
  if ((sql << "DELETE FROM kit_component WHERE kit=" << id << ";").size() > kStatementBytes)
    sql.Run();
  for (const v1::Component& it : sku.components()) rows.Add({id, it.sku(), it.quantity()});
}

struct RecordRows {
  explicit RecordRows(const KeyedTable& table)
      : columns(AllColumns(table)), upsert(table.name, columns) {}

  static std::vector<Column> AllColumns(const KeyedTable& table) {
    std::vector<Column> all = CopiedColumns(table.kind);
    for (int place = 0; const char* id : table.ids)
      all.insert(all.begin() + place++, {id, Column::kFixed});
    all.push_back({"record"});
    return all;
  }

  std::vector<Column> columns;
  Upsert upsert;
};

}  // namespace

void RecordWriter::Add(const stored::RecordWrite& write) {
  const auto [place, is_first] = places_.try_emplace(write.key(), written_.size());
  if (is_first) {
    const bool needs_old = NeedsOld(KindOf(write.key()));
    written_.push_back({&write, needs_old ? rows_.RecordAt(write.key()).bytes : std::nullopt});
  }
  written_[place->second].last = &write;
  if (IsCatalog(write.key())) rows_.SetRecord(write.key(), write.value());
}

void RecordWriter::Send(Sql& sql) {
  Arena arena;
  std::deque<std::string> packed;
  std::map<KeyKind, RecordRows> tables;
  Upsert sites("warehouse", kSiteColumns);
  Upsert components("kit_component", kComponentColumns);
  for (const auto& [write, old_bytes] : written_) {
    const Key& key = write->key();
    const KeyKind kind = KindOf(key);
    Message& record = *PrototypeOf(key).New(&arena);
    if (!ParseWhole(write->value(), record))
      throw MysqlError("the journal holds a damaged " + Describe(key));
    Message& old = *record.New(&arena);
    if (old_bytes) ParseWhole(*old_bytes, old);
    if (kind == KeyKind::kWarehouses) {
      AddChangedSites(static_cast<stored::Warehouses&>(old),
                      static_cast<stored::Warehouses&>(record), sites);
      continue;
    }

    const KeyedTable& table = TableOf(kind);
    Upsert& row = tables.try_emplace(kind, table).first->second.upsert;
    const KeyParts ids = PartsOf(key);
    for (size_t id = 0; id < table.ids.size(); ++id) row.AddCell(ids[id]);
    if (kind == KeyKind::kTransfer)
      AddCopies(static_cast<stored::Transfer&>(record).transfer(), row);
    if (kind == KeyKind::kSku) {
      AddCopies(static_cast<stored::Sku&>(record), row);
      ListComponents(sql, ids[0], static_cast<stored::Sku&>(record), components);
    }
    if (kind == KeyKind::kWaitingList)
      row.AddCell(static_cast<stored::WaitingList&>(record).left_short());
    if (kind == KeyKind::kCountMark) {
      const auto& mark = static_cast<stored::CountMark&>(record);
      row.Add({FromMicros(mark.time()), mark.first_sku(), mark.last_sku()});
    }
    if (kind == KeyKind::kLot) {
      Relabel(sql, ids, static_cast<stored::Lot&>(old), static_cast<stored::Lot&>(record));
    }
    AppendChecksum(packed.emplace_back(write->value()));
    row.AddCell(Blob{packed.back()});
  }
  for (const auto& [kind, rows] : tables) rows.upsert.Send(sql);
  sites.Send(sql);
  components.Send(sql);
}

}  // namespace inventoryd
