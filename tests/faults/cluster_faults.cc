// Faults of a Redis Cluster, and the operations that concern all units at once.
#include <future>

#include "faults/fault.h"
#include "faults/workload.h"

namespace inventoryd::test::faults {
namespace {

constexpr int kPrimaries = 3;

RedisServer& AnyPrimary(Testbed& bed, Random& random) {
  return bed.cluster->node(random.Between(0, kPrimaries - 1));
}

bool KillNode(Testbed& bed, Random& random) {
  RedisServer& node = AnyPrimary(bed, random);
  return Dislodges(bed, [&] {
    if (random.Percent(50)) node.Command({"SAVE"});
    Linger(random, 100, 300);
    node.Kill();
    Linger(random);
    node.Restart();
  });
}

bool PauseNode(Testbed& bed, Random& random) {
  RedisServer& node = AnyPrimary(bed, random);
  return Dislodges(bed, [&] {
    node.Pause();
    Linger(random, 700, 2500);
    node.Resume();
  });
}

// The node stays dead, so its units can return to Redis only on its replica.
bool LoseNode(Testbed& bed, Random& random) {
  const int primary = random.Between(0, kPrimaries - 1);
  RedisServer& replica = bed.cluster->node(kPrimaries + primary);
  return Dislodges(bed, [&] {
    replica.Command({"CONFIG", "SET", "masterauth", "wrong"});
    bed.cluster->node(primary).Command({"CLIENT", "KILL", "TYPE", "replica"});
    Linger(random, 100, 300);
    bed.cluster->node(primary).Kill();
    Await("the replica to take over", [&] { return replica.Info("role") == "master"; });
  });
}

// Key by key, as redis-cli does it, with time for the daemons to meet ASK and MOVED.
bool MigrateSlots(Testbed& bed, Random& random) {
  bool moved = false;
  for (int round = 0; round < 3; ++round) {
    const int from = random.Between(0, kPrimaries - 1);
    RedisServer& source = bed.cluster->node(from);
    RedisServer& target = bed.cluster->node((from + random.Between(1, 2)) % kPrimaries);
    const std::vector<RedisReply> keys = source.Command({"KEYS", "inventoryd:*"}).elements;
    if (keys.empty()) continue;
    const std::string slot =
        Text(source.Command({"CLUSTER", "KEYSLOT", random.Pick(keys).text}).integer);
    const std::string target_id = target.Command({"CLUSTER", "MYID"}).text;
    target.Command(
        {"CLUSTER", "SETSLOT", slot, "IMPORTING", source.Command({"CLUSTER", "MYID"}).text});
    source.Command({"CLUSTER", "SETSLOT", slot, "MIGRATING", target_id});
    Linger(random, 0, 200);
    for (const RedisReply& key :
         source.Command({"CLUSTER", "GETKEYSINSLOT", slot, "100"}).elements) {
      source.Command({"MIGRATE", "127.0.0.1", Text(target.port()), key.text, "0", "5000"});
      moved = true;
    }
    Linger(random, 100, 500);
    target.Command({"CLUSTER", "SETSLOT", slot, "NODE", target_id});
    for (int i = 0; i < kPrimaries; ++i) {
      bed.cluster->node(i).Command({"CLUSTER", "SETSLOT", slot, "NODE", target_id});
    }
  }
  return moved;
}

int OtherUnitCount(Random& random) { return random.Pick(std::array{1, 2, 3, 5, 12}); }

bool ChangeUnits(Testbed& bed, Random& random) {
  const int units = OtherUnitCount(random);
  bed.SetUnits(units);
  const bool changed = std::ssize(bed.Units()) == units;
  Linger(random);
  bed.SetUnits(8);
  return changed;
}

// Nobody repeats the call: the others must finish or undo it by themselves.
bool KillDuringSetUnits(Testbed& bed, Random& random) {
  bool interrupted = false;
  for (int attempt = 0; attempt < 5 && !interrupted; ++attempt) {
    const int victim = random.Between(0, kDaemons - 1);
    Node& node = bed.nodes[victim];
    // Some of its requests to MySQL pass, and the next one is its last.
    const auto countdown = std::make_shared<std::atomic<int>>(random.Between(1, 60 >> attempt));
    for (Proxy& link : node.mysql_links) {
      link.SetHook([countdown](const Proxy::Chunk& chunk) {
        const bool last = chunk.direction == Proxy::Direction::kToServer && --*countdown <= 0;
        return last ? Proxy::Action::kHold : Proxy::Action::kPass;
      });
    }
    bed.Excusing(victim, [&] {
      auto call = std::async(std::launch::async, [&node, units = OtherUnitCount(random)] {
        return node.endpoint->SetUnits(units);
      });
      Await("the daemon to use MySQL", [&] { return *countdown <= 0; });
      node.daemon->Kill();
      interrupted = !call.get();
      for (Proxy& link : node.mysql_links) {
        link.SetHook(nullptr);
        link.Release();
      }
      Probe(bed, (victim + 1) % kDaemons);
      node.daemon->Restart();
    });
  }
  return interrupted;
}

bool WriteAcrossUnits(Testbed& bed, Random& random) {
  bool done = false;
  for (int i = 0; i < 6; ++i) {
    const Request write = SpanningWrite(random, Text("spanning", i));
    done |= bed.Send(i % kDaemons, {write})[0].outcome == Outcome::kDone;
    Linger(random, 50, 500);
  }
  return done;
}

}  // namespace

std::vector<Fault> ClusterFaults() {
  return {
      {"node-killed", kRedisPart, KillNode, Topology::kCluster},
      {"node-paused", kRedisPart, PauseNode, Topology::kCluster},
      {"node-lost-to-lagging-replica", kRedisPart, LoseNode, Topology::kClusterWithReplicas},
      {"slots-migrated", kRedisPart, MigrateSlots, Topology::kCluster},
      {"units-changed", kLayoutPart, ChangeUnits},
      {"daemon-killed-in-set-units", kLayoutPart | kDaemonPart | kMysqlHooks, KillDuringSetUnits},
      {"counts-across-units", kLayoutPart, WriteAcrossUnits},
  };
}

}  // namespace inventoryd::test::faults
