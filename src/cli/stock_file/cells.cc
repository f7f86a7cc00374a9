#include "cli/stock_file/cells.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <functional>
#include <vector>

#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostIdBytes = 128;
constexpr int kMostQuantityDigits = 13;

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <typename Predicate>
std::string_view ConsumeWhile(std::string_view& text, Predicate matches) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, matches));
  text.remove_prefix(run.size());
  return run;
}

int64_t ToNumber(std::string_view digits) {
  int64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// 4.00638E+12 is what a spreadsheet leaves of a barcode.
bool IsRoundedNumber(std::string_view text) {
  if (ConsumeWhile(text, IsDigit).size() != 1) return false;
  if (Consume(text, ".") || Consume(text, ",")) ConsumeWhile(text, IsDigit);
  return (Consume(text, "E+") || Consume(text, "e+")) && IsDigits(text);
}

bool IsSpreadsheetError(std::string_view text) {
  return IsOneOf(text, {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"});
}

bool IsLetter(char c) { return c >= 'a' && c <= 'z'; }

// 1 to 12, or 0.
int16_t MonthNamed(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (size_t i = 0; i < kMonths.size() && word.size() >= 3; ++i) {
    if (kMonths[i].starts_with(word)) return static_cast<int16_t>(i + 1);
  }
  return 0;
}

bool IsWeekday(std::string_view word) {
  return IsOneOf(word.substr(0, 3), {"mon", "tue", "wed", "thu", "fri", "sat", "sun"});
}

// Whether it could pass for a number, an amount, a date, a time or a truth value. It errs towards
// yes.
bool LooksLikeAValue(std::string_view id) {
  constexpr size_t kDigitsShownInFull = 11;
  if (IsDigits(id)) return id.size() > kDigitsShownInFull || (id.size() > 1 && id[0] == '0');
  std::string folded = Fold(id);
  if (IsOneOf(folded, {"true", "false", "wahr", "falsch", "vrai", "faux"})) return true;
  for (const std::string_view sign : {"€", "£", "¥", "₹", "年", "月", "日"}) {
    for (size_t at = 0; (at = folded.find(sign, at)) != std::string::npos;)
      folded.replace(at, sign.size(), " ");
  }
  bool has_digit = false;
  const auto is_in_word = [](char c) { return IsLetter(c) || (c & 0x80) != 0; };
  for (std::string_view rest = folded; !rest.empty();) {
    has_digit |= std::ranges::any_of(ConsumeWhile(rest, std::not_fn(is_in_word)), IsDigit);
    const std::string_view word = ConsumeWhile(rest, is_in_word);
    const bool follows_number = has_digit && IsOneOf(word, {"e", "t", "z", "a", "p", "am", "pm"});
    if (!word.empty() && !follows_number && MonthNamed(word) == 0) return false;
  }
  return has_digit;
}

bool NeedsApostrophe(std::string_view id) {
  if (id.empty()) return false;
  return Fold(id).find_first_of("=+-@'") == 0 || Trim(id) != id || Compose(id) != id ||
         LooksLikeAValue(id) || IsSpreadsheetError(id) || IsTotalLabel(id);
}

std::string Unwrap(std::string_view cell) {
  std::string_view text = cell.starts_with('\'') ? cell : Trim(cell);
  if (text.size() > 1 && text[0] == '\'') {
    // An apostrophe before other text belongs to it.
    const std::string_view rest = text.substr(1);
    if (NeedsApostrophe(rest) || IsDigits(rest)) return std::string(rest);
  }
  text = Trim(text);
  if (text.size() >= 3 && text.starts_with("=\"") && text.ends_with('"')) {
    return Compose(Trim(text.substr(2, text.size() - 3)));
  }
  if (IsRoundedNumber(text)) {
    throw BadCell("was rounded by a spreadsheet; format the column as text and fill it again");
  }
  if (IsSpreadsheetError(text)) throw BadCell("is a spreadsheet error");
  return Compose(text);
}

const char* IdFault(std::string_view id) {
  if (id.size() > kMostIdBytes) return "is longer than 128 bytes";
  if (!IsUtf8(id)) return "is not valid Unicode";
  return HasControl(id) ? "has a control character" : nullptr;
}

// A number as significant digits times a power of ten, so that nothing is rounded.
struct Decimal {
  std::string digits;
  int64_t exponent = 0;
};

std::optional<Decimal> ReadDecimal(std::string_view text, DecimalMark mark) {
  const std::string_view point = mark == DecimalMark::kPoint ? "." : ",";
  const std::string_view grouping = mark == DecimalMark::kPoint ? "," : ".";
  Decimal number{std::string(ConsumeWhile(text, IsDigit))};
  if (!number.digits.empty() && number.digits.size() <= 3 && number.digits[0] != '0') {
    size_t last_group = 3;
    while (Consume(text, grouping) || Consume(text, " ") || Consume(text, "'") ||
           Consume(text, "’")) {
      const std::string_view group = ConsumeWhile(text, IsDigit);
      last_group = group.size();
      if (last_group != 2 && last_group != 3) return std::nullopt;  // 1,00,000 in India
      number.digits += group;
    }
    if (last_group != 3) return std::nullopt;
  }
  if (Consume(text, point)) {
    const std::string_view fraction = ConsumeWhile(text, IsDigit);
    number.digits += fraction;
    number.exponent = -std::ssize(fraction);
  }
  if (Consume(text, "e")) {
    const bool negative = !Consume(text, "+") && Consume(text, "-");
    const std::string_view power = ConsumeWhile(text, IsDigit);
    if (power.empty() || power.size() > 3) return std::nullopt;
    number.exponent += negative ? -ToNumber(power) : ToNumber(power);
  }
  if (number.digits.empty() || !text.empty()) return std::nullopt;
  return number;
}

int64_t ToWhole(Decimal number, bool rounds_up) {
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (number.digits.empty()) return 0;
  for (; number.digits.back() == '0'; ++number.exponent) number.digits.pop_back();
  if (number.exponent < 0 && rounds_up) {
    number.digits.resize(std::clamp<int64_t>(std::ssize(number.digits) + number.exponent, 0,
                                             kMostQuantityDigits - 1));
    return ToNumber(number.digits) + 1;
  }
  if (number.exponent < 0) throw BadCell("is a fraction; count in the SKU's smallest unit");
  if (std::ssize(number.digits) + number.exponent <= kMostQuantityDigits) {
    const int64_t whole = ToNumber(number.digits.append(number.exponent, '0'));
    if (whole <= kMostQuantity) return whole;
  }
  throw BadCell("is above the limit of " + Grouped(kMostQuantity));
}

// The first three numbers or names of months; fewer if anything but a time of day follows them.
std::vector<std::string_view> DateParts(std::string_view text) {
  std::vector<std::string_view> parts;
  while (!text.empty() && parts.size() < 3) {
    if (IsDigit(text[0])) {
      const std::string_view digits = ConsumeWhile(text, IsDigit);
      if (parts.empty() && digits.size() == 8) {
        parts = {digits.substr(0, 4), digits.substr(4, 2), digits.substr(6)};
      } else {
        parts.push_back(digits);
      }
    } else if (IsLetter(text[0])) {
      const std::string_view word = ConsumeWhile(text, IsLetter);
      if (!IsWeekday(word) && !IsOneOf(word, {"st", "nd", "rd", "th"})) parts.push_back(word);
    } else {
      text.remove_prefix(1);
    }
  }
  const bool has_time = text.find(':') != std::string_view::npos && !text.starts_with(':');
  if (!has_time && std::ranges::any_of(text, IsDigit)) parts.clear();
  return parts;
}

// 05/2041, May-41, 2041-05 or 05/41.
std::optional<WrittenDate> LastDayOfMonth(std::string_view month, std::string_view year) {
  if (month.size() == 4 && IsDigits(month)) std::swap(month, year);
  const int64_t number = IsDigits(month) && month.size() <= 2 ? ToNumber(month) : MonthNamed(month);
  if (number < 1 || number > 12 || !IsDigits(year) || (year.size() != 2 && year.size() != 4))
    return std::nullopt;
  const auto whole_year = static_cast<int16_t>(ToNumber(year) + (year.size() == 2 ? 2000 : 0));
  const auto last = std::chrono::year(whole_year) / static_cast<int>(number) / std::chrono::last;
  const WrittenDate date{{whole_year, static_cast<int16_t>(number),
                          static_cast<int16_t>(static_cast<unsigned>(last.day()))},
                         DateOrder::kYearFirst};
  return whole_year >= 1900 ? std::optional(date) : std::nullopt;
}

}  // namespace

bool IsId(std::string_view text) {
  return !text.empty() && IdFault(text) == nullptr && Trim(text) == text;
}

std::string ReadId(std::string_view cell) {
  std::string id = Unwrap(cell);
  if (const char* fault = IdFault(id)) throw BadCell(fault);
  return id;
}

std::string WriteId(std::string_view id) {
  return (NeedsApostrophe(id) ? "'" : "") + std::string(id);
}

std::string WriteText(std::string_view cell) {
  const bool is_negative_number =
      cell.starts_with('-') && cell.find_first_not_of("0123456789.,", 1) == std::string_view::npos;
  const bool runs = Fold(Trim(cell)).find_first_of("=+-@") == 0 && !is_negative_number;
  return (runs ? "'" : "") + std::string(cell);
}

bool LooksRewritten(std::string_view cell) {
  if (cell.size() > sizeof("12-Oct-2040") || !cell.contains('-')) return false;
  const std::string folded = Fold(Trim(cell));
  const std::string_view first = std::string_view(folded).substr(0, folded.find('-'));
  const std::string_view second = std::string_view(folded).substr(first.size() + 1);
  const auto is_pair = [](std::string_view month, std::string_view number) {
    return month.size() == 3 && MonthNamed(month) != 0 && number.size() <= 2 && IsDigits(number);
  };
  // A spreadsheet writes the month with one capital, unlike the MAY-12 of a catalogue.
  const bool has_small_letter = std::ranges::any_of(cell, IsLetter);
  return has_small_letter && (is_pair(first, second) || is_pair(second, first));
}

std::vector<std::string> SpreadsheetForms(std::string_view id) {
  if (id.empty() || !IsDigit(id[0])) return {};
  std::string_view rest = id;
  std::string_view whole = ConsumeWhile(rest, IsDigit);
  if (whole.size() == 4 && rest.size() == sizeof("-MM-DD") - 1 && rest[0] == '-' &&
      rest[3] == '-') {
    const std::string_view month = rest.substr(1, 2);
    const std::string_view day = rest.substr(4);
    std::vector<std::string> forms;
    for (const std::string_view year : {whole, whole.substr(2)}) {
      forms.append_range(std::array{std::format("{}/{}/{}", ToNumber(month), ToNumber(day), year),
                                    std::format("{}/{}/{}", day, month, year),
                                    std::format("{}.{}.{}", day, month, year)});
    }
    return forms;
  }
  if (!rest.empty() && !((rest[0] == '.' || rest[0] == ',') && IsDigits(rest.substr(1)))) return {};
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size() - 1));
  rest = rest.substr(0, rest.find_last_not_of("0.,") + 1);
  if (whole.size() + rest.size() == id.size()) return {};
  return {std::string(whole).append(rest)};
}

