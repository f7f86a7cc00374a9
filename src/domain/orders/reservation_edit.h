// One operation's changes to a reservation.
#pragma once

#include "domain/orders/allocate.h"
#include "domain/repeats.h"

namespace inventoryd {

class ReservationEdit {
 public:
  // Works on a copy. If there is no such reservation, starts an empty one.
  ReservationEdit(Tx& tx, std::string_view reservation_id, std::string_view note = {});

  bool existed() const { return existed_; }
  const Key& key() const { return key_; }
  stored::Reservation& record() { return *record_; }
  v1::Reservation& reservation() { return *record_->mutable_reservation(); }
  v1::Reservation::State state() const { return record_->reservation().state(); }

  using Quantity = int64_t (*)(const v1::Allocation&);
  bool Any(Quantity quantity) const;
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
  void Post(stored::FlowKind kind, const v1::Allocation& allocation, const Delta& delta);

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
  v1::Refusal* Charge(std::string_view sku, int64_t quantity);
  void Refund(std::string_view sku, int64_t quantity);
  Key AllowanceKey(std::string_view sku, std::string_view campaign) const;

  Tx& tx_;
  const Key key_;
  bool existed_;
  stored::Reservation* record_;
  Needs usage_;  // How what the buyer has of each SKU changed.
  TextMap<v1::Allocation*> by_level_;
};

inline Key LevelOf(const v1::Allocation& allocation) {
  return LevelKey(allocation.sku(), allocation.warehouse(), allocation.lot());
}
inline int64_t FrozenOf(const v1::Allocation& allocation) { return allocation.frozen(); }
inline int64_t ExpiredOf(const v1::Allocation& allocation) { return allocation.expired(); }

}  // namespace inventoryd
