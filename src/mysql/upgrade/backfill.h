// The part of the upgrade to format 3 that takes as long as the database is large. Each step is one
// transaction that also records its progress in upgrade_task.
#pragma once

#include "mysql/client/pool.h"

namespace inventoryd {

// Whoever changes the schema holds this named lock.
inline constexpr const char* kUpgradeLock =
    "CONCAT('inventoryd:', LEFT(SHA2(DATABASE(), 256), 32))";

// Makes inventory_log show the flows, wherever they are now. Runs `sql`.
void CreateLogView(Sql& sql);

class Backfill {
 public:
  // The connection must hold kUpgradeLock.
  Backfill(MysqlConnection& connection, bool while_serving)
      : sql_(connection), while_serving_(while_serving) {}

  // False once all is done.
  bool Step();

 private:
  struct Task {
    std::string name;
    int64_t position = 0;
    int64_t goal = 0;
  };

  // These return the task's new position, or nothing once it is done, and may leave a transaction
  // open.
  std::optional<int64_t> IndexOrders(const Task& task);
  std::optional<int64_t> MoveFlows(const Task& task);
  std::optional<int64_t> CleanUp();

  Sql sql_;
  const bool while_serving_;
  std::string last_sku_;
  Steady::time_point reported_;
};

// Lets one of the daemons do that while all serve. For one thread.
class BackgroundUpgrade {
 public:
  BackgroundUpgrade(MysqlPool& pool, std::atomic<bool>& upgrading)
      : pool_(pool), upgrading_(upgrading) {}

  // See Database::continue_upgrade.
  bool Step();

 private:
  struct Work {
    MysqlPool::Lease connection;
    Backfill backfill{*connection, /*while_serving=*/true};
  };

  MysqlPool& pool_;
  std::atomic<bool>& upgrading_;
  std::unique_ptr<Work> work_;
};

}  // namespace inventoryd
