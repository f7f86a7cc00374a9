#include "faults/checker.h"

#include <algorithm>
#include <array>
#include <ostream>

namespace inventoryd::test::faults {
namespace {

void CheckService(const History& history, Verdict& verdict) {
  for (const Call& call : history.calls) {
    const bool unknown = call.outcome == Outcome::kUnknown;
    const bool too_slow = call.reason == "DEADLINE_EXCEEDED" || call.reason == "UNAVAILABLE";
    if (call.impatient && too_slow) continue;

    const auto contains = [&](const Outage& outage) {
      return outage.start <= call.start && call.end <= outage.end;
    };
    if (std::ranges::any_of(history.outages, contains) &&
        (!unknown || call.reason != "UNAVAILABLE")) {
      verdict.Broke(Promise::kService, "not UNAVAILABLE although MySQL was down: ", call);
    }
    if (!unknown) continue;

    bool excused = false;
    bool other_daemon_failed = false;
    for (const Excuse& excuse : history.excuses) {
      if (excuse.start > call.end || excuse.end < call.start) continue;
      (excuse.daemon.value_or(call.daemon) == call.daemon ? excused : other_daemon_failed) = true;
    }
    if (!excused) {
      verdict.Broke(other_daemon_failed ? Promise::kAnyDaemon : Promise::kService,
                    "failed although its daemon and MySQL were well: ", call);
    }
  }
}

void CheckFeed(const History& history, Verdict& verdict) {
  const auto [flow, sighting] =
      std::ranges::mismatch(history.flows, history.sightings, {}, {}, &Sighting::flow);
  // A kit's notices follow its parts' flows, so some may have come after the log was read.
  const auto is_of_kit = [](const Sighting& it) { return it.flow.level.sku == kKitSku; };
  if (flow != history.flows.end() || !std::all_of(sighting, history.sightings.end(), is_of_kit)) {
    verdict.Broke(Promise::kBooks, "WatchFlows gave ",
                  sighting == history.sightings.end() ? "nothing" : Text(sighting->flow),
                  " where the log has ", flow == history.flows.end() ? "nothing" : Text(*flow));
  }
}

// GetStock need not list a lot's level that has nothing but past sales.
Stock WithEmptiedLots(Stock listed, const Stock& logged) {
  for (const auto& [level, quantities] : logged) {
    if (!level.lot.empty() && quantities == Quantities{.sold = quantities.sold})
      listed.emplace(level, quantities);
  }
  return listed;
}

void CheckBooks(const History& history, Verdict& verdict) {
  Stock sums;
  Stock totals;
  for (const Flow& flow : history.flows) {
    if (flow.delta == Quantities{}) continue;
    Add(sums, flow.level, flow.delta);
    Add(totals, {flow.level.sku, flow.level.warehouse}, flow.delta);
    const auto sum = sums.find(flow.level);
    if (flow.after != (sum == sums.end() ? Quantities{} : sum->second)) {
      verdict.Broke(Promise::kBooks, "the flows before it do not add up to ", flow);
    }
  }
  const auto compare = [&](Promise promise, const std::string& name, const Stock& stock,
                           const Stock& logged) {
    if (stock != logged) verdict.Broke(promise, name, " has ", stock, " and the log ", logged);
  };
  for (size_t i = 0; i < history.daemon_stocks.size(); ++i) {
    compare(Promise::kAnyDaemon, Text("daemon ", i),
            WithEmptiedLots(history.daemon_stocks[i], sums), sums);
  }
  for (const auto& [name, stock] : history.tables) compare(Promise::kBooks, name, stock, sums);
  compare(Promise::kBooks, "inventory", history.totals_table, totals);
  for (const std::string& difference : history.reconcile_differences) {
    verdict.Broke(Promise::kBooks, "Reconcile: ", difference);
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Violation& violation) {
  static constexpr std::array kNames = {"oversell", "lost write", "double effect", "untrue answer",
                                        "service",  "daemons",    "books"};
  return out << kNames.at(static_cast<size_t>(violation.promise)) << ": " << violation.evidence;
}

Verdict Check(const History& history) {
  Verdict verdict;
  const Ledger ledger = MatchFlows(history, verdict);
  CheckStock(history, ledger, verdict);
  CheckEffects(ledger, verdict);
  CheckReservations(history, ledger, verdict);
  CheckService(history, verdict);
  CheckFeed(history, verdict);
  CheckBooks(history, verdict);
  return verdict;
}

}  // namespace inventoryd::test::faults
