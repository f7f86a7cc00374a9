// What the past costs: disk, archiving, and an upgrade.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <thread>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/shop_traffic.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

constexpr int64_t kGrowthSkus = 1000;
constexpr int64_t kOrdersInRound = 20'000;

Account& AddFreeze(Accounts accounts, std::mt19937_64& random, api::BatchRequest& batch) {
  Account& account = accounts[random() % accounts.size()];
  api::FreezeRequest& freeze = *batch.add_operations()->mutable_freeze();
  freeze.set_reservation_id(RandomUuid(random));
  freeze.mutable_ttl()->set_seconds(std::chrono::seconds(std::chrono::hours(2)).count());
  freeze.add_lines()->set_sku(account.sku);
  freeze.mutable_lines(0)->set_quantity(1);
  account.amounts.Add(kFrozen, 1);
  return account;
}

// Each order has a UUID and one line. It is confirmed only after its hold has reached the tables,
// as in a shop. The last `open` stay frozen.
void MakePast(Bench& bench, Rig& rig, Accounts accounts, int64_t orders, int64_t open) {
  std::mt19937_64 random(std::random_device{}());
  for (int64_t left = orders; left > 0; left -= kOrdersInRound) {
    const int64_t count = std::min(left, kOrdersInRound);
    std::vector<api::BatchRequest> freezes((count + kBatchSize - 1) / kBatchSize);
    std::vector<api::BatchRequest> confirms(freezes.size());
    for (int64_t order = 0; order < count; ++order) {
      Account& account = AddFreeze(accounts, random, freezes[order / kBatchSize]);
      if (left - order <= open) continue;
      confirms[order / kBatchSize].add_operations()->mutable_confirm()->set_reservation_id(
          freezes[order / kBatchSize].operations().rbegin()->freeze().reservation_id());
      account.amounts.Add(kConfirmed, 1);
    }
    std::erase_if(confirms, [](const auto& batch) { return batch.operations().empty(); });
    for (const std::vector<api::BatchRequest>* batches : {&freezes, &confirms}) {
      Calls calls(kBatchPath, std::ssize(*batches),
                  [&](int64_t index) { return (*batches)[index].SerializeAsString(); });
      rig.Sustain(calls, bench.BatchPace());
    }
  }
}

// Digests of what SQL and the API say about all but the probes' SKU.
std::vector<std::string> Answers(Rig& rig, const test::Client& client, Accounts accounts,
                                 const std::string& last_flow) {
  std::vector<std::string> answers;
  const auto digest = [&](const std::string& columns, const std::string& rows) {
    const test::Row row =
        rig.Query("SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', " + columns + "))) FROM " + rows)
            .at(0);
    answers.push_back(absl::StrCat(rows, ": ", row[0], " rows, digest ", row[1]));
  };
  const std::string amounts = "available, frozen, sold, incoming, shortfall, unshipped";
  digest("sku, warehouse, " + amounts, "inventory WHERE sku <> 'probe'");
  digest("sku, warehouse, lot, " + amounts, "inventory_batch WHERE sku <> 'probe'");
  digest(
      "flow_id, time, kind, reference, sku, warehouse, lot, delta_available, delta_frozen, "
      "delta_sold, delta_unshipped, after_available, after_frozen, after_sold, after_sellable",
      "inventory_log WHERE flow_id <= " + last_flow);
  digest("serial, reservation_id, state, order_id, buyer_id, create_time, expire_time",
         "reservation WHERE reservation_id NOT LIKE 'probe%'");
  for (const Account& account : accounts.first(std::min<size_t>(accounts.size(), 20))) {
    const std::string sku = "'" + account.sku + "'";
    answers.push_back(
        client.GetStock(test::Parse<api::GetStockRequest>("skus: " + sku))->DebugString());
    const auto flows = client.ListFlows(test::Parse<api::ListFlowsRequest>("sku: " + sku)).value();
    for (const api::Flow& flow : flows.flows()) answers.push_back(flow.DebugString());
    const auto listed =
        client.ListReservations(test::Parse<api::ListReservationsRequest>("sku: " + sku)).value();
    for (const api::Reservation& it : listed.reservations()) answers.push_back(it.DebugString());
  }
  return answers;
}

void RequireSame(const std::vector<std::string>& before, const std::vector<std::string>& now) {
  const auto [was, is] = std::ranges::mismatch(before, now);
  if (was == before.end() && is == now.end()) return;
  throw std::runtime_error(absl::StrCat("an answer changed from ", was != before.end() ? *was : "",
                                        " to ", is != now.end() ? *is : ""));
}

