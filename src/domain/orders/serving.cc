#include "domain/orders/serving.h"

#include <map>

#include "domain/orders/reservation_edit.h"
#include "domain/orders/waiting_list.h"
#include "domain/tx/lookahead.h"

namespace inventoryd {
namespace {

// Of the reservations that one operation rewrites or passes over.
constexpr int kServedAllocations = 2'000;

// One shelf with pre-orders, which the operation has changed.
class Serving {
 public:
  explicit Serving(const Shelf& shelf) : shelf_(shelf), tx_(shelf.tx()) {}

  void NoteChange(std::string_view lot, int64_t freed) { freed_[lot] = freed; }

  // Decides which goods are the pre-orders', and how many items are left short.
  void Keep() {
    list_ = &tx_.Edit<stored::WaitingList>(WaitingListKey(shelf_));
    if (const Message* before = tx_.GetUnstaged(WaitingListKey(shelf_)))
      freed_[""] +=
          list_->left_short() - static_cast<const stored::WaitingList*>(before)->left_short();

    for (const auto& [lot, kept] : list_->kept()) Claim(Remember(lot), kept);
    for (const auto& [lot, freed] : freed_) Claim(lot, freed);
    // Its terms have changed, which may have freed goods that stood there all along.
    const bool looks_at_all = Contains(sku().to_serve(), shelf_.number());
    if (looks_at_all) ClaimAllAbove(shelf_.settings().buffer());
    const int64_t incoming = IncomingUpTo(list_->items() - claimed_);
    // An order that was promised goes before buffers and safety stock.
    if (claimed_ + incoming < list_->items()) ClaimAllAbove(0);

    const int64_t left_short = std::max<int64_t>(list_->items() - claimed_ - incoming, 0);
    if (const int64_t more = left_short - list_->left_short(); more != 0)
      tx_.Post(stored::FLOW_KIND_COVER, shelf_.LevelOf(""), LeavingShort(more));
    list_->set_left_short(left_short);
  }

  void HandOut(int& budget) {
    Lookahead ahead(tx_);
    while (!claims_.empty() && list_->first() < list_->end() && budget > 0) {
      const int64_t place = list_->first();
      const auto& ids = tx_.GetOrBlank<stored::WaitingList>(
                               WaitingPageKey(shelf_.sku(), shelf_.settings().warehouse(), place))
                            .reservation_ids();
      const auto index = static_cast<int>(place % kIdsInPage);
      --budget;
      if (index >= ids.size() || Serve(ids[index], place, budget)) list_->set_first(place + 1);
      if (!ahead.GoesOn()) break;
    }
  }

  void Finish() {
    if (list_->items() == 0) {
      list_->clear_first();
      list_->clear_end();
      SetIn(&stored::Sku::awaited, &stored::Sku::mutable_awaited, false);
    }
    auto& kept = *list_->mutable_kept();
    kept.clear();
    int64_t wanted = list_->first() < list_->end() ? list_->items() : 0;
    for (const auto& [place, quantity] : claims_) {
      if (wanted == 0) break;
      wanted -= kept[std::string(LotAt(place))] = std::min(quantity, wanted);
    }
    SetIn(&stored::Sku::to_serve, &stored::Sku::mutable_to_serve, !kept.empty());
    for (const auto& [lot, quantity] : kept) Remember(lot);
    for (const std::string& lot : kept_lots_) {
      // One that is not listed gets its standing when it is.
      if (tx_.Fact(shelf_.LevelOf(lot), kStanding) != Standing::kUnlisted) Restand(shelf_, lot);
      Join(shelf_, kStocked);
    }
  }

 private:
  const stored::Sku& sku() { return tx_.GetOrBlank<stored::Sku>(SkuKey(shelf_.sku())); }
  const std::string& Remember(const std::string& lot) { return kept_lots_.emplace_back(lot); }

  void SetIn(decltype(SkuSet::get) get, decltype(SkuSet::edit) edit, bool member) {
    if (Contains((sku().*get)(), shelf_.number()) == member) return;
    SetMember(*(tx_.Edit<stored::Sku>(SkuKey(shelf_.sku())).*edit)(), shelf_.number(), member);
  }

  bool Serves(std::string_view lot) {
    return TermsOf(shelf_, sku(), GetLot(tx_, shelf_.sku(), lot), shelf_.LevelOf(lot))
        .serves_any_line();
  }

  // So many more of the lot, as far as it has them above `floor`.
  void Claim(std::string_view lot, int64_t more, int64_t floor = 0) {
    if (more <= 0 || !Serves(lot)) return;
    const int64_t free =
        tx_.ExactWithStaged(shelf_.LevelOf(lot), kFree) + (lot.empty() ? list_->left_short() : 0);
    if (free <= floor) return;
    int64_t& claim = claims_[PlaceOf(lot, GetLot(tx_, shelf_.sku(), lot).expiry())];
    const int64_t added = std::clamp<int64_t>(free - floor - claim, 0, more);
    claim += added;
    claimed_ += added;
  }

  void ClaimAllAbove(int64_t floor) {
    for (const std::string_view place : shelf_.All(sku())) Claim(LotAt(place), kMaxTotal, floor);
  }

  int64_t IncomingUpTo(int64_t wanted) {
    const auto incoming_of = [&](std::string_view lot) {
      return Serves(lot) ? tx_.ExactWithStaged(shelf_.LevelOf(lot), kIncoming) : 0;
    };
    // A purchase order seldom knows its lots.
    int64_t incoming = wanted > 0 ? incoming_of("") : 0;
    if (incoming >= wanted) return incoming;
    for (const std::string_view place : shelf_.All(sku())) {
      if (!LotAt(place).empty() && incoming < wanted) incoming += incoming_of(LotAt(place));
    }
    return incoming;
  }

