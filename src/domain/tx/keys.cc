#include "domain/tx/keys.h"

#include <xxhash.h>

#include <format>
#include <span>

namespace inventoryd {

Key MakeKey(KeyKind kind, const KeyParts& ids) {
  const auto used = std::span(ids).first(std::max(TraitsOf(kind)->ids, 1));
  size_t size = 0;
  for (const std::string_view id : used) size += 1 + id.size();
  Key key(size, '\0');
  key[0] = static_cast<char>(kind);
  char* next = key.data();
  for (const std::string_view id : used) next += 1 + id.copy(next + 1, id.size());
  return key;
}

KeyParts PartsOf(std::string_view key) {
  KeyParts parts;
  for (std::string_view& part : parts) {
    if (key.empty()) break;
    key.remove_prefix(1);
    part = key.substr(0, key.find('\0'));
    key.remove_prefix(part.size());
  }
  return parts;
}

bool ParseWhole(std::string_view bytes, Message& record) {
  return record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
         record.GetReflection()->GetUnknownFields(record).empty();
}

uint64_t StableHash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string Describe(std::string_view key) {
  const KeyParts parts = PartsOf(key);
  return std::vformat(TraitsOf(KindOf(key))->description,
                      std::make_format_args(parts[0], parts[1], parts[2]));
}

}  // namespace inventoryd
