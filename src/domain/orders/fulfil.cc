// What happens to sold goods: Ship, Cancel and Return.
#include "domain/catalog/levels.h"
#include "domain/orders/kit_lines.h"
#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

int64_t UnshippedOf(const v1::Allocation& it) { return it.unshipped(); }

// Ship is optional, so the goods of an allocation that has shipped nothing may be with the buyer.
int64_t ReturnableOf(const v1::Allocation& it) {
  if (it.waiting() > 0) return 0;
  if (it.shipped() == 0) return it.unshipped();
  return it.sold() - it.cancelled() - it.returned() - it.unshipped();
}

// A Ship or a Cancel of all that is unshipped.
struct WholeStep {
  const char* verb;
  ReservationEdit::Quantity done;
  bool (stored::Reservation::*was_sent_without_id)() const;
  void (stored::Reservation::*note_sent_without_id)(bool);
};
constexpr WholeStep kWholeShip{"ship", [](const v1::Allocation& it) { return it.shipped(); },
                               &stored::Reservation::shipped_without_id,
                               &stored::Reservation::set_shipped_without_id};
constexpr WholeStep kWholeCancel{"cancel", [](const v1::Allocation& it) { return it.cancelled(); },
                                 &stored::Reservation::cancelled_without_id,
                                 &stored::Reservation::set_cancelled_without_id};

// Empty if the step is to be taken. A late copy must not take what was sold after the first.
std::optional<Outcome> AnswerWholeStep(Tx& tx, ReservationEdit& edit, const WholeStep& step,
                                       std::string_view request_id) {
  const bool may_be_copy = request_id.empty() && (edit.record().*step.was_sent_without_id)();
  if (request_id.empty()) (edit.record().*step.note_sent_without_id)(true);
  if (edit.Any(UnshippedOf)) {
    if (!may_be_copy) return std::nullopt;
    return Refuse(tx, v1::REASON_INVALID_REQUEST,
                  "{} was told to {} everything before, and has sold more since: give a request_id",
                  Describe(edit.key()), step.verb);
  }
  if (!edit.Any(step.done)) {
    return Refuse(tx, v1::REASON_EXCEEDS_RESERVATION, "{} has nothing sold to {}",
                  Describe(edit.key()), step.verb);
  }
  const bool can_sell_more = edit.state() != v1::Reservation::STATE_CONFIRMED;
  return can_sell_more && !may_be_copy ? edit.RememberReplay() : edit.Replay();
}

// Goods that are there go first, also those of a kit before loose ones that wait.
Shares ShareToShip(ReservationEdit& edit, const Needs& needs) {
  if (edit.record().allow_incoming() && !needs.empty()) {
    Shares there = edit.ShareToKeep(
        needs, [](const v1::Allocation& it) { return it.waiting() > 0 ? 0 : it.unshipped(); });
    if (there.unmet == nullptr) return there;
  }
  return edit.ShareToKeep(needs, UnshippedOf);
}

v1::Refusal* RefuseToShipWaiting(Tx& tx, const v1::Allocation& waiting, int64_t quantity) {
  v1::Refusal* refusal = AddShortage(tx, nullptr, waiting.sku(), waiting.warehouse(), quantity, 0);
  refusal->set_message(std::format("{} of {} have not arrived in {} yet", quantity, waiting.sku(),
                                   waiting.warehouse()));
  return refusal;
}

v1::Refusal* RefuseUnshippable(ReservationEdit& edit, const Shares& shares) {
  constexpr int kMostPlacesNamed = 3;
  v1::Refusal* refusal = edit.RefuseExcess(shares, "sold and not shipped");
  std::string& message = *refusal->mutable_message();
  int places = 0;
  for (const v1::Allocation& it : edit.reservation().allocations()) {
    if (it.sku() != shares.unmet->sku || it.unshipped() == 0 ||
        shares.unmet->Accepts(it.warehouse(), it.lot())) {
      continue;
    }
    message += std::format("{} {} in {}{}{}", places == 0 ? "; it has" : ",", it.unshipped(),
                           it.warehouse(), it.lot().empty() ? "" : " of lot ", it.lot());
    if (++places == kMostPlacesNamed) break;
  }
  if (places > 0) message += ": to ship from elsewhere, Reallocate first";
  return refusal;
}

v1::Refusal* RefuseUnreturnable(ReservationEdit& edit, const Shares& shares) {
  v1::Refusal* refusal = edit.RefuseExcess(shares, "that can come back");
  const auto& allocations = edit.reservation().allocations();
  const bool part_shipped = std::ranges::any_of(allocations, [&](auto& it) {
    return it.sku() == shares.unmet->sku && it.shipped() > 0 && it.unshipped() > 0;
  });
  if (part_shipped) refusal->mutable_message()->append("; use Cancel for goods that never left");
  return refusal;
}

