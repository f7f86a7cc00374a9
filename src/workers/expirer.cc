#include "workers/expirer.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kSweepPause(250);
constexpr std::chrono::milliseconds kYieldStep(5);
constexpr int kMaxYieldSteps = 20;
// A mass expiry leaves the rest of the backlog to callers.
constexpr double kSweepShare = 0.25;

}  // namespace

Expirer::Expirer(Engine& engine, Tables& tables)
    : engine_(engine), tables_(tables), thread_(kSweepPause, [this](const std::stop_token& stop) {
        try {
          Sweep(stop);
        } catch (const MysqlError& error) {
          if (!engine_.monitor().mysql_up()) return;
          engine_.signals().alerts.Raise("sweep", std::string("the sweep failed: ") + error.what());
        }
      }) {}

void Expirer::YieldToCallers(const std::stop_token& stop) const {
  for (int step = 0; step < kMaxYieldSteps; ++step) {
    if (stop.stop_requested() || engine_.monitor().Fullness() < kSweepShare) return;
    std::this_thread::sleep_for(kYieldStep);
  }
}

void Expirer::Sweep(const std::stop_token& stop) {
  const Monitor& monitor = engine_.monitor();
  const int64_t outages = monitor.outages();
  int64_t lapsed = 0;
  for (std::string cursor; !stop.stop_requested() && monitor.mysql_up(); YieldToCallers(stop)) {
    std::vector<std::string> ids = tables_.ReadOverdue(sweeper_, cursor);
    // What was read across an outage knows nothing of its grace period.
    if (ids.empty() || monitor.outages() != outages) break;
    lapsed += Expire(std::move(ids));
  }
  // Otherwise the next sweep would find the same rows.
  if (lapsed > 0 && !stop.stop_requested()) tables_.FlushAll();
}

int64_t Expirer::Expire(std::vector<std::string> ids) {
  std::vector<ExpireRequest> requests(ids.size());
  std::vector<Operation> operations;
  for (size_t index = 0; index < ids.size(); ++index) {
    requests[index].reservation_id = std::move(ids[index]);
    operations.push_back({&std::as_const(requests[index])});
  }
  BlockingCall call(std::move(operations));
  engine_.Submit(call);
  call.Wait();
  int64_t lapsed = 0;
  for (const Operation& operation : call.operations) {
    const v1::Refusal* refusal = operation.outcome.refusal;
    if (refusal == nullptr) {
      lapsed += operation.outcome.replayed ? 0 : 1;
    } else if (refusal->reason() != v1::REASON_UNAVAILABLE) {
      engine_.signals().alerts.Raise(refusal->message(),
                                     "a hold cannot expire: " + refusal->message());
    }
  }
  engine_.signals().expired += lapsed;
  return lapsed;
}

}  // namespace inventoryd
