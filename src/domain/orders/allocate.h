// Choosing the warehouses and lots that fill an order.
#pragma once

#include "domain/needs.h"
#include "domain/outcome.h"

namespace inventoryd {

// So many kits, each of them from one warehouse.
struct KitNeed {
  Need line;
  Needs parts;  // Of one kit, by SKU.
};
KitNeed KitNeedOf(const Need& line, const Repeated<v1::Component>& components);

struct AllocationTerms {
  const Repeated<std::string>& warehouses;  // Best first; empty: all.
  bool no_split = false;
  bool allow_incoming = false;
  // The order so far. Its kits keep their make-up. With no_split, what it keeps fixes the
  // warehouse.
  const v1::Reservation& reservation;
  bool reuse_frozen = false;  // Serve the needs from what it holds first.
  // For goods that the order had already: the levels and waiting lists that they leave. Safety
  // stock is there for this.
  const TextSet* replaced = nullptr;
  std::span<const KitNeed> kits;  // Beside those that the needs name.
};

inline AllocationTerms TermsOfOrder(const stored::Reservation& hold) {
  return {hold.warehouses(), hold.no_split(), hold.allow_incoming(), hold.reservation()};
}

// What one allocation is to hold.
struct Pick {
  std::string_view sku;
  std::string_view warehouse;
  std::string_view lot;
  std::string_view kit;
  int64_t quantity = 0;
  bool waits = false;
};
using Picks = absl::InlinedVector<Pick, 2>;

// How readily an order gives the goods up.
enum Unfitness { kGood, kStillToCome, kExpired, kBlocked };
Unfitness UnfitnessOf(Tx& tx, const v1::Allocation& allocation);

// The needs, with no more to spare than can be had.
Needs WithinStock(Tx& tx, Needs needs, const AllocationTerms& terms);

// Takes nothing yet. The picks are sorted by SKU. Returns null if every need can be served, but for
// what it can spare.
v1::Refusal* Allocate(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks);

}  // namespace inventoryd
