// What one cell of a stock file can mean. Where it can mean two things, the whole column decides.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace inventoryd::cli {

inline constexpr int64_t kMostQuantity = 1'000'000'000'000;

// The message completes a sentence about the cell: "is not a number".
struct BadCell : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether the API takes this as an id.
bool IsId(std::string_view text);

// The id in a cell; empty if the cell is. `'0017` and `="0017"` both keep a spreadsheet from
// reading 0017 as a number, and both mean 0017.
std::string ReadId(std::string_view cell);

// The cell that ReadId turns into `id`, and that no spreadsheet rewrites or runs as a formula.
std::string WriteId(std::string_view id);
// Any cell, with an apostrophe if it would run as a formula.
std::string WriteText(std::string_view cell);

// Whether the cell is what a spreadsheet leaves of an id such as 2040-03 or 10-12: Mar-40, 12-Oct.
bool LooksRewritten(std::string_view cell);
// Other ids that a spreadsheet may make of this one: 17 of 0017, 1.1 of 1.10, 3/4/2041 of
// 2041-03-04.
std::vector<std::string> SpreadsheetForms(std::string_view id);

// Whether the cell is the label of a row of totals.
bool IsTotalLabel(std::string_view cell);

enum class DecimalMark : char { kUnknown = 0, kPoint = '.', kComma = ',' };

struct Quantity {
  int64_t value = 0;  // without its sign
  // Set if the cell shows its decimal mark, as 12,00 and 1.234.567 do.
  DecimalMark shown = DecimalMark::kUnknown;
  // The mark in a cell like 1.200, which is `value` only if that mark groups thousands.
  DecimalMark doubtful = DecimalMark::kUnknown;
  bool negative = false;
};

// Nothing if the cell says that it has no figure, which is not the same as zero.
std::optional<Quantity> ReadQuantity(std::string_view cell);

enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };
inline constexpr std::array kDateOrders = {DateOrder::kDayFirst, DateOrder::kMonthFirst,
                                           DateOrder::kYearFirst};

// A date as written. It is a real date in at least one order.
struct WrittenDate {
  std::array<int16_t, 3> parts{};
  std::optional<DateOrder> fixed_order;  // by a month's name, or by a year of four digits in front
  bool dotted = false;

  std::optional<std::chrono::year_month_day> In(DateOrder order) const;
};

// Nothing if the cell holds no date. A time of day after the date is dropped, and a month means its
// last day.
std::optional<WrittenDate> ReadDate(std::string_view cell);

std::string IsoDate(std::chrono::year_month_day date);

}  // namespace inventoryd::cli
