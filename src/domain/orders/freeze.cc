// Taking stock for an order: Freeze and Amend.
#include <algorithm>
#include <set>

#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

constexpr std::chrono::minutes kDefaultTtl(30);

// A retake must honour these later.
void KeepPinnedLines(const Needs& needs, stored::Reservation& hold) {
  hold.clear_pinned_lines();
  for (const Need& need : needs) {
    if (need.warehouse.empty() && need.lot.empty()) continue;
    v1::Line& line = *hold.add_pinned_lines();
    *line.mutable_sku() = need.sku;
    *line.mutable_warehouse() = need.warehouse;
    *line.mutable_lot() = need.lot;
    line.set_quantity(need.quantity);
  }
}

v1::Refusal* AmendLines(Tx& tx, ReservationEdit& edit, const Needs& needs) {
  stored::Reservation& hold = edit.record();
  Picks picks;
  const AllocationTerms terms{hold.warehouses(), hold.no_split(), hold.reservation(), true};
  if (v1::Refusal* refusal = Allocate(tx, needs, terms, picks)) return refusal;

  // Lists by SKU rely on one run of "freeze" flows for each SKU that a reservation ever had.
  std::set<std::string, std::less<>> known(hold.dropped_skus().begin(), hold.dropped_skus().end());
  for (const v1::Allocation& it : hold.reservation().allocations()) known.insert(it.sku());

  Shares surplus = edit.All(FrozenOf);
  for (const Pick& pick : picks) {
    if (pick.reused >= 0) surplus.taken[pick.reused] -= pick.quantity;
  }
  edit.Each(surplus, [&](v1::Allocation& allocation, int64_t quantity) {
    edit.GiveBack(stored::FLOW_KIND_AMEND, allocation, quantity);
    return nullptr;
  });
  for (const Pick& pick : picks) {
    if (pick.reused >= 0) continue;
    edit.Take(known.contains(pick.sku) ? stored::FLOW_KIND_AMEND : stored::FLOW_KIND_FREEZE, pick);
  }
  for (const Need& need : needs) known.erase(std::string(need.sku));
  if (std::ssize(known) > kMaxAllocations) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} would have dropped more than {} SKUs",
                  Describe(edit.key()), kMaxAllocations);
  }
  hold.mutable_dropped_skus()->Assign(known.begin(), known.end());
  KeepPinnedLines(needs, hold);
  return nullptr;
}

}  // namespace

Outcome Freeze(Tx& tx, const v1::FreezeRequest& request) {
  const Needs needs = MergeLines(request.lines());
  const auto fingerprint = [&] {
    Fingerprint content;
    content.Add(needs).Add(request.buyer_id()).Add(request.order_id());
    content.Add(request.no_split()).Add(request.confirm());
    for (const std::string& warehouse : request.warehouses()) content.Add(warehouse);
    return content.value();
  };

  // A sold-out sale is mostly refusals, so they come before anything is built.
  Picks picks;
  if (tx.Get(ReservationKey(request.reservation_id())) == nullptr) {
    const AllocationTerms terms{request.warehouses(), request.no_split(),
                                v1::Reservation::default_instance()};
    if (v1::Refusal* refusal = Allocate(tx, needs, terms, picks)) return refusal;
  }

  ReservationEdit edit(tx, request.reservation_id());
  stored::Reservation& hold = edit.record();
  if (edit.existed()) {
    if (hold.has_fingerprint() && hold.fingerprint() != fingerprint()) {
      return RefuseReuse(tx, edit.key());
    }
    const bool gone = edit.state() == v1::Reservation::STATE_RELEASED ||
                      edit.state() == v1::Reservation::STATE_EXPIRED;
    return gone ? edit.RefuseClosed() : edit.Replay();
  }

  hold.set_fingerprint(fingerprint());
  *hold.mutable_warehouses() = request.warehouses();
  hold.set_no_split(request.no_split());
  KeepPinnedLines(needs, hold);
  v1::Reservation& reservation = edit.reservation();
  if (!request.buyer_id().empty()) reservation.set_buyer_id(request.buyer_id());
  if (!request.order_id().empty()) reservation.set_order_id(request.order_id());
  SetTime(reservation.mutable_expire_time(),
          tx.now().time + (request.has_ttl() ? Length(request.ttl()) : kDefaultTtl));
  for (const Pick& pick : picks) edit.Take(stored::FLOW_KIND_FREEZE, pick);
  if (request.confirm()) {
    for (v1::Allocation& it : *reservation.mutable_allocations()) edit.Sell(it, it.frozen());
  }
  return edit.Save();
}

Outcome Amend(Tx& tx, const v1::AmendRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  const Fingerprint content = Fingerprint().Add(needs).Add(request.expected_version());
  if (auto repeat = edit.AnswerRepeat("Amend", request.request_id(), content)) return *repeat;
  if (edit.state() != v1::Reservation::STATE_FROZEN) return edit.RefuseClosed();
  const int64_t version = edit.reservation().version();
  if (request.expected_version() != 0 && request.expected_version() != version) {
    return Refuse(tx, v1::REASON_STALE_VERSION, "{} is at version {}, not {}", Describe(edit.key()),
                  version, request.expected_version());
  }
  if (!needs.empty()) {
    if (v1::Refusal* refusal = AmendLines(tx, edit, needs)) return refusal;
  }
  if (request.has_ttl()) {
    SetTime(edit.reservation().mutable_expire_time(), tx.now().time + Length(request.ttl()));
  }
  return edit.Save();
}

}  // namespace inventoryd
