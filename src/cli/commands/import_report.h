#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

// What counting a file's levels did, or would do.
struct Tally {
  struct Change {
    int64_t before;
    int64_t after;
  };

  int64_t changed = 0;
  int64_t unchanged = 0;
  int64_t superseded = 0;                  // by a later count
  int64_t already_imported = 0;            // by an earlier run, or an earlier attempt of this one
  std::vector<uint32_t> new_skus;          // the index of the first row of each
  std::map<size_t, Change> first_changes;  // by the index of the row
};

struct ImportReport {
  const StockFile& file;
  Figure figure;
  Time as_of;
  bool dry_run;
  std::vector<std::string> new_warehouses;
  Tally tally;

  // The problems if the file has any, and otherwise the summary.
  void Show(bool json) const;
};

}  // namespace inventoryd::cli
