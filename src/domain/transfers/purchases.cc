// The steps in which a purchase order differs from a transfer.
#include "domain/catalog/levels.h"
#include "domain/rules.h"
#include "domain/transfers/transfer_edit.h"

namespace inventoryd {

void TransferEdit::Purchase() {
  for (const v1::TransferLine& line : transfer_.lines())
    PostIncoming(stored::FLOW_KIND_PURCHASE, line, line.quantity());
  transfer_.set_state(v1::Transfer::STATE_IN_TRANSIT);
}

// A need without a lot comes as the lot that was ordered.
v1::Refusal* TransferEdit::ReceiveAsLot(v1::TransferLine& line, Need& need, int64_t quantity,
                                        bool was_expected) {
  if (quantity == 0) return nullptr;
  need.quantity -= quantity;
  const std::string_view lot = need.lot.empty() ? line.lot() : need.lot;
  if (was_expected && lot == line.lot()) {
    LandLine(TransferStep::STEP_RECEIVE, line, quantity);
    return nullptr;
  }
  line.set_received(line.received() + quantity);
  if (was_expected) PostIncoming(stored::FLOW_KIND_TRANSFER_RECEIVE, line, -quantity);
  tx_.Post(stored::FLOW_KIND_TRANSFER_RECEIVE, LevelKey(line.sku(), transfer_.to_warehouse(), lot),
           {{kFree, quantity}});
  return AddLevel(tx_, line.sku(), transfer_.to_warehouse(), lot);
}

v1::Refusal* TransferEdit::ReceivePurchase(const Needs& needs, bool allow_excess) {
  ViewMap<std::vector<v1::TransferLine*>> lines;
  for (v1::TransferLine& line : *transfer_.mutable_lines()) lines[line.sku()].push_back(&line);
  enum Match { kSameLot, kNoLot, kAnyLot, kWrittenOff };
  Needs rest = needs;
  for (const Match match : {kSameLot, kNoLot, kAnyLot, kWrittenOff}) {
    for (Need& need : rest) {
      for (v1::TransferLine* line : lines[need.sku]) {
        if (need.quantity == 0 || (match == kWrittenOff && !allow_excess)) break;
        if (match <= kNoLot && line->lot() != (match == kSameLot ? need.lot : "")) continue;
        const int64_t quantity =
            std::min(need.quantity, match == kWrittenOff ? line->lost() : InTransit(*line));
        if (match == kWrittenOff) line->set_lost(line->lost() - quantity);
        if (auto* refusal = ReceiveAsLot(*line, need, quantity, match != kWrittenOff))
          return refusal;
      }
    }
  }
  for (size_t index = 0; Need& need : rest) {
    const Need& named = needs[index++];
    if (need.quantity == 0) continue;
    if (!allow_excess)
      return RefuseExcess({.unmet = &named, .unmet_got = named.quantity - need.quantity},
                          "on order");
    std::vector<v1::TransferLine*>& of_sku = lines[need.sku];
    if (of_sku.empty())
      of_sku.push_back(&AddTransferLine(*transfer_.mutable_lines(), {need.sku, {}, need.lot}));
    v1::TransferLine& line = *of_sku.back();
    line.set_quantity(line.quantity() + need.quantity);
    line.set_excess(line.excess() + need.quantity);
    if (auto* refusal = ReceiveAsLot(line, need, need.quantity, false)) return refusal;
  }
  EndIfAllLanded();
  return RefuseTooManyLines(transfer_.lines_size());
}

}  // namespace inventoryd
