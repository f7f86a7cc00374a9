#include "engine/failover/health.h"

#include <absl/strings/str_join.h>

#include <format>

namespace inventoryd {
namespace {

// Longer than a stalled daemon can keep the flush lock, and than any step takes.
constexpr std::chrono::seconds kFlushStuckAfter(5);
constexpr std::chrono::seconds kCommitStuckAfter(2);
// A lost connection or a deadlock is over sooner than this.
constexpr std::chrono::seconds kFailingAfter(1);
// An unready daemon gets no calls that could show that it works again.
constexpr std::chrono::seconds kFailureMemory(10);

bool IsStuck(Steady::time_point flushed, Steady::time_point now) {
  return now - flushed > kFlushStuckAfter;
}

}  // namespace

// A new text is a new alert, and so is logged.
void Health::SetAlert(const std::string& topic, std::string& shown, const std::string& text) {
  if (shown != text) alerts_.Clear(topic);
  shown = text;
  if (!text.empty()) alerts_.Raise(topic, text, std::chrono::hours(1));
}

std::string Health::JudgeUnit(Unit& unit, const Head& head, bool backlog_full,
                              Steady::time_point now) {
  if (std::exchange(unit.checkpoint, head.checkpoint) != head.checkpoint || head.unflushed == 0) {
    unit.flushed = now;
  }
  if (unit.failing && now - unit.failing->last > kFailureMemory) {
    unit.failing.reset();
  } else if (unit.failing && unit.failing->last - unit.failing->since >= kFailingAfter) {
    return "writes fail: " + unit.failing->why;
  }
  if (!IsStuck(unit.flushed, now)) return "";
  return head.sealed    ? "writes fail: the fallback needs the flush, which is stuck"
         : backlog_full ? "writes fail: the flush is stuck and its backlog is full"
                        : "";
}

void Health::Judge(const StoreState& state, bool backlog_full, Steady::time_point now) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(term_, state.term()) != state.term()) units_ = {};
  std::string fault;
  bool stuck = false;
  for (size_t index = 0; index < state.units.size(); ++index) {
    std::string own = JudgeUnit(units_[index], state.units[index].head, backlog_full, now);
    if (fault.empty()) fault = std::move(own);
    stuck |= IsStuck(units_[index].flushed, now);
  }
  if (state.commit_wait > kCommitStuckAfter) fault = "writes wait: MySQL does not finish a commit";
  flush_stuck_ = stuck;
  SetAlert("writes", write_fault_, fault);
  SetAlert(
      "flush stuck", flush_fault_,
      stuck ? "the flush is stuck: look in MySQL for locks on our tables, or a full disk" : "");
  SetAlert("failover", hazards_, absl::StrJoin(state.hazards, "; "));
}

void Health::NoteOutage(const std::string& why) {
  const std::lock_guard lock(mutex_);
  units_ = {};
  SetAlert("writes", write_fault_, why);
  SetAlert("failover", hazards_, "");
}

void Health::NoteFailure(int unit, Steady::time_point began, bool writes, const std::string& why) {
  const std::lock_guard lock(mutex_);
  std::optional<Failing>& failing = units_[unit].failing;
  if (!writes && !failing) return;
  // Two mishaps with a quiet spell between them are no lasting failure.
  const bool goes_on = failing && (began - failing->last < kFailingAfter ||
                                   failing->last - failing->since >= kFailingAfter);
  failing = {goes_on ? failing->since : began, Steady::now(), why};
}

void Health::NoteWrite(int unit) {
  const std::lock_guard lock(mutex_);
  units_[unit].failing.reset();
}

std::string Health::write_fault() const {
  const std::lock_guard lock(mutex_);
  return write_fault_;
}

}  // namespace inventoryd
