// The flusher's step: the oldest entries go into the tables, and the checkpoints move with them.
#pragma once

#include "mysql/flush/backlog.h"
#include "mysql/flush/flush_lock.h"

namespace inventoryd {

struct FlushedStep : Flush::Done {
  UnitSet stuck;  // Their next entry is damaged, which stops only their own flush.
};

// It commits.
FlushedStep FlushStep(FlushLock& lock);
// The same. Throws if `unit` is stuck or, for no unit, if nothing could be flushed.
void FlushStepOrFail(FlushLock& lock, int unit);

}  // namespace inventoryd
