#include "domain/catalog/levels.h"

#include "domain/catalog/look_alikes.h"

namespace inventoryd {
namespace {

// Each new lot looks at this many older ones in turn, so few of a shelf's levels are ever empty.
constexpr size_t kTidiedByNewLot = 8;
// Ship is optional, so goods that were never shipped keep their level only on a short list.
constexpr uint32_t kShortList = 32;

void AddToRetired(const Shelf& shelf, const Key& level, int sign) {
  stored::ShelfPage& first = shelf.EditFirstPage();
  Counter retired = LoadSlots(first.retired(), kFree);
  for (int slot = kFree; slot < kSlotCount; ++slot) {
    retired[slot] += sign * shelf.tx().Exact(level, static_cast<Slot>(slot));
  }
  StoreSlots(retired, kFree, *first.mutable_retired());
}

void TidySome(const Shelf& shelf) {
  const stored::Sku& sku = *shelf.tx().Get<stored::Sku>(SkuKey(shelf.sku()));
  const bool in_turns = shelf.first_page().size() > kTidiedByNewLot;
  std::vector<std::string> places;
  const auto take = [&](std::string_view place) {
    places.emplace_back(place);
    return places.size() < kTidiedByNewLot;
  };
  shelf.Each(sku, take, in_turns ? shelf.first_page().tidied_to() : std::string());
  shelf.EditFirstPage().set_tidied_to(places.size() == kTidiedByNewLot ? places.back() : "");
  RetireEmptyLevels(shelf, places);
}

// It is new, or was retired.
void Enlist(const Shelf& shelf, std::string_view lot) {
  Tx& tx = shelf.tx();
  const Key level = shelf.LevelOf(lot);
  if (tx.Fact(level, kFeedTime) == 0) tx.SetFact(level, kFeedTime, Micros(tx.now()));
  ListLevel(shelf, lot);
  if (lot.empty()) return;
  AddToRetired(shelf, level, -1);
  TidySome(shelf);
}

}  // namespace

const stored::Sku* GetSku(Tx& tx, std::string_view id) {
  const auto* sku = tx.Get<stored::Sku>(SkuKey(id));
  return sku != nullptr && !sku->deleted() ? sku : nullptr;
}

v1::Refusal* RefuseUnknownSku(Tx& tx, std::string_view sku) {
  const bool deleted = tx.Get(SkuKey(sku)) != nullptr;
  return Refuse(tx, v1::REASON_UNKNOWN_SKU, "{} was {}", sku,
                deleted ? "deleted" : "never received");
}

v1::Refusal* RefuseIfKit(Tx& tx, std::string_view sku) {
  if (!IsKit(tx.GetOrBlank<stored::Sku>(SkuKey(sku)))) return nullptr;
  return Refuse(tx, v1::REASON_INVALID_REQUEST,
                "{} is a kit, and has no stock of its own: name its parts", sku);
}

v1::Refusal* RefuseLineWithoutLot(Tx& tx, std::string_view sku, std::string_view warehouse) {
  return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} keeps {} in lots, so a line must name one",
                warehouse, sku);
}

v1::Refusal* ResolveWarehouses(Tx& tx, const stored::Warehouses& warehouses, Needs& needs) {
  for (Need& need : needs) {
    tx.Get(SkuKey(need.sku));
    if (v1::Refusal* refusal = ResolveDefault(tx, warehouses, need.warehouse)) return refusal;
  }
  Merge(needs);
  return nullptr;
}

v1::Refusal* ResolveKnownPlaces(Tx& tx, Needs& needs) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(tx, warehouses, needs)) return refusal;
  for (const Need& need : needs) {
    if (GetSku(tx, need.sku) == nullptr) return RefuseUnknownSku(tx, need.sku);
    if (v1::Refusal* refusal = RefuseIfKit(tx, need.sku)) return refusal;
    if (FindWarehouse(warehouses, need.warehouse) < 0)
      return RefuseUnknownWarehouse(tx, need.warehouse);
  }
  return nullptr;
}

std::string DescribeStock(Tx& tx, std::string_view sku) {
  for (const Quantity& it : kQuantities) {
    if (it.slot == kSold) continue;
    if (const int64_t has = tx.Exact(TotalsKey(sku), it.slot_in_totals()); has != 0)
      return std::format("{} {}", has, it.name);
  }
  return {};
}

Shelf ShelfOf(Tx& tx, std::string_view sku, std::string_view warehouse) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  return {tx, sku, warehouses, NumberOf(warehouses, warehouse)};
}

