// Writes records into their tables, with the readable columns beside them.
#pragma once

#include "mysql/rows.h"

namespace inventoryd {

enum class Records { kAll, kHolds, kAllButHolds };

// Writes the last value that the changes give each record. May leave statements in `sql`.
void WriteRecords(Sql& sql, std::span<const Change> changes, Records which);

}  // namespace inventoryd
