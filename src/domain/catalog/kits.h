// A kit is a SKU with no levels. What it can sell follows from its parts' levels.
#pragma once

#include "domain/catalog/levels.h"

namespace inventoryd {

// count * each, but at most kMaxTotal.
inline int64_t Times(int64_t count, int64_t each) {
  return count > kMaxTotal / each ? kMaxTotal : count * each;
}

// Its figures are exact up to `most` kits.
class KitParts {
 public:
  enum Reading { kGuarded, kUnguarded };
  KitParts(Tx& tx, const stored::Sku& kit, Reading reading, int64_t most = kMaxTotal);

  // The warehouses that have had every part.
  const WarehouseSet& shelves() const { return shelves_; }
  int64_t BuildableIn(int warehouse);
  // What the parts' safety stock leaves of the sum over all warehouses.
  int64_t CapBySafetyStock();

 private:
  struct Part {
    const v1::Component* component;
    const stored::Sku* sku;
  };

  Tx& tx_;
  const Reading reading_;
  const int64_t most_;
  absl::InlinedVector<Part, 4> parts_;
  WarehouseSet shelves_;
};

// min(sellable, most), with guards.
int64_t SellableKits(Tx& tx, const stored::Sku& kit, int64_t most = kMaxTotal);

// With none, it is no kit any more.
void SetComponents(Tx& tx, stored::Sku& kit, const Repeated<v1::Component>& components);

// Has a notice logged if the kit's `sellable` has crossed a bound since its last.
void FollowParts(Tx& tx, std::string_view id, const stored::Sku& kit);

}  // namespace inventoryd
