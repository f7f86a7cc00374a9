// Reading files from text, for the tests that need no daemon.
#pragma once

#include <gmock/gmock.h>

#include "cli/failure.h"
#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

using ::testing::AllOf;
using ::testing::HasSubstr;

inline File FileWith(const std::string& bytes) {
  File file(std::tmpfile(), std::fclose);
  std::fwrite(bytes.data(), 1, bytes.size(), file.get());
  std::fflush(file.get());
  return file;
}

inline StockFile ReadText(const std::string& text, const ReadOptions& options = {}) {
  const File file = FileWith(text);
  return ReadStockFile(*OpenSource(file.get(), options.source), options);
}

inline std::string Listed(const Remarks& remarks) {
  std::string text;
  for (const auto& [line, remark] : remarks.first()) {
    text += "line " + std::to_string(line) + ": " + remark + "\n";
  }
  return text;
}

// The rows as "SKU@WAREHOUSE#LOT~EXPIRY=QUANTITY", or else what is wrong.
inline std::string Outcome(const std::string& text, const ReadOptions& options = {}) {
  try {
    const StockFile file = ReadText(text, options);
    if (file.problems.count() > 0) return Listed(file.problems);
    std::string rows;
    for (const StockRow& row : file.rows) {
      rows.append(rows.empty() ? "" : " ").append(row.level.sku());
      if (!row.level.warehouse().empty()) rows.append("@").append(row.level.warehouse());
      if (!row.level.lot().empty()) rows.append("#").append(row.level.lot());
      if (row.expiry) rows += "~" + IsoDate(*row.expiry);
      rows += "=" + std::to_string(row.quantity);
    }
    return rows;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

}  // namespace inventoryd::cli
