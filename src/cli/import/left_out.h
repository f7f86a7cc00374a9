// The levels that have stock in a file's warehouses, and that the file does not mention.
#pragma once

#include "cli/import/checks.h"

namespace inventoryd::cli {

struct LeftOut {
  struct Share {
    int64_t left_out = 0;
    int64_t stocked = 0;
  };

  int64_t levels = 0;
  bool is_all = true;  // false if the search gave up
  // As rows that count 0: the first few or, for --full, all, and the empty lots that those need.
  std::deque<StockRow> rows;
  std::map<std::string, Share, std::less<>> by_warehouse;
  LevelKey::Store keys;
};

// Without `full`, it looks at no more than a few levels for each row of the file. It only reads the
// file's rows.
LeftOut FindLeftOut(const Session& session, const StockFile& file, const FileWarehouses& warehouses,
                    bool full);

// Throws a Failure if counting them as 0 would empty too much of a warehouse.
void RequirePlausible(const LeftOut& left_out, int most_percent);

}  // namespace inventoryd::cli
