#include "domain/orders/reservation_edit.h"

#include <algorithm>

#include "domain/catalog/terms.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

v1::Reservation::State StateOf(const v1::Reservation& reservation) {
  bool expired = false;
  bool sold = false;
  for (const v1::Allocation& allocation : reservation.allocations()) {
    if (allocation.frozen() > 0) return v1::Reservation::STATE_FROZEN;
    expired |= allocation.expired() > 0;
    sold |= allocation.sold() > 0;
  }
  if (expired) return v1::Reservation::STATE_EXPIRED;
  return sold ? v1::Reservation::STATE_CONFIRMED : v1::Reservation::STATE_RELEASED;
}

void DropEmpty(Repeated<v1::Allocation>& allocations) {
  int kept = 0;
  for (int index = 0; index < allocations.size(); ++index) {
    const v1::Allocation& it = allocations[index];
    if (it.frozen() + it.sold() + it.released() + it.expired() > 0) {
      allocations.SwapElements(kept++, index);
    }
  }
  if (kept < allocations.size()) allocations.DeleteSubrange(kept, allocations.size() - kept);
}

}  // namespace

ReservationEdit::ReservationEdit(Tx& tx, std::string_view reservation_id, std::string_view note)
    : tx_(tx), key_(ReservationKey(reservation_id)) {
  const auto* original = tx.Get<stored::Reservation>(key_);
  existed_ = original != nullptr;
  record_ = existed_ ? tx.Copy(*original) : tx.Make<stored::Reservation>();
  if (!existed_) {
    *reservation().mutable_reservation_id() = reservation_id;
    record_->set_create_time(Micros(tx.now().time));
  }
  tx.Refer(reservation_id, note);
}

bool ReservationEdit::Any(Quantity quantity) const {
  const auto& allocations = record_->reservation().allocations();
  return std::any_of(allocations.begin(), allocations.end(),
                     [&](const v1::Allocation& allocation) { return quantity(allocation) > 0; });
}

Shares ReservationEdit::Spread(const Needs& needs, Quantity quantity, Rank rank,
                               bool from_last) const {
  const auto& allocations = record_->reservation().allocations();
  const int count = allocations.size();
  Needs parts;
  absl::InlinedVector<int, 4> ranks;
  for (int index = 0; const v1::Allocation& it : allocations) {
    parts.push_back({it.sku(), it.warehouse(), it.lot(), quantity(it)});
    // Asking for a rank may read the lot.
    const bool has_rivals = !needs.empty() && count > 1 && quantity(it) > 0;
    ranks.push_back((has_rivals ? rank(it) : 0) * count + (from_last ? -index : index));
    ++index;
  }
  return ShareOut(needs, parts, ranks);
}

Shares ReservationEdit::ShareToKeep(const Needs& needs, Quantity quantity) const {
  return Share(needs, quantity, [this](const v1::Allocation& it) {
    return GetLot(tx_, it.sku(), it.lot()).blocked() ? 1 : 0;
  });
}

Shares ReservationEdit::ShareToGiveUp(const Needs& needs, Quantity quantity) const {
  return ShareFromLast(needs, quantity,
                       [this](const v1::Allocation& it) { return -Unfitness(tx_, it); });
}

v1::Refusal* ReservationEdit::Each(const Shares& shares,
                                   absl::FunctionRef<v1::Refusal*(v1::Allocation&, int64_t)> step) {
  for (int index = 0; index < std::ssize(shares.taken); ++index) {
    if (shares.taken[index] == 0) continue;
    if (auto* refusal = step(*reservation().mutable_allocations(index), shares.taken[index])) {
      return refusal;
    }
  }
  return nullptr;
}

