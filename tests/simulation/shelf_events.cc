// Goods arrive, break, spoil, vanish and turn up.
#include <algorithm>

#include "simulation/business.h"
#include "simulation/calendar.h"

namespace inventoryd::test::simulation {
namespace {

constexpr Items kLargestDelivery = 12;
// With more than 32 in one warehouse, GetStock may leave out a level that only has unshipped goods.
constexpr int kMostLots = 30;

}  // namespace

bool Business::Delivery() {
  const Place place = DeliveryPlace();
  Deliver(place, UpTo(kLargestDelivery));
  return true;
}

// The correction waits in the tray, and meanwhile the books sell by the wrong entry.
bool Business::MistypedDelivery() {
  const size_t lots_before = world_.lots.size();
  const Place place = DeliveryPlace();
  const Items items = UpTo(kLargestDelivery);
  if (world_.lots.size() > lots_before) {
    Lot& lot = world_.lots[place.LotName()];
    lot.told_expiry = lot.expiry + std::chrono::days(random_.Percent(50) ? 45 * 365 : -3);
    Deliver(place, items);
    auto request = books_.NewRequest<api::UpdateLotRequest>();
    request.set_sku(place.sku);
    request.set_lot(place.lot);
    request.set_lot_expiry(Spell(lot.expiry));
    const auto correct = [this, request, &lot] {
      books_.Tell(request);
      lot.told_expiry = lot.expiry;
    };
    Happen({place.LotName(), {}, correct}, When::kLater);
  } else if (random_.Percent(30)) {
    const Place typed = {place.sku, OtherWarehouse(place.warehouse), place.lot};
    Deliver(typed, items);
    Happen({place.LotName(), {{typed, -items}}, [=, this] { ReportAdjustment(typed, -items); }},
           When::kLater);
    Deliver(place, items, When::kLater);
  } else {
    const Items error = items > 1 && random_.Percent(40) ? -UpTo(items - 1) : UpTo(9);
    Deliver(place, items + error);
    Happen({place.LotName(), {{place, -error}}, [=, this] { ReportAdjustment(place, -error); }},
           When::kLater);
  }
  return true;
}

bool Business::Breakage() {
  const auto found = AnyShelf([](const Place&, const Shelf& shelf) { return shelf.good > 0; });
  if (!found) return false;
  const Place& place = *found;
  const Items items = UpTo(std::min<Items>(4, world_.shelves[place].good));
  if (random_.Percent(30)) {
    Happen({"", {{place, -items}}, [=, this] { ReportAdjustment(place, -items); }});
  } else {
    Happen({"", {{place, -items, items}}, [=, this] { ReportSetAside(place, items); }});
  }
  return true;
}

// Goods in the corner are thrown away, or turn out to be fine.
bool Business::CornerClearing() {
  const auto found = AnyShelf([](const Place&, const Shelf& shelf) { return shelf.aside > 0; });
  if (!found) return false;
  const Place& place = *found;
  const Items items = UpTo(world_.shelves[place].aside);
  if (random_.Percent(50)) {
    Happen({"", {{place, items, -items}}, [=, this] { ReportSetAside(place, -items); }});
  } else {
    Happen({"", {{place, 0, -items}}, [=, this] { ReportCornerWriteOff(place, items); }});
  }
  return true;
}

bool Business::Disposal() {
  const auto found = AnyShelf([this](const Place& place, const Shelf& shelf) {
    return shelf.good > 0 && !place.lot.empty() &&
           (world_.Recalled(place) || world_.LotAt(place).expiry < world_.today);
  });
  if (!found) return false;
  const Place& place = *found;
  const Items items = world_.shelves[place].good;
  Happen({"", {{place, -items}}, [=, this] { ReportAdjustment(place, -items); }});
  return true;
}

bool Business::Theft() {
  // Most thefts go for promised goods, since those are the ones that test the books.
  const Items least_promised = random_.Percent(70) ? 1 : 0;
  const auto place = AnyShelf([&](const Place&, const Shelf& shelf) {
    return shelf.good > 0 && shelf.promised() >= least_promised;
  });
  if (!place) return false;
  Shelf& shelf = world_.shelves[*place];
  const Items items = random_.Percent(30) ? shelf.good : UpTo(shelf.good);
  shelf.LoseUnnoticed(items);
  books_.Note(std::to_string(items) + " stolen from " + place->Name());
  return true;
}

bool Business::Find() {
  const auto found =
      AnyShelf([this](const Place& place, const Shelf&) { return !tray_.Concerns(place); });
  if (!found) return false;
  const Place& place = *found;
  const Items items = UpTo(3);
  Happen({"", {{place, items}}, [=, this] { ReportAdjustment(place, items); }});
  return true;
}

// Or its withdrawal, as when the wrong lot was named.
bool Business::Recall() {
  const bool recalled = random_.Percent(55);
  const auto found = AnyShelf([&](const Place& place, const Shelf& shelf) {
    return !place.lot.empty() && shelf.good > 0 && world_.Recalled(place) != recalled;
  });
  if (!found) return false;
  const Place& place = *found;
  world_.lots[place.LotName()].recalled = recalled;
  Happen({place.LotName(), {}, [=, this] { ReportRecall(place, recalled); }});
  return true;
}

// The supplier's newest lot, or a new one that lasts a few days at most.
Place Business::DeliveryPlace() {
  Place place = {random_.Pick(skus_), random_.Pick(kWarehouses)};
  if (place.sku == skus_[0]) return place;
  int& newest = lots_made_[place.sku];
  if (newest < kMostLots && random_.Percent(35)) ++newest;
  place.lot = "L" + std::to_string(newest);
  const Date expiry = world_.today + std::chrono::days(random_.Between(0, 3));
  world_.lots.try_emplace(place.LotName(), Lot{.expiry = expiry, .told_expiry = expiry});
  return place;
}

void Business::Deliver(const Place& place, Items items, When when) {
  const auto send = [=, this] {
    auto request = books_.NewRequest<api::ReceiveRequest>();
    api::ReceiveLine& line = *AddLine(request, place);
    line.set_quantity(items);
    if (!place.lot.empty()) line.set_lot_expiry(Spell(world_.LotAt(place).told_expiry));
    books_.Tell(request);
  };
  Happen({place.LotName(), {{place, items}}, send}, when);
}

void Business::ReportAdjustment(const Place& place, Items change) {
  auto request = books_.NewRequest<api::AdjustRequest>();
  AddLine(request, place)->set_delta(change);
  const auto reply = books_.Ask(request);
  if (change > 0 || reply.reason() != api::REASON_INSUFFICIENT_STOCK) {
    return Books::RequireAccepted(reply);
  }
  // Promised goods can only be written off by way of the corner.
  ReportSetAside(place, -change);
  ReportCornerWriteOff(place, -change);
}

// A negative change puts goods back.
void Business::ReportSetAside(const Place& place, Items change) {
  auto request = books_.NewRequest<api::SetAsideRequest>();
  AddLine(request, place)->set_quantity(std::abs(change));
  request.set_put_back(change < 0);
  books_.Tell(request);
}

void Business::ReportCornerWriteOff(const Place& place, Items items) {
  auto request = books_.NewRequest<api::AdjustRequest>();
  api::AdjustLine& line = *AddLine(request, place);
  line.set_delta(-items);
  line.set_set_aside(true);
  books_.Tell(request);
}

void Business::ReportRecall(const Place& place, bool recalled) {
  auto request = books_.NewRequest<api::BlockLotRequest>();
  request.set_sku(place.sku);
  request.set_lot(place.lot);
  request.set_unblock(!recalled);
  books_.Tell(request);
  world_.lots[place.LotName()].told_recalled = recalled;
}

}  // namespace inventoryd::test::simulation
