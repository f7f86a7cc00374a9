#pragma once

#include <condition_variable>
#include <functional>
#include <string>
#include <vector>

#include "faults/random.h"
#include "faults/testbed.h"

namespace inventoryd::test::faults {

// What a fault handles. Two faults can overlap if they share none of these.
enum Part : unsigned {
  kRedisPart = 1,
  kMysqlPart = 2,
  kDaemonPart = 4,
  kRedisHooks = 8,
  kMysqlHooks = 16,
  kLayoutPart = 32,
};

struct Fault {
  std::string name;
  unsigned parts = 0;
  // Breaks something, waits, and mends it. Returns whether it saw the fault strike.
  std::function<bool(Testbed&, Random&)> run;
  std::optional<Topology> needs;           // unset: any will do
  std::optional<Replication> replication;  // likewise
};

std::vector<Fault> RedisFaults();
std::vector<Fault> ClusterFaults();
std::vector<Fault> MysqlFaults();
std::vector<Fault> PrimaryFaults();
std::vector<Fault> DaemonFaults();

// A point in a daemon's talk with a store.
struct Stage {
  Part hooks;  // kRedisHooks or kMysqlHooks
  Proxy::Direction direction;
  std::vector<std::string> request_has;
};
Stage ScriptStage(Proxy::Direction direction);
Stage JournalStage(Proxy::Direction direction);
Stage LockStage();  // the daemon has just been given the lock of a flush or a fallback

// Applies `action` to the first chunk of any daemon that reaches `stage`. A held chunk goes on when
// the trap is destroyed, if not before.
class Trap {
 public:
  Trap(Testbed& bed, const Stage& stage, Proxy::Action action);
  ~Trap();

  // The daemon that was caught; nothing if none came by for some seconds.
  std::optional<int> AwaitVictim();
  void Release();

 private:
  struct Catch {
    std::mutex mutex;
    std::condition_variable sprung;
    std::optional<int> victim;
    bool armed = true;
  };

  std::vector<Proxy*> links_;
  std::shared_ptr<Catch> catch_ = std::make_shared<Catch>();
};

// Lets the callers run into the fault for a random time.
void Linger(Random& random, int least_ms = 300, int most_ms = 1500);
// Sends one delivery, without a retry. The checker judges the answer.
Call Probe(Testbed& bed, int daemon);
// Runs `fault` and says whether it drove a unit off Redis.
bool Dislodges(Testbed& bed, const std::function<void()>& fault);

}  // namespace inventoryd::test::faults
