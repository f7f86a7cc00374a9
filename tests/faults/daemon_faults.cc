// While one daemon is dead or stalled, the other two have no excuse.
#include <stdexcept>

#include "faults/fault.h"

namespace inventoryd::test::faults {
namespace {

enum class Blow { kKill, kPause };

// `meanwhile` runs once the daemon is down.
void Strike(Testbed& bed, Random& random, int victim, Blow blow,
            const std::function<void()>& meanwhile = {}) {
  Daemon& daemon = *bed.nodes[victim].daemon;
  bed.Excusing(victim, [&] {
    blow == Blow::kKill ? daemon.Kill() : daemon.Pause();
    bed.Note(Text("daemon ", victim, blow == Blow::kKill ? " killed" : " paused"));
    if (meanwhile) meanwhile();
    Linger(random, 200, 1000);
    Probe(bed, (victim + 1) % kDaemons);  // the others must get on before it returns
    blow == Blow::kKill ? daemon.Restart() : daemon.Resume();
  });
}

bool StrikeAt(Testbed& bed, Random& random, const Stage& stage, Blow blow) {
  Trap trap(bed, stage, Proxy::Action::kHold);
  const std::optional<int> victim = trap.AwaitVictim();
  if (!victim) return false;
  Strike(bed, random, *victim, blow, [&] {
    // A request that was under way arrives late, after the others have moved on.
    if (stage.direction == Proxy::Direction::kToServer) Linger(random, 0, 1000);
    trap.Release();
  });
  return true;
}

Fault AtStage(const std::string& name, const Stage& stage, Blow blow) {
  Fault fault{name, kDaemonPart | stage.hooks, [stage, blow](Testbed& bed, Random& random) {
                return StrikeAt(bed, random, stage, blow);
              }};
  if (stage.hooks == kRedisHooks) fault.needs = Topology::kSingle;
  return fault;
}

// The lock is that of the seal's flush, or of a later write on MySQL.
Fault InFallback(const std::string& name, Blow blow) {
  const auto run = [blow](Testbed& bed, Random& random) {
    bed.redis->Kill();
    if (random.Percent(70)) Linger(random, 200, 500);
    const bool struck = StrikeAt(bed, random, LockStage(), blow);
    bed.redis->Restart();
    return struck;
  };
  return {name, kDaemonPart | kRedisPart | kMysqlHooks, run, Topology::kSingle};
}

// What the script did is in neither store when both die.
bool KillWithRedis(Testbed& bed, Random& random) {
  Trap trap(bed, ScriptStage(Proxy::Direction::kToClient), Proxy::Action::kHold);
  const std::optional<int> victim = trap.AwaitVictim();
  if (!victim) return false;
  bed.redis->Kill();
  Strike(bed, random, *victim, Blow::kKill);
  bed.redis->Restart();
  return true;
}

bool KillAll(Testbed& bed, Random& /*random*/) {
  bed.Excusing(std::nullopt, [&] {
    for (Node& node : bed.nodes) node.daemon->Kill();
    for (Node& node : bed.nodes) node.daemon->Restart();
  });
  return true;
}

bool Terminate(Testbed& bed, Random& random) {
  const int victim = random.Between(0, kDaemons - 1);
  Daemon& daemon = *bed.nodes[victim].daemon;
  bed.Excusing(victim, [&] {
    if (const int code = daemon.Stop(); code != 0) {
      throw std::runtime_error(Text("daemon ", victim, " answered SIGTERM with exit code ", code));
    }
    daemon.Restart();
  });
  return true;
}

// The log's times show whether the shift took.
Fault ShiftingClock(const std::string& name, std::chrono::seconds shift) {
  const auto run = [shift](Testbed& bed, Random& random) {
    const int victim = random.Between(0, kDaemons - 1);
    Daemon& daemon = *bed.nodes[victim].daemon;
    daemon.options().environment = {
        {"LD_PRELOAD", SHIFTED_CLOCK_LIBRARY},
        {"CLOCK_SHIFT_SECONDS", Text(shift.count())},
        {"ASAN_OPTIONS", EnvironmentOr("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}};
    const std::string hour_before = WallTime("%FT%H", shift);
    bed.Excusing(victim, [&] { daemon.Restart(); });
    const std::string hour_after = WallTime("%FT%H", shift);
    Linger(random, 2000, 3000);  // long enough for holds that it made to expire
    const std::string log = daemon.Log();
    return log.find(hour_before) != std::string::npos || log.find(hour_after) != std::string::npos;
  };
  return {name, kDaemonPart, run};
}

}  // namespace

std::vector<Fault> DaemonFaults() {
  using enum Proxy::Direction;
  std::vector<Fault> faults = {
      {"daemon-and-redis-killed", kDaemonPart | kRedisPart | kRedisHooks, KillWithRedis,
       Topology::kSingle},
      {"daemons-all-killed", kDaemonPart, KillAll},
      {"daemon-terminated", kDaemonPart, Terminate},
      ShiftingClock("daemon-clock-ahead", std::chrono::hours(1)),
      ShiftingClock("daemon-clock-behind", std::chrono::hours(-1)),
  };
  const std::map<std::string, Stage> stages = {{"before-script", ScriptStage(kToServer)},
                                               {"after-script", ScriptStage(kToClient)},
                                               {"before-commit", JournalStage(kToServer)},
                                               {"after-commit", JournalStage(kToClient)},
                                               {"in-flush", LockStage()}};
  for (const Blow blow : {Blow::kKill, Blow::kPause}) {
    const std::string prefix = blow == Blow::kKill ? "daemon-killed-" : "daemon-paused-";
    for (const auto& [name, stage] : stages) faults.push_back(AtStage(prefix + name, stage, blow));
    faults.push_back(InFallback(prefix + "in-fallback", blow));
  }
  return faults;
}

}  // namespace inventoryd::test::faults
