#include "model/model.h"

namespace inventoryd::test::model {
namespace {

using api::Transfer;
using Advance = api::AdvanceTransferRequest;

Amounts Column(const Transfer& transfer, int64_t (api::TransferLine::*field)() const) {
  Amounts amounts;
  for (const api::TransferLine& line : transfer.lines()) {
    if ((line.*field)() != 0) amounts[{line.sku(), "", line.lot()}] += (line.*field)();
  }
  return amounts;
}

Amounts In(const std::string& warehouse, const Amounts& amounts) {
  Amounts placed;
  for (const auto& [place, amount] : amounts) placed[{place.sku, warehouse, place.lot}] = amount;
  return placed;
}

bool Fits(Advance::Step step, Transfer::State state) {
  switch (step) {
    case Advance::STEP_APPROVE:
      return state == Transfer::STATE_PENDING;
    case Advance::STEP_SHIP:
      return state == Transfer::STATE_ALLOCATING;
    case Advance::STEP_CANCEL:
      return state == Transfer::STATE_PENDING || state == Transfer::STATE_ALLOCATING;
    case Advance::STEP_COMPLETE:
      return state == Transfer::STATE_RECEIVED;
    default:
      return state == Transfer::STATE_IN_TRANSIT;
  }
}

}  // namespace

Amounts Consignment::InTransit() const {
  if (state != Transfer::STATE_IN_TRANSIT) return {};
  return Increases(lost, Increases(received, quantity));
}

void Model::Compare(const Transfer& transfer) const {
  Require(world_.transfers.contains(transfer.transfer_id()), "the transfer exists");
  const Consignment& known = world_.transfers.at(transfer.transfer_id());
  Require(transfer.state() == known.state, "the transfer is " + Transfer::State_Name(known.state));
  Require(transfer.from_warehouse() == known.terms.from_warehouse() &&
              transfer.to_warehouse() == known.terms.to_warehouse(),
          "a transfer keeps its ends");
  Require(Column(transfer, &api::TransferLine::quantity) == known.quantity &&
              Column(transfer, &api::TransferLine::received) == known.received &&
              Column(transfer, &api::TransferLine::lost) == known.lost &&
              Column(transfer, &api::TransferLine::returned) == known.returned,
          "a transfer's lines add up");
}

void Model::Check(const api::CreateTransferRequest& request,
                  const Reply<api::CreateTransferResponse>& reply) {
  if (!Repeats(request, reply, reply.response.replayed())) {
    Ruling ruling;
    for (const api::Line& line : request.lines()) {
      MustExist({line.sku(), request.from_warehouse()}, ruling);
    }
    MustExist({.warehouse = request.to_warehouse()}, ruling);
    ruling.MustRefuse(request.from_warehouse() == request.to_warehouse(),
                      api::REASON_INVALID_REQUEST);
    if (!ruling.Admits(reply)) return;
    world_.transfers[request.transfer_id()] = {.terms = request,
                                               .quantity = AddUp(request.lines())};
    Remember(request);
  }
  if (reply.ok()) Compare(reply->transfer());
}

void Model::Approve(Consignment& transfer, const Reply<api::AdvanceTransferResponse>& reply) {
  const std::string& source = transfer.terms.from_warehouse();
  // An expired lot serves only the line that names it, so those lines are settled apart.
  Amounts lines;
  Amounts expired_lines;
  for (const auto& [line, quantity] : In(source, transfer.quantity)) {
    (Expired(line) ? expired_lines : lines)[line] = quantity;
  }
  Supply fresh;
  Supply expired;
  for (const auto& [place, level] : world_.levels) {
    if (!LotOf(place).blocked) (Expired(place) ? expired : fresh).levels[place] = Available(place);
  }
  Ruling ruling;
  RuleOnShortage(!CanFill(lines, fresh) || !CanFill(expired_lines, expired), false,
                 transfer.quantity, ruling);
  if (!ruling.Admits(reply)) return;

  transfer.quantity = Column(reply->transfer(), &api::TransferLine::quantity);
  const Amounts taken = In(source, transfer.quantity);
  const Amounts taken_fresh = Increases(expired_lines, taken);
  Require(Increases(taken, expired_lines).empty() && Fills(taken_fresh, lines, fresh),
          "available stock fills the lines");
  Require(TakenInOrder(taken_fresh, lines, fresh, TakingOrder({source})),
          "the lots that expire first are taken");
  for (const auto& [place, amount] : taken) {
    world_.levels.at(place).free -= amount;
    world_.levels.at(place).frozen += amount;
  }
  transfer.state = Transfer::STATE_ALLOCATING;
}

void Model::Dispatch(Consignment& transfer, const Outcome& outcome) {
  Ruling ruling;
  for (const auto& [lot, amount] : transfer.quantity) {
    ruling.MustRefuse(LotOf(lot).blocked, api::REASON_LOT_BLOCKED);
  }
  if (!ruling.Admits(outcome)) return;
  for (const auto& [lot, amount] : transfer.quantity) {
    world_.levels.at({lot.sku, transfer.terms.from_warehouse(), lot.lot}).frozen -= amount;
    Create({lot.sku, transfer.terms.to_warehouse(), lot.lot}).incoming += amount;
  }
  transfer.state = Transfer::STATE_IN_TRANSIT;
}

// RECEIVE, WRITE_OFF and RETURN_TO_SOURCE.
void Model::Unload(Consignment& transfer, const Advance& request,
                   const Reply<api::AdvanceTransferResponse>& reply) {
  const Supply in_transit{transfer.InTransit()};
  const Amounts lines = AddUp(request.lines());
  Ruling ruling;
  ruling.MustRefuse(!CanFill(lines, in_transit), api::REASON_EXCEEDS_RESERVATION);
  if (!ruling.Admits(reply)) return;

  const bool arrives = request.step() == Advance::STEP_RECEIVE;
  const bool comes_back = request.step() == Advance::STEP_RETURN_TO_SOURCE;
  Amounts& column = arrives ? transfer.received : comes_back ? transfer.returned : transfer.lost;
  Amounts unloaded = in_transit.levels;
  if (!lines.empty()) {
    const auto field = arrives ? &api::TransferLine::received : &api::TransferLine::lost;
    unloaded = Increases(column, Column(reply->transfer(), field));
    Require(Fills(unloaded, lines, in_transit), "goods in transit fill the lines");
  }
  for (const auto& [lot, amount] : unloaded) {
    column[lot] += amount;
    Level& destination = world_.levels.at({lot.sku, transfer.terms.to_warehouse(), lot.lot});
    destination.incoming -= amount;
    if (arrives) destination.free += amount;
    if (comes_back)
      world_.levels.at({lot.sku, transfer.terms.from_warehouse(), lot.lot}).free += amount;
  }
  if (unloaded == in_transit.levels) {
    transfer.state = comes_back ? Transfer::STATE_FAILED : Transfer::STATE_RECEIVED;
  }
}

void Model::Check(const Advance& request, const Reply<api::AdvanceTransferResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  if (!world_.transfers.contains(request.transfer_id())) {
    return Require(reply.reason() == api::REASON_UNKNOWN_TRANSFER, "an unknown id is refused");
  }
  Consignment& transfer = world_.transfers.at(request.transfer_id());
  if (!Fits(request.step(), transfer.state)) {
    return Require(reply.reason() == api::REASON_WRONG_TRANSFER_STATE, "a step fits its state");
  }
  if (request.step() == Advance::STEP_APPROVE) {
    Approve(transfer, reply);
  } else if (request.step() == Advance::STEP_SHIP) {
    Dispatch(transfer, reply);
  } else if (request.step() == Advance::STEP_COMPLETE) {
    Ruling().Admits(reply);
    transfer.state = Transfer::STATE_COMPLETED;
  } else if (request.step() == Advance::STEP_CANCEL) {
    Ruling().Admits(reply);
    if (transfer.state == Transfer::STATE_ALLOCATING) {
      for (const auto& [place, amount] : In(transfer.terms.from_warehouse(), transfer.quantity)) {
        world_.levels.at(place).frozen -= amount;
        world_.levels.at(place).free += amount;
      }
    }
    transfer.state = Transfer::STATE_FAILED;
  } else {
    Unload(transfer, request, reply);
  }
  if (!reply.ok()) return;
  Remember(request);
  Compare(reply->transfer());
}

}  // namespace inventoryd::test::model
