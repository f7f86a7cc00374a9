// What happens once at start: checking the server and migrating the schema.
#include <fmt/format.h>

#include <algorithm>

#include "embedded/kMigration1.h"
#include "embedded/kMigration2.h"
#include "mysql/stores.h"

namespace inventoryd {
namespace {

// Append only: a released migration never changes.
constexpr std::array kMigrations{kMigration1, kMigration2};
constexpr int64_t kMinPacketBytes = 16 << 20;

// Access denied in its several forms, an unknown database, and TLS or login methods that fail.
constexpr std::array<unsigned, 10> kSetupErrors{1044, 1045, 1049, 1130, 1142,
                                                1698, 2026, 2059, 2061, 3159};

void CheckServer(MysqlConnection& connection, bool allow_lossy) {
  std::string fault;
  Sql sql(connection);
  sql << "SELECT @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog, @@max_allowed_packet"
      << [&](Row& row) {
           const int64_t flush = row.Int();
           const bool binary_log = row.Int() != 0;
           const int64_t sync_binlog = row.Int();
           const int64_t packet = row.Int();
           constexpr std::string_view kLossy =
               ", so a crash can lose acknowledged writes: set it to 1, or set allow-lossy-mysql";
           if (!allow_lossy && flush != 1 && flush != 3) {
             fault = fmt::format("innodb_flush_log_at_trx_commit is {}{}", flush, kLossy);
           } else if (!allow_lossy && binary_log && sync_binlog != 1) {
             fault = fmt::format("sync_binlog is {}{}", sync_binlog, kLossy);
           } else if (packet < kMinPacketBytes) {
             fault = fmt::format("max_allowed_packet is {}: set it to 16M or more", packet);
           }
         };
  sql.Run();
  if (!fault.empty()) throw SetupError("MySQL's " + fault);
}

// Returns the store's id.
std::string Migrate(MysqlConnection& connection) {
  bool locked = false;
  Sql sql(connection);
  // The lock ends with the connection, which the server closes if this daemon stalls.
  sql << "SET wait_timeout=5;SELECT GET_LOCK(CONCAT('inventoryd:', LEFT(SHA2(DATABASE(), 256), "
         "32)), 5)"
      << [&](Row& row) { locked = row.Int() == 1; };
  sql.Run();
  if (!locked) throw MysqlError("another daemon is migrating the schema");

  int64_t version = 0;
  sql << "CREATE TABLE IF NOT EXISTS schema_migration (version INT NOT NULL PRIMARY KEY, "
         "time DATETIME(6) NOT NULL) ENGINE = InnoDB;SELECT MAX(version) FROM schema_migration"
      << [&](Row& row) { version = row.Int(); };
  sql.Run();
  if (version > std::ssize(kMigrations)) {
    throw SetupError(
        fmt::format("the database has schema version {}, which is newer than this "
                    "inventoryd's {}: run a later release",
                    version, kMigrations.size()));
  }
  for (; version < std::ssize(kMigrations); ++version) {
    connection.Run(kMigrations[version], {});
    sql << "INSERT INTO schema_migration VALUES (" << version + 1 << ", UTC_TIMESTAMP(6))";
    sql.Run();
  }

  std::string store_id;
  sql << "SELECT store_id FROM service_state" << [&](Row& row) { store_id = row.Text(); };
  sql.Run();
  return store_id;
}

}  // namespace

MysqlSettings ParseMysqlUrl(std::string_view text) {
  const Url url = ParseUrl(text);
  if (url.scheme != "mysql") throw SetupError("the scheme must be mysql");
  if (url.endpoints.size() != 1) throw SetupError("the URL must name one host");
  if (url.user.empty()) throw SetupError("the URL must name a user, as in mysql://USER@HOST/DB");
  if (url.path.empty()) throw SetupError("the URL must end in /DATABASE");
  MysqlSettings settings{url.endpoints[0], url.user, url.password, url.path};
  if (settings.endpoint.port == 0) settings.endpoint.port = 3'306;
  return settings;
}

MysqlStores OpenMysql(const MysqlSettings& settings) {
  std::string store_id;
  try {
    // The short timeout comes first, so that a server that hangs does not hold up a shutdown.
    MysqlConnection quick(settings, std::chrono::seconds(2));
    CheckServer(quick, settings.allow_lossy);
    MysqlConnection patient(settings, kLongTimeout);
    store_id = Migrate(patient);
  } catch (const MysqlFailure& failure) {
    if (std::ranges::find(kSetupErrors, failure.number) == kSetupErrors.end()) throw;
    throw SetupError(failure.what());
  }
  const auto pool = std::make_shared<MysqlPool>(settings);
  return {store_id, MakeJournal(pool), MakeTables(pool), MakeReports(pool), MakeAudit(pool)};
}

}  // namespace inventoryd
