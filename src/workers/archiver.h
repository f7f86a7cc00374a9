// Archives the flows that have grown old, and leaves MySQL half of the time for the rest.
#pragma once

#include <spdlog/spdlog.h>

#include "engine/failover/monitor.h"
#include "store/database.h"
#include "util/periodic.h"

namespace inventoryd {

class Archiver {
 public:
  // With an `age` of zero it does nothing.
  Archiver(const Database& database, const Monitor& monitor, std::chrono::days age)
      : database_(database), monitor_(monitor), age_(age) {
    if (age.count() > 0) thread_.emplace(kPause, [this](const std::stop_token& it) { Run(it); });
  }

 private:
  static constexpr std::chrono::seconds kPause{1};
  static constexpr std::chrono::minutes kInterval{10};
  static constexpr std::chrono::milliseconds kLongestRest{500};

  void Run(const std::stop_token& stop) {
    if (Steady::now() < next_run_ || !monitor_.mysql_up()) return;
    next_run_ = Steady::now() + kInterval;
    const Time before = monitor_.Now() - age_;
    int64_t flows = 0;
    try {
      while (!stop.stop_requested()) {
        const Steady::time_point began = Steady::now();
        const v1::ArchiveResponse step = database_.archive(before);
        flows += step.flows();
        if (step.done()) break;
        std::this_thread::sleep_for(
            std::min<Steady::duration>(Steady::now() - began, kLongestRest));
      }
    } catch (const std::runtime_error& error) {
      spdlog::warn("archive: a step failed, and will be tried again: {}", error.what());
    }
    if (flows > 0) spdlog::info("archive: moved {} flows", flows);
  }

  const Database& database_;
  const Monitor& monitor_;
  const std::chrono::days age_;
  Steady::time_point next_run_;
  std::optional<Periodic> thread_;
};

}  // namespace inventoryd
