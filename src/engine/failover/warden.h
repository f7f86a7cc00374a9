// Moves one unit between Redis and MySQL: seals it on a failure, keeps it sealed for every daemon
// while this one cannot use Redis, and opens it again.
#pragma once

#include "engine/context.h"
#include "engine/failover/breaker.h"

namespace inventoryd {

// Thread-safe.
class Warden {
 public:
  Warden(const EngineContext& context, int unit);

  // Throws MysqlError.
  void Seal(const Position& epoch, const RedisError& cause);
  // Looks at the unit once. For one thread.
  void Patrol();

  bool distrusts_redis() const;
  std::string last_error() const;

 private:
  void NoteFailure(const RedisError& error);
  void TryToOpen(const StoreState::Unit& state);

  const EngineContext& context_;
  const int unit_;
  const std::unique_ptr<LiveStore> probe_;
  std::optional<bool> was_sealed_;
  bool retired_ = false;

  mutable std::mutex mutex_;
  Breaker breaker_;
  std::string last_error_;
};

}  // namespace inventoryd
