// Backups, copies, and feed cursors into history that is gone.
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include <regex>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

using Restore = Integration;

void ExpectStale(const Client& client, const std::string& cursor, const std::string& cause) {
  FlowWatch watch(client, FromCursor(cursor));
  ASSERT_FALSE(watch.Next()) << cursor;
  EXPECT_EQ(watch.outcome().Name(), "STALE_CURSOR");
  EXPECT_EQ(watch.outcome().status.error_code(), grpc::OUT_OF_RANGE);
  EXPECT_THAT(watch.outcome().refusal.message(),
              AllOf(HasSubstr(cause), HasSubstr("empty cursor")));
}

std::string CursorNow(const Client& client) {
  return FlowWatch(client, Parse<api::WatchFlowsRequest>("from_now: true")).Next().value().cursor();
}

TEST_F(Restore, ABackupServesWithNoManualStepAndTakesLostWritesAgain) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  ExpectSale(client);
  const std::string backup = mysql.CopyDatabase(database);
  client.Freeze(FreezeOf("after-backup", "tea", 5)).ThrowIfFailed();
  daemon.Stop();

  daemon.options().mysql = mysql.Url(backup);
  daemon.Restart();
  EXPECT_EQ(client.GetStatus({})->units(0).mode(), api::UnitStatus::MODE_REDIS);
  EXPECT_EQ(Totals(client, "tea"), "7/0/3");
  EXPECT_TRUE(client.Freeze(FreezeOf("sale-tea", "tea", 3))->replayed());
  EXPECT_FALSE(client.Freeze(FreezeOf("after-backup", "tea", 5))->replayed());
  EXPECT_EQ(Totals(client, "tea"), "2/5/3");
  EXPECT_EQ(client.Reconcile({})->difference_count(), 0);
  EXPECT_EQ(client.GetStatus({})->units(0).last_error(), "");
}

TEST_F(Restore, ADaemonThatStaysUpKeepsOutOfTheWayAndReportsTheLoss) {
  Daemon daemon(Options());
  ExpectSale(daemon.client());
  const std::string backup = mysql.CopyDatabase(database);
  daemon.client().Freeze(FreezeOf("after-backup", "tea", 5)).ThrowIfFailed();
  mysql.Query("", absl::StrCat("DROP DATABASE ", database, "; CREATE DATABASE ", database));
  ASSERT_TRUE(EventuallyAlerts(daemon.client(), "older schema or none"));
  for (const Row& table : mysql.Query(backup, "SHOW FULL TABLES WHERE Table_type <> 'VIEW'")) {
    Query(absl::Substitute("CREATE TABLE $1 LIKE $0.$1; INSERT INTO $1 SELECT * FROM $0.$1", backup,
                           table[0]));
  }
  ASSERT_TRUE(EventuallyAlerts(daemon.client(), "accept-loss"));
  EXPECT_EQ(daemon.client().AcceptLoss({})->losses_size(), 1);
  daemon.AwaitHealthy();
  EXPECT_EQ(Totals(daemon.client(), "tea"), "7/0/3");
}

TEST_F(Restore, ACopyAndItsOriginalStayApartOnOneRedis) {
  Daemon production(Options());
  production.client().Receive(ReceiveOf("tea", 100)).ThrowIfFailed();
  const int64_t epoch = production.client().GetStatus({})->units(0).epoch();
  Daemon staging({.redis = redis.url(), .mysql = mysql.Url(mysql.CopyDatabase(database))});
  for (int i = 0; i < 30; ++i) {
    staging.client().Freeze(FreezeOf(absl::StrCat("staging-", i), "tea", 2)).ThrowIfFailed();
    production.client().Freeze(FreezeOf(absl::StrCat("real-", i), "tea")).ThrowIfFailed();
  }
  EXPECT_EQ(Totals(production.client(), "tea"), "70/30/0");
  EXPECT_EQ(Totals(staging.client(), "tea"), "40/60/0");
  EXPECT_EQ(production.client().GetStatus({})->units(0).epoch(), epoch);
  const std::vector<RedisReply> keys = redis.Command({"KEYS", "*"}).elements;
  ASSERT_EQ(keys.size(), 2);
  for (const RedisReply& key : keys) EXPECT_GT(redis.Command({"TTL", key.text}).integer, 0);
}

