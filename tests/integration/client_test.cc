#include <inventoryd/client.h>

#include <future>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

// The library's client reaches the daemon through `network`; the harness's goes straight to it.
class ClientLibrary : public Integration {
 protected:
  ClientLibrary() { daemon.client().Receive(ReceiveOf("tea", 10'000)).ThrowIfFailed(); }

  inventoryd::Client Connect(inventoryd::ClientOptions options = {}) const {
    options.server = network.address();
    return inventoryd::Client::Create(options).value();
  }

  // Cuts the connection in place of the first reply that mentions `id`.
  void LoseFirstReplyOn(const std::string& id) {
    network.SetHook([this, id](const Proxy::Chunk& chunk) {
      const bool lose = chunk.direction == Proxy::Direction::kToClient &&
                        chunk.bytes.find(id) != std::string::npos && !reply_lost.exchange(true);
      return lose ? Proxy::Action::kCut : Proxy::Action::kPass;
    });
  }

  double FreezeCalls(const std::string& reason) const {
    return Scrape(metrics)[R"(inventoryd_calls_total{method="Freeze",reason=")" + reason + "\"}"];
  }

  std::atomic<bool> reply_lost = false;
  int metrics = FreePort();
  Proxy mysql_proxy{mysql.port()};
  Daemon daemon{OptionsThrough(mysql_proxy, {"--metrics-listen", LoopbackAddress(metrics)})};
  Proxy network{daemon.port()};
};

TEST_F(ClientLibrary, RepeatsACallWhoseReplyWasLost) {
  api::FreezeRequest request = FreezeOf("lost-order", "tea");
  // Longer than the 256 KB that gRPC keeps for a retry by default.
  const std::string long_sku(120, 'x');
  daemon.client().Receive(ReceiveOf(long_sku, 2000)).ThrowIfFailed();
  api::Line line = FreezeOf("", long_sku).lines(0);
  line.set_warehouse("default");
  for (int i = 1; i < 2000; ++i) *request.add_lines() = line;
  ASSERT_GT(request.ByteSizeLong(), 256 << 10);
  LoseFirstReplyOn("lost-order");

  const auto reply = Connect().Freeze(request);
  ASSERT_TRUE(reply.ok()) << reply.status.error_message();
  EXPECT_TRUE(reply_lost);
  EXPECT_TRUE(reply.response.replayed());
  EXPECT_EQ(Totals(daemon.client(), "tea"), "9999/1/0");
}

TEST_F(ClientLibrary, WithoutRetriesALostReplyIsAnUnknownOutcome) {
  LoseFirstReplyOn("lost-order");
  EXPECT_TRUE(Connect({.retry = false}).Freeze(FreezeOf("lost-order", "tea")).outcome_unknown());
  EXPECT_EQ(Totals(daemon.client(), "tea"), "9999/1/0");
}

TEST_F(ClientLibrary, RepeatsWhatTheDaemonCallsUnavailable) {
  mysql_proxy.SetReachable(false);
  auto reply = std::async([&] { return Connect({.deadline = 60s}).Freeze(FreezeOf("o", "tea")); });
  Await("a failed attempt", [&] { return FreezeCalls("UNAVAILABLE") >= 1; });
  mysql_proxy.SetReachable(true);
  EXPECT_EQ(reply.get().status.error_message(), "");
  EXPECT_EQ(Totals(daemon.client(), "tea"), "9999/1/0");
}

TEST_F(ClientLibrary, GivesARefusalAfterOneAttempt) {
  const auto reply = Connect().Freeze(FreezeOf("greedy", "tea", 10'001));
  EXPECT_FALSE(reply.outcome_unknown());
  EXPECT_EQ(reply.refusal().reason(), api::REASON_INSUFFICIENT_STOCK);
  ASSERT_EQ(reply.refusal().shortages_size(), 1);
  EXPECT_EQ(reply.refusal().shortages(0).available(), 10'000);
  EXPECT_TRUE(Eventually([&] { return FreezeCalls("INSUFFICIENT_STOCK") == 1; }));
}

TEST_F(ClientLibrary, GivesUpAtItsDeadline) {
  daemon.Pause();
  const auto began = std::chrono::steady_clock::now();
  const auto reply = Connect({.deadline = 500ms}).Freeze(FreezeOf("late", "tea"));
  EXPECT_EQ(reply.status.error_code(), grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(reply.outcome_unknown());
  const auto waited = std::chrono::steady_clock::now() - began;
  EXPECT_GE(waited, 490ms);
  EXPECT_LT(waited, inventoryd::ClientOptions().deadline / 2) << "the default deadline was used";
}

TEST_F(ClientLibrary, WaitsForALostDaemonOnlyAfterItHasReachedIt) {
  const inventoryd::Client client = Connect({.deadline = 60s});
  ASSERT_TRUE(client.GetStock(StockOf("tea")).ok());
  network.SetReachable(false);
  auto waiting = std::async([&] { return client.Freeze(FreezeOf("patient", "tea")); });

  // This takes as long as all the attempts of the policy.
  const auto fresh = Connect({.deadline = 60s}).GetStock(StockOf("tea"));
  EXPECT_EQ(fresh.status.error_code(), grpc::UNAVAILABLE);
  network.SetReachable(true);
  EXPECT_EQ(waiting.get().status.error_message(), "");
}

TEST_F(ClientLibrary, WatchResumesAfterARestartWithNothingSkipped) {
  daemon.client().AwaitFlushed();
  Arguments seen;
  bool restarted = false;
  const auto consume = [&](const api::WatchFlowsResponse& response) {
    for (const api::Flow& flow : response.flows()) seen.push_back(flow.reference());
    if (!std::exchange(restarted, true)) {
      daemon.Restart();
      daemon.client().Batch(FreezesOf("missed", "tea", 2)).ThrowIfFailed();
      daemon.client().AwaitFlushed();
    }
    return seen.size() < 2;
  };
  EXPECT_TRUE(Connect().WatchFlows(Parse<api::WatchFlowsRequest>("from_now: true"), consume).ok());
  EXPECT_THAT(seen, testing::ElementsAre("missed-0", "missed-1"));

  const grpc::Status refused =
      Connect().WatchFlows(Parse<api::WatchFlowsRequest>("cursor: '?'"), consume);
  EXPECT_EQ(RefusalOf(refused).reason(), api::REASON_INVALID_REQUEST);
}

TEST(ClientLibraryOptions, BadOnesAreNamed) {
  const TempDir files;
  const std::vector<std::pair<inventoryd::ClientOptions, std::string>> cases = {
      {{.token = "0123456789abcdef\n"}, "token"},
      {{.tls_ca = files.File("absent")}, "absent"},
      {{.tls_ca = files.Write("empty", "")}, "empty"},
      {{.tls_cert = files.Write("cert", "text")}, "key"},
      {{.deadline = 0s}, "deadline"},
  };
  for (const auto& [options, cause] : cases) {
    EXPECT_THAT(inventoryd::Client::Create(options).status().ToString(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace inventoryd::test
