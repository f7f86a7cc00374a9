// Unicode text: comparing it as people do, and showing it safely. Nothing here depends on the
// locale.
#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace inventoryd::cli {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsDigits(std::string_view text);  // false if empty
// Nothing unless all of the text is a whole number.
std::optional<int64_t> ParseNumber(std::string_view text, int base = 10);
bool IsUtf8(std::string_view text);
bool HasControl(std::string_view text);

// Without white space and invisible marks at either end.
std::string_view Trim(std::string_view text);

// With escapes for all that could move the cursor, change colours or reorder the line.
std::string Printable(std::string_view text);

// Printable, in quotes, and cut short if it is longer than any id.
std::string Quoted(std::string_view text);

// The terminal columns that printable text takes.
size_t Width(std::string_view text);

// The longest start of printable text that takes at most `width` columns.
std::string_view Clip(std::string_view text, size_t width);

// 1234567 as "1,234,567".
std::string Grouped(int64_t number);

// "1 row", "2,000 rows".
std::string Counted(int64_t number, std::string_view noun);

// "a, b and 5 more", where `name` gives each item's text.
std::string SomeOf(const auto& items, auto name) {
  constexpr int64_t kMostNamed = 20;
  std::string text;
  for (const auto& item : items | std::views::take(kMostNamed))
    text.append(text.empty() ? "" : ", ").append(name(item));
  const int64_t more = std::ssize(items) - kMostNamed;
  return more > 0 ? text + " and " + Grouped(more) + " more" : text;
}

}  // namespace inventoryd::cli
