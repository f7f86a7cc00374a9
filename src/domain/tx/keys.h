// Keys name counters and records in every store: a kind byte, then up to three ids joined by NUL,
// which no id contains. They are part of the stored format.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "domain/types.h"

namespace inventoryd {

using Key = std::string;

enum class KeyKind : char {
  kLevel = 'l',
  kTotals = 't',
  kShelfTotals = 'i',
  kAllowance = 'a',
  kReservation = 'r',
  kReceipt = 'q',
  kCountMark = 'm',
  kTransfer = 'x',
  kSku = 's',
  kLot = 'o',
  kShelfPage = 'p',
  kWaitingList = 'u',
  kWarehouses = 'w',
};

// One row for each kind. mysql/rows/layout.cc says which table holds it.
struct KindTraits {
  enum Life {
    kCounter,  // Split into a bucket for each unit. It stays in Redis for a whole epoch.
    kCatalog,  // A record that every unit reads. It stays too.
    kPassing,  // A record of one unit, which leaves Redis once it is flushed.
  };

  KeyKind kind;
  int ids;
  const char* description;  // For messages, with {0} to {2} for the ids.
  Life life;
  const Message& (*prototype)() = nullptr;
};

template <class Record>
const Message& Prototype() {
  return Record::default_instance();
}

inline constexpr auto kKinds = std::to_array<KindTraits>({
    {KeyKind::kLevel, 3, "SKU {0} in {1}", KindTraits::kCounter},
    {KeyKind::kTotals, 1, "SKU {0}", KindTraits::kCounter},
    {KeyKind::kShelfTotals, 2, "SKU {0} in {1}", KindTraits::kCounter},  // Only in the tables.
    {KeyKind::kAllowance, 3, "buyer {2} of SKU {0} in campaign {1}", KindTraits::kCounter},
    {KeyKind::kReservation, 1, "reservation {0}", KindTraits::kPassing,
     Prototype<stored::Reservation>},
    // The second id is the reservation's or the transfer's, if there is one.
    {KeyKind::kReceipt, 3, "{0} request {2}", KindTraits::kPassing, Prototype<stored::Receipt>},
    {KeyKind::kCountMark, 1, "the mark of count {0}", KindTraits::kPassing,
     Prototype<stored::CountMark>},
    {KeyKind::kTransfer, 1, "transfer {0}", KindTraits::kPassing, Prototype<stored::Transfer>},
    {KeyKind::kSku, 1, "SKU {0}", KindTraits::kCatalog, Prototype<stored::Sku>},
    {KeyKind::kLot, 2, "lot {1} of SKU {0}", KindTraits::kCatalog, Prototype<stored::Lot>},
    {KeyKind::kShelfPage, 3, "the lots of SKU {0} in {1}", KindTraits::kCatalog,
     Prototype<stored::ShelfPage>},
    {KeyKind::kWaitingList, 3, "the pre-orders of SKU {0} in {1}", KindTraits::kCatalog,
     Prototype<stored::WaitingList>},
    {KeyKind::kWarehouses, 0, "the warehouse list", KindTraits::kCatalog,
     Prototype<stored::Warehouses>},
});

inline KeyKind KindOf(std::string_view key) { return static_cast<KeyKind>(key.front()); }

// Null for a kind that this release does not know.
inline const KindTraits* TraitsOf(KeyKind kind) {
  static constexpr auto kByByte = [] {
    std::array<const KindTraits*, 256> all{};
    for (const KindTraits& traits : kKinds) all[static_cast<uint8_t>(traits.kind)] = &traits;
    return all;
  }();
  return kByByte[static_cast<uint8_t>(kind)];
}

inline bool IsCounter(std::string_view key) {
  return TraitsOf(KindOf(key))->life == KindTraits::kCounter;
}
inline bool IsCatalog(std::string_view key) {
  return TraitsOf(KindOf(key))->life == KindTraits::kCatalog;
}
inline const Message& PrototypeOf(std::string_view key) {
  return TraitsOf(KindOf(key))->prototype();
}

using KeyParts = std::array<std::string_view, 3>;

// It takes as many ids as the kind has.
Key MakeKey(KeyKind kind, const KeyParts& ids);
KeyParts PartsOf(std::string_view key);

inline Key LevelKey(std::string_view sku, std::string_view warehouse, std::string_view lot) {
  return MakeKey(KeyKind::kLevel, {sku, warehouse, lot});
}
inline Key TotalsKey(std::string_view sku) { return MakeKey(KeyKind::kTotals, {sku}); }
inline Key ReservationKey(std::string_view id) { return MakeKey(KeyKind::kReservation, {id}); }
inline Key SkuKey(std::string_view sku) { return MakeKey(KeyKind::kSku, {sku}); }
inline Key LotKey(std::string_view sku, std::string_view lot) {
  return MakeKey(KeyKind::kLot, {sku, lot});
}
inline Key ShelfPageKey(std::string_view sku, std::string_view warehouse, uint32_t page = 0) {
  return MakeKey(KeyKind::kShelfPage, {sku, warehouse, std::to_string(page)});
}
inline Key WaitingListKey(std::string_view sku, std::string_view warehouse,
                          std::string_view page = {}) {
  return MakeKey(KeyKind::kWaitingList, {sku, warehouse, page});
}
inline Key WarehousesKey() { return MakeKey(KeyKind::kWarehouses, {}); }

// False if the bytes are damaged, or have fields that this release does not know.
bool ParseWhole(std::string_view bytes, Message& record);

// The same in every release and on every machine.
uint64_t StableHash(std::string_view bytes);

// The unit that `text` belongs to.
inline int UnitOf(std::string_view text, int units) {
  return units == 1 ? 0 : static_cast<int>(StableHash(text) % static_cast<uint64_t>(units));
}

// For messages: "reservation order-17".
std::string Describe(std::string_view key);

}  // namespace inventoryd
