// Calls, and the jobs that they are split into: one for each unit that a call touches.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>

#include "domain/operation.h"
#include "store/chain.h"

namespace inventoryd {

// The deadline of a call that has no earlier one.
inline constexpr std::chrono::seconds kLongestCall(90);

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
  int runs = 0;
  std::shared_ptr<Arena> spare_arena;

  std::span<Operation* const> rest() const { return std::span(operations).subspan(next); }
  bool done() const { return next == operations.size(); }
  bool Writes() const;
  // It may show thousands of levels.
  bool IsLargeRead() const;
  // One operation of many lines, as from a stock file.
  bool IsBulky() const { return lines >= 250 && rest().size() == 1 && !borrowed; }
  // For each run of its operations. After the first few, it frees what the run before made.
  Arena* ArenaForRun();
  // A job must end with exactly one of these.
  void Finish() const;
  void Fail(std::string_view why) const;
};
// The jobs that are planned, applied and committed together.
using Round = std::vector<Job>;

int LinesOf(const Round& round);

// Fails and removes the jobs that have waited for two thirds of their deadline.
void DropOverdue(Round& round);
// Once a plan holds: keeps its answers, and finishes and removes the jobs that have all theirs.
// Returns how many operations it answered.
size_t FinishPlanned(Round& round);
// After MySQL failed a round: fails and removes the jobs that have tried for long enough.
void GiveUpOrPause(Round& round, const MysqlError& error, bool mysql_up);

}  // namespace inventoryd
