#include "simulation/books.h"

#include <algorithm>

#include "simulation/judge.h"
#include "support/audit.h"

namespace inventoryd::test::simulation {

void Books::RequireAccepted(const Outcome& outcome) {
  if (outcome.ok()) return;
  throw Disagreement("the books refused a true report: " + outcome.status.error_message());
}

void Books::Record(Copy copy, const Outcome& outcome) {
  trail_.push_back({outcome.Name(), copy.request});
  if (!outcome.ok()) return;
  copies_.push_back(std::move(copy));
  if (random_.Percent(3)) Send(copies_.back());
}

std::string Books::SendLateCopies() {
  constexpr int kRecent = 8;
  const int last = static_cast<int>(copies_.size()) - 1;
  const bool recent = random_.Percent(50);
  const Copy& chosen = copies_[random_.Between(recent ? std::max(0, last - kRecent) : 0, last)];
  const bool with_siblings = recent && !chosen.subject.empty();
  for (const Copy& copy : copies_) {
    if (&copy == &chosen || (with_siblings && copy.subject == chosen.subject)) Send(copy);
  }
  return chosen.subject;
}

// Nobody waits for the answer. If a copy does harm, the shelves will show it.
void Books::Send(const Copy& copy) {
  trail_.push_back({"a copy, " + copy.send().Name(), copy.request});
}

api::Stock Books::Stock(const std::string& sku) const {
  api::GetStockRequest request;
  request.add_skus(sku);
  return Call(request)->stocks().at(0);
}

api::Level Books::Level(const Place& place) const { return LevelAt(Stock(place.sku), place); }

api::Reservation Books::Reservation(const std::string& id) const {
  api::GetReservationRequest request;
  request.set_reservation_id(id);
  return Call(request)->reservation();
}

std::vector<api::Flow> Books::Flows(const std::string& sku) const {
  api::ListFlowsRequest request;
  request.set_sku(sku);
  request.set_page_size(1000);
  std::vector<api::Flow> flows;
  ForEachPage(
      request, [this](const auto& next) { return Call(next); },
      [&](const auto& page) {
        flows.insert(flows.end(), page.flows().begin(), page.flows().end());
      });
  return flows;
}

std::string Books::Trail(size_t last_entries) const {
  std::string text;
  for (size_t i = trail_.size() - std::min(last_entries, trail_.size()); i < trail_.size(); ++i) {
    const auto& [remark, request] = trail_[i];
    text += "\n    ";
    if (request)
      text += request->GetDescriptor()->name() + " " + request->ShortDebugString() + ": ";
    text += remark;
  }
  return text;
}

}  // namespace inventoryd::test::simulation
