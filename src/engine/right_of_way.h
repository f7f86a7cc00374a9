// How a flood of writes gives way to a unit's small reads.
//
// A read waits for the script ahead of it, so while reads keep coming, writes go in smaller rounds.
// Where no processor is free, it also waits out a time slice at each of its steps. So if more than
// a few reads are slow, each full round of writes is followed by a rest, just long enough to end
// that.
#pragma once

#include <algorithm>
#include <atomic>

#include "domain/types.h"

namespace inventoryd {

// Thread-safe. An update that is lost in a race does no harm.
class RightOfWay {
 public:
  static constexpr int kRoundLines = 125;  // A longer Batch is served in parts.

  // From its arrival until it needed only a commit, which resting would not hasten.
  void NoteRead(Steady::duration waited) {
    last_read_ = Steady::now();
    share_ = std::clamp(share_ + (waited > kSlowRead ? kRise : -kFall), 0.0, kLargestShare);
  }

  bool reads_keep_coming() const { return Steady::now() - kReadsKeepComing < last_read_.load(); }

  void NoteWrites(int lines, Steady::duration worked) {
    if (lines < kRoundLines || !reads_keep_coming()) return;
    const auto rest = std::chrono::duration_cast<Steady::duration>(worked * share_.load());
    rest_until_ = Steady::now() + std::min<Steady::duration>(rest, kLongestRest);
  }

  Steady::time_point rest_until() const { return rest_until_; }

 private:
  static constexpr std::chrono::milliseconds kReadsKeepComing{20};
  static constexpr std::chrono::milliseconds kSlowRead{5};
  static constexpr std::chrono::milliseconds kLongestRest{10};
  // They balance where one round of reads in 200 is slow.
  static constexpr double kRise = 0.4;
  static constexpr double kFall = 0.002;
  static constexpr double kLargestShare = 2;

  std::atomic<Steady::time_point> last_read_;
  std::atomic<Steady::time_point> rest_until_;
  std::atomic<double> share_ = 0;  // A rest, as a share of the work before it.
};

}  // namespace inventoryd
