#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "faults/history.h"

namespace inventoryd::test::faults {

// The six promises of docs/guarantees.md in their order, and then that all records agree.
enum class Promise { kNoOversell, kNoLostWrite, kOnce, kTrueAnswers, kService, kAnyDaemon, kBooks };

struct Violation {
  Promise promise;
  std::string evidence;
};

struct Verdict {
  std::vector<Violation> violations;

  template <typename... Parts>
  void Broke(Promise promise, const Parts&... evidence) {
    violations.push_back({promise, Text(evidence...)});
  }
};

std::ostream& operator<<(std::ostream& out, const Violation& violation);

}  // namespace inventoryd::test::faults
