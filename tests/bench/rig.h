// Daemons on a fresh database and a fresh Redis, with the ledger of what they were told.
#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <optional>

#include "bench/bench.h"
#include "bench/ledger.h"
#include "bench/meter.h"
#include "support/client.h"
#include "support/daemon.h"
#include "support/redis_server.h"

namespace inventoryd::bench {

namespace api = ::inventory::v1;

struct RigOptions {
  int daemons = 1;
  std::optional<int> units;  // unset: as the settings say
  std::optional<bool> cluster;
  bool without_redis = false;
  bool tokens_and_metrics = false;
  bool other_daemon = false;            // the one that the settings name
  test::ReplicaSet* servers = nullptr;  // instead of the benchmark's own
};

// A database that is dropped with this object.
class Database {
 public:
  explicit Database(test::ReplicaSet& servers)
      : servers_(servers), name_(servers.primary().CreateDatabase()) {}
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const std::string& name() const { return name_; }

 private:
  test::ReplicaSet& servers_;
  std::string name_;
};

class Rig {
 public:
  explicit Rig(Bench& bench, const RigOptions& options = {});
  ~Rig();

  // Receives each account's available stock into each of `levels` (a ReceiveLine in text format),
  // and waits for the flush. The result stays valid.
  Accounts Stock(std::vector<Account> accounts, const std::vector<std::string>& levels = {""});
  Accounts StockOne(int64_t available = kAmple);

  // Both start with no backlog. The first ends at the last answer; the second once the tables
  // hold every write.
  Measurement Burst(Traffic& traffic, const Pace& pace);
  Measurement Sustain(Traffic& traffic, const Pace& pace);

  // Throws unless the API, the tables and the sum of the flows all agree with the ledger.
  void Audit();

  void AwaitFlushed();
  void AwaitRedis();
  Processes processes();
  const Endpoints& endpoints() const { return endpoints_; }
  test::Daemon& daemon() { return daemons_.front(); }
  test::Client& client() { return daemon().client(); }
  test::RedisServer& redis() { return *redis_nodes_.front(); }
  test::MysqlSession OpenSession() const { return {servers_.primary(), database_.name()}; }
  test::Rows Query(const std::string& sql) const {
    return servers_.primary().Query(database_.name(), sql);
  }

 private:
  std::string StartRedis(bool cluster);

  test::ReplicaSet& servers_;
  Database database_;
  test::TempDir files_;
  std::optional<test::RedisServer> single_redis_;
  std::optional<test::RedisCluster> cluster_;
  std::vector<test::RedisServer*> redis_nodes_;
  std::deque<test::Daemon> daemons_;
  Endpoints endpoints_;
  std::deque<std::vector<Account>> ledger_;
  int stockings_ = 0;
};

inline constexpr double kBystanderCallsPerSecond = 1000;

// Drives traffic on a thread of its own, while the caller does something else.
class BackgroundLoad {
 public:
  BackgroundLoad(const Endpoints& endpoints, Traffic& traffic, double calls_per_second);
  ~BackgroundLoad() { stop_ = true; }

  Measurement Finish();

 private:
  std::atomic<bool> stop_ = false;
  std::future<Load> load_;
};

// The time that `work` takes.
Seconds Time(const std::function<void()>& work);

}  // namespace inventoryd::bench
