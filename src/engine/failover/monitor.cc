#include "engine/failover/monitor.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kPollPause(50);
constexpr std::chrono::seconds kDropDelay(1);
constexpr size_t kClockSamples = 32;

// A fallback must flush the backlog first, so it holds no more than takes a second to flush.
int64_t BacklogBound(int64_t most, int64_t flush_rate) {
  constexpr int64_t kLeast = 2'000;
  return flush_rate == 0 ? most : std::min(most, std::max(flush_rate, kLeast));
}

int64_t SteadyMicros(Steady::time_point time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}

}  // namespace

Monitor::Monitor(const Database& database, Alerts& alerts, const Options& options)
    : database_(database),
      options_(options),
      health_(alerts),
      owes_grace_(options.starts_after_outage),
      backlog_bound_(options.max_backlog) {
  history_.emplace_back(Steady::now(), std::make_shared<StoreState>(StoreState{.units = {{}}}));
  Refresh();
  poller_.emplace(kPollPause, [this](const std::stop_token&) { Refresh(); });
}

void Monitor::Poll() {
  std::array<int64_t, kMaxUnits> appended{};
  std::ranges::copy(appended_, appended.begin());
  const Steady::time_point asked = Steady::now();
  const auto state = std::make_shared<const StoreState>(database_.journal->Poll());
  const bool is_new_term = state->term() != term_;
  if (owes_grace_ || is_new_term) NotePrimary(*state);
  // Each sample is late by its way to the server, so the least is the best.
  clock_offsets_.push_back(Micros(state->now) - SteadyMicros(state->asked));
  if (clock_offsets_.size() > kClockSamples) clock_offsets_.pop_front();
  clock_offset_ = std::ranges::min(clock_offsets_);

  const std::lock_guard lock(mutex_);
  if (is_new_term) history_.clear();
  for (size_t unit = 0; unit < kMaxUnits; ++unit) {
    const int64_t unflushed = unit < state->units.size() ? state->units[unit].head.unflushed : 0;
    backlog_base_[unit] = unflushed - appended[unit];
  }
  history_.emplace_back(asked, state);
  while (history_.size() > 1 && history_[1].first < asked - kDropDelay) history_.pop_front();
  units_ = static_cast<int>(state->units.size());
  backlog_bound_ = BacklogBound(options_.max_backlog, state->flush_rate);
  up_ = true;
  health_.Judge(*state, Fullness() >= 1, Steady::now());
  polled_.notify_all();
}

void Monitor::NotePrimary(const StoreState& state) {
  spdlog::info("MySQL's primary is {}", state.primary);
  if (owes_grace_ || term_ != 0) {
    ++outages_;
    database_.deadlines->StartGrace(options_.outage_grace);
    spdlog::info("after the outage, older holds are not swept for {} s",
                 options_.outage_grace.count());
  }
  owes_grace_ = false;
  term_ = state.term();
  clock_offsets_.clear();
}

void Monitor::Refresh() {
  const std::lock_guard polling(poll_mutex_);
  try {
    Poll();
  } catch (const MysqlError& error) {
    if (up_.exchange(false)) ++outages_;
    owes_grace_ = true;
    health_.NoteOutage(error.what());
    polled_.notify_all();
  }
}

Time Monitor::Now() const { return FromMicros(SteadyMicros(Steady::now()) + clock_offset_); }

std::shared_ptr<const StoreState> Monitor::state() const {
  const std::lock_guard lock(mutex_);
  return history_.back().second;
}

int64_t Monitor::Droppable(int unit) const {
  const std::lock_guard lock(mutex_);
  const auto& units = history_.front().second->units;
  return unit < std::ssize(units) ? units[unit].head.checkpoint : 0;
}

double Monitor::FullnessOf(int unit) const {
  return static_cast<double>((appended_[unit] + backlog_base_[unit]) * units_) /
         static_cast<double>(backlog_bound_);
}

double Monitor::Fullness() const {
  double fullest = 0;
  for (int unit = 0; unit < units_; ++unit) fullest = std::max(fullest, FullnessOf(unit));
  return fullest;
}

bool Monitor::AwaitRoom(int unit, std::chrono::milliseconds patience) {
  if (FullnessOf(unit) < 1) return true;
  std::unique_lock lock(mutex_);
  const auto head = [&] {
    const std::vector<StoreState::Unit>& units = history_.back().second->units;
    return unit < std::ssize(units) ? units[unit].head : Head{};
  };
  // Busier daemons may take all the room that is made, so it is enough that the entries ahead of
  // this caller are flushed.
  const int64_t ahead = std::max(head().last.number, head().checkpoint + 1);
  const auto has_room = [&] { return FullnessOf(unit) < 1 || head().checkpoint >= ahead; };
  polled_.wait_for(lock, patience, [&] { return has_room() || !up_; });
  return has_room();
}

}  // namespace inventoryd
