// The benchmark: progress goes to stderr and the table of figures to stdout.
#include <absl/strings/str_format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <thread>

#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

struct Workload {
  std::string name;
  std::string group;
  void (*run)(Bench&);
  std::string summary;
};

const std::vector<Workload>& Workloads() {
  static const std::vector<Workload> kWorkloads = {
      {"baseline", "", [](Bench&) {}, "U alone"},
      {"ceiling", "targets", RunCeiling, "gRPC alone, with an empty handler"},
      {"burst", "targets", RunBurst, "100,000 freezes in batches"},
      {"flash-sale", "targets", RunFlashSale, "1,000,000 attempts at 50,000 items"},
      {"sustained", "targets", RunSustained, "batches, with the flusher keeping up"},
      {"unary", "targets", RunUnary, "unary calls, with the flusher keeping up"},
      {"fallback", "targets", RunFallback, "unary calls without Redis"},
      {"lone", "targets", RunLone, "one call at a time, and after idling"},
      {"steady", "targets", RunSteady, "latency at 1 x U, open loop"},
      {"zipf", "targets", RunZipf, "Freeze then Confirm over 1,000,000 SKUs"},
      {"orders", "targets", RunOrders, "the order file, with enough stock"},
      {"three-daemons", "targets", RunThreeDaemons, "three daemons against one, through sell-out"},
      {"chain", "retail", RunChain, "orders and totals in 300 stores against 3 warehouses"},
      {"shelves", "retail", RunShelves, "a new lot and a count, at 5,000 levels against one"},
      {"greedy", "retail", RunGreedyReader, "a till beside a client that reads too much"},
      {"flood", "retail", RunFlood, "product pages during a flood of batches"},
      {"midnight", "retail", RunMidnight, "100,000 lots expire while orders go on"},
      {"kits", "retail", RunKits, "a kit of three parts against an order of three lines"},
      {"pre-orders", "retail", RunPreOrders, "100,000 orders wait for one delivery"},
      {"disk", "retail", RunDisk, "the size of 1,000,000 orders"},
      {"upgrade", "retail", RunUpgrade, "from the daemon of --against, while it serves"},
      {"upgrade-backlog", "retail", RunUpgradeWithBacklog, "the same, with its journal full"},
      {"replay", "limits", RunReplay, "the order file, with SKUs selling out"},
      {"replay-kill", "limits", RunReplayWithKill, "the same, with Redis killed and restarted"},
      {"replay-failover", "limits", RunReplayWithFailover, "that, and MySQL's primary killed too"},
      {"overload", "limits", RunOverload, "ten times the peak, with deadlines"},
      {"units", "limits", RunUnits, "8 units on a Cluster against 1"},
      {"access", "limits", RunAccess, "tokens and metrics on against off"},
      {"against", "limits", RunAgainst, "unary and sustained, in turns with another daemon"},
      {"curve", "limits", RunCurve, "latency against load, also as a plot"},
      {"rpcs", "wide", RunRpcs, "every RPC, with 1 line and 1 level"},
      {"lines", "wide", RunLines, "every RPC, with 2,000 lines"},
      {"levels", "wide", RunLevels, "every RPC, on a SKU with 500 levels"},
      {"lists", "wide", RunLists, "each list before and after the tables grow tenfold"},
      {"count", "wide", RunCount, "a count of 500,000 levels while orders flow"},
      {"cold", "wide", RunCold, "an empty Redis against a warm one"},
      {"expiry", "wide", RunExpiry, "500,000 holds that expire at once"},
      {"history", "wide", RunHistory, "rate, start-up, Reconcile and memory with a long past"},
      {"archive", "wide", RunArchive, "archiving a long past beside orders, and reports of it"},
      {"soak", "long", RunSoak, "memory over 20 minutes"},
  };
  return kWorkloads;
}

bool Matches(const Workload& workload, const std::string& name) {
  return name == workload.name || name == workload.group || name == "all";
}

struct Plan {
  std::vector<std::string> names = {"targets"};
  Settings settings;
  std::string orders_file;
  double baseline = 0;
  test::MysqlOptions mysql{.buffer_pool_mb = 4096, .redo_log_mb = 2048};
};

std::string ListWorkloads() {
  std::string text = "Workloads, with their groups:\n";
  for (const Workload& workload : Workloads()) {
    text += absl::StrFormat("  %-16s %-8s %s\n", workload.name, workload.group, workload.summary);
  }
  return text;
}

std::string CheckWorkloadName(const std::string& name) {
  const bool known =
      std::ranges::any_of(Workloads(), [&](const auto& one) { return Matches(one, name); });
  return known ? "" : name + " is not a workload or a group";
}

