// Reservations up to their payment.
#include <algorithm>

#include "model/model.h"

namespace inventoryd::test::model {
namespace {

using api::Reservation;

template <typename Response>
Reply<Response> AsReply(const api::Result& result) {
  Reply<Response> reply;
  if (result.has_refusal()) reply.status = grpc::Status::CANCELLED;  // only the reason is judged
  reply.refusal = result.refusal();
  *reply.response.mutable_reservation() = result.reservation();
  reply.response.set_replayed(result.replayed());
  return reply;
}

}  // namespace

Order AsReported(const Reservation& reservation) {
  Order order;
  for (const api::Allocation& a : reservation.allocations()) {
    const Share share = {a.frozen(),  a.sold(),    a.released(),  a.returned(),
                         a.expired(), a.shipped(), a.unshipped(), a.cancelled()};
    Require(order.shares.emplace(PlaceOf(a), share).second, "a level has one allocation");
  }
  return order;
}

Amounts Order::Of(int64_t Share::* field) const {
  Amounts amounts;
  for (const auto& [place, share] : shares) {
    if (share.*field != 0) amounts[place] = share.*field;
  }
  return amounts;
}

Amounts Order::Promised() const {
  Amounts amounts = Of(&Share::frozen);
  for (const auto& [place, amount] : Of(&Share::unshipped)) amounts[place] += amount;
  return amounts;
}

Reservation::State Order::State() const {
  if (!Of(&Share::frozen).empty()) return Reservation::STATE_FROZEN;
  if (!Of(&Share::expired).empty()) return Reservation::STATE_EXPIRED;
  return Of(&Share::sold).empty() ? Reservation::STATE_RELEASED : Reservation::STATE_CONFIRMED;
}

std::vector<Place> Order::Sequence() const {
  std::vector<Place> places;
  for (const api::Allocation& allocation : seen.allocations())
    places.push_back(PlaceOf(allocation));
  return places;
}

void Model::Compare(const Reservation& reservation) {
  Require(world_.orders.contains(reservation.reservation_id()), "the reservation exists");
  Order& order = world_.orders.at(reservation.reservation_id());
  std::erase_if(order.shares, [](const auto& entry) { return entry.second == Share{}; });
  Require(AsReported(reservation).shares == order.shares, "allocations add up");
  Require(reservation.state() == order.State(), "the state follows from the allocations");
  Require(reservation.buyer_id() == order.terms.buyer_id() &&
              reservation.order_id() == order.terms.order_id(),
          "labels are kept");
  Require(
      reservation.version() >= order.seen.version() + (order.shares != order.shares_seen ? 1 : 0),
      "a change raises the version");
  std::vector<Place> kept = order.Sequence();
  std::erase_if(kept, [&](const Place& place) { return !order.shares.contains(place); });
  order.seen = reservation;
  order.shares_seen = order.shares;
  Require(std::equal(kept.begin(), kept.end(), order.Sequence().begin()),
          "allocations stand in the order in which they were first taken");
}

Order* Model::FindOrder(const std::string& id, const Outcome& outcome) {
  if (world_.orders.contains(id)) return &world_.orders.at(id);
  Require(outcome.reason() == api::REASON_UNKNOWN_RESERVATION, "an unknown id is refused");
  return nullptr;
}

void Model::Hold(Order& order, const Amounts& amounts, int sign) {
  for (const auto& [place, amount] : amounts) {
    order.shares[place].frozen += sign * amount;
    world_.levels.at(place).frozen += sign * amount;
    world_.levels.at(place).free -= sign * amount;
  }
}

void Model::Sell(Order& order, const Amounts& amounts) {
  for (const auto& [place, amount] : amounts) {
    const auto sell = [amount = amount](auto& record) {
      record.frozen -= amount;
      record.sold += amount;
      record.unshipped += amount;
    };
    sell(order.shares.at(place));
    sell(world_.levels.at(place));
  }
}

void Model::Expire(const std::string& reservation_id) {
  Order& order = world_.orders.at(reservation_id);
  const Amounts held = order.Of(&Share::frozen);
  Hold(order, held, -1);
  for (const auto& [place, amount] : held) order.shares.at(place).expired = amount;
}

void Model::RuleOnBuyer(const std::string& buyer, const Amounts& more, const Amounts& less,
                        Ruling& ruling) const {
  for (const auto& [sku, policy] : world_.skus) {
    int64_t used = Total(more, {sku}) - Total(less, {sku});
    if (policy.buyer_limit() == 0 || used <= 0) continue;
    for (const auto& [id, order] : world_.orders) {
      if (order.terms.buyer_id() != buyer) continue;
      for (const auto& [place, share] : order.shares) {
        if (place.sku == sku) used += share.frozen + share.Bought();
      }
    }
    ruling.MustRefuse(buyer.empty(), api::REASON_INVALID_REQUEST);
    ruling.MustRefuse(used > policy.buyer_limit(), api::REASON_BUYER_LIMIT);
  }
}

int Model::Worth(const Place& place) const {
  if (LotOf(place).blocked) return 0;
  return Expired(place) ? 1 : 2;
}

std::vector<Place> Model::GivingBackOrder(const Order& order) const {
  std::vector<Place> places = order.Sequence();
  std::ranges::reverse(places);
  std::ranges::stable_sort(places, {}, [&](const Place& place) { return Worth(place); });
  return places;
}

void Model::Check(const api::FreezeRequest& request, const Reply<api::FreezeResponse>& reply) {
  if (const auto known = world_.orders.find(request.reservation_id());
      known != world_.orders.end()) {
    const Reservation::State state = known->second.State();
    Ruling gone;
    gone.MustRefuse(state == Reservation::STATE_RELEASED, api::REASON_ALREADY_RELEASED);
    gone.MustRefuse(state == Reservation::STATE_EXPIRED, api::REASON_EXPIRED);
    if (reply.reason() != api::REASON_ID_REUSED && !gone.Admits(reply)) return;
    Require(Repeats(request, reply, reply.response.replayed()), "only a Freeze can be repeated");
    if (reply.ok()) Compare(reply->reservation());
    return;
  }
  const Amounts lines = AddUp(request.lines());
  const Supply supply = OnSale(request);
  const std::optional<Ids> fewest =
      FewestWarehouses(lines, supply, Ranked(request), request.no_split());
  Ruling ruling;
  RuleOnShortage(!fewest || (request.no_split() && fewest->size() > 1), false, lines, ruling);
  ruling.MayRefuse(request.no_split() && WarehousesIn(lines).size() > 1,
                   api::REASON_INVALID_REQUEST);
  RuleOnBuyer(request.buyer_id(), lines, {}, ruling);
  if (!ruling.Admits(reply)) return;

  Order& order = world_.orders[request.reservation_id()];
  order.terms = request;
  const Amounts taken = Raised(order, reply, request.confirm() ? &Share::sold : &Share::frozen);
  Require(Fills(taken, lines, supply), "sellable stock fills the lines");
  Require(WarehousesIn(taken) == fewest, "the fewest and best warehouses are used");
  Require(
      TakenInOrder(taken, lines, supply.Within(WarehousesIn(taken)), TakingOrder(Ranked(request))),
      "stock is taken by rank, expiry and lot id");
  Hold(order, taken);
  if (request.confirm()) Sell(order, taken);
  Remember(request);
  Compare(reply->reservation());
}

void Model::Check(const api::ConfirmRequest& request, const Reply<api::ConfirmResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr || Repeats(request, reply, reply.response.replayed())) return;
  const Reservation::State state = order->State();
  if (state == Reservation::STATE_EXPIRED && request.retake()) return Retake(*order, reply);

