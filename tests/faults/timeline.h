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
enum Measure { kFree, kFrozen, kSold, kIncoming, kUnsold, kOwned, kMeasureCount };
using Measures = std::array<int64_t, kMeasureCount>;
Measures MeasuresOf(const Quantities& quantities);

class Timeline {
 public:
  // The least and the most of each measure, by the numbers of `levels()`.
  struct Bounds {
    const std::vector<Measures>& low;
    const std::vector<Measures>& high;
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
    std::vector<std::pair<size_t, Measures>> deltas;
    Time earliest;
    Time latest;
  };

  bool ordered_;
  std::map<Level, size_t> levels_;
  std::vector<Step> steps_;
  std::vector<std::vector<Measures>> states_;  // before each step, and after the last
  std::vector<Time> complete_by_;              // steps up to this one were all complete by then
  std::vector<Time> pending_until_;            // no step from this one on had begun before then
};

}  // namespace inventoryd::test::faults
