#include "bench/rig.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>

namespace inventoryd::bench {
namespace {

constexpr char kToken[] = "token-of-the-benchmark";
constexpr std::chrono::minutes kLongestCall(10);  // a Reconcile of millions of rows
constexpr size_t kAuditedAtOnce = 100;            // SKUs; an older daemon sends their levels too
constexpr size_t kLogTailBytes = 3000;

using Totals = std::unordered_map<std::string, Amounts>;

// `prefix` picks the columns: quantities, or their deltas.
Totals SumBySku(const Rig& rig, const std::string& table, const std::string& prefix) {
  Totals totals;
  for (const test::Row& row :
       rig.Query(absl::StrFormat("SELECT sku, SUM(%1$savailable), SUM(%1$sfrozen), SUM(%1$ssold) "
                                 "FROM %2$s GROUP BY sku",
                                 prefix, table))) {
    totals[row[0]] = {std::stoll(row[1]), std::stoll(row[2]), std::stoll(row[3])};
  }
  return totals;
}

}  // namespace

Database::~Database() {
  try {
    servers_.primary().Query("", "DROP DATABASE " + name_);
  } catch (const std::exception& error) {
    Say(error.what());
  }
}

Rig::Rig(Bench& bench, const RigOptions& options)
    : servers_(options.servers != nullptr ? *options.servers : bench.servers), database_(servers_) {
  const Settings& settings = bench.settings;
  test::DaemonOptions daemon{.redis = StartRedis(options.cluster.value_or(settings.cluster)),
                             .mysql = servers_.Url(database_.name()),
                             .flags = settings.daemon_flags,
                             .client = {.deadline = kLongestCall}};
  if (options.other_daemon) {
    daemon.program = settings.other_daemon;
  } else if (test::EnvironmentOr("TEST_DAEMON", "").empty()) {
    // The generator does not reconnect. Another build may not know this setting.
    daemon.environment["INVENTORYD_MAX_CONNECTION_AGE_SECONDS"] = "86400";
  }
  if (options.without_redis) {
    for (test::RedisServer* node : redis_nodes_) node->Kill();
  }
  if (options.tokens_and_metrics) {
    endpoints_.token = daemon.client.token = kToken;
    daemon.flags.insert(daemon.flags.end(),
                        {"--tokens-file", files_.Write("tokens", "bench admin " + endpoints_.token),
                         "--metrics-listen", test::LoopbackAddress(test::FreePort())});
  }
  for (int i = 0; i < options.daemons; ++i) {
    const int port = daemons_.emplace_back(daemon).port();
    endpoints_.ports.insert(endpoints_.ports.end(), settings.connections, port);
  }
  if (const int units = options.units.value_or(settings.units); units > 1) {
    api::SetUnitsRequest request;
    request.set_units(units);
    client().SetUnits(request).ThrowIfFailed();
  }
  if (options.without_redis) {
    client().AwaitMode(api::UnitStatus::MODE_MYSQL);
  } else {
    AwaitRedis();
  }
  const Processes pids = processes();
  Say(absl::StrFormat(
      "  pids: daemon %s, Redis %s, MySQL %d, generator %d", absl::StrJoin(pids.daemons, ","),
      pids.redis.empty() ? "none" : absl::StrJoin(pids.redis, ","), pids.mysql.front(), getpid()));
}

Rig::~Rig() {
  if (std::uncaught_exceptions() == 0) return;
  for (const test::Daemon& daemon : daemons_) {
    const std::string log = daemon.Log();
    Say("The daemon's log ends:\n" + log.substr(log.size() - std::min(log.size(), kLogTailBytes)));
  }
}

std::string Rig::StartRedis(bool cluster) {
  if (!cluster) {
    redis_nodes_.push_back(&single_redis_.emplace());
    return redis().url();
  }
  test::RedisCluster& nodes = cluster_.emplace();
  for (int i = 0; i < nodes.size(); ++i) redis_nodes_.push_back(&nodes.node(i));
  return nodes.url();
}

Processes Rig::processes() {
  Processes pids{.mysql = {servers_.primary().process().pid()}};
  for (test::Daemon& daemon : daemons_) pids.daemons.push_back(daemon.process().pid());
  for (test::RedisServer* node : redis_nodes_) {
    if (node->Running()) pids.redis.push_back(node->process().pid());
  }
  return pids;
}

void Rig::AwaitFlushed() { client().AwaitFlushed(); }

void Rig::AwaitRedis() {
  for (test::Daemon& daemon : daemons_) daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
}

Accounts Rig::Stock(std::vector<Account> accounts, const std::vector<std::string>& levels) {
  api::ReceiveRequest request;
  const auto send = [&] {
    request.set_request_id("opening-" + std::to_string(++stockings_));
    client().Receive(request).ThrowIfFailed();
    request.Clear();
  };
  std::vector<api::ReceiveLine> blanks;
  blanks.reserve(levels.size());
  for (const std::string& level : levels) blanks.push_back(test::Parse<api::ReceiveLine>(level));
  for (const Account& account : accounts) {
    for (const api::ReceiveLine& blank : blanks) {
      if (request.lines_size() == kMostLines) send();
      api::ReceiveLine& line = *request.add_lines() = blank;
      line.set_sku(account.sku);
      line.set_quantity(account.amounts.available);
    }
  }
  send();
  for (Account& account : accounts) account.amounts.available *= std::ssize(levels);
  AwaitFlushed();
  return ledger_.emplace_back(std::move(accounts));
}

Accounts Rig::StockOne(int64_t available) {
  return Stock({{"hot-" + std::to_string(ledger_.size()), {.available = available}}});
}

Measurement Rig::Burst(Traffic& traffic, const Pace& pace) {
  AwaitFlushed();
  const Meter meter(processes());
  return meter.Read(Drive(endpoints_, traffic, pace));
}

Measurement Rig::Sustain(Traffic& traffic, const Pace& pace) {
  AwaitFlushed();
  const Meter meter(processes());
  Load load = Drive(endpoints_, traffic, pace);
  AwaitFlushed();
  return meter.Read(std::move(load));
}

void Rig::Audit() {
  AwaitFlushed();
  Totals tables = SumBySku(*this, "inventory", "");
  Totals flows = SumBySku(*this, "inventory_log", "delta_");
  for (const std::vector<Account>& accounts : ledger_) {
    for (size_t first = 0; first < accounts.size(); first += kAuditedAtOnce) {
      const auto some =
          std::span(accounts).subspan(first, std::min(kAuditedAtOnce, accounts.size() - first));
      api::GetStockRequest request;
      for (const Account& account : some) request.add_skus(account.sku);
      request.set_totals_only(true);
      const api::GetStockResponse response = client().GetStock(request).value();
      if (response.stocks_size() != request.skus_size()) {
        throw std::runtime_error("GetStock did not answer for every SKU");
      }
      for (int i = 0; const Account& account : some) {
        const api::Quantities& total = response.stocks(i++).total();
        const Account live{account.sku, {total.available(), total.frozen(), total.sold()}};
        CheckAccount(account, live.amounts, "GetStock");
        CheckAccount(live, tables[account.sku], "the table inventory");
        CheckAccount(live, flows[account.sku], "the sum of its flows");
      }
    }
  }
}

BackgroundLoad::BackgroundLoad(const Endpoints& endpoints, Traffic& traffic,
                               double calls_per_second)
    : load_(std::async(std::launch::async, [this, &endpoints, &traffic, calls_per_second] {
        return Drive(endpoints, traffic,
                     {.in_flight = kUnaryInFlight,
                      .calls_per_second = calls_per_second,
                      .stop = [this] { return stop_.load(); }});
      })) {}

Measurement BackgroundLoad::Finish() {
  stop_ = true;
  return {.load = load_.get()};
}

Seconds Time(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return Clock::now() - start;
}

}  // namespace inventoryd::bench
