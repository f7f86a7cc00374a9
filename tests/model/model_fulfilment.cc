// What becomes of promised goods: Ship, Cancel, Reallocate and Return.
#include <algorithm>

#include "model/model.h"

namespace inventoryd::test::model {
namespace {

// A loss must be booked on the right level. Lines that take all they could mean leave no doubt.
void RuleOnMissing(const Amounts& lines, const Amounts& source, Ruling& ruling) {
  for (const auto& [line, quantity] : lines) {
    const auto meant = std::ranges::count_if(
        source, [&line = line](const auto& entry) { return Matches(line, entry.first); });
    ruling.MayRefuse(meant > 1, api::REASON_INVALID_REQUEST);
    ruling.MustRefuse(meant > 1 && Total(lines, {line.sku}) < Total(source, line),
                      api::REASON_INVALID_REQUEST);
  }
}

bool AtTarget(const api::ReallocateRequest& request, const Place& level) {
  return !(request.to_warehouse().empty() && request.to_lot().empty()) &&
         Matches({level.sku, request.to_warehouse(), request.to_lot()}, level);
}

}  // namespace

void Model::Check(const api::ShipRequest& request, const Reply<api::ShipResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr) return;
  const Amounts unshipped = order->Of(&Share::unshipped);
  if (RepeatsStep(request, !unshipped.empty(), reply, reply.response.replayed())) return;
  const Amounts lines = LinesOrAll(request, unshipped);
  Ruling ruling;
  ruling.MustRefuse(lines.empty() && order->Of(&Share::shipped).empty(),
                    api::REASON_EXCEEDS_RESERVATION);
  if (request.lines().empty()) RuleOnPresence(unshipped, ruling);
  const Supply unblocked = RuleOnUnblocked(lines, unshipped, ruling);
  if (!ruling.Admits(reply)) return;

  const Amounts shipped = Raised(*order, reply, &Share::shipped);
  Require(Fills(shipped, lines, unblocked), "unshipped stock that is not blocked fills the lines");
  Require(TakenInOrder(shipped, lines, unblocked, order->Sequence()),
          "first allocations ship first");
  Require(!shipped.empty() || reply->replayed(), "nothing left to ship is a repeat");
  for (const auto& [place, amount] : shipped) {
    order->shares.at(place).shipped += amount;
    order->shares.at(place).unshipped -= amount;
    world_.levels.at(place).unshipped -= amount;
    world_.levels.at(place).CoverLack();
  }
  RememberStep(request, !shipped.empty());
  Compare(reply->reservation());
}

void Model::Check(const api::CancelRequest& request, const Reply<api::CancelResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr) return;
  const Supply unshipped{order->Of(&Share::unshipped)};
  if (RepeatsStep(request, !unshipped.levels.empty(), reply, reply.response.replayed())) return;
  const Amounts lines = LinesOrAll(request, unshipped.levels);
  Ruling ruling;
  ruling.MustRefuse(
      lines.empty() ? order->Of(&Share::cancelled).empty() : !CanFill(lines, unshipped),
      api::REASON_EXCEEDS_RESERVATION);
  ruling.MustRefuse(request.missing() && lines.empty(), api::REASON_EXCEEDS_RESERVATION);
  if (request.missing()) RuleOnMissing(AddUp(request.lines()), unshipped.levels, ruling);
  if (!ruling.Admits(reply)) return;

  const Amounts cancelled = Raised(*order, reply, &Share::cancelled);
  Require(Fills(cancelled, lines, unshipped), "unshipped stock fills the lines");
  Require(TakenInOrder(cancelled, lines, unshipped, GivingBackOrder(*order)),
          "blocked lots, expired ones and the last allocations are cancelled first");
  Require(!cancelled.empty() || reply->replayed(), "nothing left to cancel is a repeat");
  for (const auto& [place, amount] : cancelled) {
    order->shares.at(place).cancelled += amount;
    order->shares.at(place).unshipped -= amount;
    Level& level = world_.levels.at(place);
    level.sold -= amount;
    level.unshipped -= amount;
    level.GiveBack(amount, request.missing());
  }
  RememberStep(request, !cancelled.empty());
  Compare(reply->reservation());
}

