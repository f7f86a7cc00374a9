#include "cli/stock_file/number_formats.h"

#include <charconv>
#include <chrono>
#include <format>

#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kExactDigits = 15;
constexpr double kLastDayNumber = 2'958'465;  // 9999-12-31

// The first section, without literal text, colours and locales.
std::string PlaceholdersOf(std::string_view code) {
  std::string placeholders;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
    } else if (code[at] == '_' || code[at] == '*' ||
               (code[at] == '\\' && !code.substr(at).starts_with("\\-"))) {
      ++at;
    } else if (code[at] != '\\') {
      placeholders += code[at];
    }
  }
  return Fold(placeholders);
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code) {
  const std::string shown = PlaceholdersOf(code);
  const size_t point = std::min(shown.find('.'), shown.size());
  if (shown == "yyyy-mm-dd") {
    kind_ = Kind::kIsoDay;
  } else if (shown.contains('d')) {
    kind_ = Kind::kDay;
  } else if (shown.contains('y')) {
    kind_ = Kind::kMonth;
  } else if (shown.find_first_not_of("0.") == std::string::npos &&
             shown.size() <= kExactDigits * 2) {
    digits_ = point;
    decimals_ = shown.size() - std::min(point + 1, shown.size());
  }
}

// ECMA-376, part 1, 18.8.30.
NumberFormat NumberFormat::BuiltIn(int id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 2) return NumberFormat("0.00");
  if (id == 17) return NumberFormat("mmm-yy");
  const bool is_day =
      within(14, 16) || id == 22 || within(27, 31) || id == 36 || within(50, 54) || within(57, 58);
  return is_day ? NumberFormat("d") : NumberFormat();
}

Record::Type NumberFormat::Show(std::string& cell, bool counts_from_1904) const {
  using namespace std::chrono;
  const bool is_plain = kind_ == Kind::kNumber && cell.size() <= kExactDigits && IsDigits(cell);
  double number = 0;
  if (!is_plain &&
      std::from_chars(cell.data(), cell.data() + cell.size(), number).ec != std::errc())
    return Record::Type::kText;
  if (kind_ != Kind::kNumber && number >= 1 && number <= kLastDayNumber) {
    const sys_days epoch = counts_from_1904 ? 1904y / 1 / 1 : 1899y / 12 / 30;
    const sys_days day = epoch + days(static_cast<int>(number));
    cell = kind_ == Kind::kMonth ? std::format("{:%Y-%m}", day) : std::format("{:%F}", day);
    return kind_ == Kind::kIsoDay ? Record::Type::kText : Record::Type::kDate;
  }
  // Beyond that many digits, a spreadsheet's own display ends and binary noise begins.
  if (!is_plain) cell = std::format("{:.{}g}", number, kExactDigits);
  if (cell.find_first_not_of("0123456789.") != std::string::npos) return Record::Type::kNumber;
  const size_t point = std::min(cell.find('.'), cell.size());
  if (decimals_ > 0) {
    if (point == cell.size()) cell += '.';
    cell.resize(std::max(cell.size(), point + 1 + decimals_), '0');
  }
  if (point < digits_) cell.insert(0, digits_ - point, '0');
  return Record::Type::kNumber;
}

}  // namespace inventoryd::cli
