// What the engine's parts share. It all outlives them.
#pragma once

#include "engine/failover/monitor.h"
#include "engine/id_filter.h"
#include "engine/job.h"
#include "engine/units/bucket_hints.h"
#include "store/live_store.h"

namespace inventoryd {

struct EngineContext {
  const LiveStoreFactory& redis;
  Journal& journal;
  Tables& tables;
  Monitor& monitor;
  IdFilter& ids;
  Signals& signals;
  BucketHints& hints;
  Dispatcher& dispatcher;
};

}  // namespace inventoryd