TEST_F(Restore, ACursorIntoLostHistoryIsRefusedAlsoOnceTheLogHasPassedIt) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100)).ThrowIfFailed();
  const std::string kept = CursorNow(client);
  const std::string backup = mysql.CopyDatabase(database);
  client.Batch(FreezesOf("lost", "tea", 5)).ThrowIfFailed();
  const std::string lost = CursorNow(client);
  daemon.Stop();
  daemon.options().mysql = mysql.Url(backup);
  daemon.Restart();

  ExpectStale(client, lost, "restore");
  client.Batch(FreezesOf("lost", "tea", 9)).ThrowIfFailed();
  client.AwaitFlushed();
  ExpectStale(client, lost, "restore");
  EXPECT_EQ(FlowWatch(client, FromCursor(kept)).Next().value().flows_size(), 9);
  EXPECT_EQ(
      RunProgram({INVENTORYCTL, "--server", daemon.address(), "flows", "-f", "--cursor", lost})
          .exit_code,
      1);
}

TEST_F(Restore, ACursorInsideAnArchivedRangeIsRefused) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  const std::string at_start = CursorNow(client);
  api::ReceiveRequest wide = ReceiveOf("tea", 100);
  for (int i = 0; i < 1500; ++i) *wide.add_lines() = ReceiveOf(absl::StrCat("s", i), 1).lines(0);
  client.Receive(wide).ThrowIfFailed();
  const std::string inside = CursorNow(client);
  client.Batch(FreezesOf("old", "tea", 5)).ThrowIfFailed();
  const std::string at_end = CursorNow(client);
  Archive(client);

  ExpectStale(client, at_start, "archived");
  ExpectStale(client, inside, "archived");
  client.Freeze(FreezeOf("new", "tea")).ThrowIfFailed();
  client.AwaitFlushed();
  EXPECT_EQ(FlowWatch(client, FromCursor(at_end)).Next().value().flows(0).reference(), "new");

  // A consumer that starts afresh reads the sums, unless they are made anew half way.
  const api::WatchFlowsResponse first = FlowWatch(client, {}).Next().value();
  const api::WatchFlowsResponse second =
      FlowWatch(client, FromCursor(first.cursor())).Next().value();
  EXPECT_EQ(first.flows_size() + second.flows_size(), 1502);
  Archive(client);
  ExpectStale(client, first.cursor(), "archived");
}

TEST_F(Restore, TheDocumentedDumpLoadsOnItsOwnServerAndRollsForward) {
  const bool mariadb = MysqlIsMariadb();
  Arguments logging = {"--log-bin=binlog", "--sync-binlog=1", "--server-id=1"};
  if (!mariadb) logging.insert(logging.end(), {"--gtid-mode=ON", "--enforce-gtid-consistency=ON"});
  MysqlServer server({.arguments = logging});
  server.Query("", "CREATE DATABASE inventory");
  const auto run = [&](const std::string& command) {
    const RunResult result =
        RunProgram({"bash", "-o", "pipefail", "-c", command},
                   {.environment = {{"PATH", PathWithMysqlTools()}, {"HOME", files.path()}},
                    .directory = server.dir().File("data")});
    ASSERT_EQ(result.exit_code, 0) << command << "\n" << result.err;
  };
  files.Write(".my.cnf", "[client]\nuser=root\nsocket=" + server.dir().File("socket") + "\n");
  Daemon daemon({.redis = redis.url(), .mysql = server.Url("inventory")});
  ExpectSale(daemon.client());
  ASSERT_NO_FATAL_FAILURE(run(ManualLine(mariadb ? "mariadb-dump --" : "mysqldump --")));
  ExpectSale(daemon.client(), "coffee");
  const std::string cursor = CursorNow(daemon.client());
  daemon.Stop();
  server.Query("", "FLUSH BINARY LOGS; DROP DATABASE inventory; CREATE DATABASE inventory");

  const std::string dump = ReadFile(server.dir().File("data/inventory.sql"));
  std::smatch place;
  ASSERT_TRUE(std::regex_search(dump, place, std::regex("_LOG_FILE='(.*)', \\w+_LOG_POS=(\\d+)")));
  ASSERT_NO_FATAL_FAILURE(run(ManualLine(mariadb ? "mariadb inventory <" : "mysql inventory <")));
  ASSERT_NO_FATAL_FAILURE(
      run(absl::StrReplaceAll(ManualLine(mariadb ? "mariadb-binlog --" : "mysqlbinlog --"),
                              {{"FILE...", place.str(1)}, {"POSITION", place.str(2)}})));
  daemon.Restart();
  for (const char* sku : {"tea", "coffee"}) EXPECT_EQ(Totals(daemon.client(), sku), "7/0/3");
  EXPECT_TRUE(FlowWatch(daemon.client(), FromCursor(cursor)).Next());
  EXPECT_EQ(daemon.client().Reconcile({})->difference_count(), 0);
}

}  // namespace
}  // namespace inventoryd::test
