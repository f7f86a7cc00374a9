// The daemon's settings, from flags, variables and a file. config/inventoryd.toml explains them.
#pragma once

#include "mysql/open.h"
#include "redis/redis.h"
#include "rpc/server.h"
#include "workers/reconciler.h"

namespace inventoryd {

struct Settings {
  ServerSettings server;
  RedisSettings redis;
  MysqlSettings mysql;
  Engine::Options engine;
  Reconciler::Options reconciler;
  int archive_after_days = 0;
  std::optional<Endpoint> metrics_listen;
  std::string log_level = "info";
  std::string log_format = "text";
  bool only_check = false;
};

// Connects to nothing. Empty after printing the help or the version. Throws SetupError, which names
// the setting and never quotes a secret.
std::optional<Settings> ReadSettings(std::span<char* const> arguments);

}  // namespace inventoryd
