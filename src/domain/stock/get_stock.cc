// GetStock: showing a SKU's totals and levels.
#include "domain/catalog/kits.h"
#include "domain/rules.h"
#include "domain/stock/totals.h"

namespace inventoryd {
namespace {

// So that a short request cannot ask for gigabytes.
constexpr int kMaxShownLevels = kMaxLevels;

class StockSheet {
 public:
  StockSheet(Tx& tx, const v1::GetStockRequest& request)
      : tx_(tx), request_(request), warehouses_(GetWarehouses(tx)) {}

  v1::Refusal* ChooseWarehouses() {
    for (const std::string& id : request_.warehouses()) {
      const int number = FindWarehouse(warehouses_, id);
      if (number < 0) return RefuseUnknownWarehouse(tx_, id);
      SetMember(chosen_, number, true);
    }
    return nullptr;
  }

  bool overflows() const { return levels_read_ > kMaxShownLevels; }

  void Fill(v1::Stock& stock) {
    const std::string& id = stock.sku();
    v1::Quantities& total = *stock.mutable_total();
    const Counter kept = tx_.Peek(TotalsKey(id));
    const auto* sku = tx_.Get<stored::Sku>(SkuKey(id));
    if (sku == nullptr) return;
    if (IsKit(*sku)) return FillKit(*sku, stock);

    const bool everywhere = chosen_.empty();
    // Before any level is loaded.
    if (everywhere && !request_.totals_only()) levels_read_ += kept[kListed];
    if (overflows()) return;
    const Counter totals =
        everywhere && request_.totals_only() ? PeekTotals(tx_, id, *sku) : AddLevels(*sku, stock);
    if (!everywhere) levels_read_ += totals[kListed];
    Show(AmountsOfTotals(totals), total);

    // Safety stock is kept over all warehouses, and caps what any of them shows.
    const bool capped_elsewhere = !everywhere && sku->policy().safety_stock() > 0;
    const int64_t cap =
        Sellable(capped_elsewhere ? PeekTotals(tx_, id, *sku) : totals, sku->policy());
    total.set_sellable(std::min(totals[kOffered], cap) + std::exchange(in_named_stores_, 0));
    for (v1::Quantities* level : capped_) level->set_sellable(std::min(level->sellable(), cap));
    capped_.clear();
  }

 private:
  // Of those that were asked for, by id.
  absl::InlinedVector<int, 8> ShownOf(const WarehouseSet& set) const {
    absl::InlinedVector<int, 8> shelves;
    EachMember(chosen_.empty() ? set : chosen_, [&](int number) {
      if (Contains(set, number)) shelves.push_back(number);
    });
    std::ranges::sort(shelves, {}, [&](int number) -> const std::string& {
      return SiteAt(warehouses_, number).settings().warehouse();
    });
    return shelves;
  }

  bool IsNamedStore(const v1::Warehouse& warehouse) const {
    return !chosen_.empty() && warehouse.kind() == v1::Warehouse::KIND_STORE;
  }

  void FillKit(const stored::Sku& sku, v1::Stock& stock) {
    *stock.mutable_components() = sku.components();
    KitParts parts(tx_, sku, KitParts::kUnguarded);
    const int64_t cap = parts.CapBySafetyStock();
    int64_t anywhere = 0;
    int64_t in_stores = 0;
    for (const int number : ShownOf(parts.shelves())) {
      const stored::Site& site = SiteAt(warehouses_, number);
      const bool is_apart = SellsOnlyIfNamed(site.settings());
      if (site.deleted() || (is_apart && request_.totals_only() && chosen_.empty())) continue;
      const int64_t built = parts.BuildableIn(number);
      anywhere += is_apart ? 0 : built;
      in_stores += IsNamedStore(site.settings()) ? built : 0;
      if (request_.totals_only()) continue;
      ++levels_read_;
      v1::Level& level = *stock.add_levels();
      level.set_warehouse(site.settings().warehouse());
      level.mutable_quantities()->set_sellable(is_apart ? built : std::min(built, cap));
    }
    stock.mutable_total()->set_sellable(std::min(anywhere, cap) + in_stores);
  }

  // Returns their totals.
  Counter AddLevels(const stored::Sku& sku, v1::Stock& stock) {
    Counter totals{};
    for (const int number : ShownOf(sku.shelves())) {
      const Shelf shelf(tx_, stock.sku(), warehouses_, number);
      auto places = shelf.All(sku);
      std::ranges::sort(places, {}, LotAt);
      const bool shown =
          !request_.totals_only() && !sku.deleted() && !SiteAt(warehouses_, number).deleted();
      for (const std::string_view place : places)
        totals += AddLevel(shelf, sku, LotAt(place), shown ? &stock : nullptr);
      totals += RetiredTotals(shelf, sku);
    }
    return totals;
  }

  Counter AddLevel(const Shelf& shelf, const stored::Sku& sku, std::string_view lot,
                   v1::Stock* stock) {
    const Key key = shelf.LevelOf(lot);
    const stored::Lot& label = GetLot(tx_, shelf.sku(), lot);
    const SaleTerms terms = TermsOf(shelf, sku, label, key);
    Counter counter = tx_.Peek(key);
    counter[kStanding] = terms.standing();
    const Counter share = ShareOfTotals(counter);
    if (IsNamedStore(shelf.settings()) && terms.serves_any_line())
      in_named_stores_ += terms.Of(counter[kFree]);
    // The answer of a pass that lacks keys is thrown away.
    if (stock == nullptr || !tx_.missing().empty()) return share;

    v1::Level& level = *stock->add_levels();
    level.set_warehouse(shelf.settings().warehouse());
    if (!lot.empty()) *level.mutable_lot() = lot;
    if (!label.expiry().empty()) level.set_lot_expiry(label.expiry());
    level.set_blocked(label.blocked());
    Show(AmountsOfTotals(share), *level.mutable_quantities());
    level.mutable_quantities()->set_sellable(terms.Of(counter[kFree]));
    if (terms.standing() != Standing::kAside) capped_.push_back(level.mutable_quantities());
    return share;
  }

  Tx& tx_;
  const v1::GetStockRequest& request_;
  const stored::Warehouses& warehouses_;
  WarehouseSet chosen_;
  int64_t levels_read_ = 0;
  int64_t in_named_stores_ = 0;
  absl::InlinedVector<v1::Quantities*, 8> capped_;
};

}  // namespace

Outcome GetStock(Tx& tx, const v1::GetStockRequest& request) {
  StockSheet sheet(tx, request);
  if (v1::Refusal* refusal = sheet.ChooseWarehouses()) return refusal;
  auto* response = tx.Make<v1::GetStockResponse>();
  for (const std::string& id : request.skus()) {
    v1::Stock& stock = *response->add_stocks();
    stock.set_sku(id);
    sheet.Fill(stock);
    if (sheet.overflows()) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST,
                    "these SKUs have more than {} levels: ask for fewer, or for totals_only",
                    kMaxShownLevels);
    }
  }
  return {response, false};
}

}  // namespace inventoryd
