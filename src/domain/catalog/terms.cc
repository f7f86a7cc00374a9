#include "domain/catalog/terms.h"

#include <absl/time/civil_time.h>

#include "domain/rules.h"

namespace inventoryd {
namespace {

// The sweeper does the rest, so that no order waits for hundreds of stores.
constexpr int kShelvesInPassing = 16;
constexpr int kLevelsInPassing = 64;
constexpr int kLevelsInSweep = 2'000;

bool HasRunOut(const stored::Sku& sku, const Moment& now) {
  return sku.terms_until() != 0 && sku.terms_until() <= Micros(now.time);
}

Time EndOfDay(const std::string& date) {
  absl::CivilDay day;
  absl::ParseCivilTime(date, &day);
  return Time(std::chrono::days(day + 1 - absl::CivilDay(1970, 1, 1)));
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
  const auto* found = lot.empty() ? nullptr : tx.Get<stored::Lot>(LotKey(sku, lot));
  return found != nullptr ? *found : stored::Lot::default_instance();
}

bool IsExpired(const stored::Lot& lot, const Moment& now) {
  return !lot.expiry().empty() && lot.expiry() < now.date;
}

v1::Refusal* RefuseIfBlocked(Tx& tx, std::string_view sku, std::string_view lot) {
  if (!GetLot(tx, sku, lot).blocked()) return nullptr;
  return Refuse(tx, v1::REASON_LOT_BLOCKED, "lot {} of {} is blocked", lot, sku);
}

SaleTerms TermsOf(const Shelf& shelf, const stored::Lot& lot, const Key& level) {
  const v1::Warehouse& warehouse = shelf.settings();
  const Moment& now = shelf.tx().now();
  SaleTerms terms{.sellable = !warehouse.closed() && !lot.blocked() && !IsExpired(lot, now),
                  .only_if_named = warehouse.kind() == v1::Warehouse::KIND_CONSOLIDATION};
  if (warehouse.kind() != v1::Warehouse::KIND_SUPPLIER) return terms;
  terms.buffer = warehouse.buffer();
  if (const auto max_age = Length(warehouse.max_feed_age()); max_age.count() > 0) {
    terms.until = FromMicros(shelf.tx().Fact(level, kFeedTime) + 1) + max_age;
    terms.sellable &= now.time < terms.until;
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
  const SaleTerms terms = TermsOf(shelf, label, level);
  tx.SetFact(level, kStanding, terms.standing());

  const Time until =
      label.expiry().empty() ? terms.until : std::min(terms.until, EndOfDay(label.expiry()));
  if (terms.standing() == Standing::kAside || until == Time::max()) return;
  Join(shelf, kTimed);
  const Key key = SkuKey(shelf.sku());
  const int64_t known = tx.Get<stored::Sku>(key)->terms_until();
  if (known == 0 || Micros(until) < known) tx.Edit<stored::Sku>(key).set_terms_until(Micros(until));
}

void NoteFeed(const Shelf& shelf, std::string_view lot, int64_t feed_time) {
  shelf.tx().SetFact(shelf.LevelOf(lot), kFeedTime, feed_time);
  if (!shelf.settings().has_max_feed_age()) return;
  Restand(shelf, lot);
  Join(shelf, kStocked);
}

WarehouseSet UnsettledShelves(const stored::Sku& sku, const stored::Warehouses& warehouses,
                              const Moment& now) {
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
  } else {
    SettleShelves(tx, request.sku, kLevelsInSweep);
  }
  return {nullptr, /*is_repeat=*/!tx.has_staged_writes()};
}

}  // namespace inventoryd
