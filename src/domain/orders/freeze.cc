// Taking stock for an order: Freeze, ImportOrder and Amend.
#include <algorithm>
#include <set>

#include "domain/catalog/levels.h"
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

Needs WithinAllowances(Tx& tx, const v1::FreezeRequest& request, Needs needs,
                       const AllocationTerms& terms) {
  ReservationEdit blank(tx, request.reservation_id());
  blank.reservation().set_buyer_id(request.buyer_id());
  blank.FitToAllowances(needs, terms);
  return needs;
}

v1::Refusal* AmendLines(Tx& tx, ReservationEdit& edit, Needs needs) {
  stored::Reservation& hold = edit.record();
  Picks picks;
  AllocationTerms terms = TermsOfOrder(hold);
  terms.reuse_frozen = true;
  if (CanSpare(needs)) edit.FitToAllowances(needs, terms);
  if (v1::Refusal* refusal = Allocate(tx, needs, terms, picks)) return refusal;

  // Lists by SKU rely on one run of "freeze" flows for each SKU that a reservation ever had.
  std::set<std::string, std::less<>> known(hold.dropped_skus().begin(), hold.dropped_skus().end());
  for (const v1::Allocation& it : hold.reservation().allocations()) known.insert(it.sku());

  TextMap<int64_t> lacking;
  for (const Pick& pick : picks) lacking[IdentityOf(pick)] += pick.quantity;
  edit.Each(edit.All(FrozenOf), [&](v1::Allocation& allocation, int64_t held) {
    int64_t& wanted = lacking[IdentityOf(allocation)];
    const int64_t kept = std::min(held, wanted);
    wanted -= kept;
    if (kept < held) edit.GiveBack(stored::FLOW_KIND_AMEND, allocation, held - kept);
    return nullptr;
  });
  for (Pick pick : picks) {
    pick.quantity = std::exchange(lacking[IdentityOf(pick)], 0);
    if (pick.quantity == 0) continue;
    edit.Take(known.contains(pick.sku) ? stored::FLOW_KIND_AMEND : stored::FLOW_KIND_FREEZE, pick);
  }
  for (const Pick& pick : picks) known.erase(std::string(pick.sku));
  if (std::ssize(known) > kMaxAllocations) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} would have dropped more than {} SKUs",
                  Describe(edit.key()), kMaxAllocations);
  }
  hold.mutable_dropped_skus()->Assign(known.begin(), known.end());
  KeepPinnedLines(needs, hold);
  return nullptr;
}

Fingerprint ContentOf(const v1::FreezeRequest& request, const Needs& needs, bool confirm) {
  Fingerprint content;
  content.Add(needs).Add(request.buyer_id()).Add(request.order_id());
  content.Add(request.no_split()).Add(confirm);
  for (const std::string& warehouse : request.warehouses()) content.Add(warehouse);
  if (request.allow_incoming()) content.Add("").Add("allow_incoming");
  return content;
}

AllocationTerms TermsOfNewOrder(const v1::FreezeRequest& request) {
  return {request.warehouses(), request.no_split(), request.allow_incoming(),
          v1::Reservation::default_instance()};
}

Outcome AnswerRepeatedOrder(Tx& tx, ReservationEdit& edit, const Fingerprint& content) {
  if (edit.record().has_fingerprint() && edit.record().fingerprint() != content.value())
    return RefuseReuse(tx, edit.key());
  const bool gone = edit.state() == v1::Reservation::STATE_RELEASED ||
                    edit.state() == v1::Reservation::STATE_EXPIRED;
  return gone ? edit.RefuseClosed() : edit.Replay();
}

Outcome SellAll(ReservationEdit& edit) {
  for (v1::Allocation& it : *edit.reservation().mutable_allocations()) {
    if (it.frozen() > 0) edit.Sell(it, it.frozen());
  }
  return edit.Save();
}