v1::Allocation& ReservationEdit::Take(stored::FlowKind kind, const Pick& pick, int64_t sold) {
  v1::Allocation* allocation = nullptr;
  if (existed_) {
    if (by_level_.empty()) {
      for (v1::Allocation& it : *reservation().mutable_allocations()) by_level_[LevelOf(it)] = &it;
    }
    allocation = by_level_[LevelKey(pick.sku, pick.warehouse, pick.lot)];
  }
  if (allocation == nullptr) {
    allocation = reservation().add_allocations();
    *allocation->mutable_sku() = pick.sku;
    *allocation->mutable_warehouse() = pick.warehouse;
    if (!pick.lot.empty()) *allocation->mutable_lot() = pick.lot;
  }
  const int64_t held = pick.quantity - sold;
  allocation->set_frozen(allocation->frozen() + held);
  allocation->set_sold(allocation->sold() + sold);
  allocation->set_unshipped(allocation->unshipped() + sold);
  Post(kind, *allocation,
       {{kFree, -pick.quantity}, {kFrozen, held}, {kSold, sold}, {kUnshipped, sold}});
  return *allocation;
}

void ReservationEdit::Withdraw(stored::FlowKind kind, v1::Allocation& allocation, int64_t held,
                               int64_t unshipped, bool missing) {
  const int64_t quantity = held + unshipped;
  const int64_t lost = missing ? quantity - AlreadyMissed(tx_, LevelOf(allocation), quantity) : 0;
  allocation.set_frozen(allocation.frozen() - held);
  allocation.set_unshipped(allocation.unshipped() - unshipped);
  Post(kind, allocation,
       {{kFree, quantity}, {kFrozen, -held}, {kSold, -unshipped}, {kUnshipped, -unshipped}});
  if (lost > 0) Post(stored::FLOW_KIND_WRITE_OFF, allocation, {{kFree, -lost}});
}

void ReservationEdit::Sell(v1::Allocation& allocation, int64_t quantity) {
  allocation.set_frozen(allocation.frozen() - quantity);
  allocation.set_sold(allocation.sold() + quantity);
  allocation.set_unshipped(allocation.unshipped() + quantity);
  Post(stored::FLOW_KIND_CONFIRM, allocation,
       {{kFrozen, -quantity}, {kSold, quantity}, {kUnshipped, quantity}});
}

void ReservationEdit::Post(stored::FlowKind kind, const v1::Allocation& allocation,
                           const Delta& delta) {
  tx_.Post(kind, LevelOf(allocation), delta);
  if (const int64_t change = delta.slots[kFrozen] + delta.slots[kSold]; change != 0) {
    usage_.push_back({.sku = allocation.sku(), .quantity = change});
  }
}

std::optional<Outcome> ReservationEdit::AnswerRepeat(std::string_view rpc,
                                                     std::string_view request_id,
                                                     const Fingerprint& content) {
  if (request_id.empty()) return std::nullopt;
  const Key receipt = ReceiptKey(rpc, reservation().reservation_id(), request_id);
  return inventoryd::AnswerRepeat(tx_, receipt, content, &reservation());
}

Outcome ReservationEdit::RememberReplay() {
  tx_.Put(key_, record_);
  Outcome outcome = Replay();
  outcome.leaves_receipt = true;
  return outcome;
}

v1::Refusal* ReservationEdit::RefuseUnknown() {
  return Refuse(tx_, v1::REASON_UNKNOWN_RESERVATION, "there is no {}", Describe(key_));
}

v1::Refusal* ReservationEdit::RefuseClosed() {
  switch (state()) {
    case v1::Reservation::STATE_CONFIRMED:
      return Refuse(tx_, v1::REASON_ALREADY_CONFIRMED, "{} is sold", Describe(key_));
    case v1::Reservation::STATE_EXPIRED:
      return Refuse(tx_, v1::REASON_EXPIRED, "{} has expired", Describe(key_));
    default:
      return Refuse(tx_, v1::REASON_ALREADY_RELEASED, "{} was released", Describe(key_));
  }
}

