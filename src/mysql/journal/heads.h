// Reading the ends of the units' chains. Functions that take a Sql add statements to it; what they
// fill must live until it has run.
#pragma once

#include "mysql/client/phrases.h"

namespace inventoryd {

inline constexpr const char* kHeadColumns =
    "SELECT h.number, h.entry_id, h.epoch, h.epoch_id, h.sealed, h.units, h.generation, h.term, "
    "c.number, h.weight - c.flushed_weight";
inline constexpr const char* kHeadTables =
    " FROM journal_head h JOIN flush_checkpoint c USING (unit)";

inline Head HeadOf(Row& row) {
  return {.last = {row.Int(), row.Int()},
          .epoch = {row.Int(), row.Int()},
          .sealed = row.Int() != 0,
          .units = row.Small(),
          .generation = row.Int(),
          .term = row.Int(),
          .checkpoint = row.Int(),
          .unflushed = row.Int()};
}

inline void SelectHead(Sql& sql, int unit, Head& head) {
  sql << kHeadColumns << kHeadTables << " WHERE unit=" << unit
      << [&head](Row& row) { head = HeadOf(row); };
}

// Those of the units in use.
inline void SelectHeads(Sql& sql, std::vector<Head>& heads) {
  sql << kHeadColumns << kHeadTables << " WHERE unit<h.units ORDER BY unit"
      << [&heads](Row& row) { heads.push_back(HeadOf(row)); };
}

// There are none while a dump is being loaded.
void RequireHeads(const auto& heads) {
  if (heads.empty()) throw MysqlError("the table journal_head is empty");
}

}  // namespace inventoryd
