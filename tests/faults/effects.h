// Matches the flow log with the calls: every flow needs a cause, and every acknowledged write needs
// its flows, once.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "faults/history.h"
#include "faults/verdict.h"

namespace inventoryd::test::faults {

// How far a daemon's estimate of MySQL's clock may be off.
inline constexpr Time kClockError = std::chrono::milliseconds(250);

// The flows by which a write keeps the books true to the shelf, by their kind: write_off, put_back
// and found.
using Corrections = std::map<std::string, Stock>;

// What one write, or the expiry of one hold, did to the stock.
struct Effect {
  const Request* request = nullptr;  // null for an expiry
  std::string reference;
  Stock delta;
  size_t position = 0;  // of its first flow
  // It took effect at some moment between these.
  Time earliest{};
  Time latest = kNever;
  Stock moved;  // `delta` without the corrections
  Corrections corrections;
};

std::ostream& operator<<(std::ostream& out, const Effect& effect);

// All attempts at one write.
struct Write {
  const Request* request = nullptr;
  std::vector<const Call*> calls;
  Time earliest = kNever;      // never, if each attempt was refused
  Time acknowledged = kNever;  // for the first time
};

using WriteKey = std::tuple<std::string, Kind, std::string>;
inline WriteKey KeyOf(const Request& request) {
  return {request.reference, request.kind, request.request_id};
}

// Points into the history that it was made from.
struct Ledger {
  std::map<WriteKey, Write> writes;
  std::vector<Effect> effects;  // in the order of the flow log
};

// Relies on one habit of the workload: a step is sent only when earlier steps of its kind on the
// same reservation or transfer have had a definite answer.
Ledger MatchFlows(const History& history, Verdict& verdict);

}  // namespace inventoryd::test::faults
