// Finishes an upgrade while the daemon serves, and leaves MySQL half of the time for that.
#pragma once

#include <spdlog/spdlog.h>

#include "store/database.h"
#include "util/periodic.h"

namespace inventoryd {

class Upgrader {
 public:
  explicit Upgrader(const Database& database)
      : database_(database), thread_(kPause, [this](const std::stop_token& stop) { Run(stop); }) {}

 private:
  static constexpr std::chrono::seconds kPause{1};
  static constexpr std::chrono::milliseconds kLongestRest{500};
  static constexpr std::chrono::seconds kPauseAfterFailure{10};

  void Run(const std::stop_token& stop) {
    try {
      for (Steady::time_point began = Steady::now();
           began >= next_try_ && !stop.stop_requested() && database_.continue_upgrade();
           began = Steady::now()) {
        std::this_thread::sleep_for(
            std::min<Steady::duration>(Steady::now() - began, kLongestRest));
      }
    } catch (const std::runtime_error& error) {
      spdlog::warn("upgrade: a step failed, and will be tried again: {}", error.what());
      next_try_ = Steady::now() + kPauseAfterFailure;
    }
  }

  const Database& database_;
  Steady::time_point next_try_;
  Periodic thread_;
};

}  // namespace inventoryd