v1::Refusal* TakeBack(Tx& tx, ReservationEdit& edit, const v1::ReturnRequest& request,
                      v1::Allocation& sold, int64_t quantity) {
  const int64_t never_left = sold.shipped() == 0 ? quantity : 0;
  sold.set_returned(sold.returned() + quantity);
  sold.set_unshipped(sold.unshipped() - never_left);
  Delta undone{{kSold, -quantity}, {kUnshipped, -never_left}};
  if (request.disposition() == v1::ReturnRequest::DISPOSITION_WRITE_OFF) {
    undone.slots[kFree] = AlreadyMissed(tx, LevelOf(sold), never_left);
    edit.Post(stored::FLOW_KIND_RETURN, sold, undone);
    return nullptr;
  }
  const std::string& to =
      request.to_warehouse().empty() ? sold.warehouse() : request.to_warehouse();
  if (v1::Refusal* refusal = RefuseIfClosed(tx, to)) {
    refusal->mutable_message()->append(": give another as to_warehouse");
    return refusal;
  }
  if (v1::Refusal* refusal = AddLevel(tx, sold.sku(), to, sold.lot())) return refusal;
  const Slot into =
      request.disposition() == v1::ReturnRequest::DISPOSITION_RESTOCK ? kFree : kSetAside;
  if (to == sold.warehouse()) undone.slots[into] = quantity;
  edit.Post(stored::FLOW_KIND_RETURN, sold, undone);
  if (to != sold.warehouse())
    tx.Post(stored::FLOW_KIND_RETURN, LevelKey(sold.sku(), to, sold.lot()), {{into, quantity}});
  return nullptr;
}

}  // namespace

Outcome Ship(Tx& tx, const v1::ShipRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  if (auto repeat = edit.AnswerRepeat("Ship", request.request_id(), Fingerprint().Add(needs))) {
    return *repeat;
  }
  if (needs.empty()) {
    if (auto answer = AnswerWholeStep(tx, edit, kWholeShip, request.request_id())) return *answer;
  }
  edit.AllowParts();
  const Shares shares = ShareToShip(edit, needs);
  if (shares.unmet != nullptr) return RefuseUnshippable(edit, shares);
  v1::Refusal* shortages = nullptr;
  v1::Refusal* stopped = edit.Each(shares, [&](v1::Allocation& allocation, int64_t quantity) {
    if (allocation.waiting() > 0) return RefuseToShipWaiting(tx, allocation, quantity);
    allocation.set_unshipped(allocation.unshipped() - quantity);
    allocation.set_shipped(allocation.shipped() + quantity);
    edit.Post(stored::FLOW_KIND_SHIP, allocation, {{kUnshipped, -quantity}});
    if (needs.empty()) shortages = AddIfLacking(tx, shortages, LevelOf(allocation), quantity);
    return RefuseIfBlocked(tx, allocation.sku(), allocation.lot());
  });
  if (stopped != nullptr) return stopped;
  return shortages != nullptr ? shortages : edit.Save();
}

Outcome Cancel(Tx& tx, const v1::CancelRequest& request) {
  ReservationEdit edit(tx, request.reservation_id(), request.note());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  const Fingerprint content = Fingerprint().Add(needs).Add(request.note()).Add(request.missing());
  if (auto repeat = edit.AnswerRepeat("Cancel", request.request_id(), content)) return *repeat;
  if (request.missing() && !edit.Any(UnshippedOf)) {
    return Refuse(tx, v1::REASON_EXCEEDS_RESERVATION,
                  "{} has nothing unshipped: Adjust or Count books other losses",
                  Describe(edit.key()));
  }
  if (needs.empty()) {
    if (auto answer = AnswerWholeStep(tx, edit, kWholeCancel, request.request_id())) return *answer;
  }
  edit.AllowParts();
  const Shares shares = request.missing() ? edit.ShareAsMissing(needs, UnshippedOf)
                                          : edit.ShareToGiveUp(needs, UnshippedOf);
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, "sold and not shipped");
  if (request.missing() && shares.unclear != nullptr) return edit.RefuseUnclear(shares);
  edit.Each(shares, [&](v1::Allocation& allocation, int64_t quantity) {
    allocation.set_cancelled(allocation.cancelled() + quantity);
    edit.Withdraw(stored::FLOW_KIND_CANCEL, allocation, 0, quantity, request.missing());
    return nullptr;
  });
  return edit.Save();
}

Outcome Return(Tx& tx, const v1::ReturnRequest& request) {
  ReservationEdit edit(tx, request.reservation_id(), request.note());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  const std::string& elsewhere = request.to_warehouse();
  Fingerprint content = Fingerprint().Add(needs).Add(request.disposition()).Add(elsewhere);
  if (!request.note().empty()) content.Add(request.note());
  if (auto repeat = edit.AnswerRepeat("Return", request.request_id(), content)) return *repeat;
  if (!elsewhere.empty() && FindWarehouse(GetWarehouses(tx), elsewhere) < 0) {
    return RefuseUnknownWarehouse(tx, elsewhere);
  }
  edit.AllowParts();
  // What has left comes back first, even if it is a kit's.
  const Shares shares = edit.Share(needs, ReturnableOf, [](const v1::Allocation& it) {
    return it.shipped() > 0 ? 0 : 2 * kAfterLooseGoods;
  });
  if (shares.unmet != nullptr) return RefuseUnreturnable(edit, shares);
  v1::Refusal* refusal = edit.Each(shares, [&](v1::Allocation& sold, int64_t quantity) {
    return TakeBack(tx, edit, request, sold, quantity);
  });
  return refusal != nullptr ? refusal : edit.Save();
}

}  // namespace inventoryd