  const Amounts held = order->Of(&Share::frozen);
  const Amounts lines = LinesOrAll(request, held);
  Ruling ruling;
  ruling.MustRefuse(state == Reservation::STATE_EXPIRED, api::REASON_EXPIRED);
  ruling.MustRefuse(state == Reservation::STATE_RELEASED, api::REASON_ALREADY_RELEASED);
  const bool gone = state == Reservation::STATE_EXPIRED || state == Reservation::STATE_RELEASED;
  const Supply unblocked = gone ? Supply{} : RuleOnUnblocked(lines, held, ruling);
  if (!ruling.Admits(reply)) return;

  const Amounts sold = Raised(*order, reply, &Share::sold);
  Require(Fills(sold, lines, unblocked), "held stock that is not blocked fills the lines");
  Require(TakenInOrder(sold, lines, unblocked, order->Sequence()), "first allocations sell first");
  Require(!sold.empty() || reply->replayed(), "nothing left to confirm is a repeat");
  Sell(*order, sold);
  if (!request.lines().empty()) Remember(request);
  Compare(reply->reservation());
}

void Model::Retake(Order& order, const Reply<api::ConfirmResponse>& reply) {
  // Which lines lapsed is plain only if each SKU had one, and no Amend replaced them.
  const Amounts asked = AddUp(order.terms.lines());
  Amounts lines;
  bool plain = !order.amended;
  for (const auto& [level, amount] : order.Of(&Share::expired)) {
    const Amounts of_sku = OfSku(asked, level.sku);
    const bool known = !order.amended && of_sku.size() == 1;
    lines[known ? of_sku.begin()->first : Place{level.sku}] += amount;
    plain &= known;
  }
  Supply supply = OnSale(order.terms);
  if (!plain) supply.only_if_named.clear();
  supply.any_date = !plain;
  const std::optional<Ids> fewest =
      FewestWarehouses(lines, supply, Ranked(order.terms), order.terms.no_split());
  const bool tied_to_a_sale = order.terms.no_split() && !order.Of(&Share::sold).empty();
  Ruling ruling;
  RuleOnShortage(!fewest || (order.terms.no_split() && fewest->size() > 1),
                 !plain || tied_to_a_sale, lines, ruling);
  ruling.MayRefuse(!plain, api::REASON_LOT_BLOCKED);
  RuleOnBuyer(order.terms.buyer_id(), lines, {}, ruling);
  if (!ruling.Admits(reply)) return;

  const Amounts taken = Raised(order, reply, &Share::sold);
  Require(Fills(taken, lines, supply), "sellable stock replaces what lapsed");
  Require(!order.terms.no_split() || WarehousesIn(taken).size() == 1, "no_split still holds");
  for (auto& [place, share] : order.shares) share.expired = 0;
  Hold(order, taken);
  Sell(order, taken);
  Compare(reply->reservation());
}