v1::Refusal* ReservationEdit::RefuseExcess(const Shares& shares, std::string_view what) {
  return Refuse(tx_, v1::REASON_EXCEEDS_RESERVATION, "{} has {} of {} {}, {} named", Describe(key_),
                shares.unmet_got, shares.unmet->sku, what, shares.unmet->quantity);
}

v1::Refusal* ReservationEdit::RefuseUnclear(const Shares& shares) {
  return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                "{} has {} on several levels: name the warehouse and lot where it is missing",
                Describe(key_), shares.unclear->sku);
}

Key ReservationEdit::AllowanceKey(std::string_view sku, std::string_view campaign) const {
  return MakeKey(KeyKind::kAllowance, {sku, campaign, record_->reservation().buyer_id()});
}

v1::Refusal* ReservationEdit::Charge(std::string_view sku, int64_t quantity) {
  const auto* record = tx_.Get<stored::Sku>(SkuKey(sku));
  if (record == nullptr || record->policy().campaign().empty()) return nullptr;
  const v1::SkuPolicy& policy = record->policy();
  const bool limited = policy.buyer_limit() > 0;
  const std::string& buyer = reservation().buyer_id();
  if (buyer.empty()) {
    if (!limited) return nullptr;
    return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                  "buyer_id is required, since {} has a limit per buyer", sku);
  }
  // A lowered limit is a floor under the highest one: what buckets have borrowed stays valid.
  const Key key = AllowanceKey(sku, policy.campaign());
  const int64_t supply = record->highest_buyer_limit();
  const int64_t left =
      limited ? tx_.UpTo(key, quantity, supply - policy.buyer_limit(), supply) : quantity;
  if (left < quantity) {
    return Refuse(tx_, v1::REASON_BUYER_LIMIT,
                  "buyer {} may take {} more of {} in campaign {}, {} wanted", buyer, left, sku,
                  policy.campaign(), quantity);
  }
  tx_.AddToAllowance(key, -quantity);
  auto& charges = *record_->mutable_charges();
  const auto same = std::find_if(charges.begin(), charges.end(), [&](const stored::Charge& it) {
    return it.sku() == sku && it.campaign() == policy.campaign();
  });
  stored::Charge& charge = same != charges.end() ? *same : *charges.Add();
  *charge.mutable_sku() = sku;
  charge.set_campaign(policy.campaign());
  charge.set_quantity(charge.quantity() + quantity);
  return nullptr;
}

void ReservationEdit::Refund(std::string_view sku, int64_t quantity) {
  for (int index = record_->charges_size() - 1; index >= 0 && quantity > 0; --index) {
    stored::Charge& charge = *record_->mutable_charges(index);
    if (charge.sku() != sku || charge.quantity() == 0) continue;
    const int64_t refund = std::min(quantity, charge.quantity());
    tx_.AddToAllowance(AllowanceKey(sku, charge.campaign()), refund);
    charge.set_quantity(charge.quantity() - refund);
    quantity -= refund;
  }
}

Outcome ReservationEdit::Save() {
  Merge(usage_);
  v1::Refusal* refusal = nullptr;
  for (const Need& change : usage_) {
    if (change.quantity < 0) Refund(change.sku, -change.quantity);
    v1::Refusal* over_limit = change.quantity > 0 ? Charge(change.sku, change.quantity) : nullptr;
    if (refusal == nullptr) refusal = over_limit;
  }
  if (refusal != nullptr) return refusal;
  v1::Reservation& result = reservation();
  DropEmpty(*result.mutable_allocations());
  if (result.allocations_size() > kMaxAllocations) {
    return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                  "the order would take from {} levels; the limit is {}", result.allocations_size(),
                  kMaxAllocations);
  }
  result.set_state(StateOf(result));
  result.set_version(result.version() + 1);
  tx_.ReferToStep(result.version());
  tx_.Put(key_, record_);
  return {&result, false};
}

}  // namespace inventoryd
