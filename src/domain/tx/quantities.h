// The numbers in a counter, and the table of the quantities that people see. A new quantity is a
// slot and a row here, a field of v1::Quantities and a column in a migration.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "domain/types.h"

namespace inventoryd {

// The order is part of the stored format, so new slots go at the end.
enum Slot : uint8_t {
  // For several units.
  kMoved,   // Borrowed less lent: `free - moved` adds up over buckets even while stock is moving.
  kGains,   // All that `free` has risen by, moves aside.
  kOthers,  // Set on loading. How far other buckets may be below zero; in totals, what they own.

  // A level's facts, which are the same in all its buckets.
  kStanding,      // See Standing.
  kFeedTime,      // Last counted, or received into a supplier's warehouse.
  kCountTime,     // When the figure of the latest count was true.
  kCounted,       // The sum of all that counts changed.
  kSalesAtCount,  // A digest of what was sold and shipped by then.

  kFree,  // Available if above zero, shortfall if below. In totals: available alone.
  kFrozen,
  kSold,
  kUnshipped,
  kIncoming,
  kSetAside,
  kWaiting,
  kSlotCount,

  // Totals have these in place of facts.
  kShortfall = kStanding,
  kOffered = kFeedTime,  // What the levels offer, before safety stock.
  kListed = kCountTime,  // How many levels there are.
  kInexact = kCounted,   // Above zero, only the levels tell what is available, short or offered.

  // And an allowance this. Set on loading: `free` of the bucket that has the supply.
  kKeeper = kStanding,
};
using Counter = std::array<int64_t, kSlotCount>;
inline constexpr std::array kFacts{kStanding, kFeedTime, kCountTime, kCounted, kSalesAtCount};

struct Quantity {
  enum Part { kWhole, kAboveZero, kBelowZero };

  const char* name;
  Slot slot;
  Part part;
  int owned;  // How it counts towards all that a SKU has ever had and not lost.
  int64_t (v1::Quantities::*get)() const;
  void (v1::Quantities::*set)(int64_t);

  int64_t Of(const Counter& level) const {
    if (part == kWhole) return level[slot];
    return std::max<int64_t>(part == kAboveZero ? level[slot] : -level[slot], 0);
  }
  void AddTo(Counter& level, int64_t amount) const {
    level[slot] += part == kBelowZero ? -amount : amount;
  }
  Slot slot_in_totals() const { return part == kBelowZero ? kShortfall : slot; }
};

// Flows store their amounts in this order, so new rows go at the end.
#define INVENTORYD_QUANTITY(name, slot, part, owned)                                       \
  Quantity {                                                                               \
    #name, slot, Quantity::part, owned, &v1::Quantities::name, &v1::Quantities::set_##name \
  }
inline constexpr std::array kQuantities{
    INVENTORYD_QUANTITY(available, kFree, kAboveZero, 1),
    INVENTORYD_QUANTITY(shortfall, kFree, kBelowZero, -1),
    INVENTORYD_QUANTITY(frozen, kFrozen, kWhole, 1),
    INVENTORYD_QUANTITY(sold, kSold, kWhole, 1),
    INVENTORYD_QUANTITY(incoming, kIncoming, kWhole, 1),
    INVENTORYD_QUANTITY(unshipped, kUnshipped, kWhole, 0),
    INVENTORYD_QUANTITY(set_aside, kSetAside, kWhole, 1),
    INVENTORYD_QUANTITY(waiting, kWaiting, kWhole, 0),
};
#undef INVENTORYD_QUANTITY

template <size_t Size>
std::array<int64_t, Size>& operator+=(std::array<int64_t, Size>& sum,
                                      const std::array<int64_t, Size>& part) {
  for (size_t index = 0; index < Size; ++index) sum[index] += part[index];
  return sum;
}
template <size_t Size>
std::array<int64_t, Size> operator-(std::array<int64_t, Size> whole,
                                    const std::array<int64_t, Size>& part) {
  for (size_t index = 0; index < Size; ++index) whole[index] -= part[index];
  return whole;
}

// A change to a level, as in {{kFree, -2}, {kFrozen, 2}}.
struct Delta {
  Delta(std::initializer_list<std::pair<Slot, int64_t>> parts) {
    for (const auto& [slot, amount] : parts) slots[slot] += amount;
  }
  Counter slots{};
};

// How a level counts in its SKU's totals, as of when its terms were last worked out.
struct Standing {
  static constexpr int64_t kUnlisted = 0;  // It is new, or has been emptied and has left its shelf.
  static constexpr int64_t kAside = 1;     // It adds nothing to what the SKU offers.
  static constexpr int64_t kOffering = 2;  // Plus its buffer.

  static int64_t BufferOf(int64_t standing) { return std::max<int64_t>(standing - kOffering, 0); }
  static int64_t OfferOf(int64_t standing, int64_t free) {
    return standing < kOffering ? 0 : std::max<int64_t>(free - BufferOf(standing), 0);
  }
};

// What a level adds to totals.
inline Counter ShareOfTotals(const Counter& level) {
  Counter share{};
  for (const Quantity& quantity : kQuantities)
    share[quantity.slot_in_totals()] = quantity.Of(level);
  share[kOffered] = Standing::OfferOf(level[kStanding], level[kFree]);
  share[kListed] = level[kStanding] != Standing::kUnlisted ? 1 : 0;
  return share;
}

inline int64_t Owned(const Counter& totals) {
  int64_t owned = 0;
  for (const Quantity& it : kQuantities) owned += it.owned * totals[it.slot_in_totals()];
  return owned;
}

// Makes a sum of all buckets the whole: stock that is moving between them counts as arrived.
inline Counter Arrived(Counter sum) {
  sum[kFree] -= sum[kMoved];
  sum[kMoved] = sum[kGains] = sum[kOthers] = 0;
  return sum;
}

// In the order of kQuantities.
using Amounts = std::array<int64_t, kQuantities.size()>;

inline Amounts AmountsOfTotals(const Counter& totals) {
  Amounts amounts;
  std::ranges::transform(kQuantities, amounts.begin(),
                         [&](const Quantity& it) { return totals[it.slot_in_totals()]; });
  return amounts;
}
inline Counter TotalsOf(const Amounts& amounts) {
  Counter totals{};
  for (size_t index = 0; const Quantity& it : kQuantities)
    totals[it.slot_in_totals()] = amounts[index++];
  return totals;
}

inline Amounts AmountsOf(const Counter& level) { return AmountsOfTotals(ShareOfTotals(level)); }

// Also turns a sum of flows' deltas into the level's quantities.
inline Counter CounterOf(const Amounts& amounts) {
  Counter level{};
  for (size_t index = 0; index < amounts.size(); ++index) {
    kQuantities[index].AddTo(level, amounts[index]);
  }
  return level;
}

inline void Show(const Amounts& amounts, v1::Quantities& shown) {
  for (size_t index = 0; index < amounts.size(); ++index) {
    (shown.*kQuantities[index].set)(amounts[index]);
  }
}

// Messages hold slots from `first` on, without the zeros at the end.
using StoredSlots = google::protobuf::RepeatedField<int64_t>;

inline void StoreSlots(const Counter& counter, Slot first, StoredSlots& slots) {
  auto end = counter.end();
  while (end != counter.begin() + first && end[-1] == 0) --end;
  slots.Assign(counter.begin() + first, end);
}
inline Counter LoadSlots(const StoredSlots& slots, Slot first) {
  Counter counter{};
  std::copy_n(slots.begin(), std::min(slots.size(), kSlotCount - first), counter.begin() + first);
  return counter;
}

}  // namespace inventoryd
