// Readers and writers that could crowd each other out.
#include <absl/strings/str_cat.h>

#include <thread>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/shop_traffic.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

constexpr int kGreedyCalls = 2000;
constexpr int kGreedySkus = 50;

// Reads the server's settings and window, then sends all its calls and never reads again.
void SendAndStopReading(Connection& connection, std::deque<Call>& calls,
                        const std::string& request) {
  constexpr std::chrono::milliseconds kTurn(5);
  constexpr int kGreetingTurns = 20;
  for (int turn = 0; turn < kGreetingTurns; ++turn) {
    connection.Write();
    std::this_thread::sleep_for(kTurn);
    connection.Read();
  }
  for (Call& call : calls) {
    call.path = kGetStockPath;
    call.SetRequest(request);
    connection.Start(call);
  }
  test::Await("the daemon to take the requests", [&] {
    connection.Write();
    return connection.backlog() == 0;
  });
}

}  // namespace

void RunGreedyReader(Bench& bench) {
  Rig rig(bench);
  std::vector<std::string> levels;
  while (levels.size() < 300) levels.push_back(absl::StrCat("warehouse: 's", levels.size(), "'"));
  const Accounts accounts = rig.Stock(NumberedAccounts("sku-", kGreedySkus, 1000), levels);
  api::GetStockRequest request;
  for (const Account& account : accounts) request.add_skus(account.sku);

  Orders orders(accounts, {});
  Pace till = bench.OpenPace(50, bench.Duration(20));
  till.deadline = std::chrono::seconds(10);
  till.give_up = true;
  {
    std::deque<Call> calls(kGreedyCalls);
    Connection greedy(rig.daemon().port(), "", {});
    SendAndStopReading(greedy, calls, request.SerializeAsString());
    const Measurement unread = rig.Burst(orders, till);
    bench.Add({"Unread replies: failed freezes",
               static_cast<double>(unread.load.offered - unread.load.operations), "", AtMost(0)});
    bench.Add(unread.Latency("Unread replies: p99 of freezes", 0.99));
    bench.Add({"Unread replies: peak memory", PeakMb(rig.processes().daemons), "MB", AtMost(512)});
  }
  StockReads reads(accounts, {}, kGreedySkus);
  BackgroundLoad reader(rig.endpoints(), reads, 0);
  const Measurement read = rig.Burst(orders, till);
  bench.Add({"A reader at full speed: failed freezes",
             static_cast<double>(read.load.offered - read.load.operations), "", AtMost(0)});
  bench.Add(read.Latency("A reader at full speed: p99 of freezes", 0.99));
  bench.Add(
      {"A reader at full speed: peak memory", PeakMb(rig.processes().daemons), "MB", AtMost(512)});
}

void RunFlood(Bench& bench) {
  Rig rig(bench);
  const Accounts accounts = rig.Stock(NumberedAccounts("sku-", bench.Scaled(20'000), kAmple));
  Orders orders(accounts, {.batch = kBatchSize, .popularity = Popularity::kZipf});
  StockReads reads(accounts, {}, 1);
  BackgroundLoad pages(rig.endpoints(), reads, 1000);
  const Measurement flood = rig.Burst(orders, bench.BatchPace(15));
  const Measurement meanwhile = pages.Finish();
  rig.Audit();
  bench.Add(flood.Rate("A flood of batches"));
  bench.Add(meanwhile.Latency("A flood of batches: p50 of 1,000 GetStock a second", 0.5));
  bench.Add(
      meanwhile.Latency("A flood of batches: p99 of 1,000 GetStock a second", 0.99, AtMost(10)));
}

}  // namespace inventoryd::bench
