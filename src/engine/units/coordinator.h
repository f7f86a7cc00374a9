// With several units, takes over what one bucket cannot decide. It runs the same rules on the
// totals of all buckets, and then refuses, answers a read, or borrows and hands the operation back
// to its lane. What borrowing cannot settle runs as one MySQL transaction over all units.
#pragma once

#include "engine/units/bucket_hints.h"
#include "engine/units/move_plan.h"
#include "engine/units/survey.h"

namespace inventoryd {

// Thread-safe. The lanes must outlive it.
class Coordinator {
 public:
  Coordinator(const EngineContext& context, BucketHints& hints, bool rebalances);
  ~Coordinator() { Stop(); }

  // Finishes the queued jobs.
  void Stop();
  JobQueue& queue() { return queue_; }

 private:
  void Work();
  // Each of these leaves in `round` the jobs that need another round.
  void RunSealed(Round& round);
  void RunOnSurvey(Round& round, int units);
  bool Explore(Round& round, Survey& survey, std::span<const Key> running_low);
  bool Answer(Round& round, Survey& survey);
  void Borrow(Round& round, const Survey& survey, std::span<const Key> running_low);
  void Move(const MovePlan& plan, const Survey& survey, std::vector<Round> ready);

  const EngineContext& context_;
  BucketHints& hints_;
  const bool rebalances_;
  JobQueue queue_;
  int first_unit_ = 0;
  std::vector<Key> overlooked_;  // Counters that the last round turned out to need.
  std::jthread thread_;
};

}  // namespace inventoryd
