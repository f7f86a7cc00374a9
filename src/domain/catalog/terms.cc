#include "domain/catalog/terms.h"

#include <absl/time/time.h>

#include <charconv>

#include "domain/catalog/kits.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

// The sweeper does the rest, so that no order waits for hundreds of stores.
constexpr int kShelvesInPassing = 16;
constexpr int kLevelsInPassing = 64;
constexpr int kLevelsInSweep = 2'000;

bool HasRunOut(const stored::Sku& sku, Time now) {
  return sku.terms_until() != 0 && sku.terms_until() <= Micros(now);
}

// UpdateWarehouse has checked the name. A machine that lacks it stops selling early, not late.
absl::TimeZone ZoneOf(const v1::Warehouse& warehouse) {
  constexpr int kEarliestZone = 14 * 3'600;
  absl::TimeZone zone;
  if (warehouse.time_zone().empty()) return zone;
  return absl::LoadTimeZone(warehouse.time_zone(), &zone) ? zone
                                                          : absl::FixedTimeZone(kEarliestZone);
}

// Until then, the lot has `days` more days after the current one.
Time LastsUntil(const stored::Lot& lot, const v1::Warehouse& warehouse, int days) {
  // Each order asks this, and absl's parser would take longer than all the rest.
  const auto number = [&](size_t first, size_t size) {
    int value = 0;
    std::from_chars(&lot.expiry()[first], &lot.expiry()[first + size], value);
    return value;
  };
  const absl::CivilDay last(number(0, 4), number(5, 2), number(8, 2));
  return FromMicros(absl::ToUnixMicros(absl::FromCivil(last + 1 - days, ZoneOf(warehouse))));
}

// Returns how many levels it has.
int SettleShelf(const Shelf& shelf, const stored::Sku& sku) {
  const auto listed = shelf.All(sku);
  for (const std::string& place : std::vector<std::string>(listed.begin(), listed.end())) {
    const std::string_view lot = LotAt(place);
    Restand(shelf, lot);
    // A lot that has been given its date moves up.
    const std::string due = PlaceOf(lot, GetLot(shelf.tx(), shelf.sku(), lot).expiry());
    if (due == place || shelf.tx().findings().misses > 0) continue;
    shelf.Erase(place);
    shelf.Insert(due);
  }
  Join(shelf, kStocked);
  return static_cast<int>(listed.size());
}

}  // namespace

const stored::Lot& GetLot(Tx& tx, std::string_view sku, std::string_view lot) {
  return lot.empty() ? stored::Lot::default_instance()
                     : tx.GetOrBlank<stored::Lot>(LotKey(sku, lot));
}

bool IsExpired(const stored::Lot& lot, const v1::Warehouse& warehouse, Time now) {
  return !lot.expiry().empty() && LastsUntil(lot, warehouse, 0) <= now;
}

v1::Refusal* RefuseIfBlocked(Tx& tx, std::string_view sku, std::string_view lot) {
  if (!GetLot(tx, sku, lot).blocked()) return nullptr;
  return Refuse(tx, v1::REASON_LOT_BLOCKED, "lot {} of {} is blocked", lot, sku);
}

int64_t KeptForPreOrders(const Shelf& shelf, const stored::Sku& sku, std::string_view lot) {
  if (!Contains(sku.to_serve(), shelf.number())) return 0;
  const auto& kept = WaitingListOf(shelf).kept();
  const auto it = kept.find(std::string(lot));
  return it != kept.end() ? it->second : 0;
}

SaleTerms TermsOf(const Shelf& shelf, const stored::Sku& sku, const stored::Lot& label,
                  const Key& level) {
  const v1::Warehouse& warehouse = shelf.settings();
  Time now = shelf.tx().now();
  const int days = label.expiry().empty() ? 0 : sku.policy().min_shelf_days();
  SaleTerms terms{
      .sellable = !warehouse.closed() && !label.blocked() && !IsExpired(label, warehouse, now),
      .only_if_named = SellsOnlyIfNamed(warehouse),
      .short_dated = days > 0 && LastsUntil(label, warehouse, days) <= now,
      .buffer = warehouse.buffer()};
  if (!sku.to_serve().empty()) terms.buffer += KeptForPreOrders(shelf, sku, PartsOf(level)[2]);
  if (!warehouse.has_max_feed_age()) return terms;
  if (const auto max_age = Length(warehouse.max_feed_age()); max_age.count() > 0) {
    terms.until = FromMicros(shelf.tx().Fact(level, kFeedTime) + 1) + max_age;
    terms.sellable &= now < terms.until;
  }
  return terms;
}

void Join(const Shelf& shelf, const SkuSet& set) {
  const Key key = SkuKey(shelf.sku());
  const auto* sku = shelf.tx().Get<stored::Sku>(key);
  if (sku != nullptr && Contains((sku->*set.get)(), shelf.number())) return;
  auto& edited = shelf.tx().Edit<stored::Sku>(key);
  if (sku == nullptr) edited.set_terms_version(GetWarehouses(shelf.tx()).terms_version());
  SetMember(*(edited.*set.edit)(), shelf.number(), true);
}

