// A SKU's sellable levels, in the order in which they are sold.
#pragma once

#include <span>

#include "domain/catalog.h"

namespace inventoryd {

struct ShelfLevel {
  const stored::SkuLevel* level;
  int warehouse;  // Index into the warehouse list.
  int64_t rank;
  SaleTerms terms;
};

// Lower is better.
inline int64_t WarehouseRank(int64_t priority, int warehouse) {
  return priority * kMaxWarehouses + warehouse;
}

// By the warehouses' priority, then first expired, first out. Valid until the next call.
std::span<const ShelfLevel> ShelfOf(Tx& tx, const stored::Sku& sku,
                                    const stored::Warehouses& warehouses);

}  // namespace inventoryd
