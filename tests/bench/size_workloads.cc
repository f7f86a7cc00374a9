// Big jobs, cold stores and long runs.
#include <google/protobuf/util/time_util.h>

#include <thread>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

OrderOptions Shoppers(int batch) {
  return {.batch = batch, .popularity = Popularity::kZipf, .then_confirm = true};
}

void AddMemory(Bench& bench, Rig& rig, const std::string& name) {
  const Processes pids = rig.processes();
  bench.Add({name + ": daemon's memory", ResidentMb(pids.daemons), "MB"});
  bench.Add({name + ": Redis's memory", ResidentMb(pids.redis), "MB"});
}

void CountAll(Rig& rig, Accounts accounts, const google::protobuf::Timestamp& as_of,
              int64_t unsold) {
  for (size_t first = 0; first < accounts.size(); first += kMostLines) {
    api::CountRequest request;
    request.set_request_id("count-" + std::to_string(first));
    *request.mutable_as_of() = as_of;
    for (size_t i = first; i < std::min(first + kMostLines, accounts.size()); ++i) {
      api::CountLine& line = *request.add_lines();
      line.set_sku(accounts[i].sku);
      line.set_unsold(unsold);
    }
    rig.client().Count(request).ThrowIfFailed();
  }
}

// Freezes `holds` items in slices, each with the time that is left until `deadline`.
void FreezeUntil(Bench& bench, Rig& rig, Accounts accounts, int64_t holds,
                 Clock::time_point deadline) {
  constexpr int64_t kSlice = 5000;
  for (int64_t left = holds; left > 0; left -= kSlice) {
    const auto ttl = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (ttl < std::chrono::seconds(1)) throw std::runtime_error("the holds took too long to make");
    Orders orders(accounts, {.batch = kBatchSize, .limit = std::min(left, kSlice), .ttl = ttl});
    Drive(rig.endpoints(), orders, bench.BatchPace());
  }
}

}  // namespace

