// A SKU's totals. They are kept by deltas, so reading them costs the same at any number of levels,
// but for shelves that are unsettled.
#pragma once

#include "domain/catalog/levels.h"

namespace inventoryd {

// What a Freeze that names nothing could take.
inline int64_t Sellable(const Counter& totals, const v1::SkuPolicy& policy) {
  return std::max<int64_t>(totals[kOffered] - policy.safety_stock(), 0);
}

// Unguarded, for showing.
Counter PeekTotals(Tx& tx, std::string_view id, const stored::Sku& sku);

// clamp(what its levels offer - floor, 0, wanted), with guards.
int64_t OfferedUpTo(Tx& tx, std::string_view id, const stored::Sku& sku, int64_t wanted,
                    int64_t floor);
inline int64_t SellableUpTo(Tx& tx, std::string_view id, const stored::Sku& sku, int64_t wanted) {
  return OfferedUpTo(tx, id, sku, wanted, sku.policy().safety_stock());
}

}  // namespace inventoryd