void Restand(const Shelf& shelf, std::string_view lot) {
  Tx& tx = shelf.tx();
  const Key level = shelf.LevelOf(lot);
  const stored::Lot& label = GetLot(tx, shelf.sku(), lot);
  const Key key = SkuKey(shelf.sku());
  const stored::Sku& sku = tx.GetOrBlank<stored::Sku>(key);
  const SaleTerms terms = TermsOf(shelf, sku, label, level);
  tx.SetFact(level, kStanding, terms.standing());

  Time until = terms.until;
  if (!label.expiry().empty())
    until = std::min(until, LastsUntil(label, shelf.settings(), sku.policy().min_shelf_days()));
  if (terms.standing() == Standing::kAside || until == Time::max()) return;
  Join(shelf, kTimed);
  const int64_t known = tx.Get<stored::Sku>(key)->terms_until();
  if (known == 0 || Micros(until) < known) tx.Edit<stored::Sku>(key).set_terms_until(Micros(until));
}

void NoteFeed(const Shelf& shelf, std::string_view lot, int64_t feed_time) {
  shelf.tx().SetFact(shelf.LevelOf(lot), kFeedTime, feed_time);
  if (!shelf.settings().has_max_feed_age()) return;
  Restand(shelf, lot);
  Join(shelf, kStocked);
  // Goods that stood there all along may be for sale again.
  if (Contains(shelf.tx().Get<stored::Sku>(SkuKey(shelf.sku()))->awaited(), shelf.number()))
    Join(shelf, {&stored::Sku::to_serve, &stored::Sku::mutable_to_serve});
}

WarehouseSet UnsettledShelves(const stored::Sku& sku, const stored::Warehouses& warehouses,
                              Time now) {
  WarehouseSet unsettled;
  if (sku.terms_version() < warehouses.terms_version()) {
    EachMember(sku.shelves(), [&](int number) {
      const bool changed = SiteAt(warehouses, number).terms_version() > sku.terms_version();
      if (changed) SetMember(unsettled, number, true);
    });
  }
  if (HasRunOut(sku, now)) AddAll(unsettled, sku.timed());
  AddAll(unsettled, sku.unsettled());
  return unsettled;
}

void Unsettle(Tx& tx, std::string_view sku, const WarehouseSet& shelves) {
  AddAll(*tx.Edit<stored::Sku>(SkuKey(sku)).mutable_unsettled(), shelves);
  SettleShelves(tx, sku, kLevelsInSweep);
}

void SettleShelves(Tx& tx, std::string_view id, int levels) {
  const Key key = SkuKey(id);
  const auto* found = tx.Get<stored::Sku>(key);
  if (found == nullptr) return;
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  const WarehouseSet unsettled = UnsettledShelves(*found, warehouses, tx.now());
  if (unsettled.empty()) return;

  auto& sku = tx.Edit<stored::Sku>(key);
  if (HasRunOut(sku, tx.now())) {
    sku.clear_timed();
    sku.clear_terms_until();
  }
  sku.set_terms_version(warehouses.terms_version());
  *sku.mutable_unsettled() = unsettled;
  EachMember(unsettled, [&](int number) {
    if (levels <= 0) return;
    levels -= std::max(SettleShelf(Shelf(tx, id, warehouses, number), sku), 1);
    SetMember(*sku.mutable_unsettled(), number, false);
    if (Contains(sku.awaited(), number)) SetMember(*sku.mutable_to_serve(), number, true);
  });
}

bool SettleInPassing(Tx& tx, std::string_view id) {
  const auto* sku = tx.Get<stored::Sku>(SkuKey(id));
  if (sku == nullptr) return false;
  const int unsettled = SizeOf(UnsettledShelves(*sku, GetWarehouses(tx), tx.now()));
  if (unsettled > 0 && unsettled <= kShelvesInPassing) SettleShelves(tx, id, kLevelsInPassing);
  return unsettled == 0;
}

Outcome SettleTerms(Tx& tx, const SettleTermsRequest& request) {
  if (request.after_repair) {
    tx.Refer({}, request.repair_note);
    tx.Mark(stored::FLOW_KIND_REPAIR, request.repaired_level);
    if (const auto* sku = tx.Get<stored::Sku>(SkuKey(request.sku))) {
      Unsettle(tx, request.sku, sku->shelves());
    }
  } else if (const auto& sku = tx.GetOrBlank<stored::Sku>(SkuKey(request.sku)); IsKit(sku)) {
    FollowParts(tx, request.sku, sku);
  } else {
    // Any write of its record serves them.
    if (!sku.to_serve().empty()) tx.Edit<stored::Sku>(SkuKey(request.sku));
    SettleShelves(tx, request.sku, kLevelsInSweep);
  }
  return {nullptr, /*is_repeat=*/!tx.has_staged_writes()};
}

}  // namespace inventoryd
