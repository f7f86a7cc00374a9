#include "domain/shelf.h"

#include <algorithm>

namespace inventoryd {

// Sorting hundreds of lots would cost far more than the order, so a Tx does it once for each SKU.
// A record never changes within a Tx: a write puts a new one at another address.
struct Shelves {
  absl::flat_hash_map<std::pair<const stored::Sku*, const stored::Warehouses*>,
                      absl::InlinedVector<ShelfLevel, 1>>
      made;
};

std::span<const ShelfLevel> ShelfOf(Tx& tx, const stored::Sku& sku,
                                    const stored::Warehouses& warehouses) {
  if (!tx.shelves()) tx.shelves() = std::make_shared<Shelves>();
  const auto [place, is_new] = tx.shelves()->made.try_emplace({&sku, &warehouses});
  auto& shelf = place->second;
  if (!is_new) return shelf;
  for (const stored::SkuLevel& level : sku.levels()) {
    const int index = FindWarehouse(warehouses, level.warehouse());
    if (index < 0) continue;
    const v1::Warehouse& warehouse = warehouses.warehouses(index);
    if (const SaleTerms terms = TermsOf(level, warehouse, tx.now()); terms.sellable) {
      shelf.push_back({&level, index, WarehouseRank(warehouse.priority(), index), terms});
    }
  }
  std::ranges::sort(shelf, [](const ShelfLevel& a, const ShelfLevel& b) {
    return a.rank != b.rank ? a.rank < b.rank : GoesOutBefore(*a.level, *b.level);
  });
  return shelf;
}

}  // namespace inventoryd
