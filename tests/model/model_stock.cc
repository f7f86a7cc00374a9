// Levels, deliveries and corrections.
#include <algorithm>
#include <array>

#include "model/model.h"

namespace inventoryd::test::model {
namespace {

using Reading = std::array<int64_t, 8>;

Reading Read(const api::Quantities& q) {
  return {q.available(), q.frozen(),    q.sold(),      q.incoming(),
          q.shortfall(), q.unshipped(), q.set_aside(), q.sellable()};
}

void RequireReading(const std::string& name, const Reading& actual, const Reading& expected) {
  if (actual == expected) return;
  std::string rule =
      name + " has available, frozen, sold, incoming, shortfall, unshipped, set_aside, sellable";
  for (const int64_t figure : expected) rule += " " + std::to_string(figure);
  Require(false, rule);
}

}  // namespace

void Level::PutBack(int64_t amount) {
  set_aside -= amount;
  free += amount;
}

int64_t Level::CancelShortfall(int64_t most) {
  const int64_t amount = std::clamp<int64_t>(-free, 0, most);
  free += amount;
  return amount;
}

void Level::GiveBack(int64_t amount, bool missing) {
  if (missing) {
    const int64_t lost = amount - CancelShortfall(amount);
    missed.emplace_back(lost, free);
  } else {
    free += amount;
  }
}

void Level::CoverLack() {
  PutBack(std::clamp<int64_t>(-Fit(), 0, set_aside));
  found += CancelShortfall(std::max<int64_t>(-Fit(), 0));
}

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
    const Reading expected = {Available(place),
                              level.frozen,
                              level.sold,
                              level.incoming,
                              Available(place) - level.free,
                              level.unshipped,
                              level.set_aside,
                              supply.IsCapped(place) ? std::min(on_sale, cap) : on_sale};
    // An emptied lot's level may be left out. Its sales still count in the total.
    const Reading emptied = {0, 0, level.sold, 0, 0, level.unshipped, 0, 0};
    if (reported.contains(place) || place.lot.empty() || expected != emptied) {
      RequireReading(place.sku + "@" + place.warehouse + "#" + place.lot, reported[place],
                     expected);
    }
    for (size_t i = 0; i < total.size(); ++i) total[i] += expected[i];
  }
  total.back() = cap;
  RequireReading(stock.sku(), Read(stock.total()), total);
}

void Model::RuleOnExpiry(const Place& place, const std::string& expiry, Ruling& ruling) const {
  const std::string known = LotOf(place).expiry;
  ruling.MustRefuse(!expiry.empty() && !known.empty() && expiry != known,
                    api::REASON_INVALID_REQUEST);
}

Level& Model::Create(const Place& place, const std::string& expiry) {
  world_.skus[place.sku].set_sku(place.sku);
  if (auto [entry, added] = world_.warehouses.try_emplace(place.warehouse); added) {
    entry->second.set_warehouse(place.warehouse);
    entry->second.set_kind(api::Warehouse::KIND_DOMESTIC);
  }
  if (!place.lot.empty()) {
    Lot& lot = world_.lots[{place.sku, "", place.lot}];
    if (lot.expiry.empty()) lot.expiry = expiry;
  }
  return world_.levels[place];
}

void Model::Check(const api::ReceiveRequest& request, const Reply<api::ReceiveResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  for (const api::ReceiveLine& line : request.lines()) {
    RuleOnExpiry(PlaceOf(line), line.lot_expiry(), ruling);
    ruling.MustRefuse(Closed(line.warehouse()), api::REASON_WAREHOUSE_CLOSED);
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
    const int64_t there =
        line.set_aside() ? LevelAt(PlaceOf(line)).set_aside : Available(PlaceOf(line));
    ruling.MustRefuse(-line.delta() > there, api::REASON_INSUFFICIENT_STOCK);
  }
  if (!ruling.Admits(reply)) return;
  for (const api::AdjustLine& line : request.lines()) {
    Level& level = Create(PlaceOf(line));
    (line.set_aside() ? level.set_aside : level.free) += line.delta();
  }
  Remember(request);
}

void Model::Check(const api::SetAsideRequest& request, const Reply<api::SetAsideResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  const Amounts lines = AddUp(request.lines());
  Ruling ruling;
  for (const auto& [place, amount] : lines) {
    MustExist(place, ruling);
    const Level level = LevelAt(place);
    ruling.MustRefuse(amount > (request.put_back() ? level.set_aside : level.Fit()),
                      api::REASON_INSUFFICIENT_STOCK);
  }
  if (!ruling.Admits(reply)) return;
  for (const auto& [place, amount] : lines) {
    world_.levels.at(place).PutBack(request.put_back() ? amount : -amount);
  }
  Remember(request);
}

}  // namespace inventoryd::test::model
