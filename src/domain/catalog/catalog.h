// SKUs, their levels and the warehouses: what exists, and what of it may be sold.
#pragma once

#include <absl/functional/function_ref.h>

#include "domain/outcome.h"

namespace inventoryd {

// An index into the list, or -1.
int FindWarehouse(const stored::Warehouses& warehouses, std::string_view id);
const stored::SkuLevel* FindLevel(const stored::Sku& sku, std::string_view warehouse,
                                  std::string_view lot);
const stored::Warehouses& GetWarehouses(Tx& tx);

v1::Refusal* RefuseUnknownSku(Tx& tx, std::string_view sku);
v1::Refusal* RefuseUnknownWarehouse(Tx& tx, std::string_view warehouse);
// Null unless the lot is blocked.
v1::Refusal* RefuseIfBlocked(Tx& tx, std::string_view sku, std::string_view lot);

bool IsExpired(const stored::SkuLevel& level, const Moment& now);
// First expired, first out; lots with no date go last.
bool GoesOutBefore(const stored::SkuLevel& a, const stored::SkuLevel& b);

struct SaleTerms {
  bool sellable = false;
  bool only_if_named = false;
  int64_t buffer = 0;

  int64_t Of(int64_t free) const { return sellable ? std::max<int64_t>(free - buffer, 0) : 0; }
  // What the level adds to its SKU's total, before safety stock.
  int64_t ShareOf(int64_t free) const { return only_if_named ? 0 : Of(free); }
};
SaleTerms TermsOf(const stored::SkuLevel& level, const v1::Warehouse& warehouse, const Moment& now);
SaleTerms TermsOf(const stored::SkuLevel& level, const stored::Warehouses& warehouses,
                  const Moment& now);

// A level as the API shows it, without `sellable`.
void AddQuantities(const Counter& counter, v1::Quantities* quantities);

// Fills in a SKU's levels and totals; with `only_warehouse`, those of that warehouse.
void DescribeStock(const stored::Sku& sku, const stored::Warehouses& warehouses, const Moment& now,
                   absl::FunctionRef<Counter(const Key& level)> read,
                   std::string_view only_warehouse, v1::Stock* stock);

// One operation's changes to the catalog. Unlike the Tx, it sees its own writes.
class CatalogEdit {
 public:
  explicit CatalogEdit(Tx& tx);

  // Null if there is none.
  const stored::Sku* Sku(std::string_view sku);
  const v1::Warehouse* Warehouse(std::string_view id) const;
  // Gives an empty warehouse its meaning.
  v1::Refusal* ResolveDefault(std::string_view& warehouse);

  // These create what is missing.
  stored::Sku& EditSku(std::string_view sku);
  v1::Refusal* AddWarehouse(std::string_view id);
  // Changes nothing if it refuses.
  v1::Refusal* AddLevel(std::string_view sku, std::string_view warehouse, std::string_view lot,
                        std::string_view lot_expiry = {});

  // These must exist.
  v1::Warehouse& EditWarehouse(std::string_view id);
  stored::SkuLevel& EditLevel(std::string_view sku, std::string_view warehouse,
                              std::string_view lot);

 private:
  stored::Warehouses& EditWarehouses();

  Tx& tx_;
  const stored::Warehouses* warehouses_;
  stored::Warehouses* edited_warehouses_ = nullptr;
  ViewMap<stored::Sku*> edited_skus_;
};

}  // namespace inventoryd
