// The time of every RPC, on a small request and on wide ones.
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "bench/orders.h"
#include "bench/rpc_timer.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

// In a request, $id is new for each sample, $sku is the first SKU, $skus lists all, $units and
// $digit vary, and a name that ends in "lines" has a line for each SKU.
struct Step {
  std::string rpc;
  std::string request;
  Amounts change;  // to each SKU
};

// The last step is timed; the others lead up to it.
using Recipe = std::vector<Step>;

std::vector<Recipe> Recipes() {
  constexpr Amounts kSold{.available = -1, .sold = 1};
  const Step freeze{"Freeze", "reservation_id: '$id' $lines", kFrozen};
  const Step sell{"Freeze", "reservation_id: '$id' $lines confirm: true", kSold};
  const Step transfer{"CreateTransfer",
                      "transfer_id: '$id' from_warehouse: 'w0' to_warehouse: 'away' $lines"};
  return {
      // First, while the level's figure is known.
      {{"Count", "request_id: '$id' unconditional: true $count_lines", kReceived}},
      {{"Count", "request_id: '$id' as_of { $now } $zero_lines"},
       {"UndoCount", "request_id: '$id'"}},
      {{"Receive", "request_id: '$id' $receive_lines", kReceived}},
      {{"ImportOrder",
        "order { reservation_id: '$id' $receive_lines } with_goods: true",
        {.frozen = 1}}},
      {{"Adjust", "request_id: '$id' note: 'found' $adjust_lines", kReceived}},
      {freeze},
      {freeze, {"Confirm", "reservation_id: '$id'", kConfirmed}},
      {freeze, {"Release", "reservation_id: '$id'", kReleased}},
      {freeze, {"Amend", "reservation_id: '$id' request_id: 'a' ttl { seconds: 3600 }"}},
      {sell, {"Ship", "reservation_id: '$id'"}},
      {sell,
       {"Cancel", "reservation_id: '$id' request_id: 'c' $lines", {.available = 1, .sold = -1}}},
      {{"Receive", "request_id: '$id' $away_lines", kReceived},
       sell,
       {"Reallocate", "reservation_id: '$id' request_id: 'r' to_warehouse: 'away' $lines"}},
      {{"SetAside", "request_id: '$id' $receive_lines"},
       {"SetAside", "request_id: '$id-undo' put_back: true $receive_lines"}},
      {sell,
       {"Return",
        "reservation_id: '$id' request_id: 'r' disposition: DISPOSITION_RESTOCK $lines",
        {.available = 1, .sold = -1}}},
      {{"Batch", "operations { freeze { reservation_id: '$id' $lines } }", kFrozen}},
      {freeze, {"GetReservation", "reservation_id: '$id'"}},
      {{"GetStock", "$skus"}},
      {transfer},
      {transfer,
       {"AdvanceTransfer", "transfer_id: '$id' request_id: 'a' step: STEP_APPROVE", kFrozen}},
      {transfer, {"GetTransfer", "transfer_id: '$id'"}},
      {{"UpdateWarehouse", "request_id: '$id' warehouse { warehouse: 'away' priority: $units }"}},
      {{"UpdateSkuPolicy", "request_id: '$id' policy { sku: '$sku' low_stock_threshold: $units }"}},
      {{"UpdateKit", "request_id: '$id' sku: 'kit' components { sku: '$sku' quantity: $units }"}},
      {{"GetSkuPolicy", "sku: '$sku'"}},
      {{"BlockLot", "request_id: '$id' sku: '$sku' lot: 'lot0'"},
       {"BlockLot", "request_id: '$id-undo' sku: '$sku' lot: 'lot0' unblock: true"}},
      {{"UpdateLot", "request_id: '$id' sku: '$sku' lot: 'lot0' lot_expiry: '299$digit-01-01'"}},
      {{"Count", "request_id: '$id' unconditional: true create_missing: true $empty_lines"},
       {"DeleteWarehouse", "request_id: '$id' warehouse: 'typo'"}},
      {{"Count",
        "request_id: '$id' unconditional: true create_missing: true lines { sku: 'typo' warehouse: "
        "'w0' unsold: 0 }"},
       {"DeleteSku", "request_id: '$id' sku: 'typo'"}},
      {{"ListFlows", ""}},
      {{"ListSales", "start_time { seconds: 1 } end_time { $now }"}},
      {{"WatchFlows", ""}},
      {{"ListWarehouses", ""}},
      {{"ListStock", ""}},
      {{"ListReservations", ""}},
      {{"ListTransfers", ""}},
      {{"GetStatus", ""}},
      {{"GetBuckets", "sku: '$sku'"}},
      {{"Reconcile", ""}},
      {{"AcceptLoss", ""}},
      {{"Archive", "before { seconds: 1 }"}},
      // Last, as it changes what the others would measure.
      {{"SetUnits", "units: $units"}},
  };
}

