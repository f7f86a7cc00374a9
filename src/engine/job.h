// Calls, and the jobs that they are split into: one for each unit that a call touches.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "domain/operation.h"

namespace inventoryd {

// It must stay in place until OnDone, which comes once, on any thread, when every operation has its
// outcome.
class Call {
 public:
  virtual ~Call() = default;
  virtual void OnDone() = 0;

  std::span<Operation> operations;
  Arena* arena = nullptr;
  std::string_view actor;
  Steady::time_point deadline = Steady::time_point::max();
  std::atomic<int> open_jobs = 0;
};

// For the daemon's own threads.
class BlockingCall : public Call {
 public:
  explicit BlockingCall(std::vector<Operation> all);
  void OnDone() override;
  // Returns false if any operation was refused.
  bool Wait();

 private:
  std::vector<Operation> operations_;
  Arena arena_;
  std::mutex mutex_;
  std::condition_variable finished_;
  bool done_ = false;
};

struct Job {
  Call* call = nullptr;
  absl::InlinedVector<Operation*, 1> operations;  // In the caller's order.
  int unit = 0;
  int units = 1;  // The layout that `unit` was chosen in.
  int lines = 0;
  Steady::time_point arrived;
  size_t next = 0;  // Those before it have their answers.

  // Results of the latest plan.
  size_t planned = 0;  // Where `next` moves once that plan is committed.
  enum class Obstacle { kNone, kShortBucket, kAllUnits } obstacle = Obstacle::kNone;

  bool borrowed = false;  // Its bucket was just filled for it.
  int borrow_attempts = 0;
  std::optional<Steady::time_point> failing_since;

  std::span<Operation* const> rest() const { return std::span(operations).subspan(next); }
  bool done() const { return next == operations.size(); }
  // A job must end with exactly one of these.
  void Finish() const;
  void Fail(std::string_view why) const;
};
using Round = std::vector<Job>;

int LinesOf(const Round& round);

// Fails and removes the jobs that have waited for two thirds of their deadline.
void DropOverdue(Round& round);

// Thread-safe.
class JobQueue {
 public:
  void Push(Job job);
  // Ahead of the others, and together.
  void PushFront(Round round);
  // Waits for a job, then takes those that have gathered. Empty after `patience`; nullopt once the
  // queue is closed and empty.
  // While calls stream in, it waits a moment for more: small rounds would spend the processors on
  // commits. A lone call never waits. The stream is shared among `streams` queues; 0 never waits.
  std::optional<Round> Take(int max_lines, std::chrono::milliseconds patience, int streams = 0);
  void FailAll(std::string_view why);
  // How long the first job has waited.
  Steady::duration Delay(Steady::time_point now) const;
  void Wake();
  void Close();

 private:
  void NoteFront();
  void Gather(std::unique_lock<std::mutex>& lock, int streams);

  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Job> jobs_;
  std::atomic<Steady::time_point> oldest_ = Steady::time_point::max();
  size_t last_taken_ = 0;
  bool woken_ = false;
  bool closed_ = false;
};

// Where a job goes when its present holder cannot finish it.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;
  // Splits what is left of it for a layout of `units`.
  virtual void Route(Job job, int units) = 0;
  // They must all be for one unit.
  virtual void ToLane(Round round) = 0;
  virtual void ToCoordinator(Job job) = 0;
  // A busy bucket is running low.
  virtual void Rebalance() = 0;
};

}  // namespace inventoryd
