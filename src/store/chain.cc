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

bool UnpackEntry(std::string_view payload, stored::Entry* entry) {
  std::optional<std::string_view> packed = WithoutChecksum(payload);
  const std::optional<uint32_t> size = packed ? TakeWord(*packed) : std::nullopt;
  if (!size) return false;
  std::string plain(*size, '\0');
  const int unpacked = LZ4_decompress_safe(
      packed->data(), plain.data(), static_cast<int>(packed->size()), static_cast<int>(*size));
  return unpacked == std::ssize(plain) && entry->ParseFromString(plain);
}

}  // namespace inventoryd
