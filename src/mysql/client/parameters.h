// Hands cells to a prepared statement.
#pragma once

#include <mysql.h>

#include "mysql/client/connection.h"

namespace inventoryd {

MYSQL_TIME CivilTime(Time time);

// It keeps its buffers from one statement to the next.
class Parameters {
 public:
  // `values` are those of `times` runs, and must live until the statement has run, as must this.
  // More than one run needs MysqlConnection::RepeatsStatements. False if the library refuses them.
  bool Bind(MYSQL_STMT* statement, std::span<const Cell* const> values, size_t times);

 private:
  std::vector<MYSQL_BIND> binds_;
  // Column after column.
  std::vector<int64_t> numbers_;
  std::vector<const void*> data_;
  std::vector<Row::Length> sizes_;
  std::vector<char> nulls_;
  std::vector<MYSQL_TIME> times_;
};

}  // namespace inventoryd
