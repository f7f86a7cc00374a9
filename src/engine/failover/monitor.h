// Keeps the daemon's picture of MySQL: whether it serves, its clock, the heads and the backlog.
#pragma once

#include <deque>

#include "engine/failover/health.h"
#include "engine/signals.h"
#include "store/database.h"
#include "util/periodic.h"

namespace inventoryd {

// Thread-safe.
class Monitor {
 public:
  struct Options {
    int64_t max_backlog = 100'000;
    std::chrono::seconds outage_grace{30};
    bool starts_after_outage = false;
  };
  Monitor(const Database& database, Alerts& alerts, const Options& options);

  // Polls now.
  void Refresh();

  // Whether there is a primary that commits.
  bool mysql_up() const { return up_; }
  Health& health() { return health_; }
  int64_t outages() const { return outages_; }
  int units() const { return units_; }
  // MySQL's time, by at most a round trip too late and never too early.
  Time Now() const;
  // As last seen.
  std::shared_ptr<const StoreState> state() const;

  // A checkpoint old enough that every daemon's id filter has most likely passed it.
  int64_t Droppable(int unit) const;

  void NoteAppended(int unit, int64_t weight) { appended_[unit] += weight; }
  // The share of its bound that the fullest unit's backlog has reached.
  double Fullness() const;
  // False if the unit's backlog is still full after `patience`.
  bool AwaitRoom(int unit, std::chrono::milliseconds patience);

 private:
  void Poll();
  void NotePrimary(const StoreState& state);
  double FullnessOf(int unit) const;

  const Database& database_;
  const Options options_;

  Health health_;

  std::mutex poll_mutex_;
  std::deque<int64_t> clock_offsets_;
  bool owes_grace_;
  int64_t term_ = 0;

  std::atomic<bool> up_ = false;
  std::atomic<int64_t> outages_ = 0;
  std::atomic<int> units_ = 1;
  std::atomic<int64_t> backlog_bound_;
  std::atomic<int64_t> clock_offset_ = 0;
  // Backlog is `appended_` plus `backlog_base_`, so that it rises between polls too.
  std::array<std::atomic<int64_t>, kMaxUnits> appended_{};
  std::array<std::atomic<int64_t>, kMaxUnits> backlog_base_{};

  mutable std::mutex mutex_;
  std::condition_variable polled_;
  std::deque<std::pair<Steady::time_point, std::shared_ptr<const StoreState>>> history_;
  std::optional<Periodic> poller_;
};

}  // namespace inventoryd
