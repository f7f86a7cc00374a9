// A shop with three warehouses against a chain of 300 stores.
#include <absl/strings/str_format.h>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/shop_traffic.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

constexpr double kChainMemoryMb = 512;

struct Retailer {
  Retailer(Bench& bench, std::string title, int64_t skus, int64_t store_count, int64_t each)
      : name(std::move(title)), rig(bench) {
    std::vector<std::string> levels;
    while (std::ssize(stores) < store_count) {
      stores.push_back(absl::StrFormat("store-%03d", stores.size()));
      levels.push_back("warehouse: '" + stores.back() + "'");
    }
    accounts = rig.Stock(NumberedAccounts("sku-", skus, each), levels);
    Say("  stocked the " + name);
  }

  std::string name;
  Rig rig;
  std::vector<std::string> stores;
  Accounts accounts;
};

using MakeTraffic = std::function<std::unique_ptr<Traffic>(const Retailer&)>;

// The two take turns, after one each to warm up, since a machine's speed drifts.
void CompareRetailers(Bench& bench, std::array<Retailer*, 2> both, const std::string& work,
                      const Pace& pace, const MakeTraffic& make) {
  constexpr int kTurns = 3;
  const std::array traffic{make(*both[0]), make(*both[1])};
  std::vector<double> shares;
  for (int turn = 0; turn <= kTurns; ++turn) {
    std::array<double, 2> rates{};
    for (const int side : {0, 1}) {
      const Measurement measurement = both[side]->rig.Sustain(*traffic[side], pace);
      rates[side] = measurement.load.Rate();
      if (turn > 0) bench.Add(measurement.Rate(work + ", " + both[side]->name, {}, "calls/s"));
    }
    if (turn > 0) shares.push_back(100 * rates[1] / rates[0]);
  }
  bench.Add({work + ", chain against shop", Quantile(shares, 0.5), "%", AtLeast(70)});
}

// One Batch that freezes an item of each of 10,000 SKUs, with nothing in Redis.
Seconds TimeColdBatch(Retailer& it) {
  it.rig.redis().Restart();
  it.rig.client().GetStock(test::Parse<api::GetStockRequest>("skus: 'none'")).ThrowIfFailed();
  it.rig.AwaitRedis();
  api::BatchRequest batch;
  for (Account& account : it.accounts.first(std::min<size_t>(it.accounts.size(), 10'000))) {
    if (account.amounts.available == 0) continue;
    if (batch.operations().empty() || batch.operations().rbegin()->freeze().lines_size() == 10) {
      batch.add_operations()->mutable_freeze()->set_reservation_id("cold-" + account.sku);
    }
    api::Line& line = *batch.mutable_operations()->rbegin()->mutable_freeze()->add_lines();
    line.set_sku(account.sku);
    line.set_quantity(1);
    account.amounts.Add(kFrozen, 1);
  }
  return Time([&] { it.rig.client().Batch(batch).ThrowIfFailed(); });
}

struct Shelves {
  int stores;
  int lots;
};

// The CPU that the daemon, Redis and MySQL together spend on one call, when each SKU has `shelves`.
std::array<double, 2> CostOfNewLotAndCount(Bench& bench, const Shelves& shelves) {
  const int64_t calls = bench.Scaled(2000);
  std::vector<std::string> levels(size_t{1} * shelves.stores * shelves.lots);
  for (int level = 0; level < std::ssize(levels); ++level) {
    levels[level] = absl::StrFormat("warehouse: 'store-%d' lot: 'lot-%d'", level % shelves.stores,
                                    level / shelves.stores);
  }
  Rig rig(bench);
  // A SKU that is to have one level gets only one new lot.
  const Accounts accounts =
      rig.Stock(NumberedAccounts("sku-", levels.size() == 1 ? calls : 20, 5), levels);
  const auto cost = [&](std::string_view path, const std::function<std::string(int64_t)>& request) {
    Calls traffic(path, calls, request);
    const Costs costs = rig.Sustain(traffic, {}).costs;
    return costs.daemon + costs.redis + costs.mysql;
  };
  const auto place = [&](int64_t call) {
    return absl::StrFormat("sku: '%s' warehouse: 'store-%d'", accounts[call % accounts.size()].sku,
                           call / std::ssize(accounts) % shelves.stores);
  };
  const double count = cost("/inventory.v1.WarehouseService/Count", [&](int64_t call) {
    const int64_t first_of_level = std::ssize(accounts) * shelves.stores;
    if (call < first_of_level) accounts[call % accounts.size()].amounts.Add(kReceived, 1);
    return test::Parse<api::CountRequest>(
               absl::StrFormat(
                   "request_id: 'count-%d' unconditional: true lines { %s lot: 'lot-0' unsold: 6 }",
                   call, place(call)))
        .SerializeAsString();
  });
  const double new_lot = cost("/inventory.v1.WarehouseService/Receive", [&](int64_t call) {
    accounts[call % accounts.size()].amounts.Add(kReceived, 1);
    return test::Parse<api::ReceiveRequest>(
               absl::StrFormat("request_id: 'new-%d' lines { %s lot: 'new-%d' quantity: 1 }", call,
                               place(call), call))
        .SerializeAsString();
  });
  rig.Audit();
  return {new_lot, count};
}

}  // namespace

void RunShelves(Bench& bench) {
  for (const Shelves shelves : {Shelves{5000, 1}, Shelves{250, 20}, Shelves{1, 5000}}) {
    const std::array<double, 2> one = CostOfNewLotAndCount(bench, {1, 1});
    const std::array<double, 2> many = CostOfNewLotAndCount(bench, shelves);
    for (size_t index = 0; const char* work : {"A new lot", "A count"}) {
      bench.Add({absl::StrFormat("%s, CPU at one level", work), one[index], "us"});
      bench.Add({absl::StrFormat("%s, %d stores x %d lots against one level", work, shelves.stores,
                                 shelves.lots),
                 many[index] / one[index], "times", AtMost(2)});
      ++index;
    }
  }
}

void RunChain(Bench& bench) {
  Retailer shop(bench, "shop", bench.Scaled(20'000), 3, 1'000'000);
  // So little that the best-selling SKUs run out in one store after another.
  Retailer chain(bench, "chain", bench.Scaled(10'000), 300, 2'000);
  const Pace pace = bench.UnaryPace(8);
  for (const bool named : {true, false}) {
    CompareRetailers(
        bench, {&shop, &chain}, named ? "Orders from a named store" : "Orders from any store", pace,
        [&](const Retailer& it) {
          return std::make_unique<ShopOrders>(
              it.accounts, named ? it.stores : std::vector<std::string>(), pace.duration / 4);
        });
  }
  for (const int skus : {1, 24}) {
    api::GetStockRequest totals;
    totals.set_totals_only(true);
    CompareRetailers(bench, {&shop, &chain}, absl::StrFormat("Totals of %d SKUs", skus),
                     {.in_flight = kUnaryInFlight / skus, .duration = bench.Duration(3)},
                     [&](const Retailer& it) {
                       return std::make_unique<StockReads>(it.accounts, totals, skus);
                     });
  }
  for (Retailer* it : {&shop, &chain}) {
    bench.Add({"A Batch of 10,000 SKUs, cold Redis, " + it->name, TimeColdBatch(*it).count(), "s"});
  }
  bench.Add(
      {"Chain: peak memory", PeakMb(chain.rig.processes().daemons), "MB", AtMost(kChainMemoryMb)});
  shop.rig.Audit();
  chain.rig.Audit();
}

}  // namespace inventoryd::bench
