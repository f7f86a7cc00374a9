// The list of warehouses. Each has a number for good, by which SKUs know it.
#pragma once

#include "domain/catalog/warehouse_set.h"
#include "domain/outcome.h"

namespace inventoryd {

inline constexpr std::string_view kDefaultWarehouse = "default";

const stored::Warehouses& GetWarehouses(Tx& tx);
// Its number, or -1. Only the second knows a deleted one.
int FindWarehouse(const stored::Warehouses& warehouses, std::string_view id);
int NumberOf(const stored::Warehouses& warehouses, std::string_view id);
// A blank one for a number that is not in the list.
const stored::Site& SiteAt(const stored::Warehouses& warehouses, int number);
v1::Refusal* RefuseUnknownWarehouse(Tx& tx, std::string_view warehouse);

inline bool SellsOnlyIfNamed(const v1::Warehouse& it) {
  return it.kind() == v1::Warehouse::KIND_CONSOLIDATION || it.kind() == v1::Warehouse::KIND_STORE;
}

// Null unless it is closed or deleted.
v1::Refusal* RefuseIfClosed(Tx& tx, std::string_view warehouse);
// Gives an empty warehouse its meaning. `warehouses` must be as they were before the operation, so
// that the order of lines does not matter.
v1::Refusal* ResolveDefault(Tx& tx, const stored::Warehouses& warehouses, std::string_view& id);

// Creates it if there is none. Changes nothing if it refuses.
v1::Refusal* AddWarehouse(Tx& tx, std::string_view id);
// These are for one that exists.
void SetWarehouse(Tx& tx, const v1::Warehouse& settings);
void RemoveWarehouse(Tx& tx, std::string_view id);

// Works out all else from the sites' settings and versions.
void IndexWarehouses(stored::Warehouses& warehouses);

// Best first, until `visit` returns false.
void EachByRank(const stored::Warehouses& warehouses, const WarehouseSet& set,
                absl::FunctionRef<bool(int number)> visit);

}  // namespace inventoryd
