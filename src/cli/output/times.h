#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace inventoryd::cli {

// The daemon keeps microseconds.
using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

Time Now();

// "250ms", "1h30m", "7d", or bare seconds. Positive, and at most 100 years.
std::optional<Duration> ParseDuration(const std::string& text);

// RFC 3339; a date with or without a time, in the local zone; "now"; or "2h" for two hours ago.
std::optional<Time> ParseTime(const std::string& text);

// Whether it is a date of 1971 or later, as YYYY-MM-DD.
bool IsDay(const std::string& text);

// RFC 3339 in UTC, with that many decimals of a second.
std::string FormatTime(Time time, int decimals = 0);

// "850 us", "1.2 ms", "3.4 s".
std::string FormatSeconds(double seconds);

}  // namespace inventoryd::cli
