#include <future>
#include <thread>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

using Load = Integration;

TEST_F(Load, AFullQueueGivesUnavailableAndLosesNothing) {
  constexpr int kCalls = 40;
  constexpr int kPerCall = 1000;
  std::atomic<bool> held = false;
  Proxy proxy(mysql.port());
  Daemon daemon(OptionsThrough(proxy, {"--max-queue", "10000"}));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 50'000)).ThrowIfFailed();
  std::vector<api::BatchRequest> batches(kCalls);
  for (int i = 0; i < kCalls; ++i) batches[i] = FreezesOf(std::to_string(i), "tea", kPerCall);

  HoldJournalAppends(proxy, held);
  std::atomic<int> answered = 0;
  std::vector<std::future<Outcome>> calls(kCalls);
  for (int i = 0; i < kCalls; ++i) {
    calls[i] = std::async([&, i]() -> Outcome {
      Outcome outcome = client.Batch(batches[i]);
      ++answered;
      return outcome;
    });
  }
  Await("an answer while no write can finish", [&] { return answered > 0; });
  proxy.SetHook(nullptr);
  proxy.Release();

  Arguments answers;
  for (auto& call : calls) answers.push_back(call.get().status.error_message());
  EXPECT_THAT(answers, Contains(testing::ContainsRegex("^UNAVAILABLE: .*overload")));
  EXPECT_THAT(answers, Contains(""));
  for (int i = 0; i < kCalls; ++i) {
    if (!answers[i].empty()) Await("a repeat", [&] { return client.Batch(batches[i]).ok(); });
  }
  EXPECT_EQ(Totals(client, "tea"), "10000/40000/0");
}

TEST_F(Load, CallersAreServedDuringAMassExpiry) {
  constexpr auto kTtl = 3s;
  Daemon daemon(Options({"--outage-grace-seconds", "0"}));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 20'000)).ThrowIfFailed();
  client.Receive(ReceiveOf("coffee", 1'000'000)).ThrowIfFailed();
  for (int i = 0; i < 20; ++i) {
    client.Batch(FreezesOf(std::to_string(i), "tea", 1000, kTtl)).ThrowIfFailed();
  }
  // The daemon wakes to find every hold overdue.
  daemon.Pause();
  std::this_thread::sleep_for(kTtl);
  const std::string woken = Query("SELECT UTC_TIMESTAMP(6)").at(0).at(0);
  daemon.Resume();
  Await("a write after the pause", [&] { return client.Freeze(FreezeOf("first", "coffee")).ok(); });

  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  for (int order = 0; Totals(client, "tea") != "20000/0/0"; ++order) {
    ASSERT_EQ(client.Freeze(FreezeOf("order" + std::to_string(order), "coffee")).Name(), "OK");
    ASSERT_LT(std::chrono::steady_clock::now(), give_up);
  }
  client.AwaitFlushed();
  EXPECT_EQ(Number("SELECT COUNT(*) FROM inventory_log WHERE kind = 'expire'"), 20'000);
  const std::string sweep = "FROM inventory_log WHERE kind = 'expire' AND time >= '" + woken + "'";
  EXPECT_GT(Number("SELECT COUNT(*) FROM inventory_log WHERE sku = 'coffee' AND flow_id BETWEEN"
                   " (SELECT MIN(flow_id) " +
                   sweep + ") AND (SELECT MAX(flow_id) " + sweep + ")"),
            0);
}

}  // namespace
}  // namespace inventoryd::test