void Model::Check(const api::ReleaseRequest& request, const Reply<api::ReleaseResponse>& reply) {
  const bool known = world_.orders.contains(request.reservation_id());
  Order& order = world_.orders[request.reservation_id()];
  if (Repeats(request, reply, reply.response.replayed())) return;
  const bool lapsed = order.State() == Reservation::STATE_EXPIRED;
  const Supply open{order.Of(lapsed ? &Share::expired : &Share::frozen)};
  const Amounts lines = LinesOrAll(request, open.levels);
  Ruling ruling;
  ruling.MustRefuse(
      order.State() == Reservation::STATE_CONFIRMED && order.Of(&Share::released).empty(),
      api::REASON_ALREADY_CONFIRMED);
  ruling.MustRefuse(!CanFill(lines, open), api::REASON_EXCEEDS_RESERVATION);
  if (!ruling.Admits(reply)) return;

  const Amounts released = Raised(order, reply, &Share::released);
  Require(Fills(released, lines, open), "held or lapsed stock fills the lines");
  Require(TakenInOrder(released, lines, open, GivingBackOrder(order)),
          "blocked lots, expired ones and the last allocations are released first");
  Require(!known || !released.empty() || reply->replayed(), "nothing left to release is a repeat");
  if (!lapsed) Hold(order, released, -1);
  for (const auto& [place, amount] : released) {
    order.shares.at(place).released += amount;
    if (lapsed) order.shares.at(place).expired -= amount;
  }
  if (!request.lines().empty()) Remember(request);
  Compare(reply->reservation());
}

