// What an orchestrator and a support desk see of a daemon.
#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class Probes : public Integration {
 protected:
  bool Answers(const std::string& path, const std::string& status) const {
    return Eventually([&] {
      try {
        return HttpGet(port, path).starts_with("HTTP/1.1 " + status);
      } catch (const std::runtime_error&) {
        return false;
      }
    });
  }

  int port = FreePort();
  Proxy proxy{mysql.port()};
  DaemonOptions options = OptionsThrough(proxy, {"--metrics-listen", LoopbackAddress(port)});
};

TEST_F(Probes, KeepADaemonInServiceWhileItCanGiveStaleAnswers) {
  Daemon daemon(options);
  const Client& client = daemon.client();
  client.AwaitMode(api::UnitStatus::MODE_REDIS);
  ExpectSale(client);
  EXPECT_TRUE(client.Serving("write"));
  EXPECT_TRUE(Answers("/readyz", "200"));
  EXPECT_TRUE(Answers("/ready", "404"));

  proxy.SetReachable(false);
  EXPECT_TRUE(Eventually([&] { return !client.Serving("write"); }));
  EXPECT_TRUE(client.Serving("read"));
  EXPECT_TRUE(Answers("/readyz", "200"));
  api::GetStockRequest page = StockOf("tea");
  page.set_allow_stale(true);
  EXPECT_EQ(client.GetStock(page)->stocks(0).total().available(), 7);
}

TEST_F(Probes, TakeOutADaemonThatHasNeitherStoreButLetItLive) {
  redis.Kill();
  Daemon daemon(options);
  EXPECT_TRUE(Answers("/readyz", "200"));
  proxy.SetReachable(false);
  EXPECT_TRUE(Answers("/readyz", "503"));
  EXPECT_FALSE(daemon.client().Serving("read"));
  EXPECT_TRUE(Answers("/livez", "200"));
}

TEST_F(Probes, AnswerWhileADaemonWaitsForMysqlToStart) {
  proxy.SetReachable(false);
  options.await_healthy = false;
  const Daemon daemon(options);
  EXPECT_TRUE(Answers("/livez", "200"));
  EXPECT_TRUE(Answers("/readyz", "503"));
}

using Support = Integration;

TEST_F(Support, FindsARefusedOrderInTheLogButNotItsBuyer) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 5)).ThrowIfFailed();
  api::FreezeRequest order = FreezeOf("attempt-1", "tea", 6);
  order.set_order_id("basket-7");
  order.set_buyer_id("buyer-9");
  EXPECT_EQ(client.Freeze(order).Name(), "INSUFFICIENT_STOCK");
  client
      .UpdateSkuPolicy(Parse<api::UpdateSkuPolicyRequest>(
          "request_id: 'p' policy { sku: 'tea' buyer_limit: 1 campaign: 'c' }"))
      .ThrowIfFailed();
  order.mutable_lines(0)->set_quantity(2);
  EXPECT_EQ(client.Freeze(order).Name(), "BUYER_LIMIT");
  EXPECT_THAT(daemon.Log(),
              AllOf(HasSubstr("refused Freeze of attempt-1, order basket-7: INSUFFICIENT_STOCK: "),
                    HasSubstr("basket-7: BUYER_LIMIT"), Not(HasSubstr("buyer-9"))));
}

TEST_F(Support, GetsNoFloodFromASoldOutSale) {
  Daemon daemon(Options());
  daemon.client().Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
  daemon.client().Batch(FreezesOf("rush", "tea", 1'000)).ThrowIfFailed();
  EXPECT_THAT(daemon.Log(), HasSubstr("refused Freeze of rush-1:"));
  EXPECT_LT(LinesOf(daemon.Log()).size(), 100);
  EXPECT_TRUE(Eventually([&] {
    EXPECT_EQ(daemon.client().Confirm(ConfirmOf("none")).Name(), "UNKNOWN_RESERVATION");
    return daemon.Log().contains("more refusals were not logged");
  }));
}

}  // namespace
}  // namespace inventoryd::test
