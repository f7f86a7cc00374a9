#include "engine/call.h"

#include <algorithm>
#include <thread>

namespace inventoryd {

BlockingCall::BlockingCall(std::vector<Operation> all) : operations_(std::move(all)) {
  operations = operations_;
  arena = &arena_;
  deadline = Steady::now() + kLongestCall;
}

void BlockingCall::OnDone() {
  const std::lock_guard lock(mutex_);
  done_ = true;
  finished_.notify_one();
}

bool BlockingCall::Wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return done_; });
  return std::ranges::none_of(operations, [](const Operation& it) { return it.outcome.refusal; });
}

Arena* Job::ArenaForRun() {
  // A cold SKU takes this many, and most calls take one.
  constexpr int kRunsOnCallArena = 3;
  if (++runs <= kRunsOnCallArena) return call->arena;
  spare_arena = std::make_shared<Arena>();
  return spare_arena.get();
}

bool Job::Writes() const {
  return !std::ranges::all_of(rest(), [](const Operation* it) { return it->IsRead(); });
}

bool Job::IsLargeRead() const {
  constexpr int kFewSkusWithLevels = 4;
  constexpr int kFewLines = 200;
  const auto* stock = rest()[0]->request.As<const v1::GetStockRequest>();
  if (stock == nullptr) return false;
  const bool all_levels = !stock->totals_only() && stock->warehouses().empty();
  return all_levels ? lines > kFewSkusWithLevels
                    : lines * std::max(stock->warehouses_size(), 1) > kFewLines;
}

void Job::Finish() const {
  if (--call->open_jobs == 0) call->OnDone();
}

void Job::Fail(std::string_view why) const {
  v1::Refusal* refusal = MakeRefusal(call->arena, v1::REASON_UNAVAILABLE, std::string(why));
  for (Operation* operation : rest()) operation->outcome = refusal;
  Finish();
}

int LinesOf(const Round& round) {
  int lines = 0;
  for (const Job& job : round) lines += job.lines;
  return lines;
}

void DropOverdue(Round& round) {
  std::erase_if(round, [now = Steady::now()](const Job& job) {
    // Under overload, calls would otherwise all run at the last moment and be answered too late.
    if (now - job.arrived < (job.call->deadline - job.arrived) / 3 * 2) return false;
    job.Fail("the daemon is overloaded: the call waited for most of its deadline");
    return true;
  });
}

size_t FinishPlanned(Round& round) {
  size_t answered = 0;
  std::erase_if(round, [&](Job& job) {
    if (job.planned == job.next) return false;
    answered += job.planned - job.next;
    job.next = job.planned;
    job.borrow_attempts = 0;
    if (job.spare_arena)
      Arena::Create<std::shared_ptr<Arena>>(job.call->arena, std::move(job.spare_arena));
    if (job.done()) job.Finish();
    return job.done();
  });
  return answered;
}

void GiveUpOrPause(Round& round, const MysqlError& error, bool mysql_up) {
  constexpr std::chrono::seconds kMysqlPatience(3);
  constexpr std::chrono::milliseconds kRetryPause(20);
  const Steady::time_point now = Steady::now();
  std::erase_if(round, [&](Job& job) {
    if (!job.failing_since) job.failing_since = now;
    if (mysql_up && now - *job.failing_since < kMysqlPatience) return false;
    job.Fail(error.what());
    return true;
  });
  if (!round.empty()) std::this_thread::sleep_for(kRetryPause);
}

}  // namespace inventoryd
