#include "cli/stock_file/conventions.h"

#include <algorithm>
#include <format>
#include <utility>

namespace inventoryd::cli {
namespace {

constexpr int64_t kThousand = 1000;

DecimalMark OtherMark(DecimalMark mark) {
  return mark == DecimalMark::kPoint ? DecimalMark::kComma : DecimalMark::kPoint;
}

std::string_view MarkName(DecimalMark mark) {
  return mark == DecimalMark::kPoint ? "point" : "comma";
}

std::string_view OrderName(DateOrder order) {
  constexpr std::array<std::string_view, kDateOrders.size()> kNames = {"dmy", "mdy", "ymd"};
  return kNames[static_cast<size_t>(order)];
}

std::string AsWritten(const WrittenDate& date) {
  return std::format("{:02}/{:02}/{:02}", date.parts[0], date.parts[1], date.parts[2]);
}

}  // namespace

void NumberConvention::Observe(size_t row, int64_t line, const Quantity& quantity) {
  if (quantity.doubtful != DecimalMark::kUnknown) {
    doubts_.push_back({static_cast<uint32_t>(row), quantity.doubtful});
  } else if (quantity.shown == DecimalMark::kUnknown) {
    has_bare_number_ = true;
  } else {
    (quantity.shown == DecimalMark::kPoint ? line_with_point_ : line_with_comma_) = line;
  }
}

DecimalMark NumberConvention::Infer(const StockFile& file) const {
  if (line_with_point_ != 0 && line_with_comma_ != 0) return DecimalMark::kUnknown;
  if (line_with_point_ != 0) return DecimalMark::kPoint;
  if (line_with_comma_ != 0) return DecimalMark::kComma;

  const char separator = file.layout.table.separator;
  for (const auto [row, mark] : doubts_) {
    const int64_t last_three = file.rows[row].quantity % kThousand;
    if (separator == ',') {
      // Where commas separate cells, decimals have a point. But a lone 1.000 among bare numbers
      // may have been typed by someone who means a thousand.
      if (mark == DecimalMark::kPoint && last_three == 0 && has_bare_number_) {
        return DecimalMark::kUnknown;
      }
    } else if (last_three != 0) {
      // As a decimal this is a fraction, which no quantity is. It is trusted to be none if the
      // separator agrees, or if it ends in a zero, which a format that writes 12 bare would drop.
      if ((separator == ';' && mark == DecimalMark::kPoint) ||
          (last_three % 10 == 0 && has_bare_number_)) {
        return OtherMark(mark);
      }
    }
  }
  return separator == ',' ? DecimalMark::kPoint : DecimalMark::kUnknown;
}

void NumberConvention::Settle(StockFile& file) const {
  const DecimalMark decimal = given_ != DecimalMark::kUnknown ? given_ : Infer(file);
  bool explained = given_ != DecimalMark::kUnknown;
  for (const auto [index, mark] : doubts_) {
    StockRow& row = file.rows[index];
    const std::string written = std::format("{}{}{:03}", row.quantity / kThousand,
                                            static_cast<char>(mark), row.quantity % kThousand);
    const std::string as_thousands = std::format("If it means {}, pass --decimal-mark {}",
                                                 row.quantity, MarkName(OtherMark(mark)));
    if (decimal == DecimalMark::kUnknown) {
      file.problems.Add(row.line,
                        std::format("quantity \"{}\" is ambiguous. {}; if the {} starts "
                                    "the decimals, --decimal-mark {}",
                                    written, as_thousands, MarkName(mark), MarkName(mark)));
    } else if (decimal == mark && row.quantity % kThousand != 0) {
      file.problems.Add(row.line,
                        std::format("quantity \"{}\" is a fraction. {}", written, as_thousands));
    } else {
      if (decimal == mark) row.quantity /= kThousand;
      if (!std::exchange(explained, true)) {
        file.readings.push_back(std::format("\"{}\" on line {} is read as {} (--decimal-mark {})",
                                            written, row.line, row.quantity, MarkName(decimal)));
      }
    }
  }
}

DateConvention::DateConvention(std::optional<DateOrder> given)
    : orders_(kDateOrders.begin(), kDateOrders.end()) {
  if (given) {
    orders_ = {*given};
    settled_by_ = std::format("--date-order {}", OrderName(*given));
  }
}

bool DateConvention::Narrow(int64_t line, const WrittenDate& date) {
  const auto misfits = [&](DateOrder order) { return !date.In(order); };
  if (std::ranges::all_of(orders_, misfits)) return false;
  if (std::erase_if(orders_, misfits) > 0) settled_by_ = std::format("line {}", line);
  return true;
}

void DateConvention::Observe(size_t row, int64_t line, const WrittenDate& date) {
  if (!Narrow(line, date)) {
    throw BadCell(std::format("is not in the order {}, which {} sets; write it as YYYY-MM-DD",
                              OrderName(orders_[0]), settled_by_));
  }
  entries_.push_back({static_cast<uint32_t>(row), date});
}

void DateConvention::Settle(StockFile& file) const {
  for (const auto& [index, date] : entries_) {
    StockRow& row = file.rows[index];
    row.expiry = date.In(orders_[0]);
    // Those who write dates with dots put the day first.
    if (date.dotted && orders_[0] == DateOrder::kDayFirst) continue;
    const WrittenDate& written = date;
    if (std::ranges::all_of(orders_, [&](DateOrder o) { return written.In(o) == row.expiry; })) {
      continue;
    }
    std::string choices;
    for (const DateOrder order : orders_) {
      if (const auto day = date.In(order)) {
        choices += std::format("{}--date-order {} for {}", choices.empty() ? "" : ", or ",
                               OrderName(order), IsoDate(*day));
      }
    }
    row.expiry.reset();
    file.problems.Add(row.line, std::format("expiry {} is ambiguous, and no row settles the order. "
                                            "Pass {}",
                                            AsWritten(date), choices));
  }
}

}  // namespace inventoryd::cli
