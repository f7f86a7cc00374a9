// How a workbook shows a number, as far as that changes what the cell means.
#pragma once

#include "cli/stock_file/records.h"

namespace inventoryd::cli {

class NumberFormat {
 public:
  NumberFormat() = default;
  explicit NumberFormat(std::string_view code);
  static NumberFormat BuiltIn(int id);

  // Replaces the stored number with its text.
  Record::Type Show(std::string& cell, bool counts_from_1904) const;

 private:
  enum class Kind : uint8_t { kNumber, kIsoDay, kDay, kMonth };

  Kind kind_ = Kind::kNumber;
  size_t digits_ = 0;  // "0000" shows 17 as 0017
  size_t decimals_ = 0;
};

}  // namespace inventoryd::cli
