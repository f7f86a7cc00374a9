#include "engine/units/move_plan.h"

#include <algorithm>
#include <numeric>

namespace inventoryd {
namespace {

// A borrower takes its whole share only where that would last it this many times over. So a few
// slow items move one order at a time, and never to and fro.
constexpr int64_t kAmple = 2;

int64_t ShareOf(const MovePlan::Line& line) {
  return std::reduce(line.has.begin(), line.has.end()) / std::ssize(line.has);
}

}  // namespace

MovePlan::Line& MovePlan::LineOf(const Key& key, int64_t supply) {
  const auto [place, is_new] = lines_.try_emplace(key);
  Line& line = place->second;
  if (!is_new) return line;
  for (const Counter& bucket : buckets_.at(key))
    line.has.push_back(bucket[kFree] - bucket[kOthers]);
  line.supply = supply;
  line.has[UnitOf(key, static_cast<int>(line.has.size()))] += supply;
  line.promised.resize(line.has.size());
  return line;
}

void MovePlan::Draw(Line& line, int unit, int64_t target, int64_t keep) {
  std::vector<int64_t> spare;
  spare.reserve(line.has.size());
  for (size_t other = 0; other < line.has.size(); ++other) {
    spare.push_back(line.has[other] - std::max(keep, line.promised[other]));
  }
  // Lends run before credits, so a unit cannot pass on what it is about to get.
  for (const Move& move : line.moves) spare[move.to] -= move.amount;
  spare[unit] = 0;
  while (line.has[unit] < target) {
    const auto fullest = std::ranges::max_element(spare);
    const int64_t amount = std::min(std::exchange(*fullest, 0), target - line.has[unit]);
    if (amount <= 0) return;
    const auto from = static_cast<int>(fullest - spare.begin());
    line.moves.push_back({from, unit, amount});
    line.has[from] -= amount;
    line.has[unit] += amount;
  }
}

MovePlan::Result MovePlan::Provide(int unit, const Tx& tx) {
  std::vector<std::pair<Line*, Line>> changed;
  for (const CounterUse& use : tx.counters()) {
    const int64_t need = use.low[kFree] + use.supply;
    if (need <= 0 || KindOf(use.key) == KeyKind::kTotals) continue;
    Line& original = LineOf(use.key, use.supply);
    Line line = original;
    const bool borrows = line.has[unit] < need;
    Draw(line, unit, need, 0);
    if (line.has[unit] < need) {
      const bool contested = std::ranges::max(line.promised) > 0;
      return contested ? Result::kContested : Result::kOutOfReach;
    }
    const int64_t share = ShareOf(line);
    if (borrows && use.supply == 0 && share >= kAmple * need) Draw(line, unit, share, share);
    line.promised[unit] = need;
    changed.emplace_back(&original, std::move(line));
  }
  for (auto& [original, line] : changed) *original = std::move(line);
  return Result::kProvided;
}

void MovePlan::Rebalance(const Key& level) {
  Line& line = LineOf(level, 0);
  const int64_t share = ShareOf(line);
  if (share < kAmple) {
    const auto fullest = static_cast<int>(std::ranges::max_element(line.has) - line.has.begin());
    Draw(line, fullest, kMaxTotal, 0);
    return;
  }
  for (int unit = 0; unit < std::ssize(line.has); ++unit) {
    if (line.has[unit] < share - share / 4) Draw(line, unit, share, share);
  }
}

}  // namespace inventoryd
