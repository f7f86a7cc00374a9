#include "domain/tx/keys.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace inventoryd {

Key MakeKey(KeyKind kind, std::string_view id) {
  Key key(1 + id.size(), static_cast<char>(kind));
  id.copy(key.data() + 1, id.size());
  return key;
}

Key MakeKey(KeyKind kind, std::string_view first, std::string_view second, std::string_view third) {
  Key key(3 + first.size() + second.size() + third.size(), '\0');
  key[0] = static_cast<char>(kind);
  char* next = key.data();
  for (const std::string_view part : {first, second, third}) {
    next += 1 + part.copy(next + 1, part.size());
  }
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

const Message& PrototypeOf(std::string_view key) {
  switch (KindOf(key)) {
    case KeyKind::kReservation:
      return stored::Reservation::default_instance();
    case KeyKind::kReceipt:
      return stored::Receipt::default_instance();
    case KeyKind::kTransfer:
      return stored::Transfer::default_instance();
    case KeyKind::kSku:
      return stored::Sku::default_instance();
    default:
      return stored::Warehouses::default_instance();
  }
}

uint64_t StableHash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string Describe(std::string_view key) {
  const KeyParts parts = PartsOf(key);
  switch (KindOf(key)) {
    case KeyKind::kReservation:
      return fmt::format("reservation {}", parts[0]);
    case KeyKind::kReceipt:
      return fmt::format("{} request {}", parts[0], parts[2]);
    case KeyKind::kTransfer:
      return fmt::format("transfer {}", parts[0]);
    case KeyKind::kWarehouses:
      return "the warehouse list";
    default:
      return fmt::format("SKU {}", parts[0]);
  }
}

}  // namespace inventoryd
