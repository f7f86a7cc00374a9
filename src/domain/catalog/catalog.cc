#include "domain/catalog/catalog.h"

#include <algorithm>

namespace inventoryd {
namespace {

constexpr std::string_view kDefaultWarehouse = "default";

int WarehousePlace(const stored::Warehouses& list, std::string_view id) {
  const auto& all = list.warehouses();
  const auto before = [&](const v1::Warehouse& other) { return other.warehouse() < id; };
  return static_cast<int>(std::partition_point(all.begin(), all.end(), before) - all.begin());
}

int LevelPlace(const stored::Sku& sku, std::string_view warehouse, std::string_view lot) {
  const auto& all = sku.levels();
  const auto before = [&](const stored::SkuLevel& other) {
    return std::pair<std::string_view, std::string_view>(other.warehouse(), other.lot()) <
           std::pair(warehouse, lot);
  };
  return static_cast<int>(std::partition_point(all.begin(), all.end(), before) - all.begin());
}

// Any level of the lot will do: they share its date and its block.
const stored::SkuLevel* FindLot(const stored::Sku* sku, std::string_view lot) {
  if (sku == nullptr || lot.empty()) return nullptr;
  for (const stored::SkuLevel& level : sku->levels()) {
    if (level.lot() == lot) return &level;
  }
  return nullptr;
}

template <class T>
T& InsertAt(Repeated<T>& items, int place) {
  T& item = *items.Add();
  std::rotate(items.pointer_begin() + place, items.pointer_end() - 1, items.pointer_end());
  return item;
}

}  // namespace

int FindWarehouse(const stored::Warehouses& warehouses, std::string_view id) {
  const int place = WarehousePlace(warehouses, id);
  const bool found =
      place < warehouses.warehouses_size() && warehouses.warehouses(place).warehouse() == id;
  return found ? place : -1;
}

const stored::SkuLevel* FindLevel(const stored::Sku& sku, std::string_view warehouse,
                                  std::string_view lot) {
  const int place = LevelPlace(sku, warehouse, lot);
  if (place == sku.levels_size()) return nullptr;
  const stored::SkuLevel& level = sku.levels(place);
  return level.warehouse() == warehouse && level.lot() == lot ? &level : nullptr;
}

const stored::Warehouses& GetWarehouses(Tx& tx) {
  const auto* warehouses = tx.Get<stored::Warehouses>(WarehousesKey());
  return warehouses != nullptr ? *warehouses : stored::Warehouses::default_instance();
}

v1::Refusal* RefuseUnknownSku(Tx& tx, std::string_view sku) {
  return Refuse(tx, v1::REASON_UNKNOWN_SKU, "{} was never received", sku);
}

v1::Refusal* RefuseUnknownWarehouse(Tx& tx, std::string_view warehouse) {
  return Refuse(tx, v1::REASON_UNKNOWN_WAREHOUSE, "there is no warehouse {}", warehouse);
}

v1::Refusal* RefuseIfBlocked(Tx& tx, std::string_view sku, std::string_view lot) {
  if (lot.empty()) return nullptr;
  const stored::SkuLevel* level = FindLot(tx.Get<stored::Sku>(SkuKey(sku)), lot);
  if (level == nullptr || !level->blocked()) return nullptr;
  return Refuse(tx, v1::REASON_LOT_BLOCKED, "lot {} of {} is blocked", lot, sku);
}

bool IsExpired(const stored::SkuLevel& level, const Moment& now) {
  return !level.lot_expiry().empty() && level.lot_expiry() < now.date;
}

bool GoesOutBefore(const stored::SkuLevel& a, const stored::SkuLevel& b) {
  if (a.lot_expiry().empty() != b.lot_expiry().empty()) return b.lot_expiry().empty();
  return std::tie(a.lot_expiry(), a.lot()) < std::tie(b.lot_expiry(), b.lot());
}

SaleTerms TermsOf(const stored::SkuLevel& level, const v1::Warehouse& warehouse,
                  const Moment& now) {
  SaleTerms terms{.sellable = !level.blocked() && !IsExpired(level, now),
                  .only_if_named = warehouse.kind() == v1::Warehouse::KIND_CONSOLIDATION};
  if (warehouse.kind() == v1::Warehouse::KIND_SUPPLIER) {
    terms.buffer = warehouse.buffer();
    const auto max_age = Length(warehouse.max_feed_age());
    if (max_age.count() > 0 && now.time - FromMicros(level.feed_time()) > max_age) {
      terms.sellable = false;
    }
  }
  return terms;
}

SaleTerms TermsOf(const stored::SkuLevel& level, const stored::Warehouses& warehouses,
                  const Moment& now) {
  const int index = FindWarehouse(warehouses, level.warehouse());
  return index < 0 ? SaleTerms{} : TermsOf(level, warehouses.warehouses(index), now);
}

void AddQuantities(const Counter& counter, v1::Quantities* quantities) {
  quantities->set_available(quantities->available() + Available(counter));
  quantities->set_shortfall(quantities->shortfall() + Shortfall(counter));
  quantities->set_frozen(quantities->frozen() + counter[kFrozen]);
  quantities->set_sold(quantities->sold() + counter[kSold]);
  quantities->set_incoming(quantities->incoming() + counter[kIncoming]);
  quantities->set_unshipped(quantities->unshipped() + counter[kUnshipped]);
}

void DescribeStock(const stored::Sku& sku, const stored::Warehouses& warehouses, const Moment& now,
                   absl::FunctionRef<Counter(const Key& level)> read,
                   std::string_view only_warehouse, v1::Stock* stock) {
  int64_t everywhere = -sku.policy().safety_stock();
  int64_t shown = 0;
  absl::InlinedVector<v1::Quantities*, 4> capped;
  for (const stored::SkuLevel& level : sku.levels()) {
    const Counter counter = read(LevelKey(stock->sku(), level.warehouse(), level.lot()));
    const SaleTerms terms = TermsOf(level, warehouses, now);
    everywhere += terms.ShareOf(counter[kFree]);
    if (!only_warehouse.empty() && level.warehouse() != only_warehouse) continue;
    shown += terms.ShareOf(counter[kFree]);
    v1::Level& out = *stock->add_levels();
    out.set_warehouse(level.warehouse());
    out.set_lot(level.lot());
    out.set_lot_expiry(level.lot_expiry());
    out.set_blocked(level.blocked());
    AddQuantities(counter, out.mutable_quantities());
    AddQuantities(counter, stock->mutable_total());
    out.mutable_quantities()->set_sellable(terms.Of(counter[kFree]));
    if (!terms.only_if_named) capped.push_back(out.mutable_quantities());
  }
  everywhere = std::max<int64_t>(everywhere, 0);
  stock->mutable_total()->set_sellable(std::min(shown, everywhere));
  for (v1::Quantities* level : capped) level->set_sellable(std::min(level->sellable(), everywhere));
}

CatalogEdit::CatalogEdit(Tx& tx) : tx_(tx), warehouses_(&GetWarehouses(tx)) {}

const stored::Sku* CatalogEdit::Sku(std::string_view sku) {
  const auto edited = edited_skus_.find(sku);
  return edited != edited_skus_.end() ? edited->second : tx_.Get<stored::Sku>(SkuKey(sku));
}

const v1::Warehouse* CatalogEdit::Warehouse(std::string_view id) const {
  const int index = FindWarehouse(*warehouses_, id);
  return index < 0 ? nullptr : &warehouses_->warehouses(index);
}

v1::Refusal* CatalogEdit::ResolveDefault(std::string_view& warehouse) {
  if (!warehouse.empty()) return nullptr;
  warehouse = kDefaultWarehouse;
  // As it was before this operation, so that the order of lines does not matter.
  for (const v1::Warehouse& other : GetWarehouses(tx_).warehouses()) {
    if (other.warehouse() != kDefaultWarehouse) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                    "a line must name its warehouse, since warehouse {} exists", other.warehouse());
    }
  }
  return nullptr;
}

