// The shorthand of the scenario tests.
//
//   A place:   "tea", "tea@east", "tea#L1" or "tea@east#L1"; "#L1/2030-01-31" adds an expiry date.
//   Lines:     "tea 2, cup@east 1"; "tea 3..10" has a minimum of 3.
//   A verdict: a reply equals "OK", "REPLAYED" or the reason of its refusal.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/client.h"

namespace inventoryd::test {

using Text = const std::string&;
using Tally = std::map<std::string, int>;
using Names = std::vector<std::string>;

template <typename Response>
std::string Verdict(const Reply<Response>& reply) {
  if constexpr (requires { reply.response.replayed(); }) {
    if (reply.ok() && reply.response.replayed()) return "REPLAYED";
  }
  return reply.Name();
}
std::string Verdict(const api::Result& result);

template <typename Response>
bool operator==(const Reply<Response>& reply, const char* verdict) {
  return Verdict(reply) == verdict;
}

template <typename Response>
void PrintTo(const Reply<Response>& reply, std::ostream* out) {
  *out << Verdict(reply) << " " << reply.refusal.message();
}

// Runs `task` on `count` threads that start together, and counts what they return.
Tally AtOnce(int count, const std::function<std::string(int)>& task);

// Runs `step` over and over on a few threads until Stop(), and counts what it returns. Each call
// gets a number of its own.
class Traffic {
 public:
  explicit Traffic(std::function<std::string(int)> step);
  ~Traffic();
  void AwaitSteps(int more) const;
  Tally Stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string Numbered(Text stem, int64_t number);
std::string Day(int days_from_today);                  // YYYY-MM-DD, in UTC
std::string TimeFromNow(std::chrono::seconds offset);  // a Timestamp in text format
std::string Moment();                                  // Instant(), likewise
double SecondsUntil(const google::protobuf::Timestamp& time);
testing::AssertionResult Mentions(Text text, Text part);

struct Spot {
  std::string sku;
  std::string warehouse;
  std::string lot;
  std::string lot_expiry;
};
Spot ParsePlace(Text place);
// Lines in Protobuf's text format.
std::string Lines(Text lines, Text figure = "quantity", Text usual_warehouse = "");
// "available/frozen/sold", then the others but `unshipped` by name unless they are 0.
std::string Show(const api::Quantities& quantities);
// As in "FROZEN: tea@main frozen=2 sold=1, set/cup@east#L1 frozen=1". It leaves `unshipped` out.
std::string Show(const api::Reservation& reservation);
// As in "IN_TRANSIT: tea#L1 5 received=2".
std::string Show(const api::Transfer& transfer);

}  // namespace inventoryd::test
