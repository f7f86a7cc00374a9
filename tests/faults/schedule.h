#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "faults/fault.h"

namespace inventoryd::test::faults {

struct SuiteOptions {
  uint64_t seed = 1;
  bool cluster = false;
  bool group = false;
  bool one_address = false;  // in every schedule, and not just some
  int units = 1;
  std::vector<std::string> faults;  // those that schedules begin with; empty: all
  bool mixed = false;               // also in the first round through the faults
  int64_t operations = 5500;        // the least in one schedule
  bool keep = false;                // also the history and logs of a schedule that passed
  std::filesystem::path folder;
};

// The faults that the options allow, in the order in which schedules take them.
std::vector<Fault> Catalogue(const SuiteOptions& options);
// Those that schedules begin with by default.
std::vector<Fault> Leads(const SuiteOptions& options);

// A small redo log keeps recovery after a kill short.
inline const MysqlOptions kSuiteMysql{.buffer_pool_mb = 32, .redo_log_mb = 16, .faulty_disk = true};

struct ScheduleResult {
  struct Strike {
    std::string fault;
    bool struck = false;
    bool on_redis = false;  // every unit was, when the fault began
  };
  std::vector<Strike> strikes;
  int64_t done = 0;
  int64_t refused = 0;
  int64_t unknown = 0;
  bool flushed_in_parallel = false;  // a flush step was large enough for a second connection
  std::vector<std::string> failures;
  std::filesystem::path kept;  // empty if nothing was
};

// Schedule `number` begins with the next fault in turn. The first round has each fault alone; later
// ones mix others in. The seed fixes the faults and the callers' choices, but not the timing.
// After a failure, `usual` may be left dead or paused.
ScheduleResult RunSchedule(const SuiteOptions& options, int number, ReplicaSet& usual);

// Prints how long callers wait under each kind of fault.
void MeasurePauses(std::ostream& out);
// Prints how soon after a promotion every daemon takes writes.
void MeasureFailovers(bool group, std::ostream& out);

}  // namespace inventoryd::test::faults
