#include "model/generator.h"

namespace inventoryd::test::model {

api::CreateTransferRequest Generator::CreateTransfer() {
  api::CreateTransferRequest request;
  request.set_transfer_id(NewId());
  const Place first = KnownPlace();
  request.set_from_warehouse(first.warehouse);
  request.set_to_warehouse(Chance(3) ? "nowhere" : Pick(kWarehouses));
  for (int n = Between(1, 3); n > 0; --n) {
    const Place place = n == 1 ? first : KnownPlace();
    AddLine(*request.mutable_lines(), {place.sku, "", place.lot}, Between(1, 4), 35);
  }
  return request;
}

api::AdvanceTransferRequest Generator::AdvanceTransfer() {
  using Move = api::AdvanceTransferRequest;
  static const std::map<api::Transfer::State, std::vector<Move::Step>> kLikelySteps = {
      {api::Transfer::STATE_PENDING, {Move::STEP_APPROVE}},
      {api::Transfer::STATE_ALLOCATING,
       {Move::STEP_SHIP, Move::STEP_SHIP, Move::STEP_SHIP, Move::STEP_CANCEL}},
      {api::Transfer::STATE_IN_TRANSIT,
       {Move::STEP_RECEIVE, Move::STEP_RECEIVE, Move::STEP_WRITE_OFF, Move::STEP_RETURN_TO_SOURCE}},
      {api::Transfer::STATE_RECEIVED, {Move::STEP_COMPLETE}}};
  Move request;
  request.set_request_id(NewId());
  request.set_transfer_id("no-such-transfer");
  request.set_step(static_cast<Move::Step>(Between(1, Move::Step_MAX)));
  std::vector<std::string> open;
  for (const auto& [id, transfer] : world_.transfers) {
    if (kLikelySteps.contains(transfer.state) || Chance(2)) open.push_back(id);
  }
  if (open.empty() || Chance(3)) return request;
  request.set_transfer_id(Pick(open));
  const Consignment& transfer = world_.transfers.at(request.transfer_id());
  if (kLikelySteps.contains(transfer.state) && Chance(80)) {
    request.set_step(Pick(kLikelySteps.at(transfer.state)));
  }
  const bool takes_lines =
      request.step() == Move::STEP_RECEIVE || request.step() == Move::STEP_WRITE_OFF;
  if (takes_lines && Chance(60)) AddPartOf(*request.mutable_lines(), transfer.InTransit());
  if (request.step() == Move::STEP_SHIP && Chance(40)) {
    AddPartOf(*request.mutable_lines(), transfer.quantity);
  }
  return request;
}

// Mostly of a transfer that is on its way or has lost something, and of the goods that it has.
api::AdvanceTransferRequest Generator::ReceiveExcess() {
  std::vector<std::string> fitting;
  for (const auto& [id, transfer] : world_.transfers) {
    const bool likely = !transfer.InTransit().empty() || !transfer.lost.empty();
    if (likely || Chance(transfer.shipped_at > 0 ? 30 : 3)) fitting.push_back(id);
  }
  if (fitting.empty()) return AdvanceTransfer();
  api::AdvanceTransferRequest request;
  request.set_transfer_id(Pick(fitting));
  request.set_request_id(NewId());
  request.set_step(api::AdvanceTransferRequest::STEP_RECEIVE);
  request.set_allow_excess(true);
  Amounts goods = world_.transfers.at(request.transfer_id()).quantity;
  if (const Place other = KnownPlace(); Chance(30)) goods[{other.sku, "", other.lot}] += 1;
  AddOnePerSku(*request.mutable_lines(), goods, 70);
  return request;
}

}  // namespace inventoryd::test::model
