// Tells when something that was read may be told to a caller.
//
// A server shows a commit before it is on disk or on a replica, but its logs are sequential: once a
// later commit of our own has returned, all that we saw before is as safe as that one. Such a
// commit also shows that the server was still the primary, since a deposed one cannot commit.
// Where the daemon has nothing to write, a heartbeat stands in, one for all who wait.
#pragma once

#include "mysql/client/pool.h"
#include "mysql/primary/marks.h"
#include "util/periodic.h"

namespace inventoryd {

// A commit vouches for its server as the primary for this long, and a new term waits this out.
inline constexpr std::chrono::milliseconds kPrimaryLease(700);

// Thread-safe. Detach the pool before destroying it.
class Durability {
 public:
  explicit Durability(MysqlPool& pool);

  // `first` is where the term began.
  void Start(int64_t term, const Marks& first);
  // Until Start, every wait fails, so that owed() stays as it is.
  void Stop();
  Owed owed() const;
  void ForgiveOwed();

  // For a transaction that changed a row, and had read or written `marks`.
  void NoteCommit(int64_t term, Steady::time_point began, std::span<const Mark> marks);

  // Each of these returns once the marks, which were read in `term`, are durable, or throws
  // MysqlError.
  void AwaitDurable(int64_t term, std::span<const Mark> marks);
  // Also, no other server had taken a write when they were read.
  void AwaitCurrent(int64_t term, std::span<const Mark> marks);
  // The same for all that was read, whatever its marks.
  void AwaitHeartbeat(int64_t term);

  struct Pulse {
    Steady::time_point last_commit;  // When it began.
    Steady::duration waiting{};      // For the heartbeat under way.
    std::string fault;               // Why the server does not commit, or empty.
  };
  Pulse pulse() const;

 private:
  void Await(int64_t term, std::span<const Mark> marks, Steady::duration max_age);
  void AwaitNextBeat(std::unique_lock<std::mutex>& lock, int64_t term);
  Pulse PulseLocked() const;
  void BeatIfDue();
  void CommitBeat(std::chrono::seconds timeout);

  MysqlPool& pool_;
  const int slot_;
  MysqlPool::Lease connection_;

  mutable std::mutex mutex_;
  std::condition_variable beaten_;
  int64_t term_ = 0;  // Zero while stopped.
  int64_t starts_ = 0;
  Marks first_{};
  Marks durable_{};
  Owed owed_;
  Steady::time_point last_commit_;
  bool wanted_ = false;
  std::optional<Steady::time_point> beating_since_;
  std::chrono::seconds timeout_ = kStatementTimeout;
  std::string fault_;
  Periodic heart_;
};

}  // namespace inventoryd
