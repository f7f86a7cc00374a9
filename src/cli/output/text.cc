#include "cli/output/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <format>
#include <memory>

namespace inventoryd::cli {
namespace {

constexpr int32_t kNotUtf8 = -1;

struct Character {
  int32_t code;
  size_t size;
};

const utf8proc_uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Character FirstCharacter(std::string_view text) {
  if (const auto first = static_cast<unsigned char>(text[0]); first < 0x80) return {first, 1};
  int32_t code = 0;
  const auto size = utf8proc_iterate(Bytes(text), std::ssize(text), &code);
  return size > 0 ? Character{code, static_cast<size_t>(size)} : Character{kNotUtf8, 1};
}

template <typename Predicate>
bool AnyCharacter(std::string_view text, Predicate matches) {
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    if (matches(next.code)) return true;
    text.remove_prefix(next.size);
  }
  return false;
}

bool IsControl(int32_t code) { return (code >= 0 && code < 0x20) || (code >= 0x7F && code < 0xA0); }

bool IsLineBreak(int32_t code) { return code == 0x2028 || code == 0x2029; }

bool ChangesDirection(int32_t code) {
  return code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool IsBlank(int32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return utf8proc_category(code) == UTF8PROC_CATEGORY_ZS || IsLineBreak(code) ||
         ChangesDirection(code) || code == 0x200B || code == 0xFEFF;
}

size_t WidthOf(Character character) { return utf8proc_charwidth(character.code); }

}  // namespace

bool IsDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

std::optional<int64_t> ParseNumber(std::string_view text, int base) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool IsUtf8(std::string_view text) {
  return !AnyCharacter(text, [](int32_t code) { return code == kNotUtf8; });
}

bool HasControl(std::string_view text) { return AnyCharacter(text, IsControl); }

std::string_view Trim(std::string_view text) {
  const auto is_visible = [](unsigned char c) { return c > ' ' && c < 0x80; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  size_t begin = text.size();
  size_t end = text.size();
  for (size_t at = 0; at < text.size();) {
    const Character next = FirstCharacter(text.substr(at));
    if (!IsBlank(next.code)) {
      begin = std::min(begin, at);
      end = at + next.size;
    }
    at += next.size;
  }
  return text.substr(begin, end - begin);
}

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, size] = FirstCharacter(text);
    if (code == kNotUtf8 || (IsControl(code) && size == 1)) {
      shown += std::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (IsControl(code) || IsLineBreak(code) || ChangesDirection(code)) {
      shown += std::format("\\u{:04x}", code);
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMostBytes = 160;
  size_t end = 0;
  while (end < std::min(text.size(), kMostBytes)) end += FirstCharacter(text.substr(end)).size;
  return std::format("\"{}{}\"", Printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

size_t Width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    width += WidthOf(next);
    text.remove_prefix(next.size);
  }
  return width;
}

std::string_view Clip(std::string_view text, size_t width) {
  size_t end = 0;
  while (end < text.size()) {
    const Character next = FirstCharacter(text.substr(end));
    if (WidthOf(next) > width) break;
    width -= WidthOf(next);
    end += next.size;
  }
  return text.substr(0, end);
}

std::string Grouped(int64_t number) {
  std::string digits = std::to_string(number);
  const int first = number < 0 ? 1 : 0;
  for (auto at = std::ssize(digits) - 3; at > first; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string Counted(int64_t number, std::string_view noun) {
  return std::format("{} {}{}", Grouped(number), noun, number == 1 ? "" : "s");
}

}  // namespace inventoryd::cli
