// All that the daemon keeps in MySQL.
#pragma once

#include "store/audit.h"
#include "store/deadlines.h"
#include "store/journal.h"
#include "store/reports.h"
#include "store/tables.h"

namespace inventoryd {

struct Database {
  StoreId store_id;
  std::unique_ptr<Journal> journal;
  std::unique_ptr<Tables> tables;
  std::unique_ptr<Flush> flush;
  std::unique_ptr<Deadlines> deadlines;
  std::unique_ptr<Reports> reports;
  std::unique_ptr<Audit> audit;
  // These two do a bounded step, and throw MysqlError.
  std::function<v1::ArchiveResponse(Time before)> archive;
  // Of what an upgrade leaves to be done while serving. False if there is nothing to do now.
  std::function<bool()> continue_upgrade;
};

}  // namespace inventoryd
