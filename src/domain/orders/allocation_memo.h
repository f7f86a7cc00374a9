// What the orders of one Tx would each work out alike.
#pragma once

#include <span>

#include "domain/catalog/catalog.h"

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

// A line that cannot be served. It points into the call's arena.
struct Lack {
  std::string_view sku;
  std::string_view warehouse;
  int64_t wanted = 0;
  int64_t available = 0;
  bool operator==(const Lack&) const = default;
};
using Lacks = absl::InlinedVector<Lack, 1>;

class AllocationMemo {
 public:
  explicit AllocationMemo(Tx& tx) : tx_(tx) {}
  static AllocationMemo& Of(Tx& tx);

  // A SKU's sellable levels: by the warehouses' priority, then first expired, first out. Valid
  // until the next call.
  std::span<const ShelfLevel> Shelf(const stored::Sku& sku, const stored::Warehouses& warehouses);
  // After a sell-out, a call's orders mostly share one refusal, so it must not be changed.
  v1::Refusal* Refusal(const Lacks& lacks);

 private:
  Tx& tx_;
  // A record never changes within a Tx: a write puts a new one at another address.
  absl::flat_hash_map<std::pair<const stored::Sku*, const stored::Warehouses*>,
                      absl::InlinedVector<ShelfLevel, 1>>
      shelves_;
  Lacks last_lacks_;
  v1::Refusal* last_refusal_ = nullptr;
};

}  // namespace inventoryd
