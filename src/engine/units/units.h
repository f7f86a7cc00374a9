// All that the engine does only because there can be several units. With one, each of these calls
// comes to nothing, and a lane knows no more of units than this.
#pragma once

#include "engine/units/coordinator.h"

namespace inventoryd {

// Thread-safe.
class Units {
 public:
  explicit Units(const EngineContext& context)
      : context_(context),
        writes_(context, hints_, /*rebalances=*/true),
        reads_(context, hints_, /*rebalances=*/false) {}

  // Finishes the jobs that it has taken over. The lanes must still be there.
  void Stop();

  // Splits what is left of the job for a layout of `units`, and sends each part on.
  void Route(const Job& job, int units);

  // What keeps the operation that has just run from being answered by this unit alone.
  Job::Obstacle ObstacleTo(const Operation& operation, const Job& job, const Tx& tx);
  // A job that has met an obstacle.
  void TakeOver(Job job);
  void NoteChange(const Tx& tx);

  static bool HasCredit(const Round& round);
  // For a change that may have been applied: a credit has no receipt, so it is never sent twice. If
  // it is lost, its stock still counts as moving, and a transaction over all units gathers it when
  // it is needed.
  static void SpendCredits(const Round& round);

 private:
  const EngineContext& context_;
  BucketHints hints_;
  Coordinator writes_;
  Coordinator reads_;  // Apart, since borrowing waits for room in the backlog.
};

}  // namespace inventoryd
