#pragma once

#include <optional>
#include <string>

#include "support/client.h"
#include "support/daemon.h"
#include "support/mysql_server.h"
#include "support/proxy.h"
#include "support/redis_server.h"

namespace inventoryd::test {

// One server for the whole process, started on first use. Do not kill or pause it.
MysqlServer& SharedMysql();

struct StackOptions {
  enum class Redis { kServer, kCluster, kUnreachable };
  Redis redis = Redis::kServer;
  int units = 1;
  Arguments flags;
  bool proxied = false;          // puts a proxy before MySQL, and one before a single Redis
  MysqlServer* mysql = nullptr;  // must outlive the stack; null: SharedMysql()
};

// A daemon that is ready, on a new database and a Redis of its own.
class Stack {
 public:
  explicit Stack(const StackOptions& options = {});

  Daemon& daemon() { return daemon_.value(); }
  Client& client() { return daemon().client(); }
  bool has_redis() const { return redis_ || cluster_; }
  // These throw if the options left that part out.
  RedisServer& redis() { return redis_.value(); }
  RedisCluster& cluster() { return cluster_.value(); }
  Proxy& redis_proxy() { return redis_proxy_.value(); }
  Proxy& mysql_proxy() { return mysql_proxy_.value(); }

  Rows Query(const std::string& sql) const { return mysql_.Query(database_, sql); }
  std::string LogTail();  // the daemon's
  // Waits for Redis mode if there is a Redis, and for MySQL mode if not.
  void AwaitUsualMode();
  // For another daemon on the same stores, with no proxy between.
  const DaemonOptions& direct() const { return direct_; }

 private:
  MysqlServer& mysql_;
  std::string database_;
  DaemonOptions direct_;
  std::optional<RedisServer> redis_;
  std::optional<RedisCluster> cluster_;
  std::optional<Proxy> redis_proxy_;
  std::optional<Proxy> mysql_proxy_;
  std::optional<Daemon> daemon_;
};

}  // namespace inventoryd::test
