#include <algorithm>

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
              Column(transfer, &api::TransferLine::returned) == known.returned &&
              Column(transfer, &api::TransferLine::unsent) == known.unsent &&
              Column(transfer, &api::TransferLine::excess) == known.excess,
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
    ruling.MustRefuse(Closed(request.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
    if (!ruling.Admits(reply)) return;
    world_.transfers[request.transfer_id()] = {.terms = request,
                                               .quantity = AddUp(request.lines())};
    Remember(request);
  }
  if (reply.ok()) Compare(reply->transfer());
}

void Model::Approve(Consignment& transfer, const Reply<api::AdvanceTransferResponse>& reply) {
  const std::string& source = transfer.terms.from_warehouse();
  // An expired or blocked lot serves only the line that names it, so those lines are settled apart.
  const auto unfit = [&](const Place& place) { return Expired(place) || LotOf(place).blocked; };
  Amounts lines;
  Amounts unfit_lines;
  for (const auto& [line, quantity] : In(source, transfer.quantity)) {
    (unfit(line) ? unfit_lines : lines)[line] = quantity;
  }
  Supply fresh;
  Supply by_name;
  for (const auto& [place, level] : world_.levels) {
    (unfit(place) ? by_name : fresh).levels[place] = Available(place);
  }
  Ruling ruling;
  ruling.MustRefuse(!CanFill(lines, fresh) || !CanFill(unfit_lines, by_name),
                    api::REASON_INSUFFICIENT_STOCK);
  ruling.MustRefuse(Closed(transfer.terms.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
  if (!ruling.Admits(reply)) return;

  transfer.quantity = Column(reply->transfer(), &api::TransferLine::quantity);
  const Amounts taken = In(source, transfer.quantity);
  const Amounts taken_fresh = Increases(unfit_lines, taken);
  Require(Increases(taken, unfit_lines).empty() && Fills(taken_fresh, lines, fresh),
          "available stock fills the lines");
  Require(TakenInOrder(taken_fresh, lines, fresh, TakingOrder({source})),
          "the lots that expire first are taken");
  for (const auto& [place, amount] : taken) {
    world_.levels.at(place).free -= amount;
    world_.levels.at(place).frozen += amount;
  }
  transfer.state = Transfer::STATE_ALLOCATING;
}

void Model::Dispatch(Consignment& transfer, const Advance& request,
                     const Reply<api::AdvanceTransferResponse>& reply) {
  const std::string& source = transfer.terms.from_warehouse();
  const Amounts approved = transfer.quantity;
  const Amounts lines = LinesOrAll(request, approved);
  Amounts named = AddUp(transfer.terms.lines());
  named.merge(AddUp(request.lines()));
  Ruling ruling;
  const Supply unblocked = RuleOnUnblocked(lines, approved, ruling, named);
  if (request.lines().empty()) RuleOnPresence(In(source, approved), ruling);
  ruling.MustRefuse(Closed(transfer.terms.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
  if (!ruling.Admits(reply)) return;

  transfer.quantity = Column(reply->transfer(), &api::TransferLine::quantity);
  transfer.unsent = Increases(transfer.quantity, approved);
  Require(Fills(transfer.quantity, lines, unblocked), "approved goods fill the lines");
  for (const auto& [place, amount] : In(source, transfer.unsent)) {
    world_.levels.at(place).free += amount;
  }
  for (const auto& [place, amount] : In(source, approved)) {
    world_.levels.at(place).frozen -= amount;
    world_.levels.at(place).CoverLack();
  }
  for (const auto& [place, amount] : In(transfer.terms.to_warehouse(), transfer.quantity)) {
    Create(place).incoming += amount;
  }
  transfer.state = Transfer::STATE_IN_TRANSIT;
  transfer.shipped_at = ++moment_;
}

// Takes one line for each SKU at most.
void Model::AcceptExcess(Consignment& transfer, const Advance& request,
                         const Reply<api::AdvanceTransferResponse>& reply) {
  const Amounts lines = AddUp(request.lines());
  const Amounts in_transit = transfer.InTransit();
  Ruling ruling;
  ruling.MustRefuse(Closed(transfer.terms.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
  for (const auto& [line, quantity] : lines) {
    MustExist(line, ruling);
    ruling.MustRefuse(!line.lot.empty() && !world_.lots.contains(line), api::REASON_UNKNOWN_LOT);
    if (!line.lot.empty() || quantity <= Total(in_transit, line)) continue;
    Amounts lots = OfSku(transfer.quantity, line.sku);
    ruling.MustRefuse(
        lots.size() > 1 && quantity > Total(in_transit, line) + Total(transfer.lost, line),
        api::REASON_INVALID_REQUEST);
    // It is open whether a lot that stayed behind counts, and whether no lot at all is one.
    lots.merge(OfSku(transfer.unsent, line.sku));
    ruling.MayRefuse(lots.size() != 1, api::REASON_INVALID_REQUEST);
  }
  if (!ruling.Admits(reply)) return;

  const Amounts arrived =
      Increases(transfer.received, Column(reply->transfer(), &api::TransferLine::received));
  const Amounts unexpected = Increases(in_transit, arrived);
  const Amounts excess = Increases(transfer.lost, unexpected);
  const Amounts still_out = Increases(arrived, in_transit);
  transfer.lost = Increases(unexpected, transfer.lost);
  Require(Fills(arrived, lines, {arrived}), "what the lines say has arrived");
  for (const auto& [line, quantity] : lines) {
    Require(Total(unexpected, line) == 0 || Total(still_out, line) == 0,
            "goods in transit come first");
    Require(Total(excess, line) == 0 || Total(transfer.lost, line) == 0, "lost goods come next");
  }
  for (const auto& [lot, amount] : arrived) {
    transfer.received[lot] += amount;
    Level& destination = Create({lot.sku, transfer.terms.to_warehouse(), lot.lot});
    destination.free += amount;
    destination.incoming -= in_transit.contains(lot) ? std::min(amount, in_transit.at(lot)) : 0;
  }
  for (const auto& [lot, amount] : excess) {
    Require(lines.contains(lot) || transfer.quantity.contains(lot) || transfer.unsent.contains(lot),
            "an excess is of the line's lot or the transfer's");
    transfer.quantity[lot] += amount;
    transfer.excess[lot] += amount;
    Level& source = Create({lot.sku, transfer.terms.from_warehouse(), lot.lot});
    if (source.counted_at < std::max(transfer.shipped_at, transfer.returned_at)) {
      source.free -= amount;
      source.missed.emplace_back(amount, -amount);  // booked once, whatever was free
    }
    source.CoverLack();
  }
  if (!in_transit.empty() && still_out.empty()) transfer.state = Transfer::STATE_RECEIVED;
}

// RECEIVE, WRITE_OFF and RETURN_TO_SOURCE.
void Model::Unload(Consignment& transfer, const Advance& request,
                   const Reply<api::AdvanceTransferResponse>& reply) {
  const Supply in_transit{transfer.InTransit()};
  const Amounts lines = AddUp(request.lines());
  const bool arrives = request.step() == Advance::STEP_RECEIVE;
  const bool comes_back = request.step() == Advance::STEP_RETURN_TO_SOURCE;
  Ruling ruling;
  ruling.MustRefuse((arrives && Closed(transfer.terms.to_warehouse())) ||
                        (comes_back && Closed(transfer.terms.from_warehouse())),
                    api::REASON_WAREHOUSE_CLOSED);
  ruling.MustRefuse(!CanFill(lines, in_transit), api::REASON_EXCEEDS_RESERVATION);
  if (!ruling.Admits(reply)) return;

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
  if (comes_back) transfer.returned_at = ++moment_;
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
  if (request.allow_excess() ? transfer.shipped_at == 0 : !Fits(request.step(), transfer.state)) {
    return Require(reply.reason() == api::REASON_WRONG_TRANSFER_STATE, "a step fits its state");
  }
  if (request.step() == Advance::STEP_APPROVE) {
    Approve(transfer, reply);
  } else if (request.step() == Advance::STEP_SHIP) {
    Dispatch(transfer, request, reply);
  } else if (request.allow_excess()) {
    AcceptExcess(transfer, request, reply);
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
