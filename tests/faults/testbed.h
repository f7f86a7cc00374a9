#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "faults/endpoint.h"
#include "faults/history.h"
#include "support/daemon.h"
#include "support/redis_server.h"
#include "support/replica_set.h"

namespace inventoryd::test::faults {

inline constexpr int kDaemons = 3;

std::string WallTime(const char* format, std::chrono::seconds shift = {});  // in UTC

enum class Topology { kSingle, kSentinel, kCluster, kClusterWithReplicas };

// A daemon with its own links to the stores. Only a single Redis is reached through `redis_link`.
struct Node {
  std::unique_ptr<Proxy> redis_link;
  std::deque<Proxy> mysql_links;  // one for each address in its URL
  std::unique_ptr<Daemon> daemon;
  std::unique_ptr<Endpoint> endpoint;
};

// One schedule's servers, on a new database, and the history of what was done to them. The methods
// are thread-safe; each server belongs to one fault at a time.
class Testbed {
 public:
  // With `one_address`, the daemons know a single address, which moves to each new primary.
  Testbed(ReplicaSet& mysql_servers, Topology topology, bool one_address = false);

  // Starts all daemons at once on the empty database, and waits until they serve.
  void StartDaemons();
  void SaveLogs(const std::filesystem::path& folder) const;

  Time Now() const;
  // Makes a call and records it.
  std::vector<Call> Send(int daemon, const std::vector<Request>& requests, bool impatient = false);
  void Note(const std::string& text);
  template <typename Edit>
  auto WithHistory(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    return edit(history_);
  }

  // Runs `fault`, and excuses the failures of one daemon, or all, until they serve again.
  void Excusing(std::optional<int> daemon, const std::function<void()>& fault);
  void SetUnits(int units);              // repeats the call until it succeeds
  std::vector<UnitState> Units() const;  // from the first daemon that knows
  bool OnRedis() const;
  bool Flushed() const;

  MysqlServer& mysql() const { return servers.primary(); }
  // After a change of primary. Connections to the old one stay as they are.
  void MoveAddress();

  ReplicaSet& servers;
  const std::string database;
  std::optional<RedisServer> redis;
  std::optional<RedisServer> replica;
  std::optional<RedisSentinel> sentinel;
  std::optional<RedisCluster> cluster;
  std::array<Node, kDaemons> nodes;

 private:
  std::string RedisUrl(const Node& node) const;

  const bool one_address_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  History history_;
};

}  // namespace inventoryd::test::faults
