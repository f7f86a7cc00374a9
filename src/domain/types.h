// The small types that every layer shares.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>
#include <xxhash.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "inventory/store/v1/store.pb.h"

namespace inventoryd {

namespace v1 = inventory::v1;
namespace stored = inventory::store::v1;

using Arena = google::protobuf::Arena;
using Message = google::protobuf::Message;
template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// Wall time is always MySQL's, so that daemons agree whatever their own clocks say.
using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Steady = std::chrono::steady_clock;

inline constexpr int kMaxIdBytes = 128;
inline constexpr int kMaxNoteBytes = 1'024;
inline constexpr int kMaxLines = 2'000;
inline constexpr int kMaxBatchOperations = 1'000;
inline constexpr int kMaxBatchLines = 10'000;
inline constexpr int kMaxAllocations = 5'000;
inline constexpr int kMaxLevels = 100'000;      // Of a SKU.
inline constexpr int kMaxShelfLevels = 10'000;  // Of a SKU in one warehouse.
inline constexpr int kMaxWarehouses = 10'000;
inline constexpr int kMaxComponents = 100;  // Of a kit.
inline constexpr int kMaxTtlDays = 90;
inline constexpr int kMaxPreOrderTtlDays = 3'650;
inline constexpr int kMaxUnits = 64;
// What gRPC's clients accept by default.
inline constexpr size_t kMaxReplyBytes = 4 << 20;
inline constexpr int64_t kMaxQuantity = 1'000'000'000'000;
inline constexpr int64_t kMaxTotal = 1'000'000'000'000'000;

template <class T>
T* New(Arena* arena) {
  return static_cast<T*>(T::default_instance().New(arena));
}

inline int64_t Micros(Time time) { return time.time_since_epoch().count(); }
inline Time FromMicros(int64_t micros) { return Time(std::chrono::microseconds(micros)); }

// For a protobuf Duration or Timestamp.
template <class Span>
std::chrono::microseconds Length(const Span& span) {
  return std::chrono::seconds(span.seconds()) + std::chrono::microseconds(span.nanos() / 1000);
}
template <class Span>
void SetLength(Span* span, std::chrono::microseconds length) {
  span->set_seconds(length.count() / 1'000'000);
  span->set_nanos(static_cast<int32_t>(length.count() % 1'000'000 * 1000));
}
inline Time ToTime(const google::protobuf::Timestamp& stamp) { return Time(Length(stamp)); }
inline void SetTime(google::protobuf::Timestamp* stamp, Time time) {
  SetLength(stamp, time.time_since_epoch());
}

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const {
    // An address differs from run to run, so that nobody can choose ids that collide.
    static constexpr char kSeed = 0;
    return XXH3_64bits_withSeed(text.data(), text.size(), reinterpret_cast<uintptr_t>(&kSeed));
  }
};
template <class Value>
using TextMap = absl::flat_hash_map<std::string, Value, TextHash, std::equal_to<>>;
using TextSet = absl::flat_hash_set<std::string, TextHash, std::equal_to<>>;
// The keys' bytes must outlive the map.
template <class Value>
using ViewMap = absl::flat_hash_map<std::string_view, Value, TextHash, std::equal_to<>>;

}  // namespace inventoryd
