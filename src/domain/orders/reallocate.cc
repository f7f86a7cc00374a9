// Reallocate: serving an order from other levels, without selling it again.
#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

int64_t MovableOf(const v1::Allocation& it) { return it.frozen() + it.unshipped(); }

// What has left its levels, and awaits new ones.
struct Departures {
  Needs needs;  // In the warehouses that they left.
  TextSet levels;
  ViewMap<int64_t> sold;  // By SKU. The rest is held.
};

v1::Refusal* FindNewLevels(Tx& tx, const v1::ReallocateRequest& request,
                           const stored::Reservation& hold, Departures& left, Picks& picks) {
  const bool named = !request.to_warehouse().empty();
  const stored::Reservation& rules = named ? stored::Reservation::default_instance() : hold;
  const AllocationTerms terms{.warehouses = rules.warehouses(),
                              .no_split = rules.no_split(),
                              .reservation = hold.reservation(),
                              .replaced = &left.levels};
  Merge(left.needs);
  if (!named && !request.to_lot().empty() && Allocate(tx, left.needs, terms, picks) == nullptr)
    return nullptr;
  for (Need& need : left.needs) need.warehouse = request.to_warehouse();
  Merge(left.needs);
  return Allocate(tx, left.needs, terms, picks);
}

}  // namespace

Outcome Reallocate(Tx& tx, const v1::ReallocateRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  Fingerprint content;
  content.Add(needs).Add(request.to_warehouse()).Add(request.to_lot()).Add(request.missing());
  if (auto repeat = edit.AnswerRepeat("Reallocate", request.request_id(), content)) return *repeat;

  const Need target{.warehouse = request.to_warehouse(), .lot = request.to_lot()};
  const auto is_at_target = [&](const v1::Allocation& it) {
    return (!target.warehouse.empty() || !target.lot.empty()) &&
           target.Accepts(it.warehouse(), it.lot());
  };
  constexpr int kAfterAllOthers = 3;
  const Shares shares = edit.ShareFromLast(needs, MovableOf, [&](const v1::Allocation& it) {
    return (is_at_target(it) ? kAfterAllOthers : 0) - Unfitness(tx, it);
  });
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, "held or unshipped");
  if (request.missing() && shares.unclear != nullptr) return edit.RefuseUnclear(shares);

  Departures left;
  edit.Each(shares, [&](v1::Allocation& from, int64_t quantity) {
    const bool stays = needs.empty() || (!target.warehouse.empty() && !target.lot.empty());
    if (stays && is_at_target(from)) return nullptr;
    const int64_t sold = std::min(quantity, from.unshipped());
    from.set_sold(from.sold() - sold);
    edit.Withdraw(stored::FLOW_KIND_REALLOCATE, from, quantity - sold, sold, request.missing());
    left.needs.push_back({from.sku(), from.warehouse(), target.lot, quantity});
    left.levels.insert(LevelOf(from));
    left.sold[from.sku()] += sold;
    return nullptr;
  });
  if (left.needs.empty()) {
    return Refuse(tx, v1::REASON_EXCEEDS_RESERVATION,
                  "{} has nothing held or unshipped that is not where it should go",
                  Describe(edit.key()));
  }

  Picks picks;
  if (v1::Refusal* refusal = FindNewLevels(tx, request, edit.record(), left, picks)) return refusal;
  for (const Pick& pick : picks) {
    const int64_t sold = std::min(pick.quantity, left.sold[pick.sku]);
    left.sold[pick.sku] -= sold;
    edit.Take(stored::FLOW_KIND_REALLOCATE, pick, sold);
  }
  const auto& allocations = edit.reservation().allocations();
  const auto is_elsewhere = [&](const v1::Allocation& it) {
    return it.warehouse() != picks.front().warehouse && it.frozen() + it.sold() > it.cancelled();
  };
  if (std::any_of(allocations.begin(), allocations.end(), is_elsewhere))
    edit.record().clear_no_split();
  return edit.Save();
}

}  // namespace inventoryd
