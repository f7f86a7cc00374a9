#include "model/generator.h"

#include <algorithm>
#include <array>

namespace inventoryd::test::model {
namespace {

constexpr char kLimitedSku[] = "ticket";
constexpr std::array kSkus = {"tea", "jam", "cup", kLimitedSku};  // the first two come in lots
constexpr std::array kWarehouses = {"north", "east", "south", "west"};
const std::map<std::string, std::string> kLotDates = {{"", ""},
                                                      {"undated", ""},
                                                      {"old", "2001-01-01"},
                                                      {"soon", "2190-01-01"},
                                                      {"late", "2191-01-01"},
                                                      {"also-late", "2191-01-01"}};

template <typename Line>
Line& SetPlace(Line& line, const Place& place) {
  line.set_sku(place.sku);
  line.set_warehouse(place.warehouse);
  line.set_lot(place.lot);
  return line;
}

}  // namespace

Place Generator::AnyPlace() {
  const int sku = Between(0, kSkus.size() - 1);
  return {kSkus[sku], Pick(kWarehouses), sku < 2 ? Pick(kLotDates).first : ""};
}

Place Generator::KnownPlace() { return Pick(world_.levels).first; }

std::set<Place> Generator::SomePlaces(bool known) {
  std::set<Place> places;
  for (int n = Between(1, 4); n > 0; --n) places.insert(known ? KnownPlace() : AnyPlace());
  return places;
}

std::string Generator::AnOrderWith(int64_t Share::*field) {
  if (world_.orders.empty() || Chance(3)) return NewId();
  std::vector<std::string> fitting;
  for (const auto& [id, order] : world_.orders) {
    if (!order.Of(field).empty()) fitting.push_back(id);
  }
  return fitting.empty() || Chance(15) ? Pick(world_.orders).first : Pick(fitting);
}

void Generator::AddLine(Lines& lines, Place place, int64_t quantity, int percent_named) {
  if (!Chance(percent_named)) place.warehouse.clear();
  if (!Chance(percent_named)) place.lot.clear();
  SetPlace(*lines.Add(), place).set_quantity(quantity);
}

// Now and then a little more than there is.
void Generator::AddPartOf(Lines& lines, const Amounts& amounts) {
  if (amounts.empty()) return AddLine(lines, {Pick(kSkus)}, 1, 0);
  for (int n = Between(1, 3); n > 0; --n) {
    const auto [place, amount] = Pick(amounts);
    AddLine(lines, place, Chance(60) ? 1 : Between(1, static_cast<int>(amount) + 1), 40);
  }
}

api::FreezeRequest Generator::Freeze(const std::string& only_sku) {
  api::FreezeRequest request;
  request.set_reservation_id(NewId());
  for (int n = Between(1, 4); n > 0; --n) {
    Place place = KnownPlace();
    if (Chance(1)) place.sku = "never-received";
    if (Chance(1)) place.warehouse = "nowhere";
    if (!only_sku.empty()) place.sku = only_sku;
    AddLine(*request.mutable_lines(), place, Between(1, Chance(20) ? 20 : 4), 15);
  }
  if (Chance(95)) request.set_buyer_id("buyer" + std::to_string(Between(1, 12)));
  if (Chance(50)) request.set_order_id(NewId());
  for (int n = Chance(25) ? 3 : 0; n > 0; --n) {
    const std::string warehouse = Pick(kWarehouses);
    if (std::ranges::count(request.warehouses(), warehouse) == 0) request.add_warehouses(warehouse);
  }
  request.set_no_split(Chance(12));
  request.set_confirm(Chance(12));
  request.mutable_ttl()->set_seconds(86400);
  return request;
}

template <typename Step>
Step Generator::OrderStep(int64_t Share::*field, int percent_partial) {
  Step request;
  request.set_reservation_id(AnOrderWith(field));
  if (world_.orders.contains(request.reservation_id()) && Chance(percent_partial)) {
    request.set_request_id(NewId());
    AddPartOf(*request.mutable_lines(), world_.orders.at(request.reservation_id()).Of(field));
  }
  return request;
}

api::ConfirmRequest Generator::Confirm() {
  auto request = OrderStep<api::ConfirmRequest>(Chance(25) ? &Share::expired : &Share::frozen, 40);
  request.set_retake(request.lines().empty() && Chance(60));
  return request;
}

api::AmendRequest Generator::Shorten(const std::string& reservation_id) {
  api::AmendRequest request;
  request.set_reservation_id(reservation_id);
  request.set_request_id(NewId());
  request.mutable_ttl()->set_seconds(1);
  return request;
}

api::AmendRequest Generator::Amend() {
  api::AmendRequest request = Shorten(AnOrderWith(&Share::frozen));
  request.mutable_ttl()->set_seconds(86400);
  if (!world_.orders.contains(request.reservation_id()) || Chance(10)) return request;
  const Order& order = world_.orders.at(request.reservation_id());
  const Amounts held = order.Of(&Share::frozen);
  std::map<std::string, Place> by_sku;
  for (int n = Between(1, 3); n > 0; --n) {
    const Place place = held.empty() || Chance(25) ? KnownPlace() : Pick(held).first;
    by_sku[place.sku] = place;
  }
  for (const auto& [sku, place] : by_sku) {
    AddLine(*request.mutable_lines(), place, Between(1, 8), order.terms.no_split() ? 0 : 20);
  }
  request.set_expected_version(std::max<int64_t>(order.seen.version(), 1) + (Chance(10) ? 1 : 0));
  return request;
}

api::ReturnRequest Generator::Return() {
  auto request = OrderStep<api::ReturnRequest>(&Share::sold, 100);
  if (request.lines().empty()) {
    request.set_request_id(NewId());
    AddPartOf(*request.mutable_lines(), {});
  }
  const bool restock = Chance(75);
  request.set_disposition(restock ? api::ReturnRequest::DISPOSITION_RESTOCK
                                  : api::ReturnRequest::DISPOSITION_WRITE_OFF);
  if (restock && Chance(30)) request.set_to_warehouse(Pick(kWarehouses));
  return request;
}

// A reservation for each SKU, with their operations interleaved.
api::BatchRequest Generator::Batch() {
  std::vector<api::FreezeRequest> freezes;
  freezes.reserve(kSkus.size());
  for (const char* sku : kSkus) freezes.push_back(Freeze(sku));
  api::BatchRequest request;
  for (int n = Between(1, 10); n > 0; --n) {
    const api::FreezeRequest freeze = Pick(freezes);
    api::Operation& operation = *request.add_operations();
    if (Chance(60)) {
      *operation.mutable_freeze() = freeze;
    } else if (Chance(50)) {
      operation.mutable_confirm()->set_reservation_id(freeze.reservation_id());
    } else {
      operation.mutable_release()->set_reservation_id(freeze.reservation_id());
    }
  }
  return request;
}

api::ReceiveRequest Generator::Receive() {
  api::ReceiveRequest request;
  request.set_request_id(NewId());
  for (const Place& place : SomePlaces(false)) {
    api::ReceiveLine& line = SetPlace(*request.add_lines(), place);
    line.set_quantity(Between(1, 8));
    line.set_lot_expiry(kLotDates.at(place.lot));
    if (!line.lot_expiry().empty() && world_.lots.contains({place.sku, "", place.lot}) &&
        Chance(30)) {
      line.set_lot_expiry(Chance(80) ? "" : "2199-12-31");
    }
  }
  return request;
}

api::AdjustRequest Generator::Adjust() {
  api::AdjustRequest request;
  request.set_request_id(NewId());
  for (const Place& place : SomePlaces(true)) {
    SetPlace(*request.add_lines(), place).set_delta(int64_t{Between(1, 3)} * (Chance(40) ? -1 : 1));
  }
  return request;
}

api::CountRequest Generator::Count(bool with_expectations) {
  api::CountRequest request;
  request.set_request_id(NewId());
  request.set_allow_partial(Chance(50));
  request.set_dry_run(Chance(10));
  request.set_create_missing(Chance(30));
  std::set<Place> places = SomePlaces(Chance(80));
  if (Chance(5)) places.insert({"sku-" + NewId(), Pick(kWarehouses)});
  for (const Place& place : places) {
    api::CountLine& line = SetPlace(*request.add_lines(), place);
    line.set_lot_expiry(kLotDates.at(place.lot));
    const bool on_hand = Chance(30);
    const int64_t now = world_.levels.contains(place) ? world_.levels.at(place).Figure(on_hand) : 0;
    const int64_t figure = std::max<int64_t>(now + Between(-6, 4), 0);
    on_hand ? line.set_on_hand(figure) : line.set_unsold(figure);
    if (with_expectations) line.set_expected(std::max<int64_t>(now, 0) + (Chance(15) ? 1 : 0));
  }
  return request;
}

api::UpdateWarehouseRequest Generator::UpdateWarehouse(const std::string& id) {
  auto request =
      Parse<api::UpdateWarehouseRequest>("update_mask { paths: ['kind', 'priority', 'buffer'] }");
  request.set_request_id(NewId());
  api::Warehouse& warehouse = *request.mutable_warehouse();
  warehouse.set_warehouse(id);
  warehouse.set_priority(Between(-1, 1));
  warehouse.set_kind(static_cast<api::Warehouse::Kind>(Between(1, api::Warehouse::Kind_MAX)));
  if (warehouse.kind() == api::Warehouse::KIND_SUPPLIER) warehouse.set_buffer(Between(0, 2));
  return request;
}

api::UpdateSkuPolicyRequest Generator::UpdatePolicy(const std::string& sku) {
  auto request = Parse<api::UpdateSkuPolicyRequest>(
      "update_mask { paths: ['safety_stock', 'low_stock_threshold', 'buyer_limit', 'campaign'] }");
  request.set_request_id(NewId());
  api::SkuPolicy& policy = *request.mutable_policy();
  policy.set_sku(sku);
  policy.set_safety_stock(Chance(50) ? 0 : Between(1, 12));
  policy.set_low_stock_threshold(Between(0, 5));
  if (sku == kLimitedSku) {
    policy.set_buyer_limit(Between(3, 12));
    policy.set_campaign("launch");
  }
  return request;
}

api::BlockLotRequest Generator::Block() {
  api::BlockLotRequest request;
  request.set_request_id(NewId());
  request.set_sku(kSkus[Between(0, 1)]);
  const std::string lot = Pick(kLotDates).first;
  request.set_lot(lot.empty() ? "no-such-lot" : lot);
  request.set_unblock(Chance(60));
  return request;
}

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
  return request;
}

