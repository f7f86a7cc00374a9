// A midnight at which many lots expire, with three daemons serving.
#include <absl/strings/str_cat.h>
#include <absl/time/time.h>

#include <thread>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

using WallClock = std::chrono::system_clock;

constexpr std::chrono::seconds kLeadTime(5);
constexpr std::chrono::seconds kLongestWait(120);
// For a second notice that another daemon might still bring.
constexpr std::chrono::seconds kAftermath(3);

// Steps the server's clock to `offset` after the next midnight, and returns that midnight.
WallClock::time_point AdvanceTo(test::MysqlServer& server, std::chrono::seconds offset) {
  const WallClock::time_point midnight = std::chrono::ceil<std::chrono::days>(server.Now());
  server.AdvanceClock(std::chrono::floor<std::chrono::seconds>(midnight + offset - server.Now()));
  return midnight;
}

// Orders the expiring SKUs in turn, from each daemon in turn.
class LateBuyers {
 public:
  LateBuyers(const Rig& rig, const test::MysqlServer& server, WallClock::time_point midnight,
             Accounts expiring)
      : thread_([=, this, &rig, &server](const std::stop_token& stop) {
          std::deque<test::Client> clients;
          for (const int port : rig.endpoints().ports)
            clients.emplace_back(test::LoopbackAddress(port));
          // From the end, which the sweep reaches last.
          for (size_t order = 0; !stop.stop_requested(); ++order) {
            Account& account = expiring[expiring.size() - 1 - order % expiring.size()];
            const bool late = server.Now() >= midnight;
            const bool sold = clients[order % clients.size()]
                                  .Freeze(test::Parse<api::FreezeRequest>(absl::StrCat(
                                      "reservation_id: 'late-", order, "' lines { sku: '",
                                      account.sku, "' quantity: 1 }")))
                                  .ok();
            if (sold) account.amounts.Add(kFrozen, 1);
            if (late) ++(sold ? sold_late_ : refused_late_);
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
          }
        }) {}

  int64_t FinishAndCountSoldLate() {
    thread_ = {};
    if (sold_late_ + refused_late_ == 0) throw std::runtime_error("nobody ordered after midnight");
    return sold_late_;
  }

 private:
  int64_t sold_late_ = 0;
  int64_t refused_late_ = 0;
  std::jthread thread_;
};

}  // namespace

void RunMidnight(Bench& bench) {
  test::ReplicaSet servers(test::Replication::kNone,
                           {.buffer_pool_mb = 1024, .redo_log_mb = 512, .movable_clock = true});
  test::MysqlServer& server = servers.primary();
  const std::string today = absl::FormatTime(
      "%Y-%m-%d", absl::FromChrono(AdvanceTo(server, kLeadTime)), absl::UTCTimeZone());
  Rig rig(bench, {.daemons = 3, .servers = &servers});
  const int64_t lots = bench.Scaled(100'000);
  const Accounts expiring =
      rig.Stock(NumberedAccounts("milk-", lots, 1'000), {"lot: 'L1' lot_expiry: '" + today + "'"});
  Orders orders(rig.Stock(NumberedAccounts("tea-", bench.Scaled(20'000), kAmple)),
                {.popularity = Popularity::kZipf});

  const WallClock::time_point midnight = AdvanceTo(server, -kLeadTime);
  // By then the daemons have followed the step.
  std::this_thread::sleep_for(midnight - server.Now() - std::chrono::seconds(1));
  LateBuyers late_buyers(rig, server, midnight, expiring);
  BackgroundLoad load(rig.endpoints(), orders, 1000);
  std::string seen_to = rig.Query("SELECT last_flow_id FROM flush_state").at(0).at(0);
  int64_t notices = 0;
  while (notices < lots && server.Now() < midnight + kLongestWait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    const test::Row row =
        rig.Query(absl::StrCat("SELECT COALESCE(SUM(kind='sold_out'), 0), COALESCE(MAX(flow_id), ",
                               seen_to, ") FROM inventory_log WHERE flow_id>", seen_to))
            .at(0);
    notices += std::stoll(row[0]);
    seen_to = row[1];
  }
  const Seconds time = server.Now() - midnight;
  const Measurement meanwhile = load.Finish();
  std::this_thread::sleep_for(kAftermath);
  const int64_t sold_late = late_buyers.FinishAndCountSoldLate();
  rig.Audit();
  const test::Row all =
      rig.Query("SELECT COUNT(*), COUNT(DISTINCT sku) FROM inventory_log WHERE kind='sold_out'")
          .at(0);
  const int64_t noticed = std::stoll(all[1]);

  const std::string name = FormatCount(lots) + " lots expire: ";
  bench.Add({name + "the last notice after", time.count(), "s", AtMost(30)});
  bench.Add({name + "notices missing or repeated",
             static_cast<double>(lots - noticed + std::stoll(all[0]) - noticed), "", AtMost(0)});
  bench.Add({name + "sold after midnight", static_cast<double>(sold_late), "", AtMost(0)});
  bench.Add(meanwhile.Latency(name + "p99 of 1,000 orders a second", 0.99, AtMost(50)));
}

}  // namespace inventoryd::bench
