// Measures; asserts nothing about time.
#include <algorithm>
#include <future>
#include <iomanip>
#include <ostream>
#include <stdexcept>
#include <thread>

#include "faults/schedule.h"

namespace inventoryd::test::faults {
namespace {

constexpr int64_t kFullBacklog = 99'000;  // just under the default max-backlog
constexpr int kFillBatch = 1000;
constexpr int64_t kPastOrders = 600'000;  // more than a buffer pool of 128 MB holds
constexpr Duration kLastReplies(100);     // of the old primary, still on their way
const MysqlOptions kMeasuredMysql{.buffer_pool_mb = 512, .redo_log_mb = 256};

struct Failover {
  const char* name;
  enum { kKilled, kHung, kLeftUp, kSteppedDown } old_primary;
  bool one_address = false;
  bool full_backlog = false;
};

Request FreezeOne(const std::string& id) { return {Kind::kFreeze, id, {{{"hot"}, 1}}}; }

int64_t Backlog(const Testbed& bed) { return bed.Units().at(0).unflushed_flows; }

void FreezeMany(Testbed& bed, int64_t count) {
  std::mt19937_64 ids(count);
  for (; count >= kFillBatch; count -= kFillBatch) {
    std::vector<Request> batch(kFillBatch);
    std::ranges::generate(batch, [&] { return FreezeOne(std::to_string(ids())); });
    const Call call = bed.nodes[0].endpoint->Send(batch)[0];
    if (call.outcome != Outcome::kDone) throw std::runtime_error(Text("while filling: ", call));
  }
}

// Holds the flusher's lock while the journal fills up to its bound, which follows the flush rate.
void FillBacklog(Testbed& bed) {
  FreezeMany(bed, kPastOrders);
  Await("the flush", [&] { return bed.Flushed(); });
  MysqlSession session(bed.mysql(), bed.database);
  const Rows rate = session.Query("BEGIN; SELECT flush_rate FROM flush_state FOR UPDATE");
  FreezeMany(bed, std::min<int64_t>(kFullBacklog, std::stoll(rate.at(0).at(0)) - kFillBatch));
}

class Experiment {
 public:
  Experiment(ReplicaSet& mysql, bool full_backlog, bool one_address = false)
      : bed_(mysql, Topology::kSingle, one_address) {
    bed_.StartDaemons();
    bed_.Send(0, {{Kind::kReceive, "opening", {{{"hot"}, 1'000'000}}}});
    Await("Redis", [&] { return bed_.OnRedis(); });
    if (full_backlog) FillBacklog(bed_);
    for (int daemon = 0; daemon < kDaemons; ++daemon) {
      callers_.emplace_back([this, daemon](const std::stop_token& stop) {
        for (int i = 0; !stop.stop_requested(); ++i) {
          bed_.Send(daemon, {FreezeOne(Text("order", daemon, '-', i))});
          std::this_thread::sleep_for(Duration(5));
        }
      });
    }
    if (!full_backlog) std::this_thread::sleep_for(Duration(1000));
    backlog_ = Backlog(bed_);
  }

  void LoseRedis(bool killed) {
    killed ? bed_.redis->Kill() : bed_.redis->Pause();
    Await("the fallback", [&] { return !bed_.OnRedis() && bed_.Flushed(); });
    std::this_thread::sleep_for(Duration(1000));
    killed ? bed_.redis->Restart() : bed_.redis->Resume();
    const Time back = bed_.Now();
    Await("the return to Redis", [&] { return bed_.OnRedis(); });
    return_time_ = bed_.Now() - back;
    std::this_thread::sleep_for(Duration(500));
  }

