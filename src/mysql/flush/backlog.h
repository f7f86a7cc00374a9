// Reading the entries that await their flush.
#pragma once

#include <bitset>

#include "mysql/journal/heads.h"

namespace inventoryd {

using UnitSet = std::bitset<kMaxUnits>;

// A run of each unit's oldest entries.
struct BacklogStep {
  struct Entry {
    int unit;
    std::string payload;
    int64_t weight;
  };

  // In order of arrival, so that stock which moved between units is received before it is sold.
  std::vector<Entry> entries;
  UnitSet gaps;  // Units whose next entry is missing.
};

// At least one entry, if there is any, and no more once they weigh `max_weight`.
BacklogStep ReadBacklog(MysqlConnection& connection, std::span<const Head> heads, UnitSet skipped,
                        int64_t max_weight);

// Moves each unit's checkpoint past these entries.
void AdvanceCheckpoints(Sql& sql, std::span<const BacklogStep::Entry* const> entries);

}  // namespace inventoryd