void ListLevel(const Shelf& shelf, std::string_view lot) {
  Tx& tx = shelf.tx();
  const auto* sku = tx.Get<stored::Sku>(SkuKey(shelf.sku()));
  const bool was_lotted = sku != nullptr && Contains(sku->lotted(), shelf.number());
  if (!lot.empty()) {
    if (!was_lotted && sku != nullptr && Contains(sku->shelves(), shelf.number())) {
      shelf.Insert(PlaceOf("", ""));
    }
    Join(shelf, kLotted);
    if (!Exists(GetLot(tx, shelf.sku(), lot))) NoteNewLot(tx, shelf.sku(), lot);
    if (!Contains(GetLot(tx, shelf.sku(), lot).warehouses(), shelf.number())) {
      auto& label = tx.Edit<stored::Lot>(LotKey(shelf.sku(), lot));
      SetMember(*label.mutable_warehouses(), shelf.number(), true);
    }
  }
  if (was_lotted || !lot.empty()) shelf.Insert(PlaceOf(lot, GetLot(tx, shelf.sku(), lot).expiry()));
  Join(shelf, kShelves);
  Restand(shelf, lot);
}

v1::Refusal* AddLevel(Tx& tx, std::string_view sku, std::string_view warehouse,
                      std::string_view lot, std::string_view lot_expiry, bool allow_similar) {
  if (v1::Refusal* refusal = RefuseIfKit(tx, sku)) return refusal;
  if (!allow_similar) {
    if (v1::Refusal* refusal = RefuseSimilarWarehouse(tx, warehouse)) return refusal;
    if (v1::Refusal* refusal = RefuseSimilarLot(tx, sku, lot)) return refusal;
  }
  const stored::Lot& label = GetLot(tx, sku, lot);
  const bool gets_date = !lot_expiry.empty() && label.expiry().empty();
  if (!lot_expiry.empty() && !gets_date && lot_expiry != label.expiry()) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST,
                  "lot {} of {} expires on {}, not {}; UpdateLot corrects a date", lot, sku,
                  label.expiry(), lot_expiry);
  }
  // Even for a known level: in a first pass, the warehouse list may not be loaded yet.
  if (v1::Refusal* refusal = AddWarehouse(tx, warehouse)) return refusal;
  const Shelf shelf = ShelfOf(tx, sku, warehouse);
  const bool is_new = tx.Fact(shelf.LevelOf(lot), kStanding) == Standing::kUnlisted;
  if (is_new && !lot.empty() && shelf.first_page().size() >= kMaxShelfLevels) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} would pass the limit of {} levels in {}", sku,
                  kMaxShelfLevels, warehouse);
  }
  if (gets_date) {
    auto& dated = tx.Edit<stored::Lot>(LotKey(sku, lot));
    *dated.mutable_expiry() = lot_expiry;
    if (Exists(dated)) Unsettle(tx, sku, dated.warehouses());
  }
  if (is_new) Enlist(shelf, lot);
  if (const auto* record = tx.Get<stored::Sku>(SkuKey(sku)); record != nullptr && record->deleted())
    tx.Edit<stored::Sku>(SkuKey(sku)).set_deleted(false);
  return nullptr;
}

void RetireEmptyLevels(const Shelf& shelf, std::span<const std::string> places) {
  Tx& tx = shelf.tx();
  const bool crowded = shelf.first_page().size() > kShortList;
  for (const std::string& place : places) {
    const Key level = shelf.LevelOf(LotAt(place));
    if (LotAt(place).empty() || tx.IsStaged(level)) continue;
    Counter rest = tx.Peek(level);
    rest[kSold] = 0;
    if (crowded) rest[kUnshipped] = 0;
    if (AmountsOf(rest) != Amounts{} || tx.findings().misses > 0) continue;
    AddToRetired(shelf, level, 1);
    shelf.Erase(place);
    tx.SetFact(level, kStanding, Standing::kUnlisted);
  }
}

Counter RetiredTotals(const Shelf& shelf, const stored::Sku& sku) {
  if (!Contains(sku.lotted(), shelf.number())) return {};
  return ShareOfTotals(LoadSlots(shelf.first_page().retired(), kFree));
}

void FollowLevels(Tx& tx) {
  // Those that it stages itself need nothing more.
  const size_t changed = tx.staged_counters().size();
  for (size_t index = 0; index < changed; ++index) {
    CounterUse& level = *tx.staged_counters()[index];
    const auto quantities = std::span(level.staged).subspan(kFree);
    if (KindOf(level.key) != KeyKind::kLevel || level.staged[kMoved] != 0 ||
        std::ranges::all_of(quantities, [](int64_t change) { return change == 0; })) {
      continue;
    }
    const bool unlisted = !level.is_missing && Tx::Fact(level, kStanding) == Standing::kUnlisted;
    const int64_t freed = level.staged[kFree];
    const bool may_lag = freed != 0 && !level.sku_is_settled && !tx.scope().split();
    if (!unlisted && freed <= 0 && !may_lag) continue;

    const auto [sku, warehouse, lot] = PartsOf(level.key);
    if (unlisted || freed > 0) {
      if (NumberOf(GetWarehouses(tx), warehouse) < 0 && AddWarehouse(tx, warehouse) != nullptr)
        continue;
      const Shelf shelf = ShelfOf(tx, sku, warehouse);
      if (unlisted) Enlist(shelf, lot);
      if (freed > 0) Join(shelf, kStocked);
    }
    if (may_lag) level.sku_is_settled = SettleInPassing(tx, sku);
  }
}

}  // namespace inventoryd
