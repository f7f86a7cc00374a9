#include "faults/timeline.h"

#include <algorithm>

namespace inventoryd::test::faults {
namespace {

void AddTo(Measures& sum, const Measures& delta) {
  for (size_t m = 0; m < sum.size(); ++m) sum[m] += delta[m];
}

}  // namespace

Measures MeasuresOf(const Quantities& quantities) {
  const auto [free, frozen, sold, incoming] = quantities;
  return {free, frozen, sold, incoming, free + frozen, free + frozen + sold};
}

Timeline::Timeline(const std::vector<Effect>& effects, bool ordered) : ordered_(ordered) {
  for (const Effect& effect : effects) {
    Step step{{}, effect.earliest, effect.latest};
    for (const auto& [level, delta] : effect.delta) {
      step.deltas.emplace_back(levels_.emplace(level, levels_.size()).first->second,
                               MeasuresOf(delta));
    }
    steps_.push_back(std::move(step));
  }
  if (ordered_) {
    for (size_t i = 1; i < steps_.size(); ++i) {
      steps_[i].earliest = std::max(steps_[i].earliest, steps_[i - 1].earliest);
      const size_t back = steps_.size() - 1 - i;
      steps_[back].latest = std::min(steps_[back].latest, steps_[back + 1].latest);
    }
  }

  std::vector<Measures> state(levels_.size());
  states_.push_back(state);
  Time complete = Time::min();
  for (const Step& step : steps_) {
    for (const auto& [level, delta] : step.deltas) AddTo(state[level], delta);
    states_.push_back(state);
    complete_by_.push_back(complete = std::max(complete, step.latest));
  }
  pending_until_.resize(steps_.size());
  Time pending = kNever;
  for (size_t i = steps_.size(); i-- > 0;) {
    pending_until_[i] = pending = std::min(pending, steps_[i].earliest);
  }
}

bool Timeline::Allows(Time start, Time end, const std::function<bool(const Bounds&)>& fits) const {
  const size_t first = std::ranges::lower_bound(complete_by_, start) - complete_by_.begin();
  const size_t last = std::ranges::upper_bound(pending_until_, end) - pending_until_.begin();
  if (ordered_) {
    for (size_t i = first; i <= last; ++i) {
      if (fits({states_[i], states_[i]})) return true;
    }
    return false;
  }

  std::vector<Measures> low = states_[first];
  std::vector<Measures> high = low;
  for (size_t i = first; i < last; ++i) {
    if (steps_[i].earliest > end) continue;
    const bool certain = steps_[i].latest < start;
    for (const auto& [level, delta] : steps_[i].deltas) {
      for (size_t m = 0; m < delta.size(); ++m) {
        if (certain || delta[m] < 0) low[level][m] += delta[m];
        if (certain || delta[m] > 0) high[level][m] += delta[m];
      }
    }
  }
  return fits({low, high});
}

}  // namespace inventoryd::test::faults
