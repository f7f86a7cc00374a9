// Reading the tables' rows. Functions that take a Sql add statements to it; what they fill must
// live until it has run.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include "mysql/client/connection.h"

namespace inventoryd {

struct Change {
  const stored::Entry* entry;
  Scope scope;  // With `units` 1, the rows that it touches are gathered into one.
};

inline constexpr const char* kHeadColumns =
    "SELECT h.number, h.entry_id, h.epoch, h.epoch_id, h.sealed, h.units, h.generation, h.term, "
    "c.number, h.weight - c.weight";
inline constexpr const char* kHeadTables =
    " FROM journal_head h JOIN flush_checkpoint c USING (unit)";
Head HeadOf(Row& row);
void SelectHead(Sql& sql, int unit, Head& head);
// Those of the units in use.
void SelectHeads(Sql& sql, std::vector<Head>& heads);
// There are none while a dump is being loaded.
void RequireHeads(const auto& heads) {
  if (heads.empty()) throw MysqlError("the table journal_head is empty");
}

// The rows of one level or allowance. After the number of units has shrunk, a bucket is the sum of
// the rows whose unit equals it modulo that number.
struct Buckets {
  struct Stored {
    int unit;
    Counter value;
  };
  using Rows = absl::InlinedVector<Stored, 1>;
  Rows rows;

  Counter Total() const;
  // As a planner in `scope` must see it.
  Counter In(const Scope& scope, std::string_view key) const;
};

struct SkuRows {
  std::optional<std::string> record;
  bool damaged = false;
  bool selected = false;
  std::map<Key, Buckets, std::less<>> levels;

  // False if there is none or it is damaged.
  bool Parse(stored::Sku& sku) const { return record && sku.ParseFromString(*record); }
};
using SkuRowsById = absl::node_hash_map<std::string, SkuRows, TextHash, std::equal_to<>>;

// These fill in the entries that the map already has. SelectSkus skips those that it has filled
// before, and a range may add new ones.
void SelectSkus(Sql& sql, SkuRowsById& skus, Spread spread = Spread::kScattered);
void SelectAllowances(Sql& sql, TextMap<Buckets>& allowances);
void SelectWarehouses(Sql& sql, stored::Warehouses& warehouses);

// Calls `statement` for each run of ids that is short enough for an IN list.
void InChunks(std::span<const std::string_view> ids,
              absl::FunctionRef<void(std::span<const std::string_view>)> statement);
// IN ('a','b'), or BETWEEN 'a' AND 'b' for adjacent ones, which must be sorted.
void Among(Sql& sql, std::span<const std::string_view> ids, Spread spread = Spread::kScattered);

// Paging in order of a time column and `serial`. The first ends a WHERE clause and adds the order;
// the second makes a cursor from those two columns.
void AfterTimeAndSerial(Sql& sql, const char* column, const std::string& cursor);
std::string TimeAndSerialOf(Row& row);
// 0 if it is not a number.
int64_t NumberIn(std::string_view cursor);

// Adds the flows after `flow_id` to `sums`.
void SelectFlowSums(Sql& sql, std::span<const std::string> skus, int64_t flow_id, LevelSums& sums,
                    Spread spread = Spread::kScattered, const char* and_also = "");
inline constexpr const char* kFlowSumColumns =
    "sku, warehouse, lot, SUM(delta_available - delta_shortfall) AS f, SUM(delta_frozen) AS z, "
    "SUM(delta_sold) AS s, SUM(delta_incoming) AS i, SUM(delta_unshipped) AS u";
// From a row of sku, warehouse, lot and the first five slots.
void AddLevelRow(Row& row, LevelSums& sums);
// From available, shortfall, frozen, sold, incoming and unshipped.
void ReadQuantities(Row& row, v1::Quantities& quantities);

// False if the `record` column is damaged.
bool ParseRecord(std::string_view column, Message& record);

// Loads what a plan lacks.
class KeyLoad {
 public:
  // `skus` may hold rows that this transaction has read before.
  KeyLoad(Sql& sql, std::span<const Key> keys, SkuRowsById& skus);
  // Once the statements have run.
  void Into(const Scope& scope, View& view) const;

 private:
  std::span<const Key> keys_;
  SkuRowsById& skus_;
  TextMap<Buckets> allowances_;
  stored::Warehouses warehouses_;
  TextMap<std::string> records_;  // With their checksums.
};

}  // namespace inventoryd
