// The sheets of an .xlsx file. Only its shared texts are held in memory.
#pragma once

#include "cli/stock_file/source.h"

namespace inventoryd::cli {

// `sheet` is a name or a number from 1. If it is empty, all visible sheets are offered.
std::unique_ptr<Source> OpenWorkbook(std::FILE* file, const std::string& sheet);

}  // namespace inventoryd::cli
