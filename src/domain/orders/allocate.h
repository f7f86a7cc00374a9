// Choosing the warehouses and lots that fill an order.
#pragma once

#include "domain/needs.h"
#include "domain/outcome.h"

namespace inventoryd {

struct AllocationTerms {
  const Repeated<std::string>& warehouses;  // Best first; empty: all.
  bool no_split = false;
  // The order so far. With no_split, what it keeps fixes the warehouse.
  const v1::Reservation& reservation;
  bool reuse_frozen = false;  // Serve the needs from what it holds first.
  // For goods that the order had already: the levels that they leave. Safety stock is there for
  // this.
  const TextSet* replaced = nullptr;
};

struct Pick {
  std::string_view sku;
  std::string_view warehouse;
  std::string_view lot;
  int64_t quantity = 0;
  int reused = -1;  // The allocation that already holds it, or -1 for new stock.
};
using Picks = absl::InlinedVector<Pick, 2>;

// 2 for a blocked lot, 1 for an expired one, and 0 for a good one.
int Unfitness(Tx& tx, const v1::Allocation& allocation);

// Takes nothing yet. The picks are sorted by SKU. Returns null if every need can be served.
v1::Refusal* Allocate(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks);

}  // namespace inventoryd
