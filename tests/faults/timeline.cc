#include "faults/timeline.h"

#include <algorithm>

namespace inventoryd::test::faults {
namespace {

void AddTo(Measures& sum, const Measures& delta) {
  for (size_t m = 0; m < sum.size(); ++m) sum[m] += delta[m];
}

}  // namespace

Measures MeasuresOf(const Quantities& quantities) {
  const auto [free, frozen, sold, incoming, unshipped, set_aside] = quantities;
  return {free,
          frozen,
          sold,
          incoming,
          unshipped,
          set_aside,
          free + frozen,
          quantities.Fit(),
          quantities.Fit() + set_aside,
          free + frozen + sold + set_aside};
}

Timeline::Timeline(const std::vector<Effect>& effects, bool ordered) : ordered_(ordered) {
  for (const Effect& effect : effects) {
    for (const auto& [level, delta] : effect.delta) {
      const size_t index = levels_.emplace(level, levels_.size()).first->second;
      changes_.resize(levels_.size());
      std::vector<Change>& changes = changes_[index];
      Change change{steps_.size(), MeasuresOf(delta),
                    changes.empty() ? Measures{} : changes.back().after};
      AddTo(change.after, change.delta);
      changes.push_back(change);
    }
    steps_.push_back({effect.earliest, effect.latest});
  }
  if (ordered_) {
    for (size_t i = 1; i < steps_.size(); ++i) {
      steps_[i].earliest = std::max(steps_[i].earliest, steps_[i - 1].earliest);
      const size_t back = steps_.size() - 1 - i;
      steps_[back].latest = std::min(steps_[back].latest, steps_[back + 1].latest);
    }
  }

  Time complete = Time::min();
  for (const Step& step : steps_)
    complete_by_.push_back(complete = std::max(complete, step.latest));
  pending_until_.resize(steps_.size());
  Time pending = kNever;
  for (size_t i = steps_.size(); i-- > 0;) {
    pending_until_[i] = pending = std::min(pending, steps_[i].earliest);
  }
}

bool Timeline::Allows(Time start, Time end, const std::function<bool(const Bounds&)>& fits) const {
  Bounds bounds;
  bounds.timeline_ = this;
  bounds.first_ = std::ranges::lower_bound(complete_by_, start) - complete_by_.begin();
  bounds.last_ = std::ranges::upper_bound(pending_until_, end) - pending_until_.begin();
  bounds.start_ = start;
  bounds.end_ = end;
  if (!ordered_) return fits(bounds);
  for (const size_t last = bounds.last_; bounds.first_ <= last; ++bounds.first_) {
    bounds.last_ = bounds.first_;
    if (fits(bounds)) return true;
  }
  return false;
}

Measures Timeline::Bounds::Extreme(size_t level, int sign) const {
  const std::vector<Change>& changes = timeline_->changes_[level];
  auto change = std::ranges::lower_bound(changes, first_, {}, &Change::step);
  Measures extreme = change == changes.begin() ? Measures{} : std::prev(change)->after;
  for (; change != changes.end() && change->step < last_; ++change) {
    const Step& step = timeline_->steps_[change->step];
    if (step.earliest > end_) continue;
    for (size_t m = 0; m < extreme.size(); ++m) {
      if (step.latest < start_ || change->delta[m] * sign > 0) extreme[m] += change->delta[m];
    }
  }
  return extreme;
}

}  // namespace inventoryd::test::faults
