// Clients' connections: too many, dead ones, old ones, and the size of what they accept.
#include <grpcpp/create_channel.h>
#include <inventoryd/client.h>
#include <sys/resource.h>

#include <deque>
#include <future>
#include <thread>

#include "integration/fixture.h"
#include "support/audit.h"

namespace inventoryd::test {
namespace {

using Connections = Integration;

std::string LongId(const std::string& start) {
  return start + std::string(128 - start.size(), '.');
}

// About 270 bytes a level in a reply.
void ReceiveLevels(const Client& client, const std::string& sku, int levels) {
  for (int first = 0; first < levels; first += 2000) {
    api::ReceiveRequest request;
    request.set_request_id(absl::StrCat(sku, "-", first));
    for (int level = first; level < std::min(first + 2000, levels); ++level) {
      api::ReceiveLine& line = *request.add_lines() = ReceiveOf(sku, 1'000'000'000).lines(0);
      line.set_warehouse(LongId("w"));
      line.set_lot(LongId(std::to_string(level)));
      line.set_lot_expiry("2999-01-01");
    }
    client.Receive(request).ThrowIfFailed();
  }
}

TEST_F(Connections, MoreThanItHasDescriptorsForHarmNeitherItsStoresNorLaterClients) {
  rlimit own{};
  getrlimit(RLIMIT_NOFILE, &own);
  own.rlim_cur = own.rlim_max;
  setrlimit(RLIMIT_NOFILE, &own);
  Daemon daemon(Options());
  const rlimit tight{1024, 1024};
  ASSERT_EQ(prlimit(daemon.process().pid(), RLIMIT_NOFILE, &tight, nullptr), 0);
  {
    std::vector<FileDescriptor> idle(1500);
    for (FileDescriptor& connection : idle) connection = ConnectToLoopback(daemon.port());
    std::this_thread::sleep_for(500ms);
    // A restart of each store makes it open new connections to them.
    redis.Restart();
    mysql.Restart();
    EXPECT_TRUE(Eventually([&] { return daemon.client().Receive(ReceiveOf("cup", 1)).ok(); }, 15s));
  }
  const Client newcomer(daemon.address(), {.deadline = 1s});
  ASSERT_TRUE(Eventually([&] { return newcomer.Serving(); }, 15s));
  ExpectSale(daemon.client());
}

TEST_F(Connections, BothEndsNoticeAVanishedHostAndAClientMayPing) {
  Daemon daemon(Options());
  Proxy network(daemon.port());
  const Client doomed(network.address(), {.deadline = 600s});
  std::deque<FlowWatch> watchers;
  for (int i = 0; i < 62; ++i)
    ASSERT_TRUE(watchers.emplace_back(doomed, api::WatchFlowsRequest()).Next());
  std::atomic<bool> following = false;
  const auto library = inventoryd::Client::Create({.server = network.address(), .retry = false});
  auto followed = std::async(std::launch::async, [&] {
    return library->WatchFlows({},
                               [&](const api::WatchFlowsResponse&) { return following = true; });
  });
  Await("the library's feed", [&] { return following.load(); });

  grpc::ChannelArguments keen;
  keen.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 2000);
  keen.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto pinging = api::WarehouseService::NewStub(
      grpc::CreateCustomChannel(daemon.address(), grpc::InsecureChannelCredentials(), keen));
  grpc::ClientContext context;
  const auto feed = pinging->WatchFlows(&context, {});
  api::WatchFlowsResponse response;
  ASSERT_TRUE(feed->Read(&response));
  auto delivered = std::async(std::launch::async, [&] { return feed->Read(&response); });
  const auto has_room = [&] { return FlowWatch(daemon.client(), {}).Next().has_value(); };
  EXPECT_FALSE(has_room());

  network.SetHook([](const Proxy::Chunk&) { return Proxy::Action::kDrop; });
  EXPECT_EQ(followed.wait_for(40s), std::future_status::ready);
  EXPECT_TRUE(Eventually(has_room, 20s));
  daemon.client().Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
  EXPECT_TRUE(delivered.get());
  context.TryCancel();
  network.CutAll();
  EXPECT_EQ(followed.get().error_code(), grpc::UNAVAILABLE);
}

TEST_F(Connections, AnAddedDaemonGetsCallsFromOldClientsAndNoneFails) {
  Daemon first(Options({"--max-connection-age-seconds", "1"}));
  const int metrics = FreePort();
  Daemon added(Options({"--metrics-listen", LoopbackAddress(metrics)}));
  Proxy balancer(first.port());
  const Client client(balancer.address());
  FlowWatch watch(client, {});
  ASSERT_TRUE(watch.Next());
  balancer.SetTarget(added.port());
  ASSERT_TRUE(Eventually(
      [&] {
        EXPECT_EQ(client.GetStock(StockOf("tea")).Name(), "OK");
        return Scrape(metrics)[R"(inventoryd_calls_total{method="GetStock",reason="OK"})"] > 0;
      },
      10s));
  client.Receive(ReceiveOf("tea", 1)).ThrowIfFailed();
  EXPECT_TRUE(watch.Next()) << "a feed goes on in the old connection";
}

TEST_F(Connections, ARequestMayBeCompressed) {
  Daemon daemon(Options());
  api::ReceiveRequest request = ReceiveOf("tea", 1);
  for (int i = 1; i < 500; ++i) *request.add_lines() = request.lines(0);
  grpc::ClientContext context;
  context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  api::ReceiveResponse response;
  EXPECT_TRUE(api::WarehouseService::NewStub(daemon.client().channel())
                  ->Receive(&context, request, &response)
                  .ok());
  EXPECT_EQ(Totals(daemon.client(), "tea"), "500/0/0");
}

TEST_F(Connections, EveryReplyFitsWhatClientsAcceptByDefault) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  ReceiveLevels(client, "a", 4'500);
  ReceiveLevels(client, "b", 10'000);

  const auto both = Parse<api::GetStockRequest>("skus: ['a', 'b']");
  const auto refused = client.GetStock(both);
  EXPECT_EQ(refused.Name(), "INVALID_REQUEST");
  EXPECT_THAT(refused.refusal.message(), HasSubstr("ask for fewer"));
  EXPECT_TRUE(inventoryd::Client::Create({.server = daemon.address()})->GetStock(both).ok());

  client.AwaitFlushed();
  std::vector<int> levels;
  ForEachPage(
      api::ListStockRequest(), [&](const auto& request) { return client.Call(request); },
      [&](const api::ListStockResponse& page) {
        for (const api::Stock& stock : page.stocks()) levels.push_back(stock.levels_size());
      });
  EXPECT_THAT(levels, testing::ElementsAre(4'500, 10'000));

  api::BatchRequest batch;
  for (int i = 0; i < 20; ++i) {
    *batch.add_operations()->mutable_freeze() = FreezeOf("wide", "b", 1'000'000'000'000);
  }
  const auto results = client.Batch(batch).value().results();
  ASSERT_EQ(results.size(), 20);
  EXPECT_FALSE(results[0].abridged());
  EXPECT_EQ(results[0].reservation().allocations_size(), 1000);
  EXPECT_TRUE(results[19].abridged());
  EXPECT_TRUE(results[19].replayed());
  EXPECT_EQ(results[19].reservation().state(), api::Reservation::STATE_FROZEN);
}

}  // namespace
}  // namespace inventoryd::test
