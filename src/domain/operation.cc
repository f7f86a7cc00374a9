#include "domain/operation.h"

#include "domain/catalog/levels.h"
#include "domain/orders/serving.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

// A journal entry must fit MySQL's smallest default packet, 16 MB, in hexadecimal.
constexpr size_t kMaxOperationBytes = 6'000'000;

v1::Refusal* FinishWrite(Tx& tx) {
  MakeUpLacks(tx);
  ServePreOrders(tx);
  FollowLevels(tx);
  if (const CounterUse* totals = tx.StageTotals()) {
    if (totals->Before(kListed) + totals->staged[kListed] > kMaxLevels) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} would pass the limit of {} levels",
                    Describe(totals->key), kMaxLevels);
    }
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "the total of {} would pass the limit of {}",
                  Describe(totals->key), kMaxTotal);
  }
  if (tx.StagedBytes() <= kMaxOperationBytes) return nullptr;
  return Refuse(tx, v1::REASON_INVALID_REQUEST,
                "the request would change more than {} bytes of stored data: split it",
                kMaxOperationBytes);
}

}  // namespace

void RunOperation(Tx& tx, Operation& operation, Arena* arena, std::string_view actor) {
  tx.Begin(arena, actor);
  Outcome& outcome = operation.outcome;
  try {
    outcome = operation.request.RunRule(tx);
    if (outcome.refusal == nullptr && !outcome.replayed && tx.has_staged_writes()) {
      if (v1::Refusal* refusal = FinishWrite(tx)) outcome = refusal;
    }
  } catch (const TooManyKeys&) {
    outcome =
        Refuse(tx, v1::REASON_INVALID_REQUEST,
               "the request would read more than {} levels and lots: split it", kMaxOperationKeys);
  }
  if (const RecordUse* damaged = tx.findings().damaged) {
    outcome = Refuse(tx, v1::REASON_DAMAGED_DATA, "the stored row of {} is damaged",
                     Describe(damaged->key));
  }
  if (outcome.refusal != nullptr || (outcome.replayed && !outcome.leaves_receipt)) tx.Discard();
}

}  // namespace inventoryd
