// Selecting the rows of many keys of one kind.
#pragma once

#include "mysql/rows/layout.h"

namespace inventoryd {

// Says whether a row that came is one that was asked for.
using IsWanted = std::function<bool(std::string_view key)>;

// Calls `select` to add each statement. Where keys come in the order of their SKUs and `table` has
// little else between them, as in a stock file, one range is read: that costs the server a fraction
// of as many look-ups. Finding that out runs `sql`.
void SelectByKeys(Sql& sql, const char* table, std::span<const std::string_view> keys,
                  absl::FunctionRef<void(Where where, IsWanted is_wanted)> select);

}  // namespace inventoryd
