// A queue of one kind of work for one unit, and the threads that serve it. Calls that arrive while
// a round is being applied form the next one.
#pragma once

#include <thread>

#include "engine/failover/mode.h"
#include "engine/redis_path.h"
#include "engine/right_of_way.h"

namespace inventoryd {

// Thread-safe. Destroying it finishes the queued jobs first.
class Lane {
 public:
  struct Shape {
    bool writes;
    bool has_right_of_way;
    int workers;  // They take turns, so that one round can be planned, one applied, one committed.
    size_t view_bytes;
    size_t stream_jobs;
  };

  Lane(const EngineContext& context, Mode& mode, const Shape& shape, RightOfWay& right_of_way);
  ~Lane() { queue_.Close(); }

  JobQueue& queue() { return queue_; }
  int64_t scripts() const { return main_.scripts() + spare_.scripts(); }
  std::string redis_node() const { return main_.node(); }

 private:
  // False once the queue is closed and empty.
  bool ServeRound();
  bool GivesWay() const { return writes_ && right_of_way_.reads_keep_coming(); }
  std::optional<Round> TakeRound();
  // Null if the round must wait, or has nothing left to do.
  std::unique_ptr<Path> ChoosePath(Round& round, Mode::State& mode);
  std::unique_ptr<Path> OpenTables(const Round& round, Mode::State& mode);
  void NoteApplied(const Round& round, Steady::time_point began);
  void Reply(Round& round);
  void AfterFailure(Round& round, const Mode::State& mode, Steady::time_point began);

  const EngineContext& context_;
  Mode& mode_;
  const bool writes_;
  const bool has_right_of_way_;
  RightOfWay& right_of_way_;
  JobQueue queue_;
  std::mutex planning_;
  RedisSession main_;
  RedisSession spare_;  // Plans while the main one is busy with a large round.
  std::vector<std::jthread> workers_;
};

}  // namespace inventoryd
