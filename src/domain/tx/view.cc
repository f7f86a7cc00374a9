#include "domain/tx/view.h"

namespace inventoryd {
namespace {

// Estimates of heap use.
constexpr size_t kParsedRecordBytes = 250;
constexpr size_t kParsedPerStoredByte = 4;

}  // namespace

Counter WholeOf(std::string_view key, std::span<const Counter> buckets) {
  Counter whole{};
  for (const Counter& bucket : buckets) whole += bucket;
  if (KindOf(key) == KeyKind::kLevel) {
    for (const Slot fact : kFacts) whole[fact] = buckets.front()[fact];
  }
  return Arrived(whole);
}

const SeenCounter* View::FindCounter(std::string_view key) const { return counters_.Find(key); }

const SeenRecord* View::FindRecord(std::string_view key) const {
  static constexpr SeenRecord kAbsent;
  if (IsCatalog(key)) {
    if (const CatalogRecord* found = catalog_.Find(key)) return &found->seen;
  }
  if (const auto found = passing_.find(key); found != passing_.end()) return &found->second;
  return known_absent && known_absent(key) ? &kAbsent : nullptr;
}

void View::SetCounter(std::string_view key, const SeenCounter& counter) {
  counters_.Put(key, counter);
}

void View::SetRecord(std::string_view key, std::optional<std::string_view> bytes,
                     SeenRecord origin) {
  Forget(key);
  if (!bytes) {
    passing_.emplace(key, origin);
    return;
  }
  std::unique_ptr<Message> owned(IsCatalog(key) ? PrototypeOf(key).New() : nullptr);
  Message* message = owned ? owned.get() : PrototypeOf(key).New(&passing_arena_);
  origin.damaged = !ParseWhole(*bytes, *message);
  origin.message = origin.damaged ? nullptr : message;
  if (owned && !origin.damaged) {
    catalog_.Put(key, {origin, std::move(owned)},
                 kParsedRecordBytes + bytes->size() * kParsedPerStoredByte);
  } else {
    passing_.emplace(key, origin);
  }
}

void View::SetInRedis(std::string_view key) {
  if (CatalogRecord* found = catalog_.Find(key)) found->seen.in_redis = true;
}

void View::Forget(std::string_view key) {
  if (IsCounter(key)) {
    counters_.Erase(key);
    return;
  }
  if (IsCatalog(key)) catalog_.Erase(key);
  passing_.erase(key);
}

void View::Trim(size_t max_bytes) {
  passing_.clear();
  passing_arena_.Reset();
  counters_.Trim(max_bytes / 3 * 2);
  catalog_.Trim(max_bytes / 3);
}

}  // namespace inventoryd
