// Checks of a stock file's names against those that the daemon knows. They add to its problems.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/session.h"
#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

using Names = std::set<std::string, std::less<>>;

inline constexpr std::string_view kDefaultWarehouse = "default";
Names KnownWarehouses(const Session& session);

struct FileWarehouses {
  Names known;
  Names named;
  bool are_unnamed = false;  // Its rows name none, and mean the default one.
  std::vector<std::string> created;
};
FileWarehouses CheckWarehouses(const Session& session, const ImportOptions& options,
                               StockFile& file);

// Finds new SKUs that look like others. `new_skus` holds the index of the first row of each.
void CheckNewSkus(const Session& session, const std::vector<uint32_t>& new_skus, StockFile& file);

// Finds new lots that a spreadsheet has made of others. Counting one would double that lot's stock.
void CheckNewLots(const Session& session, const std::vector<uint32_t>& new_lots,
                  const std::vector<uint32_t>& new_skus, const FileWarehouses& warehouses,
                  StockFile& file);

}  // namespace inventoryd::cli
