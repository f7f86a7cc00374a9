#include "domain/orders/reservation_edit.h"

#include <algorithm>

#include "domain/catalog/kits.h"
#include "domain/orders/kit_lines.h"
#include "domain/orders/waiting_list.h"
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

}  // namespace

std::string IdentityOf(const Pick& pick) {
  return LevelKey(pick.sku, pick.warehouse, pick.lot)
      .append(1, pick.waits ? '\1' : '\0')
      .append(pick.kit);
}

v1::Allocation& AddAllocation(v1::Reservation& reservation, const Pick& place) {
  v1::Allocation& allocation = *reservation.add_allocations();
  *allocation.mutable_sku() = place.sku;
  *allocation.mutable_warehouse() = place.warehouse;
  if (!place.lot.empty()) *allocation.mutable_lot() = place.lot;
  if (!place.kit.empty()) *allocation.mutable_kit() = place.kit;
  return allocation;
}

void AddTo(v1::Allocation& allocation, int64_t held, int64_t sold) {
  allocation.set_frozen(allocation.frozen() + held);
  allocation.set_sold(allocation.sold() + sold);
  allocation.set_unshipped(allocation.unshipped() + sold);
}

void SetWaiting(v1::Allocation& allocation, int64_t waiting) {
  allocation.set_waiting(waiting);
  if (waiting == 0) allocation.clear_due_time();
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

ReservationEdit::ReservationEdit(Tx& tx, std::string_view reservation_id, std::string_view note)
    : tx_(tx),
      key_(ReservationKey(reservation_id)),
      original_(tx.Get<stored::Reservation>(key_)),
      record_(existed() ? tx.Copy(*original_) : tx.Make<stored::Reservation>()) {
  if (record_->allow_incoming()) {
    for (v1::Allocation& it : *reservation().mutable_allocations()) {
      if (it.waiting() == 0) continue;
      UpdateDueTime(ShelfOf(tx, it.sku(), it.warehouse()), it);
      joined_.insert(WaitingListKey(it.sku(), it.warehouse()));
    }
  }
  if (!existed()) {
    *reservation().mutable_reservation_id() = reservation_id;
    record_->set_create_time(Micros(tx.now()));
  }
  tx.Refer(reservation_id, note);
}

bool ReservationEdit::Any(Quantity quantity) const {
  const auto& allocations = record_->reservation().allocations();
  return std::ranges::any_of(
      allocations, [&](const v1::Allocation& allocation) { return quantity(allocation) > 0; });
}

Shares ReservationEdit::Spread(const Needs& needs, Quantity quantity, Rank rank,
                               bool from_last) const {
  const auto& allocations = record_->reservation().allocations();
  const int count = allocations.size();
  Needs parts;
  absl::InlinedVector<int, 4> ranks;
  for (const v1::Allocation& it : allocations) {
    parts.push_back({it.sku(), it.warehouse(), it.lot(), quantity(it)});
    // Asking for a rank may read the lot.
    const bool has_rivals = !needs.empty() && count > 1 && quantity(it) > 0;
    const int place =
        from_last ? count - 1 - static_cast<int>(ranks.size()) : static_cast<int>(ranks.size());
    ranks.push_back((has_rivals ? rank(it) : 0) * count + place);
  }
  if (needs.empty() || record_->reservation().kits().empty()) return ShareOut(needs, parts, ranks);
  return ShareOutKits(tx_, record_->reservation(), needs, parts, ranks, allows_parts_);
}

Shares ReservationEdit::ShareToKeep(const Needs& needs, Quantity quantity) const {
  return Share(needs, quantity, [this](const v1::Allocation& it) {
    return GetLot(tx_, it.sku(), it.lot()).blocked() ? 2 : it.waiting() > 0 ? 1 : 0;
  });
}

Shares ReservationEdit::ShareToGiveUp(const Needs& needs, Quantity quantity) const {
  return ShareFromLast(needs, quantity,
                       [this](const v1::Allocation& it) { return -UnfitnessOf(tx_, it); });
}

Shares ReservationEdit::ShareAsMissing(const Needs& needs, Quantity quantity) const {
  return ShareFromLast(needs, quantity, [this](const v1::Allocation& it) {
    return it.waiting() > 0 ? 1 : -UnfitnessOf(tx_, it);
  });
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

void ReservationEdit::AddKit(std::string_view sku) {
  if (FindKit(reservation(), sku) >= 0) return;
  auto& kits = *reservation().mutable_kits();
  const auto place = std::ranges::lower_bound(kits, sku, {}, &v1::Kit::sku) - kits.begin();
  v1::Kit& kit = *kits.Add();
  *kit.mutable_sku() = sku;
  *kit.mutable_components() = tx_.GetOrBlank<stored::Sku>(SkuKey(sku)).components();
  std::rotate(kits.pointer_begin() + place, kits.pointer_end() - 1, kits.pointer_end());
}

v1::Allocation& ReservationEdit::Take(stored::FlowKind kind, const Pick& pick, int64_t sold) {
  v1::Allocation* allocation = nullptr;
  if (existed()) {
    if (by_identity_.empty()) {
      for (v1::Allocation& it : *reservation().mutable_allocations())
        by_identity_.try_emplace(IdentityOf(it), &it);
    }
    allocation = by_identity_[IdentityOf(pick)];
  }
  if (allocation == nullptr) allocation = &AddAllocation(reservation(), pick);
  if (!pick.kit.empty()) AddKit(pick.kit);
  const Delta delta = Taking(pick.quantity - sold, sold);
  AddTo(*allocation, pick.quantity - sold, sold);
  NoteUsage(*allocation, delta);
  if (!pick.waits) {
    tx_.Post(kind, LevelOf(*allocation), delta);
    return *allocation;
  }
  const Shelf shelf = ShelfOf(tx_, allocation->sku(), allocation->warehouse());
  if (joined_.insert(WaitingListKey(shelf)).second) JoinWaitingList(shelf, *record_);
  SetWaiting(*allocation, allocation->waiting() + pick.quantity);
  tx_.Post(kind, LevelOf(*allocation), ChangeWaiting(shelf, pick.quantity, sold));
  allocation->clear_due_time();
  UpdateDueTime(shelf, *allocation);
  return *allocation;
}

void ReservationEdit::Withdraw(stored::FlowKind kind, v1::Allocation& allocation, int64_t held,
                               int64_t unshipped, bool missing) {
  const int64_t quantity = held + unshipped;
  const bool was_there = missing && allocation.waiting() == 0;
  const int64_t lost = was_there ? quantity - AlreadyMissed(tx_, LevelOf(allocation), quantity) : 0;
  allocation.set_frozen(allocation.frozen() - held);
  allocation.set_unshipped(allocation.unshipped() - unshipped);
  Post(kind, allocation, Taking(-held, -unshipped));
  if (lost > 0) Post(stored::FLOW_KIND_WRITE_OFF, allocation, {{kFree, -lost}});
}

void ReservationEdit::Sell(v1::Allocation& allocation, int64_t quantity) {
  AddTo(allocation, -quantity, quantity);
  Post(stored::FLOW_KIND_CONFIRM, allocation,
       {{kFrozen, -quantity}, {kSold, quantity}, {kUnshipped, quantity}});
}

void ReservationEdit::Post(stored::FlowKind kind, v1::Allocation& allocation, const Delta& delta) {
  NoteUsage(allocation, delta);
  if (allocation.waiting() == 0) return tx_.Post(kind, LevelOf(allocation), delta);
  const int64_t items = delta.slots[kFrozen] + delta.slots[kUnshipped];
  SetWaiting(allocation, allocation.waiting() + items);
  const Shelf shelf = ShelfOf(tx_, allocation.sku(), allocation.warehouse());
  tx_.Post(kind, LevelOf(allocation), ChangeWaiting(shelf, items, delta.slots[kSold]));
}

void ReservationEdit::NoteUsage(const v1::Allocation& allocation, const Delta& delta) {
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

// A lowered limit is a floor under the highest one: what buckets have borrowed stays valid.
int64_t ReservationEdit::AllowanceUpTo(std::string_view id, const stored::Sku& sku,
                                       int64_t wanted) {
  const v1::SkuPolicy& policy = sku.policy();
  if (policy.buyer_limit() == 0) return wanted;
  const int64_t supply = sku.highest_buyer_limit();
  return tx_.UpTo(AllowanceKey(id, policy.campaign()), wanted, supply - policy.buyer_limit(),
                  supply);
}

Needs ReservationEdit::UsesOf(std::string_view sku) const {
  const int known = FindKit(record_->reservation(), sku);
  const auto& parts = known >= 0 ? record_->reservation().kits(known).components()
                                 : tx_.GetOrBlank<stored::Sku>(SkuKey(sku)).components();
  Needs uses = KitNeedOf({}, parts).parts;
  uses.push_back({.sku = sku, .quantity = 1});
  return uses;
}

void ReservationEdit::FitToAllowances(Needs& needs, const AllocationTerms& terms) {
  // A bucket that lacks allowance has the order refused, and so run again on the sums.
  if (reservation().buyer_id().empty() || tx_.scope().units > 1) return;
  ViewMap<int64_t> room;  // Of the SKUs that have a limit.
  bool has_rivals = false;
  for (const Need& line : needs) {
    for (const Need& use : UsesOf(line.sku)) {
      const auto& sku = tx_.GetOrBlank<stored::Sku>(SkuKey(use.sku));
      if (sku.policy().buyer_limit() == 0) continue;
      const auto [left, is_first] = room.try_emplace(use.sku);
      if (is_first) left->second = AllowanceUpTo(use.sku, sku, sku.policy().buyer_limit());
      has_rivals |= !is_first;
      left->second -= std::min(Times(line.quantity - line.spare, use.quantity), kMaxQuantity);
    }
  }
  if (room.empty()) return;
  for (const Need& held : AsOrdered(reservation(), All(FrozenOf))) {
    for (const Need& use : UsesOf(held.sku)) {
      if (room.contains(use.sku)) room[use.sku] += held.quantity * use.quantity;
    }
  }

  // So that no allowance goes to a line whose goods are not there.
  Needs fitted = has_rivals ? WithinStock(tx_, needs, terms) : needs;
  for (Need& line : fitted) {
    const Needs uses = UsesOf(line.sku);
    int64_t more = line.spare;
    for (const Need& use : uses) {
      if (room.contains(use.sku)) more = std::clamp<int64_t>(room[use.sku] / use.quantity, 0, more);
    }
    for (const Need& use : uses) {
      if (room.contains(use.sku)) room[use.sku] -= more * use.quantity;
    }
    if (more < line.spare) tx_.NeedAllUnits();
    line.quantity -= line.spare - more;
    line.spare = more;
  }
  fitted.erase(
      std::remove_if(fitted.begin(), fitted.end(), [](const Need& it) { return it.quantity == 0; }),
      fitted.end());
  // Otherwise Save says why the buyer gets nothing.
  if (!fitted.empty()) needs = fitted;
}

void ReservationEdit::NoteKitUsage() {
  const auto note = [&](const v1::Reservation& order, int sign) {
    for (const v1::Kit& kit : order.kits()) {
      const bool counts =
          !record_->charges().empty() ||
          !tx_.GetOrBlank<stored::Sku>(SkuKey(kit.sku())).policy().campaign().empty();
      if (counts) usage_.push_back({.sku = kit.sku(), .quantity = sign * KitsKept(order, kit)});
    }
  };
  note(reservation(), 1);
  if (existed()) note(original_->reservation(), -1);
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
  if (const int64_t left = AllowanceUpTo(sku, *record, quantity); left < quantity) {
    return Refuse(tx_, v1::REASON_BUYER_LIMIT,
                  "buyer {} may take {} more of {} in campaign {}, {} wanted", buyer, left, sku,
                  policy.campaign(), quantity);
  }
  tx_.AddToAllowance(AllowanceKey(sku, policy.campaign()), -quantity);
  auto& charges = *record_->mutable_charges();
  const auto same = std::ranges::find_if(charges, [&](const stored::Charge& it) {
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
  if (!usage_.empty()) NoteKitUsage();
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
  DropUnusedKits(result);
  if (!record_->later_places().empty() && !Any([](const auto& it) { return it.waiting(); }))
    record_->clear_later_places();
  // A delivery in many lots may have taken it past the limit.
  const int before = existed() ? original_->reservation().allocations_size() : 0;
  if (result.allocations_size() > std::max(kMaxAllocations, before)) {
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
