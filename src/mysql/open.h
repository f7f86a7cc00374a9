// The journal and the tables on MySQL or MariaDB.
#pragma once

#include "store/address.h"
#include "store/database.h"

namespace inventoryd {

struct MysqlSettings {
  std::vector<Endpoint> members;
  std::string user;
  std::string password;
  std::string database;
  std::string tls_ca;
  bool allow_lossy = false;
  int flush_connections = 1;
};

// Throws SetupError.
MysqlSettings ParseMysqlUrl(std::string_view url);

// Finds the primary, checks its settings and runs the migrations. While there is none, it asks
// `keep_waiting` after each try, and is empty once that says no. Throws SetupError.
std::optional<Database> OpenMysql(const MysqlSettings& settings,
                                  absl::FunctionRef<bool(const MysqlError&)> keep_waiting);

}  // namespace inventoryd
