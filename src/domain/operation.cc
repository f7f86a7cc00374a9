#include "domain/operation.h"

namespace inventoryd {
namespace {

// A journal entry must fit MySQL's smallest default packet, 16 MB, in hexadecimal.
constexpr size_t kMaxOperationBytes = 6'000'000;

template <class Given>
using Rule = Outcome (*)(Tx&, Given&);
constexpr auto kRules =
    std::make_tuple(Freeze, Amend, Confirm, Release, Expire, Ship, Return, GetReservation, Receive,
                    Adjust, Count, GetStock, CreateTransfer, AdvanceTransfer, GetTransfer,
                    UpdateWarehouse, UpdateSkuPolicy, GetSkuPolicy, BlockLot, Peek, Move);

template <class Given>
Outcome Run(Tx& tx, Given& request) {
  return std::get<Rule<Given>>(kRules)(tx, request);
}

}  // namespace

std::string_view Operation::HomeId() const {
  const auto id = [](const auto* it) -> std::string_view {
    if constexpr (requires { it->reservation_id(); }) {
      return it->reservation_id();
    } else if constexpr (requires { it->reservation_id.size(); }) {
      return it->reservation_id;
    } else if constexpr (requires { it->transfer_id(); }) {
      return it->transfer_id();
    } else if constexpr (requires { it->request_id(); }) {
      return it->request_id();
    } else if constexpr (requires { it->request->request_id(); }) {
      return it->request->request_id();
    } else {
      return {};
    }
  };
  return std::visit(id, request);
}

Key Operation::LikelyRecord() const {
  const bool on_hold = Is<const v1::ConfirmRequest*>() || Is<const v1::ReleaseRequest*>() ||
                       Is<const ExpireRequest*>() || Is<const v1::GetReservationRequest*>();
  return on_hold ? ReservationKey(HomeId()) : Key();
}

int Operation::Lines() const {
  const auto lines = [](const auto* it) {
    if constexpr (requires { it->lines_size(); }) {
      return it->lines_size();
    } else if constexpr (requires { it->request->lines_size(); }) {
      return it->request->lines_size();
    } else if constexpr (requires { it->skus_size(); }) {
      return it->skus_size();
    } else {
      return 1;
    }
  };
  return std::max(std::visit(lines, request), 1);
}

bool Operation::IsRead() const {
  return Peeks() || Is<const v1::GetReservationRequest*>() || Is<const v1::GetTransferRequest*>() ||
         Is<const v1::GetSkuPolicyRequest*>();
}

void RunOperation(Tx& tx, Operation& operation, Arena* arena, std::string_view actor) {
  tx.Begin(arena, actor);
  Outcome& outcome = operation.outcome;
  outcome = std::visit([&](auto* request) { return Run(tx, *request); }, operation.request);
  if (const RecordUse* damaged = tx.findings().damaged) {
    outcome = Refuse(tx, v1::REASON_DAMAGED_DATA, "the stored row of {} is damaged",
                     Describe(damaged->key));
  }
  if (outcome.refusal == nullptr && !outcome.replayed) {
    if (const CounterUse* total = tx.FindOverflow()) {
      outcome = Refuse(tx, v1::REASON_INVALID_REQUEST, "the total of {} would pass the limit of {}",
                       Describe(total->key), kMaxTotal);
    } else if (tx.StagedBytes() > kMaxOperationBytes) {
      outcome = Refuse(tx, v1::REASON_INVALID_REQUEST,
                       "the request would change more than {} bytes of stored data: split it",
                       kMaxOperationBytes);
    }
  }
  if (outcome.refusal != nullptr || outcome.replayed) tx.Discard();
}

}  // namespace inventoryd
