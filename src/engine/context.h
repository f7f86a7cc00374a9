// What the engine's parts share. It all outlives them.
#pragma once

#include "engine/failover/monitor.h"
#include "engine/id_filter.h"
#include "engine/queue.h"
#include "engine/signals.h"
#include "store/database.h"
#include "store/live_store.h"

namespace inventoryd {

class Units;

// The way into each unit's lanes. Thread-safe.
class Lanes {
 public:
  virtual ~Lanes() = default;
  // That of the job's unit for its kind of work.
  virtual JobQueue& QueueFor(const Job& job) = 0;
};

struct EngineContext {
  const LiveStoreFactory& redis;
  const Database& database;
  Monitor& monitor;
  IdFilter& ids;
  Signals& signals;
  Units& units;
  Lanes& lanes;
};

}  // namespace inventoryd