  // Redis is dead meanwhile, so that the other daemons need the lock.
  void StallDaemon(bool in_fallback) {
    if (in_fallback) {
      bed_.redis->Kill();
      Await("the fallback", [&] { return !bed_.OnRedis(); });
    }
    Trap trap(bed_, LockStage(), Proxy::Action::kHold);
    stalled_ = trap.AwaitVictim();
    if (!stalled_) throw std::runtime_error("no daemon took the lock");
    Daemon& daemon = *bed_.nodes[*stalled_].daemon;
    daemon.Pause();
    trap.Release();
    if (!in_fallback) bed_.redis->Kill();
    std::this_thread::sleep_for(Duration(11'000));  // past the callers' deadline
    daemon.Resume();
  }

  // Returns the time from the promotion until each daemon has acknowledged a new write.
  Time FailOver(const Failover& failover) {
    ReplicaSet& servers = bed_.servers;
    MysqlServer& old = servers.primary();
    MysqlServer& next = servers.member((servers.primary_index() + 1) % servers.size());
    const bool planned = failover.old_primary == Failover::kSteppedDown;
    if (failover.old_primary == Failover::kKilled) old.Kill();
    if (failover.old_primary == Failover::kHung) old.Pause();
    // A group's call to switch returns only after the new primary has begun to take writes.
    auto switched = std::async(std::launch::async, [&] {
      if (planned) return servers.SwitchOver();
      servers.replication() == Replication::kGroup ? servers.AwaitElection() : servers.Promote();
    });
    if (planned)
      Await("the promotion", [&] { return next.QueryNumber("", "SELECT @@read_only") == 0; });
    const Time switching = bed_.Now();
    switched.get();
    const Time promoted = planned && !failover.one_address ? switching : bed_.Now();
    bed_.MoveAddress();
    std::map<int, Time> resumed;
    Await("writes to resume", [&] {
      return bed_.WithHistory([&](const History& history) {
        for (const Call& call : history.calls) {
          if (call.outcome == Outcome::kDone && call.end > promoted + kLastReplies)
            resumed.emplace(call.daemon, call.end);
        }
        return std::ssize(resumed) == kDaemons;
      });
    });
    return std::max({resumed[0], resumed[1], resumed[2]}) - promoted;
  }

  // Acknowledged orders that the primary does not have.
  int64_t CountLost() {
    callers_.clear();
    Await("the flush", [&] { return bed_.Flushed(); });
    const std::map<std::string, Stock> kept = bed_.nodes[0].endpoint->Reservations();
    return bed_.WithHistory([&](const History& history) {
      return std::ranges::count_if(history.calls, [&](const Call& call) {
        return call.outcome == Outcome::kDone && call.request.IsFreeze() &&
               !kept.contains(call.request.reference);
      });
    });
  }

  int64_t backlog() const { return backlog_; }

  void Report(const std::string& name, std::ostream& out) {
    callers_.clear();
    Time longest{};
    int failed = 0;
    bed_.WithHistory([&](const History& history) {
      for (const Call& call : history.calls) {
        if (call.daemon == stalled_) continue;
        longest = std::max(longest, call.end - call.start);
        failed += call.outcome == Outcome::kDone ? 0 : 1;
      }
    });
    out << std::left << std::setw(40) << name << std::right << std::setw(8) << backlog_
        << std::setw(17) << Seconds(longest) << std::setw(14) << failed << std::setw(19)
        << (return_time_ ? Seconds(*return_time_) : "") << '\n'
        << std::flush;
  }

 private:
  Testbed bed_;
  int64_t backlog_ = 0;
  std::optional<int> stalled_;
  std::optional<Time> return_time_;
  std::vector<std::jthread> callers_;
};

}  // namespace

void MeasurePauses(std::ostream& out) {
  ReplicaSet mysql(Replication::kNone, kMeasuredMysql);
  out << "fault                                    backlog  longest wait, s  failed calls"
         "  back on Redis, s\n";
  ReplicaSet small(Replication::kNone, {.buffer_pool_mb = 128, .redo_log_mb = 96});
  for (const auto& [servers, full_backlog] :
       {std::pair{&mysql, false}, {&mysql, true}, {&small, false}, {&small, true}}) {
    for (const bool killed : {true, false}) {
      Experiment experiment(*servers, full_backlog);
      experiment.LoseRedis(killed);
      experiment.Report(
          Text(killed ? "Redis killed" : "Redis hangs", servers == &small ? ", 128 MB pool" : ""),
          out);
    }
  }
  for (const bool in_fallback : {true, false}) {
    Experiment experiment(mysql, /*full_backlog=*/false);
    experiment.StallDaemon(in_fallback);
    experiment.Report(in_fallback ? "a daemon stalls in a fallback write"
                                  : "a daemon stalls in a flush, Redis killed",
                      out);
  }
}

void MeasureFailovers(bool group, std::ostream& out) {
  out << "the old primary                          backlog  writes resume after, s  lost orders\n";
  for (const Failover& failover :
       {Failover{"is killed", Failover::kKilled},
        Failover{"is killed, with a full backlog", Failover::kKilled, false, true},
        Failover{"hangs", Failover::kHung},
        Failover{"hangs, behind one address", Failover::kHung, true},
        Failover{"stays writable", Failover::kLeftUp},
        Failover{"stays writable, behind one address", Failover::kLeftUp, true},
        Failover{"steps down", Failover::kSteppedDown},
        Failover{"steps down, behind one address", Failover::kSteppedDown, true}}) {
    if (group && failover.old_primary == Failover::kLeftUp) continue;
    ReplicaSet servers(group ? Replication::kGroup : Replication::kAfterSync, kMeasuredMysql);
    Experiment experiment(servers, failover.full_backlog, failover.one_address);
    const Time pause = experiment.FailOver(failover);
    out << std::left << std::setw(40) << failover.name << std::right << std::setw(8)
        << experiment.backlog() << std::setw(24) << Seconds(pause) << std::setw(13)
        << experiment.CountLost() << '\n'
        << std::flush;
  }
}

}  // namespace inventoryd::test::faults
