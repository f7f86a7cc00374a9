// Goods leave for buyers' homes, and come back.
#include <algorithm>

#include "simulation/business.h"
#include "simulation/judge.h"

namespace inventoryd::test::simulation {

// The picker goes for all that a buyer is owed, and may find a shelf short or recalled.
bool Business::Pick() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.owed > 0; });
  if (!claim) return false;
  Order& order = claim->order;
  for (auto& [place, share] : order.shares) {
    if (share.owed == 0) continue;
    if (world_.Recalled(place)) {
      ServeFromElsewhere({order, place, share});
      return true;
    }
    if (world_.shelves[place].good < share.owed) {
      ShortPick({order, place, share});
      return true;
    }
  }
  Moves moves;
  for (auto& [place, share] : order.shares) {
    if (share.owed == 0) continue;
    moves.push_back({.place = place, .good = -share.owed, .owed = -share.owed});
    share.at_home += std::exchange(share.owed, 0);
    share.ever_shipped = true;
  }
  api::ShipRequest request;
  request.set_reservation_id(order.id);
  if (std::exchange(order.shipped_without_id, true)) request.set_request_id(books_.NewId());
  Happen({order.id, moves, [=, this] { ReportShipment(request, moves); }});
  return true;
}

bool Business::PartPick() {
  const auto claim = AnyClaim([this](const Claim& any) {
    return any.share.owed > 1 && world_.shelves[any.place].good > 0 && !world_.Recalled(any.place);
  });
  if (!claim) return false;
  Dispatch(*claim, UpTo(std::min(claim->share.owed - 1, world_.shelves[claim->place].good)));
  return true;
}

// A counter overlooks a whole shelf, and the picker finds the goods all the same.
bool Business::PickOfOverlookedGoods() {
  const auto claim = AnyClaim([this](const Claim& any) {
    if (any.share.owed == 0) return false;
    const Shelf& shelf = world_.shelves[any.place];
    return shelf.good >= any.share.owed && shelf.aside == 0 && !world_.Recalled(any.place);
  });
  if (!claim) return false;
  const Place& place = claim->place;
  LookAt(place);
  ReportCount(place, 0);
  auto assumed = books_.NewRequest<api::ShipRequest>();
  assumed.set_reservation_id(claim->order.id);
  if (books_.Ask(assumed).ok()) {
    throw Disagreement(place.Name() + ": the books shipped what they believed to be gone");
  }
  Dispatch(*claim, claim->share.owed, When::kNow);
  if (ReportCount(place, world_.shelves[place].items()).before() != 0) {
    throw Disagreement(place.Name() + ": shipping found goods did not leave the books at 0");
  }
  return true;
}

bool Business::BuyerReturn() {
  const auto claim = AnyClaim([](const Claim& any) { return any.share.at_home > 0; });
  if (!claim) return false;
  const Items items = UpTo(claim->share.at_home);
  claim->share.at_home -= items;
  auto request = books_.NewRequest<api::ReturnRequest>();
  request.set_reservation_id(claim->order.id);
  AddLine(request, claim->place)->set_quantity(items);
  Move move = {claim->place};
  if (random_.Percent(20)) {
    request.set_disposition(api::ReturnRequest::DISPOSITION_WRITE_OFF);
  } else {
    const bool damaged = random_.Percent(35);
    request.set_disposition(damaged ? api::ReturnRequest::DISPOSITION_SET_ASIDE
                                    : api::ReturnRequest::DISPOSITION_RESTOCK);
    (damaged ? move.aside : move.good) = items;
    if (random_.Percent(30)) {
      move.place.warehouse = OtherWarehouse(move.place.warehouse);
      request.set_to_warehouse(move.place.warehouse);
    }
  }
  Happen({claim->order.id, {move}, [=, this] { books_.Tell(request); }});
  return true;
}

void Business::ShortPick(const Claim& claim) {
  // The picker files the floor's paperwork first, but knows nothing of last night's count sheets.
  tray_.DeliverIf(
      [&](const Report& report) { return !report.is_count && report.Concerns(claim.place); });
  Shelf& shelf = world_.shelves[claim.place];
  const Items found = shelf.good;
  const Items missing = claim.share.owed - found;
  books_.Note("the picker finds " + std::to_string(found) + " at " + claim.place.Name());
  ++tally_["(short picks)"];

  // The missing items may be unnoticed losses, or known ones. If they are known ones, the books
  // have learnt nothing, but can then believe in no more items than the other promises claim.
  const Items others = shelf.promised() - claim.share.owed;
  const auto [least, most] = shelf.unnoticed;
  shelf.unnoticed = {std::max<Items>(0, least - missing),
                     std::max(most - missing, std::min(most, others))};

  if (random_.Percent(40) || !Reallocate(claim, 0, missing, /*missing=*/true)) {
    Cancel(claim, missing, /*missing=*/true);
  }
  if (found > 0 && claim.share.owed > 0) Dispatch(claim, std::min(found, claim.share.owed));
  // Only a count tells the books that these are the items which a lorry will bring in excess.
  if (shelf.stowaways > 0) CountTruly(claim.place);
}

void Business::Dispatch(const Claim& claim, Items items, When when) {
  claim.share.owed -= items;
  claim.share.at_home += items;
  claim.share.ever_shipped = true;
  auto request = books_.NewRequest<api::ShipRequest>();
  request.set_reservation_id(claim.order.id);
  AddLine(request, claim.place)->set_quantity(items);
  const Moves moves = {{.place = claim.place, .good = -items, .owed = -items}};
  Happen({claim.order.id, moves, [=, this] { ReportShipment(request, moves); }}, when);
}

// A recall may have overtaken the report of a parcel that had already left. Staff then lift the
// recall for as long as it takes to book the parcel.
void Business::ReportShipment(const api::ShipRequest& request, const Moves& moves) {
  const auto reply = books_.Ask(request);
  if (reply.reason() != api::REASON_LOT_BLOCKED) return Books::RequireAccepted(reply);
  ++tally_["(recalls lifted to book a parcel)"];
  std::vector<Place> lifted;
  for (const Move& move : moves) {
    if (!world_.ToldRecalled(move.place)) continue;
    ReportRecall(move.place, false);
    lifted.push_back(move.place);
  }
  if (lifted.empty()) Books::RequireAccepted(reply);
  books_.Tell(request);
  for (const Place& place : lifted) ReportRecall(place, true);
}

}  // namespace inventoryd::test::simulation
