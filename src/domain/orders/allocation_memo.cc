#include "domain/orders/allocation_memo.h"

#include <algorithm>

namespace inventoryd {

AllocationMemo& AllocationMemo::Of(Tx& tx) {
  if (!tx.allocation_memo()) tx.allocation_memo() = std::make_shared<AllocationMemo>(tx);
  return *tx.allocation_memo();
}

std::span<const ShelfLevel> AllocationMemo::Shelf(const stored::Sku& sku,
                                                  const stored::Warehouses& warehouses) {
  const auto [place, is_new] = shelves_.try_emplace({&sku, &warehouses});
  auto& shelf = place->second;
  if (!is_new) return shelf;
  for (const stored::SkuLevel& level : sku.levels()) {
    const int index = FindWarehouse(warehouses, level.warehouse());
    if (index < 0) continue;
    const v1::Warehouse& warehouse = warehouses.warehouses(index);
    if (const SaleTerms terms = TermsOf(level, warehouse, tx_.now()); terms.sellable) {
      shelf.push_back({&level, index, WarehouseRank(warehouse.priority(), index), terms});
    }
  }
  std::ranges::sort(shelf, [](const ShelfLevel& a, const ShelfLevel& b) {
    return a.rank != b.rank ? a.rank < b.rank : GoesOutBefore(*a.level, *b.level);
  });
  return shelf;
}

v1::Refusal* AllocationMemo::Refusal(const Lacks& lacks) {
  if (lacks == last_lacks_ && last_refusal_->GetArena() == tx_.arena()) return last_refusal_;
  last_lacks_ = lacks;
  last_refusal_ = nullptr;
  for (const auto& [sku, warehouse, wanted, available] : lacks) {
    last_refusal_ = AddShortage(tx_, last_refusal_, sku, warehouse, wanted, available);
  }
  return last_refusal_;
}

}  // namespace inventoryd
