#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class RedisLogin : public Integration {
 protected:
  DaemonOptions OptionsFor(const std::string& url, Arguments flags = {}) const {
    return {.redis = url, .mysql = mysql.Url(database), .flags = std::move(flags)};
  }
};

void ExpectSaleOnRedis(const Client& client, const RedisServer& server, const std::string& sku) {
  ExpectSale(client, sku);
  const api::UnitStatus unit = client.GetStatus({})->units(0);
  EXPECT_EQ(unit.mode(), api::UnitStatus::MODE_REDIS) << unit.last_error();
  EXPECT_EQ(unit.redis_node(), server.address());
}

TEST_F(RedisLogin, WrongPasswordServesOnMysqlAndSaysWhy) {
  const RedisServer guarded({.password = "right"});
  Daemon daemon(OptionsFor("redis://:wrong@" + guarded.address()));
  ExpectSale(daemon.client());
  const api::UnitStatus unit = daemon.client().GetStatus({})->units(0);
  EXPECT_EQ(unit.mode(), api::UnitStatus::MODE_MYSQL);
  EXPECT_THAT(unit.last_error(), HasSubstr("WRONGPASS"));
  EXPECT_THAT(daemon.Log(), HasSubstr("WRONGPASS"));
}

TEST_F(RedisLogin, TheDocumentedAclIsEnough) {
  const RedisServer guarded({.password = "other", .config = ManualLine("user inventoryd on")});
  Daemon daemon(OptionsFor("redis://inventoryd:PASSWORD@" + guarded.address() + "/3"));
  ExpectSaleOnRedis(daemon.client(), guarded, "tea");
  daemon.client().AwaitFlushed();
  ExpectSaleOnRedis(daemon.client(), guarded, "coffee");
  EXPECT_EQ(daemon.client().Reconcile({})->difference_count(), 0);
  EXPECT_TRUE(guarded.Command({"ACL", "LOG"}).elements.empty());
  EXPECT_NE(guarded.Info("db3"), "");
  EXPECT_EQ(guarded.Info("db0"), "");
}

TEST_F(RedisLogin, FollowsASentinelWithPasswords) {
  const RedisServer primary({.password = "data"});
  const RedisServer replica({.password = "data"});
  replica.Follow(primary);
  const RedisSentinel sentinel(primary.port(),
                               {.password = "watch", .config = "sentinel auth-pass main data"});
  const std::string dead_sentinel = LoopbackAddress(FreePort());
  Daemon daemon(
      OptionsFor("redis+sentinel://:data@" + dead_sentinel + "," + sentinel.address() + "/main",
                 {"--redis-sentinel-password-file", files.Write("password", "watch\n")}));
  ExpectSaleOnRedis(daemon.client(), primary, "tea");

  sentinel.AwaitReplica();
  sentinel.Command({"SENTINEL", "FAILOVER", RedisSentinel::kName});
  Await("the failover", [&] { return sentinel.PrimaryPort() == replica.port(); });
  primary.TryCommand({"SHUTDOWN", "NOSAVE"});
  ExpectSale(daemon.client(), "coffee");
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  ExpectSaleOnRedis(daemon.client(), replica, "cocoa");
  EXPECT_EQ(Totals(daemon.client(), "tea"), "7/0/3");
}

TEST_F(RedisLogin, AStaleSentinelIsNotAskedForEver) {
  const RedisServer demoted;
  const RedisServer primary;
  demoted.Follow(primary);
  // It never finds its primary at fault, so it goes on naming a replica.
  const RedisSentinel stale(demoted.port(),
                            {.config = "sentinel down-after-milliseconds main 600000"});
  const RedisSentinel current(primary.port());
  Daemon daemon(
      OptionsFor("redis+sentinel://" + stale.address() + "," + current.address() + "/main"));
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS, 15s);
  ExpectSaleOnRedis(daemon.client(), primary, "tea");
}

}  // namespace
}  // namespace inventoryd::test