void RunCount(Bench& bench) {
  constexpr int64_t kFound = 7;
  constexpr std::chrono::milliseconds kClockMargin(200);
  Rig rig(bench);
  const Accounts accounts = rig.Stock(NumberedAccounts("sku", bench.Scaled(500'000), kAmple));
  std::this_thread::sleep_for(kClockMargin);
  const auto as_of = google::protobuf::util::TimeUtil::NanosecondsToTimestamp(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
  std::this_thread::sleep_for(kClockMargin);

  // Every sale comes after `as_of`, so the audit finds any that the count erases.
  Orders orders(accounts, Shoppers(0));
  BackgroundLoad shoppers(rig.endpoints(), orders, kBystanderCallsPerSecond);
  std::this_thread::sleep_for(kClockMargin);
  const Clock::time_point start = Clock::now();
  CountAll(rig, accounts, as_of, kAmple + kFound);
  const Measurement meanwhile = shoppers.Finish();
  rig.AwaitFlushed();
  const Seconds time = Clock::now() - start;
  for (Account& account : accounts) account.amounts.Add(kReceived, kFound);
  const double peak_mb = PeakMb(rig.processes().daemons);
  rig.Audit();

  const std::string name = "Count of " + FormatCount(std::ssize(accounts)) + " levels";
  bench.Add({name, time.count(), "s", AtMost(120), Costs{.daemon_peak_mb = peak_mb}});
  bench.Add(meanwhile.Latency(name + ": p99 of orders meanwhile", 0.99));
}

void RunCold(Bench& bench) {
  Rig rig(bench, {.cluster = false});
  const Accounts accounts = rig.Stock(NumberedAccounts("sku", bench.Scaled(200'000), kAmple));
  rig.redis().Kill();
  api::GetStockRequest request;
  request.add_skus(accounts.front().sku);
  rig.client().GetStock(request).ThrowIfFailed();
  rig.client().AwaitMode(api::UnitStatus::MODE_MYSQL);
  rig.redis().Restart();
  rig.AwaitRedis();
  for (const std::string state : {"cold", "warm"}) {
    Orders orders(accounts, {.batch = kBatchSize, .limit = std::ssize(accounts)});
    bench.Add(rig.Sustain(orders, bench.BatchPace())
                  .Rate("One freeze of each of " + FormatCount(std::ssize(accounts)) + " SKUs, " +
                        state + " Redis"));
  }
  rig.Audit();
}

void RunExpiry(Bench& bench) {
  Rig rig(bench);
  const int64_t holds = bench.Scaled(500'000);
  const Accounts expiring = rig.StockOne();
  const Accounts lasting = rig.StockOne();
  // A trial tells how far ahead the common deadline must lie.
  Orders trial(lasting, {.batch = kBatchSize, .limit = holds / 10 + 1});
  const Seconds lead = 20 * rig.Sustain(trial, bench.BatchPace()).load.elapsed + Seconds(2);
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(lead);
  FreezeUntil(bench, rig, expiring, holds, deadline);
  rig.AwaitFlushed();
  std::this_thread::sleep_until(deadline);

  Orders orders(lasting, {});
  BackgroundLoad bystanders(rig.endpoints(), orders, kBystanderCallsPerSecond);
  api::GetStockRequest request;
  request.add_skus(expiring.front().sku);
  test::Await(
      "the holds to expire",
      [&] { return rig.client().GetStock(request)->stocks().at(0).total().frozen() == 0; },
      std::chrono::minutes(10));
  const Seconds time = Clock::now() - deadline;
  const Measurement meanwhile = bystanders.Finish();
  expiring.front().amounts.Add(kReleased, holds);
  const double peak_mb = PeakMb(rig.processes().daemons);
  rig.Audit();

  const std::string name = FormatCount(holds) + " holds expire at once: ";
  bench.Add({name + "all swept after", time.count(), "s", {}, Costs{.daemon_peak_mb = peak_mb}});
  bench.Add(meanwhile.Latency(name + "p99 of orders meanwhile", 0.99));
}

void RunHistory(Bench& bench) {
  Rig rig(bench);
  OrderOptions past = Shoppers(kBatchSize);
  past.limit = bench.Scaled(bench.settings.reservations);
  const std::string name = FormatCount(past.limit) + " past reservations";
  Orders past_orders(rig.Stock(NumberedAccounts("sku", bench.Scaled(10'000), kAmple)), past);
  bench.Add(rig.Sustain(past_orders, bench.BatchPace()).Rate(name + ": making them"));
  AddMemory(bench, rig, name);

  if (rig.daemon().Stop() != 0) throw std::runtime_error("the daemon did not stop cleanly");
  const Seconds start_time = Time([&] { rig.daemon().Restart(); });
  bench.Add({name + ": start-up", start_time.count(), "s"});
  rig.AwaitRedis();

  const Meter meter(rig.processes());
  const api::ReconcileResponse reconciled = rig.client().Reconcile({}).value();
  const Measurement reconciling = meter.Read({.operations = past.limit});
  if (reconciled.difference_count() != 0) {
    throw std::runtime_error("Reconcile found " +
                             reconciled.differences().at(0).ShortDebugString());
  }
  bench.Add({name + ": Reconcile", reconciling.load.elapsed.count(), "s", {}, reconciling.costs});

  Orders orders(rig.StockOne(), {.batch = kBatchSize});
  bench.Add(rig.Sustain(orders, bench.BatchPace(20)).Rate(name + ": sustained, Batch"));
  rig.Audit();
}

void RunSoak(Bench& bench) {
  constexpr int kParts = 10;
  constexpr int kSmallBatch = 25;
  Rig rig(bench);
  Orders orders(rig.Stock(NumberedAccounts("sku", bench.Scaled(10'000), kAmple)),
                Shoppers(kSmallBatch));
  const Seconds part_time = bench.Duration(1200) / kParts;
  for (int part = 1; part <= kParts; ++part) {
    const std::string name =
        "Soak at 1 x U, after " + FormatNumber(part * part_time.count()) + " s";
    bench.Add(rig.Burst(orders, bench.OpenPace(bench.baseline / kSmallBatch, part_time))
                  .Latency(name + ": p99", 0.99));
    AddMemory(bench, rig, name);
  }
  rig.Audit();
}

}  // namespace inventoryd::bench
