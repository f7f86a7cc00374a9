// The journal and the tables on MySQL or MariaDB.
#pragma once

#include "store/address.h"
#include "store/audit.h"
#include "store/journal.h"
#include "store/reports.h"
#include "store/tables.h"

namespace inventoryd {

struct MysqlSettings {
  std::vector<Endpoint> members;
  std::string user;
  std::string password;
  std::string database;
  std::string tls_ca;
  bool allow_lossy = false;
};

// Throws SetupError.
MysqlSettings ParseMysqlUrl(std::string_view url);

struct MysqlStores {
  StoreId store_id;
  std::unique_ptr<Journal> journal;
  std::unique_ptr<Tables> tables;
  std::unique_ptr<Reports> reports;
  std::unique_ptr<Audit> audit;
};

// Finds the primary, checks its settings and runs the migrations. While there is none, it asks
// `keep_waiting` after each try, and is empty once that says no. Throws SetupError.
std::optional<MysqlStores> OpenMysql(const MysqlSettings& settings,
                                     absl::FunctionRef<bool(const MysqlError&)> keep_waiting);

}  // namespace inventoryd
