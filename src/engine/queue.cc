#include "engine/queue.h"

#include <algorithm>
#include <thread>

namespace inventoryd {

void JobQueue::NoteFront() {
  oldest_ = jobs_.empty() ? Steady::time_point::max() : jobs_.front().arrived;
}

void JobQueue::Push(Job job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  if (jobs_.size() > 1) return;
  NoteFront();
  lock.unlock();
  filled_.notify_one();
}

void JobQueue::PushFront(Round round) {
  if (round.empty()) return;
  const std::lock_guard lock(mutex_);
  jobs_.insert(jobs_.begin(), std::make_move_iterator(round.begin()),
               std::make_move_iterator(round.end()));
  NoteFront();
  filled_.notify_one();
}

void JobQueue::Gather(std::unique_lock<std::mutex>& lock, int streams) {
  constexpr std::chrono::microseconds kStep(250);
  constexpr int kEnoughLines = 500;
  // The heavier the stream, the longer it is worth waiting.
  constexpr size_t kJobsPerStep = 8;
  const int max_steps =
      static_cast<int>(std::clamp<size_t>(last_taken_ * streams / kJobsPerStep, 2, 10));
  if (std::max(last_taken_, jobs_.size()) < stream_jobs_) return;
  size_t seen = 0;
  for (int steps = 0, lines = 0; steps < max_steps && jobs_.size() > seen; ++steps) {
    while (seen < jobs_.size() && lines < kEnoughLines) lines += jobs_[seen++].lines;
    if (lines >= kEnoughLines) return;
    lock.unlock();
    std::this_thread::sleep_for(kStep * std::min(streams, 8));
    lock.lock();
  }
}

std::optional<Round> JobQueue::Take(int max_lines, std::chrono::milliseconds patience,
                                    int streams) {
  std::unique_lock lock(mutex_);
  filled_.wait_for(lock, patience, [&] { return !jobs_.empty() || woken_ || closed_; });
  woken_ = false;
  if (closed_ && jobs_.empty()) return std::nullopt;
  if (streams > 0) Gather(lock, streams);
  Round round;
  // Bulky jobs take turns with the others, which would else wait for all of them in a row.
  const auto is_small = std::not_fn(&Job::IsBulky);
  const bool lets_pass = std::exchange(took_bulky_, false) && std::ranges::any_of(jobs_, is_small);
  if (lets_pass) std::ranges::stable_partition(jobs_, is_small);
  for (int lines = 0; !jobs_.empty() && lines < max_lines && !took_bulky_; jobs_.pop_front()) {
    if (jobs_.front().IsBulky() && lets_pass) break;
    took_bulky_ = jobs_.front().IsBulky();
    lines += jobs_.front().lines;
    round.push_back(std::move(jobs_.front()));
  }
  NoteFront();
  last_taken_ = round.size();
  return round;
}

void JobQueue::FailAll(std::string_view why) {
  std::deque<Job> failed;
  {
    const std::lock_guard lock(mutex_);
    failed.swap(jobs_);
    NoteFront();
  }
  for (const Job& job : failed) job.Fail(why);
}

Steady::duration JobQueue::Delay(Steady::time_point now) const {
  return now - std::min(now, oldest_.load());
}

void JobQueue::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  filled_.notify_one();
}

void JobQueue::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  filled_.notify_all();
}

}  // namespace inventoryd
