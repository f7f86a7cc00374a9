// The parts that OpenMysql puts together.
#pragma once

#include "mysql/primary/follower.h"

namespace inventoryd {

// What they share. Thread-safe.
struct MysqlSite {
  explicit MysqlSite(const MysqlSettings& settings)
      : pool(settings), durability(pool), follower(settings, pool, durability) {}

  // Returns once all that this connection has read of the flushed tables is durable. Where a
  // conclusion is drawn from what they lack, they must also have been the primary's.
  enum class Need { kDurable, kCurrent };
  void SecureTables(Sql& sql, Need need);

  MysqlPool pool;
  Durability durability;
  Follower follower;
};

std::unique_ptr<Journal> MakeJournal(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Tables> MakeTables(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlSite> site);
std::unique_ptr<Audit> MakeAudit(std::shared_ptr<MysqlSite> site);

}  // namespace inventoryd
