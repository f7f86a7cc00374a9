// One request on its way through the engine.
#pragma once

#include <variant>

#include "domain/rules.h"

namespace inventoryd {

using Request =
    std::variant<const v1::FreezeRequest*, const v1::AmendRequest*, const v1::ConfirmRequest*,
                 const v1::ReleaseRequest*, const ExpireRequest*, const v1::ShipRequest*,
                 const v1::ReturnRequest*, const v1::GetReservationRequest*,
                 const v1::ReceiveRequest*, const v1::AdjustRequest*, const CountWithHistory*,
                 const v1::GetStockRequest*, const v1::CreateTransferRequest*,
                 const v1::AdvanceTransferRequest*, const v1::GetTransferRequest*,
                 const v1::UpdateWarehouseRequest*, const v1::UpdateSkuPolicyRequest*,
                 const v1::GetSkuPolicyRequest*, const v1::BlockLotRequest*, PeekRequest*,
                 MoveRequest*>;

struct Operation {
  Request request;
  Outcome outcome;

  template <class Pointer>
  bool Is() const {
    return std::holds_alternative<Pointer>(request);
  }
  // The id that decides its unit, so that all steps and repeats of one thing meet in one place.
  std::string_view HomeId() const;
  // The record that it most likely needs and the planner most likely lacks; empty if none.
  Key LikelyRecord() const;
  // Roughly its lines: what it costs to queue and to plan.
  int Lines() const;
  bool IsRead() const;
  // Its answer comes from unguarded reads, so it must run again on the store's own values.
  bool Peeks() const { return Is<const v1::GetStockRequest*>() || Is<PeekRequest*>(); }
};

// Runs the rule and the checks that every operation shares. A refusal or a repeat leaves nothing
// staged; anything else awaits Tx::Commit.
void RunOperation(Tx& tx, Operation& operation, Arena* arena, std::string_view actor);

}  // namespace inventoryd
