#include "domain/stock/on_hand.h"

#include "domain/orders/waiting_list.h"

namespace inventoryd {
namespace {

// The goods on hand that are not set aside.
constexpr std::array kUsableSlots{kFree, kFrozen, kUnshipped};

int64_t LackOf(Tx& tx, const Key& level) {
  if (tx.Shortfall(level) == 0) return 0;
  int64_t usable = 0;
  for (const Slot slot : kUsableSlots) usable += tx.ExactWithStaged(level, slot);
  return std::max<int64_t>(-usable, 0);
}

}  // namespace

v1::Refusal* AddIfLacking(Tx& tx, v1::Refusal* refusal, const Key& level, int64_t quantity) {
  const int64_t lack = LackOf(tx, level);
  if (lack == 0) return refusal;
  const KeyParts ids = PartsOf(level);
  return AddShortage(tx, refusal, ids[0], ids[1], quantity, std::max<int64_t>(quantity - lack, 0));
}

void MakeUpLack(Tx& tx, const Key& level) {
  const int64_t lack = LackOf(tx, level);
  if (const int64_t found = lack - PutBack(tx, level, lack); found > 0)
    tx.PostAhead(stored::FLOW_KIND_FOUND, level, {{kFree, found}});
}

void MakeUpLacks(Tx& tx) {
  // It stages no counter that is not in the list.
  for (const CounterUse* level : tx.staged_counters()) {
    int64_t change = -level->staged[kMoved];
    for (const Slot slot : kUsableSlots) change += level->staged[slot];
    if (change < 0 && KindOf(level->key) == KeyKind::kLevel) MakeUpLack(tx, level->key);
  }
}

int64_t AlreadyMissed(Tx& tx, const Key& level, int64_t quantity) {
  const int64_t shortfall = quantity > 0 ? tx.Shortfall(level) : 0;
  if (shortfall == 0) return 0;
  // Pre-orders that were left short never had goods that could be missed.
  const auto [sku, warehouse, lot] = PartsOf(level);
  const int64_t never_came = lot.empty() ? LeftShortAt(ShelfOf(tx, sku, warehouse)) : 0;
  return std::clamp<int64_t>(shortfall - never_came, 0, quantity);
}

int64_t PutBack(Tx& tx, const Key& level, int64_t most) {
  const int64_t quantity = most > 0 ? std::min(most, tx.ExactWithStaged(level, kSetAside)) : 0;
  if (quantity == 0) return 0;
  const Delta delta{{kFree, quantity}, {kSetAside, -quantity}};
  // Unless this operation has only just set them aside.
  tx.Exact(level, kSetAside) >= quantity ? tx.PostAhead(stored::FLOW_KIND_PUT_BACK, level, delta)
                                         : tx.Post(stored::FLOW_KIND_PUT_BACK, level, delta);
  return quantity;
}

}  // namespace inventoryd
