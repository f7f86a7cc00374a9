// The database loses what it had shown, changes its primary, is copied, or cannot write.
#include <stdexcept>

#include "faults/fault.h"
#include "faults/workload.h"

namespace inventoryd::test::faults {
namespace {

// Meanwhile the server shows commits that it will not have when it is back.
Fault CrashingUnsynced(const std::string& name, bool with_redis, bool in_fallback,
                       Replication replication = Replication::kNone) {
  const auto run = [with_redis, in_fallback](Testbed& bed, Random& random) {
    if (in_fallback) {
      bed.redis->Kill();
      Linger(random, 300, 600);
    }
    bool struck = false;
    bed.Excusing(std::nullopt, [&] {
      bed.mysql().SetDiskFault(DiskFault::kHoldLog);
      Linger(random, 400, 1500);
      bed.mysql().Kill();
      if (with_redis) bed.redis->Kill();
      struck = bed.mysql().ClearDiskFault();
      if (with_redis) bed.redis->Restart();
      bed.mysql().Restart();
    });
    return struck;
  };
  if (!with_redis) return {name, kMysqlPart, run, std::nullopt, replication};
  return {name, kMysqlPart | kRedisPart, run, Topology::kSingle, replication};
}

enum class OldPrimary { kKilled, kRestarted, kRestartedFirst, kPaused, kLeftUp };

// The replica first misses some commits, which the primary may show but cannot acknowledge.
Fault FailingOver(const std::string& name, Replication replication, OldPrimary fate) {
  const auto run = [fate](Testbed& bed, Random& random) {
    MysqlServer& old = bed.mysql();
    bed.Excusing(std::nullopt, [&] {
      bed.servers.HoldReplication();
      Linger(random, 0, 900);
      if (fate == OldPrimary::kPaused) old.Pause();
      if (fate == OldPrimary::kKilled || fate == OldPrimary::kRestarted) old.Kill();
      if (fate == OldPrimary::kRestartedFirst) {
        bed.servers.CutReplication();
        old.Restart();
        Linger(random, 0, 3000);
      }
      bed.servers.Promote();
      bed.MoveAddress();
    });
    // Either way it comes back as a writable server with a history of its own.
    if (fate == OldPrimary::kPaused) old.Resume();
    if (fate == OldPrimary::kRestarted) old.Restart();
    return true;
  };
  return {name, kMysqlPart, run, std::nullopt, replication};
}

bool SwitchOver(Testbed& bed, Random& /*random*/) {
  bed.Excusing(std::nullopt, [&] {
    bed.servers.SwitchOver();
    bed.MoveAddress();
  });
  return true;
}

Fault LosingGroupPrimary(const std::string& name, bool killed) {
  const auto run = [killed](Testbed& bed, Random& random) {
    const int old = bed.servers.primary_index();
    bed.Excusing(std::nullopt, [&] {
      if (killed && random.Percent(50)) {
        bed.mysql().SetDiskFault(DiskFault::kHoldLog);
        Linger(random, 100, 600);
      }
      killed ? bed.mysql().Kill() : bed.mysql().Pause();
      bed.mysql().ClearDiskFault();
      bed.servers.AwaitElection();
      bed.MoveAddress();
    });
    if (!killed) {
      bed.servers.member(old).Resume();  // for a moment it takes itself for the primary
      Linger(random, 500, 1500);
    }
    // A change of members holds up the group's commits.
    bed.Excusing(std::nullopt, [&] { bed.servers.Rejoin(old); });
    return true;
  };
  return {name, kMysqlPart, run, std::nullopt, Replication::kGroup};
}

// The checker finds any of the copy's orders that reach the original.
bool ServeCopy(Testbed& bed, Random& random) {
  constexpr int kOrders = 30;
  const std::string copy = bed.mysql().CopyDatabase(bed.database);
  {
    const Daemon daemon({.redis = bed.redis->url(), .mysql = bed.mysql().Url(copy)});
    const Endpoint staging(daemon.address());
    const Level level = OpeningStock().lines.at(0).level;
    for (int i = 0; i < kOrders; ++i) {
      const std::string id = Text("staging-", i);
      for (const Request& request : {Request{Kind::kReceive, "for-" + id, {{level, 100}}},
                                     Request{Kind::kFreeze, id, {{level, 1}}}}) {
        const Call call = staging.Send({request}).at(0);
        if (call.outcome != Outcome::kDone) throw std::runtime_error(Text("on the copy: ", call));
      }
      Linger(random, 0, 40);
    }
    if (const auto differences = staging.Reconcile(); !differences.empty()) {
      throw std::runtime_error("on the copy: " + differences[0]);
    }
    const std::string strangers = Text(
        "SELECT COUNT(*) FROM inventory_log WHERE reference NOT LIKE '%staging-%' AND kind IN "
        "('freeze', 'receive') AND flow_id > (SELECT MIN(flow_id) FROM inventory_log WHERE "
        "reference = 'staging-0')");
    if (bed.mysql().QueryNumber(copy, strangers) > 0) {
      throw std::runtime_error("the copy has committed writes of its original");
    }
  }
  bed.mysql().Query("", "DROP DATABASE " + copy);
  return true;
}

// Writes need the flush only on the fallback, where another fault may send them.
bool BlockFlush(Testbed& bed, Random& random) {
  bool struck = false;
  bed.Excusing(std::nullopt, [&] {
    MysqlSession session(bed.mysql(), bed.database);
    session.Query("LOCK TABLES inventory_log READ");
    Linger(random, 1000, 6500);
    struck = !bed.Flushed();
    session.Query("UNLOCK TABLES");
  });
  return struck;
}

bool FillDisk(Testbed& bed, Random& random) {
  bool struck = false;
  bed.Excusing(std::nullopt, [&] {
    bed.mysql().SetDiskFault(DiskFault::kFull);
    std::ignore = Eventually([&] { return bed.mysql().DiskFaultStruck(); }, Duration(5000));
    const bool lasts = random.Percent(30);
    lasts ? Linger(random, 5000, 6000) : Linger(random, 1000, 3000);
    struck = bed.mysql().ClearDiskFault();
    if (lasts) bed.mysql().Restart();  // MariaDB gives up after 5 s
  });
  return struck;
}

}  // namespace

std::vector<Fault> PrimaryFaults() {
  using enum Replication;
  using enum OldPrimary;
  return {
      CrashingUnsynced("mysql-crash-unsynced", false, false),
      CrashingUnsynced("mysql-and-redis-crash-unsynced", true, false),
      CrashingUnsynced("mysql-crash-unsynced-in-fallback", true, true),
      CrashingUnsynced("mysql-crash-with-binary-log", true, false, kAfterCommit),
      FailingOver("failover", kAfterSync, kKilled),
      FailingOver("failover-after-commit", kAfterCommit, kRestarted),
      FailingOver("failover-after-restart", kAfterCommit, kRestartedFirst),
      FailingOver("failover-after-restart-unseen", kAfterSync, kRestartedFirst),
      FailingOver("failover-from-hung", kAfterCommit, kPaused),
      FailingOver("failover-unfenced", kAfterSync, kLeftUp),
      {"switchover", kMysqlPart, SwitchOver, std::nullopt, kAfterSync},
      {"copy-on-same-redis", kMysqlPart | kRedisPart, ServeCopy, Topology::kSingle, kNone},
      {"flush-blocked", kMysqlPart, BlockFlush},
      {"disk-full", kMysqlPart, FillDisk, std::nullopt, kNone},
      LosingGroupPrimary("group-primary-killed", /*killed=*/true),
      LosingGroupPrimary("group-primary-hung", /*killed=*/false),
      {"group-switchover", kMysqlPart, SwitchOver, std::nullopt, kGroup},
  };
}

}  // namespace inventoryd::test::faults
