// All that serves one unit. Writes, reads and large reads each have a lane, so that none of them
// waits behind another.
#pragma once

#include "engine/lane.h"
#include "util/periodic.h"

namespace inventoryd {

// Thread-safe. Destroying it finishes the queued jobs first.
class Unit {
 public:
  Unit(const EngineContext& context, int number);

  JobQueue& QueueFor(const Job& job);
  Steady::duration QueueDelay(bool writes, Steady::time_point now);
  Warden& warden() { return mode_.warden(); }
  int64_t scripts() const { return writes_.scripts() + reads_.scripts() + large_reads_.scripts(); }
  std::string redis_node() const { return writes_.redis_node(); }

 private:
  Mode mode_;
  RightOfWay right_of_way_;
  Lane writes_;
  Lane reads_;
  Lane large_reads_;
  Periodic patrol_;
};

}  // namespace inventoryd
