// A connection has one thread in the server, which would set the flusher's pace. So a large step
// writes its reservations on a second connection, and commits them just before the rest. If the
// rest then fails, they are newer than the checkpoint until the next step writes them again.
#pragma once

#include <future>

#include "mysql/client/pool.h"
#include "mysql/rows.h"

namespace inventoryd {

// Destroying it without Commit rolls back. If the second connection is not to be had, fails, or is
// left idle for 2 s, the step must write the reservations itself.
class EarlyHolds {
 public:
  // Starts writing. `flushed` are the heads after the step. The changes must outlive this.
  EarlyHolds(MysqlPool& pool, std::span<const Change> changes, std::vector<Head> flushed,
             MysqlConnection& lock_holder);

  // These return false if the second connection failed, and throw if the flush lock was lost.

  // From then on the rows are locked, and nobody can add a reservation.
  bool AwaitWritten() { return Await(written_); }
  bool Commit();

 private:
  // Keeps the lock holder's connection alive meanwhile.
  bool Await(const std::shared_future<void>& event);

  MysqlConnection& lock_holder_;
  MysqlPool::Lease connection_;
  std::shared_future<void> written_;  // Last, since destroying it waits for the writing.
};

}  // namespace inventoryd
