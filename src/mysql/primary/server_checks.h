// Whether a server's version and settings let it keep the promises. It needs no privilege.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

// Throws SetupError if they do not.
v1::Replication CheckServer(MysqlConnection& connection, bool allow_lossy);

// Reads a column selected as @@read_only, which later MariaDBs give as a word.
inline bool IsWritable(Row& row) {
  const std::string_view read_only = row.Text();
  return read_only == "0" || read_only == "OFF";
}

}  // namespace inventoryd
