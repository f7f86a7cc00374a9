// Which table holds each kind of counter and record.
#pragma once

#include "domain/tx/tx.h"
#include "mysql/client/phrases.h"

namespace inventoryd {

struct KeyedTable {
  KeyKind kind;
  const char* name;
  std::vector<const char*> ids;  // The columns of the key's ids.
  const char* index = "PRIMARY";
  // A counter's columns. Those that orders change come first.
  std::vector<Quantity> slots;
  size_t busy_slots = 0;
  bool has_units = true;
};

const KeyedTable& TableOf(KeyKind kind);

// " WHERE (sku, warehouse) IN (...)", for keys of one kind.
void WhereKeys(Sql& sql, std::span<const std::string_view> keys);
// From the columns of its ids.
Key ReadKey(KeyKind kind, Row& row);

// The rows of one counter. After the number of units has shrunk, a bucket is the sum of the rows
// whose unit equals it modulo that number.
struct CounterRows {
  struct Stored {
    int unit;
    Counter value;
    bool numbered = false;  // Its column `level` is set.
  };

  static bool IsIn(const Stored& row, const Scope& scope) {
    return scope.units == 1 || row.unit % scope.units == scope.unit;
  }
  Counter Whole() const;
  // Of a level. Most shelves have one row, which a second would only repeat at each order. So the
  // table `shelf` leaves out the numbered row of no lot and unit 0, and the view `inventory` adds
  // it.
  Amounts AddedByView(std::string_view key) const;
  Amounts ShareOfShelf(std::string_view key) const { return AmountsOf(Whole()) - AddedByView(key); }
  // As a planner in `scope` must see it.
  Counter In(const Scope& scope, std::string_view key) const;

  absl::InlinedVector<Stored, 1> rows;
  int64_t level = 0;  // A level's number, if its rows have it.
  int64_t last_flow = 0;
};

struct RecordRow {
  std::optional<std::string> bytes;
  bool damaged = false;
};

// These add one statement, whose WHERE clause `where` writes. `into` must live until it has run,
// and passes over a row with null.
using Where = absl::FunctionRef<void()>;
void SelectCounters(Sql& sql, KeyKind kind, Where where,
                    std::function<CounterRows*(const Key&)> into);
void SelectRecords(Sql& sql, KeyKind kind, Where where, std::function<RecordRow*(const Key&)> into);

// "warehouse, kind, ..." and its reader.
inline constexpr const char* kWarehouseColumns =
    "warehouse, kind + 0, priority, buffer, max_feed_age_micros, closed, last_resort, time_zone";
void ReadWarehouse(Row& row, v1::Warehouse& warehouse);

// The query behind the view `inventory`.
std::string ShelfQuery();

// As MySQL's CRC32().
int64_t Crc32(std::string_view text);

}  // namespace inventoryd
