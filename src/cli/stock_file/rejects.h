// The bad rows of a stock file, as a file that can be mended and imported.
#pragma once

#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

// It has the same columns, and then those of an export, so that the mended rows count as of the
// same time, and the cause. Throws a Failure.
void WriteRejects(Source& source, const StockFile& file, Time as_of, std::optional<Figure> figure,
                  const std::string& path);

}  // namespace inventoryd::cli