  bool WaitsHere(const v1::Allocation& it) const {
    return WaitsAt(it, shelf_.sku(), shelf_.settings().warehouse());
  }
  bool WaitsHere(const v1::Reservation& reservation) const {
    const auto& all = reservation.allocations();
    return std::ranges::any_of(all, [&](auto& it) { return WaitsHere(it); });
  }

  // Returns whether it now waits here no longer.
  bool Serve(const std::string& id, int64_t place, int& budget) {
    const Key key = ReservationKey(id);
    if (tx_.IsDamaged(key)) return true;
    const auto& found = tx_.GetOrBlank<stored::Reservation>(key);
    budget -= found.reservation().allocations_size();
    if (!WaitsHere(found.reservation()) ||
        HasLeftPlace(found, shelf_.sku(), shelf_.settings().warehouse(), place))
      return true;

    const bool has_stepped = &found != tx_.GetUnstaged(key);
    v1::Reservation& order = *tx_.Edit<stored::Reservation>(key).mutable_reservation();
    if (!has_stepped) order.set_version(order.version() + 1);
    tx_.ReferOnTo(order.reservation_id(), has_stepped ? 0 : order.version());
    for (int index = 0; index < order.allocations_size(); ++index) {
      while (!claims_.empty() && WaitsHere(order.allocations(index)))
        ServeFromFirstLot(order, *order.mutable_allocations(index));
    }
    DropEmpty(*order.mutable_allocations());
    return !WaitsHere(order);
  }

  void ServeFromFirstLot(v1::Reservation& order, v1::Allocation& from) {
    auto& [place, claim] = *claims_.begin();
    const int64_t quantity = std::min(claim, from.waiting());
    const int64_t sold = std::min(quantity, from.unshipped());
    const std::string_view lot = LotAt(place);
    auto& all = *order.mutable_allocations();
    const auto same = std::ranges::find_if(all, [&](const v1::Allocation& it) {
      return it.sku() == from.sku() && it.warehouse() == from.warehouse() && it.lot() == lot &&
             it.kit() == from.kit() && it.waiting() == 0;
    });
    // Goods without a lot that arrive all at once stay in their allocation.
    const bool stays = same == all.end() && lot.empty() && quantity == from.waiting();
    v1::Allocation& to =
        stays               ? from
        : same != all.end() ? *same
                            : AddAllocation(order, {from.sku(), from.warehouse(), lot, from.kit()});
    AddTo(from, sold - quantity, -sold);
    AddTo(to, quantity - sold, sold);
    SetWaiting(from, from.waiting() - quantity);
    list_->set_items(list_->items() - quantity);
    const Delta leaving{{kWaiting, -quantity}, {kSold, -sold}};
    Delta taking = Taking(quantity - sold, sold);
    if (lot.empty()) {
      taking.slots += leaving.slots;
    } else {
      tx_.Post(stored::FLOW_KIND_SERVE, shelf_.LevelOf(""), leaving);
    }
    tx_.Post(stored::FLOW_KIND_SERVE, shelf_.LevelOf(lot), taking);
    claim -= quantity;
    if (claim == 0) claims_.erase(claims_.begin());
  }

  const Shelf shelf_;
  Tx& tx_;
  stored::WaitingList* list_ = nullptr;
  std::map<std::string_view, int64_t> freed_;  // By lot.
  std::map<std::string, int64_t> claims_;      // By place, so in the order in which lots go out.
  int64_t claimed_ = 0;
  std::vector<std::string> kept_lots_;  // Before or after.
};

}  // namespace

void ServePreOrders(Tx& tx) {
  std::map<std::pair<std::string_view, int>, Serving> shelves;
  const auto serving = [&](std::string_view sku, int number) -> Serving& {
    return shelves.try_emplace({sku, number}, Shelf(tx, sku, GetWarehouses(tx), number))
        .first->second;
  };
  for (const CounterUse* level : tx.staged_counters()) {
    const Counter& change = level->staged;
    const bool matters = change[kFree] > 0 || change[kIncoming] != 0 || change[kWaiting] != 0;
    if (!matters || change[kMoved] != 0 || KindOf(level->key) != KeyKind::kLevel) continue;
    const auto [sku, warehouse, lot] = PartsOf(level->key);
    const WarehouseSet& awaited = tx.GetOrBlank<stored::Sku>(SkuKey(sku)).awaited();
    if (awaited.empty()) continue;
    if (const int number = NumberOf(GetWarehouses(tx), warehouse); Contains(awaited, number))
      serving(sku, number).NoteChange(lot, change[kFree]);
  }
  for (const RecordUse* record : tx.staged_records()) {
    if (KindOf(record->key) != KeyKind::kSku) continue;
    EachMember(static_cast<const stored::Sku*>(record->staged)->to_serve(),
               [&](int number) { serving(PartsOf(record->key)[0], number); });
  }
  if (shelves.empty()) return;
  // The orders that wait belong to any unit.
  if (tx.scope().split()) return tx.NeedAllUnits();

  for (auto& [place, shelf] : shelves) shelf.Keep();
  int budget = kServedAllocations;
  for (auto& [place, shelf] : shelves) {
    shelf.HandOut(budget);
    shelf.Finish();
  }
}

}  // namespace inventoryd
