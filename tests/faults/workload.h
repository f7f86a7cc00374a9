#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "faults/random.h"
#include "faults/testbed.h"

namespace inventoryd::test::faults {

// The first delivery. It creates every SKU in both warehouses.
Request OpeningStock();
Request KitDefinition(const std::string& id);
Request ReadAllStock();
// A count, goods set aside, a lot's new date or a new lot: writes that concern every unit at once.
Request SpanningWrite(Random& random, const std::string& id);

// Concurrent callers with too little stock between them. Each repeats a call on the other daemons
// until it has a definite answer.
class Workload {
 public:
  // It spreads `quota` operations over the usual length of a schedule, and then goes on slowly.
  // With `spanning_writes` false, no call takes several units off Redis.
  Workload(Testbed& bed, Random random, int64_t quota, bool spanning_writes);
  // Waits for the calls under way.
  ~Workload();

  int64_t answered() const { return answered_; }  // operations done or refused

 private:
  class Caller;

  Testbed& bed_;
  const int64_t quota_;
  const bool spanning_writes_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int64_t> answered_ = 0;
  std::mutex mutex_;
  std::deque<Request> errands_;      // for any caller to send, in a race with the order's owner
  std::vector<Request> old_writes_;  // to be repeated late
  std::vector<std::jthread> callers_;
};

}  // namespace inventoryd::test::faults