Outcome OpenOrder(Tx& tx, ReservationEdit& edit, const v1::FreezeRequest& request,
                  const Needs& needs, const Fingerprint& content, const Picks& picks) {
  stored::Reservation& hold = edit.record();
  hold.set_fingerprint(content.value());
  *hold.mutable_warehouses() = request.warehouses();
  hold.set_no_split(request.no_split());
  hold.set_allow_incoming(request.allow_incoming());
  KeepPinnedLines(needs, hold);
  v1::Reservation& reservation = edit.reservation();
  if (!request.buyer_id().empty()) reservation.set_buyer_id(request.buyer_id());
  if (!request.order_id().empty()) reservation.set_order_id(request.order_id());
  SetTime(reservation.mutable_expire_time(),
          tx.now() + (request.has_ttl() ? Length(request.ttl()) : kDefaultTtl));
  for (const Pick& pick : picks) edit.Take(stored::FLOW_KIND_FREEZE, pick);
  return request.confirm() ? SellAll(edit) : edit.Save();
}

v1::Refusal* BringGoods(Tx& tx, Needs needs, Picks& picks) {
  if (v1::Refusal* refusal = ResolveKnownPlaces(tx, needs)) return refusal;
  for (const Need& need : needs) {
    const int number = FindWarehouse(GetWarehouses(tx), need.warehouse);
    if (need.lot.empty() && Contains(GetSku(tx, need.sku)->lotted(), number))
      return RefuseLineWithoutLot(tx, need.sku, need.warehouse);
    if (v1::Refusal* refusal = AddLevel(tx, need.sku, need.warehouse, need.lot)) return refusal;
    tx.Post(stored::FLOW_KIND_RECEIVE, LevelKey(need.sku, need.warehouse, need.lot),
            {{kFree, need.quantity}});
    picks.push_back({need.sku, need.warehouse, need.lot, {}, need.quantity});
  }
  return nullptr;
}

}  // namespace

Outcome Freeze(Tx& tx, const v1::FreezeRequest& request) {
  const Needs needs = MergeLines(request.lines());

  // A sold-out sale is mostly refusals, so they come before anything is built.
  Picks picks;
  const AllocationTerms terms = TermsOfNewOrder(request);
  if (tx.Get(ReservationKey(request.reservation_id())) == nullptr) {
    v1::Refusal* refusal =
        CanSpare(needs) ? Allocate(tx, WithinAllowances(tx, request, needs, terms), terms, picks)
                        : Allocate(tx, needs, terms, picks);
    if (refusal != nullptr) return refusal;
  }

  ReservationEdit edit(tx, request.reservation_id());
  const Fingerprint content = ContentOf(request, needs, request.confirm());
  return edit.existed() ? AnswerRepeatedOrder(tx, edit, content)
                        : OpenOrder(tx, edit, request, needs, content, picks);
}

Outcome ImportOrder(Tx& tx, const v1::ImportOrderRequest& request) {
  const v1::FreezeRequest& order = request.order();
  const Needs needs = MergeLines(order.lines());
  const Fingerprint content = ContentOf(order, needs, /*confirm=*/false);
  ReservationEdit edit(tx, order.reservation_id());
  if (edit.existed()) {
    const Outcome repeat = AnswerRepeatedOrder(tx, edit, content);
    const bool is_untouched = edit.reservation().version() == 1 && edit.Any(FrozenOf);
    return repeat.replayed && order.confirm() && is_untouched ? SellAll(edit) : repeat;
  }
  Picks picks;
  const TextSet no_levels;
  AllocationTerms terms = TermsOfNewOrder(order);
  terms.replaced = &no_levels;
  v1::Refusal* refusal =
      request.with_goods() ? BringGoods(tx, needs, picks) : Allocate(tx, needs, terms, picks);
  return refusal != nullptr ? refusal : OpenOrder(tx, edit, order, needs, content, picks);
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
  if (Length(request.ttl()) > std::chrono::days(kMaxTtlDays) && !edit.record().allow_incoming()) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST,
                  "ttl must be from 1 s to {} days, unless the Freeze had allow_incoming",
                  kMaxTtlDays);
  }
  if (!needs.empty()) {
    if (v1::Refusal* refusal = AmendLines(tx, edit, needs)) return refusal;
  }
  if (request.has_ttl()) {
    SetTime(edit.reservation().mutable_expire_time(), tx.now() + Length(request.ttl()));
  }
  return edit.Save();
}

}  // namespace inventoryd
