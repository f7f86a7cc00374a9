// Real Redis servers: TEST_REDIS_SERVER, or the distribution's.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/process.h"

namespace inventoryd::test {

// How the daemon's call of apply.lua begins on the wire. No other script has as many arguments.
inline constexpr char kApplyCommand[] = "*8\r\n$7\r\nEVALSHA";

struct RedisReply {
  enum class Type { kNil, kText, kInteger, kArray, kError };
  Type type = Type::kNil;
  std::string text;  // also a status or an error
  int64_t integer = 0;
  std::vector<RedisReply> elements;

  bool ok() const { return type != Type::kError; }
};

struct RedisOptions {
  Arguments arguments;   // such as {"--maxmemory", "1mb"}
  std::string password;  // of the default user
  std::string config;    // lines of the configuration file
};

// Saves nothing unless told to. After Command({"SAVE"}), each restart comes back from that
// snapshot.
class RedisServer : public Server {
 public:
  explicit RedisServer(RedisOptions options = {});

  // Kills the server if it is running, starts it on the same port, and waits until it answers.
  void Restart();
  std::string url() const;

  // Each uses a new connection, so any thread may call. An unreachable server is an error reply.
  RedisReply TryCommand(const Arguments& command) const;
  RedisReply Command(const Arguments& command) const;  // throws on an error reply

  // One field of INFO; empty if there is none.
  std::string Info(const std::string& field) const;
  // Makes this a replica and waits for its first copy.
  void Follow(const RedisServer& primary) const;

 private:
  RedisOptions options_;
};

// A Sentinel that watches `primary_port` under the name kName, with a quorum of one.
class RedisSentinel : public RedisServer {
 public:
  static constexpr char kName[] = "main";

  // `options.config` may add lines such as "sentinel auth-pass main PASSWORD".
  explicit RedisSentinel(int primary_port, RedisOptions options = {});

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it has a scheme of its own.
  std::string url() const;
  int PrimaryPort() const;
  // Waits until it knows a replica that it could promote.
  void AwaitReplica() const;
};

struct ClusterOptions {
  int primaries = 3;
  bool replicas = false;  // one for each primary
  Duration node_timeout = std::chrono::seconds(2);
  RedisOptions node;
};

// Nodes 0 to primaries - 1 start as primaries, with even shares of the slots; node primaries + i
// follows node i. The others go on serving when one is lost.
class RedisCluster {
 public:
  explicit RedisCluster(const ClusterOptions& options = {});

  int size() const { return static_cast<int>(nodes_.size()); }
  RedisServer& node(int index) { return *nodes_.at(index); }
  std::string url() const;  // lists every node
  // Waits until each running node knows all the others and calls the cluster healthy.
  void AwaitHealthy();

 private:
  std::vector<std::unique_ptr<RedisServer>> nodes_;
};

}  // namespace inventoryd::test
