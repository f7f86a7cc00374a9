// What of a level may be sold, and keeping each level's standing in step with that.
//
// Orders go by the terms themselves. Standings only feed the totals, so they may lag: a SKU knows
// which of its shelves are unsettled, and whoever reads its totals corrects for those.
#pragma once

#include "domain/catalog/shelf.h"

namespace inventoryd {

// A blank one for no lot, and for one that does not exist.
const stored::Lot& GetLot(Tx& tx, std::string_view sku, std::string_view lot);
inline bool Exists(const stored::Lot& lot) { return !lot.warehouses().empty(); }
bool IsExpired(const stored::Lot& lot, const v1::Warehouse& warehouse, Time now);
inline bool IsKit(const stored::Sku& sku) { return !sku.components().empty(); }
// Null unless the lot is blocked.
v1::Refusal* RefuseIfBlocked(Tx& tx, std::string_view sku, std::string_view lot);

struct SaleTerms {
  bool sellable = false;
  bool only_if_named = false;  // Its warehouse.
  bool short_dated = false;    // Only if its lot is named.
  int64_t buffer = 0;          // With what is kept for pre-orders.
  Time until = Time::max();    // When its feed grows too old.

  int64_t Of(int64_t free) const { return sellable ? std::max<int64_t>(free - buffer, 0) : 0; }
  bool serves_any_line() const { return sellable && !short_dated; }
  int64_t standing() const {
    return serves_any_line() && !only_if_named ? Standing::kOffering + buffer : Standing::kAside;
  }
};

// What has come for them, and awaits the sweeper.
int64_t KeptForPreOrders(const Shelf& shelf, const stored::Sku& sku, std::string_view lot);
// `label` is that of the level's lot.
SaleTerms TermsOf(const Shelf& shelf, const stored::Sku& sku, const stored::Lot& label,
                  const Key& level);

// Puts the shelf into one of its SKU's sets, unless it is there.
struct SkuSet {
  const WarehouseSet& (stored::Sku::*get)() const;
  WarehouseSet* (stored::Sku::*edit)();
};
inline constexpr SkuSet kShelves{&stored::Sku::shelves, &stored::Sku::mutable_shelves};
inline constexpr SkuSet kStocked{&stored::Sku::stocked, &stored::Sku::mutable_stocked};
inline constexpr SkuSet kLotted{&stored::Sku::lotted, &stored::Sku::mutable_lotted};
inline constexpr SkuSet kTimed{&stored::Sku::timed, &stored::Sku::mutable_timed};
inline constexpr SkuSet kAwaited{&stored::Sku::awaited, &stored::Sku::mutable_awaited};
void Join(const Shelf& shelf, const SkuSet& set);

// Sets the level's standing by today's terms.
void Restand(const Shelf& shelf, std::string_view lot);
// Sets its feed time, which may make it sellable again.
void NoteFeed(const Shelf& shelf, std::string_view lot, int64_t feed_time);

// The shelves whose standings may be out of date.
WarehouseSet UnsettledShelves(const stored::Sku& sku, const stored::Warehouses& warehouses,
                              Time now);
// After a change to these shelves' terms.
void Unsettle(Tx& tx, std::string_view sku, const WarehouseSet& shelves);

// Settles whole shelves until it has looked at `levels` levels, and leaves the rest unsettled.
void SettleShelves(Tx& tx, std::string_view sku, int levels);
// The same, if it is little work. Returns whether the SKU was settled already.
bool SettleInPassing(Tx& tx, std::string_view sku);

}  // namespace inventoryd
