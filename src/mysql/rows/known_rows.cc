#include "mysql/rows/known_rows.h"

#include <map>

#include "domain/catalog/warehouses.h"
#include "mysql/rows/by_keys.h"

namespace inventoryd {
namespace {

// A record is weighed before it is read.
constexpr size_t kUsualRecordBytes = 256;

}  // namespace

CounterRows& KnownRows::CountersAt(std::string_view key) {
  CounterRows* known = counters_.Find(key);
  return known != nullptr ? *known : counters_.Put(key, {});
}

RecordRow& KnownRows::Slot(std::string_view key) {
  if (!IsCatalog(key)) return passing_[key];
  if (sites_ && KindOf(key) == KeyKind::kWarehouses) {
    IndexWarehouses(*sites_);
    if (!sites_->sites().empty()) catalog_.Put(key, {sites_->SerializeAsString()});
    sites_.reset();
  }
  RecordRow* known = catalog_.Find(key);
  return known != nullptr ? *known : catalog_.Put(key, {}, kUsualRecordBytes);
}

void KnownRows::SetRecord(std::string_view key, std::optional<std::string> bytes) {
  const size_t size = bytes ? bytes->size() : 0;
  if (KindOf(key) == KeyKind::kWarehouses) sites_.reset();
  catalog_.Put(key, {std::move(bytes)}, size);
}

void KnownRows::SelectWarehouses(Sql& sql) {
  sites_.emplace();
  sql << "SELECT number, terms_version, deleted, " << kWarehouseColumns << " FROM warehouse"
      << [this](Row& row) {
           const int number = std::clamp(row.Small(), 0, kMaxWarehouses - 1);
           while (sites_->sites_size() <= number) sites_->add_sites();
           sites_->mutable_sites(number)->set_terms_version(row.Int());
           sites_->mutable_sites(number)->set_deleted(row.Int() != 0);
           ReadWarehouse(row, *sites_->mutable_sites(number)->mutable_settings());
         };
}

bool KnownRows::Select(Sql& sql, std::span<const Key> keys) {
  std::map<KeyKind, std::vector<std::string_view>> unknown;
  for (const Key& key : keys) {
    if (IsCounter(key)) {
      if (counters_.Find(key) != nullptr) continue;
      counters_.Put(key, {});
    } else if (IsCatalog(key)) {
      // A damaged row may have been mended.
      if (const RecordRow* known = catalog_.Find(key); known != nullptr && !known->damaged)
        continue;
      catalog_.Put(key, {}, kUsualRecordBytes);
    } else if (!passing_.try_emplace(key).second) {
      continue;
    }
    unknown[KindOf(key)].emplace_back(key);
  }
  for (const auto& [kind, of_kind] : unknown) {
    if (kind == KeyKind::kWarehouses) {
      SelectWarehouses(sql);
      continue;
    }
    SelectByKeys(sql, TableOf(kind).name, of_kind, [&](Where where, IsWanted is_wanted) {
      if (IsCounter(of_kind.front())) {
        SelectCounters(sql, kind, where, [this, is_wanted = std::move(is_wanted)](const Key& key) {
          return is_wanted(key) ? &CountersAt(key) : nullptr;
        });
      } else {
        SelectRecords(sql, kind, where, [this, is_wanted = std::move(is_wanted)](const Key& key) {
          return is_wanted(key) ? &Slot(key) : nullptr;
        });
      }
    });
  }
  return !unknown.empty();
}

void KnownRows::SelectSkus(Sql& sql, std::string_view first, std::string_view last) {
  const auto where = [&] { sql << " WHERE sku BETWEEN " << first << " AND " << last; };
  for (const KeyKind kind : {KeyKind::kSku, KeyKind::kShelfPage}) {
    SelectRecords(sql, kind, where, [this](const Key& key) { return &Slot(key); });
  }
  const auto counters = [this](const Key& key) { return &CountersAt(key); };
  SelectCounters(sql, KeyKind::kTotals, where, counters);
  // Levels of lots are mostly retired in time, so those are read by their keys.
  SelectCounters(sql, KeyKind::kLevel, [&] { where(), sql << " AND lot=''"; }, counters);
}

void KnownRows::Into(const Scope& scope, std::span<const Key> keys, View& view) {
  for (const Key& key : keys) {
    if (IsCounter(key)) {
      view.SetCounter(key, {CountersAt(key).In(scope, key), /*from_tables=*/true});
    } else {
      const RecordRow& record = Slot(key);
      view.SetRecord(key, record.bytes, {.damaged = record.damaged});
    }
  }
}

Outcome KnownRows::Run(Sql& sql, Request request, Time now, Arena& arena) {
  View view;
  Operation operation{request};
  const auto run = [&](Tx& tx) {
    arena.Reset();
    RunOperation(tx, operation, &arena, {});
  };
  RunUntilLoaded(view, now, {}, run, [&](std::span<const Key> keys) {
    Select(sql, keys);
    sql.Run();
    Into({}, keys, view);
    return true;
  });
  return operation.outcome;
}

void KnownRows::Trim(size_t max_bytes) {
  if (sites_) Slot(WarehousesKey());
  passing_.clear();
  counters_.Trim(max_bytes / 4 * 3);
  catalog_.Trim(max_bytes / 4);
}

}  // namespace inventoryd
