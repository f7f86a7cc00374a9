#include <algorithm>
#include <span>

#include "model/model.h"

namespace inventoryd::test::model {

// The level as the line would leave it.
Level Model::Counted(const api::CountRequest& request, const api::CountLine& line) const {
  const Place place = PlaceOf(line);
  Level level = LevelAt(place);
  Level then = level;
  if (request.has_as_of())
    then = snapshot_.levels.contains(place) ? snapshot_.levels.at(place) : Level{};
  const bool on_hand = line.has_on_hand();
  int64_t difference = (on_hand ? line.on_hand() : line.unsold()) - then.Figure(on_hand);
  // As if it had come at once: a later find would have been smaller, and a later loss would first
  // have cancelled the shortfall.
  if (difference > 0) difference -= std::min(difference, level.found - then.found);
  const int64_t new_shortfall = std::min<int64_t>(then.free, 0) - (then.free + difference);
  const int64_t aside = on_hand ? std::clamp<int64_t>(new_shortfall, 0, then.set_aside) : 0;
  for (const auto& [lost, free] : std::span(level.missed).subspan(then.missed.size())) {
    if (difference < 0)
      difference += std::clamp<int64_t>(-free - difference, 0, std::min(lost, -difference));
  }
  level.free += difference;
  level.PutBack(std::min(aside, level.set_aside));
  level.CoverLack();
  return level;
}

api::CountResult Model::CountLine(const api::CountRequest& request,
                                  const api::CountLine& line) const {
  const Level level = LevelAt(PlaceOf(line));
  api::CountResult result;
  result.set_before(level.Figure(line.has_on_hand()));
  result.set_superseded(request.has_as_of() && level.counted_at > snapshot_.moment);
  result.set_after(
      (result.superseded() ? level : Counted(request, line)).Figure(line.has_on_hand()));
  return result;
}

Ruling Model::RuleOnCountLine(const api::CountRequest& request, const api::CountLine& line) const {
  const Place place = PlaceOf(line);
  Ruling ruling;
  if (!request.create_missing()) MustExist(place, ruling);
  RuleOnExpiry(place, line.lot_expiry(), ruling);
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
    if (request.dry_run()) {
      // Hints for an import, which the scenarios judge.
      expected.set_created_lot(result.created_lot());
      expected.set_sold_since_count(result.sold_since_count());
      if (result.has_then()) *expected.mutable_then() = result.then();
    }
    Require(result.SerializeAsString() == expected.SerializeAsString(),
            "line " + std::to_string(i) + " gives " + expected.ShortDebugString());
    if (!result.superseded()) applied.push_back(i);
  }
  const bool all_refused = std::ranges::all_of(reply->results(), &api::CountResult::has_refusal);
  if (request.dry_run() || all_refused) return;
  for (const int i : applied) {
    const api::CountLine& line = request.lines(i);
    Level counted = Counted(request, line);
    counted.counted_at = request.has_as_of() ? snapshot_.moment : ++moment_;
    Create(PlaceOf(line), line.lot_expiry()) = counted;
  }
  Remember(request);
}

}  // namespace inventoryd::test::model
