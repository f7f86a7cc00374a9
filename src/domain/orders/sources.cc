#include "domain/orders/sources.h"

namespace inventoryd {
namespace {

// Passing over so few costs less than changing the catalog whenever a last item comes and goes.
constexpr size_t kToleratedEmptyShelves = 3;
constexpr size_t kToleratedEmptyLots = 8;

bool GoesOutBefore(const Source& a, const Source& b) {
  return std::tuple(a.expiry.empty(), a.expiry, a.lot) <
         std::tuple(b.expiry.empty(), b.expiry, b.lot);
}

}  // namespace

SkuSources::SkuSources(Tx& tx, const stored::Warehouses& warehouses, const stored::Sku& sku,
                       std::span<const Need> lines, const TextSet* avoided)
    : tx_(&tx),
      warehouses_(&warehouses),
      sku_(&sku),
      lines_(lines),
      avoided_(avoided),
      unsettled_(UnsettledShelves(sku, warehouses, tx.now())) {
  for (const Need& need : lines) wanted_ += need.quantity;
  if (unsettled_.empty()) return;
  widened_ = sku.stocked();
  AddAll(widened_, unsettled_);
}

int64_t SkuSources::ReadLevel(const Shelf& shelf, std::string_view lot, bool choosable) {
  const Key level = shelf.LevelOf(lot);
  if (avoided_ != nullptr && avoided_->contains(level)) return 0;
  const stored::Lot& label = GetLot(*tx_, id(), lot);
  const SaleTerms terms = TermsOf(shelf, label, level);
  const int64_t capacity = terms.sellable ? tx_->UpTo(level, wanted_, terms.buffer) : 0;
  if (capacity > 0) {
    sources_.push_back({shelf.number(), shelf.settings().warehouse(), lot, label.expiry(), capacity,
                        choosable, !terms.only_if_named});
  }
  return capacity;
}

void SkuSources::Read(const Shelf& shelf, bool choosable) {
  bool any_lot = false;
  for (const Need& need : lines_) {
    if (need.warehouse.empty() ? !choosable : need.warehouse != shelf.settings().warehouse())
      continue;
    any_lot |= need.lot.empty();
    if (Contains(GetLot(*tx_, id(), need.lot).warehouses(), shelf.number())) {
      ReadLevel(shelf, need.lot, choosable);
    }
  }
  if (!any_lot) return;

  int64_t found = 0;
  std::vector<std::string> passed;
  Lookahead ahead(*tx_);
  shelf.Each(*sku_, [&](std::string_view place) {
    const int64_t capacity = ReadLevel(shelf, LotAt(place), choosable);
    if (capacity == 0 && !LotAt(place).empty()) passed.emplace_back(place);
    return (found += capacity) < wanted_ && ahead.GoesOn();
  });
  if (found == 0) empty_shelves_.push_back(shelf.number());
  if (passed.size() > kToleratedEmptyLots)
    empty_places_.emplace_back(shelf.number(), std::move(passed));
}

bool SkuSources::HasRead(int warehouse) const {
  return std::ranges::binary_search(visits_, warehouse, {}, &Visit::warehouse);
}

std::span<const Source> SkuSources::In(int warehouse, bool choosable) {
  if (!Contains(offering(), warehouse)) return {};
  auto visit = std::ranges::lower_bound(visits_, warehouse, {}, &Visit::warehouse);
  if (visit == visits_.end() || visit->warehouse != warehouse) {
    const auto first = static_cast<uint32_t>(sources_.size());
    Read(Shelf(*tx_, id(), *warehouses_, warehouse), choosable);
    std::sort(sources_.begin() + first, sources_.end(), GoesOutBefore);
    const auto same_lot = [](const Source& a, const Source& b) { return a.lot == b.lot; };
    sources_.erase(std::unique(sources_.begin() + first, sources_.end(), same_lot), sources_.end());
    visit =
        visits_.insert(visit, {warehouse, first, static_cast<uint32_t>(sources_.size()) - first});
  }
  return std::span(sources_).subspan(visit->first, visit->count);
}

void SkuSources::DropEmpty() {
  if (tx_->scope().split() || !tx_->missing().empty() || avoided_ != nullptr) return;
  for (const auto& [warehouse, places] : empty_places_) {
    RetireEmptyLevels(Shelf(*tx_, id(), *warehouses_, warehouse), places);
  }
  if (empty_shelves_.size() <= kToleratedEmptyShelves) return;
  WarehouseSet& stocked = *tx_->Edit<stored::Sku>(SkuKey(id())).mutable_stocked();
  for (const int warehouse : empty_shelves_) SetMember(stocked, warehouse, false);
}

}  // namespace inventoryd
