// What the lanes and the coordinator have noticed about buckets. A wrong hint can cost time, or
// pass over a preferred lot for a moment; it never decides a refusal. Thread-safe.
#pragma once

#include <functional>
#include <mutex>

#include "domain/tx/tx.h"

namespace inventoryd {

class BucketHints {
 public:
  // A level that is empty in every bucket: an order may pass over it without asking the others.
  void MarkEmpty(const Key& level);
  bool IsEmpty(const Key& level);

  // After a change to one unit. Returns whether a busy level is now running low there.
  bool NoteChange(const Tx& tx);
  std::vector<Key> TakeRunningLow();

 private:
  struct Activity {
    int64_t takes = 0;
    int64_t taken = 0;
    Steady::time_point reported;
  };
  void ForgetOld(Steady::time_point now);

  std::mutex mutex_;
  Steady::time_point window_start_;
  TextSet empty_;
  TextMap<Activity> activity_;
  std::vector<Key> running_low_;
};

}  // namespace inventoryd
