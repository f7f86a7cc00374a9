// Which levels exist. One that has been emptied leaves its shelf's list, so that no operation meets
// it again; its counter stays, and any change to it brings it back.
#pragma once

#include "domain/catalog/terms.h"
#include "domain/needs.h"

namespace inventoryd {

// Null if it was never received, or is deleted.
const stored::Sku* GetSku(Tx& tx, std::string_view id);
v1::Refusal* RefuseUnknownSku(Tx& tx, std::string_view sku);
// For a write that would give it stock.
v1::Refusal* RefuseIfKit(Tx& tx, std::string_view sku);
v1::Refusal* RefuseLineWithoutLot(Tx& tx, std::string_view sku, std::string_view warehouse);
// Gives empty warehouses their meaning. Also reads every SKU, so that one look-up loads them all.
v1::Refusal* ResolveWarehouses(Tx& tx, const stored::Warehouses& warehouses, Needs& needs);
// The same, for a write that creates neither.
v1::Refusal* ResolveKnownPlaces(Tx& tx, Needs& needs);
// As "3 frozen". Empty if it has nothing but past sales.
std::string DescribeStock(Tx& tx, std::string_view sku);

// The warehouse must exist, or have existed.
Shelf ShelfOf(Tx& tx, std::string_view sku, std::string_view warehouse);

// Creates what is missing of the SKU, the warehouse, the lot and the level. Changes nothing if it
// refuses.
v1::Refusal* AddLevel(Tx& tx, std::string_view sku, std::string_view warehouse,
                      std::string_view lot, std::string_view lot_expiry = {},
                      bool allow_similar = false);

// Only puts it on its shelf's list and gives it a standing.
void ListLevel(const Shelf& shelf, std::string_view lot);

// Of these places, takes those off the list whose levels hold nothing but past sales.
void RetireEmptyLevels(const Shelf& shelf, std::span<const std::string> places);

// What the shelf's retired levels add to totals.
Counter RetiredTotals(const Shelf& shelf, const stored::Sku& sku);

// Comes after every rule that writes: brings the catalog in line with the levels that it changed.
void FollowLevels(Tx& tx);

}  // namespace inventoryd
