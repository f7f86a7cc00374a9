// Judges whether writes can be served and the flush moves, and keeps the alerts that say so.
#pragma once

#include "engine/signals.h"
#include "store/journal.h"

namespace inventoryd {

// Thread-safe.
class Health {
 public:
  explicit Health(Alerts& alerts) : alerts_(alerts) {}

  // After each poll, one of these.
  void Judge(const StoreState& state, bool backlog_full, Steady::time_point now);
  void NoteOutage(const std::string& why);

  // How a unit's rounds fare. A server can commit a heartbeat and still refuse these, as when its
  // disk is full.
  void NoteFailure(int unit, Steady::time_point began, bool writes, const std::string& why);
  void NoteWrite(int unit);

  // Empty while writes can be served.
  std::string write_fault() const;
  bool flush_stuck() const { return flush_stuck_; }

 private:
  struct Failing {
    Steady::time_point since;
    Steady::time_point last;
    std::string why;
  };
  struct Unit {
    std::optional<Failing> failing;
    int64_t checkpoint = -1;
    Steady::time_point flushed;  // When it last had no backlog, or its checkpoint moved.
  };

  std::string JudgeUnit(Unit& unit, const Head& head, bool backlog_full, Steady::time_point now);
  void SetAlert(const std::string& topic, std::string& shown, const std::string& text);

  Alerts& alerts_;
  mutable std::mutex mutex_;
  int64_t term_ = 0;
  std::array<Unit, kMaxUnits> units_;
  std::string write_fault_;
  std::string flush_fault_;
  std::string hazards_;
  std::atomic<bool> flush_stuck_ = false;
};

}  // namespace inventoryd
