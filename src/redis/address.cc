// Where Redis is, and where in it a unit lives.
#include <absl/strings/numbers.h>

#include <cmath>
#include <format>
#include <numbers>

#include "redis/redis.h"

namespace inventoryd {
namespace {

constexpr int kSlots = 16'384;

// CRC-16/XMODEM, as Redis Cluster hashes a tag.
int SlotOf(std::string_view tag) {
  unsigned crc = 0;
  for (const char byte : tag) {
    crc ^= static_cast<unsigned>(byte) << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
  }
  return static_cast<int>(crc % kSlots);
}

}  // namespace

std::string UnitKey(const std::string& store_id, int unit) {
  // Steps of the golden ratio spread any number of units evenly over the ranges of slots.
  const double place = std::fmod(0.1 + unit * std::numbers::phi, 1.0);
  int tag = 0;
  while (SlotOf(std::to_string(tag)) != static_cast<int>(place * kSlots)) ++tag;
  return std::format("inventoryd:{{{}}}:{}:{}", tag, store_id, unit);
}

RedisSettings ParseRedisUrl(std::string_view text) {
  const Url url = ParseUrl(text);
  RedisSettings settings{.endpoints = url.endpoints, .user = url.user, .password = url.password};
  const bool sentinel = url.scheme == "redis+sentinel" || url.scheme == "rediss+sentinel";
  if (!sentinel && url.scheme != "redis" && url.scheme != "rediss") {
    throw SetupError("the scheme must be redis, rediss, redis+sentinel or rediss+sentinel");
  }
  settings.tls = url.scheme.starts_with("rediss");
  for (Endpoint& endpoint : settings.endpoints) {
    if (endpoint.port == 0) endpoint.port = sentinel ? 26'379 : 6'379;
  }
  if (sentinel) {
    if (url.path.empty()) throw SetupError("the URL must end in /NAME, the name of the primary");
    settings.sentinel_name = url.path;
  } else if (!url.path.empty() &&
             (!absl::SimpleAtoi(url.path, &settings.database) || settings.database < 0)) {
    throw SetupError("the database after the / must be a number");
  }
  return settings;
}

}  // namespace inventoryd
