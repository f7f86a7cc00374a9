// 1.200 and 01/02/2041 each have two meanings. These classes take the meaning from the other cells
// of the column, and ask for a flag where those do not settle it.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "cli/stock_file/cells.h"
#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

class NumberConvention {
 public:
  explicit NumberConvention(DecimalMark given) : given_(given) {}

  // `row` is the index that the row has in the file when Settle is called.
  void Observe(size_t row, int64_t line, const Quantity& quantity);
  // Corrects the rows that were in doubt. Those that stay so get a problem.
  void Settle(StockFile& file) const;

 private:
  struct Doubt {
    uint32_t row;
    DecimalMark mark;
  };
  DecimalMark Infer(const StockFile& file) const;

  DecimalMark given_;
  int64_t line_with_point_ = 0;
  int64_t line_with_comma_ = 0;
  bool has_bare_number_ = false;
  std::deque<Doubt> doubts_;
};

class DateConvention {
 public:
  explicit DateConvention(std::optional<DateOrder> given);

  // Rules out the orders that the date does not fit. False, with no change, if none would be left.
  bool Narrow(int64_t line, const WrittenDate& date);
  // Narrows, or throws a BadCell.
  void Observe(size_t row, int64_t line, const WrittenDate& date);
  // Gives the observed rows their expiry, or a problem.
  void Settle(StockFile& file) const;

 private:
  struct Entry {
    uint32_t row;
    WrittenDate date;
  };

  std::vector<DateOrder> orders_;  // those that fit every date so far
  std::string settled_by_;
  std::deque<Entry> entries_;
};

}  // namespace inventoryd::cli
