// What the engine's parts share. It all outlives them.
#pragma once

#include "engine/bucket_hints.h"
#include "engine/id_filter.h"
#include "engine/job.h"
#include "engine/monitor.h"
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
