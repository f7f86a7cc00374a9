// The table `level`.
#pragma once

#include "mysql/rows/layout.h"

namespace inventoryd {

// By level key.
using LevelNumbers = TextMap<int64_t>;

// Adds statements that fill in the numbers of those that have one.
void SelectLevelNumbers(Sql& sql, LevelNumbers& levels);
// Fills in all, and gives numbers to new ones. The caller holds the flush lock.
void NumberLevels(MysqlConnection& connection, LevelNumbers& levels);

}  // namespace inventoryd
