#include "engine/unit.h"

namespace inventoryd {
namespace {

constexpr Lane::Shape kWriteLane{.writes = true,
                                 .has_right_of_way = false,
                                 .workers = 3,
                                 .view_bytes = 64 << 20,
                                 .stream_jobs = 4};
constexpr Lane::Shape kReadLane{.writes = false,
                                .has_right_of_way = true,
                                .workers = 2,
                                .view_bytes = 32 << 20,
                                .stream_jobs = 16};
constexpr Lane::Shape kLargeReadLane{.writes = false,
                                     .has_right_of_way = false,
                                     .workers = 1,
                                     .view_bytes = 32 << 20,
                                     .stream_jobs = 4};
constexpr std::chrono::milliseconds kPatrolPause(100);

}  // namespace

Unit::Unit(const EngineContext& context, int number)
    : mode_(context, number),
      writes_(context, mode_, kWriteLane, right_of_way_),
      reads_(context, mode_, kReadLane, right_of_way_),
      large_reads_(context, mode_, kLargeReadLane, right_of_way_),
      patrol_(kPatrolPause, [this, &monitor = context.monitor](const std::stop_token&) {
        if (monitor.mysql_up()) return mode_.warden().Patrol();
        for (Lane* lane : {&writes_, &reads_, &large_reads_}) lane->queue().FailAll(kMysqlDown);
      }) {}

JobQueue& Unit::QueueFor(const Job& job) {
  if (job.Writes()) return writes_.queue();
  return (job.IsLargeRead() ? large_reads_ : reads_).queue();
}

Steady::duration Unit::QueueDelay(bool writes, Steady::time_point now) {
  return (writes ? writes_ : reads_).queue().Delay(now);
}

}  // namespace inventoryd
