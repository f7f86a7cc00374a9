#include "domain/tx/view.h"

namespace inventoryd {
namespace {

// Estimates of heap use, slack in the tables included.
constexpr size_t kCounterBytes = 200;
constexpr size_t kRecordBytes = 200;
constexpr size_t kParsedPerStoredByte = 8;

}  // namespace

const SeenCounter* View::FindCounter(std::string_view key) const {
  const auto found = counters_.find(key);
  return found == counters_.end() ? nullptr : &found->second;
}

const SeenRecord* View::FindRecord(std::string_view key) const {
  static constexpr SeenRecord kAbsent;
  if (IsCatalog(key)) {
    if (const auto found = catalog_.find(key); found != catalog_.end()) return &found->second.seen;
  }
  if (const auto found = passing_.find(key); found != passing_.end()) return &found->second;
  return known_absent && known_absent(key) ? &kAbsent : nullptr;
}

void View::SetCounter(std::string_view key, const SeenCounter& counter) {
  if (counters_.insert_or_assign(key, counter).second) kept_bytes_ += kCounterBytes + key.size();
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
  origin.damaged = !message->ParseFromArray(bytes->data(), static_cast<int>(bytes->size()));
  origin.message = origin.damaged ? nullptr : message;
  if (owned && !origin.damaged) {
    kept_bytes_ += kRecordBytes + key.size() + bytes->size() * kParsedPerStoredByte;
    catalog_.emplace(key, CatalogRecord{origin, std::move(owned)});
  } else {
    passing_.emplace(key, origin);
  }
}

void View::SetInRedis(std::string_view key) {
  if (const auto found = catalog_.find(key); found != catalog_.end()) {
    found->second.seen.in_redis = true;
  }
}

void View::Forget(std::string_view key) {
  if (IsCounter(key)) {
    counters_.erase(key);
    return;
  }
  if (IsCatalog(key)) catalog_.erase(key);
  passing_.erase(key);
}

void View::Trim(size_t max_bytes) {
  passing_.clear();
  passing_arena_.Reset();
  if (kept_bytes_ < max_bytes) return;
  counters_.clear();
  catalog_.clear();
  kept_bytes_ = 0;
}

}  // namespace inventoryd
