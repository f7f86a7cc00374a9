// A connection has one thread in the server, which would set the flusher's pace. So a large step
// writes its reservations on a second connection, and commits them just before the rest. If the
// rest then fails, they are newer than the checkpoint until the next step writes them again.
#pragma once

#include <future>

#include "mysql/rows.h"

namespace inventoryd {

// Destroying it without Commit rolls back.
class EarlyHolds {
 public:
  // Starts writing. `flushed` are the heads after the step. The changes must outlive this.
  EarlyHolds(MysqlPool& pool, std::span<const Change> changes, std::vector<Head> flushed);

  // These keep the connection that has the flush lock alive while they wait. Once written, the
  // rows are locked, and nobody can add a reservation.
  void AwaitWritten(MysqlConnection& lock_holder);
  // Throws if the flush lock was lost.
  void Commit(MysqlConnection& lock_holder);

 private:
  std::future<void> written_;
  std::future<void> ended_;
  std::promise<void> may_commit_;  // Last, so that it is broken before `ended_` waits.
};

}  // namespace inventoryd