Request Generator::Fresh() {
  int roll = Between(1, 100);
  const auto within = [&](int percent) { return (roll -= percent) <= 0; };
  if (within(23)) return Freeze();
  if (within(11)) return Confirm();
  if (within(7))
    return OrderStep<api::ReleaseRequest>(Chance(20) ? &Share::expired : &Share::frozen, 50);
  if (within(6)) return Amend();
  if (within(4)) return OrderStep<api::ShipRequest>(&Share::unshipped, 60);
  if (within(5)) return Return();
  if (within(3)) return Batch();
  if (within(12)) return Receive();
  if (within(3)) return Adjust();
  if (within(2)) return UpdateWarehouse(Pick(kWarehouses));
  if (within(2)) return UpdatePolicy(Pick(kSkus));
  if (within(2)) return Block();
  if (within(4)) return CreateTransfer();
  if (within(11)) return AdvanceTransfer();
  api::CountRequest count = Count(Chance(50));
  count.set_unconditional(!count.lines(0).has_expected());
  return count;
}

// An earlier request: as it was, with its lines rearranged, or with another quantity.
Request Generator::Repeat() {
  Request request = Pick(history_);
  std::visit(
      [this](auto& again) {
        if constexpr (requires { again.lines(0).quantity(); }) {
          if (again.lines().empty()) return;
          const auto first = again.lines(0);
          if (first.quantity() > 1 && Chance(50)) {
            again.mutable_lines(0)->set_quantity(first.quantity() - 1);
            auto& rest = *again.add_lines();
            rest = first;
            rest.set_quantity(1);
          }
          if (Chance(25)) again.mutable_lines(0)->set_quantity(first.quantity() + 1);
          std::reverse(again.mutable_lines()->begin(), again.mutable_lines()->end());
        }
      },
      request);
  return request;
}

std::vector<Request> Generator::Opening() {
  std::vector<Request> requests;
  api::ReceiveRequest receipt;
  receipt.set_request_id(NewId());
  for (const char* warehouse : kWarehouses) {
    requests.emplace_back(UpdateWarehouse(warehouse));
    SetPlace(*receipt.add_lines(), {kLimitedSku, warehouse}).set_quantity(5);
  }
  requests.emplace_back(receipt);
  requests.emplace_back(UpdatePolicy(kLimitedSku));
  for (int i = 0; i < 10; ++i) requests.emplace_back(Receive());
  return requests;
}

Request Generator::Next() {
  if (!history_.empty() && Chance(10)) return Repeat();
  return history_.emplace_back(Fresh());
}

}  // namespace inventoryd::test::model
