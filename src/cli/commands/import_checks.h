// Checks of a stock file's names against those that the daemon knows. They add to its problems.
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"
#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

// Returns the warehouses that the import would create.
std::vector<std::string> CheckWarehouses(const Session& session, const ImportOptions& options,
                                         StockFile& file);

// Finds new SKUs that look like others. `new_skus` holds the index of the first row of each.
void CheckNewSkus(const Session& session, const std::vector<uint32_t>& new_skus, StockFile& file);

// Finds new lots that look like others of their SKU in their warehouse. Counting one would double
// that lot's stock.
void CheckNewLots(const Session& session, const std::vector<std::string>& new_warehouses,
                  StockFile& file);

}  // namespace inventoryd::cli
