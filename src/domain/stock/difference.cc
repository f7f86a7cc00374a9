#include "domain/stock/difference.h"

#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

int64_t CountedFigure(const v1::CountLine& line, const Counter& level) {
  if (!line.has_on_hand()) return line.has_unsold() ? line.unsold() : line.available();
  const int64_t of_unknown_orders = line.committed() - level[kFrozen] - level[kUnshipped];
  return line.on_hand() -
         std::clamp<int64_t>(of_unknown_orders, 0, line.on_hand() - line.set_aside());
}

}  // namespace

int64_t FigureIn(const Counter& level, const v1::CountLine& line) {
  return level[kFree] + (line.has_available() ? 0 : level[kFrozen]) +
         (line.has_on_hand() ? level[kUnshipped] + level[kSetAside] : 0);
}

Counter PresentLevel(Tx& tx, const Key& key) {
  Counter level{};
  for (const Slot slot : {kFree, kFrozen, kSold, kUnshipped, kSetAside})
    level[slot] = tx.ExactWithStaged(key, slot);
  return level;
}

Counter LevelAtCount(const PastLevel& past, int64_t counted) {
  Counter level = past.then;
  level[kFree] += counted;
  return level;
}

Difference DifferenceOf(const v1::CountLine& line, const PastLevel& past, int64_t counted) {
  const Counter level = LevelAtCount(past, counted);
  int64_t delta = CountedFigure(line, level) - FigureIn(level, line);
  if (delta >= 0) return {delta - std::min(delta, past.found), 0};
  const int64_t beyond_available = -delta - std::max<int64_t>(level[kFree], 0);
  const int64_t from_set_aside = line.has_on_hand() && !line.has_set_aside()
                                     ? std::clamp<int64_t>(beyond_available, 0, level[kSetAside])
                                     : 0;
  // Where this loss reaches promised goods, a picker who missed them saw the same loss.
  for (const auto& [quantity, free_after] : past.write_offs)
    delta += std::clamp<int64_t>(-(free_after + counted + delta), 0, std::min(quantity, -delta));
  return {delta, from_set_aside};
}

void PostCounted(Tx& tx, const Key& level, int64_t delta) {
  tx.SetFact(level, kCounted, tx.Fact(level, kCounted) + delta);
  tx.Post(stored::FLOW_KIND_COUNT, level, {{kFree, delta}});
}

int64_t ChangeSetAside(Tx& tx, const Key& key, int64_t change) {
  if (change <= 0) return -PutBack(tx, key, -change);
  const Counter level = PresentLevel(tx, key);
  change = std::clamp<int64_t>(level[kFree] + level[kFrozen] + level[kUnshipped], 0, change);
  if (change > 0)
    tx.Post(stored::FLOW_KIND_SET_ASIDE, key, {{kFree, -change}, {kSetAside, change}});
  return change;
}

}  // namespace inventoryd
