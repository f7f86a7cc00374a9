#include "mysql/upgrade/old_skus.h"

#include <spdlog/spdlog.h>

#include <map>
#include <set>

#include "domain/catalog/levels.h"
#include "mysql/flush/table_writer.h"
#include "mysql/upgrade/format.h"

namespace inventoryd {
namespace {

constexpr int kOldSkusAtOnce = 500;
// Some 10,000 levels.
constexpr int64_t kOldBytesAtOnce = 300'000;

using OldRecords = std::map<std::string, stored::OldSku, std::less<>>;

// Locks those of the SKUs that are still old. A damaged record stays as it is, and is not tried
// again.
OldRecords LockOldRecords(Sql& sql, std::span<const std::string> ids) {
  OldRecords records;
  std::vector<std::string> damaged;
  Among(sql << "SELECT sku, record FROM sku FORCE INDEX (PRIMARY) WHERE format<3 AND sku", ids)
      << " FOR UPDATE";
  sql << [&](Row& row) {
    const std::string id(row.Text());
    const std::optional<std::string_view> bytes = WithoutChecksum(row.Text());
    if (bytes && ParseWhole(*bytes, records[id])) return;
    records[id].Clear();
    damaged.push_back(id);
    spdlog::error("upgrade: the stored row of SKU {} is damaged", id);
  };
  sql.Run();
  if (!damaged.empty()) Among(sql << "UPDATE sku SET format=3 WHERE sku", damaged) << ";";
  return records;
}

void ConvertSome(Sql& sql, std::span<const std::string> ids) {
  const OldRecords records = LockOldRecords(sql << kImpatient << "BEGIN;", ids);
  KnownRows rows;
  std::vector<Key> keys{WarehousesKey()};
  rows.Select(sql, keys);
  TextMap<Counter> totals;
  std::set<Key> stored_levels;
  SelectCounters(
      sql, KeyKind::kLevel, [&] { Among(sql << " WHERE sku", ids); },
      [&](const Key& key) {
        if (records.contains(PartsOf(key)[0])) stored_levels.insert(key);
        return &rows.CountersAt(key);
      });
  // As of the lock-out, so that a conversion which a failover loses comes out the same again.
  Time when;
  int units = 1;
  sql << "SELECT " << MicrosOf{"time"}
      << ", units FROM schema_migration, journal_head WHERE version=3 AND unit=0" << [&](Row& row) {
           when = row.When();
           units = row.Small();
         };
  sql.Run();
  for (const Key& level : stored_levels)
    totals[PartsOf(level)[0]] += ShareOfTotals(rows.CountersAt(level).Whole());
  for (const auto& [id, old] : records) {
    keys.insert(keys.end(), {SkuKey(id), TotalsKey(id)});
    for (const stored::OldLevel& level : old.levels()) {
      keys.push_back(LevelKey(id, level.warehouse(), level.lot()));
      if (!level.lot().empty()) keys.push_back(LotKey(id, level.lot()));
    }
  }
  // What has not been read is taken to be absent, as all new kinds of record are.
  View view;
  rows.Into({}, keys, view);
  view.known_absent = [](std::string_view) { return true; };

  Arena arena;
  Tx tx(view, when, {});
  for (const auto& [id, old] : records) {
    if (old.levels().empty()) continue;
    tx.Begin(&arena, {});
    AdoptOldSku(tx, id, old);
    tx.Commit();
  }
  const std::array changes{Change{&tx.FinishEntry(), {}}};
  TableWriter writer(rows, units, {}, changes);
  for (const auto& [id, sum] : totals) writer.counters().Set(TotalsKey(id), sum);
  writer.Write(sql);
  (sql << "COMMIT;" << kPatient).Run();
}

// Ends a SELECT of old SKUs' ids and sizes, and converts them in bounded transactions. Returns the
// last id.
std::string ConvertSelected(Sql& sql) {
  std::vector<std::vector<std::string>> groups;
  int64_t bytes = kOldBytesAtOnce;
  sql << [&](Row& row) {
    if (bytes >= kOldBytesAtOnce) {
      groups.emplace_back();
      bytes = 0;
    }
    groups.back().emplace_back(row.Text());
    bytes += row.Int();
  };
  sql.Run();
  for (const std::vector<std::string>& ids : groups) ConvertSome(sql, ids);
  return groups.empty() ? "" : groups.back().back();
}

Sql& SelectOldSkus(Sql& sql) {
  return sql << "SELECT sku, LENGTH(record) FROM sku FORCE INDEX (PRIMARY) WHERE format<3 AND sku";
}

}  // namespace

void AdoptOldSku(Tx& tx, std::string_view id, const stored::OldSku& old) {
  WarehouseSet relabelled;
  for (const stored::OldLevel& level : old.levels()) {
    const Shelf shelf = ShelfOf(tx, id, level.warehouse());
    if (shelf.number() < 0) continue;
    const stored::Lot& known = GetLot(tx, id, level.lot());
    if (known.expiry() != level.lot_expiry() || known.blocked() != level.blocked()) {
      auto& lot = tx.Edit<stored::Lot>(LotKey(id, level.lot()));
      lot.set_expiry(level.lot_expiry());
      lot.set_blocked(level.blocked());
      AddAll(relabelled, lot.warehouses());
    }
    const Key key = shelf.LevelOf(level.lot());
    tx.SetFact(key, kCountTime, level.count_time());
    tx.SetFact(key, kCounted, level.counted_difference());
    if (tx.Fact(key, kFeedTime) != level.feed_time())
      NoteFeed(shelf, level.lot(), level.feed_time());
    if (tx.Peek(key)[kStanding] == Standing::kUnlisted) ListLevel(shelf, level.lot());
    if (tx.Peek(key)[kFree] > 0) Join(shelf, kStocked);
  }
  auto& sku = tx.Edit<stored::Sku>(SkuKey(id));
  if (old.has_policy()) *sku.mutable_policy() = old.policy();
  sku.set_highest_buyer_limit(old.highest_buyer_limit());
  if (!relabelled.empty()) Unsettle(tx, id, relabelled);
}

void ConvertSkus(MysqlConnection& connection, std::span<const Key> keys) {
  std::set<std::string_view> distinct;
  for (const Key& key : keys) {
    const auto& columns = TableOf(KindOf(key)).ids;
    if (!columns.empty() && std::string_view(columns[0]) == "sku") distinct.insert(PartsOf(key)[0]);
  }
  Sql sql(connection);
  InChunks(std::vector(distinct.begin(), distinct.end()),
           [&](std::span<const std::string_view> ids) {
             ConvertSelected(Among(SelectOldSkus(sql), ids));
           });
}

bool ConvertSkusAfter(MysqlConnection& connection, std::string& last) {
  // Few enough for a step of some seconds, even with hundreds of levels each.
  constexpr int kLargeSkusAtOnce = 50;
  Sql sql(connection);
  sql << "SELECT SUM(size) FROM (SELECT LENGTH(record) AS size FROM sku WHERE format<3 AND sku>"
      << last << " ORDER BY sku LIMIT " << kOldSkusAtOnce << ") AS upcoming";
  const int limit = RunForNumber(sql) > kOldBytesAtOnce ? kLargeSkusAtOnce : kOldSkusAtOnce;
  last = ConvertSelected(SelectOldSkus(sql) << ">" << last << " ORDER BY sku LIMIT " << limit);
  return !last.empty();
}

void OldSkus::Run(absl::FunctionRef<void(MysqlConnection&)> work) {
  const std::lock_guard lock(mutex_);
  MysqlPool::Lease connection =
      connection_ ? std::move(connection_) : pool_.Open(kStatementTimeout);
  work(*connection);
  connection_ = std::move(connection);
}

void OldSkus::Convert(std::span<const Key> keys) {
  if (remain()) Run([&](MysqlConnection& connection) { ConvertSkus(connection, keys); });
}

bool OldSkus::ConvertAfter(std::string& last) {
  bool found = false;
  if (remain())
    Run([&](MysqlConnection& connection) { found = ConvertSkusAfter(connection, last); });
  return found;
}

}  // namespace inventoryd
