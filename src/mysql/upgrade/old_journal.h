// Flushes the entries that daemons of an earlier format left in the journal.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

// Every unit must be sealed, and no daemon serving. Returns how many there were. Throws SetupError
// if one is damaged.
int64_t TakeOverJournal(MysqlConnection& connection);

}  // namespace inventoryd
