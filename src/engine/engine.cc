#include "engine/engine.h"

#include <spdlog/spdlog.h>

#include "engine/mysql_path.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kMaintenancePause(100);
constexpr std::chrono::seconds kFirstModePatience(3);

}  // namespace

Engine::Engine(LiveStoreFactory redis, const Database& database, const Options& options)
    : redis_(std::move(redis)),
      database_(database),
      monitor_(database, signals_.alerts, options.monitor),
      ids_(options.id_filter_bytes),
      context_{redis_, database, monitor_, ids_, signals_, units_, *this},
      stale_reader_(context_),
      units_(context_) {
  UnitAt(monitor_.units() - 1);
  maintenance_.emplace(kMaintenancePause, [this](const std::stop_token& stop) { Maintain(stop); });
}

Engine::~Engine() {
  maintenance_.reset();
  // It waits on the lanes, and they may still wake it.
  units_.Stop();
  for (std::unique_ptr<Unit>& unit : served_) unit.reset();
}

void Engine::Maintain(const std::stop_token& stop) {
  UnitAt(monitor_.units() - 1);
  if (!monitor_.mysql_up()) return;
  try {
    while (!stop.stop_requested() && ids_.Follow(*database_.tables)) {
    }
  } catch (const MysqlError& error) {
    spdlog::debug("id filter: {}", error.what());  // Look-ups serve until it has caught up.
  }
}

Unit& Engine::UnitAt(int number) {
  if (number >= served_count_) {
    const std::lock_guard lock(served_mutex_);
    for (int next = served_count_; next <= number; served_count_ = ++next) {
      served_[next] = std::make_unique<Unit>(context_, next);
    }
  }
  return *served_[number];
}

void Engine::AwaitFirstMode() {
  const Steady::time_point until = Steady::now() + kFirstModePatience;
  for (int unit = 0; Steady::now() < until && monitor_.mysql_up();) {
    const std::shared_ptr<const StoreState> state = monitor_.state();
    if (unit >= std::ssize(state->units)) return;
    if (!state->units[unit].head.sealed || UnitAt(unit).warden().distrusts_redis()) {
      ++unit;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

void Engine::Submit(Call& call) {
  Job job{.call = &call, .arrived = Steady::now()};
  job.operations.reserve(call.operations.size());
  for (Operation& operation : call.operations) {
    if (operation.outcome.refusal == nullptr) job.operations.push_back(&operation);
  }
  call.deadline = std::min(call.deadline, job.arrived + kLongestCall);
  call.open_jobs = 1;
  if (job.done()) return job.Finish();
  if (!monitor_.mysql_up()) return job.Fail(kMysqlDown);
  units_.Route(job, monitor_.units());
}

Steady::duration Engine::QueueDelay(bool writes, Steady::time_point now) const {
  Steady::duration longest{};
  for (const std::unique_ptr<Unit>& unit : std::span(served_).first(served_count_)) {
    longest = std::max(longest, unit->QueueDelay(writes, now));
  }
  return longest;
}

// Sealing also ends the epochs, so Redis starts again from the mended rows.
void Engine::Repair(std::span<const SettleTermsRequest> skus, LevelSums sums, int64_t flow_id,
                    std::string_view actor) {
  std::vector<std::string> ids;
  std::vector<Operation> operations;
  for (const SettleTermsRequest& sku : skus) {
    ids.push_back(sku.sku);
    operations.push_back({&sku});
  }
  BlockingCall call(std::move(operations));
  call.actor = actor;
  RunSealed(call, [&](SealedTx& tables) { tables.Rebuild(ids, std::move(sums), flow_id); });
}

void Engine::RunSealed(Call& call, absl::FunctionRef<void(SealedTx&)> prepare) {
  call.open_jobs = 1;
  Round round(1, {.call = &call});
  for (Operation& operation : call.operations) round[0].operations.push_back(&operation);
  std::unique_ptr<SealedTx> tables = database_.tables->LockAllUnits();
  prepare(*tables);
  while (RunOnAllUnits(round, std::move(tables), context_)) {
    FinishPlanned(round);
    if (round.empty()) return monitor_.Refresh();
    tables = database_.tables->LockAllUnits();
  }
  throw MysqlError("the transaction over all units took too long");
}

void Engine::SetUnits(int units) {
  monitor_.Refresh();
  if (const auto state = monitor_.state();
      monitor_.mysql_up() && std::ssize(state->units) == units) {
    return database_.journal->SecureAll(state->term());
  }
  {
    const std::unique_ptr<SealedTx> tables = database_.tables->LockAllUnits();
    tables->SetUnits(units);
    tables->Commit();
  }
  spdlog::info("the number of units is now {}", units);
  monitor_.Refresh();
}

std::vector<std::string> Engine::AcceptLoss() {
  std::vector<std::string> losses = database_.journal->AcceptLoss();
  for (const std::string& loss : losses) spdlog::warn("a loss was accepted: {}", loss);
  return losses;
}

void Engine::AddUnitStatus(v1::GetStatusResponse& status) {
  const std::shared_ptr<const StoreState> state = monitor_.state();
  for (const StoreState::Unit& unit : state->units) {
    Unit& served = UnitAt(status.units_size());
    v1::UnitStatus& out = *status.add_units();
    out.set_unit(status.units_size() - 1);
    out.set_mode(unit.head.sealed ? v1::UnitStatus::MODE_MYSQL : v1::UnitStatus::MODE_REDIS);
    out.set_unflushed_flows(unit.head.unflushed);
    SetLength(out.mutable_flush_delay(), unit.flush_delay);
    out.set_last_error(served.warden().last_error());
    out.set_epoch(unit.head.epoch.number);
    out.set_redis_node(served.redis_node());
    out.set_scripts(served.scripts());
  }
}

}  // namespace inventoryd
