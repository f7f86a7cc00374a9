// Runs operations against the stores, with every promise kept. See docs/internals.md.
#pragma once

#include "engine/stale_reader.h"
#include "engine/unit.h"
#include "engine/units/units.h"

namespace inventoryd {

// Thread-safe. Every submitted call must be done before it is destroyed.
class Engine : private Lanes {
 public:
  struct Options {
    Monitor::Options monitor;
    size_t id_filter_bytes = size_t{1} << 30;
  };
  Engine(LiveStoreFactory redis, const Database& database, const Options& options);
  ~Engine() override;

  // Returns once each unit is on Redis, or is known to be staying on MySQL for now.
  void AwaitFirstMode();

  // Never blocks.
  void Submit(Call& call);
  // How long the calls at the front of the queues have waited.
  Steady::duration QueueDelay(bool writes, Steady::time_point now) const;

  // These block, and throw MysqlError.
  void SetUnits(int units);
  // Rebuilds the SKUs' rows from `sums`: see SealedTx::Rebuild.
  void Repair(std::span<const SettleTermsRequest> skus, LevelSums sums, int64_t flow_id,
              std::string_view actor);
  // Runs the call on the locked tables of all units, in the transaction of `prepare` as far as it
  // fits.
  void RunSealed(Call& call, absl::FunctionRef<void(SealedTx&)> prepare);
  // Returns what was reported lost.
  std::vector<std::string> AcceptLoss();

  void AddUnitStatus(v1::GetStatusResponse& status);
  Monitor& monitor() { return monitor_; }
  StaleReader& stale_reader() { return stale_reader_; }
  Signals& signals() { return signals_; }

 private:
  JobQueue& QueueFor(const Job& job) override { return UnitAt(job.unit).QueueFor(job); }
  Unit& UnitAt(int number);
  void Maintain(const std::stop_token& stop);

  const LiveStoreFactory redis_;
  const Database& database_;
  Signals signals_;
  Monitor monitor_;
  IdFilter ids_;
  const EngineContext context_;
  StaleReader stale_reader_;

  std::mutex served_mutex_;
  std::array<std::unique_ptr<Unit>, kMaxUnits> served_;
  std::atomic<int> served_count_ = 0;
  Units units_;
  std::optional<Periodic> maintenance_;
};

}  // namespace inventoryd
