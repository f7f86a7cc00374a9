// Faults of a single Redis, or of one with a Sentinel. None of them excuses a failed call.
#include "faults/fault.h"

namespace inventoryd::test::faults {
namespace {

using Snapshot = std::map<std::string, std::string>;

Snapshot Dump(const RedisServer& redis) {
  Snapshot snapshot;
  for (const RedisReply& key : redis.Command({"KEYS", "inventoryd:*"}).elements) {
    const RedisReply value = redis.Command({"DUMP", key.text});
    if (value.type == RedisReply::Type::kText) snapshot[key.text] = value.text;
  }
  return snapshot;
}

void Restore(const RedisServer& redis, const Snapshot& snapshot) {
  for (const auto& [key, value] : snapshot) redis.Command({"RESTORE", key, "0", value, "REPLACE"});
}

void KillRedis(Testbed& bed, Random& random) {
  bed.redis->Kill();
  Linger(random, 0, 1200);
  bed.redis->Restart();
}

void PauseRedis(Testbed& bed, Random& random) {
  bed.redis->Pause();
  Linger(random, 700, 1800);
  bed.redis->Resume();
}

void FlapRedis(Testbed& bed, Random& random) {
  for (int i = 0; i < 3; ++i) {
    KillRedis(bed, random);
    Linger(random, 200, 1500);
  }
}

void EmptyRedis(Testbed& bed, Random& /*random*/) { bed.redis->Command({"FLUSHALL"}); }

void RestartFromSnapshot(Testbed& bed, Random& random) {
  bed.redis->Command({"SAVE"});
  Linger(random, 100, 600);
  bed.redis->Restart();
}

// No connection breaks, so only the journal can give the rollback away.
void RollBackInPlace(Testbed& bed, Random& random) {
  const Snapshot snapshot = Dump(*bed.redis);
  for (int i = 0; i < 3; ++i) {
    Linger(random, 50, 500);
    Restore(*bed.redis, snapshot);
  }
}

void Starve(Testbed& bed, Random& random, const std::string& policy) {
  bed.redis->Command({"CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "1"});
  Linger(random);
  bed.redis->Command({"CONFIG", "SET", "maxmemory", "0"});
}

void Evict(Testbed& bed, Random& random) { Starve(bed, random, "allkeys-random"); }
void ExhaustMemory(Testbed& bed, Random& random) { Starve(bed, random, "noeviction"); }

// One daemon is sent to a copy that believes itself the primary.
void SplitBrain(Testbed& bed, Random& random) {
  Proxy& link = *random.Pick(bed.nodes).redis_link;
  bed.replica.emplace().Follow(*bed.redis);
  bed.replica->Command({"REPLICAOF", "NO", "ONE"});
  link.SetTarget(bed.replica->port());
  link.CutAll();
  Linger(random, 1000, 4500);  // sometimes long enough for both to begin a new epoch
  link.SetTarget(bed.redis->port());
  link.CutAll();
}

void CutOffTwoDaemons(Testbed& bed, Random& random) {
  const Node& spared = random.Pick(bed.nodes);
  for (Node& node : bed.nodes) node.redis_link->SetReachable(&node == &spared);
  Linger(random, 1000, 4000);
  for (Node& node : bed.nodes) node.redis_link->SetReachable(true);
}

// A password that the primary does not know keeps the replica from catching up.
void FailOver(Testbed& bed, Random& random, bool primary_lives) {
  bed.replica->Command({"CONFIG", "SET", "masterauth", "wrong"});
  bed.redis->Command({"CLIENT", "KILL", "TYPE", "replica"});
  Linger(random, 100, 400);
  if (primary_lives) {
    bed.sentinel->Command({"SENTINEL", "FAILOVER", RedisSentinel::kName});
  } else {
    bed.redis->Kill();
  }
  Await("the failover", [&] { return bed.sentinel->PrimaryPort() == bed.replica->port(); });
  if (!primary_lives) return;
  Linger(random);
  bed.redis->Follow(*bed.replica);
}

void FailOverFromDead(Testbed& bed, Random& random) { FailOver(bed, random, false); }
void FailOverFromLiving(Testbed& bed, Random& random) { FailOver(bed, random, true); }

bool FlushScripts(Testbed& bed, Random& random) {
  for (int i = 0; i < 5; ++i) {
    bed.redis->Command({"SCRIPT", "FLUSH"});
    Linger(random, 50, 300);
  }
  return !bed.redis->Info("errorstat_NOSCRIPT").empty();
}

Fault Dislodging(const std::string& name, void (*fault)(Testbed&, Random&),
                 Topology topology = Topology::kSingle) {
  const auto run = [fault](Testbed& bed, Random& random) {
    return Dislodges(bed, [&] { fault(bed, random); });
  };
  return {name, kRedisPart, run, topology};
}

Fault OnScript(const std::string& name, Proxy::Direction direction, Proxy::Action action) {
  const auto run = [direction, action](Testbed& bed, Random& random) {
    Trap trap(bed, ScriptStage(direction), action);
    const bool struck = trap.AwaitVictim().has_value();
    Linger(random, 200, 2000);
    return struck;
  };
  return {name, kRedisHooks, run, Topology::kSingle};
}

}  // namespace

std::vector<Fault> RedisFaults() {
  using enum Proxy::Action;
  using enum Proxy::Direction;
  return {
      Dislodging("redis-killed", KillRedis),
      Dislodging("redis-paused", PauseRedis),
      Dislodging("redis-flapping", FlapRedis),
      Dislodging("redis-emptied", EmptyRedis),
      Dislodging("redis-restarted-from-snapshot", RestartFromSnapshot),
      Dislodging("redis-rolled-back", RollBackInPlace),
      Dislodging("redis-evicting", Evict),
      Dislodging("redis-out-of-memory", ExhaustMemory),
      Dislodging("redis-two-primaries", SplitBrain),
      Dislodging("redis-reachable-from-one", CutOffTwoDaemons),
      Dislodging("sentinel-failover", FailOverFromDead, Topology::kSentinel),
      Dislodging("sentinel-failover-primary-lives", FailOverFromLiving, Topology::kSentinel),
      {"redis-scripts-flushed", kRedisPart, FlushScripts, Topology::kSingle},
      OnScript("script-delayed", kToServer, kHold),
      OnScript("script-reply-cut", kToClient, kCut),
      OnScript("script-reply-lost", kToClient, kDrop),
  };
}

}  // namespace inventoryd::test::faults