void DeclareFlags(CLI::App& app, Plan& plan) {
  Settings& settings = plan.settings;
  const auto number = [&](const char* flag, auto& value, auto least, auto most, const char* help) {
    return app.add_option(flag, value, help)->check(CLI::Range(least, most));
  };
  app.option_defaults()->always_capture_default();
  app.footer(ListWorkloads);
  app.add_option("workloads", plan.names, "Workloads, groups or all")->check(CheckWorkloadName);
  // Holds last 30 minutes, and the audit expects to find them.
  number("--seconds", settings.seconds, 0.05, 1200.0, "Length of each timed load");
  number("--scale", settings.scale, 0.001, 20.0, "Multiplies the sizes of the workloads");
  number("--runs", settings.runs, 1, 99, "Runs of each workload; the median is reported");
  number("--units", settings.units, 1, 64, "Units of the daemon");
  app.add_flag("--cluster", settings.cluster, "A Redis Cluster of three nodes");
  app.add_option("--daemon-flag", settings.daemon_flags, "As in --daemon-flag=--max-queue=9000")
      ->allow_extra_args(false);
  app.add_option("--mysql-flag", plan.mysql.arguments, "The same, for the database server")
      ->allow_extra_args(false);
  app.add_option("--against", settings.other_daemon, "An older inventoryd, for against and upgrade")
      ->check(CLI::ExistingFile);
  app.add_option("--orders", plan.orders_file, "A CSV of order_id, sku and qty, gzipped or not");
  number("--reservations", settings.reservations, 1, 100'000'000,
         "For history, archive and upgrade");
  app.add_option("--plot", settings.plot_file, "The SVG file that curve writes");
  number("--baseline", plan.baseline, 1.0, 1e7, "Takes U as given instead of measuring it");
  number("--connections", settings.connections, 1, 256, "Connections to each daemon");
  number("--in-flight", settings.unary_in_flight, 1, 100'000, "Unary calls in flight");
  number("--batches-in-flight", settings.batches_in_flight, 1, 1000, "Batch calls in flight");
  number("--buffer-pool-mb", plan.mysql.buffer_pool_mb, 32, 1 << 20, "InnoDB's buffer pool");
  number("--redo-log-mb", plan.mysql.redo_log_mb, 16, 1 << 16, "InnoDB's redo log");
}

std::string DescribeSetting(const Plan& plan, const test::MysqlServer& mysql) {
  struct statfs disk{};
  const bool in_memory =
      statfs(mysql.dir().path().c_str(), &disk) == 0 && disk.f_type == TMPFS_MAGIC;
  return absl::StrFormat(
      "%d cores; database %s with a %d MB buffer pool and a %d MB redo log%s; %d unit(s) on %s; "
      "the median of %d run(s).\n",
      std::thread::hardware_concurrency(), mysql.Query("", "SELECT VERSION()").at(0).at(0),
      plan.mysql.buffer_pool_mb, plan.mysql.redo_log_mb,
      in_memory ? ", ON A RAM DISK, where commits cost nothing (set TMPDIR)" : "",
      plan.settings.units, plan.settings.cluster ? "a Redis Cluster" : "one Redis",
      plan.settings.runs);
}

// False if it failed.
bool RunWorkload(Bench& bench, const Workload& workload, const std::function<void()>& measure_u) {
  const Report before = bench.report;
  try {
    for (int run = 1; run <= bench.settings.runs; ++run) {
      Say(absl::StrFormat("%s, run %d of %d", workload.name, run, bench.settings.runs));
      measure_u();  // A shared machine's speed drifts within minutes.
      workload.run(bench);
    }
    return true;
  } catch (const std::exception& error) {
    Say("FAILED: " + workload.name + ": " + error.what());
    bench.report = before;  // figures from a run with wrong answers mean nothing
    return false;
  }
}

int Run(const Plan& plan) {
  OrderFile file;
  if (!plan.orders_file.empty()) {
    file = ReadOrderFile(plan.orders_file);
    Say(absl::StrFormat("%d orders; %d rows without a positive quantity are left out",
                        file.orders.size(), file.skipped_rows));
  }
  test::ReplicaSet server(test::Replication::kNone, plan.mysql);
  Bench bench(plan.settings, server);
  const bool generated = file.orders.empty();
  bench.orders = generated ? GenerateOrders(bench.Scaled(10'000)) : std::move(file.orders);
  bench.orders_name = FormatCount(std::ssize(bench.orders)) +
                      (generated ? " generated orders" : " orders from the file");
  std::function<void()> measure_u = [] {};
  if (plan.baseline > 0) {
    bench.baseline = plan.baseline;
    bench.Add({"U, as given and not measured", plan.baseline, "ops/s"});
  } else {
    Say("baseline");
    measure_u = PrepareBaseline(bench);
  }

  std::string failures;
  for (const Workload& workload : Workloads()) {
    const bool chosen =
        std::ranges::any_of(plan.names, [&](const auto& name) { return Matches(workload, name); });
    if (chosen && !RunWorkload(bench, workload, measure_u)) failures += " " + workload.name;
  }
  std::cout << '\n' << DescribeSetting(plan, bench.mysql) << '\n' << bench.report.Table();
  if (failures.empty()) return 0;
  std::cout << "\nFAILED:" << failures << '\n';
  return 1;
}

}  // namespace
}  // namespace inventoryd::bench

int main(int argc, char** argv) try {
  CLI::App app("Measures inventoryd on servers of its own, and checks every answer.");
  inventoryd::bench::Plan plan;
  inventoryd::bench::DeclareFlags(app, plan);
  CLI11_PARSE(app, argc, argv);
  return inventoryd::bench::Run(plan);
} catch (const std::exception& error) {
  std::cerr << "inventoryd_bench: " << error.what() << '\n';
  return 1;
}
