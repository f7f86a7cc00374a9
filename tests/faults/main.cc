#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <future>
#include <iomanip>
#include <iostream>

#include "faults/schedule.h"

namespace inventoryd::test::faults {
namespace {

constexpr size_t kFailuresShown = 5;

class Summary {
 public:
  void Add(int number, const ScheduleResult& result, Time took) {
    const std::lock_guard lock(mutex_);
    ++schedules_;
    failed_ += result.failures.empty() ? 0 : 1;
    done_ += result.done;
    refused_ += result.refused;
    unknown_ += result.unknown;
    large_ += result.flushed_in_parallel ? 1 : 0;
    const std::vector<Fault> of_primary = PrimaryFaults();
    with_primary_fault_ +=
        std::ranges::any_of(result.strikes,
                            [&](const auto& strike) {
                              return strike.struck &&
                                     std::ranges::count(of_primary, strike.fault, &Fault::name) > 0;
                            })
            ? 1
            : 0;
    std::cout << std::setw(4) << number << (result.failures.empty() ? " ok    " : " FAILED")
              << std::setw(6) << result.done + result.refused << " operations" << std::setw(4)
              << took / std::chrono::seconds(1) << " s ";
    for (const ScheduleResult::Strike& strike : result.strikes) {
      std::cout << ' ' << strike.fault << (strike.struck ? "" : "(missed)");
      Tally& tally = faults_[strike.fault];
      ++tally.tried;
      tally.struck += strike.struck ? 1 : 0;
      tally.on_redis += strike.struck && strike.on_redis ? 1 : 0;
      tally.alone = tally.alone || result.strikes.size() == 1;
    }
    for (size_t i = 0; i < std::min(result.failures.size(), kFailuresShown); ++i) {
      std::cout << "\n       " << result.failures[i];
    }
    if (!result.kept.empty()) std::cout << "\n       kept in " << result.kept.string();
    std::cout << '\n' << std::flush;
  }

  // A fault that never strikes proves nothing, so that fails the run too.
  bool Print() const {
    bool all_struck = true;
    std::cout << "\nfault                              tried  struck  while on Redis\n";
    for (const auto& [name, tally] : faults_) {
      const bool idle = tally.alone && tally.on_redis == 0;
      all_struck = all_struck && !idle;
      std::cout << std::left << std::setw(34) << name << std::right << std::setw(6) << tally.tried
                << std::setw(8) << tally.struck << std::setw(16) << tally.on_redis
                << (idle ? "  NEVER STRUCK\n" : "\n");
    }
    std::cout << '\n'
              << schedules_ << " schedules, " << failed_ << " failed; " << done_ + refused_
              << " operations (" << done_ << " done, " << refused_ << " refused) and " << unknown_
              << " attempts with an unknown outcome\n"
              << with_primary_fault_
              << " had a crash, failover, copy or write failure of the database, and " << large_
              << " a flush step on two connections\n";
    return failed_ == 0 && all_struck;
  }

 private:
  struct Tally {
    int tried = 0;
    int struck = 0;
    int on_redis = 0;
    bool alone = false;
  };

  std::mutex mutex_;
  std::map<std::string, Tally> faults_;
  int schedules_ = 0;
  int failed_ = 0;
  int with_primary_fault_ = 0;
  int large_ = 0;
  int64_t done_ = 0;
  int64_t refused_ = 0;
  int64_t unknown_ = 0;
};

bool RunSuite(const SuiteOptions& options, int first, int schedules, int parallel) {
  Summary summary;
  std::atomic<int> next = first;
  const auto work = [&] {
    std::optional<ReplicaSet> mysql;
    for (int number = next++; number < first + schedules; number = next++) {
      if (!mysql)
        mysql.emplace(options.group ? Replication::kGroup : Replication::kNone, kSuiteMysql);
      const auto began = std::chrono::steady_clock::now();
      const ScheduleResult result = RunSchedule(options, number, *mysql);
      if (!result.failures.empty()) mysql.reset();
      summary.Add(number, result,
                  std::chrono::duration_cast<Time>(std::chrono::steady_clock::now() - began));
    }
  };
  std::vector<std::future<void>> workers(std::min(parallel, schedules));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return summary.Print();
}

// Every port that the harness hands out keeps a descriptor until the process ends.
void AllowManyDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int Main(int argc, char** argv) {
  SuiteOptions options{.units = 0, .operations = 0, .folder = KEPT_FOLDER};
  int first = 0;
  int schedules = 0;
  int parallel = 3;
  bool list = false;
  bool pauses = false;
  bool failovers = false;
  CLI::App app("Runs three daemons under faults and checks every answer.");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", options.seed, "Chooses the faults and the calls");
  app.add_option("--schedules", schedules, "How many to run; default: one for each fault")
      ->check(CLI::Range(1, 500))
      ->default_str("");
  app.add_option("--first", first, "Number of the first schedule")->check(CLI::Range(0, 1'000'000));
  app.add_option_function<int>(
         "--only",
         [&](int number) {
           first = number;
           schedules = 1;
           options.keep = true;
         },
         "Run this schedule alone and keep its history and logs")
      ->check(CLI::Range(0, 1'000'000))
      ->excludes("--schedules", "--first");
  app.add_option("--parallel", parallel, "Schedules at once")->check(CLI::Range(1, 32));
  app.add_flag("--cluster", options.cluster, "Use a Redis Cluster of 3 nodes");
  app.add_flag("--group", options.group, "Use a MySQL group of 3 members; see TEST_MYSQLD");
  app.add_flag("--one-address", options.one_address, "Never list the members in the URL");
  app.add_option("--units", options.units, "Default: 1, or 8 with --cluster")
      ->check(CLI::Range(1, 64))
      ->default_str("");
  app.add_option("--faults", options.faults, "Begin schedules with these only")->delimiter(',');
  app.add_flag("--mixed", options.mixed, "Mix other faults in from the first schedule on");
  app.add_option("--operations", options.operations,
                 "The least in a schedule; default: 5500, or 1200 with several units")
      ->check(CLI::Range(1, 100'000))
      ->default_str("");
  app.add_flag("--keep", options.keep, "Keep the history and logs of passing schedules too");
  app.add_option("--folder", options.folder, "Where histories and logs are kept");
  app.add_flag("--list", list, "List the faults");
  app.add_flag("--pauses", pauses, "Measure how long callers wait, instead of checking");
  app.add_flag("--failovers", failovers, "Measure how soon writes resume after a promotion");
  CLI11_PARSE(app, argc, argv);
  if (options.units == 0) options.units = options.cluster ? 8 : 1;
  // Scarce stock in several buckets makes most orders borrow, which costs many times more.
  if (options.operations == 0) options.operations = options.units == 1 ? 5500 : 1200;
  if (schedules == 0) {
    schedules =
        static_cast<int>(options.faults.empty() ? Leads(options).size() : options.faults.size());
  }

  if (list) {
    for (const Fault& fault : Catalogue(options)) std::cout << fault.name << '\n';
    return 0;
  }
  AllowManyDescriptors();
  if (pauses) MeasurePauses(std::cout);
  if (failovers) MeasureFailovers(options.group, std::cout);
  if (pauses || failovers) return 0;
  return RunSuite(options, first, schedules, parallel) ? 0 : 1;
}

}  // namespace
}  // namespace inventoryd::test::faults

int main(int argc, char** argv) {
  try {
    return inventoryd::test::faults::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "fault_suite: " << error.what() << '\n';
    return 2;
  }
}
