// What the stock can have been during a span of time.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "faults/effects.h"
#include "faults/history.h"

namespace inventoryd::test::faults {

// The sums are bounded by themselves because most writes leave them alone, so that their bounds
// stay narrow however many calls overlap.
enum Measure {
  kFree,
  kFrozen,
  kSold,
  kIncoming,
  kUnshipped,
  kSetAside,
  kUnsold,
  kFit,
  kOnHand,
  kOwned,
  kMeasureCount
};
using Measures = std::array<int64_t, kMeasureCount>;
Measures MeasuresOf(const Quantities& quantities);

class Timeline {
 public:
  // The least and the most of each measure at some moment, by the numbers of `levels()`.
  class Bounds {
   public:
    Measures Low(size_t level) const { return Extreme(level, -1); }
    Measures High(size_t level) const { return Extreme(level, 1); }

   private:
    friend Timeline;
    Measures Extreme(size_t level, int sign) const;

    const Timeline* timeline_ = nullptr;
    // The steps before `first_` have happened, and those from `last_` on have not.
    size_t first_ = 0;
    size_t last_ = 0;
    Time start_{};
    Time end_{};
  };

  // `ordered` says that the effects happened in the order given.
  Timeline(const std::vector<Effect>& effects, bool ordered);

  // Every level that an effect touches.
  const std::map<Level, size_t>& levels() const { return levels_; }

  // Whether `fits` accepts the stock of some moment in the span. If the effects are ordered, it
  // gets each exact state in turn. If not, it gets bounds that cover the effects that were complete
  // at `start` plus any subset of those under way.
  bool Allows(Time start, Time end, const std::function<bool(const Bounds&)>& fits) const;

 private:
  struct Step {
    Time earliest;
    Time latest;
  };
  struct Change {
    size_t step;
    Measures delta;
    Measures after;
  };

  bool ordered_;
  std::map<Level, size_t> levels_;
  std::vector<Step> steps_;
  std::vector<std::vector<Change>> changes_;  // of each level
  std::vector<Time> complete_by_;             // steps up to this one were all complete by then
  std::vector<Time> pending_until_;           // no step from this one on had begun before then
};

}  // namespace inventoryd::test::faults