// Each SKU's stock at that moment, and its sales until then.
std::vector<std::string> Reports(Bench& bench, const test::Client& client,
                                 const google::protobuf::Timestamp& moment,
                                 const std::string& name) {
  std::vector<std::string> answers;
  const Seconds stock_time = Time([&] {
    auto request =
        test::Parse<api::ListStockRequest>("brief: true page_size: 1000 sku_prefix: 'sku-'");
    *request.mutable_as_of() = moment;
    do {
      const auto page = client.ListStock(request).value();
      for (const api::Stock& stock : page.stocks()) answers.push_back(stock.ShortDebugString());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  });
  std::map<std::string, int64_t> sold;
  const Seconds sales_time = Time([&] {
    auto request = test::Parse<api::ListSalesRequest>("start_time { seconds: 1 }");
    *request.mutable_end_time() = moment;
    do {
      const auto page = client.ListSales(request).value();
      for (const api::Sales& sales : page.sales()) sold[sales.sku()] += sales.sold();
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  });
  if (answers.empty() || sold.empty()) throw std::runtime_error("a report is empty");
  for (const auto& [sku, quantity] : sold) answers.push_back(absl::StrCat(sku, " sold ", quantity));
  bench.Add({name + ": past stock of 1,000 levels", stock_time.count(), "s"});
  bench.Add({name + ": the sales in a fifth of the flows", sales_time.count(), "s"});
  return answers;
}

// Freezes through one daemon, again and again, and notes each acknowledgement.
class Probe {
 public:
  Probe(const std::string& address, const std::string& name)
      : thread_([this, address, name](const std::stop_token& stop) {
          for (int64_t order = 0; !stop.stop_requested(); ++order) {
            const std::string id = absl::StrCat("probe-", name, order);
            // A new client each time, so that no pause between reconnections is measured.
            const test::Client client(address, {.deadline = std::chrono::seconds(5)});
            const auto request = test::Parse<api::FreezeRequest>(
                "reservation_id: '" + id + "' lines { sku: 'probe' quantity: 1 }");
            if (client.Freeze(request).ok()) acknowledged_.emplace_back(Clock::now(), id);
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
          }
        }) {}

  std::vector<std::pair<Clock::time_point, std::string>> Finish() {
    thread_ = {};
    return acknowledged_;
  }

 private:
  std::vector<std::pair<Clock::time_point, std::string>> acknowledged_;
  std::jthread thread_;
};

}  // namespace

void RunDisk(Bench& bench) {
  Rig rig(bench);
  const int64_t orders = bench.Scaled(1'000'000);
  MakePast(bench, rig, rig.Stock(NumberedAccounts("sku-", kGrowthSkus, kAmple)), orders, 0);
  rig.Audit();
  test::Await("the journal to be trimmed",
              [&] { return rig.Query("SELECT 1 FROM journal LIMIT 1").empty(); });
  const std::string tables =
      " FROM information_schema.tables WHERE table_schema = DATABASE() AND engine = 'InnoDB'";
  for (const test::Row& row : rig.Query("SELECT table_name" + tables)) {
    rig.Query("ANALYZE TABLE " + row[0]);
  }
  double all = 0;
  for (const test::Row& row : rig.Query("SELECT table_name, data_length + index_length" + tables)) {
    const double mb = std::stod(row[1]) / static_cast<double>(orders);
    all += mb;
    if (mb >= 5) bench.Add({"A million orders: table " + row[0], mb, "MB"});
  }
  bench.Add({"A million orders: all tables", all, "MB", AtMost(500)});
}

void RunArchive(Bench& bench) {
  Rig rig(bench);
  const int64_t fifth = bench.Scaled(bench.settings.reservations) / 5 + 1;
  const Accounts accounts = rig.Stock(NumberedAccounts("sku-", kGrowthSkus, kAmple));
  MakePast(bench, rig, accounts, fifth, 0);
  const google::protobuf::Timestamp moment = test::Instant();
  MakePast(bench, rig, accounts, 4 * fifth, 0);
  api::ArchiveRequest request;
  *request.mutable_before() = test::Instant();
  const std::vector<std::string> before = Reports(bench, rig.client(), moment, "From the log");
  Say("  filled");

  Orders orders(rig.StockOne(), {});
  BackgroundLoad bystanders(rig.endpoints(), orders, kBystanderCallsPerSecond);
  int64_t flows = 0;
  const Seconds time = Time([&] {
    for (api::ArchiveResponse step; !step.done(); flows += step.flows())
      step = rig.client().Archive(request).value();
  });
  bench.Add(bystanders.Finish().Latency("Archiving: p99 of orders meanwhile", 0.99, AtMost(50)));
  bench.Add({"Archiving " + FormatCount(flows) + " flows", time.count(), "s"});
  RequireSame(before, Reports(bench, rig.client(), moment, "From the archive"));
  rig.Audit();
}

void RunUpgrade(Bench& bench) {
  if (bench.settings.other_daemon.empty()) return Say("  left out: it needs --against");
  Rig rig(bench, {.other_daemon = true});
  const int64_t orders = bench.Scaled(bench.settings.reservations);
  const Accounts accounts = rig.Stock(NumberedAccounts("sku-", kGrowthSkus, kAmple));
  Account& probed = rig.Stock({{"probe", {.available = kAmple}}}).front();
  MakePast(bench, rig, accounts, orders, orders / 100);
  const std::string last_flow = rig.Query("SELECT MAX(flow_id) FROM inventory_log").at(0).at(0);
  const std::vector<std::string> before = Answers(rig, rig.client(), accounts, last_flow);
  Say("  filled");

  Probe old_probe(rig.daemon().address(), "old");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  const Clock::time_point start = Clock::now();
  test::DaemonOptions options = rig.daemon().options();
  options.program = test::DaemonProgram();
  options.await_healthy = false;
  test::Daemon upgrader(options);
  Probe new_probe(upgrader.address(), "new");
  upgrader.AwaitHealthy();
  RequireSame(before, Answers(rig, upgrader.client(), accounts, last_flow));
  test::Await(
      "the upgrade",
      [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        return rig.Query("SELECT 1 FROM upgrade_task").empty();
      },
      std::chrono::hours(1));
  const Seconds time = Clock::now() - start;

  auto acknowledged = old_probe.Finish();
  std::ranges::copy(new_probe.Finish(), std::back_inserter(acknowledged));
  acknowledged.emplace_back(Clock::now(), acknowledged.at(0).second);
  std::ranges::sort(acknowledged);
  Seconds pause{};
  Clock::time_point last = acknowledged.front().first;
  for (const auto& [when, id] : acknowledged) {
    pause = std::max<Seconds>(pause, when - std::exchange(last, when));
    upgrader.client()
        .GetReservation(test::Parse<api::GetReservationRequest>("reservation_id: '" + id + "'"))
        .ThrowIfFailed();
  }
  RequireSame(before, Answers(rig, upgrader.client(), accounts, last_flow));
  rig.daemon().options().program = options.program;
  rig.daemon().Restart();
  // Among them are probes whose answer was lost.
  const test::Rows probes =
      rig.Query("SELECT COUNT(*) FROM reservation WHERE reservation_id LIKE 'probe%'");
  probed.amounts.Add(kFrozen, std::stoll(probes.at(0).at(0)));
  rig.Audit();

  const std::string name = "Upgrade of " + FormatCount(orders) + " reservations: ";
  bench.Add({name + "longest pause of writes", pause.count(), "s", AtMost(10)});
  bench.Add({name + "all done after", time.count(), "s"});
}

// The old daemon is dead, so that nothing is flushed before the new one takes over the journal.
void RunUpgradeWithBacklog(Bench& bench) {
  if (bench.settings.other_daemon.empty()) return Say("  left out: it needs --against");
  constexpr int64_t kNearlyFullBacklog = 99'000;
  Rig rig(bench, {.other_daemon = true});
  const Accounts accounts = rig.Stock(NumberedAccounts("sku-", kGrowthSkus, kAmple));
  const int64_t orders = bench.Scaled(bench.settings.reservations) / 10;
  MakePast(bench, rig, accounts, orders, orders / 100);
  {
    test::MysqlSession flush_stopper = rig.OpenSession();
    flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
    std::mt19937_64 random(std::random_device{}());
    Calls calls(kBatchPath, bench.Scaled(kNearlyFullBacklog) / kBatchSize, [&](int64_t) {
      api::BatchRequest batch;
      while (batch.operations_size() < kBatchSize) AddFreeze(accounts, random, batch);
      return batch.SerializeAsString();
    });
    Drive(rig.endpoints(), calls, bench.BatchPace());
    rig.daemon().Kill();
  }
  rig.daemon().options().program = test::DaemonProgram();
  const Seconds pause = Time([&] { rig.daemon().Restart(); });
  rig.Audit();
  bench.Add(
      {"Upgrade with a full backlog: from the start to serving", pause.count(), "s", AtMost(10)});
}

}  // namespace inventoryd::bench
