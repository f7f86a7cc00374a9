// A shop with three warehouses against a chain of 300 stores.
#include <absl/strings/str_format.h>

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

}  // namespace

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
    CompareRetailers(bench, {&shop, &chain}, absl::StrFormat("Totals of %d SKUs", skus),
                     {.in_flight = kUnaryInFlight / skus, .duration = bench.Duration(3)},
                     [&](const Retailer& it) {
                       return std::make_unique<StockReads>(it.accounts, totals, skus);
                     });
  }
  bench.Add(
      {"Chain: peak memory", PeakMb(chain.rig.processes().daemons), "MB", AtMost(kChainMemoryMb)});
  shop.rig.Audit();
  chain.rig.Audit();
}

}  // namespace inventoryd::bench
