// One unit's pipeline. Calls that arrive while a batch is being applied form the next one. Two
// workers take turns, so that one batch is planned while another commits.
#pragma once

#include "engine/redis_path.h"
#include "engine/warden.h"

namespace inventoryd {

// Thread-safe. Destroying it finishes the queued jobs first.
class Lane {
 public:
  Lane(const EngineContext& context, int unit);
  ~Lane();

  JobQueue& queue() { return queue_; }
  const Warden& warden() const { return warden_; }
  const RedisPath& redis_path() const { return redis_path_; }

 private:
  void Work();
  // True if the planned operations have their final answers. It may release `planning`.
  bool Attempt(Batch& batch, std::unique_lock<std::mutex>& planning);
  bool OnRedis(Batch& batch, std::unique_lock<std::mutex>& planning);
  bool OnMysql(Batch& batch);
  void Adopt(const Head& head);
  void RerouteStrays(Batch& batch);
  void Settle(Batch& batch);

  const EngineContext context_;
  const int unit_;
  JobQueue queue_;
  Warden warden_;

  std::mutex planning_;
  Head head_;
  RedisPath redis_path_;
  std::atomic<bool> head_is_stale_ = true;

  std::array<std::jthread, 2> workers_;
  Periodic patrol_;
};

// After MySQL failed a batch: removes and fails the jobs that have tried for long enough.
void GiveUpOrPause(Batch& batch, const MysqlError& error, const Monitor& monitor);

}  // namespace inventoryd
