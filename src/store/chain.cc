#include "store/chain.h"

#include <absl/random/random.h>
#include <lz4.h>

#include <cstring>

namespace inventoryd {
namespace {

std::optional<uint32_t> TakeWord(std::string_view& bytes) {
  uint32_t word = 0;
  if (bytes.size() < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data() + bytes.size() - sizeof word, sizeof word);
  bytes.remove_suffix(sizeof word);
  return word;
}

// A later release may add kinds and quantities, which this one would drop or misname.
bool IsUnderstood(const stored::Entry& entry) {
  const auto is_of = [](const std::string& key, bool counter) {
    return !key.empty() && TraitsOf(KindOf(key)) != nullptr && IsCounter(key) == counter;
  };
  const auto counter_fits = [&](const stored::CounterDelta& it) {
    return is_of(it.key(), true) && it.slots_size() <= kSlotCount;
  };
  const auto record_fits = [&](const stored::RecordWrite& it) { return is_of(it.key(), false); };
  const auto flow_fits = [&](const stored::EntryFlow& it) {
    return stored::FlowKind_IsValid(it.kind()) && it.delta_size() <= kSlotCount - kFree &&
           (!it.subject().empty() || std::cmp_less(it.counter(), entry.counters_size()));
  };
  return std::ranges::all_of(entry.counters(), counter_fits) &&
         std::ranges::all_of(entry.records(), record_fits) &&
         std::ranges::all_of(entry.flows(), flow_fits);
}

}  // namespace

int64_t NewId() {
  thread_local absl::BitGen generator;
  return absl::Uniform<int64_t>(generator, 1, std::numeric_limits<int64_t>::max());
}

void AppendChecksum(std::string& bytes) {
  AppendRaw(bytes, static_cast<uint32_t>(StableHash(bytes)));
}

std::optional<std::string_view> WithoutChecksum(std::string_view bytes) {
  const std::optional<uint32_t> checksum = TakeWord(bytes);
  if (checksum != static_cast<uint32_t>(StableHash(bytes))) return std::nullopt;
  return bytes;
}

std::string PackEntry(const stored::Entry& entry) {
  const std::string plain = entry.SerializeAsString();
  const int size = static_cast<int>(plain.size());
  std::string packed(LZ4_compressBound(size), '\0');
  packed.resize(
      LZ4_compress_default(plain.data(), packed.data(), size, static_cast<int>(packed.size())));
  AppendRaw(packed, static_cast<uint32_t>(size));
  AppendChecksum(packed);
  return packed;
}

bool UnpackMessage(std::string_view payload, Message& entry) {
  std::optional<std::string_view> packed = WithoutChecksum(payload);
  const std::optional<uint32_t> size = packed ? TakeWord(*packed) : std::nullopt;
  if (!size) return false;
  std::string plain(*size, '\0');
  const int unpacked = LZ4_decompress_safe(
      packed->data(), plain.data(), static_cast<int>(packed->size()), static_cast<int>(*size));
  return unpacked == std::ssize(plain) && ParseWhole(plain, entry);
}

bool UnpackEntry(std::string_view payload, stored::Entry* entry) {
  return UnpackMessage(payload, *entry) && IsUnderstood(*entry);
}

}  // namespace inventoryd
