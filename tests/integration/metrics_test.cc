#include <regex>

#include "integration/fixture.h"
#include "integration/raw_calls.h"

namespace inventoryd::test {
namespace {

class Metrics : public Integration {
 protected:
  // Gauges follow their subject with a delay.
  void ExpectSample(const std::string& name, double value) const {
    const auto matches = Contains(testing::Pair(name, value));
    EXPECT_TRUE(Eventually([&] { return testing::Value(Scrape(port), matches); }))
        << name << " is " << Scrape(port)[name] << ", not " << value;
  }

  int port = FreePort();
  Proxy proxy{mysql.port()};
  Daemon daemon{OptionsThrough(proxy, {"--metrics-listen", LoopbackAddress(port)})};
  const Client& client = daemon.client();
};

TEST_F(Metrics, CountCallsByMethodAndReason) {
  ExpectSale(client);
  EXPECT_EQ(client.Freeze(FreezeOf("brief", "tea", 1, 1s)).Name(), "OK");
  EXPECT_EQ(client.Freeze(FreezeOf("greedy", "tea", 99)).Name(), "INSUFFICIENT_STOCK");
  ExpectSample("inventoryd_expired_total", 1);
  EXPECT_EQ(client.Batch(FreezesOf("rush", "tea", 10)).Name(), "OK");

  ExpectSample(R"(inventoryd_calls_total{method="Freeze",reason="OK"})", 2);
  ExpectSample(R"(inventoryd_calls_total{method="Freeze",reason="INSUFFICIENT_STOCK"})", 1);
  ExpectSample(R"(inventoryd_batch_operations_total{reason="OK"})", 7);
  ExpectSample(R"(inventoryd_batch_operations_total{reason="INSUFFICIENT_STOCK"})", 3);
  ExpectSample(R"(inventoryd_call_seconds_count{method="Freeze"})", 3);
  ExpectSample(R"(inventoryd_call_seconds_bucket{method="Freeze",le="+Inf"})", 3);
  EXPECT_GT(Scrape(port)[R"(inventoryd_call_seconds_sum{method="Freeze"})"], 0);
  EXPECT_GE(Scrape(port)["inventoryd_batch_size_sum"], 15);
}

TEST_F(Metrics, TakeNoLabelFromACaller) {
  ExpectSale(client, "callers-text");
  EXPECT_FALSE(CallRaw(client, {"callers-text", "callers-text"}, {""}).ok());
  EXPECT_THAT(Scrape(port), Each(Key(Not(HasSubstr("callers-text")))));
}

TEST_F(Metrics, FollowTheStores) {
  ExpectSample(R"(inventoryd_unit_on_redis{unit="0"})", 1);
  ExpectSample("inventoryd_mysql_up", 1);
  {
    MysqlSession flush_stopper(mysql, database);
    flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
    ExpectSale(client);
    EXPECT_TRUE(Eventually([&] {
      auto samples = Scrape(port);
      return samples["inventoryd_unflushed_flows"] >= 3 &&
             samples["inventoryd_flush_delay_seconds"] > 0;
    }));
  }
  ExpectSample("inventoryd_unflushed_flows", 0);

  Query("UPDATE shelf SET available = 99");
  ExpectSample("inventoryd_reconcile_differences",
               static_cast<double>(client.Reconcile({})->difference_count()));
  ExpectSample("inventoryd_alerts", 1);
  client.Reconcile(Parse<api::ReconcileRequest>("repair: true")).ThrowIfFailed();
  ExpectSample("inventoryd_reconcile_differences", 0);
  ExpectSample("inventoryd_alerts", 0);

  redis.Kill();
  ExpectSale(client, "coffee");
  ExpectSample(R"(inventoryd_unit_on_redis{unit="0"})", 0);
  proxy.SetReachable(false);
  ExpectSample("inventoryd_mysql_up", 0);
}

TEST_F(Metrics, IncludeAllThatTheAlertRulesUse) {
  ExpectSale(client);
  const auto samples = Scrape(port);
  const std::string rules = ReadFile(SOURCE_FOLDER "/config/alerts.yml");
  const std::regex metric("inventoryd_[a-z_]+");
  std::sregex_iterator it(rules.begin(), rules.end(), metric);
  ASSERT_NE(it, std::sregex_iterator());
  for (; it != std::sregex_iterator(); ++it) {
    EXPECT_THAT(samples, Contains(Key(AnyOf(it->str(), testing::StartsWith(it->str() + "{")))));
  }
}

}  // namespace
}  // namespace inventoryd::test
