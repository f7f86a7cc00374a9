#include "domain/orders/sources.h"

#include "domain/orders/waiting_list.h"

namespace inventoryd {
namespace {

// Passing over so few costs less than changing the catalog whenever a last item comes and goes.
constexpr size_t kToleratedEmptyShelves = 3;
constexpr size_t kToleratedEmptyLots = 8;

bool GoesOutBefore(const Source& a, const Source& b) {
  return std::tuple(a.waits, a.expiry.empty(), a.expiry, a.lot) <
         std::tuple(b.waits, b.expiry.empty(), b.expiry, b.lot);
}

}  // namespace

SkuSources::SkuSources(Tx& tx, const stored::Warehouses& warehouses, const stored::Sku& sku,
                       std::span<const Need> lines, const TextSet* avoided, bool takes_incoming)
    : tx_(&tx),
      warehouses_(&warehouses),
      sku_(&sku),
      lines_(lines),
      avoided_(avoided),
      takes_incoming_(takes_incoming),
      unsettled_(UnsettledShelves(sku, warehouses, tx.now())) {
  for (const Need& need : lines) wanted_ += need.quantity;
  if (unsettled_.empty()) return;
  widened_ = sku.stocked();
  AddAll(widened_, unsettled_);
}

Source SkuSources::ReadLevel(const Shelf& shelf, std::string_view lot, bool choosable) {
  const Key level = shelf.LevelOf(lot);
  if (avoided_ != nullptr && avoided_->contains(level)) return {};
  const stored::Lot& label = GetLot(*tx_, id(), lot);
  const SaleTerms terms = TermsOf(shelf, *sku_, label, level);
  const bool is_overdue =
      Contains(unsettled_, shelf.number()) && Contains(sku_->awaited(), shelf.number());
  const int64_t floor = terms.buffer + (is_overdue ? DueToPreOrders(shelf, *sku_, lot) : 0);
  const int64_t capacity = terms.sellable ? tx_->UpTo(level, wanted_, floor) : 0;
  if (capacity == 0) return {};
  return sources_.emplace_back(Source{.warehouse = shelf.number(),
                                      .warehouse_id = shelf.settings().warehouse(),
                                      .lot = lot,
                                      .expiry = label.expiry(),
                                      .capacity = capacity,
                                      .tier = shelf.settings().last_resort() ? kLastResort : kOwn,
                                      .choosable = choosable,
                                      .short_dated = terms.short_dated,
                                      .counted = terms.standing() != Standing::kAside});
}

void SkuSources::ReadIncoming(const Shelf& shelf, bool choosable) {
  if (avoided_ != nullptr && avoided_->contains(WaitingListKey(shelf))) return;
  const int64_t room = RoomToWait(shelf, *sku_);
  if (room == 0) return;
  sources_.push_back({.warehouse = shelf.number(),
                      .warehouse_id = shelf.settings().warehouse(),
                      .capacity = room,
                      .tier = kOnItsWay,
                      .choosable = choosable,
                      .counted = !SellsOnlyIfNamed(shelf.settings()),
                      .waits = true});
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
  bool is_empty = true;
  std::vector<std::string> passed;
  Lookahead ahead(*tx_);
  shelf.Each(*sku_, [&](std::string_view place) {
    const Source source = ReadLevel(shelf, LotAt(place), choosable);
    if (source.capacity == 0 && !LotAt(place).empty()) passed.emplace_back(place);
    is_empty &= source.capacity == 0;
    return (found += source.short_dated ? 0 : source.capacity) < wanted_ && ahead.GoesOn();
  });
  if (takes_incoming_) return ReadIncoming(shelf, choosable);
  if (is_empty) empty_shelves_.push_back(shelf.number());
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
    const auto same_lot = [](const Source& a, const Source& b) {
      return a.lot == b.lot && a.waits == b.waits;
    };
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
