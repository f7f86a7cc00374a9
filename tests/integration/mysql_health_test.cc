// A MySQL that answers but cannot be relied on: what the daemon does, and what it says.
#include <absl/cleanup/cleanup.h>

#include <future>
#include <thread>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class MysqlHealth : public Integration {
 protected:
  DaemonOptions Watched(Arguments flags = {}) const {
    flags.insert(flags.end(), {"--metrics-listen", LoopbackAddress(metrics)});
    return Options(flags);
  }
  DaemonOptions On(MysqlServer& server) const {
    DaemonOptions options = Watched();
    options.mysql = server.Url(server.CreateDatabase());
    return options;
  }

  void ExpectUnwritable(Daemon& daemon, const std::string& cause) const {
    EXPECT_TRUE(Eventually([&] { return !daemon.client().Serving(); }, 15s));
    ASSERT_TRUE(EventuallyAlerts(daemon.client(), cause));
    EXPECT_THAT(daemon.client().GetStatus({})->write_fault(), HasSubstr(cause));
    EXPECT_THAT(Scrape(metrics), Contains(testing::Pair("inventoryd_writable", 0)));
    EXPECT_EQ(RunProgram({INVENTORYCTL, "--server", daemon.address(), "status"}).exit_code, 3);
  }
  void ExpectRecovered(Daemon& daemon) const {
    daemon.AwaitHealthy();
    ExpectSale(daemon.client(), "afterwards");
    EXPECT_TRUE(Eventually([&] { return daemon.client().GetStatus({})->alerts().empty(); }));
    EXPECT_EQ(Scrape(metrics).at("inventoryd_writable"), 1);
  }

  const int metrics = FreePort();
};

TEST_F(MysqlHealth, ASaleThatWasShownButNotOnDiskIsNeverAcknowledged) {
  MysqlServer server({.faulty_disk = true});
  const std::string name = server.CreateDatabase();
  Daemon first({.redis = redis.url(), .mysql = server.Url(name)});
  Daemon second(first.options());
  first.client().Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
  first.client().AwaitFlushed();
  api::FreezeRequest sale = FreezeOf("sale", "tea");
  sale.set_confirm(true);

  server.SetDiskFault(DiskFault::kHoldLog);
  auto attempt = std::async(std::launch::async, [&] { return first.client().Freeze(sale); });
  Await("the commit to show",
        [&] { return server.QueryNumber(name, "SELECT COUNT(*) FROM journal") == 2; });
  auto repeat = std::async(std::launch::async, [&] { return second.client().Freeze(sale); });
  repeat.wait_for(1s);
  server.Kill();
  redis.Restart();
  server.ClearDiskFault();
  EXPECT_EQ(attempt.get().Name(), "UNAVAILABLE");
  EXPECT_EQ(repeat.get().Name(), "UNAVAILABLE");

  server.Restart();
  second.AwaitHealthy();
  EXPECT_EQ(Totals(second.client(), "tea"), "1/0/0") << "the crash did take the sale back";
}

TEST_F(MysqlHealth, ReadOnly) {
  Daemon daemon(Watched());
  {
    Query("SET GLOBAL read_only=ON");
    const absl::Cleanup restore = [&] { Query("SET GLOBAL read_only=OFF"); };
    ExpectUnwritable(daemon, "read-only");
  }
  ExpectRecovered(daemon);
}

TEST_F(MysqlHealth, ALogFormatThatCannotHoldItsTransactions) {
  MysqlServer server({.arguments = {"--log-bin=binlog", "--sync-binlog=1", "--server-id=1"}});
  Daemon daemon(On(server));
  server.Query("", "SET GLOBAL binlog_format=STATEMENT");
  ExpectUnwritable(daemon, "binlog_format");
  server.Query("", "SET GLOBAL binlog_format=ROW");
  ExpectRecovered(daemon);
}

TEST_F(MysqlHealth, AFullDisk) {
  MysqlServer server({.faulty_disk = true});
  Daemon daemon(On(server));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 1'000'000)).ThrowIfFailed();
  server.SetDiskFault(DiskFault::kFull);
  int batches = 0;
  while (batches < 200 && client.Batch(FreezesOf(std::to_string(batches), "tea", 1000)).ok()) {
    ++batches;
  }
  ExpectUnwritable(daemon, "MySQL at");
  server.ClearDiskFault();
  server.Restart();  // MariaDB gives up after some seconds
  ExpectRecovered(daemon);
  EXPECT_GE(client.GetStock(StockOf("tea"))->stocks(0).total().frozen(), batches * 1000);
  EXPECT_EQ(client.Reconcile({})->difference_count(), 0);
}

