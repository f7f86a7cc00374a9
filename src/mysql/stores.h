// The parts that OpenMysql puts together.
#pragma once

#include "mysql/connection.h"

namespace inventoryd {

std::unique_ptr<Journal> MakeJournal(std::shared_ptr<MysqlPool> pool);
std::unique_ptr<Tables> MakeTables(std::shared_ptr<MysqlPool> pool);
std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlPool> pool);
std::unique_ptr<Audit> MakeAudit(std::shared_ptr<MysqlPool> pool);

}  // namespace inventoryd
