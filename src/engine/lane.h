// One unit's pipeline. Calls that arrive while a round is being applied form the next one. Three
// workers take turns, so that one round can be planned, one applied and one committed.
#pragma once

#include "engine/failover/warden.h"
#include "engine/redis_path.h"

namespace inventoryd {

// Thread-safe. Destroying it finishes the queued jobs first.
class Lane {
 public:
  Lane(const EngineContext& context, int unit);
  ~Lane();

  JobQueue& queue() { return queue_; }
  const Warden& warden() const { return warden_; }
  int64_t scripts() const { return main_path_.scripts() + spare_path_.scripts(); }
  std::string redis_node() const { return main_path_.node(); }

 private:
  std::jthread StartWorker();
  void Work();
  // True if the planned operations have their final answers. It may release `planning`.
  bool Attempt(Round& round, std::unique_lock<std::mutex>& planning);
  bool OnRedis(Round& round, std::unique_lock<std::mutex>& planning);
  bool OnMysql(Round& round);
  void Adopt(const Head& head);
  void RerouteStrays(Round& round);
  void Settle(Round& round);

  const EngineContext context_;
  const int unit_;
  JobQueue queue_;
  Warden warden_;

  std::mutex planning_;
  Head head_;
  std::shared_ptr<Committer> committer_;  // Of the last open epoch.
  std::mutex main_path_mutex_;
  RedisPath main_path_;
  // Plans while the main path is busy with a large round.
  std::mutex spare_path_mutex_;
  RedisPath spare_path_;
  std::atomic<bool> head_is_stale_ = true;

  std::array<std::jthread, 3> workers_;
  Periodic patrol_;
};

// After MySQL failed a round: removes and fails the jobs that have tried for long enough.
void GiveUpOrPause(Round& round, const MysqlError& error, const Monitor& monitor);

}  // namespace inventoryd
