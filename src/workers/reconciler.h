// Checks Redis, the tables, the flow log and the open holds against each other while calls go on.
// The tables are read in one snapshot, and Redis is compared as of the very entry that it had
// reached, so traffic raises no false alarm.
#pragma once

#include "engine/engine.h"
#include "store/audit.h"

namespace inventoryd {

// Thread-safe; runs take turns.
class Reconciler {
 public:
  struct Options {
    std::chrono::seconds interval{600};  // Zero: no scheduled runs.
    int64_t alert_threshold = 0;
  };
  Reconciler(Engine& engine, LiveStoreFactory redis, const Database& database,
             const Options& options);

  // Sums every flow. Throws MysqlError, also when `cancelled` turns true.
  void Run(const v1::ReconcileRequest& request, std::string_view actor, const Cancelled& cancelled,
           v1::ReconcileResponse& response);

 private:
  class Pass;
  void RunScheduled(const std::stop_token& stop);
  void UpdateAlert();

  Engine& engine_;
  const LiveStoreFactory redis_;
  const Database& database_;
  Audit& audit_;
  const Options options_;
  std::mutex running_;
  Periodic thread_;
};

}  // namespace inventoryd
