#include "model/generator.h"

#include <absl/time/clock.h>

#include <algorithm>

namespace inventoryd::test::model {
namespace {

constexpr int kShelfDays = 365;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): that would fail the test.
const std::map<std::string, std::string> kLotDates = {
    {"", ""},
    {"undated", ""},
    {"old", "2001-01-01"},
    {"short",
     absl::FormatTime("%Y-%m-%d", absl::Now() + absl::Hours(24 * 100), absl::UTCTimeZone())},
    {"soon", "2190-01-01"},
    {"late", "2191-01-01"},
    {"also-late", "2191-01-01"}};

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

Place Generator::SetAsidePlace() {
  std::vector<Place> places;
  for (const auto& [place, level] : world_.levels) {
    if (level.set_aside > 0) places.push_back(place);
  }
  return places.empty() ? KnownPlace() : Pick(places);
}

std::string Generator::DateOf(const Place& place) const {
  const auto lot = world_.lots.find({place.sku, "", place.lot});
  return lot == world_.lots.end() ? kLotDates.at(place.lot) : lot->second.expiry;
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

void Generator::AddOnePerSku(Lines& lines, const Amounts& amounts, int percent_named) {
  Ids skus;
  for (int n = Between(1, 2); n > 0; --n) {
    const auto [place, amount] = Pick(amounts);
    if (!skus.insert(place.sku).second) continue;
    AddLine(lines, place, Between(1, static_cast<int>(amount) + 1), percent_named);
  }
}

api::ReceiveRequest Generator::Receive() {
  api::ReceiveRequest request;
  request.set_request_id(NewId());
  for (const Place& place : SomePlaces(false)) {
    api::ReceiveLine& line = SetPlace(*request.add_lines(), place);
    line.set_quantity(Between(1, 8));
    line.set_lot_expiry(DateOf(place));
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
  const bool set_aside = Chance(30);
  for (const Place& place : set_aside ? std::set{SetAsidePlace()} : SomePlaces(true)) {
    api::AdjustLine& line = SetPlace(*request.add_lines(), place);
    line.set_delta(int64_t{Between(1, 3)} * (Chance(set_aside ? 70 : 40) ? -1 : 1));
    line.set_set_aside(set_aside);
  }
  return request;
}

api::SetAsideRequest Generator::SetAside() {
  api::SetAsideRequest request;
  request.set_request_id(NewId());
  request.set_put_back(Chance(35));
  for (int n = Between(1, 2); n > 0; --n) {
    const Place place = request.put_back() ? SetAsidePlace() : KnownPlace();
    AddLine(*request.mutable_lines(), place, Between(1, request.put_back() ? 2 : 5), 100);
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
  if (Chance(25)) places.insert(SetAsidePlace());
  if (Chance(5)) places.insert({"sku-" + NewId(), Pick(kWarehouses)});
  for (const Place& place : places) {
    api::CountLine& line = SetPlace(*request.add_lines(), place);
    line.set_lot_expiry(DateOf(place));
    const bool on_hand = Chance(50);
    const int64_t now = world_.levels.contains(place) ? world_.levels.at(place).Figure(on_hand) : 0;
    const int64_t figure = std::max<int64_t>(now + Between(-6, 4), 0);
    on_hand ? line.set_on_hand(figure) : line.set_unsold(figure);
    if (with_expectations) line.set_expected(std::max<int64_t>(now, 0) + (Chance(15) ? 1 : 0));
  }
  return request;
}

api::UpdateWarehouseRequest Generator::UpdateWarehouse(const std::string& id, bool closed) {
  auto request = Parse<api::UpdateWarehouseRequest>(
      "update_mask { paths: ['kind', 'priority', 'buffer', 'closed', 'last_resort'] }");
  request.set_request_id(NewId());
  api::Warehouse& warehouse = *request.mutable_warehouse();
  warehouse.set_warehouse(id);
  warehouse.set_closed(closed);
  warehouse.set_priority(Between(-1, 1));
  warehouse.set_kind(static_cast<api::Warehouse::Kind>(Between(1, api::Warehouse::Kind_MAX)));
  warehouse.set_last_resort(Chance(25));
  if (warehouse.kind() == api::Warehouse::KIND_SUPPLIER ||
      warehouse.kind() == api::Warehouse::KIND_STORE)
    warehouse.set_buffer(Between(0, 2));
  return request;
}

api::UpdateSkuPolicyRequest Generator::UpdatePolicy(const std::string& sku) {
  auto request = Parse<api::UpdateSkuPolicyRequest>(
      "update_mask { paths: ['safety_stock', 'low_stock_threshold', 'buyer_limit', 'campaign', "
      "'min_shelf_days'] }");
  request.set_request_id(NewId());
  api::SkuPolicy& policy = *request.mutable_policy();
  policy.set_sku(sku);
  policy.set_safety_stock(Chance(50) ? 0 : Between(1, 12));
  policy.set_low_stock_threshold(Between(0, 5));
  policy.set_min_shelf_days(Chance(60) ? kShelfDays : 0);
  if (sku == kLimitedSku) {
    policy.set_buyer_limit(Chance(25) ? 0 : Between(3, 12));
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

api::UpdateLotRequest Generator::UpdateLot() {
  api::UpdateLotRequest request;
  request.set_request_id(NewId());
  request.set_sku(kSkus[Between(0, 1)]);
  const std::string lot = Pick(kLotDates).first;
  request.set_lot(lot.empty() ? "no-such-lot" : lot);
  request.set_lot_expiry(Pick(kLotDates).second);
  return request;
}

Request Generator::Fresh() {
  int roll = Between(1, 122);
  const auto within = [&](int weight) { return (roll -= weight) <= 0; };
  if (within(22)) return Freeze();
  if (within(12)) return Confirm();
  if (within(6)) return Release();
  if (within(6)) return Amend();
  if (within(6)) return Ship();
  if (within(4)) return Cancel();
  if (within(6)) return Reallocate();
  if (within(5)) return Return();
  if (within(3)) return Batch();
  if (within(14)) return Receive();
  if (within(3)) return Adjust();
  if (within(4)) return SetAside();
  if (within(3)) return UpdateWarehouse(Pick(kWarehouses), Chance(10));
  if (within(2)) return UpdatePolicy(Pick(kSkus));
  if (within(2)) return Block();
  if (within(2)) return UpdateLot();
  if (within(4)) return CreateTransfer();
  if (within(11)) return AdvanceTransfer();
  if (within(2)) return ReceiveExcess();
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
    requests.emplace_back(UpdateWarehouse(warehouse, false));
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
