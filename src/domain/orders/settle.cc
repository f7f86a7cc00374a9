// How a hold ends: Confirm, Release and expiry.
#include "domain/catalog/levels.h"
#include "domain/orders/kit_lines.h"
#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

// What a retake must find: the lapsed amounts, tied to a warehouse or lot where the Freeze or the
// Confirm tied them.
Needs RetakeNeeds(ReservationEdit& edit, const Shares& lapsed, const Needs& named) {
  Needs pins = MergeLines(edit.record().pinned_lines());
  for (const Need& need : named) {
    if (!need.warehouse.empty() || !need.lot.empty()) pins.push_back(need);
  }
  Merge(pins);
  Needs needs;
  for (Need rest : AsOrdered(edit.reservation(), lapsed)) {
    for (Need& pin : EqualRun(pins, rest.sku, &Need::sku)) {
      if (!pin.Accepts(rest.warehouse, rest.lot)) continue;
      const int64_t tied = std::min(rest.quantity, pin.quantity);
      if (tied > 0) needs.push_back({rest.sku, pin.warehouse, pin.lot, tied});
      pin.quantity -= tied;
      rest.quantity -= tied;
    }
    if (rest.quantity > 0) needs.push_back({.sku = rest.sku, .quantity = rest.quantity});
  }
  Merge(needs);
  return needs;
}

Outcome Retake(Tx& tx, ReservationEdit& edit, const Needs& named) {
  const Shares lapsed = edit.ShareToKeep(named, ExpiredOf);
  if (lapsed.unmet != nullptr) return edit.RefuseExcess(lapsed, "lapsed");
  const Needs needs = RetakeNeeds(edit, lapsed, named);
  Picks picks;
  if (v1::Refusal* refusal = Allocate(tx, needs, TermsOfOrder(edit.record()), picks))
    return refusal;
  edit.Each(lapsed, [](v1::Allocation& allocation, int64_t quantity) {
    allocation.set_expired(allocation.expired() - quantity);
    return nullptr;
  });
  for (const Pick& pick : picks) {
    edit.Sell(edit.Take(stored::FLOW_KIND_RETAKE, pick), pick.quantity);
  }
  return edit.Save();
}

}  // namespace

Outcome Confirm(Tx& tx, const v1::ConfirmRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  if (auto repeat = edit.AnswerRepeat("Confirm", request.request_id(), Fingerprint().Add(needs))) {
    return *repeat;
  }
  if (edit.state() == v1::Reservation::STATE_RELEASED) return edit.RefuseClosed();
  if (edit.state() == v1::Reservation::STATE_EXPIRED) {
    return request.retake() ? Retake(tx, edit, needs) : edit.RefuseClosed();
  }
  if (edit.state() == v1::Reservation::STATE_CONFIRMED && needs.empty()) return edit.Replay();
  const Shares shares = edit.ShareToKeep(needs, FrozenOf);
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, "held");
  v1::Refusal* blocked = edit.Each(shares, [&](v1::Allocation& allocation, int64_t quantity) {
    edit.Sell(allocation, quantity);
    return RefuseIfBlocked(tx, allocation.sku(), allocation.lot());
  });
  return blocked != nullptr ? blocked : edit.Save();
}

Outcome Release(Tx& tx, const v1::ReleaseRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  const Needs needs = MergeLines(request.lines());
  if (auto repeat = edit.AnswerRepeat("Release", request.request_id(), Fingerprint().Add(needs))) {
    return *repeat;
  }
  if (!edit.existed()) return edit.Save();
  if (edit.state() == v1::Reservation::STATE_CONFIRMED &&
      !edit.Any([](const v1::Allocation& it) { return it.released(); })) {
    return edit.RefuseClosed();
  }
  const bool lapsed = edit.state() == v1::Reservation::STATE_EXPIRED;
  if (needs.empty() && !lapsed && edit.state() != v1::Reservation::STATE_FROZEN) {
    return edit.Replay();
  }
  const Shares shares = edit.ShareToGiveUp(needs, lapsed ? ExpiredOf : FrozenOf);
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, lapsed ? "lapsed" : "held");
  edit.Each(shares, [&](v1::Allocation& allocation, int64_t quantity) {
    allocation.set_released(allocation.released() + quantity);
    if (lapsed) {
      allocation.set_expired(allocation.expired() - quantity);
    } else {
      edit.GiveBack(stored::FLOW_KIND_RELEASE, allocation, quantity);
    }
    return nullptr;
  });
  return edit.Save();
}

Outcome Expire(Tx& tx, const ExpireRequest& request) {
  ReservationEdit edit(tx, request.reservation_id);
  if (edit.state() != v1::Reservation::STATE_FROZEN ||
      ToTime(edit.reservation().expire_time()) > tx.now()) {
    return edit.Replay();
  }
  edit.Each(edit.All(FrozenOf), [&](v1::Allocation& allocation, int64_t quantity) {
    allocation.set_expired(allocation.expired() + quantity);
    edit.GiveBack(stored::FLOW_KIND_EXPIRE, allocation, quantity);
    return nullptr;
  });
  return edit.Save();
}

Outcome GetReservation(Tx& tx, const v1::GetReservationRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  return edit.existed() ? Outcome(&edit.reservation(), false) : edit.RefuseUnknown();
}

}  // namespace inventoryd
