#include "faults/wholesale.h"

#include <algorithm>
#include <future>

#include "faults/fault.h"

namespace inventoryd::test::faults {
namespace {

constexpr int kWholesaleSkus = 1500;
constexpr int kScarceEvery = 100;
constexpr int kOrdersInBatch = 300;
constexpr int kBatchesAtOnce = 2;
constexpr int kWaves = 2;
constexpr Time kWholesaleRetryLimit = std::chrono::seconds(60);

std::vector<Call> InsistOnBatch(Testbed& bed, int daemon, const std::vector<Request>& batch) {
  for (const Time limit = bed.Now() + kWholesaleRetryLimit;; daemon = (daemon + 1) % kDaemons) {
    std::vector<Call> calls = bed.Send(daemon, batch);
    if (calls[0].outcome != Outcome::kUnknown || bed.Now() > limit) return calls;
    std::this_thread::sleep_for(Duration(300));
  }
}

void SendWave(Testbed& bed, Random random, const std::string& name, int daemon, int orders,
              bool settle) {
  std::vector<Request> batch;
  for (int i = 0; i < orders; ++i) {
    Request& order = batch.emplace_back(Request{Kind::kFreeze, Text(name, '-', i)});
    for (int lines = random.Between(3, 13); lines > 0; --lines) {
      order.lines.push_back(
          {{random.Pick(WholesaleStock().lines).level.sku}, random.Between(1, 2)});
    }
  }
  std::vector<Request> steps;
  for (const Call& call : InsistOnBatch(bed, daemon, batch)) {
    if (call.outcome != Outcome::kDone) continue;
    steps.push_back({random.Percent(70) ? Kind::kConfirm : Kind::kRelease, call.request.reference});
  }
  if (!settle) return;
  // With late copies of some of the orders.
  std::copy_n(batch.begin(), orders / 10, std::back_inserter(steps));
  Linger(random, 0, 500);
  InsistOnBatch(bed, random.Between(0, kDaemons - 1), steps);
}

}  // namespace

const Request& WholesaleStock() {
  static const Request kDelivery = [] {
    Request delivery{Kind::kReceive, "wholesale"};
    for (int sku = 0; sku < kWholesaleSkus; ++sku) {
      delivery.lines.push_back({{Text("crate", sku), "north"}, sku % kScarceEvery == 0 ? 4 : 1000});
    }
    return delivery;
  }();
  return kDelivery;
}

void Wholesale(Testbed& bed, Random random, int units) {
  // With several units nearly each line of a slow SKU borrows, which costs many times more.
  const int orders = units == 1 ? kOrdersInBatch : kOrdersInBatch / 10;
  for (int wave = 0; wave < kWaves; ++wave) {
    Linger(random, 0, 600);
    const int daemon = random.Between(0, kDaemons - 1);
    std::array<std::future<void>, kBatchesAtOnce> batches;
    for (int i = 0; i < kBatchesAtOnce; ++i) {
      batches[i] = std::async(std::launch::async, SendWave, std::ref(bed), random.Fork(),
                              Text("bulk", wave, '-', i), daemon, orders, /*settle=*/wave == 0);
    }
  }
}

}  // namespace inventoryd::test::faults
