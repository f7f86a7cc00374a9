// The database's own history: its terms, and the commits that it is known to lack. See
// scripts/sql/003_terms.sql.
#pragma once

#include "mysql/client/connection.h"
#include "mysql/primary/marks.h"

namespace inventoryd {

// Running daemons have answered from commits that this database lacks.
struct LossError : MysqlError {
  using MysqlError::MysqlError;
};

struct Term {
  int64_t number = 0;
  Marks first{};
  std::string store_id;
};

// Returns the term of this server process and this copy of the tables, after beginning it if need
// be. Only a daemon that `followed` the term before keeps the units open and their Redis keys: to
// any other, this may be a copy whose original still uses them. It may sleep for about a second.
Term JoinTerm(MysqlConnection& connection, const std::string& server, int64_t followed);

// Leaves a report in the database if it lacks what is owed, and withdraws it if not. Throws
// LossError while any daemon's report is open. Returns whether the debt was written off.
bool CheckForLoss(MysqlConnection& connection, int64_t daemon, const Owed& owed);
// Returns the reports that were open.
std::vector<std::string> AcceptLosses(MysqlConnection& connection);

inline constexpr const char* kHasOpenLoss = "EXISTS (SELECT 1 FROM loss WHERE NOT accepted)";

}  // namespace inventoryd
