// Changes of primary, with the daemons left running.
#include <future>
#include <thread>

#include "integration/fixture.h"
#include "support/replica_set.h"

namespace inventoryd::test {
namespace {

class Failover : public testing::Test {
 protected:
  void Start(Replication replication) {
    database = servers.emplace(replication).primary().CreateDatabase();
    address.emplace(servers->primary().port());
  }
  DaemonOptions Listing() { return {.redis = redis.url(), .mysql = servers->Url(database)}; }
  DaemonOptions OneAddress() const {
    return {.redis = redis.url(), .mysql = MysqlServer::Url(database, address->port())};
  }
  void MoveAddress() { address->SetTarget(servers->primary().port()); }
  int64_t Number(const std::string& sql) { return servers->primary().QueryNumber(database, sql); }

  // The replica lacks the last item's sale, and is promoted.
  void LoseASale(const Client& client) {
    client.Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
    client.AwaitFlushed();
    servers->AwaitReplica();
    servers->HoldReplication();
    client.Freeze(FreezeOf("lost", "tea")).ThrowIfFailed();
    servers->primary().Kill();
    servers->Promote();
    MoveAddress();
    ASSERT_TRUE(EventuallyAlerts(client, "accept-loss"));
  }

  RedisServer redis;
  std::optional<ReplicaSet> servers;
  std::optional<Proxy> address;
  std::string database;
};

void AwaitWrite(const Client& client, const api::FreezeRequest& request) {
  Await("a write", [&] { return client.Freeze(request).ok(); });
}

TEST_F(Failover, ARepeatIsNotAcknowledgedBeforeAReplicaHasIt) {
  Start(Replication::kAfterCommit);
  Daemon first(OneAddress());
  Daemon second(OneAddress());
  first.client().Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
  first.client().AwaitFlushed();
  const int64_t entries = Number("SELECT SUM(weight) FROM journal_head");
  servers->HoldReplication();
  const auto order = [](Daemon* daemon) { return daemon->client().Freeze(FreezeOf("a", "tea")); };
  auto attempt = std::async(std::launch::async, order, &first);
  Await("the commit to show",
        [&] { return Number("SELECT SUM(weight) FROM journal_head") > entries; });

  EXPECT_EQ(order(&second).Name(), "UNAVAILABLE");
  EXPECT_EQ(attempt.get().Name(), "UNAVAILABLE");
  EXPECT_TRUE(Eventually([&] { return !second.client().Serving(); }));
  servers->ReleaseReplication();
  AwaitWrite(second.client(), FreezeOf("a", "tea"));
  EXPECT_EQ(Totals(second.client(), "tea"), "0/1/0");
}

TEST_F(Failover, ASwitchoverKeepsTheFlushTheSweepAndTheFeedGoing) {
  Start(Replication::kAfterSync);
  Daemon moved(OneAddress());
  const Client& client = moved.client();
  ExpectSale(client);
  client.AwaitFlushed();
  const std::string cursor = FlowWatch(client, {}).Next().value().cursor();
  const int64_t epoch = client.GetStatus({})->units(0).epoch();
  moved.options().flags = {"--outage-grace-seconds", "0"};
  moved.Restart();

  servers->SwitchOver();
  MoveAddress();
  AwaitWrite(client, FreezeOf("brief", "tea", 2, 1s));
  ASSERT_TRUE(Eventually(
      [&] { return Number("SELECT COUNT(*) FROM inventory_log WHERE kind='expire'") == 1; }, 15s));
  EXPECT_EQ(Totals(client, "tea"), "7/0/3");
  EXPECT_EQ(client.GetStatus({})->units(0).epoch(), epoch) << "Redis stays warm";
  const auto resumed = FlowWatch(client, FromCursor(cursor)).Next().value();
  ASSERT_EQ(resumed.flows_size(), 2);
  EXPECT_EQ(resumed.flows(0).reference(), "brief");
}

TEST_F(Failover, TheListedMemberThatTakesWritesIsFound) {
  Start(Replication::kAfterSync);
  MysqlServer& old = servers->primary();
  DaemonOptions options = Listing();
  options.mysql = MysqlServer::Url(database, {FreePort(), servers->member(1).port(), old.port()});
  Daemon daemon(options);
  const Client& client = daemon.client();
  ExpectSale(client);
  EXPECT_EQ(client.GetStatus({})->mysql_primary(), old.address());
  EXPECT_EQ(client.GetStatus({})->replication(), api::REPLICATION_SEMI_SYNC);

  old.Kill();
  servers->Promote();
  AwaitWrite(client, FreezeOf("after", "tea"));
  EXPECT_EQ(client.GetStatus({})->replication(), api::REPLICATION_NONE);

  old.Restart();
  EXPECT_TRUE(EventuallyAlerts(client, old.address() + " takes writes"));
  Daemon late(options);
  EXPECT_EQ(late.client().GetStatus({})->mysql_primary(), servers->primary().address());
  EXPECT_EQ(Totals(late.client(), "tea"), "6/1/3");
}

TEST_F(Failover, AWriteThatHungOnTheOldPrimaryLeavesTheDaemonReady) {
  Start(Replication::kAfterSync);
  Daemon daemon(Listing());
  ExpectSale(daemon.client());
  servers->CutReplication();
  const Client impatient(daemon.address(), {.deadline = 1500ms});
  EXPECT_TRUE(impatient.Freeze(FreezeOf("hung", "tea")).unknown());
  servers->Promote();
  Await("the move", [&] {
    return daemon.client().GetStatus({})->mysql_primary() == servers->primary().address();
  });
  EXPECT_TRUE(Eventually([&] { return daemon.client().Serving(); }, 5s));
}

TEST_F(Failover, ANewPrimaryIsCheckedLikeTheFirst) {
  Start(Replication::kAfterSync);
  Daemon daemon(OneAddress());
  ExpectSale(daemon.client());
  servers->member(1).Query("", "SET GLOBAL sync_binlog=0");
  servers->primary().Kill();
  servers->Promote();
  MoveAddress();
  ASSERT_TRUE(EventuallyAlerts(daemon.client(), "sync_binlog"));
  EXPECT_EQ(daemon.client().Freeze(FreezeOf("after", "tea")).Name(), "UNAVAILABLE");
  servers->primary().Query("", "SET GLOBAL sync_binlog=1");
  AwaitWrite(daemon.client(), FreezeOf("after", "tea"));
}

TEST_F(Failover, SemiSyncThatHasGivenUpIsServedWithAnAlert) {
  Start(Replication::kAfterSync);
  Daemon daemon(Listing());
  servers->primary().Query("", MysqlIsMariadb() ? "SET GLOBAL rpl_semi_sync_master_timeout=100"
                                                : "SET GLOBAL rpl_semi_sync_source_timeout=100");
  servers->HoldReplication();
  ExpectSale(daemon.client());
  EXPECT_TRUE(EventuallyAlerts(daemon.client(), "stopped waiting for its replicas"));
  EXPECT_TRUE(daemon.client().Serving());
}

TEST_F(Failover, ALostCommitStopsEveryDaemonUntilItIsAccepted) {
  Start(Replication::kAsync);
  Daemon witness(OneAddress());
  ASSERT_NO_FATAL_FAILURE(LoseASale(witness.client()));
  EXPECT_EQ(witness.client().Freeze(FreezeOf("again", "tea")).Name(), "UNAVAILABLE");
  EXPECT_FALSE(witness.client().Serving());

  DaemonOptions options = OneAddress();
  options.await_healthy = false;
  Daemon newcomer(options);
  ASSERT_TRUE(EventuallyAlerts(newcomer.client(), "accept-loss"));
  EXPECT_EQ(newcomer.client().Freeze(FreezeOf("again", "tea")).Name(), "UNAVAILABLE");

  const Arguments accept = {INVENTORYCTL, "--server", newcomer.address(), "accept-loss"};
  const RunResult accepted = RunProgram(accept);
  EXPECT_EQ(accepted.exit_code, 0) << accepted.err;
  EXPECT_THAT(accepted.out, HasSubstr("at least 1 of the last commits"));
  witness.AwaitHealthy();
  EXPECT_EQ(Totals(witness.client(), "tea"), "1/0/0");
  EXPECT_FALSE(witness.client().Freeze(FreezeOf("lost", "tea"))->replayed());
  EXPECT_EQ(newcomer.client().Reconcile({})->difference_count(), 0);
  EXPECT_THAT(RunProgram(accept).out, HasSubstr("No loss"));
}

TEST_F(Failover, ALostCommitIsFoundAgainWhenItsServerReturns) {
  Start(Replication::kAsync);
  Daemon daemon(Listing());
  ASSERT_NO_FATAL_FAILURE(LoseASale(daemon.client()));
  servers->member(0).Restart();
  daemon.AwaitHealthy();
  EXPECT_TRUE(daemon.client().Freeze(FreezeOf("lost", "tea"))->replayed());
}

TEST_F(Failover, EverySessionWaitsForTheBacklogOfAGroupsNewPrimary) {
  if (MysqlIsMariadb()) GTEST_SKIP() << "a group needs MySQL";
  MysqlServer server(
      {.arguments = {"--performance-schema=ON", "--group-replication-consistency=EVENTUAL"}});
  Daemon daemon({.redis = redis.url(), .mysql = server.Url(server.CreateDatabase())});
  ExpectSale(daemon.client());
  Rows settings;
  // A session that is just starting has not set it yet.
  EXPECT_TRUE(Eventually(
      [&] {
        settings = server.Query(
            "",
            "SELECT DISTINCT variable_value FROM performance_schema.variables_by_thread JOIN "
            "performance_schema.threads USING (thread_id) WHERE processlist_user='inventory' AND "
            "variable_name='group_replication_consistency'");
        return settings == Rows{{"BEFORE_ON_PRIMARY_FAILOVER"}};
      },
      5s))
      << testing::PrintToString(settings);
}

// What docker-compose.group.yml runs, without the containers.
TEST_F(Failover, TheComposeFilesScriptFormsAGroupAndBringsItBackWithEveryCommit) {
  if (MysqlIsMariadb()) GTEST_SKIP() << "a group needs MySQL";
  std::deque<MysqlServer> members;
  Arguments command = {SOURCE_FOLDER "/scripts/keep-group"};
  std::vector<int> ports;
  for (const std::string id : {"1", "2", "3"}) {
    MysqlServer& member = members.emplace_back(
        MysqlOptions{.arguments = {"--server-id=" + id, "--report-host=127.0.0.1", "--gtid-mode=ON",
                                   "--enforce-gtid-consistency=ON", "--log-bin=binlog",
                                   "--performance-schema=ON"}});
    member.Query("",
                 "CREATE DATABASE inventory; CREATE USER root IDENTIFIED BY 'secret'; GRANT ALL ON "
                 "*.* TO root WITH GRANT OPTION");
    command.push_back(member.address());
    ports.push_back(member.port());
  }
  const TempDir files;
  const Process keeper(command,
                       {.environment = {{"MYSQL_PWD", "secret"}, {"PATH", PathWithMysqlTools()}},
                        .output_file = files.File("log")});
  const auto all_online = [&] {
    std::this_thread::sleep_for(200ms);
    return members[0].QueryNumber(
               "",
               "SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE "
               "member_state='ONLINE'") == 3;
  };
  ASSERT_TRUE(Eventually(all_online, 150s)) << ReadFile(files.File("log"));
  Daemon daemon({.redis = redis.url(), .mysql = MysqlServer::Url("inventory", ports)});
  ExpectSale(daemon.client());

  members[0].Stop();
  AwaitWrite(daemon.client(), FreezeOf("without-the-first", "tea"));
  for (MysqlServer& member : members) member.Kill();
  for (MysqlServer& member : members) member.Restart();
  ASSERT_TRUE(Eventually(all_online, 150s)) << ReadFile(files.File("log"));
  daemon.AwaitHealthy();
  EXPECT_EQ(Totals(daemon.client(), "tea"), "6/1/3");
}

}  // namespace
}  // namespace inventoryd::test
