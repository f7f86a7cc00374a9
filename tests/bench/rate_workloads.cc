// How many operations a second the daemon serves.
#include <algorithm>
#include <array>
#include <map>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

constexpr double kMemoryTargetMb = 256;

Measurement SellInBatches(Bench& bench, const RigOptions& options, int64_t attempts,
                          int64_t items) {
  Rig rig(bench, options);
  Orders orders(rig.StockOne(items), {.batch = kBatchSize, .limit = attempts});
  Measurement measurement = rig.Burst(orders, bench.BatchPace());
  rig.Audit();
  return measurement;
}

void SustainHotSku(Bench& bench, const std::string& name, const RigOptions& options, int batch,
                   const Pace& pace, Target target) {
  Rig rig(bench, options);
  Orders orders(rig.StockOne(), {.batch = batch});
  const Measurement measurement = rig.Sustain(orders, pace);
  rig.Audit();
  bench.Add(measurement.Rate(name, target));
  bench.Add(
      {name + ": peak memory", measurement.costs.daemon_peak_mb, "MB", AtMost(kMemoryTargetMb)});
}

Figure Percentage(const std::string& name, double part, double whole, Target target) {
  return {name, 100 * part / whole, "%", target};
}

void AddSpread(Bench& bench, const std::string& name, const api::GetStatusResponse& before,
               const api::GetStatusResponse& after, int64_t freezes) {
  std::map<std::string, int64_t> scripts_by_node;
  int64_t all_scripts = 0;
  int64_t most_scripts = 0;
  for (int i = 0; const api::UnitStatus& unit : after.units()) {
    const int64_t scripts = unit.scripts() - before.units().at(i++).scripts();
    all_scripts += scripts;
    most_scripts = std::max(most_scripts, scripts_by_node[unit.redis_node()] += scripts);
  }
  bench.Add(Percentage(name + ": scripts on the busiest node", static_cast<double>(most_scripts),
                       static_cast<double>(all_scripts), AtMost(45)));
  const int64_t waits = after.traffic().borrow_waits() - before.traffic().borrow_waits();
  bench.Add(Percentage(name + ": freezes that waited for a borrow", static_cast<double>(waits),
                       static_cast<double>(freezes), AtMost(1)));
}

// In percent of the first rig's: the rate that the second lacks, and MySQL's CPU for an operation.
struct Comparison {
  double rate_lost;
  double mysql_cpu;
};

// The difference is smaller than a machine's drift, so the two take short turns, and take turns to
// go first.
Comparison CompareInTurns(Bench& bench, const std::array<Rig*, 2>& rigs,
                          const std::array<std::string, 2>& names, int batch, Pace pace,
                          int turns) {
  pace.duration /= turns;
  std::array<Orders, 2> orders = {Orders(rigs[0]->StockOne(), {.batch = batch}),
                                  Orders(rigs[1]->StockOne(), {.batch = batch})};
  std::vector<double> losses;
  std::array<double, 2> mysql_us{};
  std::array<double, 2> operations{};
  for (int turn = 0; turn < turns; ++turn) {
    std::array<double, 2> rates{};
    for (const int side : {turn % 2, 1 - turn % 2}) {
      const Measurement measurement = rigs[side]->Sustain(orders[side], pace);
      bench.Add(measurement.Rate(names[side]));
      rates[side] = measurement.load.Rate();
      const auto done = static_cast<double>(measurement.load.operations);
      mysql_us[side] += measurement.costs.mysql * done;
      operations[side] += done;
    }
    losses.push_back(100 * (1 - rates[1] / rates[0]));
  }
  for (Rig* rig : rigs) rig->Audit();
  return {Quantile(losses, 0.5),
          100 * (mysql_us[1] / operations[1]) / (mysql_us[0] / operations[0])};
}

void CompareUnits(Bench& bench, const std::string& kind, int batch, const Pace& pace) {
  const auto measure = [&](const std::string& name, int units) {
    Rig rig(bench, {.units = units, .cluster = units > 1});
    Orders orders(rig.StockOne(), {.batch = batch});
    const api::GetStatusResponse before = rig.client().GetStatus({}).value();
    const Measurement measurement = rig.Sustain(orders, pace);
    const api::GetStatusResponse after = rig.client().GetStatus({}).value();
    rig.Audit();
    bench.Add(measurement.Rate(name));
    if (units > 1) AddSpread(bench, name, before, after, measurement.load.operations);
    return measurement.load.Rate();
  };
  const double one = measure(kind + ", 1 unit", 1);
  const double eight = measure(kind + ", 8 units on 3 nodes", 8);
  bench.Add(Percentage(kind + ", 8 units against 1", eight, one, AtLeast(70)));
}

}  // namespace