bool IsTotalLabel(std::string_view cell) {
  std::string label = Fold(Trim(cell));
  if (label.ends_with(':')) label.pop_back();
  return IsOneOf(label, {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt",
                         "合计", "总计", "小计", "合計", "總計"});
}

std::optional<Quantity> ReadQuantity(std::string_view cell) {
  if (cell.size() < kMostQuantityDigits && IsDigits(cell)) return Quantity{ToNumber(cell)};
  const std::string folded = Fold(Trim(cell));
  if (IsOneOf(folded, {"", "not stocked", "not tracked", "n/a"})) return std::nullopt;
  std::string_view text = folded;
  Consume(text, "'");
  bool negative = !Consume(text, "+") && (Consume(text, "-") || Consume(text, "−"));
  if ((text.ends_with(')') && Consume(text, "(")) || (!negative && text.ends_with('-'))) {
    text.remove_suffix(1);
    negative = true;
  }

  const auto with_point = ReadDecimal(text, DecimalMark::kPoint);
  const auto with_comma = ReadDecimal(text, DecimalMark::kComma);
  // A negative fraction is as much below zero as a whole number, and needs no mending.
  const auto to_whole = [&](const Decimal& number) {
    return ToWhole(number, /*rounds_up=*/negative);
  };
  Quantity quantity;
  if (with_point && with_comma) {
    const bool point_groups = with_comma->exponent > with_point->exponent;
    quantity.value = to_whole(point_groups ? *with_comma : *with_point);
    if (with_point->exponent != with_comma->exponent) {
      quantity.doubtful = point_groups ? DecimalMark::kPoint : DecimalMark::kComma;
    }
    // Nobody groups thousands before an exponent.
    if (quantity.doubtful != DecimalMark::kUnknown && text.find('e') != std::string_view::npos) {
      quantity = {to_whole(point_groups ? *with_point : *with_comma), quantity.doubtful};
    }
  } else if (with_point) {
    quantity = {to_whole(*with_point), DecimalMark::kPoint};
  } else if (with_comma) {
    quantity = {to_whole(*with_comma), DecimalMark::kComma};
  } else {
    throw BadCell("is not a number");
  }
  quantity.negative = negative && quantity.value != 0;
  return quantity;
}

