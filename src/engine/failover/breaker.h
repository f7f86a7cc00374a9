// Decides when Redis has answered for long enough to be used again. Not thread-safe.
#pragma once

#include <algorithm>
#include <optional>

#include "domain/types.h"

namespace inventoryd {

class Breaker {
 public:
  static constexpr std::chrono::seconds kFirstWait{1};
  // With the other daemons' veto, this still returns to Redis within 10 s.
  static constexpr std::chrono::seconds kLongestWait{6};
  // A failure this soon after a return is flapping, and doubles the wait.
  static constexpr std::chrono::seconds kProbation{30};

  void Fail(Steady::time_point now) {
    good_since_.reset();
    if (std::exchange(tripped_, true)) return;
    const bool flapping = recovered_ && now - *recovered_ < kProbation;
    wait_ = flapping ? std::min(2 * wait_, kLongestWait) : kFirstWait;
  }

  void Succeed(Steady::time_point now) {
    if (!good_since_) good_since_ = now;
    if (tripped_ && now - *good_since_ >= wait_) {
      tripped_ = false;
      recovered_ = now;
    }
  }

  bool tripped() const { return tripped_; }

 private:
  bool tripped_ = false;
  std::chrono::seconds wait_ = kFirstWait;
  std::optional<Steady::time_point> good_since_;
  std::optional<Steady::time_point> recovered_;
};

}  // namespace inventoryd