// As on a full disk, where a row can still be changed in place.
TEST_F(MysqlHealth, InsertsThatFailWhileOtherCommitsWork) {
  for (const std::string table : {"journal", "flow"}) {
    if (table == "flow") redis.Kill();
    database = mysql.CreateDatabase();
    Daemon daemon(Watched());
    Query(
        "CREATE TRIGGER no_room BEFORE INSERT ON " + table +
        " FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO=1114, MESSAGE_TEXT='table is full'");
    EXPECT_EQ(daemon.client().Receive(ReceiveOf("tea", 1)).Name(), "UNAVAILABLE");
    ExpectUnwritable(daemon, "table is full");
    Query("DROP TRIGGER no_room");
    daemon.client().Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
    ExpectRecovered(daemon);
  }
}

// Another session has the flush lock, so no flush of the daemon's own fails.
TEST_F(MysqlHealth, AStuckFlushShowsAtOnceAndStopsWritesOnlyWhenTheBacklogIsFull) {
  Daemon daemon(Watched({"--max-backlog", "100"}));
  const Client& client = daemon.client();
  {
    MysqlSession flush_stopper(mysql, database);
    flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
    client.Receive(ReceiveOf("tea", 1000)).ThrowIfFailed();
    ASSERT_TRUE(EventuallyAlerts(client, "the flush is stuck"));
    EXPECT_TRUE(client.GetStatus({})->flush_stuck());
    EXPECT_EQ(Scrape(metrics).at("inventoryd_flush_stuck"), 1);
    EXPECT_FALSE(client.Serving("flush"));
    EXPECT_TRUE(client.Serving());

    client.Batch(FreezesOf("order", "tea", 100)).ThrowIfFailed();
    ExpectUnwritable(daemon, "backlog is full");
  }
  ExpectRecovered(daemon);
  EXPECT_TRUE(client.Serving("flush"));
}

TEST_F(MysqlHealth, AVersionThatIsTooOldIsRefused) {
  if (!MysqlIsMariadb()) GTEST_SKIP() << "only MariaDB can be told to give another version";
  MysqlServer server({.arguments = {"--version=10.5.27-MariaDB"}});
  EXPECT_THAT(FailedStart(On(server)), AllOf(HasSubstr("10.5.27"), HasSubstr("10.6")));
}

TEST_F(MysqlHealth, GaleraIsRefused) {
  const std::string provider = "/usr/lib/galera/libgalera_smm.so";
  if (!MysqlIsMariadb() || !std::filesystem::exists(provider)) GTEST_SKIP() << "no Galera";
  MysqlServer server;
  const DaemonOptions options = On(server);
  server.Restart({"--wsrep-on=ON", "--wsrep-provider=" + provider, "--binlog-format=ROW",
                  "--wsrep-cluster-address=gcomm://", "--wsrep-node-address=127.0.0.1",
                  "--wsrep-provider-options=gcache.size=8M;gmcast.listen_addr=tcp://" +
                      LoopbackAddress(FreePort())});
  EXPECT_THAT(FailedStart(options), HasSubstr("Galera"));
}

// The server counts these against a host other than loopback, and blocks it at max_connect_errors.
TEST_F(MysqlHealth, AStallLeavesNoStreamOfBrokenHandshakes) {
  const auto broken_handshakes = [&] {
    const auto status = [&](const std::string& name) {
      return std::stoll(Query("SHOW GLOBAL STATUS LIKE '" + name + "'").at(0).at(1));
    };
    // A connection that was reset fails before the server has learnt its host.
    return status("Aborted_connects") - status("Connection_errors_peer_address");
  };
  const int64_t before = broken_handshakes();
  DaemonOptions options = Options();
  options.await_healthy = false;
  std::optional<Daemon> daemon;
  {
    mysql.Pause();
    const absl::Cleanup resume = [&] { mysql.Resume(); };
    daemon.emplace(options);
    std::this_thread::sleep_for(11s);
  }
  daemon->AwaitHealthy();
  // The first try, and the one that found the server awake.
  EXPECT_LE(broken_handshakes() - before, 2);
}

}  // namespace
}  // namespace inventoryd::test