std::optional<std::chrono::year_month_day> WrittenDate::In(DateOrder order) const {
  order = fixed_order.value_or(order);
  int year = parts[2];
  int month = parts[1];
  int day = parts[0];
  if (order == DateOrder::kMonthFirst) std::swap(day, month);
  if (order == DateOrder::kYearFirst) std::swap(day, year);
  if (year < 100) year += 2000;
  if (year < 1900 || month > 12 || day > 31) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  return date.ok() ? std::optional(date) : std::nullopt;
}

std::optional<WrittenDate> ReadDate(std::string_view cell) {
  const std::string text = Fold(Trim(cell));
  if (IsOneOf(text, {"", "-", "n/a", "none", "null", "false"})) return std::nullopt;
  if (text.size() == 5 && IsDigits(text)) {
    throw BadCell("is a spreadsheet's day number; format the column as dates");
  }
  const std::vector<std::string_view> parts = DateParts(text);
  if (parts.size() == 2 && !text.contains(':')) {
    if (const auto last_day = LastDayOfMonth(parts[0], parts[1])) return last_day;
  }
  WrittenDate date{.dotted = std::ranges::count(text, '.') >= 2};
  bool readable = parts.size() == date.parts.size();
  for (size_t i = 0; readable && i < parts.size(); ++i) {
    if (IsDigit(parts[i][0])) {
      readable = parts[i].size() <= 2 || parts[i].size() == 4;
      date.parts[i] = static_cast<int16_t>(ToNumber(parts[i]));
    } else {
      readable = i < 2 && !date.fixed_order;
      date.parts[i] = MonthNamed(parts[i]);
      date.fixed_order = i == 0 ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
    }
  }
  if (!readable) throw BadCell("is not a date; write it as YYYY-MM-DD");
  if (date.parts[0] >= 100 || text.find("年") != std::string::npos) {
    date.fixed_order = DateOrder::kYearFirst;
  }
  if (std::ranges::none_of(kDateOrders, [&](DateOrder o) { return date.In(o).has_value(); })) {
    throw BadCell("is not a day of the calendar; write it as YYYY-MM-DD");
  }
  return date;
}

std::string IsoDate(std::chrono::year_month_day date) {
  return std::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace inventoryd::cli
