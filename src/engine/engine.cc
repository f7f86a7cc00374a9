#include "engine/engine.h"

#include <spdlog/spdlog.h>

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kMaintenancePause(100);
constexpr std::chrono::seconds kFirstModePatience(3);

}  // namespace

Engine::Engine(LiveStoreFactory redis, Journal& journal, Tables& tables, const Options& options)
    : redis_(std::move(redis)),
      journal_(journal),
      tables_(tables),
      monitor_(journal, tables, signals_.alerts, options.monitor),
      ids_(options.id_filter_bytes),
      context_{redis_, journal, tables, monitor_, ids_, signals_, hints_, *this},
      stale_reader_(context_),
      coordinator_(std::make_unique<Coordinator>(context_)) {
  LaneOf(monitor_.units() - 1);
  maintenance_.emplace(kMaintenancePause, [this](const std::stop_token& stop) { Maintain(stop); });
}

Engine::~Engine() {
  maintenance_.reset();
  // It waits on the lanes, and they may still wake it.
  coordinator_->Stop();
  for (std::unique_ptr<Lane>& lane : lanes_) lane.reset();
}

void Engine::Maintain(const std::stop_token& stop) {
  LaneOf(monitor_.units() - 1);
  if (!monitor_.mysql_up()) return;
  try {
    while (!stop.stop_requested() && ids_.Follow(tables_)) {
    }
  } catch (const MysqlError& error) {
    spdlog::debug("id filter: {}", error.what());  // Look-ups serve until it has caught up.
  }
}

Lane& Engine::LaneOf(int unit) {
  if (unit >= lane_count_) {
    const std::lock_guard lock(lanes_mutex_);
    for (int next = lane_count_; next <= unit; lane_count_ = ++next) {
      lanes_[next] = std::make_unique<Lane>(context_, next);
    }
  }
  return *lanes_[unit];
}

void Engine::AwaitFirstMode() {
  const Steady::time_point until = Steady::now() + kFirstModePatience;
  for (int unit = 0; Steady::now() < until && monitor_.mysql_up();) {
    const std::shared_ptr<const StoreState> state = monitor_.state();
    if (unit >= std::ssize(state->units)) return;
    if (!state->units[unit].head.sealed || LaneOf(unit).warden().distrusts_redis()) {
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
  call.open_jobs = 1;
  if (job.done()) return job.Finish();
  if (!monitor_.mysql_up()) return job.Fail(kMysqlDown);
  Route(std::move(job), monitor_.units());
}

void Engine::Route(Job job, int units) {
  const Operation& first = *job.rest()[0];
  if (first.Is<PeekRequest*>() || first.Is<MoveRequest*>()) {
    return job.Fail("the number of units changed");
  }
  const auto part = [&](int unit) {
    return Job{.call = job.call, .unit = unit, .units = units, .arrived = job.arrived};
  };
  absl::InlinedVector<Job, 1> parts;
  std::array<int8_t, kMaxUnits> place{};
  for (Operation* operation : job.rest()) {
    const int unit = UnitOf(operation->HomeId(), units);
    if (place[unit] == 0) {
      parts.push_back(part(unit));
      place[unit] = static_cast<int8_t>(parts.size());
    }
    parts[place[unit] - 1].operations.push_back(operation);
    parts[place[unit] - 1].lines += operation->Lines();
  }
  const bool reads_totals = units > 1 && first.Peeks();
  job.call->open_jobs += static_cast<int>(parts.size()) - 1;
  for (Job& next : parts) {
    JobQueue& queue = reads_totals ? coordinator_->queue() : LaneOf(next.unit).queue();
    queue.Push(std::move(next));
  }
}

void Engine::ToLane(Round round) {
  Lane& lane = LaneOf(round.front().unit);
  lane.queue().PushFront(std::move(round));
}

Steady::duration Engine::QueueDelay(Steady::time_point now) const {
  Steady::duration longest{};
  for (int unit = 0, count = lane_count_; unit < count; ++unit) {
    longest = std::max(longest, lanes_[unit]->queue().Delay(now));
  }
  return longest;
}

void Engine::SetUnits(int units) {
  monitor_.Refresh();
  if (const auto state = monitor_.state();
      monitor_.mysql_up() && std::ssize(state->units) == units) {
    return journal_.SecureAll(state->term());
  }
  tables_.LockAllUnits()->SetUnits(units);
  spdlog::info("the number of units is now {}", units);
  monitor_.Refresh();
}

std::vector<std::string> Engine::AcceptLoss() {
  std::vector<std::string> losses = journal_.AcceptLoss();
  for (const std::string& loss : losses) spdlog::warn("a loss was accepted: {}", loss);
  return losses;
}

void Engine::AddUnitStatus(v1::GetStatusResponse& status) {
  const std::shared_ptr<const StoreState> state = monitor_.state();
  for (const StoreState::Unit& unit : state->units) {
    const Lane& lane = LaneOf(status.units_size());
    v1::UnitStatus& out = *status.add_units();
    out.set_unit(status.units_size() - 1);
    out.set_mode(unit.head.sealed ? v1::UnitStatus::MODE_MYSQL : v1::UnitStatus::MODE_REDIS);
    out.set_unflushed_flows(unit.head.unflushed);
    SetLength(out.mutable_flush_delay(), unit.flush_delay);
    out.set_last_error(lane.warden().last_error());
    out.set_epoch(unit.head.epoch.number);
    out.set_redis_node(lane.redis_node());
    out.set_scripts(lane.scripts());
  }
}

}  // namespace inventoryd
