#include "faults/schedule.h"

#include <algorithm>
#include <fstream>
#include <future>
#include <set>
#include <stdexcept>

#include "faults/checker.h"
#include "faults/wholesale.h"
#include "faults/workload.h"

namespace inventoryd::test::faults {
namespace {

constexpr Duration kRecoveryLimit = std::chrono::seconds(30);

bool IsCluster(Topology topology) {
  return topology == Topology::kCluster || topology == Topology::kClusterWithReplicas;
}

struct Plan {
  Topology topology;
  std::vector<Fault> faults;
  std::optional<Replication> replication;
};

Plan PlanSchedule(const SuiteOptions& options, int number, Random& random) {
  const std::vector<Fault> catalogue = Catalogue(options);
  std::vector<Fault> leads;
  for (const std::string& name : options.faults) {
    const auto fault = std::ranges::find(catalogue, name, &Fault::name);
    if (fault == catalogue.end()) throw std::invalid_argument("no such fault: " + name);
    leads.push_back(*fault);
  }
  if (leads.empty()) leads = Leads(options);

  const Fault& lead = leads[number % leads.size()];
  Plan plan{lead.needs.value_or(options.cluster ? Topology::kCluster : Topology::kSingle),
            {lead},
            lead.replication};
  if (!options.mixed && number < std::ssize(leads)) return plan;
  unsigned used = lead.parts;
  for (int others = random.Between(1, 2); others > 0; --others) {
    std::vector<Fault> fitting;
    std::ranges::copy_if(catalogue, std::back_inserter(fitting), [&](const Fault& fault) {
      return (fault.parts & used) == 0 && fault.needs.value_or(plan.topology) == plan.topology;
    });
    if (fitting.empty()) break;
    plan.faults.push_back(random.Pick(fitting));
    used |= plan.faults.back().parts;
    // Only faults of MySQL itself have a wish, so there is at most one.
    if (!plan.replication) plan.replication = plan.faults.back().replication;
  }
  return plan;
}

void AwaitRedis(const Testbed& bed) {
  Await(
      "every unit to be on Redis",
      [&] {
        std::this_thread::sleep_for(Duration(60));
        return bed.OnRedis();
      },
      kRecoveryLimit);
}

// Faults after the first begin a little later, so they often meet the fallback that it caused.
void RunFaults(Testbed& bed, const std::vector<Fault>& faults, Random& random,
               std::vector<ScheduleResult::Strike>& strikes) {
  AwaitRedis(bed);
  std::vector<std::future<void>> running;
  for (size_t i = 0; i < faults.size(); ++i) {
    if (i > 0 && random.Percent(60)) Linger(random, 0, 700);
    running.push_back(std::async(std::launch::async, [&, i, own = random.Fork()]() mutable {
      // The workload itself seals the units now and then.
      strikes[i].on_redis = i == 0 ? Eventually([&] { return bed.OnRedis(); }) : bed.OnRedis();
      bed.Note(faults[i].name + " begins");
      strikes[i].struck = faults[i].run(bed, own);
      bed.Note(faults[i].name + " is over");
    }));
  }
  for (std::future<void>& fault : running) fault.get();
}

void Reconcile(Testbed& bed) {
  std::vector<std::string> found = bed.nodes[0].endpoint->Reconcile();
  bed.WithHistory([&](History& history) {
    std::ranges::move(found, std::back_inserter(history.reconcile_differences));
  });
}

// Takes each SKU's last item with one order, and asks for one more.
void SellOut(Testbed& bed) {
  std::map<std::string, int64_t> available;
  const Stock stock = bed.Send(0, {ReadAllStock()})[0].stock;
  for (const auto& [level, quantities] : stock) {
    available[level.sku] += std::max<int64_t>(quantities.free, 0);
  }
  for (const auto& [sku, items] : available) {
    if (items > 0) bed.Send(1, {{Kind::kFreeze, "all-" + sku, {{{sku}, items}}}});
    bed.Send(2, {{Kind::kFreeze, "more-" + sku, {{{sku}, 1}}}});
  }
}

// `rows` selects sku, warehouse, lot, free, frozen, sold, incoming, unshipped, set_aside and
// waiting.
Stock SumRows(const Testbed& bed, const std::string& rows) {
  Stock stock;
  for (const Row& row : bed.mysql().Query(bed.database, rows)) {
    Add(stock, {row[0], row[1], row[2]},
        AsInHistory(row[0],
                    {std::stoll(row[3]), std::stoll(row[4]), std::stoll(row[5]), std::stoll(row[6]),
                     std::stoll(row[7]), std::stoll(row[8])},
                    std::stoll(row[9])));
  }
  return stock;
}

void ReadBack(Testbed& bed) {
  const Endpoint& endpoint = *bed.nodes[0].endpoint;
  const auto await_flush = [&] {
    Await("the flush", [&] { return bed.Flushed(); }, kRecoveryLimit);
  };
  await_flush();
  Await(
      "short holds to expire",
      [&] {
        std::this_thread::sleep_for(Duration(100));
        return !endpoint.HasHoldsDueWithin(std::chrono::minutes(1));
      },
      kRecoveryLimit);
  SellOut(bed);
  await_flush();
  Reconcile(bed);

  History read;
  read.flows = endpoint.Flows();
  std::set<std::string> skus;
  for (const Flow& flow : read.flows) skus.insert(flow.level.sku);
  skus.erase("");  // flows about a warehouse
  Request all{Kind::kGetStock};
  for (const std::string& sku : skus) all.lines.push_back({{sku}});
  for (int daemon = 0; daemon < kDaemons; ++daemon) {
    read.daemon_stocks.push_back(bed.Send(daemon, {all})[0].stock);
  }
  read.tables["inventory_batch"] =
      SumRows(bed,
              "SELECT sku, warehouse, lot, available - shortfall - moved, frozen, sold, incoming, "
              "unshipped, set_aside, waiting FROM inventory_batch");
  read.tables["inventory_log"] = SumRows(
      bed,
      "SELECT sku, warehouse, lot, delta_available - delta_shortfall, delta_frozen, delta_sold, "
      "delta_incoming, delta_unshipped, delta_set_aside, delta_waiting FROM inventory_log");
  read.totals_table = SumRows(
      bed,
      "SELECT sku, warehouse, '', available - shortfall, frozen, sold, incoming, unshipped, "
      "set_aside, waiting FROM inventory");
  if (!bed.mysql()
           .Query(bed.database, "SELECT 1 FROM inventory WHERE available > 0 AND waiting > 0")
           .empty())
    throw std::runtime_error("goods are on sale while pre-orders wait for them");
  read.reservations = endpoint.Reservations();
  // If the feed stays short, the checker says where.
  std::ignore = Eventually(
      [&] {
        return bed.WithHistory([](History& history) { return history.sightings.size(); }) >=
               read.flows.size();
      },
      std::chrono::seconds(10));
  bed.WithHistory([&](History& history) {
    history.daemon_stocks = std::move(read.daemon_stocks);
    history.tables = std::move(read.tables);
    history.totals_table = std::move(read.totals_table);
    history.reservations = std::move(read.reservations);
    history.flows = std::move(read.flows);
  });
}

// Follows the flow log through each daemon in turn, resuming from its cursor.
void WatchFlows(const std::stop_token& stop, Testbed& bed) {
  std::string cursor;
  for (int turn = 0; !stop.stop_requested(); ++turn) {
    bed.nodes[turn % kDaemons].endpoint->Watch(cursor, stop, [&](const Flow& flow) {
      bed.WithHistory([&](History& history) { history.sightings.push_back({flow, bed.Now()}); });
    });
    std::this_thread::sleep_for(Duration(10));
  }
}

// Only a flush on several connections sends DO. A restart of the server may hide one.
int64_t LockChecks(const Testbed& bed) {
  return std::stoll(
      bed.mysql().Query(bed.database, "SHOW GLOBAL STATUS LIKE 'Com_do'").at(0).at(1));
}

void Exercise(Testbed& bed, const SuiteOptions& options, const Plan& plan, Random& random,
              ScheduleResult& result) {
  const int64_t lock_checks = LockChecks(bed);
  bed.StartDaemons();
  bed.Send(0, {OpeningStock()});
  bed.Send(0, {WholesaleStock()});
  bed.Send(0, {KitDefinition("opening-kit")});
  if (options.units > 1) bed.SetUnits(options.units);
  AwaitRedis(bed);
  const std::jthread watcher(WatchFlows, std::ref(bed));
  {
    const Workload workload(bed, random.Fork(), options.operations, options.units == 1);
    Linger(random, 700, 1500);
    const std::jthread wholesaler(Wholesale, std::ref(bed), random.Fork(), options.units);
    Linger(random, 0, 300);
    RunFaults(bed, plan.faults, random, result.strikes);
    AwaitRedis(bed);
    bed.Note("on Redis");
    Linger(random, 300, 600);
    Reconcile(bed);
    Await(
        "the callers to finish", [&] { return workload.answered() >= options.operations; },
        kPatience + Duration(10 * options.operations));
  }
  bed.Note("the callers have stopped");
  ReadBack(bed);
  result.flushed_in_parallel = LockChecks(bed) > lock_checks;
}

}  // namespace

std::vector<Fault> Catalogue(const SuiteOptions& options) {
  std::vector<Fault> faults;
  const auto add = [&](const std::vector<Fault>& more) {
    std::ranges::copy_if(more, std::back_inserter(faults), [&](const Fault& fault) {
      if ((fault.parts & kLayoutPart) != 0 && options.units == 1) return false;
      if (fault.replication && (fault.replication == Replication::kGroup) != options.group)
        return false;
      return !fault.needs || IsCluster(*fault.needs) == options.cluster;
    });
  };
  add(ClusterFaults());
  add(RedisFaults());
  add(DaemonFaults());
  add(MysqlFaults());
  add(PrimaryFaults());
  return faults;
}

std::vector<Fault> Leads(const SuiteOptions& options) {
  std::vector<Fault> leads = Catalogue(options);
  if (options.group) std::erase_if(leads, [](const Fault& fault) { return !fault.replication; });
  return leads;
}

ScheduleResult RunSchedule(const SuiteOptions& options, int number, ReplicaSet& usual) {
  Random random(options.seed * 1'000'003 + number);
  const Plan plan = PlanSchedule(options, number, random);
  ScheduleResult result;
  for (const Fault& fault : plan.faults) result.strikes.push_back({fault.name});

  std::optional<ReplicaSet> own;
  if (plan.replication.value_or(usual.replication()) != usual.replication()) {
    own.emplace(*plan.replication, kSuiteMysql);
  }
  Testbed bed(own ? *own : usual, plan.topology, random.Percent(40) || options.one_address);
  try {
    Exercise(bed, options, plan, random, result);
    const Verdict verdict = bed.WithHistory([](History& history) { return Check(history); });
    for (const Violation& violation : verdict.violations)
      result.failures.push_back(Text(violation));
  } catch (const std::runtime_error& error) {
    result.failures.emplace_back(error.what());
  }
  for (int i = 0; i < kDaemons; ++i) {
    Daemon* daemon = bed.nodes[i].daemon.get();
    if (daemon == nullptr) continue;
    if (!daemon->Running()) result.failures.push_back(Text("daemon ", i, " is not running"));
    daemon->Kill();
  }

  bed.WithHistory([&](const History& history) {
    result.done = std::ranges::count(history.calls, Outcome::kDone, &Call::outcome);
    result.refused = std::ranges::count(history.calls, Outcome::kRefused, &Call::outcome);
    result.unknown = std::ssize(history.calls) - result.done - result.refused;
    if (!options.keep && result.failures.empty()) return;
    result.kept = options.folder / Text(options.cluster ? "cluster-" : "",
                                        options.group ? "group-" : "", options.seed, '-', number);
    std::filesystem::create_directories(result.kept);
    std::ofstream(result.kept / "history.txt") << history;
    std::ofstream failures(result.kept / "failures.txt");
    for (const std::string& failure : result.failures) failures << failure << '\n';
    bed.SaveLogs(result.kept);
  });
  if (!own && result.failures.empty()) usual.primary().Query("", "DROP DATABASE " + bed.database);
  return result;
}

}  // namespace inventoryd::test::faults
