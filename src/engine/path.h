// A round's way through a store, and planning on it.
#pragma once

#include "engine/context.h"

namespace inventoryd {

// For one round and one thread. Methods throw RedisError and MysqlError.
class Path {
 public:
  enum class Applied {
    kYes,
    kStale,  // The view has been refreshed: plan again.
    kEnded,  // The unit has left the mode or the epoch that this path was for.
  };

  virtual ~Path() = default;

  virtual const Scope& scope() const = 0;
  virtual const View& view() const = 0;
  // Before each plan. These two put keys into the view; false is kEnded.
  virtual bool Prepare(const Round& round) = 0;
  virtual bool Load(std::span<const Key> keys) = 0;

  // Checks the plan's guards and makes its change, all or nothing.
  virtual Applied Apply(Round& round, Tx& plan) = 0;
  // Makes the change and all that the plan read durable. False: the answers do not hold.
  virtual bool Commit() = 0;
};

inline constexpr int kMaxChangeWeight = 8'000;

// Runs the round's operations on the path's view, to get one change. Sets each job's `planned` and
// `obstacle`, and the planned operations' outcomes. It may leave operations for a later round, but
// always plans some. Null if the path has ended, or a job's deadline has passed meanwhile.
std::unique_ptr<Tx> Plan(Round& round, Path& path, const EngineContext& context,
                         int max_weight = kMaxChangeWeight);

// The reservations that the round's plan would otherwise find missing. From then on `ids`, if
// given, stands in for look-ups of new ones.
std::vector<Key> LikelyRecords(const Round& round, const IdFilter* ids, View& view);

// Answers the planned reads again, from a view that the store has just refreshed.
void RepeatPeeks(Round& round, const View& view, const Tx& plan);

}  // namespace inventoryd
