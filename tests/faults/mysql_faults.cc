#include <future>

#include "faults/fault.h"

namespace inventoryd::test::faults {
namespace {

// With `probing`, the outage lasts until every daemon has answered a write, so a daemon cannot pass
// by waiting for MySQL to return.
void KeepDown(Testbed& bed, Random& random, bool probing) {
  const Time start = bed.Now();
  std::vector<std::future<Call>> probes;
  for (int daemon = 0; probing && daemon < kDaemons; ++daemon) {
    probes.push_back(std::async(std::launch::async, Probe, std::ref(bed), daemon));
  }
  Linger(random);
  probes.clear();
  bed.WithHistory([&](History& history) { history.outages.push_back({start, bed.Now()}); });
}

bool KillMysql(Testbed& bed, Random& random) {
  bed.Excusing(std::nullopt, [&] {
    bed.mysql().Kill();
    KeepDown(bed, random, /*probing=*/true);
    bed.mysql().Restart();
  });
  return true;
}

Fault PausingMysql(const std::string& name, bool probing) {
  const auto run = [probing](Testbed& bed, Random& random) {
    bed.Excusing(std::nullopt, [&] {
      bed.mysql().Pause();
      KeepDown(bed, random, probing);
      bed.mysql().Resume();
    });
    return true;
  };
  return {name, kMysqlPart, run, std::nullopt, Replication::kNone};
}

// Only the daemon whose link fails is excused, from before the trap was set.
Fault OnCommit(const std::string& name, const Stage& stage, Proxy::Action action, int times) {
  const auto run = [stage, action, times](Testbed& bed, Random& random) {
    bool struck = false;
    for (int i = 0; i < times; ++i) {
      const Time armed = bed.Now();
      Trap trap(bed, stage, action);
      const std::optional<int> victim = trap.AwaitVictim();
      if (!victim) break;
      struck = true;
      bed.WithHistory(
          [&](History& history) { history.excuses.push_back({armed, bed.Now(), victim}); });
      bed.Excusing(victim, [&] {
        Linger(random, 100, 1500 / times);
        trap.Release();
      });
    }
    return struck;
  };
  return {name, kMysqlHooks, run};
}

}  // namespace

std::vector<Fault> MysqlFaults() {
  using enum Proxy::Action;
  using enum Proxy::Direction;
  const Stage flush_committed = {kMysqlHooks, kToClient, {"UPDATE flush_state SET", "COMMIT"}};
  return {
      {"mysql-killed", kMysqlPart, KillMysql, std::nullopt, Replication::kNone},
      PausingMysql("mysql-paused", /*probing=*/false),
      PausingMysql("mysql-paused-long", /*probing=*/true),
      OnCommit("commit-reply-cut", JournalStage(kToClient), kCut, 5),
      OnCommit("commit-reply-delayed", JournalStage(kToClient), kHold, 1),
      OnCommit("commit-cut", JournalStage(kToServer), kCut, 5),
      // The server runs the transaction for a client that has gone.
      OnCommit("commit-orphaned", JournalStage(kToServer), kPassThenCut, 10),
      OnCommit("flush-reply-cut", flush_committed, kCut, 3),
  };
}

}  // namespace inventoryd::test::faults
