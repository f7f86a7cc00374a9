// Goods travel between warehouses.
#include <algorithm>

#include "simulation/business.h"
#include "simulation/judge.h"

namespace inventoryd::test::simulation {
namespace {

using Advance = api::AdvanceTransferRequest;

bool IsAtDock(const Lorry& lorry) { return lorry.stage == Lorry::Stage::kAtDock; }
bool IsOnRoad(const Lorry& lorry) { return lorry.stage == Lorry::Stage::kOnRoad; }

Moves Unloading(const Lorry& lorry, const Lorry::Cargo& cargo) {
  Moves moves;
  for (const auto& [source, items] : cargo) {
    moves.push_back({.place = lorry.Target(source), .good = items, .incoming = -items});
  }
  return moves;
}

}  // namespace

bool Business::TransferPlan() {
  const auto source = AnyShelf([this](const Place& place, const Shelf& shelf) {
    return shelf.good > shelf.promised() && !tray_.Concerns(place);
  });
  if (!source) return false;
  Lorry lorry = {.id = books_.NewId(), .destination = OtherWarehouse(source->warehouse)};
  api::CreateTransferRequest request;
  request.set_transfer_id(lorry.id);
  request.set_from_warehouse(source->warehouse);
  request.set_to_warehouse(lorry.destination);
  api::Line& line = *request.add_lines();
  line.set_sku(source->sku);
  line.set_quantity(UpTo(std::min<Items>(8, world_.shelves[*source].good)));
  if (random_.Percent(40)) line.set_lot(source->lot);
  books_.Tell(request);

  const auto approval = books_.Ask(Step(lorry, Advance::STEP_APPROVE));
  if (approval.reason() == api::REASON_INSUFFICIENT_STOCK) {
    books_.Tell(Step(lorry, Advance::STEP_CANCEL));
    return true;
  }
  Books::RequireAccepted(approval);
  Items approved = 0;
  for (const api::TransferLine& taken : approval->transfer().lines()) {
    const Place place = {taken.sku(), source->warehouse, taken.lot()};
    books_.Note(std::to_string(taken.quantity()) + " approved from " + place.Name());
    lorry.waybill[place] += taken.quantity();
    approved += taken.quantity();
    world_.Apply({.place = place, .held = taken.quantity()});
    JudgePromise(world_, place, tray_.UnclaimedChange(place));
    if (line.lot().empty()) JudgeFitForSale(world_, place);
  }
  if (approved != line.quantity()) throw Disagreement(lorry.id + ": another quantity was approved");
  world_.lorries.push_back(std::move(lorry));
  return true;
}

// A loader who finds a shelf short counts it. The clerk still tries the usual button first.
bool Business::Loading() {
  Lorry* lorry = AnyLorry(IsAtDock);
  if (lorry == nullptr) return false;
  Lorry::Cargo loaded;
  for (const auto& [place, items] : lorry->waybill) {
    const Items found = std::min(items, world_.shelves[place].good);
    if (found < items) CountTruly(place);
    if (found > 0) loaded[place] = found;
  }
  Depart(*lorry, loaded, /*try_without_lines=*/true);
  return true;
}

// The loader leaves goods behind and says so, or loads too many and does not notice.
bool Business::CarelessLoading() {
  Lorry* lorry = AnyLorry(IsAtDock);
  if (lorry == nullptr) return false;
  Lorry::Cargo loaded;
  for (const auto& [place, items] : lorry->waybill) {
    const Items found = std::min(items, world_.shelves[place].good);
    const Items taken = random_.Percent(50) ? found : UpTo(found + 1) - 1;
    if (taken > 0) loaded[place] = taken;
  }
  Depart(*lorry, loaded, /*try_without_lines=*/false);
  if (loaded.empty()) return true;
  const Place& place = loaded.begin()->first;
  Shelf& shelf = world_.shelves[place];
  if (shelf.good == 0 || random_.Percent(30)) return true;
  const Items extra = UpTo(std::min<Items>(3, shelf.good));
  shelf.LoseUnnoticed(extra);
  shelf.stowaways += extra;
  lorry->stowaways[place] = extra;
  lorry->source_times_counted = shelf.times_counted;
  books_.Note(std::to_string(extra) + " stow away on " + lorry->id + " from " + place.Name());
  return true;
}

// All of the cargo, or a first pallet.
bool Business::Arrival() {
  Lorry* lorry = AnyLorry(IsOnRoad);
  if (lorry == nullptr) return false;
  if (!lorry->stowaways.empty()) {
    UnloadWithStowaways(*lorry);
    return true;
  }
  if (auto& [source, items] = *lorry->waybill.begin(); items > 1 && random_.Percent(25)) {
    const Lorry::Cargo pallet = {{source, UpTo(items - 1)}};
    items -= pallet.at(source);
    const Advance receive = Step(*lorry, Advance::STEP_RECEIVE, pallet);
    Happen({lorry->id, Unloading(*lorry, pallet), [=, this] { books_.Tell(receive); }});
    return true;
  }
  lorry->stage = Lorry::Stage::kGone;
  const Advance receive = Step(*lorry, Advance::STEP_RECEIVE);
  const Advance complete = Step(*lorry, Advance::STEP_COMPLETE);
  Happen({lorry->id, Unloading(*lorry, lorry->waybill), [=, this] {
            books_.Tell(receive);
            books_.Tell(complete);
          }});
  return true;
}

// The lorry turns back, or some of its cargo goes astray.
bool Business::RoadMishap() {
  Lorry* lorry = AnyLorry([](const Lorry& any) { return IsOnRoad(any) && any.stowaways.empty(); });
  if (lorry == nullptr) return false;
  Moves moves;
  Advance request;
  if (random_.Percent(25)) {
    for (const auto& [source, items] : std::exchange(lorry->waybill, {})) {
      moves.push_back({.place = lorry->Target(source), .incoming = -items});
      moves.push_back({.place = source, .good = items});
    }
    lorry->strayed.clear();
    request = Step(*lorry, Advance::STEP_RETURN_TO_SOURCE);
  } else {
    const Place source = lorry->waybill.begin()->first;
    const Items lost = UpTo(lorry->waybill[source]);
    lorry->strayed[source] += lost;
    lorry->waybill[source] -= lost;
    if (lorry->waybill[source] == 0) lorry->waybill.erase(source);
    moves.push_back({.place = lorry->Target(source), .incoming = -lost});
    request = Step(*lorry, Advance::STEP_WRITE_OFF, {{source, lost}});
  }
  if (lorry->waybill.empty()) lorry->stage = Lorry::Stage::kGone;
  Happen({lorry->id, moves, [=, this] { books_.Tell(request); }});
  return true;
}

// Goods that were written off turn up after the rest.
bool Business::LateArrival() {
  Lorry* lorry = AnyLorry([](const Lorry& any) { return !IsOnRoad(any) && !any.strayed.empty(); });
  if (lorry == nullptr) return false;
  const Lorry::Cargo cargo = std::exchange(lorry->strayed, {});
  Moves moves;
  for (const auto& [source, items] : cargo) moves.push_back({lorry->Target(source), items});
  Advance request = Step(*lorry, Advance::STEP_RECEIVE, cargo);
  request.set_allow_excess(true);
  Happen({lorry->id, moves, [=, this] { books_.Tell(request); }});
  return true;
}

Lorry* Business::AnyLorry(const std::function<bool(const Lorry&)>& fits) {
  std::vector<Lorry*> lorries;
  for (Lorry& lorry : world_.lorries) {
    if (fits(lorry)) lorries.push_back(&lorry);
  }
  return lorries.empty() ? nullptr : random_.Pick(lorries);
}

Advance Business::Step(const Lorry& lorry, Advance::Step step, const Lorry::Cargo& cargo) {
  auto request = books_.NewRequest<Advance>();
  request.set_transfer_id(lorry.id);
  request.set_step(step);
  for (const auto& [source, items] : cargo) {
    AddLine(request, {source.sku, "", source.lot})->set_quantity(items);
  }
  return request;
}

void Business::Depart(Lorry& lorry, const Lorry::Cargo& loaded, bool try_without_lines) {
  Moves moves;
  for (const auto& [source, items] : lorry.waybill)
    moves.push_back({.place = source, .held = -items});
  for (const auto& [source, items] : loaded) {
    moves.push_back({.place = source, .good = -items});
    moves.push_back({.place = lorry.Target(source), .incoming = items});
  }
  const bool full = loaded == lorry.waybill;
  if (!full) ++tally_["(lorries that left short)"];
  lorry.waybill = loaded;
  lorry.stage = loaded.empty() ? Lorry::Stage::kGone : Lorry::Stage::kOnRoad;
  const Advance assumed = Step(lorry, Advance::STEP_SHIP);
  const Advance stated =
      Step(lorry, loaded.empty() ? Advance::STEP_CANCEL : Advance::STEP_SHIP, loaded);
  const auto send = [=, this] {
    if (try_without_lines) {
      const auto reply = books_.Ask(assumed);
      if (reply.ok()) return;
      if (full && reply.reason() != api::REASON_LOT_BLOCKED) Books::RequireAccepted(reply);
    }
    books_.Tell(stated);
  };
  // A later delivery would make the usual button work, and the clerk's report untrue.
  Happen({lorry.id, moves, send}, try_without_lines && !full ? When::kNow : When::kSometime);
}

void Business::UnloadWithStowaways(Lorry& lorry) {
  const Place& source = lorry.stowaways.begin()->first;
  const Items extra = lorry.stowaways.begin()->second;
  ++tally_["(lorries with an excess)"];
  // The receiver rings the source, where they file their paperwork.
  tray_.DeliverAbout(source);
  Shelf& shelf = world_.shelves[source];
  const Items revealed = shelf.times_counted == lorry.source_times_counted ? extra : 0;
  shelf.unnoticed = {shelf.unnoticed.least - revealed, shelf.unnoticed.most - revealed};
  shelf.stowaways -= revealed;

  Moves moves = Unloading(lorry, lorry.waybill);
  moves.push_back({lorry.Target(source), extra});
  lorry.waybill[source] += extra;
  lorry.stage = Lorry::Stage::kGone;
  Advance request = Step(lorry, Advance::STEP_RECEIVE, lorry.waybill);
  request.set_allow_excess(true);
  Happen({lorry.id, moves, [&] { ReportLoss(source, revealed, [&] { books_.Tell(request); }); }},
         When::kNow);
}

}  // namespace inventoryd::test::simulation
