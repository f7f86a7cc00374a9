// Reading the flow log, as a list and as a feed. See Reports.
#pragma once

#include "mysql/rows.h"

namespace inventoryd {

// The id of the last flow before `time`.
int64_t LastFlowBefore(Sql& sql, Time time);

std::string ListFlows(Sql& sql, const v1::ListFlowsRequest& filter, const Page& page,
                      v1::ListFlowsResponse& response);
FeedCursor SelectFeed(Sql& sql, const FeedStart& start, Repeated<v1::Flow>& flows);

}  // namespace inventoryd
