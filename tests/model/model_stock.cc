#include <algorithm>
#include <array>

#include "model/model.h"

namespace inventoryd::test::model {
namespace {

using Reading = std::array<int64_t, 7>;

Reading Read(const api::Quantities& q) {
  return {q.available(), q.frozen(),    q.sold(),    q.incoming(),
          q.shortfall(), q.unshipped(), q.sellable()};
}

void RequireReading(const std::string& name, const Reading& actual, const Reading& expected) {
  if (actual == expected) return;
  std::string rule =
      name + " has available, frozen, sold, incoming, shortfall, unshipped, sellable";
  for (const int64_t figure : expected) rule += " " + std::to_string(figure);
  Require(false, rule);
}

}  // namespace

void Model::Compare(const api::Stock& stock) const {
  std::map<Place, Reading> reported;
  for (const api::Level& level : stock.levels()) {
    const Place place = {stock.sku(), level.warehouse(), level.lot()};
    Require(world_.levels.contains(place) || Read(level.quantities()) == Reading{},
            "stock does not come from nowhere");
    Require(level.blocked() == LotOf(place).blocked && level.lot_expiry() == LotOf(place).expiry,
            "a level shows its lot's date and block");
    Require(reported.emplace(place, Read(level.quantities())).second, "a level is listed once");
  }
  Supply supply = OnSale({});
  const int64_t cap = supply.cap[stock.sku()];
  Reading total = {};
  for (const auto& [place, level] : world_.levels) {
    if (place.sku != stock.sku()) continue;
    const int64_t on_sale = supply.levels[place];
    const Reading expected = {
        Available(place),
        level.frozen,
        level.sold,
        level.incoming,
        Available(place) - level.free,
        level.unshipped,
        supply.uncapped.contains(place.warehouse) ? on_sale : std::min(on_sale, cap)};
    // An emptied lot's level may be left out. Its sales still count in the total.
    const Reading emptied = {0, 0, level.sold, 0, 0, level.unshipped, 0};
    if (reported.contains(place) || place.lot.empty() || expected != emptied) {
      RequireReading(place.sku + "@" + place.warehouse + "#" + place.lot, reported[place],
                     expected);
    }
    for (size_t i = 0; i < total.size(); ++i) total[i] += expected[i];
  }
  total.back() = cap;
  RequireReading(stock.sku(), Read(stock.total()), total);
}

bool Model::ExpiryDiffers(const Place& place, const std::string& expiry) const {
  const std::string known = LotOf(place).expiry;
  return !expiry.empty() && !known.empty() && expiry != known;
}

Level& Model::Create(const Place& place, const std::string& expiry) {
  world_.skus[place.sku].set_sku(place.sku);
  if (auto [entry, added] = world_.warehouses.try_emplace(place.warehouse); added) {
    entry->second.set_warehouse(place.warehouse);
    entry->second.set_kind(api::Warehouse::KIND_DOMESTIC);
  }
  if (!place.lot.empty()) world_.lots.try_emplace({place.sku, "", place.lot}, Lot{expiry});
  return world_.levels[place];
}

void Model::Check(const api::ReceiveRequest& request, const Reply<api::ReceiveResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  for (const api::ReceiveLine& line : request.lines()) {
    ruling.MustRefuse(ExpiryDiffers(PlaceOf(line), line.lot_expiry()), api::REASON_INVALID_REQUEST);
  }
  if (!ruling.Admits(reply)) return;
  for (const api::ReceiveLine& line : request.lines()) {
    Create(PlaceOf(line), line.lot_expiry()).free += line.quantity();
  }
  Remember(request);
}

// Takes one line for each level at most.
void Model::Check(const api::AdjustRequest& request, const Reply<api::AdjustResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  for (const api::AdjustLine& line : request.lines()) {
    MustExist(PlaceOf(line), ruling);
    ruling.MustRefuse(-line.delta() > Available(PlaceOf(line)), api::REASON_INSUFFICIENT_STOCK);
  }
  if (!ruling.Admits(reply)) return;
  for (const api::AdjustLine& line : request.lines()) Create(PlaceOf(line)).free += line.delta();
  Remember(request);
}

api::CountResult Model::CountLine(const api::CountRequest& request,
                                  const api::CountLine& line) const {
  const Place place = PlaceOf(line);
  const auto figure_in = [&](const std::map<Place, Level>& levels) {
    return levels.contains(place) ? levels.at(place).Figure(line.has_on_hand()) : 0;
  };
  const int64_t counted = line.has_on_hand() ? line.on_hand() : line.unsold();
  api::CountResult result;
  result.set_before(figure_in(world_.levels));
  result.set_superseded(request.has_as_of() && snapshot_.counted_since.contains(place));
  const int64_t moved_since =
      request.has_as_of() ? result.before() - figure_in(snapshot_.levels) : 0;
  result.set_after(result.superseded() ? result.before() : counted + moved_since);
  return result;
}

Ruling Model::RuleOnCountLine(const api::CountRequest& request, const api::CountLine& line) const {
  const Place place = PlaceOf(line);
  Ruling ruling;
  if (!request.create_missing()) MustExist(place, ruling);
  ruling.MustRefuse(line.has_expected() && line.expected() != CountLine(request, line).before(),
                    api::REASON_STALE_COUNT);
  if (!place.lot.empty()) return ruling;
  const bool names_a_lot = std::ranges::any_of(request.lines(), [&](const api::CountLine& other) {
    return !other.lot().empty() && Matches(place, PlaceOf(other));
  });
  for (const auto& [other, level] : world_.levels) {
    if (other.lot.empty() || !Matches(place, other)) continue;
    ruling.MustRefuse(!names_a_lot && level.Figure(true) > 0, api::REASON_INVALID_REQUEST);
    // It is open whether an empty lot counts, and whether the lot named must be in stock.
    ruling.MayRefuse(true, api::REASON_INVALID_REQUEST);
  }
  return ruling;
}

void Model::Check(const api::CountRequest& request, const Reply<api::CountResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  if (!request.allow_partial() && !reply.ok()) {
    Require(std::ranges::any_of(request.lines(),
                                [&](const api::CountLine& line) {
                                  return RuleOnCountLine(request, line).Allows(reply);
                                }),
            "some line deserves the refusal");
    return;
  }
  Ruling().Admits(reply);
  Require(reply->results_size() == request.lines_size(), "each line has a result");
  std::vector<int> applied;
  Ids created;
  for (int i = 0; i < request.lines_size(); ++i) {
    const api::CountLine& line = request.lines(i);
    const api::CountResult& result = reply->results(i);
    Require(request.allow_partial() || !result.has_refusal(), "a count is whole unless partial");
    const Outcome outcome = {result.has_refusal() ? grpc::Status::CANCELLED : grpc::Status::OK,
                             result.refusal()};
    if (!RuleOnCountLine(request, line).Admits(outcome)) continue;
    api::CountResult expected = CountLine(request, line);
    expected.set_created_sku(!world_.skus.contains(line.sku()) &&
                             created.insert(line.sku()).second);
    Require(result.SerializeAsString() == expected.SerializeAsString(),
            "line " + std::to_string(i) + " gives " + expected.ShortDebugString());
    if (!result.superseded()) applied.push_back(i);
  }
  const bool all_refused = std::ranges::all_of(reply->results(), &api::CountResult::has_refusal);
  if (request.dry_run() || all_refused) return;
  for (const int i : applied) {
    const api::CountLine& line = request.lines(i);
    Create(PlaceOf(line), line.lot_expiry()).free +=
        reply->results(i).after() - reply->results(i).before();
    snapshot_.counted_since.insert(PlaceOf(line));
  }
  Remember(request);
}

// The mask names kind, priority and buffer.
void Model::Check(const api::UpdateWarehouseRequest& request,
                  const Reply<api::UpdateWarehouseResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling().Admits(reply);
  Require(reply->warehouse().SerializeAsString() == request.warehouse().SerializeAsString(),
          "the masked fields change");
  world_.warehouses[request.warehouse().warehouse()] = request.warehouse();
  Remember(request);
}

// The mask names every field.
void Model::Check(const api::UpdateSkuPolicyRequest& request,
                  const Reply<api::UpdateSkuPolicyResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  MustExist({request.policy().sku()}, ruling);
  if (!ruling.Admits(reply)) return;
  Require(reply->policy().SerializeAsString() == request.policy().SerializeAsString(),
          "the masked fields change");
  world_.skus[request.policy().sku()] = request.policy();
  Remember(request);
}

void Model::Check(const api::BlockLotRequest& request, const Reply<api::BlockLotResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  const Place lot = {request.sku(), "", request.lot()};
  Ruling ruling;
  MustExist(lot, ruling);
  ruling.MustRefuse(!world_.lots.contains(lot), api::REASON_UNKNOWN_LOT);
  if (!ruling.Admits(reply)) return;
  world_.lots.at(lot).blocked = !request.unblock();
  Remember(request);
}

}  // namespace inventoryd::test::model
