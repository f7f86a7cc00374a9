// The office: buyers order, pay, give up and are refunded.
#include <algorithm>

#include "simulation/business.h"
#include "simulation/judge.h"

namespace inventoryd::test::simulation {
namespace {

bool LacksStock(const Outcome& outcome) {
  return outcome.reason() == api::REASON_INSUFFICIENT_STOCK;
}

// An older release lacks some calls, and its staff make do with the others.
bool LacksCall(const Outcome& outcome) {
  return outcome.status.error_code() == grpc::StatusCode::UNIMPLEMENTED;
}

}  // namespace

// `contents` gives the goods of the order, if it got so many items in all.
void Business::TakeOrder(api::FreezeRequest& request,
                         const std::function<Basket(Items)>& contents) {
  constexpr int64_t kHour = 3600;
  Order order = {.id = books_.NewId(), .lapses_tonight = random_.Percent(40)};
  request.set_reservation_id(order.id);
  request.mutable_ttl()->set_seconds(order.lapses_tonight ? 12 * kHour : kHour * 24 * 90);
  request.set_confirm(random_.Percent(25));
  const auto reply = books_.Ask(request);
  if (LacksStock(reply)) return;
  Books::RequireAccepted(reply);
  Items items = 0;
  for (const api::Allocation& it : reply->reservation().allocations())
    items += it.frozen() + it.sold();
  Basket wanted = contents(items);
  if (request.confirm()) {
    for (auto& [sku, share] : wanted) std::swap(share.held, share.owed);
  }
  order.is_gift = !reply->reservation().kits().empty();
  AcceptPromises(world_.orders.emplace_back(std::move(order)), reply->reservation(), wanted);
}

bool Business::NewOrder() {
  api::FreezeRequest request;
  request.set_no_split(random_.Percent(10));
  Basket wanted;
  for (int lines = random_.Percent(25) ? 2 : 1; lines > 0; --lines) {
    api::Line& line = *request.add_lines();
    line.set_sku(random_.Pick(skus_));
    line.set_quantity(UpTo(5));
    if (random_.Percent(10)) line.set_warehouse(random_.Pick(kWarehouses));
    if (!line.warehouse().empty()) request.set_no_split(false);
    wanted[line.sku()].held += line.quantity();
  }
  TakeOrder(request, [&](Items /*items*/) { return wanted; });
  return true;
}

bool Business::GiftOrder() {
  const std::string gift = std::to_string(seed_) + "-gift";
  if (!std::exchange(has_gift_set_, true)) {
    auto kit = books_.NewRequest<api::UpdateKitRequest>();
    kit.set_sku(gift);
    for (const int part : {0, 1, 1}) {
      kit.add_components()->set_sku(skus_[part]);
      kit.mutable_components()->rbegin()->set_quantity(1);
    }
    books_.Tell(kit);
  }
  const Items sets = UpTo(3);
  api::FreezeRequest request;
  AddLine(request, {gift})->set_quantity(sets);
  TakeOrder(request, [&](Items /*items*/) {
    ++tally_["(gift sets promised)"];
    return Basket{{skus_[0], {sets}}, {skus_[1], {2 * sets}}};
  });
  return true;
}

bool Business::OrderOfWhatThereIs() {
  const std::string& sku = random_.Pick(skus_);
  const Items most = 1 + UpTo(12);
  api::FreezeRequest request;
  AddLine(request, {sku})->set_quantity(most);
  request.mutable_lines(0)->set_min_quantity(2);
  TakeOrder(request, [&](Items items) {
    if (items < most && books_.Stock(sku).total().sellable() > 0)
      throw Disagreement(sku + ": the buyer got fewer than are on sale");
    return Basket{{sku, {std::clamp<Items>(items, 2, most)}}};
  });
  return true;
}

bool Business::Payment() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.held > 0; });
  if (!claim) return false;
  Order& order = claim->order;
  api::ConfirmRequest request;
  request.set_reservation_id(order.id);
  const auto reply = books_.Ask(request);
  for (auto& [place, share] : order.shares) {
    if (share.held == 0 || !world_.ToldRecalled(place)) continue;
    if (reply.ok()) throw Disagreement(place.Name() + ": the books sold a recalled lot");
    ServeFromElsewhere({order, place, share});
    return true;
  }
  Books::RequireAccepted(reply);
  for (auto& [place, share] : order.shares) Change({order, place, share}, -share.held, share.held);
  return true;
}

