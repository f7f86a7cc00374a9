// GetStock: showing a SKU's totals and levels.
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
    total.set_sellable(std::min(totals[kOffered], cap));
    for (v1::Quantities* level : capped_) level->set_sellable(std::min(level->sellable(), cap));
    capped_.clear();
  }

 private:
  // Returns their totals.
  Counter AddLevels(const stored::Sku& sku, v1::Stock& stock) {
    absl::InlinedVector<int, 8> shelves;
    EachMember(chosen_.empty() ? sku.shelves() : chosen_, [&](int number) {
      if (Contains(sku.shelves(), number)) shelves.push_back(number);
    });
    std::ranges::sort(shelves, {}, [&](int number) -> const std::string& {
      return SiteAt(warehouses_, number).settings().warehouse();
    });
    Counter totals{};
    for (const int number : shelves) {
      const Shelf shelf(tx_, stock.sku(), warehouses_, number);
      auto places = shelf.All(sku);
      std::ranges::sort(places, {}, LotAt);
      const bool shown =
          !request_.totals_only() && !sku.deleted() && !SiteAt(warehouses_, number).deleted();
      for (const std::string_view place : places)
        totals += AddLevel(shelf, LotAt(place), shown ? &stock : nullptr);
      totals += RetiredTotals(shelf, sku);
    }
    return totals;
  }

  Counter AddLevel(const Shelf& shelf, std::string_view lot, v1::Stock* stock) {
    const Key key = shelf.LevelOf(lot);
    const stored::Lot& label = GetLot(tx_, shelf.sku(), lot);
    const SaleTerms terms = TermsOf(shelf, label, key);
    Counter counter = tx_.Peek(key);
    counter[kStanding] = terms.standing();
    const Counter share = ShareOfTotals(counter);
    // The answer of a pass that lacks keys is thrown away.
    if (stock == nullptr || !tx_.missing().empty()) return share;

    v1::Level& level = *stock->add_levels();
    level.set_warehouse(shelf.settings().warehouse());
    if (!lot.empty()) *level.mutable_lot() = lot;
    if (!label.expiry().empty()) level.set_lot_expiry(label.expiry());
    level.set_blocked(label.blocked());
    Show(AmountsOfTotals(share), *level.mutable_quantities());
    level.mutable_quantities()->set_sellable(terms.Of(counter[kFree]));
    if (!terms.only_if_named) capped_.push_back(level.mutable_quantities());
    return share;
  }

  Tx& tx_;
  const v1::GetStockRequest& request_;
  const stored::Warehouses& warehouses_;
  WarehouseSet chosen_;
  int64_t levels_read_ = 0;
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
