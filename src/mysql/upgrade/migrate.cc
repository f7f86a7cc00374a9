#include "mysql/upgrade/migrate.h"

#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include <thread>

#include "embedded/kAdditions3.h"
#include "embedded/kLockOut3.h"
#include "embedded/kMigration1.h"
#include "embedded/kMigration2.h"
#include "mysql/client/phrases.h"
#include "mysql/upgrade/backfill.h"
#include "mysql/upgrade/format.h"
#include "mysql/upgrade/old_journal.h"

namespace inventoryd {
namespace {

// Append only: a released migration never changes.
constexpr std::array kMigrations{kMigration1, kMigration2, kAdditions3};
static_assert(kMigrations.size() == kFormat);
// What an ALTER or a RENAME that has run before meets: a column, key or table that is gone or
// there.
constexpr std::array<unsigned, 3> kAlreadyAltered{1054, 1060, 1061};
constexpr std::array<unsigned, 3> kAlreadyRenamed{1017, 1050, 1146};
constexpr unsigned kCommandDenied = 1142;
constexpr unsigned kLockWaitTimeout = 1205;
constexpr std::chrono::seconds kPauseForOlderDaemons(3);
// A small database is then wholly upgraded before it is served.
constexpr std::chrono::milliseconds kBackfillBeforeServing(500);

int64_t ReadVersion(MysqlConnection& connection) {
  bool recorded = false;
  Sql sql(connection);
  (sql << "SHOW TABLES LIKE 'schema\\_migration'" << [&](Row&) { recorded = true; }).Run();
  const int64_t version = recorded ? RunForNumber(sql << "SELECT " << kStoredFormat) : 0;
  if (version > kFormat) throw SetupError(DescribeFormat(version));
  return version;
}

// DDL commits by itself, so a start that was interrupted may have run some of the statements.
void RunScript(MysqlConnection& connection, std::string_view script) {
  const std::vector<std::string> statements = absl::StrSplit(std::string(script), ";\n");
  for (const std::string& statement : statements) {
    std::span<const unsigned> done_before;
    if (statement.find("ALTER TABLE") != statement.npos) done_before = kAlreadyAltered;
    if (statement.find("RENAME TABLE") != statement.npos) done_before = kAlreadyRenamed;
    connection.RunUnless(statement, done_before);
  }
}

// While an ALTER waits for a long reader, the daemons that are serving wait behind it. So it soon
// gives up, and they get some time to catch up before the next try.
void RunWhileOthersServe(MysqlConnection& connection, std::string_view script) {
  try {
    RunScript(connection, script);
  } catch (const MysqlFailure& failure) {
    if (failure.number != kLockWaitTimeout) throw;
    std::this_thread::sleep_for(kPauseForOlderDaemons);
    throw MysqlError("a long transaction, such as a backup, is holding up the upgrade");
  }
}

// Before anything is changed, so that the daemons that are serving can go on.
void CheckRights(MysqlConnection& connection) {
  try {
    connection.Run("CREATE OR REPLACE VIEW rights_check AS SELECT 1;DROP VIEW rights_check", {});
  } catch (const MysqlFailure& failure) {
    if (failure.number != kCommandDenied) throw;
    throw SetupError(
        std::format("the schema needs two more rights: GRANT CREATE VIEW, DROP on the database. {}",
                    failure.what()));
  }
}

bool HasTask(Sql& sql, std::string_view task) {
  return RunForNumber(sql << "SELECT 1 FROM upgrade_task WHERE task=" << task) != 0;
}

}  // namespace

UpgradeState ReadUpgradeState(MysqlConnection& connection) {
  if (ReadVersion(connection) < kFormat) return UpgradeState::kNotServable;
  Sql sql(connection);
  if (HasTask(sql, "journal")) return UpgradeState::kNotServable;
  return HasTask(sql, "clean up") ? UpgradeState::kServable : UpgradeState::kDone;
}

void Migrate(const MysqlSettings& settings, const Endpoint& endpoint) {
  MysqlConnection patient(settings, endpoint, {.statement = kLongTimeout});
  patient.StartSession();
  Sql sql(patient);
  // The lock ends with the connection, which the server closes if this daemon stalls.
  sql << "SET wait_timeout=5,lock_wait_timeout=2;SELECT GET_LOCK(" << kUpgradeLock << ", 5)";
  if (RunForNumber(sql) != 1) throw MysqlError("another daemon is migrating the schema");

  int64_t version = ReadVersion(patient);
  const bool upgrades = version > 0;
  const auto say = [&](std::string_view what) {
    if (upgrades) spdlog::info("upgrade: {}", what);
  };
  if (version < kFormat) CheckRights(patient);
  sql << "CREATE TABLE IF NOT EXISTS schema_migration (version INT NOT NULL PRIMARY KEY, "
         "time DATETIME(6) NOT NULL) ENGINE = InnoDB";
  for (sql.Run(); version < kFormat; sql.Run()) {
    say(std::format("adding the tables and columns of schema version {}", version + 1));
    RunWhileOthersServe(patient, kMigrations[version]);
    sql << "INSERT INTO schema_migration VALUES (" << ++version << ", UTC_TIMESTAMP(6))";
  }

  if (HasTask(sql, "lock out")) {
    say("locking out older daemons: writes pause");
    RunScript(patient, kLockOut3);
    sql << "CREATE OR REPLACE SQL SECURITY INVOKER VIEW inventory AS " << ShelfQuery().c_str()
        << ";";
    CreateLogView(sql);
    (sql << "DELETE FROM upgrade_task WHERE task='lock out'").Run();
  }
  if (!HasTask(sql, "journal")) return;
  say(std::format("took over {} unflushed journal entries", TakeOverJournal(patient)));
  Backfill backfill(patient, /*while_serving=*/false);
  const Steady::time_point until = Steady::now() + kBackfillBeforeServing;
  while (backfill.Step() && (!upgrades || Steady::now() < until)) {
  }
  (sql << "DELETE FROM upgrade_task WHERE task='journal'").Run();
  say("writes go on");
}

}  // namespace inventoryd
