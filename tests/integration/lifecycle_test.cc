#include <absl/cleanup/cleanup.h>

#include <csignal>
#include <future>

#include "integration/fixture.h"
#include "integration/raw_calls.h"

namespace inventoryd::test {
namespace {

using Lifecycle = Integration;

TEST_F(Lifecycle, StartsWhileRedisIsDown) {
  redis.Kill();
  Daemon daemon(Options());
  ExpectSale(daemon.client());
  EXPECT_EQ(daemon.client().GetStatus({})->units(0).mode(), api::UnitStatus::MODE_MYSQL);
  EXPECT_FALSE(daemon.client().Serving("redis"));

  redis.Restart();
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  EXPECT_EQ(Totals(daemon.client(), "tea"), "7/0/3");
  EXPECT_TRUE(Eventually([&] { return daemon.client().Serving("redis"); }));
}

TEST_F(Lifecycle, WaitsForMysqlAndCanBeStoppedMeanwhile) {
  Proxy proxy(mysql.port());
  proxy.SetReachable(false);
  DaemonOptions options = OptionsThrough(proxy);
  options.await_healthy = false;
  Daemon stopped(options);
  Daemon patient(options);
  for (const Daemon* daemon : {&stopped, &patient}) {
    Await("a log line on MySQL", [&] { return daemon->Log().find("MySQL") != std::string::npos; });
  }
  EXPECT_FALSE(patient.client().Serving());
  EXPECT_EQ(stopped.Stop(), 0);

  proxy.SetReachable(true);
  patient.AwaitHealthy();
  ExpectSale(patient.client());
}

TEST_F(Lifecycle, DaemonsStartTogetherOnAnEmptyDatabase) {
  DaemonOptions options = Options();
  options.await_healthy = false;
  std::array<Daemon, 3> daemons = {Daemon(options), Daemon(options), Daemon(options)};
  for (Daemon& daemon : daemons) daemon.AwaitHealthy();

  ExpectSale(daemons[0].client());
  for (Daemon& daemon : daemons) EXPECT_EQ(Totals(daemon.client(), "tea"), "7/0/3");
  EXPECT_EQ(redis.Command({"DBSIZE"}).integer, 1) << "all use the same key";
  EXPECT_EQ(Number("SELECT COUNT(*) - MAX(version) FROM schema_migration"), 0);
}

TEST_F(Lifecycle, RefusesANewerSchema) {
  Daemon(Options()).Stop();
  Query("UPDATE schema_migration SET version = 999 ORDER BY version DESC LIMIT 1");
  EXPECT_THAT(FailedStart(Options()), AllOf(HasSubstr("schema"), HasSubstr("999")));
}

TEST_F(Lifecycle, RefusesAMysqlThatMayLoseCommits) {
  Query("SET GLOBAL innodb_flush_log_at_trx_commit = 2");
  const absl::Cleanup restore = [&] { Query("SET GLOBAL innodb_flush_log_at_trx_commit = 1"); };
  EXPECT_THAT(FailedStart(Options()),
              AllOf(HasSubstr("innodb_flush_log_at_trx_commit"), HasSubstr("allow-lossy-mysql")));
  ExpectSale(Daemon(Options({"--allow-lossy-mysql"})).client());
}

TEST_F(Lifecycle, RefusesAWrongLoginOrDatabase) {
  DaemonOptions options = Options();
  options.mysql = "mysql://inventory:wrong@" + mysql.address() + "/" + database;
  EXPECT_THAT(FailedStart(options), HasSubstr("Access denied"));
  options.mysql = mysql.Url("inventory_absent");
  EXPECT_THAT(FailedStart(options), HasSubstr("inventory_absent"));
}

TEST_F(Lifecycle, RefusesAPortInUse) {
  Daemon first(Options());
  for (const char* flag : {"--listen", "--metrics-listen"}) {
    EXPECT_THAT(FailedStart(Options({flag, first.address()})), HasSubstr(first.address()));
  }
  ExpectSale(first.client());
}

TEST_F(Lifecycle, SigtermFinishesCallsInFlight) {
  std::atomic<bool> held = false;
  Proxy proxy(mysql.port());
  Daemon daemon(OptionsThrough(proxy));
  daemon.client().Receive(ReceiveOf("tea", 10)).ThrowIfFailed();
  FlowWatch watch(daemon.client(), {});
  ASSERT_TRUE(watch.Next());

  HoldJournalAppends(proxy, held);
  auto freeze = std::async([&] { return daemon.client().Freeze(FreezeOf("order", "tea", 4)); });
  Await("the call to reach MySQL", [&] { return held.load(); });
  daemon.process().Signal(SIGTERM);
  Await("the daemon to turn unready", [&] { return !daemon.client().Serving(); });
  proxy.SetHook(nullptr);
  proxy.Release();

  EXPECT_EQ(freeze.get().Name(), "OK");
  EXPECT_EQ(daemon.process().Wait(), 0) << daemon.Log();
  while (watch.Next()) {
  }
  EXPECT_EQ(watch.outcome().status.error_code(), grpc::UNAVAILABLE);

  redis.Restart();
  daemon.Restart();
  EXPECT_EQ(Totals(daemon.client(), "tea"), "6/4/0");
}

TEST_F(Lifecycle, ServesReflectionAndHealth) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  const Arguments api_services = {"inventory.v1.InventoryService", "inventory.v1.WarehouseService",
                                  "inventory.v1.AdminService"};
  EXPECT_THAT(ReflectServices(client), testing::IsSupersetOf(api_services));
  EXPECT_THAT(ReflectMethods(client, "grpc.health.v1.Health"),
              Contains(testing::Field(&Method::name, "Check")));

  for (const std::string& service : api_services) EXPECT_TRUE(client.Serving(service)) << service;
  EXPECT_TRUE(client.Serving("mysql"));
  EXPECT_TRUE(client.Serving("redis"));
  EXPECT_FALSE(client.Serving("nonsense"));
  EXPECT_EQ(CallRaw(client, {api_services[0], "Nonsense"}, {""}).status.error_code(),
            grpc::UNIMPLEMENTED);
}

}  // namespace
}  // namespace inventoryd::test
