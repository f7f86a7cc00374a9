#include "workers/flusher.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kFlushPause(25);
constexpr std::chrono::seconds kTrimPause(1);

// A burst that comes faster than rows can be written gets the processors first: the backlog is
// there to absorb it. The flusher starts when the burst slows, lasts, or nears the bound.
constexpr double kBurstFlowsPerSecond = 50'000;
constexpr std::chrono::milliseconds kLongestBurst(600);
// In a steady stream, larger steps share more of their rows and of their fixed cost.
constexpr int64_t kStreamFlows = 200;
constexpr std::chrono::milliseconds kLongestGathering(200);
constexpr double kNearlyFull = 0.9;

}  // namespace

Flusher::Flusher(const Database& database, Monitor& monitor, Alerts& alerts)
    : database_(database),
      monitor_(monitor),
      alerts_(alerts),
      thread_(kFlushPause, [this](const std::stop_token& stop) { Run(stop); }),
      trimmer_(kTrimPause, [this](const std::stop_token&) { Trim(); }) {}

bool Flusher::IsDue() const {
  int64_t backlog = 0;
  std::chrono::microseconds delay{};
  const std::shared_ptr<const StoreState> state = monitor_.state();
  for (const StoreState::Unit& unit : state->units) {
    backlog += unit.head.unflushed;
    delay = std::max(delay, unit.flush_delay);
  }
  const auto comes_faster = [&](double per_second) {
    return static_cast<double>(backlog) > per_second * std::chrono::duration<double>(delay).count();
  };
  const bool holds_back = (comes_faster(kBurstFlowsPerSecond) && delay <= kLongestBurst) ||
                          (backlog > kStreamFlows && delay <= kLongestGathering);
  return monitor_.Fullness() >= kNearlyFull || (backlog > 0 && !holds_back);
}

void Flusher::Trim() {
  const std::shared_ptr<const StoreState> state = monitor_.state();
  try {
    for (int unit = 0; unit < std::ssize(state->units) && monitor_.mysql_up(); ++unit) {
      database_.journal->Trim(unit, state->units[unit].head.checkpoint);
    }
    alerts_.Clear("trim");
  } catch (const MysqlError& error) {
    alerts_.Raise("trim", std::string("the journal could not be trimmed: ") + error.what());
  }
}

void Flusher::Run(const std::stop_token& stop) {
  // Smaller steps than this are not worth repeating without a pause.
  constexpr int64_t kWorthwhile = 4'000;
  try {
    while (!stop.stop_requested() && monitor_.mysql_up()) {
      if (!IsDue()) return;
      const Flush::Done flushed = database_.flush->Some();
      alerts_.Clear("flush");
      for (const std::string& fault : flushed.faults) alerts_.Raise(fault, fault);
      if (flushed.weight > 0) monitor_.Refresh();
      if (flushed.weight < kWorthwhile) return;
    }
  } catch (const std::exception& error) {
    alerts_.Raise("flush", std::string("the flush failed and will be retried: ") + error.what());
  }
}

}  // namespace inventoryd
