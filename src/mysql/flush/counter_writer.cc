#include "mysql/flush/counter_writer.h"

namespace inventoryd {
namespace {

std::vector<Column> ColumnsFor(const KeyedTable& table, bool whole_row) {
  std::vector<Column> columns;
  columns.reserve(table.ids.size() + table.slots.size());
  for (const char* id : table.ids) columns.push_back({id, Column::kFixed});
  if (table.has_units) columns.push_back({"unit", Column::kFixed});
  for (const Quantity& slot :
       std::span(table.slots).first(whole_row ? table.slots.size() : table.busy_slots)) {
    columns.push_back({slot.name, Column::kChanging, true});
  }
  if (table.kind != KeyKind::kLevel) return columns;
  columns.push_back({"last_flow", Column::kChanging, true});
  for (const char* name : {"level", "lot_expiry", "blocked"}) {
    if (whole_row) columns.push_back({name, Column::kChanging, true});
  }
  return columns;
}

void WhereRow(Sql& sql, std::string_view key, int unit) {
  const KeyedTable& table = TableOf(KindOf(key));
  const KeyParts ids = PartsOf(key);
  sql << " WHERE unit=" << unit;
  for (size_t id = 0; id < table.ids.size(); ++id)
    sql << " AND " << table.ids[id] << "=" << ids[id];
}

}  // namespace

struct CounterWriter::Statements {
  struct Rows {
    Rows(const KeyedTable& table, bool whole_row)
        : columns(ColumnsFor(table, whole_row)), upsert(table.name, columns) {}
    std::vector<Column> columns;
    Upsert upsert;
  };

