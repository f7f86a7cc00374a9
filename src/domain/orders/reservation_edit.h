// One operation's changes to a reservation.
#pragma once

#include "domain/orders/allocate.h"
#include "domain/repeats.h"

namespace inventoryd {

inline Key LevelOf(const v1::Allocation& allocation) {
  return LevelKey(allocation.sku(), allocation.warehouse(), allocation.lot());
}
inline int64_t FrozenOf(const v1::Allocation& allocation) { return allocation.frozen(); }
inline int64_t ExpiredOf(const v1::Allocation& allocation) { return allocation.expired(); }
inline bool WaitsAt(const v1::Allocation& it, std::string_view sku, std::string_view warehouse) {
  return it.waiting() > 0 && it.sku() == sku && it.warehouse() == warehouse;
}
// The same for an allocation and for a pick that belongs in it.
std::string IdentityOf(const Pick& pick);
inline std::string IdentityOf(const v1::Allocation& it) {
  return IdentityOf(Pick{it.sku(), it.warehouse(), it.lot(), it.kit(), 0, it.waiting() > 0});
}

// These change no level.
v1::Allocation& AddAllocation(v1::Reservation& reservation, const Pick& place);
void AddTo(v1::Allocation& allocation, int64_t held, int64_t sold);
void SetWaiting(v1::Allocation& allocation, int64_t waiting);
void DropEmpty(Repeated<v1::Allocation>& allocations);

inline Delta Taking(int64_t held, int64_t sold) {
  return {{kFree, -held - sold}, {kFrozen, held}, {kSold, sold}, {kUnshipped, sold}};
}

class ReservationEdit {
 public:
  // Works on a copy. If there is no such reservation, starts an empty one.
  ReservationEdit(Tx& tx, std::string_view reservation_id, std::string_view note = {});

  bool existed() const { return original_ != nullptr; }
  const Key& key() const { return key_; }
  stored::Reservation& record() { return *record_; }
  v1::Reservation& reservation() { return *record_->mutable_reservation(); }
  v1::Reservation::State state() const { return record_->reservation().state(); }

  using Quantity = int64_t (*)(const v1::Allocation&);
  bool Any(Quantity quantity) const;
  // From here on, a line for a kit's part may take it out of the kit.
  void AllowParts() { allows_parts_ = true; }
  // These spread the needs over that quantity of the allocations: those of a lower rank first, and
  // among equals from the first or from the last.
  using Rank = absl::FunctionRef<int(const v1::Allocation&)>;
  Shares Share(const Needs& needs, Quantity quantity, Rank rank) const {
    return Spread(needs, quantity, rank, false);
  }
  Shares ShareFromLast(const Needs& needs, Quantity quantity, Rank rank) const {
    return Spread(needs, quantity, rank, true);
  }
  // For goods that go to the buyer, and for goods that the order loses. It keeps the good lots.
  Shares ShareToKeep(const Needs& needs, Quantity quantity) const;
  Shares ShareToGiveUp(const Needs& needs, Quantity quantity) const;
  // Only goods that have arrived can be missing.
  Shares ShareAsMissing(const Needs& needs, Quantity quantity) const;
  Shares All(Quantity quantity) const { return ShareToKeep({}, quantity); }
  // Calls `step(allocation, quantity)` for each share, and returns the first refusal.
  v1::Refusal* Each(const Shares& shares,
                    absl::FunctionRef<v1::Refusal*(v1::Allocation&, int64_t)> step);

  // available -> frozen; but `sold` of them -> sold.
  v1::Allocation& Take(stored::FlowKind kind, const Pick& pick, int64_t sold = 0);
  // frozen -> available.
  void GiveBack(stored::FlowKind kind, v1::Allocation& allocation, int64_t quantity) {
    Withdraw(kind, allocation, quantity, 0, /*missing=*/false);
  }
  // Held and unshipped goods -> available or, if they are `missing`, written off. The caller says
  // what became of the allocation's `sold`.
  void Withdraw(stored::FlowKind kind, v1::Allocation& allocation, int64_t held, int64_t unshipped,
                bool missing);
  // frozen -> sold.
  void Sell(v1::Allocation& allocation, int64_t quantity);
  // Any other change to the allocation's level.
  void Post(stored::FlowKind kind, v1::Allocation& allocation, const Delta& delta);

  // Lowers what the needs can spare to what the buyer may still take.
  void FitToAllowances(Needs& needs, const AllocationTerms& terms);

  // See AnswerRepeat. A step with no request id has no receipt.
  std::optional<Outcome> AnswerRepeat(std::string_view rpc, std::string_view request_id,
                                      const Fingerprint& content);
  Outcome Replay() { return {&reservation(), true}; }
  // For a step that finds nothing to do, and whose late copy must do nothing either.
  Outcome RememberReplay();
  v1::Refusal* RefuseUnknown();
  // Names the state that ended the hold.
  v1::Refusal* RefuseClosed();
  v1::Refusal* RefuseExcess(const Shares& shares, std::string_view what);
  v1::Refusal* RefuseUnclear(const Shares& shares);

  // Settles the buyer's allowance, the state and the version, and stages the record.
  Outcome Save();

 private:
  Shares Spread(const Needs& needs, Quantity quantity, Rank rank, bool from_last) const;
  void AddKit(std::string_view sku);
  void NoteUsage(const v1::Allocation& allocation, const Delta& delta);
  void NoteKitUsage();
  // What one item takes of allowances: its own, and its parts'.
  Needs UsesOf(std::string_view sku) const;
  int64_t AllowanceUpTo(std::string_view id, const stored::Sku& sku, int64_t wanted);
  v1::Refusal* Charge(std::string_view sku, int64_t quantity);
  void Refund(std::string_view sku, int64_t quantity);
  Key AllowanceKey(std::string_view sku, std::string_view campaign) const;

  Tx& tx_;
  const Key key_;
  const stored::Reservation* original_;  // Null if there is none.
  stored::Reservation* record_;
  Needs usage_;  // How what the buyer has of each SKU changed.
  TextMap<v1::Allocation*> by_identity_;
  TextSet joined_;  // The waiting lists in which it has a place.
  bool allows_parts_ = false;
};

}  // namespace inventoryd