void RunBurst(Bench& bench) {
  const int64_t freezes = bench.Scaled(100'000);
  bench.Add(SellInBatches(bench, {}, freezes, kAmple)
                .Rate("Burst of " + FormatCount(freezes) + " freezes, Batch", TimesU(18)));
}

void RunFlashSale(Bench& bench) {
  const int64_t attempts = bench.Scaled(1'000'000);
  const int64_t items = bench.Scaled(50'000);
  bench.Add(SellInBatches(bench, {}, attempts, items)
                .Rate("Flash sale, " + FormatCount(attempts) + " attempts at " +
                          FormatCount(items) + " items, Batch",
                      TimesU(40)));
}

void RunSustained(Bench& bench) {
  SustainHotSku(bench, "Sustained, Batch", {}, kBatchSize, bench.BatchPace(60), TimesU(6));
}

void RunUnary(Bench& bench) {
  SustainHotSku(bench, "Sustained, unary", {}, 0, bench.UnaryPace(30), TimesU(3));
}

void RunFallback(Bench& bench) {
  SustainHotSku(bench, "Unary on the fallback", {.without_redis = true}, 0, bench.UnaryPace(30),
                TimesU(2));
}

void RunZipf(Bench& bench) {
  Rig rig(bench);
  const int64_t skus = bench.Scaled(1'000'000);
  Orders orders(rig.Stock(NumberedAccounts("sku", skus, kAmple)),
                {.batch = kBatchSize, .popularity = Popularity::kZipf, .then_confirm = true});
  Say("  stocked");
  const Measurement measurement = rig.Sustain(orders, bench.BatchPace(30));
  rig.Audit();
  bench.Add(measurement.Rate("Freeze then Confirm, Zipf over " + FormatCount(skus) + " SKUs, Batch",
                             TimesU(3)));
}

void RunThreeDaemons(Bench& bench) {
  const auto measure = [&](const std::string& name, int daemons) {
    const Measurement measurement =
        SellInBatches(bench, {.daemons = daemons}, bench.Scaled(300'000), bench.Scaled(200'000));
    bench.Add(measurement.Rate("Through sell-out, Batch, " + name));
    return measurement.load.Rate();
  };
  const double one = measure("one daemon", 1);
  const double three = measure("three daemons", 3);
  bench.Add(Percentage("Three daemons against one", three, one, AtLeast(80)));
}

void RunUnits(Bench& bench) {
  CompareUnits(bench, "Batch", kBatchSize, bench.BatchPace(10));
  CompareUnits(bench, "Unary", 0, bench.UnaryPace(10));
}

void RunAccess(Bench& bench) {
  Rig plain(bench);
  Rig guarded(bench, {.tokens_and_metrics = true});
  const double loss =
      CompareInTurns(bench, {&plain, &guarded},
                     {"Unary without tokens and metrics", "Unary with tokens and metrics"}, 0,
                     bench.UnaryPace(20), 10)
          .rate_lost;
  bench.Add({"Rate lost to tokens and metrics", loss, "%", AtMost(5)});
}

void RunAgainst(Bench& bench) {
  if (bench.settings.other_daemon.empty()) return Say("  left out: it needs --against");
  for (const int batch : {0, kBatchSize}) {
    const std::string name = batch == 0 ? "Sustained, unary" : "Sustained, Batch";
    Rig other(bench, {.other_daemon = true});
    Rig own(bench);
    const Comparison result =
        CompareInTurns(bench, {&other, &own}, {name + ", the other daemon", name + ", in turns"},
                       batch, batch == 0 ? bench.UnaryPace(40) : bench.BatchPace(40), 20);
    bench.Add({name + ": rate lost against the other daemon", result.rate_lost, "%", AtMost(5)});
    bench.Add({name + ": MySQL's CPU against the other daemon", result.mysql_cpu, "%", AtMost(50)});
  }
}

}  // namespace inventoryd::bench
