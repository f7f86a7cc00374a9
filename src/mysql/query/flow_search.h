// Finding flows by SKU, warehouse or reference, in the order of their ids.
#pragma once

#include "mysql/query/flow_log.h"
#include "store/reports.h"

namespace inventoryd {

// The ids above `low` and up to `high`.
struct FlowRange {
  int64_t low = 0;
  int64_t high = 0;
  bool descending = false;

  bool empty() const { return low >= high; }
  // Leaves what comes after `flow_id`.
  void Pass(int64_t flow_id) {
    if (descending) {
      high = std::min(high, flow_id - 1);
    } else {
      low = std::max(low, flow_id);
    }
  }
  // A flow id that has just been passed.
  int64_t cursor() const { return descending ? high + 1 : low; }
};

// Visits the first `limit` flows that match, and takes from `range` what it has searched. Its work
// is bounded, so it may find fewer and leave some of the range.
void SearchFlows(FlowLog& log, const v1::ListFlowsRequest& filter, FlowRange& range, int limit,
                 absl::FunctionRef<void(v1::Flow&)> visit);

}  // namespace inventoryd
