#include "workers/sweeper.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kHoldsPause(250);
constexpr std::chrono::milliseconds kTermsPause(500);
constexpr std::chrono::milliseconds kYieldStep(5);
constexpr int kMaxYieldSteps = 20;
// A mass expiry leaves the rest of the backlog to callers.
constexpr double kSweepShare = 0.25;
// Then the other kinds of work get their turn.
constexpr int kSweepsInARow = 100;

}  // namespace

Sweeper::Sweeper(Engine& engine, const Database& database)
    : engine_(engine),
      database_(database),
      holds_(kHoldsPause,
             [this](const std::stop_token& stop) {
               Guarded([&] {
                 Sweep<ExpireRequest>(
                     stop, std::bind_front(&Deadlines::ReadOverdue, database_.deadlines.get()),
                     &engine_.signals().expired);
               });
             }),
      terms_(kTermsPause, [this](const std::stop_token& stop) {
        Guarded([&] {
          SweepTerms(stop);
          SweepKits(stop);
        });
      }) {}

void Sweeper::Guarded(absl::FunctionRef<void()> sweep) {
  try {
    if (engine_.monitor().mysql_up()) sweep();
  } catch (const MysqlError& error) {
    if (!engine_.monitor().mysql_up()) return;
    engine_.signals().alerts.Raise("sweep", std::string("the sweep failed: ") + error.what());
  }
}

void Sweeper::YieldToCallers(const std::stop_token& stop) const {
  for (int step = 0; step < kMaxYieldSteps; ++step) {
    if (stop.stop_requested() || engine_.monitor().Fullness() < kSweepShare) return;
    std::this_thread::sleep_for(kYieldStep);
  }
}

template <class Given>
Sweeper::Swept Sweeper::Sweep(const std::stop_token& stop, Read read, std::atomic<int64_t>* count) {
  const Monitor& monitor = engine_.monitor();
  const int64_t outages = monitor.outages();
  Swept swept;
  SweepStep step;
  do {
    YieldToCallers(stop);
    step = read(step.cursor);
    // What was read across an outage knows nothing of its grace period.
    if (stop.stop_requested() || monitor.outages() != outages ||
        (!step.ids.empty() && !database_.deadlines->Claim(sweeper_))) {
      swept.whole = false;
      break;
    }
    std::deque<Given> requests;
    std::vector<Operation> operations;
    operations.reserve(step.ids.size());
    for (std::string& id : step.ids)
      operations.push_back({&std::as_const(requests.emplace_back(Given{std::move(id)}))});
    BlockingCall call(std::move(operations));
    engine_.Submit(call);
    call.Wait();

    for (const Operation& operation : call.operations) {
      const v1::Refusal* refusal = operation.outcome.refusal;
      if (refusal == nullptr && operation.outcome.replayed) continue;
      if (refusal == nullptr) {
        ++swept.changed;
        if (count != nullptr) ++*count;
      } else if (refusal->reason() == v1::REASON_UNAVAILABLE) {
        swept.whole = false;
      } else {
        engine_.signals().alerts.Raise(refusal->message(),
                                       "the sweep was refused: " + refusal->message());
      }
    }
  } while (!step.cursor.empty());
  // Otherwise the next sweep would find the same rows.
  if (swept.changed > 0 && !stop.stop_requested()) database_.flush->All();
  return swept;
}

void Sweeper::SweepTerms(const std::stop_token& stop) {
  Deadlines& deadlines = *database_.deadlines;
  // A SKU with many shelves or pre-orders takes several steps.
  for (int sweep = 0; sweep < kSweepsInARow; ++sweep) {
    const auto read = std::bind_front(&Deadlines::ReadUnsettled, &deadlines);
    if (Sweep<SettleTermsRequest>(stop, read).changed == 0) break;
  }
  for (int swept = 0; swept < kSweepsInARow; ++swept) {
    const std::optional<ChangedWarehouse> warehouse = deadlines.FindChangedWarehouse();
    if (!warehouse) return;
    const auto read = [&](const std::string& cursor) {
      return deadlines.ReadSkusBehind(*warehouse, cursor);
    };
    if (!Sweep<SettleTermsRequest>(stop, read).whole) return;
    deadlines.NoteSwept(*warehouse);
  }
}

void Sweeper::SweepKits(const std::stop_token& stop) {
  Deadlines& deadlines = *database_.deadlines;
  for (int swept = 0; swept < kSweepsInARow; ++swept) {
    const ChangedParts parts = deadlines.ReadChangedParts(last_part_);
    last_part_ = parts.skus.empty() ? "" : parts.skus.back();
    const auto read = [&](const std::string& cursor) {
      return deadlines.ReadKitsOf(parts, cursor);
    };
    if (parts.skus.empty() || !Sweep<SettleTermsRequest>(stop, read).whole) return;
    deadlines.NoteSwept(parts);
  }
}

}  // namespace inventoryd