void CheckEveryRpcIsTimed(const std::vector<Recipe>& recipes) {
  for (const std::string& rpc : AllRpcs()) {
    if (std::ranges::none_of(recipes, [&](const Recipe& one) { return one.back().rpc == rpc; })) {
      throw std::logic_error("the benchmark has no request for " + rpc);
    }
  }
}

std::string Expand(const std::string& request, Accounts accounts, const std::string& id, int sample,
                   int units) {
  const auto each = [&](const std::string& pattern) {
    std::string text;
    for (const Account& account : accounts) {
      text += absl::StrReplaceAll(pattern, {{"$sku", account.sku}});
    }
    return text;
  };
  const std::string level = "lines { sku: '$sku' warehouse: 'w0' lot: 'lot0' ";
  return absl::StrReplaceAll(
      request,
      {{"$id", id},
       {"$skus", each("skus: '$sku' ")},
       {"$sku", accounts.front().sku},
       {"$units", std::to_string(sample % 2 == 0 ? units % 64 + 1 : units)},
       {"$lines", each("lines { sku: '$sku' quantity: 1 } ")},
       {"$receive_lines", each(level + "quantity: 1 } ")},
       {"$digit", std::to_string(sample % 10)},
       {"$away_lines", each("lines { sku: '$sku' warehouse: 'away' quantity: 1 } ")},
       {"$empty_lines", each("lines { sku: '$sku' warehouse: 'typo' unsold: 0 } ")},
       {"$zero_lines", each(level + "unsold: 0 } ")},
       {"$now", test::Instant().ShortDebugString()},
       {"$adjust_lines", each(level + "delta: 1 } ")},
       {"$count_lines", each(level + absl::StrFormat("unsold: %d } ", kAmple + sample + 1))}});
}

std::vector<std::string> Places(int64_t levels) {
  constexpr int kWarehouses = 10;
  std::vector<std::string> places(levels);
  for (int64_t level = 0; level < levels; ++level) {
    places[level] =
        absl::StrFormat("warehouse: 'w%d' lot: 'lot%d'", level % kWarehouses, level / kWarehouses);
  }
  return places;
}

void TimeEveryRpc(Bench& bench, const std::string& shape, int64_t skus, int64_t levels) {
  const std::vector<Recipe> recipes = Recipes();
  CheckEveryRpcIsTimed(recipes);
  Rig rig(bench);
  const Accounts accounts = rig.Stock(NumberedAccounts("sku", skus, kAmple), Places(levels));
  CallRpc(rig, "UpdateWarehouse",
          "request_id: 'away' warehouse { warehouse: 'away' kind: KIND_CONSOLIDATION }");

  for (const Recipe& recipe : recipes) {
    const std::string& rpc = recipe.back().rpc;
    rig.AwaitFlushed();
    const double median = MedianOfSamples(bench, [&](int sample) {
      const std::string id = rpc + "-" + std::to_string(sample);
      double last_ms = 0;
      for (const Step& step : recipe) {
        const std::string request =
            Expand(step.request, accounts, id, sample, bench.settings.units);
        last_ms = CallRpc(rig, step.rpc, request).milliseconds;
        for (Account& account : accounts) account.amounts.Add(step.change, 1);
      }
      return last_ms;
    });
    bench.Add({absl::StrFormat("%s, %s", rpc, shape), median, "ms"});
  }
  rig.Audit();
}

}  // namespace

void RunRpcs(Bench& bench) { TimeEveryRpc(bench, "1 line, 1 level", 1, 1); }

void RunLines(Bench& bench) {
  const int64_t lines = std::min<int64_t>(bench.Scaled(kMostLines), kMostLines);
  TimeEveryRpc(bench, FormatCount(lines) + " lines", lines, 1);
}

void RunLevels(Bench& bench) {
  const int64_t levels = std::min<int64_t>(bench.Scaled(500), 10'000);
  TimeEveryRpc(bench, FormatCount(levels) + " levels", 1, levels);

  Rig rig(bench);
  Orders orders(rig.Stock(NumberedAccounts("sku", 1, kAmple), Places(levels)),
                {.batch = kBatchSize});
  bench.Add(rig.Sustain(orders, bench.BatchPace(10))
                .Rate("Sustained, Batch, on " + FormatCount(levels) + " levels"));
  rig.Audit();
}

}  // namespace inventoryd::bench