stored::Sku& CatalogEdit::EditSku(std::string_view sku) {
  stored::Sku*& edited = edited_skus_[sku];
  if (edited == nullptr) {
    const Key key = SkuKey(sku);
    const auto* original = tx_.Get<stored::Sku>(key);
    edited = original != nullptr ? tx_.Copy(*original) : tx_.Make<stored::Sku>();
    tx_.Put(key, edited);
  }
  return *edited;
}

stored::Warehouses& CatalogEdit::EditWarehouses() {
  if (edited_warehouses_ == nullptr) {
    warehouses_ = edited_warehouses_ = tx_.Copy(*warehouses_);
    tx_.Put(WarehousesKey(), edited_warehouses_);
  }
  return *edited_warehouses_;
}

v1::Refusal* CatalogEdit::AddWarehouse(std::string_view id) {
  if (Warehouse(id) != nullptr) return nullptr;
  if (warehouses_->warehouses_size() == kMaxWarehouses) {
    return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} would pass the limit of {} warehouses", id,
                  kMaxWarehouses);
  }
  const int place = WarehousePlace(*warehouses_, id);
  v1::Warehouse& warehouse = InsertAt(*EditWarehouses().mutable_warehouses(), place);
  *warehouse.mutable_warehouse() = id;
  warehouse.set_kind(v1::Warehouse::KIND_DOMESTIC);
  return nullptr;
}

