#include "engine/unit.h"

namespace inventoryd {
namespace {

constexpr Lane::Shape kWriteLane{.writes = true, .workers = 3, .view_bytes = 96 << 20};
constexpr Lane::Shape kReadLane{.writes = false, .workers = 2, .view_bytes = 48 << 20};
constexpr Lane::Shape kLargeReadLane{.writes = false, .workers = 1, .view_bytes = 48 << 20};
constexpr std::chrono::milliseconds kPatrolPause(100);

}  // namespace

Unit::Unit(const EngineContext& context, int number)
    : mode_(context, number),
      writes_(context, mode_, kWriteLane, last_read_),
      reads_(context, mode_, kReadLane, last_read_),
      large_reads_(context, mode_, kLargeReadLane, last_read_),
      patrol_(kPatrolPause, [this, &monitor = context.monitor](const std::stop_token&) {
        if (monitor.mysql_up()) return mode_.warden().Patrol();
        for (Lane* lane : {&writes_, &reads_, &large_reads_}) lane->queue().FailAll(kMysqlDown);
      }) {}

JobQueue& Unit::QueueFor(const Job& job) {
  if (job.Writes()) return writes_.queue();
  if (job.IsLargeRead()) return large_reads_.queue();
  last_read_.store(job.arrived, std::memory_order_relaxed);
  return reads_.queue();
}

Steady::duration Unit::QueueDelay(bool writes, Steady::time_point now) {
  return (writes ? writes_ : reads_).queue().Delay(now);
}

}  // namespace inventoryd
