// What a planner has read from the stores. It may be stale: the guards of a Tx catch that.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "domain/tx/cache.h"
#include "domain/tx/keys.h"
#include "domain/tx/quantities.h"

namespace inventoryd {

// From a counter's buckets, as their units see them.
Counter WholeOf(std::string_view key, std::span<const Counter> buckets);

struct SeenCounter {
  Counter value{};
  bool from_tables = false;  // Only then may it seed Redis: any other value could be rolled back.
};

struct SeenRecord {
  const Message* message = nullptr;  // Null: there is none, or it is damaged.
  int64_t version = 0;               // The id of the entry that wrote it; 0 if from the tables.
  bool in_redis = false;
  bool damaged = false;
};

// Not thread-safe. A change to it invalidates the pointers that it gave out.
class View {
 public:
  // Null: not loaded.
  const SeenCounter* FindCounter(std::string_view key) const;
  const SeenRecord* FindRecord(std::string_view key) const;

  void SetCounter(std::string_view key, const SeenCounter& counter);
  // `bytes` is empty for a record that does not exist. One that does not parse is damaged.
  void SetRecord(std::string_view key, std::optional<std::string_view> bytes, SeenRecord origin);
  void SetInRedis(std::string_view key);
  void Forget(std::string_view key);

  // Keeps only counters and catalog records, and of those the warmest within `max_bytes`.
  void Trim(size_t max_bytes);
  void Clear() { Trim(0); }

  // Spares loading a record that is known not to be in the tables.
  std::function<bool(std::string_view key)> known_absent;

 private:
  struct CatalogRecord {
    SeenRecord seen;
    std::unique_ptr<Message> owned;
  };

  Cache<SeenCounter> counters_;
  Cache<CatalogRecord> catalog_;
  TextMap<SeenRecord> passing_;
  Arena passing_arena_;
};

}  // namespace inventoryd
