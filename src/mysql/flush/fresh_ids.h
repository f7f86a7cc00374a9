// The reservation ids that this daemon has lately committed to the tables, so that its id filter
// need not read them back.
#pragma once

#include <deque>
#include <mutex>

#include "store/tables.h"

namespace inventoryd {

// Thread-safe. It may forget: the tables have them all.
class FreshIds {
 public:
  // `ids` have the serials that follow `start`.
  void Keep(IdCursor start, std::vector<std::string> ids) {
    if (ids.empty()) return;
    const std::lock_guard lock(mutex_);
    if (runs_.size() == kMaxRuns) runs_.pop_front();
    runs_.push_back({start, std::move(ids)});
  }

  // Gives those that follow the cursor without a gap, and returns the cursor after them.
  IdCursor Take(IdCursor cursor, AddId add) {
    std::unique_lock lock(mutex_);
    const std::deque<Run> runs = std::exchange(runs_, {});
    lock.unlock();
    for (const Run& run : runs) {
      if (run.start.term != cursor.term || run.start.serial != cursor.serial) continue;
      for (const std::string& id : run.ids) add(id);
      cursor.serial += std::ssize(run.ids);
    }
    return cursor;
  }

 private:
  static constexpr size_t kMaxRuns = 16;

  struct Run {
    IdCursor start;
    std::vector<std::string> ids;
  };

  std::mutex mutex_;
  std::deque<Run> runs_;
};

}  // namespace inventoryd
