// Brings the schema up to this release's.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

// Both throw SetupError if it is newer.
bool HasCurrentSchema(MysqlConnection& connection);
void Migrate(const MysqlSettings& settings, const Endpoint& endpoint);

}  // namespace inventoryd
