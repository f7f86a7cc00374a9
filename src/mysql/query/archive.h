// Shrinking the log's past: to a checkpoint of sums for reconciliation, and to an archive.
#pragma once

#include "mysql/site.h"

namespace inventoryd {

// Each is a bounded step. The first returns false once the checkpoint is up to date.
bool AdvanceCheckpoint(MysqlSite& site);
v1::ArchiveResponse ArchiveStep(MysqlSite& site, Time before);

}  // namespace inventoryd
