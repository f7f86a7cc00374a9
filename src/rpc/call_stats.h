// Running totals of calls, for GetStatus and the metrics.
#pragma once

#include "engine/signals.h"
#include "inventory/v1/admin.pb.h"
#include "inventory/v1/refusal.pb.h"

namespace inventoryd {

// By Reason; 0 counts successes.
using ReasonCounts = std::array<std::atomic<int64_t>, v1::Reason_ARRAYSIZE>;

// Without the prefix; "OK" for 0.
std::string ReasonName(v1::Reason reason);

struct MethodStats {
  static constexpr auto kSeconds = std::to_array<double>(
      {0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10});

  ReasonCounts calls{};
  Histogram seconds{kSeconds};
};

// Thread-safe once the server has added its methods.
struct CallStats {
  std::map<std::string, MethodStats> methods;  // By short name.
  ReasonCounts batch_operations{};

  void AddTo(v1::Traffic& traffic) const;
};

}  // namespace inventoryd
