// Whether lists stay quick when the tables grow tenfold.
#include <absl/strings/str_format.h>

#include <thread>

#include "bench/orders.h"
#include "bench/rpc_timer.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

// Fewer than a page, so a list that finds them by scanning must read its table to the end.
constexpr int kRareRows = 20;

struct Listing {
  std::string rpc;
  std::string filter;
};

std::vector<Listing> Listings(int64_t rare_until_seconds) {
  return {
      {"ListFlows", ""},
      {"ListFlows", "newest_first: true"},
      {"ListFlows", "sku: 'rare'"},
      {"ListFlows", "reference: 'rare-0'"},
      {"ListFlows", "warehouse: 'rare'"},
      {"ListFlows", absl::StrFormat("end_time { seconds: %d }", rare_until_seconds)},
      {"ListStock", ""},
      {"ListStock", "sku_prefix: 'rare'"},
      {"ListStock", "warehouse: 'rare'"},
      {"ListReservations", ""},
      {"ListReservations", "order_id: 'rare'"},
      {"ListReservations", "sku: 'rare'"},
      {"ListReservations", "sku: 'rare' lot: 'rare'"},
      {"ListReservations", "state: STATE_RELEASED"},
      {"ListTransfers", ""},
      {"ListTransfers", "state: STATE_PENDING"},
      {"ListTransfers", "warehouse: 'rare'"},
      {"ListTransfers", "overdue: true"},
      {"ListWarehouses", ""},
  };
}

void AddRareRows(Rig& rig) {
  Account& rare =
      rig.Stock({{"rare", {.available = kAmple}}}, {"warehouse: 'rare' lot: 'rare'"})[0];
  for (const char* name : {"main", "away"}) {
    CallRpc(rig, "UpdateWarehouse",
            absl::StrFormat("request_id: '%1$s' warehouse { warehouse: '%1$s' }", name));
  }
  for (int i = 0; i < kRareRows; ++i) {
    const std::string id = absl::StrFormat("_id: 'rare-%d' ", i);
    const std::string line = "lines { sku: '" + rare.sku + "' quantity: 1 } ";
    CallRpc(rig, "Freeze", absl::StrFormat("reservation%s %s order_id: 'rare'", id, line));
    if (i % 2 == 0) {
      CallRpc(rig, "Release", "reservation" + id);
    } else {
      rare.amounts.Add(kFrozen, 1);
    }
    CallRpc(rig, "CreateTransfer",
            absl::StrFormat(
                "transfer%s %s from_warehouse: 'rare' to_warehouse: 'away' due_time { seconds: 1 }",
                id, line));
  }
}

void AddCommonRows(Bench& bench, Rig& rig, const std::string& prefix, int64_t reservations) {
  const Accounts accounts =
      rig.Stock(NumberedAccounts(prefix, reservations / 10 + 1, kAmple), {"warehouse: 'main'"});
  Orders orders(accounts, {.batch = kBatchSize, .limit = reservations, .then_confirm = true});
  rig.Burst(orders, bench.BatchPace());
  for (const Account& account : accounts.first(accounts.size() / 10)) {
    const std::string id = "transfer_id: '" + account.sku + "' ";
    CallRpc(rig, "CreateTransfer",
            absl::StrFormat(
                "%s from_warehouse: 'main' to_warehouse: 'away' lines { sku: '%s' quantity: 1 }",
                id, account.sku));
    CallRpc(rig, "AdvanceTransfer", id + "request_id: 'cancel' step: STEP_CANCEL");
  }
  rig.AwaitFlushed();
}

double TimeListing(const Bench& bench, Rig& rig, const Listing& listing) {
  return MedianOfSamples(bench, [&](int) {
    const Answer answer = CallRpc(rig, listing.rpc, listing.filter);
    if (answer.rows == 0) throw std::runtime_error(listing.rpc + " found no " + listing.filter);
    return answer.milliseconds;
  });
}

}  // namespace

void RunLists(Bench& bench) {
  Rig rig(bench);
  AddRareRows(rig);
  const auto rare_until = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now());
  std::this_thread::sleep_until(rare_until);
  const std::vector<Listing> listings = Listings(rare_until.time_since_epoch().count());

  const int64_t reservations = bench.Scaled(50'000);
  AddCommonRows(bench, rig, "first", reservations);
  std::vector<double> small_ms;
  small_ms.reserve(listings.size());
  for (const Listing& listing : listings) small_ms.push_back(TimeListing(bench, rig, listing));
  AddCommonRows(bench, rig, "later", 9 * reservations);
  for (size_t i = 0; const Listing& listing : listings) {
    const double large_ms = TimeListing(bench, rig, listing);
    const std::string name =
        absl::StrFormat("%s(%s)", listing.rpc, listing.filter.substr(0, listing.filter.find(" {")));
    bench.Add({name + " at " + FormatCount(10 * reservations) + " reservations", large_ms, "ms"});
    bench.Add({name + " over its time at a tenth", large_ms / small_ms[i++], "x", AtMost(2)});
  }
  rig.Audit();
}

}  // namespace inventoryd::bench
