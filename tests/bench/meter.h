// The CPU time and memory of processes.
#pragma once

#include <sys/types.h>

#include <vector>

#include "bench/load.h"
#include "bench/report.h"

namespace inventoryd::bench {

using Pids = std::vector<pid_t>;

struct Processes {
  Pids daemons;
  Pids redis;
  Pids mysql;
};

// Of the largest process.
double ResidentMb(const Pids& pids);
double PeakMb(const Pids& pids);

struct Measurement {
  Figure Rate(const std::string& name, Target target = {}, const std::string& unit = "ops/s") const;
  Figure Latency(const std::string& name, double share, Target target = {}) const;

  Load load;
  Costs costs;
};

// Counts time and CPU from its construction.
class Meter {
 public:
  explicit Meter(Processes processes);

  // `load`, spread over all the time and CPU used so far.
  Measurement Read(Load load) const;

 private:
  Costs CpuMicroseconds() const;

  Processes processes_;
  Costs at_start_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace inventoryd::bench
