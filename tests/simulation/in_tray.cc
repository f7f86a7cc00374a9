#include "simulation/in_tray.h"

#include <algorithm>

namespace inventoryd::test::simulation {
namespace {

bool MustPrecede(const Report& earlier, const Report& later) {
  if (!earlier.subject.empty() && earlier.subject == later.subject) return true;
  for (const Move& in : earlier.moves) {
    for (const Move& out : later.moves) {
      const bool brings = in.good > 0 || in.aside > 0;
      const bool takes = out.good < 0 || out.aside < 0;
      if (brings && takes && in.place == out.place) return true;
    }
  }
  return false;
}

}  // namespace

bool Report::Concerns(const Place& place) const {
  return std::ranges::find(moves, place, &Move::place) != moves.end();
}

void InTray::Deliver(std::list<Report>::iterator report) {
  for (auto next = reports_.begin(); next != report;) {
    const auto earlier = next++;
    if (MustPrecede(*earlier, *report)) Deliver(earlier);
  }
  report->send();
  reports_.erase(report);
}

void InTray::DeliverAny(faults::Random& random) {
  if (reports_.empty()) return;
  Deliver(std::next(reports_.begin(), random.Between(0, static_cast<int>(reports_.size()) - 1)));
}

void InTray::DeliverIf(const std::function<bool(const Report&)>& wanted) {
  for (auto next = reports_.begin(); next != reports_.end();) {
    const auto report = next++;
    if (wanted(*report)) Deliver(report);
  }
}

void InTray::DeliverAbout(const std::string& subject) {
  DeliverIf([&](const Report& report) { return report.subject == subject; });
}

void InTray::DeliverAbout(const Place& place) {
  DeliverIf([&](const Report& report) { return report.Concerns(place); });
}

void InTray::DeliverAll() {
  DeliverIf([](const Report&) { return true; });
}

bool InTray::Concerns(const std::string& subject) const {
  return std::ranges::find(reports_, subject, &Report::subject) != reports_.end();
}

bool InTray::Concerns(const Place& place) const {
  return std::ranges::any_of(reports_,
                             [&](const Report& report) { return report.Concerns(place); });
}

Items InTray::UnclaimedChange(const Place& place) const {
  Items change = 0;
  for (const Report& report : reports_) {
    for (const Move& move : report.moves) {
      if (move.place == place) change += move.good - move.held - move.owed;
    }
  }
  return change;
}

}  // namespace inventoryd::test::simulation
