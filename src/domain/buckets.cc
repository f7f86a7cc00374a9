// The operations by which units look at and lend to each other's buckets.
#include "domain/rules.h"

namespace inventoryd {

Outcome Peek(Tx& tx, PeekRequest& request) {
  request.generation = tx.scope().generation;
  request.found.clear();
  for (const Key& key : request.keys) {
    PeekRequest::Found& found = request.found.emplace_back();
    if (IsCounter(key)) {
      found.counter = tx.Peek(key);
    } else if (tx.IsDamaged(key)) {
      found.damaged = true;
    } else if (const Message* record = tx.Get(key)) {
      found.record = record->SerializeAsString();
    }
  }
  return {};
}

Outcome Move(Tx& tx, MoveRequest& request) {
  const bool current = request.generation == tx.scope().generation;
  for (MoveRequest::Amount& amount : request.amounts) {
    amount.moved = 0;
    if (!current) continue;
    amount.moved =
        request.credit ? amount.wanted : tx.UpTo(amount.key, amount.wanted, 0, amount.supply);
    if (amount.moved > 0) tx.AddMoved(amount.key, request.credit ? amount.moved : -amount.moved);
  }
  return {};
}

}  // namespace inventoryd
