// Runs operations against the stores, with every promise kept. See docs/internals.md.
#pragma once

#include "engine/lane.h"
#include "engine/stale_reader.h"
#include "engine/units/coordinator.h"

namespace inventoryd {

// Thread-safe. Every submitted call must be done before it is destroyed.
class Engine : private Dispatcher {
 public:
  struct Options {
    Monitor::Options monitor;
    size_t id_filter_bytes = 32 << 20;
  };
  Engine(LiveStoreFactory redis, Journal& journal, Tables& tables, const Options& options);
  ~Engine() override;

  // Returns once each unit is on Redis, or is known to be staying on MySQL for now.
  void AwaitFirstMode();

  // Never blocks.
  void Submit(Call& call);
  // How long the calls at the front of the queues have waited.
  Steady::duration QueueDelay(Steady::time_point now) const;

  // These block, and throw MysqlError.
  void SetUnits(int units);
  // Returns what was reported lost.
  std::vector<std::string> AcceptLoss();

  void AddUnitStatus(v1::GetStatusResponse& status);
  Monitor& monitor() { return monitor_; }
  StaleReader& stale_reader() { return stale_reader_; }
  Signals& signals() { return signals_; }

 private:
  void Route(Job job, int units) override;
  void ToLane(Round round) override;
  void ToCoordinator(Job job) override { coordinator_->queue().Push(std::move(job)); }
  void Rebalance() override { coordinator_->queue().Wake(); }
  Lane& LaneOf(int unit);
  void Maintain(const std::stop_token& stop);

  const LiveStoreFactory redis_;
  Journal& journal_;
  Tables& tables_;
  Signals signals_;
  Monitor monitor_;
  IdFilter ids_;
  BucketHints hints_;
  const EngineContext context_;
  StaleReader stale_reader_;

  std::mutex lanes_mutex_;
  std::array<std::unique_ptr<Lane>, kMaxUnits> lanes_;
  std::atomic<int> lane_count_ = 0;
  std::unique_ptr<Coordinator> coordinator_;
  std::optional<Periodic> maintenance_;
};

}  // namespace inventoryd
