// Gets a command to the server that has its key. hiredis knows neither Sentinel nor Cluster.
#pragma once

#include <mutex>
#include <optional>

#include "redis/connection.h"

namespace inventoryd {

// What all of a daemon's connections share. Thread-safe.
class RedisSite {
 public:
  explicit RedisSite(RedisSettings settings);

  const RedisSettings& settings() const { return settings_; }
  const RedisTls& tls() const { return tls_; }
  // Where to start asking: the configured servers, and the Cluster nodes learnt since.
  std::vector<Endpoint> Seeds() const;
  void Learn(const Endpoint& node);
  // Makes it the last to be asked.
  void Demote(const Endpoint& node);

 private:
  const RedisSettings settings_;
  const RedisTls tls_;
  mutable std::mutex mutex_;
  std::vector<Endpoint> seeds_;
};

// For one key and one thread. It sends a command again only if the server says that it did not run.
class RedisRouter {
 public:
  explicit RedisRouter(std::shared_ptr<RedisSite> site) : site_(std::move(site)) {}

  // `script` is the source behind an EVALSHA, whose digest is filled in as the second argument.
  RedisReply Run(std::vector<std::string_view>& command, std::string_view script = {});
  void Disconnect() { connection_.reset(); }
  const std::string& node() const { return node_; }

 private:
  RedisReply Route(std::vector<std::string_view>& command, std::string_view script);
  RedisConnection Connect(const Endpoint& node) const;
  RedisConnection ConnectToPrimary(const Endpoint& sentinel) const;
  RedisConnection ConnectToAny();
  void LearnCluster(RedisConnection& connection) const;

  std::shared_ptr<RedisSite> site_;
  std::optional<RedisConnection> connection_;
  Endpoint seed_;  // The one that led to the connection.
  Steady::time_point last_used_;
  std::string node_;
  ViewMap<std::string> digests_;
};

}  // namespace inventoryd
