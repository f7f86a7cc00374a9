#include "mysql/upgrade/migrate.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "embedded/kMigration1.h"
#include "embedded/kMigration2.h"
#include "embedded/kMigration3.h"

namespace inventoryd {
namespace {

// Append only: a released migration never changes.
constexpr std::array kMigrations{kMigration1, kMigration2, kMigration3};

// What an ALTER TABLE that has run before meets: an unknown column, or a duplicate one.
constexpr std::array<unsigned, 2> kAlreadyAltered{1054, 1060};

int64_t ReadVersion(MysqlConnection& connection) {
  int64_t version = 0;
  bool recorded = false;
  Sql sql(connection);
  (sql << "SHOW TABLES LIKE 'schema\\_migration'" << [&](Row&) { recorded = true; }).Run();
  if (!recorded) return 0;
  sql << "SELECT MAX(version) FROM schema_migration" << [&](Row& row) { version = row.Int(); };
  sql.Run();
  if (version > std::ssize(kMigrations)) {
    throw SetupError(
        fmt::format("the database has schema version {}, which is newer than this "
                    "inventoryd's {}: run a later release",
                    version, kMigrations.size()));
  }
  return version;
}

// DDL commits by itself, so a start that was interrupted may have run some of the statements.
void RunMigration(MysqlConnection& connection, std::string_view migration) {
  const std::vector<std::string> statements = absl::StrSplit(std::string(migration), ";\n");
  for (const std::string& statement : statements) {
    const bool alters = statement.find("ALTER TABLE") != statement.npos;
    connection.RunUnless(statement, alters ? kAlreadyAltered : std::span<const unsigned>());
  }
}

}  // namespace

bool HasCurrentSchema(MysqlConnection& connection) {
  return ReadVersion(connection) == std::ssize(kMigrations);
}

void Migrate(const MysqlSettings& settings, const Endpoint& endpoint) {
  MysqlConnection patient(settings, endpoint, {.statement = kLongTimeout});
  patient.StartSession();
  bool locked = false;
  Sql sql(patient);
  // The lock ends with the connection, which the server closes if this daemon stalls.
  sql << "SET wait_timeout=5;SELECT GET_LOCK(CONCAT('inventoryd:', LEFT(SHA2(DATABASE(), 256), "
         "32)), 5)"
      << [&](Row& row) { locked = row.Int() == 1; };
  sql.Run();
  if (!locked) throw MysqlError("another daemon is migrating the schema");

  sql << "CREATE TABLE IF NOT EXISTS schema_migration (version INT NOT NULL PRIMARY KEY, "
         "time DATETIME(6) NOT NULL) ENGINE = InnoDB";
  sql.Run();
  for (int64_t version = ReadVersion(patient); version < std::ssize(kMigrations); ++version) {
    RunMigration(patient, kMigrations[version]);
    sql << "INSERT INTO schema_migration VALUES (" << version + 1 << ", UTC_TIMESTAMP(6))";
    sql.Run();
  }
}

}  // namespace inventoryd
