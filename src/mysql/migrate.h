// Brings the schema up to this release's.
#pragma once

#include "mysql/connection.h"

namespace inventoryd {

// Writes nothing if `connection` shows that it is up to date. Throws SetupError if it is newer.
void Migrate(const MysqlSettings& settings, const Endpoint& endpoint, MysqlConnection& connection);

}  // namespace inventoryd
