// The journal and the tables on MySQL or MariaDB.
#pragma once

#include "store/address.h"
#include "store/audit.h"
#include "store/journal.h"
#include "store/reports.h"
#include "store/tables.h"

namespace inventoryd {

struct MysqlSettings {
  Endpoint endpoint;
  std::string user;
  std::string password;
  std::string database;
  std::string tls_ca;
  bool allow_lossy = false;
};

// Throws SetupError.
MysqlSettings ParseMysqlUrl(std::string_view url);

struct MysqlStores {
  std::string store_id;
  std::unique_ptr<Journal> journal;
  std::unique_ptr<Tables> tables;
  std::unique_ptr<Reports> reports;
  std::unique_ptr<Audit> audit;
};

// Checks the server's settings and runs the migrations. Throws MysqlError if trying again may help,
// else SetupError.
MysqlStores OpenMysql(const MysqlSettings& settings);

}  // namespace inventoryd
