#include "mysql/flush/table_writer.h"

namespace inventoryd {
namespace {

constexpr Column Amount(const char* name) { return {name, Column::kChanging, true}; }
constexpr Column Id(const char* name) { return {name, Column::kFixed}; }

constexpr auto kBatchColumns = std::to_array<Column>(
    {Id("sku"), Id("warehouse"), Id("lot"), Id("unit"), Amount("available"), Amount("shortfall"),
     Amount("frozen"), Amount("sold"), Amount("incoming"), Amount("unshipped"), Amount("moved"),
     Amount("gains"), Amount("lot_expiry"), Amount("blocked")});
constexpr auto kInventoryColumns = std::to_array<Column>(
    {Id("sku"), Id("warehouse"), Amount("available"), Amount("shortfall"), Amount("frozen"),
     Amount("sold"), Amount("incoming"), Amount("unshipped")});
constexpr auto kAllowanceColumns =
    std::to_array<Column>({Id("sku"), Id("campaign"), Id("buyer_id"), Id("unit"), Amount("balance"),
                           Amount("moved"), Amount("gains")});

void WhereRow(Sql& sql, std::string_view key, int unit) {
  const KeyParts ids = PartsOf(key);
  const bool level = KindOf(key) == KeyKind::kLevel;
  sql << " WHERE sku=" << ids[0] << (level ? " AND warehouse=" : " AND campaign=") << ids[1]
      << (level ? " AND lot=" : " AND buyer_id=") << ids[2] << " AND unit=" << unit;
}

void Deduct(Sql& sql, std::string_view key, const Buckets::Stored& row, int64_t quantity) {
  const Counter& to = row.value;
  sql << "UPDATE inventory_batch SET available=available-" << quantity << ",frozen=" << to[kFrozen]
      << ",sold=" << to[kSold] << ",incoming=" << to[kIncoming] << ",unshipped=" << to[kUnshipped]
      << ",moved=" << to[kMoved] << ",gains=" << to[kGains];
  WhereRow(sql, key, row.unit);
  sql << " AND available>=" << quantity << ";";
}

}  // namespace

TableWriter::TableWriter(MysqlConnection& connection, int units, LogEnd log_end,
                         std::span<const Change> changes, SkuRowsById read)
    : connection_(connection),
      units_(units),
      changes_(changes),
      rows_(std::move(read)),
      log_(log_end) {
  size_t flows = 0;
  const auto need = [&](std::string_view key) {
    const KeyKind kind = KindOf(key);
    if (kind == KeyKind::kAllowance) allowances_[key];
    if (kind != KeyKind::kLevel && kind != KeyKind::kSku) return;
    if (const std::string_view sku = PartsOf(key)[0]; !sku.empty()) rows_[sku];
  };
  for (const Change& change : changes) {
    for (const stored::CounterDelta& counter : change.entry->counters()) need(counter.key());
    for (const stored::RecordWrite& record : change.entry->records()) need(record.key());
    for (const stored::EntryFlow& flow : change.entry->flows()) {
      if (!flow.subject().empty()) need(flow.subject());
    }
    flows += change.entry->flows_size();
  }
  log_.Reserve(flows);
  Load();
}

void TableWriter::Load() {
  auto* warehouses = New<stored::Warehouses>(&arena_);
  warehouses_ = warehouses;
  Sql sql(connection_);
  if (!rows_.empty()) SelectWarehouses(sql, *warehouses);
  SelectSkus(sql, rows_);
  SelectAllowances(sql, allowances_);
  sql.Run();
  const Moment now(FromMicros(changes_.front().entry->time()));
  for (const auto& [id, rows] : rows_) {
    SkuTally& tally = tallies_[id];
    tally.id = id;
    for (const auto& [key, buckets] : rows.levels) tally.levels[key].total = buckets.Total();
    if (auto* record = New<stored::Sku>(&arena_); rows.Parse(*record)) {
      tally.record = record;
      tally.SetTerms(*warehouses_, now);
      tally.noticed = tally.Sellable();
    } else if (rows.damaged) {
      faults_.push_back("the stored row of " + Describe(SkuKey(id)) + " is damaged");
    }
  }
}

Buckets& TableWriter::BucketsOf(std::string_view key) {
  if (KindOf(key) == KeyKind::kAllowance) return allowances_[key];
  auto& levels = rows_[PartsOf(key)[0]].levels;
  const auto found = levels.find(key);
  return found != levels.end() ? found->second : levels[Key(key)];
}

TableWriter::Touch& TableWriter::TouchOf(std::string_view key, const Buckets& buckets) {
  const auto place = touched_.lower_bound(key);
  if (place != touched_.end() && place->first == key) return place->second;
  Touch& touch = touched_.emplace_hint(place, key, Touch{})->second;
  touch.read = buckets.rows;
  return touch;
}

void TableWriter::AddToBucket(std::string_view key, const Scope& scope, const Counter& delta) {
  Buckets& buckets = BucketsOf(key);
  Touch& touch = TouchOf(key, buckets);
  Buckets::Stored sum{scope.units == 1 ? UnitOf(key, units_) : scope.unit, buckets.In(scope, key)};
  sum.value += delta;
  const auto folded = [&](const Buckets::Stored& row) {
    return scope.units == 1 || row.unit % scope.units == scope.unit;
  };
  buckets.rows.erase(std::remove_if(buckets.rows.begin(), buckets.rows.end(), folded),
                     buckets.rows.end());
  buckets.rows.push_back(sum);
  touch.written.set(sum.unit);
}

void TableWriter::Replace(std::span<const std::string> skus, const LevelSums& sums) {
  const Moment now(FromMicros(changes_.front().entry->time()));
  for (const std::string& id : skus) {
    SkuTally& tally = tallies_.at(id);
    const Key first = LevelKey(id, "", "");
    for (auto it = sums.lower_bound(first); it != sums.end() && PartsOf(it->first)[0] == id; ++it) {
      tally.levels[it->first];
    }
    for (auto& [key, level] : tally.levels) {
      const auto sum = sums.find(key);
      level.total = sum != sums.end() ? sum->second : Counter{};
      Buckets& buckets = BucketsOf(key);
      TouchOf(key, buckets);
      buckets.rows.clear();
      AddToBucket(key, {}, level.total);
    }
    tally.SetTerms(*warehouses_, now);
    if (tally.noticed) tally.noticed = tally.Sellable();
    replaced_.push_back(tally.id);
  }
}

void TableWriter::ApplySku(const stored::RecordWrite& write, const Moment& now) {
  SkuTally& tally = tallies_.at(PartsOf(write.key())[0]);
  auto* record = New<stored::Sku>(&arena_);
  if (!record->ParseFromString(write.value())) return;  // The record writer reports it.
  for (const stored::SkuLevel& level : record->levels()) {
    const stored::SkuLevel* old = FindLevel(*tally.record, level.warehouse(), level.lot());
    if (old == nullptr ||
        (old->blocked() == level.blocked() && old->lot_expiry() == level.lot_expiry())) {
      continue;
    }
    const Key key = LevelKey(tally.id, level.warehouse(), level.lot());
    Touch& touch = TouchOf(key, BucketsOf(key));
    touch.written.set();
    touch.relabelled = true;
  }
  tally.record = record;
  tally.SetTerms(*warehouses_, now);
}

void TableWriter::Apply(const Change& change) {
  const stored::Entry& entry = *change.entry;
  const Moment now(FromMicros(entry.time()));
  std::vector<const stored::RecordWrite*> skus;
  for (const stored::RecordWrite& write : entry.records()) {
    if (KindOf(write.key()) == KeyKind::kSku) skus.push_back(&write);
    if (KindOf(write.key()) != KeyKind::kWarehouses) continue;
    auto* warehouses = New<stored::Warehouses>(&arena_);
    if (warehouses->ParseFromString(write.value())) warehouses_ = warehouses;
    for (auto& [id, tally] : tallies_) {
      tally.SetTerms(*warehouses_, now);
      if (tally.noticed) tally.noticed = tally.Sellable();
    }
  }
  for (const stored::RecordWrite* write : skus) ApplySku(*write, now);
  log_.Add(entry, [&](std::string_view id) { return id.empty() ? nullptr : &tallies_.at(id); });
  for (const stored::RecordWrite* write : skus) {
    SkuTally& tally = tallies_.at(PartsOf(write->key())[0]);
    tally.noticed = tally.Sellable();
  }
  for (const stored::CounterDelta& counter : entry.counters()) {
    Counter delta{};
    std::copy_n(counter.slots().begin(), std::min<int>(counter.slots_size(), kSlotCount),
                delta.begin());
    AddToBucket(counter.key(), change.scope, delta);
  }
}

void TableWriter::WriteBuckets(Sql& sql) {
  Upsert lots("inventory_batch", kBatchColumns);
  Upsert allowances("buyer_allowance", kAllowanceColumns);
  Sql deductions(connection_);
  int64_t deducted = 0;
  for (const auto& [key, touch] : touched_) {
    const KeyParts ids = PartsOf(key);
    const bool is_level = KindOf(key) == KeyKind::kLevel;
    const auto& rows = BucketsOf(key).rows;
    for (const Buckets::Stored& old : touch.read) {
      if (std::ranges::find(rows, old.unit, &Buckets::Stored::unit) != rows.end()) continue;
      WhereRow(sql << "DELETE FROM " << (is_level ? "inventory_batch" : "buyer_allowance"), key,
               old.unit);
      sql << ";";
      if (sql.size() > kStatementBytes) sql.Run();
    }
    for (const Buckets::Stored& row : rows) {
      if (!touch.written[row.unit]) continue;
      const Counter& it = row.value;
      const int64_t unit = row.unit;
      if (!is_level) {
        allowances.Add({ids[0], ids[1], ids[2], unit, it[kFree], it[kMoved], it[kGains]});
        continue;
      }
      const auto old = std::ranges::find(touch.read, row.unit, &Buckets::Stored::unit);
      if (conditional_ && !touch.relabelled && old != touch.read.end() && it[kFree] >= 0 &&
          it[kFree] < old->value[kFree]) {
        Deduct(deductions, key, row, old->value[kFree] - it[kFree]);
        ++deducted;
        if (deductions.size() > kStatementBytes) deducted -= deductions.Run();
        continue;
      }
      const stored::SkuLevel* known = tallies_.at(ids[0]).levels[key].facts;
      const stored::SkuLevel& facts =
          known != nullptr ? *known : stored::SkuLevel::default_instance();
      lots.Add({ids[0], ids[1], ids[2], unit, Available(it), Shortfall(it), it[kFrozen], it[kSold],
                it[kIncoming], it[kUnshipped], it[kMoved], it[kGains],
                facts.lot_expiry().empty() ? Cell(nullptr) : Cell(facts.lot_expiry()),
                static_cast<int64_t>(facts.blocked())});
    }
  }
  if (deductions.Run() != deducted) throw MysqlError("a conditional update found too little stock");
  lots.Send(sql);
  allowances.Send(sql);
}

void TableWriter::WriteTotals(Sql& sql) {
  InChunks(replaced_, [&](std::span<const std::string_view> ids) {
    Among(sql << "DELETE FROM inventory WHERE sku", ids);
    sql << ";";
  });
  Upsert totals("inventory", kInventoryColumns);
  KeyParts previous;
  for (const auto& [key, touch] : touched_) {
    const KeyParts ids = PartsOf(key);
    if (KindOf(key) != KeyKind::kLevel || (ids[0] == previous[0] && ids[1] == previous[1]))
      continue;
    previous = ids;
    const auto& levels = tallies_.at(ids[0]).levels;
    const Key first = LevelKey(ids[0], ids[1], "");
    v1::Quantities sum;
    for (auto it = levels.lower_bound(first); it != levels.end() && it->first.starts_with(first);
         ++it) {
      AddQuantities(it->second.total, &sum);
    }
    totals.Add({ids[0], ids[1], sum.available(), sum.shortfall(), sum.frozen(), sum.sold(),
                sum.incoming(), sum.unshipped()});
  }
  totals.Send(sql);
}

void TableWriter::Write(Sql& sql, Records records) {
  for (const Change& change : changes_) Apply(change);
  WriteBuckets(sql);
  WriteTotals(sql);
  log_.Send(sql);
  WriteRecords(sql, changes_, records);
  sql << "UPDATE flush_state SET last_flow_id=" << log_.end().flow_id
      << ",log_time=" << log_.end().time << ";";
}

}  // namespace inventoryd
