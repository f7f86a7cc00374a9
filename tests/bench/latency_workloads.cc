// How long calls take, from an idle daemon to an overloaded one.
#include <fstream>
#include <thread>

#include "bench/orders.h"
#include "bench/plot.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

Measurement CallOneAtATime(Bench& bench, Rig& rig, Orders& orders) {
  return rig.Burst(orders, {.duration = std::min(bench.Duration(3), Seconds(3))});
}

void Overload(Bench& bench, const std::string& kind, int batch, const Pace& peak_pace) {
  constexpr std::chrono::seconds kDeadline(1);
  Rig rig(bench);
  Orders orders(rig.StockOne(), {.batch = batch});
  const Measurement peak = rig.Sustain(orders, peak_pace);
  const double calls_per_second = 10 * peak.load.Rate() / std::max(batch, 1);
  // Callers that give up at the deadline have no more than this many calls open.
  const int in_flight = static_cast<int>(calls_per_second * Seconds(kDeadline).count()) + 1;
  const Measurement flooded = rig.Sustain(orders, {.in_flight = in_flight,
                                                   .calls_per_second = calls_per_second,
                                                   .duration = peak_pace.duration,
                                                   .deadline = kDeadline,
                                                   .give_up = true});
  std::this_thread::sleep_for(kDeadline);  // an abandoned call may still take effect
  rig.Audit();

  const std::string name = "Overload, " + kind + ": ";
  const double offered = static_cast<double>(flooded.load.offered) / peak_pace.duration.count();
  bench.Add(peak.Rate(name + "peak"));
  bench.Add({name + "load that reached the daemon", offered / peak.load.Rate(), "x peak"});
  bench.Add(flooded.Rate(name + "answered in time"));
  bench.Add({name + "answered in time, of the peak", 100 * flooded.load.Rate() / peak.load.Rate(),
             "%", AtLeast(80)});
  bench.Add({name + "peak memory", flooded.costs.daemon_peak_mb, "MB", AtMost(512)});
}

}  // namespace

void RunLone(Bench& bench) {
  constexpr int kIdleSpells = 9;
  const double commit_ms = MeasureCommitMs(bench, 300);
  Rig rig(bench);
  const Accounts accounts = rig.StockOne();
  Orders orders(accounts, {});
  const Measurement busy = CallOneAtATime(bench, rig, orders);
  Orders rare_orders(accounts, {.limit = kIdleSpells});
  const Seconds duration = bench.Duration(18);
  const Measurement idle =
      rig.Burst(rare_orders, bench.OpenPace(kIdleSpells / duration.count(), duration));
  rig.Audit();

  const auto add = [&](const std::string& name, const Measurement& measurement) {
    const Figure median = measurement.Latency(name + ", median", 0.5);
    bench.Add(median);
    bench.Add({name + ", above one commit", median.value - commit_ms, "ms", AtMost(2)});
  };
  add("A lone call", busy);
  add("A lone call after " + FormatNumber(duration.count() / kIdleSpells) + " s idle", idle);
  // The disk and the processors wake slowly for a plain commit too.
  const double idle_commit_ms = MeasureCommitMs(bench, kIdleSpells, duration / kIdleSpells);
  bench.Add({"A lone call after idling, above one commit after idling",
             Quantile(idle.load.latencies_ms, 0.5) - idle_commit_ms, "ms", AtMost(2)});
}

void RunSteady(Bench& bench) {
  Rig rig(bench);
  Orders orders(rig.StockOne(), {});
  const double lone_ms = Quantile(CallOneAtATime(bench, rig, orders).load.latencies_ms, 0.5);
  const Measurement steady = rig.Burst(orders, bench.OpenPace(bench.baseline, bench.Duration(30)));
  rig.Audit();

  const std::string name = "Unary at a steady 1 x U, ";
  const Figure p99 = steady.Latency(name + "p99", 0.99);
  bench.Add(steady.Latency(name + "median", 0.5));
  bench.Add(p99);
  bench.Add({name + "p99 over a lone call's median", p99.value / lone_ms, "x", AtMost(10)});
}

void RunCurve(Bench& bench) {
  constexpr double kKeepingUp = 0.95;
  Rig rig(bench);
  Orders orders(rig.StockOne(), {});
  std::vector<LatencyPoint> points;
  for (const double share : {0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0}) {
    const double rate = share * bench.baseline;
    const Pace pace = bench.OpenPace(rate, bench.Duration(5));
    const Measurement step = rig.Burst(orders, pace);
    const std::string name = "Unary at " + FormatNumber(share) + " x U, ";
    bench.Add(step.Latency(name + "median", 0.5));
    bench.Add(step.Latency(name + "p99", 0.99));
    points.push_back({rate, bench.report.Median(name + "median").value,
                      bench.report.Median(name + "p99").value});
    if (static_cast<double>(step.load.offered) < kKeepingUp * rate * pace.duration.count()) break;
  }
  rig.Audit();
  const std::string& file = bench.settings.plot_file;
  if (!(std::ofstream(file) << PlotLatency(points) << std::flush)) {
    throw std::runtime_error("cannot write " + file);
  }
  Say("  wrote " + file);
}

void RunOverload(Bench& bench) {
  Overload(bench, "Batch", kBatchSize, bench.BatchPace(15));
  Overload(bench, "unary", 0, bench.UnaryPace(15));
}

}  // namespace inventoryd::bench
