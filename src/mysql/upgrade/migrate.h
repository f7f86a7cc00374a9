// Brings the schema up to this release's. Every step can run again, so an upgrade that is killed
// goes on from where it was. See docs/operations.md.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

enum class UpgradeState {
  kNotServable,
  kServable,  // What is left is done in the background.
  kDone,
};

// Both throw SetupError if the schema is newer.
UpgradeState ReadUpgradeState(MysqlConnection& connection);
// Until the database is servable.
void Migrate(const MysqlSettings& settings, const Endpoint& endpoint);

}  // namespace inventoryd
