#include "rpc/call_stats.h"

namespace inventoryd {

std::string ReasonName(v1::Reason reason) {
  if (reason == v1::REASON_UNSPECIFIED) return "OK";
  return std::string(v1::Reason_Name(reason)).substr(std::string_view("REASON_").size());
}

void CallStats::AddTo(v1::Traffic& traffic) const {
  const auto add_operations = [&](int reason, int64_t count) {
    traffic.set_operations(traffic.operations() + count);
    if (reason == v1::REASON_UNAVAILABLE) {
      traffic.set_unavailable(traffic.unavailable() + count);
    } else if (reason != 0) {
      traffic.set_refusals(traffic.refusals() + count);
    }
  };
  for (const auto& [name, method] : methods) {
    // So that watching the traffic does not add to it.
    if (name == "GetStatus" || name == "Check") continue;
    for (int reason = 0; reason < v1::Reason_ARRAYSIZE; ++reason) {
      traffic.set_calls(traffic.calls() + method.calls[reason]);
      if (name != "Batch" || reason != 0) add_operations(reason, method.calls[reason]);
    }
    for (int bucket = 0; bucket < std::ssize(method.seconds); ++bucket) {
      if (bucket == traffic.latency_size()) traffic.add_latency();
      v1::LatencyBucket& sum = *traffic.mutable_latency(bucket);
      sum.set_up_to_seconds(method.seconds.bound(bucket));
      sum.set_calls(sum.calls() + method.seconds.count(bucket));
    }
  }
  for (int reason = 0; reason < v1::Reason_ARRAYSIZE; ++reason) {
    add_operations(reason, batch_operations[reason]);
  }
}

}  // namespace inventoryd
