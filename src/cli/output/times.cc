#include "cli/output/times.h"

#include <absl/time/time.h>

#include <format>

#include "cli/output/text.h"

namespace inventoryd::cli {

Time Now() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

std::optional<Duration> ParseDuration(const std::string& text) {
  const bool in_days = text.ends_with('d') && IsDigits(text.substr(0, text.size() - 1));
  std::string with_unit = text;
  if (in_days) with_unit.back() = 'h';
  if (!text.empty() && IsDigit(text.back())) with_unit += 's';
  absl::Duration duration;
  if (!absl::ParseDuration(with_unit, &duration)) return std::nullopt;
  if (in_days) duration *= 24;
  if (duration < absl::Milliseconds(1) || duration > absl::Hours(24 * 36525)) return std::nullopt;
  return absl::ToChronoMicroseconds(duration);
}

std::optional<Time> ParseTime(const std::string& text) {
  if (text == "now") return Now();
  // A bare number is more likely a date without its dashes than seconds ago.
  if (const auto ago = ParseDuration(text); ago && !IsDigit(text.back())) return Now() - *ago;
  std::string spaced = text;
  if (spaced.size() > 10 && spaced[10] == 'T') spaced[10] = ' ';
  if (spaced.find('-') != 4) return std::nullopt;
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M%Ez",
                             "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    absl::Time time;
    if (absl::ParseTime(format, spaced, absl::LocalTimeZone(), &time, nullptr)) {
      return Time(Duration(absl::ToUnixMicros(time)));
    }
  }
  return std::nullopt;
}

bool IsDay(const std::string& text) {
  absl::CivilDay day;
  return absl::ParseCivilTime(text, &day) && absl::FormatCivilTime(day) == text &&
         day.year() > 1970 && day.year() < 9999;
}

std::string FormatTime(Time time, int decimals) {
  return absl::FormatTime(std::format("%Y-%m-%dT%H:%M:%E{}SZ", decimals),
                          absl::FromUnixMicros(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string FormatSeconds(double seconds) {
  if (seconds == 0) return "0";
  if (seconds < 1e-3) return std::format("{:.0f} us", seconds * 1e6);
  if (seconds < 1) return std::format("{:.1f} ms", seconds * 1e3);
  return std::format("{:.1f} s", seconds);
}

}  // namespace inventoryd::cli
