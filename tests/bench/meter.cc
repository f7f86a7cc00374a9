#include "bench/meter.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <stdexcept>

namespace inventoryd::bench {
namespace {

[[noreturn]] void ThrowEnded(pid_t pid) {
  throw std::runtime_error("process " + std::to_string(pid) + " has ended");
}

double LargestMb(const Pids& pids, const std::string& field) {
  double largest = 0;
  for (const pid_t pid : pids) {
    const std::string status = test::ReadFile("/proc/" + std::to_string(pid) + "/status");
    const size_t position = status.find(field);
    if (position == std::string::npos) ThrowEnded(pid);
    largest = std::max(largest, std::stod(status.substr(position + field.size())) / 1024);
  }
  return largest;
}

double CpuOf(const Pids& pids) {
  double microseconds = 0;
  for (const pid_t pid : pids) {
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) ThrowEnded(pid);
    microseconds +=
        static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
  }
  return microseconds;
}

}  // namespace

double ResidentMb(const Pids& pids) { return LargestMb(pids, "VmRSS:"); }
double PeakMb(const Pids& pids) { return LargestMb(pids, "VmHWM:"); }

Figure Measurement::Rate(const std::string& name, Target target, const std::string& unit) const {
  return {name, load.Rate(), unit, target, costs, load.refused_for_load};
}

Figure Measurement::Latency(const std::string& name, double share, Target target) const {
  return {name, Quantile(load.latencies_ms, share), "ms", target, costs, load.refused_for_load};
}

Meter::Meter(Processes processes)
    : processes_(std::move(processes)), at_start_(CpuMicroseconds()) {}

Costs Meter::CpuMicroseconds() const {
  return {.daemon = CpuOf(processes_.daemons),
          .redis = CpuOf(processes_.redis),
          .mysql = CpuOf(processes_.mysql),
          .generator = CpuOf({getpid()})};
}

Measurement Meter::Read(Load load) const {
  load.elapsed = Clock::now() - start_;
  Costs costs = CpuMicroseconds();
  const auto operations = static_cast<double>(std::max<int64_t>(load.operations, 1));
  for (double Costs::* part : {&Costs::daemon, &Costs::redis, &Costs::mysql, &Costs::generator}) {
    costs.*part = (costs.*part - at_start_.*part) / operations;
  }
  costs.daemon_peak_mb = PeakMb(processes_.daemons);
  return {std::move(load), costs};
}

}  // namespace inventoryd::bench
