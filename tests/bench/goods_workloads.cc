// Kits and pre-orders.
#include <absl/strings/str_format.h>

#include <array>

#include "bench/orders.h"
#include "bench/rpc_timer.h"
#include "bench/workloads.h"

namespace inventoryd::bench {

void RunKits(Bench& bench) {
  constexpr int kTurns = 10;
  for (const int batch : {0, kBatchSize}) {
    const std::string name = batch == 0 ? "Unary" : "Batch";
    Rig rig(bench);
    const Accounts parts = rig.Stock(NumberedAccounts("part", 3, kAmple));
    std::string kit = "request_id: 'kit' sku: 'gift-set'";
    for (const Account& part : parts) kit += " components { quantity: 1 sku: '" + part.sku + "' }";
    CallRpc(rig, "UpdateKit", kit);
    std::array<Orders, 2> orders = {
        Orders(parts, {.batch = batch, .takes_one_of_each = true}),
        Orders(parts, {.batch = batch, .takes_one_of_each = true, .kit = "gift-set"})};
    Pace pace = batch == 0 ? bench.UnaryPace(20) : bench.BatchPace(20);
    pace.duration /= kTurns;
    std::vector<double> ratios;
    for (int turn = 0; turn < kTurns; ++turn) {
      std::array<double, 2> rates{};
      for (const int side : {turn % 2, 1 - turn % 2}) {
        const Measurement measurement = rig.Sustain(orders[side], pace);
        bench.Add(measurement.Rate(
            name + (side == 0 ? ", orders of three lines" : ", kits of three parts")));
        rates[side] = measurement.load.Rate();
      }
      ratios.push_back(rates[0] / rates[1]);
    }
    rig.Audit();
    bench.Add(
        {name + ": the time of a kit against its lines", Quantile(ratios, 0.5), "x", AtMost(1.3)});
  }
}

void RunPreOrders(Bench& bench) {
  const int64_t count = bench.Scaled(100'000);
  Rig rig(bench);
  const Accounts accounts = rig.StockOne(1);
  const std::string& sku = accounts.front().sku;
  const std::string lines = absl::StrFormat(" lines { sku: '%s' quantity: %d ", sku, count);
  CallRpc(
      rig, "CreateTransfer",
      "transfer_id: 'po' to_warehouse: 'default' due_time { seconds: 7000000000 }" + lines + "}");
  accounts.front().amounts.Add(kReceived, count);
  Orders orders(accounts,
                {.batch = kBatchSize, .limit = count + kBatchSize, .allow_incoming = true});
  bench.Add(rig.Sustain(orders, bench.BatchPace())
                .Rate(FormatCount(count) + " pre-orders of one SKU, Batch"));

  const auto read = test::Parse<api::GetStockRequest>("totals_only: true skus: '" + sku + "'");
  const Seconds served = Time([&] {
    const Answer arrival =
        CallRpc(rig, "AdvanceTransfer",
                "transfer_id: 'po' request_id: 'r' step: STEP_RECEIVE" + lines + "lot: 'L1' }");
    bench.Add({"Their delivery is answered in", arrival.milliseconds, "ms"});
    test::Await(
        "all to be served",
        [&] { return rig.client().GetStock(read)->stocks(0).total().waiting() == 0; },
        std::chrono::minutes(5));
  });
  bench.Add({"All have their goods after", served.count(), "s"});
  rig.Audit();
}

}  // namespace inventoryd::bench
