#include "support/redis_server.h"

#include <hiredis/hiredis.h>

#include <csignal>
#include <stdexcept>

namespace inventoryd::test {
namespace {

constexpr int kSlots = 16384;

// Debian's redis-check-rdb is the whole server, and acts as one under the name redis-server.
std::string RedisProgram() {
  const std::string chosen = EnvironmentOr("TEST_REDIS_SERVER", "");
  return chosen.empty() ? FindProgram({"redis-server", "valkey-server", "redis-check-rdb"})
                        : chosen;
}

RedisReply ToReply(const redisReply& raw) {
  using enum RedisReply::Type;
  if (raw.type == REDIS_REPLY_NIL) return {};
  if (raw.type == REDIS_REPLY_INTEGER) return {.type = kInteger, .integer = raw.integer};
  if (raw.type != REDIS_REPLY_ARRAY) {
    return {.type = raw.type == REDIS_REPLY_ERROR ? kError : kText, .text = {raw.str, raw.len}};
  }
  RedisReply reply{.type = kArray};
  for (size_t i = 0; i < raw.elements; ++i) reply.elements.push_back(ToReply(*raw.element[i]));
  return reply;
}

RedisReply SendToRedis(redisContext& context, const Arguments& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  const std::unique_ptr<void, decltype(&freeReplyObject)> raw(
      redisCommandArgv(&context, static_cast<int>(words.size()), words.data(), sizes.data()),
      freeReplyObject);
  if (!raw) return {.type = RedisReply::Type::kError, .text = context.errstr};
  return ToReply(*static_cast<const redisReply*>(raw.get()));
}

// The value in a line "field:value".
std::string InfoField(const std::string& text, const std::string& field) {
  const size_t line = ("\n" + text).find("\n" + field + ":");
  if (line == std::string::npos) return "";
  const size_t start = line + field.size() + 1;
  return text.substr(start, text.find('\r', start) - start);
}

RedisOptions AsSentinel(int primary_port, RedisOptions options) {
  const std::string name = RedisSentinel::kName;
  options.config = "sentinel monitor " + name + " 127.0.0.1 " + std::to_string(primary_port) +
                   " 1\nsentinel down-after-milliseconds " + name +
                   " 1000\nsentinel failover-timeout " + name + " 3000\n" + options.config;
  options.arguments.emplace_back("--sentinel");
  return options;
}

}  // namespace

RedisServer::RedisServer(RedisOptions options) : options_(std::move(options)) {
  std::signal(SIGPIPE, SIG_IGN);  // hiredis does not guard its writes
  std::string config = "bind 127.0.0.1\nport " + std::to_string(port()) + "\ndir \"" +
                       dir().path().string() + "\"\nsave \"\"\nrepl-diskless-sync-delay 0\n";
  if (!options_.password.empty()) {
    config +=
        "requirepass \"" + options_.password + "\"\nmasterauth \"" + options_.password + "\"\n";
  }
  dir().Write("redis.conf", config + options_.config + "\n");
  Restart();
}

void RedisServer::Restart() {
  Arguments arguments = {"redis-server", dir().File("redis.conf")};
  arguments.insert(arguments.end(), options_.arguments.begin(), options_.arguments.end());
  Spawn(arguments, {.program = RedisProgram()});
  AwaitReady("Redis", [this] { return TryCommand({"PING"}).ok(); });
}

std::string RedisServer::url() const {
  return "redis://" + (options_.password.empty() ? "" : ":" + options_.password + "@") + address();
}

RedisReply RedisServer::TryCommand(const Arguments& command) const {
  constexpr timeval kTimeout{.tv_sec = 10};
  const std::unique_ptr<redisContext, decltype(&redisFree)> context(
      redisConnectWithTimeout("127.0.0.1", port(), kTimeout), redisFree);
  if (context->err != 0) return {.type = RedisReply::Type::kError, .text = context->errstr};
  redisSetTimeout(context.get(), kTimeout);
  if (!options_.password.empty()) {
    if (RedisReply reply = SendToRedis(*context, {"AUTH", options_.password}); !reply.ok()) {
      return reply;
    }
  }
  return SendToRedis(*context, command);
}

RedisReply RedisServer::Command(const Arguments& command) const {
  RedisReply reply = TryCommand(command);
  if (!reply.ok()) throw std::runtime_error("Redis " + command.at(0) + ": " + reply.text);
  return reply;
}

std::string RedisServer::Info(const std::string& field) const {
  return InfoField(TryCommand({"INFO", "everything"}).text, field);
}

void RedisServer::Follow(const RedisServer& primary) const {
  Command({"REPLICAOF", "127.0.0.1", std::to_string(primary.port())});
  Await("a replica's first copy", [this] { return Info("master_link_status") == "up"; });
}

RedisSentinel::RedisSentinel(int primary_port, RedisOptions options)
    : RedisServer(AsSentinel(primary_port, std::move(options))) {}

std::string RedisSentinel::url() const { return "redis+sentinel://" + address() + "/" + kName; }

int RedisSentinel::PrimaryPort() const {
  return std::stoi(Command({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", kName}).elements.at(1).text);
}

void RedisSentinel::AwaitReplica() const {
  Await("Sentinel to see a replica", [this] {
    for (const RedisReply& replica : Command({"SENTINEL", "REPLICAS", kName}).elements) {
      std::map<std::string, std::string> fields;
      for (size_t i = 0; i + 1 < replica.elements.size(); i += 2) {
        fields[replica.elements[i].text] = replica.elements[i + 1].text;
      }
      if (fields["flags"] == "slave" && fields["master-link-status"] == "ok") return true;
    }
    return false;
  });
}

RedisCluster::RedisCluster(const ClusterOptions& options) {
  std::vector<std::string> bus_ports;
  for (int i = 0; i < options.primaries * (options.replicas ? 2 : 1); ++i) {
    bus_ports.push_back(std::to_string(FreePort()));
    RedisOptions settings = options.node;
    settings.config = "cluster-enabled yes\ncluster-require-full-coverage no\ncluster-port " +
                      bus_ports.back() + "\ncluster-node-timeout " +
                      std::to_string(options.node_timeout.count()) + "\n" + settings.config;
    nodes_.push_back(std::make_unique<RedisServer>(settings));
    node(i).Command({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(i + 1)});
    if (i < options.primaries) {
      node(i).Command({"CLUSTER", "ADDSLOTSRANGE", std::to_string(kSlots * i / options.primaries),
                       std::to_string(kSlots * (i + 1) / options.primaries - 1)});
    }
    for (int other = 0; other < i; ++other) {
      node(i).Command(
          {"CLUSTER", "MEET", "127.0.0.1", std::to_string(node(other).port()), bus_ports[other]});
    }
  }
  AwaitHealthy();
  for (int i = options.primaries; i < size(); ++i) {
    const std::string primary = node(i - options.primaries).Command({"CLUSTER", "MYID"}).text;
    Await("a replica to join",
          [&] { return node(i).TryCommand({"CLUSTER", "REPLICATE", primary}).ok(); });
  }
  for (int i = options.primaries; i < size(); ++i) {
    Await("a replica's first copy", [&] { return node(i).Info("master_link_status") == "up"; });
  }
}

std::string RedisCluster::url() const {
  std::string url = nodes_[0]->url();
  for (int i = 1; i < size(); ++i) url += "," + nodes_[i]->address();
  return url;
}

void RedisCluster::AwaitHealthy() {
  for (const auto& server : nodes_) {
    if (!server->Running()) continue;
    Await("a healthy cluster", [&] {
      const std::string info = server->Command({"CLUSTER", "INFO"}).text;
      return InfoField(info, "cluster_state") == "ok" &&
             InfoField(info, "cluster_slots_assigned") == std::to_string(kSlots) &&
             InfoField(info, "cluster_known_nodes") == std::to_string(size());
    });
  }
}

}  // namespace inventoryd::test