  Sql deductions;
  int64_t unconfirmed = 0;  // Deductions that have not yet been seen to match a row.
  std::map<std::pair<KeyKind, bool>, Rows> rows;
};

CounterWriter::Touch& CounterWriter::TouchOf(std::string_view key, const CounterRows& counter) {
  const auto [place, is_new] = touched_.try_emplace(key);
  if (!is_new) return place->second;
  if (KindOf(key) == KeyKind::kLevel && !counter.rows.empty())
    place->second.on_shelf = counter.ShareOfShelf(key);
  for (const CounterRows::Stored& row : counter.rows) {
    place->second.free_before.emplace_back(row.unit, row.value[kFree]);
  }
  return place->second;
}

void CounterWriter::AddToBucket(std::string_view key, CounterRows& counter, const Scope& scope,
                                const Counter& delta) {
  Touch& touch = TouchOf(key, counter);
  CounterRows::Stored sum{scope.units == 1 ? UnitOf(key, units_) : scope.unit, {}};
  if (KindOf(key) == KeyKind::kShelfTotals) sum.unit = 0;
  for (const CounterRows::Stored& row : counter.rows) {
    if (!CounterRows::IsIn(row, scope)) continue;
    sum.value += row.value;
    touch.whole_row |= row.unit != sum.unit;
    sum.numbered |= row.unit == sum.unit && row.numbered;
  }
  if (scope.units == 1) sum.value = Arrived(sum.value);
  sum.value += delta;
  const auto is_folded = [&](const auto& row) { return CounterRows::IsIn(row, scope); };
  counter.rows.erase(std::remove_if(counter.rows.begin(), counter.rows.end(), is_folded),
                     counter.rows.end());
  counter.rows.push_back(sum);
  touch.written.set(sum.unit);
  touch.whole_row |= std::ranges::any_of(kFacts, [&](Slot fact) { return delta[fact] != 0; });
}

void CounterWriter::Add(std::string_view key, const Scope& scope, const Counter& delta) {
  CounterRows& counter = rows_.CountersAt(key);
  if (KindOf(key) != KeyKind::kLevel) return AddToBucket(key, counter, scope, delta);
  const Counter before = ShareOfTotals(counter.Whole());
  AddToBucket(key, counter, scope, delta);
  const Counter change = ShareOfTotals(counter.Whole()) - before;
  if (change != Counter{}) Add(TotalsKey(PartsOf(key)[0]), scope, change);
}

void CounterWriter::Set(std::string_view key, const Counter& whole) {
  CounterRows& counter = rows_.CountersAt(key);
  Touch& touch = TouchOf(key, counter);
  touch.whole_row = true;
  touch.on_shelf.reset();
  counter.rows.clear();
  AddToBucket(key, counter, {}, whole);
}

void CounterWriter::SetLevelNumber(std::string_view level, int64_t number) {
  const auto touch = touched_.find(level);
  if (touch == touched_.end()) return;
  rows_.CountersAt(level).level = number;
  touch->second.whole_row = true;
}

void CounterWriter::WriteRow(std::string_view key, const Touch& touch, CounterRows::Stored& row,
                             Statements& out) {
  const KeyedTable& table = TableOf(KindOf(key));
  const bool is_level = table.kind == KeyKind::kLevel;
  const CounterRows& counter = rows_.CountersAt(key);
  const auto before =
      std::ranges::find(touch.free_before, row.unit, &std::pair<int, int64_t>::first);
  const bool whole_row = !is_level || touch.whole_row || before == touch.free_before.end();
  const auto slots =
      std::span(table.slots).first(whole_row ? table.slots.size() : table.busy_slots);

  if (conditional_ && !whole_row && row.value[kFree] >= 0 && row.value[kFree] < before->second) {
    const int64_t taken = before->second - row.value[kFree];
    Sql& sql = out.deductions;
    sql << "UPDATE inventory_batch SET available=available-" << taken
        << ",last_flow=" << counter.last_flow;
    for (const Quantity& slot : slots) {
      if (slot.slot != kFree) sql << "," << slot.name << "=" << slot.Of(row.value);
    }
    WhereRow(sql, key, row.unit);
    sql << " AND available>=" << taken << ";";
    ++out.unconfirmed;
    if (sql.size() > kStatementBytes) out.unconfirmed -= sql.Run();
    return;
  }

  Upsert& upsert =
      out.rows.try_emplace({table.kind, whole_row}, table, whole_row).first->second.upsert;
  const KeyParts ids = PartsOf(key);
  for (size_t id = 0; id < table.ids.size(); ++id) upsert.AddCell(ids[id]);
  if (table.has_units) upsert.AddCell(int64_t{row.unit});
  for (const Quantity& slot : slots) upsert.AddCell(slot.Of(row.value));
  if (is_level) upsert.AddCell(counter.last_flow);
  if (!is_level || !whole_row) return;

  row.numbered = counter.level != 0;
  const stored::Lot* label = &stored::Lot::default_instance();
  if (!ids[2].empty()) {
    ParseWhole(rows_.RecordAt(LotKey(ids[0], ids[2])).bytes.value_or(""), labels_.emplace_back());
    label = &labels_.back();
  }
  upsert.Add({counter.level, label->expiry().empty() ? Cell(nullptr) : Cell(label->expiry()),
              static_cast<int64_t>(label->blocked())});
}

void CounterWriter::SendRows(const TextMap<Touch>& touched, Sql& sql) {
  // In the order of the tables, where neighbours share pages.
  std::vector<std::pair<std::string_view, const Touch*>> sorted;
  sorted.reserve(touched.size());
  for (const auto& [key, touch] : touched) sorted.emplace_back(key, &touch);
  std::ranges::sort(sorted);

  Statements out{Sql(sql.connection())};
  for (const auto& [key, touch] : sorted) {
    CounterRows& counter = rows_.CountersAt(key);
    auto& rows = counter.rows;
    for (const auto& [unit, free] : touch->free_before) {
      if (std::ranges::find(rows, unit, &CounterRows::Stored::unit) != rows.end()) continue;
      WhereRow(sql << "DELETE FROM " << TableOf(KindOf(key)).name, key, unit);
      if ((sql << ";").size() > kStatementBytes) sql.Run();
    }
    for (CounterRows::Stored& row : rows) {
      if (touch->written[row.unit]) WriteRow(key, *touch, row, out);
    }
    if (KindOf(key) != KeyKind::kLevel) continue;
    const Amounts share = counter.ShareOfShelf(key);
    if (share != touch->on_shelf)
      shelf_changes_[MakeKey(KeyKind::kShelfTotals, PartsOf(key))] +=
          share - touch->on_shelf.value_or(Amounts{});
  }
  if (out.deductions.Run() != out.unconfirmed)
    throw MysqlError("a conditional update found too little stock");
  for (const auto& [shape, rows] : out.rows) rows.upsert.Send(sql);
}

void CounterWriter::Send(Sql& sql) {
  SendRows(std::exchange(touched_, {}), sql);
  std::vector<Key> shelves;
  shelves.reserve(shelf_changes_.size());
  for (const auto& [shelf, change] : shelf_changes_) shelves.push_back(shelf);
  std::ranges::sort(shelves);
  if (rows_.Select(sql, shelves)) sql.Run();
  for (const auto& [shelf, change] : shelf_changes_) Add(shelf, {}, TotalsOf(change));
  SendRows(touched_, sql);
}

}  // namespace inventoryd