// Takes one line for each SKU at most.
Amounts Model::Leaving(const Order& order, const api::ReallocateRequest& request,
                       Ruling& ruling) const {
  Amounts promised = order.Promised();
  const Amounts lines = AddUp(request.lines());
  if (lines.empty()) {
    std::erase_if(promised, [&](const auto& entry) { return AtTarget(request, entry.first); });
    return promised;
  }
  ruling.MustRefuse(!CanFill(lines, {promised}), api::REASON_EXCEEDS_RESERVATION);
  if (request.missing()) RuleOnMissing(lines, promised, ruling);
  std::vector<Place> places = GivingBackOrder(order);
  std::ranges::stable_sort(places, {},
                           [&](const Place& place) { return AtTarget(request, place); });
  Amounts leaving;
  for (auto [line, wanted] : lines) {
    for (const Place& place : places) {
      const int64_t amount = Matches(line, place) ? std::min(wanted, promised[place]) : 0;
      if (amount > 0) leaving[place] = amount;
      wanted -= amount;
    }
  }
  // Goods at a target of one level have nowhere else to go.
  if (!request.to_warehouse().empty() && !request.to_lot().empty()) {
    std::erase_if(leaving, [&](const auto& entry) { return AtTarget(request, entry.first); });
  }
  return leaving;
}

