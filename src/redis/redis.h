// The live store on Redis: one server, Sentinel or Cluster.
#pragma once

#include "store/address.h"
#include "store/live_store.h"

namespace inventoryd {

struct RedisSettings {
  std::vector<Endpoint> endpoints;
  std::string sentinel_name;  // If set, the endpoints are Sentinels.
  std::string sentinel_password;
  std::string user;
  std::string password;
  int database = 0;
  bool tls = false;
  std::string tls_ca;  // These three name files.
  std::string tls_cert;
  std::string tls_key;
  std::chrono::milliseconds timeout{400};
};

// Throws SetupError.
RedisSettings ParseRedisUrl(std::string_view url);

// Connects to nothing yet. Throws SetupError if TLS cannot be set up.
LiveStoreFactory MakeRedisStores(const RedisSettings& settings, const StoreId& store_id);

// The name of a unit's hash.
std::string UnitKey(const std::string& store_id, int unit);

}  // namespace inventoryd
