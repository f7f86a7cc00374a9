// The stored format that this release reads and writes. A later release records its own before it
// changes anything, and every write checks for that.
#pragma once

#include <format>

#include "mysql/client/connection.h"

namespace inventoryd {

inline constexpr int64_t kFormat = 3;
inline constexpr const char* kStoredFormat = "(SELECT MAX(version) FROM schema_migration)";

inline std::string DescribeFormat(int64_t stored) {
  return std::format(
      "the database has schema version {}, which is {} than this inventoryd's {}: {}", stored,
      stored > kFormat ? "newer" : "older", kFormat,
      stored > kFormat ? "run a later release" : "restart the daemon");
}

// Adds a statement that throws unless the format is this release's.
inline void RequireFormat(Sql& sql) {
  sql << "SELECT " << kStoredFormat << [](Row& row) {
    if (const int64_t stored = row.Int(); stored != kFormat)
      throw MysqlError(DescribeFormat(stored));
  };
}

}  // namespace inventoryd
