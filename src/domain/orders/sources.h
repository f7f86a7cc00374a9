// Where one SKU of an order can be taken from. Shelves are read only as the search reaches them,
// and only as far as the order could need.
#pragma once

#include "domain/needs.h"
#include "domain/orders/kit_placement.h"
#include "domain/stock/totals.h"
#include "domain/tx/lookahead.h"

namespace inventoryd {

struct Source {
  int warehouse = 0;
  std::string_view warehouse_id;
  std::string_view lot;
  std::string_view expiry;
  int64_t capacity = 0;
  Tier tier = kOwn;
  bool choosable = false;    // For a line that names no warehouse.
  bool short_dated = false;  // Only for a line that names its lot.
  bool counted = false;      // It is part of the total in which safety stock is kept.
  bool waits = false;        // It is on its way.

  bool Serves(const Need& need) const {
    return (choosable || !need.warehouse.empty()) && (!short_dated || !need.lot.empty()) &&
           need.Accepts(warehouse_id, lot);
  }
};

class SkuSources {
 public:
  // `lines` are all of one SKU. The `avoided` levels and waiting lists, if any, count as empty.
  SkuSources(Tx& tx, const stored::Warehouses& warehouses, const stored::Sku& sku,
             std::span<const Need> lines, const TextSet* avoided, bool takes_incoming);

  std::span<const Need> lines() const { return lines_; }
  std::string_view id() const { return lines_[0].sku; }
  const stored::Sku& sku() const { return *sku_; }
  int64_t wanted() const { return wanted_; }
  // The shelves that may have something to sell.
  const WarehouseSet& offering() const {
    if (takes_incoming_) return sku_->shelves();
    return unsettled_.empty() ? sku_->stocked() : widened_;
  }

  // In the order in which they go out. Valid until the next call.
  std::span<const Source> In(int warehouse, bool choosable);
  bool HasRead(int warehouse) const;

  // Makes later orders pass over the shelves and lots that this one found empty, if they are many.
  void DropEmpty();

 private:
  struct Visit {
    int warehouse;
    uint32_t first;
    uint32_t count;
  };

  void Read(const Shelf& shelf, bool choosable);
  Source ReadLevel(const Shelf& shelf, std::string_view lot, bool choosable);
  void ReadIncoming(const Shelf& shelf, bool choosable);

  Tx* tx_;
  const stored::Warehouses* warehouses_;
  const stored::Sku* sku_;
  std::span<const Need> lines_;
  const TextSet* avoided_;
  bool takes_incoming_;
  int64_t wanted_ = 0;
  WarehouseSet unsettled_;
  WarehouseSet widened_;
  absl::InlinedVector<Source, 2> sources_;
  absl::InlinedVector<Visit, 2> visits_;  // By warehouse.
  absl::InlinedVector<int, 4> empty_shelves_;
  std::vector<std::pair<int, std::vector<std::string>>> empty_places_;
};

}  // namespace inventoryd
