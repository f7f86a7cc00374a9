// Writes counters' rows, and the totals that follow from the levels.
#pragma once

#include <bitset>
#include <map>

#include "mysql/client/upsert.h"
#include "mysql/rows/known_rows.h"

namespace inventoryd {

// It changes `rows` at once, and the tables at Send.
class CounterWriter {
 public:
  CounterWriter(KnownRows& rows, int units) : rows_(rows), units_(units) {}

  // With `units` 1 in the scope, the counter's rows are gathered into one.
  void Add(std::string_view key, const Scope& scope, const Counter& delta);
  // For a counter whose rows are wrong or missing. It leaves its SKU's totals alone, and takes its
  // shelf's row to have no share of it yet.
  void Set(std::string_view key, const Counter& whole);
  void SetLevelNumber(std::string_view level, int64_t number);
  // Takes stock with `UPDATE ... WHERE available >= n`, and throws if that matches no row.
  void DeductConditionally() { conditional_ = true; }

  // May leave statements in `sql`.
  void Send(Sql& sql);

 private:
  struct Touch {
    std::bitset<kMaxUnits> written;                               // Units of the rows to write.
    absl::InlinedVector<std::pair<int, int64_t>, 1> free_before;  // By unit, as the table has them.
    bool whole_row = false;           // More has changed than orders change.
    std::optional<Amounts> on_shelf;  // A level's share of its shelf's row; none if it is new.
  };
  struct Statements;

  Touch& TouchOf(std::string_view key, const CounterRows& counter);
  void AddToBucket(std::string_view key, CounterRows& counter, const Scope& scope,
                   const Counter& delta);
  void WriteRow(std::string_view key, const Touch& touch, CounterRows::Stored& row,
                Statements& out);
  void SendRows(const TextMap<Touch>& touched, Sql& sql);

  KnownRows& rows_;
  const int units_;
  bool conditional_ = false;
  TextMap<Touch> touched_;
  TextMap<Amounts> shelf_changes_;
  std::deque<stored::Lot> labels_;
};

}  // namespace inventoryd
