#include <algorithm>

#include "model/generator.h"

namespace inventoryd::test::model {

std::string Generator::AnOrderWith(int64_t Share::* field) {
  if (world_.orders.empty() || Chance(3)) return NewId();
  std::vector<std::string> fitting;
  for (const auto& [id, order] : world_.orders) {
    if (!order.Of(field).empty()) fitting.push_back(id);
  }
  return fitting.empty() || Chance(15) ? Pick(world_.orders).first : Pick(fitting);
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
Step Generator::OrderStep(int64_t Share::* field, int percent_partial) {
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

api::ReleaseRequest Generator::Release() {
  return OrderStep<api::ReleaseRequest>(Chance(20) ? &Share::expired : &Share::frozen, 50);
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

api::ShipRequest Generator::Ship() {
  auto request = OrderStep<api::ShipRequest>(&Share::unshipped, 50);
  if (request.lines().empty() && Chance(30)) request.set_request_id(NewId());
  return request;
}

api::CancelRequest Generator::Cancel() {
  auto request = OrderStep<api::CancelRequest>(&Share::unshipped, 60);
  request.set_missing(Chance(35));
  if (request.missing() || Chance(30)) request.set_request_id(NewId());
  return request;
}

api::ReallocateRequest Generator::Reallocate() {
  api::ReallocateRequest request;
  request.set_reservation_id(AnOrderWith(Chance(50) ? &Share::frozen : &Share::unshipped));
  request.set_request_id(NewId());
  request.set_missing(Chance(30));
  if (Chance(35)) request.set_to_warehouse(Pick(kWarehouses));
  if (!world_.orders.contains(request.reservation_id())) return request;
  const Amounts promised = world_.orders.at(request.reservation_id()).Promised();
  if (promised.empty()) return request;
  if (Chance(70)) AddOnePerSku(*request.mutable_lines(), promised, 60);
  const Place other = KnownPlace();
  if (Total(promised, {other.sku}) > 0 && Chance(60)) request.set_to_lot(other.lot);
  return request;
}

api::ReturnRequest Generator::Return() {
  auto request = OrderStep<api::ReturnRequest>(Chance(50) ? &Share::shipped : &Share::sold, 100);
  if (request.lines().empty()) {
    request.set_request_id(NewId());
    AddPartOf(*request.mutable_lines(), {});
  }
  using Back = api::ReturnRequest;
  request.set_disposition(
      Pick(std::array{Back::DISPOSITION_RESTOCK, Back::DISPOSITION_RESTOCK,
                      Back::DISPOSITION_WRITE_OFF, Back::DISPOSITION_SET_ASIDE}));
  if (request.disposition() != Back::DISPOSITION_WRITE_OFF && Chance(30)) {
    request.set_to_warehouse(Pick(kWarehouses));
  }
  return request;
}

// A reservation for each SKU, with their operations interleaved.
api::BatchRequest Generator::Batch() {
  std::vector<api::FreezeRequest> freezes;
  freezes.reserve(kSkus.size());
  for (const char* sku : kSkus) freezes.push_back(Freeze(sku));
  api::BatchRequest request;
  for (int n = Between(1, 12); n > 0; --n) {
    const api::FreezeRequest freeze = Pick(freezes);
    api::Operation& operation = *request.add_operations();
    if (Chance(45)) {
      *operation.mutable_freeze() = freeze;
    } else if (Chance(40)) {
      operation.mutable_confirm()->set_reservation_id(freeze.reservation_id());
    } else if (Chance(33)) {
      operation.mutable_ship()->set_reservation_id(freeze.reservation_id());
    } else if (Chance(50)) {
      operation.mutable_cancel()->set_reservation_id(freeze.reservation_id());
    } else {
      operation.mutable_release()->set_reservation_id(freeze.reservation_id());
    }
  }
  return request;
}

}  // namespace inventoryd::test::model
