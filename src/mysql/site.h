// What the parts of a Database on MySQL share.
#pragma once

#include "mysql/flush/fresh_ids.h"
#include "mysql/primary/follower.h"
#include "mysql/rows/known_rows.h"
#include "mysql/upgrade/old_skus.h"
#include "store/database.h"

namespace inventoryd {

// Lets a daemon's threads queue for the flush lock in order, on one connection between them. If the
// daemon stalls, it then holds up the others once, not once for each thread.
class Turnstile {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [this, ticket = issued_++] { return ticket == serving_; });
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++serving_;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t issued_ = 0;
  uint64_t serving_ = 0;
};

// Thread-safe.
struct MysqlSite {
  explicit MysqlSite(const MysqlSettings& settings)
      : flush_connections(settings.flush_connections),
        pool(settings),
        durability(pool),
        follower(settings, pool, durability),
        old_skus(pool, follower.upgrading()) {}

  // Returns once all that this connection has read of the flushed tables is durable. Where a
  // conclusion is drawn from what they lack, they must also have been the primary's.
  enum class Need { kDurable, kCurrent };
  void SecureTables(Sql& sql, Need need);

  const int flush_connections;
  MysqlPool pool;
  Durability durability;
  Follower follower;
  OldSkus old_skus;
  FreshIds fresh_ids;

  // The rest of it is for whoever has passed the turnstile.
  struct Writing {
    Turnstile turnstile;
    KnownRows rows;
    std::optional<int64_t> rows_as_of;  // The `writer` of flush_state for which they hold.
    int64_t step_weight = INT64_MAX;
    bool step_failed = false;
  } writing;
};

std::unique_ptr<Journal> MakeJournal(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Tables> MakeTables(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Flush> MakeFlush(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Deadlines> MakeDeadlines(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Audit> MakeAudit(std::shared_ptr<MysqlSite> site);

}  // namespace inventoryd