bool Business::PartPayment() {
  const auto claim = AnyClaim([this](const Claim& any) {
    return any.share.held > 1 && !any.order.is_gift && !world_.ToldRecalled(any.place);
  });
  if (!claim) return false;
  const Items paid = UpTo(claim->share.held - 1);
  auto request = books_.NewRequest<api::ConfirmRequest>();
  request.set_reservation_id(claim->order.id);
  AddLine(request, claim->place)->set_quantity(paid);
  books_.Tell(request);
  Change(*claim, -paid, paid);
  return true;
}

bool Business::LatePayment() {
  const auto claim = AnyClaim([](const Claim& any) { return !any.order.lapsed.empty(); });
  if (!claim) return false;
  Basket wanted;
  for (const auto& [sku, items] : std::exchange(claim->order.lapsed, {})) wanted[sku].owed = items;
  api::ConfirmRequest request;
  request.set_reservation_id(claim->order.id);
  request.set_retake(true);
  const auto reply = books_.Ask(request);
  if (LacksStock(reply)) {
    api::ReleaseRequest release;
    release.set_reservation_id(claim->order.id);
    books_.Tell(release);
    return true;
  }
  Books::RequireAccepted(reply);
  AcceptPromises(claim->order, reply->reservation(), wanted);
  return true;
}

bool Business::Abandonment() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.held > 0; });
  if (!claim) return false;
  random_.Percent(50) ? Release(*claim, UpTo(claim->share.held)) : ReleaseAll(claim->order);
  return true;
}

void Business::ReleaseAll(Order& order) {
  api::ReleaseRequest request;
  request.set_reservation_id(order.id);
  books_.Tell(request);
  for (auto& [place, share] : order.shares) Change({order, place, share}, -share.held, 0);
}

bool Business::Refund() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.owed > 0; });
  if (!claim) return false;
  Order& order = claim->order;
  if (random_.Percent(50)) {
    api::CancelRequest request;
    request.set_reservation_id(order.id);
    if (std::exchange(order.cancelled_without_id, true)) request.set_request_id(books_.NewId());
    if (const auto reply = books_.Ask(request); !LacksCall(reply)) {
      Books::RequireAccepted(reply);
      for (auto& [place, share] : order.shares) Change({order, place, share}, 0, -share.owed);
      return true;
    }
  }
  Cancel(*claim, UpTo(claim->share.owed), /*missing=*/false);
  return true;
}

bool Business::Rerouting() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.held + any.share.owed > 0; });
  if (!claim) return false;
  Reallocate(*claim, claim->share.held, claim->share.owed, /*missing=*/false);
  return true;
}

void Business::LapseBaskets() {
  for (Order& order : world_.orders) {
    if (!std::exchange(order.lapses_tonight, false)) continue;
    for (auto& [place, share] : order.shares) {
      if (share.held == 0) continue;
      order.lapsed[place.sku] += share.held;
      Change({order, place, share}, -share.held, 0);
    }
    if (order.lapsed.empty()) continue;
    Await("the hold " + order.id + " to lapse",
          [&] { return books_.Reservation(order.id).state() == api::Reservation::STATE_EXPIRED; });
  }
}

// Whoever takes up an order first files what is still to be reported of it.
std::optional<Business::Claim> Business::AnyClaim(const std::function<bool(const Claim&)>& fits) {
  std::vector<Claim> claims;
  for (Order& order : world_.orders) {
    for (auto& [place, share] : order.shares) {
      if (const Claim claim = {order, place, share}; fits(claim)) claims.push_back(claim);
    }
  }
  if (claims.empty()) return std::nullopt;
  const Claim& claim = random_.Pick(claims);
  tray_.DeliverAbout(claim.order.id);
  return claim;
}

void Business::Change(const Claim& claim, Items held, Items owed) {
  claim.share.held += held;
  claim.share.owed += owed;
  world_.Apply({.place = claim.place, .held = held, .owed = owed});
}