v1::Refusal* CatalogEdit::AddLevel(std::string_view sku, std::string_view warehouse,
                                   std::string_view lot, std::string_view lot_expiry) {
  const stored::Sku* record = Sku(sku);
  const stored::SkuLevel* existing = record ? FindLevel(*record, warehouse, lot) : nullptr;
  const stored::SkuLevel* same_lot = existing ? existing : FindLot(record, lot);
  const std::string known_expiry = same_lot ? same_lot->lot_expiry() : "";
  if (!lot_expiry.empty() && !known_expiry.empty() && lot_expiry != known_expiry) {
    return Refuse(tx_, v1::REASON_INVALID_REQUEST, "lot {} of {} expires on {}, not {}", lot, sku,
                  known_expiry, lot_expiry);
  }
  if (existing == nullptr && record != nullptr && record->levels_size() == kMaxLevels) {
    return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} would pass the limit of {} levels", sku,
                  kMaxLevels);
  }
  // Even for a known level: in a first plan, the warehouse list may not be loaded yet.
  if (v1::Refusal* refusal = AddWarehouse(warehouse)) return refusal;
  if (existing == nullptr) {
    stored::Sku& edited = EditSku(sku);
    stored::SkuLevel& level =
        InsertAt(*edited.mutable_levels(), LevelPlace(edited, warehouse, lot));
    *level.mutable_warehouse() = warehouse;
    *level.mutable_lot() = lot;
    level.set_lot_expiry(known_expiry);
    level.set_blocked(same_lot != nullptr && same_lot->blocked());
    level.set_feed_time(Micros(tx_.now().time));
  }
  if (!lot_expiry.empty() && known_expiry.empty()) {
    for (stored::SkuLevel& level : *EditSku(sku).mutable_levels()) {
      if (level.lot() == lot) *level.mutable_lot_expiry() = lot_expiry;
    }
  }
  return nullptr;
}

v1::Warehouse& CatalogEdit::EditWarehouse(std::string_view id) {
  const int place = WarehousePlace(*warehouses_, id);
  return *EditWarehouses().mutable_warehouses(place);
}

stored::SkuLevel& CatalogEdit::EditLevel(std::string_view sku, std::string_view warehouse,
                                         std::string_view lot) {
  stored::Sku& edited = EditSku(sku);
  return *edited.mutable_levels(LevelPlace(edited, warehouse, lot));
}

}  // namespace inventoryd
