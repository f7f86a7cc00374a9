// A connection has one thread in the server, which would set the flusher's pace. So a large step
// writes shares of its new rows on connections of their own, and commits those just before the
// rest. They lie beyond the ends in flush_state until that commits too; if it never does, whoever
// takes the flush lock next removes them.
#pragma once

#include <future>

#include "mysql/client/pool.h"

namespace inventoryd {

// Destroying it without Commit rolls back.
class SideWriter {
 public:
  using Work = std::function<void(Sql&)>;

  // Starts writing. What `work` refers to must outlive this.
  SideWriter(MysqlPool& pool, Work work, MysqlConnection& lock_holder);

  // These return false if no connection was free, or it failed or was left idle for 2 s: the lock
  // holder must then do the work itself. They throw if the flush lock was lost.
  bool AwaitWritten() { return Await(written_); }
  // Starts the commit. Comes after AwaitWritten of all the step's side writers.
  void StartCommit();
  bool AwaitCommitted() { return Await(committed_); }

  const Work& work() const { return work_; }

 private:
  // Keeps the lock holder's connection alive meanwhile.
  bool Await(const std::shared_future<void>& event);

  const Work work_;
  MysqlConnection& lock_holder_;
  MysqlPool::Lease connection_;
  // Last, since destroying them waits for their threads.
  std::shared_future<void> written_;
  std::shared_future<void> committed_;
};

}  // namespace inventoryd
