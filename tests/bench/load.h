// The load generator: one thread that keeps calls in flight and times them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/connection.h"

namespace inventoryd::bench {

// What to send, and what the answers mean.
class Traffic {
 public:
  virtual ~Traffic() = default;

  // Sets the path, request, tag and operations. False: nothing to send until more is answered.
  virtual bool Next(Call& call) = 0;
  // Throws if the answer cannot be right.
  virtual void Answered(const Call& call) = 0;
  // The outcome is unknown, and the call will not be repeated.
  virtual void Abandoned(const Call& call);
};

struct Endpoints {
  std::vector<int> ports;  // a connection to each entry; calls take turns
  std::string token;
};

struct Pace {
  int in_flight = 1;
  // Above 0, calls fall due by the clock (open loop), and latency counts from the due time.
  double calls_per_second = 0;
  Seconds duration = std::chrono::hours(24);
  std::chrono::milliseconds deadline{0};  // 0: none
  // Drops the calls that are refused for load or cannot be sent when due. Otherwise they wait.
  bool give_up = false;
  std::function<bool()> stop;  // asked at each turn of the loop
};

struct Load {
  double Rate() const { return static_cast<double>(operations) / elapsed.count(); }

  int64_t offered = 0;           // operations sent, repeats aside
  int64_t operations = 0;        // those answered, sold out or not, within any deadline
  int64_t refused_for_load = 0;  // calls that ended UNAVAILABLE or DEADLINE_EXCEEDED
  Seconds elapsed{};
  std::vector<double> latencies_ms;
};

// Sends until the traffic or the time runs out, then waits for the calls in flight.
Load Drive(const Endpoints& endpoints, Traffic& traffic, const Pace& pace);

double Milliseconds(Seconds time);
// The value that `share` of the others do not exceed. Throws if there are none.
double Quantile(std::vector<double> values, double share);

}  // namespace inventoryd::bench