std::optional<Amounts> Model::Replacements(const Order& order, const Amounts& leaving,
                                           const api::ReallocateRequest& request,
                                           const Reply<api::ReallocateResponse>& reply,
                                           Ruling& ruling) const {
  const Amounts staying = Increases(leaving, order.Promised());
  const bool chooses = request.to_warehouse().empty();
  const bool no_split = chooses && order.terms.no_split();
  const bool stays_near = chooses && !request.to_lot().empty();
  Amounts wanted;
  for (const auto& [place, amount] : leaving) {
    wanted[{place.sku, request.to_warehouse(), request.to_lot()}] += amount;
  }
  Supply supply = OnSale(order.terms);
  supply.cap.clear();
  std::erase_if(supply.levels, [&](const auto& entry) { return leaving.contains(entry.first); });
  if (no_split && WarehousesIn(staying).size() == 1) supply = supply.Within(WarehousesIn(staying));
  // It is open whether `no_split` ties goods to those that were shipped, cancelled or returned.
  const bool has_other_goods = !order.Of(&Share::shipped).empty() ||
                               !order.Of(&Share::cancelled).empty() ||
                               !order.Of(&Share::returned).empty();
  const bool tied = no_split && has_other_goods;
  const std::vector<std::string> ranked = Ranked(order.terms);
  const std::optional<Ids> fewest = FewestWarehouses(wanted, supply, ranked, no_split);
  const bool lacking = !fewest || (no_split && fewest->size() > 1);
  if (stays_near) {
    for (const std::string& warehouse : WarehousesIn(leaving))
      supply.only_if_named.erase(warehouse);
  }
  RuleOnShortage(stays_near ? !CanFill(wanted, supply) : lacking, lacking || tied, wanted, ruling);
  for (const auto& [line, quantity] : wanted) {
    ruling.MayRefuse(!line.lot.empty() && !world_.lots.contains({line.sku, "", line.lot}),
                     api::REASON_UNKNOWN_LOT);
  }
  ruling.MayRefuse(Closed(request.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
  if (!ruling.Admits(reply)) return std::nullopt;

  Amounts taken = Increases(staying, AsReported(reply->reservation()).Promised());
  Require(Fills(taken, wanted, supply), "sellable stock of other levels replaces what leaves");
  Require(!no_split || WarehousesIn(taken).size() <= 1, "no_split still holds");
  if (stays_near) {
    const Ids before = WarehousesIn(leaving);
    Require(before.size() != 1 || !CanFill(wanted, supply.Within(before)) || tied ||
                WarehousesIn(taken) == before,
            "the lot is first looked for where the goods were");
  } else if (!tied) {
    Require(WarehousesIn(taken) == fewest, "the fewest and best warehouses are used");
    Require(TakenInOrder(taken, wanted, supply.Within(WarehousesIn(taken)), TakingOrder(ranked)),
            "stock is taken by rank, expiry and lot id");
  }
  return taken;
}

void Model::Check(const api::ReallocateRequest& request,
                  const Reply<api::ReallocateResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr || Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  const Amounts leaving = Leaving(*order, request, ruling);
  ruling.MustRefuse(leaving.empty(), api::REASON_EXCEEDS_RESERVATION);
  const std::optional<Amounts> taken = Replacements(*order, leaving, request, reply, ruling);
  if (!taken) return;

  const auto unsell = [&](const Place& place, int64_t amount) {
    const auto undo = [amount](auto& record) {
      record.frozen += amount;
      record.sold -= amount;
      record.unshipped -= amount;
    };
    undo(order->shares.at(place));
    undo(world_.levels.at(place));
  };
  Amounts sold_before;
  for (const auto& [place, amount] : leaving) {
    sold_before[place] = std::min(amount, order->shares.at(place).unshipped);
    unsell(place, sold_before[place]);
    order->shares.at(place).frozen -= amount;
    world_.levels.at(place).frozen -= amount;
    world_.levels.at(place).GiveBack(amount, request.missing());
  }
  Hold(*order, *taken);
  const Amounts sold = Raised(*order, reply, &Share::sold);
  Require(Increases(*taken, sold).empty(), "only what was taken is sold");
  for (const auto& [place, amount] : leaving) {
    Require(Total(sold, {place.sku}) == Total(sold_before, {place.sku}),
            "goods stay held or sold as they were");
  }
  Sell(*order, sold);
  order->amended = true;
  Ids warehouses = WarehousesIn(order->Promised());
  warehouses.merge(WarehousesIn(Increases(order->Of(&Share::cancelled), order->Of(&Share::sold))));
  if (!request.to_warehouse().empty() && warehouses.size() > 1) order->terms.set_no_split(false);
  Remember(request);
  Compare(reply->reservation());
}

void Model::Check(const api::ReturnRequest& request, const Reply<api::ReturnResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr || Repeats(request, reply, reply.response.replayed())) return;
  Amounts with_the_buyer;
  Supply returnable;
  for (const auto& [place, share] : order->shares) {
    with_the_buyer[place] = share.Bought() - share.unshipped;
    const int64_t amount = share.shipped > 0 ? with_the_buyer[place] : share.unshipped;
    if (amount > 0) returnable.levels[place] = amount;
  }
  const Amounts lines = AddUp(request.lines());
  const bool written_off = request.disposition() == api::ReturnRequest::DISPOSITION_WRITE_OFF;
  const auto shelf_of = [&](const Place& place) {
    return request.to_warehouse().empty() ? place
                                          : Place{place.sku, request.to_warehouse(), place.lot};
  };
  Ruling ruling;
  ruling.MustRefuse(!CanFill(lines, returnable), api::REASON_EXCEEDS_RESERVATION);
  MustExist({.warehouse = request.to_warehouse()}, ruling);
  ruling.MayRefuse(Closed(request.to_warehouse()), api::REASON_WAREHOUSE_CLOSED);
  for (const auto& [place, amount] : returnable.levels) {
    const bool meant = std::ranges::any_of(
        lines, [&place = place](const auto& line) { return Matches(line.first, place); });
    ruling.MayRefuse(meant && !written_off && Closed(shelf_of(place).warehouse),
                     api::REASON_WAREHOUSE_CLOSED);
  }
  if (!ruling.Admits(reply)) return;

  const Amounts returned = Raised(*order, reply, &Share::returned);
  Require(Fills(returned, lines, returnable), "goods that can be returned fill the lines");
  for (const auto& [line, quantity] : lines) {
    const Amounts still_out = Increases(returned, with_the_buyer);
    Require(OfSku(lines, line.sku).size() > 1 || Total(still_out, line) == 0 ||
                Total(Increases(with_the_buyer, returned), line) == 0,
            "shipped goods come back first");
  }
  for (const auto& [place, amount] : returned) {
    Share& share = order->shares.at(place);
    const int64_t never_left = share.shipped > 0 ? 0 : amount;
    const Place shelf = shelf_of(place);
    share.returned += amount;
    share.unshipped -= never_left;
    world_.levels.at(place).sold -= amount;
    world_.levels.at(place).unshipped -= never_left;
    if (written_off) {
      Level& level = world_.levels.at(place);
      const int64_t lost = never_left - level.CancelShortfall(never_left);
      level.missed.emplace_back(lost, level.free);
      continue;
    }
    if (shelf != place) {
      Level& level = world_.levels.at(place);
      level.CoverLack();
      level.missed.emplace_back(never_left, level.free);
    }
    Require(!Closed(shelf.warehouse) || (never_left > 0 && shelf == place),
            "nothing comes into a closed warehouse");
    const bool restock = request.disposition() == api::ReturnRequest::DISPOSITION_RESTOCK;
    (restock ? Create(shelf).free : Create(shelf).set_aside) += amount;
  }
  for (const auto& [place, amount] : returned) world_.levels.at(place).CoverLack();
  Remember(request);
  Compare(reply->reservation());
}

}  // namespace inventoryd::test::model
