// Counts. Each shelf is judged before it is counted, so that no count can hide an error.
#include <cstdlib>

#include "simulation/business.h"
#include "simulation/calendar.h"
#include "simulation/judge.h"

namespace inventoryd::test::simulation {
namespace {

bool IsInUse(const Place& /*place*/, const Shelf& shelf) {
  return shelf.items() + shelf.promised() + shelf.unnoticed.most > 0;
}

}  // namespace

bool Business::ShelfCount() {
  const auto place = AnyShelf(IsInUse);
  if (place) CountTruly(*place);
  return place.has_value();
}

bool Business::MistypedCount() {
  const auto place = AnyShelf(IsInUse);
  if (place) CountTruly(*place, random_.Between(0, 20));
  return place.has_value();
}

bool Business::NightCountPlan() {
  const auto place = AnyShelf(IsInUse);
  return place && to_count_tonight_.insert(*place).second;
}

// A manager compares a shelf with the screen, and reports nothing.
bool Business::SpotCheck() {
  const auto place = AnyShelf([this](const Place& any, const Shelf& shelf) {
    return IsInUse(any, shelf) && !tray_.Concerns(any);
  });
  if (place) JudgeShelf(world_, *place, books_.Level(*place));
  return place.has_value();
}

void Business::CountTruly(const Place& place, std::optional<Items> typed_first) {
  const Unnoticed revealed = LookAt(place);
  const Items items = world_.shelves[place].items();
  const Items typed = typed_first.value_or(items);
  ReportLoss(place, revealed.most + std::abs(items - typed), [&] {
    const api::CountResult result = ReportCount(place, typed);
    const Items lost = result.before() - items;
    if (lost < revealed.least || lost > revealed.most || result.after() != typed) {
      throw Disagreement(
          place.Name() + ": a count of " + std::to_string(typed) +
          " found a difference that no event explains: " + result.ShortDebugString());
    }
    if (typed != items) ReportCount(place, items);
  });
}

// The sheet is typed in at some time during the next days, after later events.
void Business::CountAtNight(const Place& place) {
  const Items most_lost = LookAt(place).most;
  const Items items = world_.shelves[place].items();
  const Date night = world_.today;
  books_.Note("the night shift counts " + std::to_string(items) + " at " + place.Name());
  ++tally_["(counts with as_of)"];
  const auto send = [=, this] {
    ReportLoss(place, most_lost, [&] { ReportCount(place, items, night); });
  };
  tray_.Add({.moves = {{place, -most_lost}}, .send = send, .is_count = true});
}

// Files the shelf's paperwork and judges the books. Returns the losses that now come to light.
Unnoticed Business::LookAt(const Place& place) {
  tray_.DeliverAbout(place);
  JudgeShelf(world_, place, books_.Level(place));
  Shelf& shelf = world_.shelves[place];
  ++shelf.times_counted;
  shelf.stowaways = 0;
  return std::exchange(shelf.unnoticed, {});
}

api::CountResult Business::ReportCount(const Place& place, Items on_hand,
                                       std::optional<Date> night) {
  auto request = books_.NewRequest<api::CountRequest>();
  AddLine(request, place)->set_on_hand(on_hand);
  request.set_unconditional(!night);
  if (night) *request.mutable_as_of() = NightAfter(*night);
  return books_.Tell(request).results().at(0);
}

// For a report that may take up to `most` items off the books, and cannot say which. The books may
// blame the corner, where nothing is ever lost, so staff look at the screen and put that right.
void Business::ReportLoss(const Place& place, Items most, const std::function<void()>& send) {
  const api::Quantities before = books_.Level(place).quantities();
  send();
  const api::Quantities after = books_.Level(place).quantities();
  const Items lost = OnHand(before) - OnHand(after);
  const Items lost_from_corner = before.set_aside() - after.set_aside();
  if (lost < 0 || lost > most || lost_from_corner < 0 || lost_from_corner > most) {
    throw Disagreement(place.Name() + ": at most " + std::to_string(most) +
                       " were lost, but the books went from " + before.ShortDebugString() + " to " +
                       after.ShortDebugString());
  }
  if (lost_from_corner > 0) ReportSetAside(place, lost_from_corner);
}

}  // namespace inventoryd::test::simulation