// Takes one line for each SKU at most.
void Model::Check(const api::AmendRequest& request, const Reply<api::AmendResponse>& reply) {
  Order* order = FindOrder(request.reservation_id(), reply);
  if (order == nullptr || Repeats(request, reply, reply.response.replayed())) return;
  const Reservation::State state = order->State();
  const Amounts held = order->Of(&Share::frozen);
  const Amounts lines = LinesOrAll(request, held);
  Amounts lacking;
  Amounts unwanted = held;
  for (const auto& [line, quantity] : lines) {
    if (quantity > Total(held, line)) lacking[line] = quantity - Total(held, line);
    std::erase_if(unwanted,
                  [&line = line](const auto& entry) { return Matches(line, entry.first); });
  }
  // What is given back may or may not count towards the safety stock of what is taken.
  Supply surely = OnSale(order->terms);
  if (order->terms.no_split()) surely = surely.Within(WarehousesIn(held));
  Hold(*order, unwanted, -1);
  const Supply at_best = OnSale(order->terms);
  Hold(*order, unwanted);

  Ruling ruling;
  ruling.MustRefuse(state == Reservation::STATE_CONFIRMED, api::REASON_ALREADY_CONFIRMED);
  ruling.MustRefuse(state == Reservation::STATE_RELEASED, api::REASON_ALREADY_RELEASED);
  ruling.MustRefuse(state == Reservation::STATE_EXPIRED, api::REASON_EXPIRED);
  ruling.MustRefuse(!request.lines().empty() && request.expected_version() != order->seen.version(),
                    api::REASON_STALE_VERSION);
  RuleOnShortage(!CanFill(lacking, at_best), !CanFill(lacking, surely), lacking, ruling);
  for (const auto& [line, quantity] : lines) {
    ruling.MustRefuse(LotOf(line).blocked, api::REASON_LOT_BLOCKED);
  }
  RuleOnBuyer(order->terms.buyer_id(), lines, held, ruling);
  if (!ruling.Admits(reply)) return;

  const Amounts now = AsReported(reply->reservation()).Of(&Share::frozen);
  Require(Fills(now, lines, {now}), "the hold is what the lines say");
  Require(Fills(Increases(held, now), lacking, at_best), "only the difference is taken");
  Require(!order->terms.no_split() || WarehousesIn(now).size() == 1, "no_split still holds");
  const Amounts given_back = Increases(now, held);
  for (const auto& [given, amount] : given_back) {
    for (const auto& [kept, rest] : Increases(given_back, held)) {
      Require(kept.sku != given.sku || unwanted.contains(given) || Worth(kept) >= Worth(given),
              "blocked lots are given back first, and then expired ones");
    }
  }
  Hold(*order, held, -1);
  Hold(*order, now);
  order->amended |= !request.lines().empty();
  Remember(request);
  Compare(reply->reservation());
}

void Model::Check(const api::BatchRequest& request, const Reply<api::BatchResponse>& reply) {
  Ruling().Admits(reply);
  Require(reply->results_size() == request.operations_size(), "each operation has a result");
  for (int i = 0; i < request.operations_size(); ++i) {
    const api::Operation& operation = request.operations(i);
    const api::Result& result = reply->results(i);
    if (operation.has_freeze()) Check(operation.freeze(), AsReply<api::FreezeResponse>(result));
    if (operation.has_confirm()) Check(operation.confirm(), AsReply<api::ConfirmResponse>(result));
    if (operation.has_release()) Check(operation.release(), AsReply<api::ReleaseResponse>(result));
    if (operation.has_ship()) Check(operation.ship(), AsReply<api::ShipResponse>(result));
    if (operation.has_cancel()) Check(operation.cancel(), AsReply<api::CancelResponse>(result));
  }
}

}  // namespace inventoryd::test::model
