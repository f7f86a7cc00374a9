#include <absl/cleanup/cleanup.h>

#include <future>
#include <thread>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

using MysqlOutage = Integration;

void ExpectOutageBehaviour(const Client& client) {
  // A call that merely hung until its deadline would not have this name.
  EXPECT_EQ(client.Freeze(FreezeOf("during", "tea")).Name(), "UNAVAILABLE");
  EXPECT_TRUE(Eventually([&] { return !client.Serving() && !client.Serving("mysql"); }));
  EXPECT_FALSE(client.GetStatus({})->mysql_reachable());

  api::GetStockRequest read = StockOf("coffee");
  EXPECT_EQ(client.GetStock(read).Name(), "UNAVAILABLE");
  read.set_allow_stale(true);
  const auto stale = client.GetStock(read);
  ASSERT_EQ(stale.Name(), "OK");
  EXPECT_TRUE(stale->stale());
  EXPECT_EQ(stale->stocks(0).total().available(), 7);
}

void ExpectRecovery(Daemon& daemon) {
  daemon.AwaitHealthy();
  EXPECT_EQ(daemon.client().Freeze(FreezeOf("during", "tea")).Name(), "OK");
  EXPECT_EQ(Totals(daemon.client(), "tea"), "6/1/3");
  EXPECT_EQ(daemon.client().Reconcile({})->difference_count(), 0);
}

TEST_F(MysqlOutage, Killed) {
  Daemon daemon(Options());
  for (const char* sku : {"tea", "coffee"}) ExpectSale(daemon.client(), sku);
  {
    mysql.Kill();
    const absl::Cleanup restart = [&] { mysql.Restart(); };
    ExpectOutageBehaviour(daemon.client());
  }
  ExpectRecovery(daemon);
}

TEST_F(MysqlOutage, AStaleReadMarksWhatRedisLacks) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  for (const char* sku : {"tea", "coffee"}) ExpectSale(client, sku);
  redis.Restart();
  client.Freeze(FreezeOf("on-mysql", "tea")).ThrowIfFailed();
  client.AwaitMode(api::UnitStatus::MODE_REDIS);
  EXPECT_EQ(Totals(client, "tea"), "6/1/3");
  mysql.Kill();
  const absl::Cleanup restart = [&] { mysql.Restart(); };
  Await("the outage", [&] { return !client.Serving(); });
  const api::GetStockResponse read =
      client.GetStock(Parse<api::GetStockRequest>("skus: ['coffee', 'tea'] allow_stale: true"))
          .value();
  EXPECT_TRUE(read.stocks(0).unknown());
  EXPECT_FALSE(read.stocks(1).unknown());
  EXPECT_EQ(read.stocks(1).total().available(), 6);
}

TEST_F(MysqlOutage, Hung) {
  Daemon daemon(Options());
  for (const char* sku : {"tea", "coffee"}) ExpectSale(daemon.client(), sku);
  {
    mysql.Pause();
    const absl::Cleanup resume = [&] { mysql.Resume(); };
    ExpectOutageBehaviour(daemon.client());
  }
  ExpectRecovery(daemon);
}

TEST_F(MysqlOutage, WritesBehindAHungCommitDoNotEachWaitOutATimeout) {
  DaemonOptions options = Options();
  options.client.deadline = 10s;
  Daemon daemon(options);
  ExpectSale(daemon.client(), "tea");
  std::this_thread::sleep_for(500ms);  // so that the id filter spares them a look-up
  daemon.client().Freeze(FreezeOf("last", "tea")).ThrowIfFailed();  // so that no heartbeat is due
  mysql.Pause();
  const absl::Cleanup resume = [&] { mysql.Resume(); };
  std::array<std::future<std::string>, 4> answers;
  for (int index = 0; index < std::ssize(answers); ++index) {
    answers[index] = std::async(std::launch::async, [&daemon, index] {
      return daemon.client().Freeze(FreezeOf(std::to_string(index), "tea")).Name();
    });
    std::this_thread::sleep_for(30ms);
  }
  for (auto& answer : answers) EXPECT_EQ(answer.get(), "UNAVAILABLE");
}

TEST_F(MysqlOutage, HoldsThatFellDueMeanwhileGetAGracePeriod) {
  constexpr auto kGrace = 5s;
  Proxy proxy(mysql.port());
  Daemon daemon(OptionsThrough(proxy, {"--outage-grace-seconds", std::to_string(kGrace.count())}));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 10)).ThrowIfFailed();
  client.Batch(FreezesOf("order", "tea", 2, 2s)).ThrowIfFailed();

  proxy.SetReachable(false);
  Await("the outage to show", [&] { return !client.Serving(); });
  std::this_thread::sleep_for(3s);
  const auto outage_end = std::chrono::steady_clock::now();
  proxy.SetReachable(true);
  daemon.AwaitHealthy();

  EXPECT_EQ(client.Confirm(ConfirmOf("order-0")).Name(), "OK");
  Await("the other hold to expire", [&] { return Totals(client, "tea") == "9/0/1"; });
  EXPECT_GE(std::chrono::steady_clock::now() - outage_end, kGrace);
}

TEST_F(MysqlOutage, ADamagedJournalRowRaisesAnAlertAndIsNotDropped) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  ExpectSale(client);
  client.AwaitFlushed();
  {
    MysqlSession flush_stopper(mysql, database);
    flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
    client.Freeze(FreezeOf("unflushed", "tea", 2)).ThrowIfFailed();
    daemon.Kill();
  }
  const std::string reverse_newest =
      "UPDATE journal SET payload = REVERSE(payload) ORDER BY number DESC LIMIT 1";
  Query(reverse_newest);
  daemon.Restart();

  const auto alerted = [&] {
    return testing::Value(client.GetStatus({})->alerts(), Contains(HasSubstr("journal")));
  };
  EXPECT_TRUE(Eventually(alerted)) << daemon.Log();
  EXPECT_THAT(daemon.Log(), testing::ContainsRegex("error.*journal"));
  EXPECT_GT(client.GetStatus({})->units(0).unflushed_flows(), 0);

  Query(reverse_newest);
  client.AwaitFlushed();
  EXPECT_EQ(Number("SELECT frozen FROM inventory"), 2);
  EXPECT_TRUE(Eventually([&] { return !alerted(); }));
}

}  // namespace
}  // namespace inventoryd::test
