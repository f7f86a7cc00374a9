// Where jobs wait, and gather into rounds.
#pragma once

#include <deque>
#include <optional>

#include "engine/call.h"

namespace inventoryd {

// Thread-safe. The server's gate bounds what it holds.
class JobQueue {
 public:
  // From `stream_jobs` in a round on, they are a stream: see Take.
  explicit JobQueue(size_t stream_jobs = 4) : stream_jobs_(stream_jobs) {}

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

  const size_t stream_jobs_;
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Job> jobs_;
  std::atomic<Steady::time_point> oldest_ = Steady::time_point::max();
  size_t last_taken_ = 0;
  bool took_bulky_ = false;
  bool woken_ = false;
  bool closed_ = false;
};

}  // namespace inventoryd
