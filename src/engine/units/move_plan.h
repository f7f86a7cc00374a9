// Decides which stock moves between which buckets. No I/O.
#pragma once

#include <map>

#include "domain/rules.h"

namespace inventoryd {

class MovePlan {
 public:
  struct Move {
    int from;
    int to;
    int64_t amount;
  };
  struct Line {
    int64_t supply = 0;             // See Tx::UpTo.
    std::vector<int64_t> has;       // By unit, after the moves so far.
    std::vector<int64_t> promised;  // What each unit's waiting operations need of that.
    std::vector<Move> moves;
  };
  enum class Result {
    kProvided,
    kContested,  // Other units' operations were promised it first.
    kOutOfReach  // It is moving, or held against a shortfall.
  };

  // `buckets` is by counter key and unit, and must outlive the plan.
  explicit MovePlan(const TextMap<std::vector<Counter>>& buckets) : buckets_(buckets) {}

  // Makes `unit` meet the lower bounds of `tx`, which ran on the totals; then the operations decide
  // on that bucket as they did there. Changes nothing unless it meets them all.
  Result Provide(int unit, const Tx& tx);
  // Evens out a busy level, or gathers it once too little is left to share.
  void Rebalance(const Key& level);

  const std::map<Key, Line>& lines() const { return lines_; }

 private:
  Line& LineOf(const Key& key, int64_t supply);
  // Raises the unit to `target`, from the fullest units first, leaving each at least `keep`.
  static void Draw(Line& line, int unit, int64_t target, int64_t keep);

  const TextMap<std::vector<Counter>>& buckets_;
  std::map<Key, Line> lines_;
};

}  // namespace inventoryd
