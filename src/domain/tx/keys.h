// Keys name counters and records in every store: a kind byte, then up to three ids joined by NUL,
// which no id contains. They are part of the stored format.
#pragma once

#include <memory>

#include "domain/types.h"

namespace inventoryd {

using Key = std::string;

enum class KeyKind : char {
  kLevel = 'l',        // Counter: sku, warehouse, lot.
  kAllowance = 'a',    // Counter: sku, campaign, buyer.
  kSkuTotal = 't',     // Counter: sku. All its stock, to keep it within kMaxTotal; never stored.
  kReservation = 'r',  // Record: reservation id.
  kReceipt = 'q',      // Record: rpc, reservation or transfer id, request id.
  kTransfer = 'x',     // Record: transfer id.
  kSku = 's',          // Catalog record: sku.
  kWarehouses = 'w'    // Catalog record.
};

using KeyParts = std::array<std::string_view, 3>;

Key MakeKey(KeyKind kind, std::string_view id);
Key MakeKey(KeyKind kind, std::string_view first, std::string_view second, std::string_view third);
KeyParts PartsOf(std::string_view key);

inline Key LevelKey(std::string_view sku, std::string_view warehouse, std::string_view lot) {
  return MakeKey(KeyKind::kLevel, sku, warehouse, lot);
}
inline Key ReservationKey(std::string_view id) { return MakeKey(KeyKind::kReservation, id); }
inline Key SkuKey(std::string_view sku) { return MakeKey(KeyKind::kSku, sku); }
inline Key WarehousesKey() { return MakeKey(KeyKind::kWarehouses, ""); }

inline KeyKind KindOf(std::string_view key) { return static_cast<KeyKind>(key.front()); }
inline bool IsCounter(std::string_view key) {
  const KeyKind kind = KindOf(key);
  return kind == KeyKind::kLevel || kind == KeyKind::kAllowance || kind == KeyKind::kSkuTotal;
}
// Catalog records are read by every unit, and stay in Redis for a whole epoch.
inline bool IsCatalog(std::string_view key) {
  return KindOf(key) == KeyKind::kSku || KindOf(key) == KeyKind::kWarehouses;
}

// The message type of the record under `key`.
const Message& PrototypeOf(std::string_view key);

// The same in every release and on every machine.
uint64_t StableHash(std::string_view bytes);

// The unit that `text` belongs to.
inline int UnitOf(std::string_view text, int units) {
  return units == 1 ? 0 : static_cast<int>(StableHash(text) % static_cast<uint64_t>(units));
}

// For messages: "reservation order-17".
std::string Describe(std::string_view key);

}  // namespace inventoryd