// The daemon chooses the shelves. How much the buyer gets, and whether it is there, is judged.
void Business::AcceptPromises(Order& order, const api::Reservation& reservation, Basket wanted) {
  for (const api::Allocation& allocation : reservation.allocations()) {
    const Place place = {allocation.sku(), allocation.warehouse(), allocation.lot()};
    Share& share = order.shares[place];
    const Items held = std::max<Items>(0, allocation.frozen() - share.held);
    const Items owed = std::max<Items>(0, allocation.unshipped() - share.owed);
    if (held + owed == 0) continue;
    books_.Note(std::to_string(held + owed) + " promised from " + place.Name());
    Change({order, place, share}, held, owed);
    wanted[place.sku].held -= held;
    wanted[place.sku].owed -= owed;
    JudgePromise(world_, place, tray_.UnclaimedChange(place));
    JudgeFitForSale(world_, place);
  }
  for (const auto& [sku, rest] : wanted) {
    if (rest.held == 0 && rest.owed == 0) continue;
    throw Disagreement(
        sku + ": the buyer did not get what was asked for: " + reservation.ShortDebugString());
  }
  JudgeOrder(order, reservation);
}

void Business::Release(const Claim& claim, Items items) {
  if (claim.order.is_gift) return ReleaseAll(claim.order);
  auto request = books_.NewRequest<api::ReleaseRequest>();
  request.set_reservation_id(claim.order.id);
  AddLine(request, claim.place)->set_quantity(items);
  books_.Tell(request);
  Change(claim, -items, 0);
}

void Business::Cancel(const Claim& claim, Items items, bool missing) {
  Change(claim, 0, -items);
  // Return takes unshipped goods too, if none of them has left.
  if (claim.share.ever_shipped || random_.Percent(75)) {
    auto request = books_.NewRequest<api::CancelRequest>();
    request.set_reservation_id(claim.order.id);
    AddLine(request, claim.place)->set_quantity(items);
    request.set_missing(missing);
    if (const auto reply = books_.Ask(request); !LacksCall(reply)) {
      return Books::RequireAccepted(reply);
    }
  }
  auto request = books_.NewRequest<api::ReturnRequest>();
  request.set_reservation_id(claim.order.id);
  AddLine(request, claim.place)->set_quantity(items);
  request.set_disposition(missing ? api::ReturnRequest::DISPOSITION_WRITE_OFF
                                  : api::ReturnRequest::DISPOSITION_RESTOCK);
  books_.Tell(request);
}

// Returns whether other shelves could serve the buyer.
bool Business::Reallocate(const Claim& claim, Items held, Items owed, bool missing) {
  auto request = books_.NewRequest<api::ReallocateRequest>();
  request.set_reservation_id(claim.order.id);
  AddLine(request, claim.place)->set_quantity(held + owed);
  request.set_missing(missing);
  if (random_.Percent(30)) request.set_to_warehouse(OtherWarehouse(claim.place.warehouse));
  const auto reply = books_.Ask(request);
  if (LacksStock(reply) || LacksCall(reply)) return false;
  Books::RequireAccepted(reply);
  const Items left_behind = claim.share.held + claim.share.owed - held - owed;
  Change(claim, -held, -owed);
  Basket wanted = {{claim.place.sku, {held, owed}}};
  if (claim.order.is_gift) {
    // The rest of the set may go along, and is then on sale again where it stood.
    std::map<Place, Share> kept;
    for (const api::Allocation& it : reply->reservation().allocations())
      kept[{it.sku(), it.warehouse(), it.lot()}] = {it.frozen(), it.unshipped()};
    for (auto& [place, share] : claim.order.shares) {
      if (place.warehouse != claim.place.warehouse) continue;
      const Share gone = {std::max<Items>(share.held - kept[place].held, 0),
                          std::max<Items>(share.owed - kept[place].owed, 0)};
      Change({claim.order, place, share}, -gone.held, -gone.owed);
      wanted[place.sku].held += gone.held;
      wanted[place.sku].owed += gone.owed;
    }
  }
  AcceptPromises(claim.order, reply->reservation(), wanted);
  if (claim.share.held + claim.share.owed > left_behind) {
    throw Disagreement(claim.place.Name() + ": the buyer was sent back to the same shelf");
  }
  return true;
}

void Business::ServeFromElsewhere(const Claim& claim) {
  if (Reallocate(claim, claim.share.held, claim.share.owed, /*missing=*/false)) return;
  if (claim.share.held > 0) Release(claim, claim.share.held);
  if (claim.share.owed > 0) Cancel(claim, claim.share.owed, /*missing=*/false);
}

}  // namespace inventoryd::test::simulation
