#include "faults/testbed.h"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iomanip>

namespace inventoryd::test::faults {
namespace {

// A daemon that serves again may still find one more of its MySQL connections dead.
constexpr Time kAftermath = std::chrono::seconds(1);

bool AllUnits(const std::vector<UnitState>& units, bool (*holds)(const UnitState&)) {
  return !units.empty() && std::ranges::all_of(units, holds);
}

}  // namespace

std::string WallTime(const char* format, std::chrono::seconds shift) {
  const std::time_t wall = std::time(nullptr) + shift.count();
  std::tm parts{};
  gmtime_r(&wall, &parts);
  return Text(std::put_time(&parts, format));
}

Testbed::Testbed(ReplicaSet& mysql_servers, Topology topology, bool one_address)
    : servers(mysql_servers), database(mysql().CreateDatabase()), one_address_(one_address) {
  if (topology == Topology::kSingle || topology == Topology::kSentinel) {
    redis.emplace();
  } else {
    cluster.emplace(ClusterOptions{.replicas = topology == Topology::kClusterWithReplicas});
  }
  if (topology == Topology::kSentinel) {
    replica.emplace().Follow(*redis);
    sentinel.emplace(redis->port()).AwaitReplica();
  }
}

std::string Testbed::RedisUrl(const Node& node) const {
  if (cluster) return cluster->url();
  return sentinel ? sentinel->url() : "redis://" + node.redis_link->address();
}

void Testbed::StartDaemons() {
  for (Node& node : nodes) {
    if (redis && !sentinel) node.redis_link = std::make_unique<Proxy>(redis->port());
    std::vector<int> ports;
    for (int i = 0; i < servers.size(); ++i) {
      if (one_address_ && i != servers.primary_index()) continue;
      ports.push_back(node.mysql_links.emplace_back(servers.member(i).port()).port());
    }
    node.daemon = std::make_unique<Daemon>(DaemonOptions{
        .redis = RedisUrl(node),
        .mysql = MysqlServer::Url(database, ports),
        .flags = {"--outage-grace-seconds", "1", "--id-filter-mb", "1", "--flush-connections", "2"},
        .await_healthy = false});
    node.endpoint = std::make_unique<Endpoint>(node.daemon->address());
  }
  for (Node& node : nodes) {
    node.daemon->AwaitHealthy();
    Await("a new daemon to serve", [&] { return node.endpoint->Serves(); });
  }
}

void Testbed::MoveAddress() {
  Note(Text("the primary is member ", servers.primary_index()));
  if (!one_address_) return;
  for (Node& node : nodes) node.mysql_links.front().SetTarget(mysql().port());
}

void Testbed::SaveLogs(const std::filesystem::path& folder) const {
  const auto save = [&](const std::string& name, const Server& server) {
    std::ofstream(folder / (name + ".log")) << server.Log();
  };
  for (int i = 0; i < kDaemons; ++i) {
    if (nodes[i].daemon) save(Text("daemon", i), *nodes[i].daemon);
  }
  for (int i = 0; i < servers.size(); ++i) save(Text("mysql", i), servers.member(i));
  if (redis) save("redis", *redis);
  if (replica) save("replica", *replica);
  if (sentinel) save("sentinel", *sentinel);
}

Time Testbed::Now() const {
  return std::chrono::duration_cast<Time>(std::chrono::steady_clock::now() - began_);
}

std::vector<Call> Testbed::Send(int daemon, const std::vector<Request>& requests, bool impatient) {
  const Time start = Now();
  std::vector<Call> calls = nodes.at(daemon).endpoint->Send(requests, impatient);
  const Time end = Now();
  for (Call& call : calls) {
    call.start = start;
    call.end = end;
    call.daemon = daemon;
  }
  const std::lock_guard lock(mutex_);
  history_.calls.insert(history_.calls.end(), calls.begin(), calls.end());
  return calls;
}

void Testbed::Note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  history_.events.push_back({Now(), text + WallTime(" (%T UTC)")});
}

void Testbed::Excusing(std::optional<int> daemon, const std::function<void()>& fault) {
  const size_t excuse = WithHistory([&](History& history) {
    history.excuses.push_back({Now(), kNever, daemon});
    return history.excuses.size() - 1;
  });
  fault();
  for (int i = 0; i < kDaemons; ++i) {
    if (daemon.value_or(i) != i) continue;
    Await(Text("daemon ", i, " to serve again"), [&] { return nodes[i].endpoint->Serves(); });
  }
  WithHistory([&](History& history) { history.excuses[excuse].end = Now() + kAftermath; });
}

void Testbed::SetUnits(int units) {
  WithHistory([&](History& history) { history.single_unit = history.single_unit && units == 1; });
  int attempt = 0;
  Await("SetUnits", [&] { return nodes[attempt++ % kDaemons].endpoint->SetUnits(units); });
}

std::vector<UnitState> Testbed::Units() const {
  for (const Node& node : nodes) {
    if (std::vector<UnitState> units = node.endpoint->Units(); !units.empty()) return units;
  }
  return {};
}

bool Testbed::OnRedis() const {
  return AllUnits(Units(), [](const UnitState& unit) { return unit.on_redis; });
}

bool Testbed::Flushed() const {
  return AllUnits(Units(), [](const UnitState& unit) { return unit.unflushed_flows == 0; });
}

}  // namespace inventoryd::test::faults
