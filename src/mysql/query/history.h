// The flow log together with its archive, as one transaction sees them.
#pragma once

#include <map>

#include "mysql/query/flow_log.h"

namespace inventoryd {

class History {
 public:
  // Throws MysqlError while an upgrade is moving the flows.
  explicit History(Sql& sql);

  // Flows up to this one are in the archive, and the later ones in the log.
  int64_t archived_flow() const { return log_.archived_flow(); }

  // The id of the last flow before `time`. Throws StaleCursor unless all later flows are at hand.
  int64_t LastBefore(Time time);

  // `last_flow` is from a level's rows, which do not have it for flows before format 3.
  bool MayHaveMoved(int64_t last_flow, int64_t since) const {
    return std::max(last_flow, log_.last_plain_cursor()) > since;
  }

  // What those of the levels that have moved since that flow held then.
  std::map<Key, Amounts> LevelsAt(int64_t flow_id, LevelNumbers levels);

 private:
  Sql& sql_;
  FlowLog log_;
};

}  // namespace inventoryd
