// What one cell of a stock file can mean. Where it can mean two things, the whole column decides.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace inventoryd::cli {

// The message completes a sentence about the cell: "is negative".
struct BadCell : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether the API takes this as an id.
bool IsId(std::string_view text);

// The id in a cell; empty if the cell is. `'0017` and `="0017"` both keep a spreadsheet from
// reading 0017 as a number, and both mean 0017.
std::string ReadId(std::string_view cell);

// The cell that ReadId turns into `id` and that no spreadsheet runs as a formula.
std::string WriteId(std::string_view id);

// Whether the cell is the label of a row of totals.
bool IsTotalLabel(std::string_view cell);

enum class DecimalMark : char { kUnknown = 0, kPoint = '.', kComma = ',' };

struct Quantity {
  int64_t value = 0;
  // Set if the cell shows its decimal mark, as 12,00 and 1.234.567 do.
  DecimalMark shown = DecimalMark::kUnknown;
  // The mark in a cell like 1.200, which is `value` only if that mark groups thousands.
  DecimalMark doubtful = DecimalMark::kUnknown;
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

// Nothing if the cell holds no date. A time of day after the date is dropped.
std::optional<WrittenDate> ReadDate(std::string_view cell);

std::string IsoDate(std::chrono::year_month_day date);

}  // namespace inventoryd::cli
