#include "engine/units/bucket_hints.h"

namespace inventoryd {
namespace {

constexpr std::chrono::seconds kHintWindow(1);
constexpr std::chrono::milliseconds kReportPause(20);
// A level with fewer takes than this in a window borrows when it must, and is otherwise left alone.
constexpr int64_t kBusyTakes = 32;

}  // namespace

void BucketHints::ForgetOld(Steady::time_point now) {
  if (now - window_start_ < kHintWindow) return;
  window_start_ = now;
  empty_.clear();
  activity_.clear();
}

void BucketHints::MarkEmpty(const Key& level) {
  const std::lock_guard lock(mutex_);
  ForgetOld(Steady::now());
  empty_.insert(level);
}

bool BucketHints::IsEmpty(const Key& level) {
  const std::lock_guard lock(mutex_);
  ForgetOld(Steady::now());
  return empty_.contains(level);
}

bool BucketHints::NoteChange(const Tx& tx) {
  const Steady::time_point now = Steady::now();
  const std::lock_guard lock(mutex_);
  ForgetOld(now);
  for (const CounterUse& use : tx.counters()) {
    if (use.delta[kGains] > 0 || use.delta[kFree] > 0) empty_.erase(use.key);
    if (use.takes == 0 || KindOf(use.key) != KeyKind::kLevel || tx.scope().units == 1) continue;
    Activity& activity = activity_[use.key];
    activity.takes += use.takes;
    activity.taken -= use.delta[kFree] - use.delta[kMoved];
    const int64_t left = use.seen.value[kFree] + use.delta[kFree];
    if (activity.takes >= kBusyTakes && left < activity.taken / tx.scope().units &&
        now - activity.reported > kReportPause) {
      activity.reported = now;
      running_low_.push_back(use.key);
    }
  }
  return !running_low_.empty();
}

std::vector<Key> BucketHints::TakeRunningLow() {
  const std::lock_guard lock(mutex_);
  return std::exchange(running_low_, {});
}

}  // namespace inventoryd
