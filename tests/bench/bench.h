// What every workload is given: the settings, the database server and the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/load.h"
#include "bench/order_file.h"
#include "bench/report.h"
#include "support/replica_set.h"

namespace inventoryd::bench {

inline constexpr int kUnaryInFlight = 1024;

struct Settings {
  std::optional<double> seconds;  // unset: each workload's own
  double scale = 1;
  int runs = 1;
  int units = 1;
  bool cluster = false;
  int connections = 1;
  int unary_in_flight = kUnaryInFlight;
  int batches_in_flight = 16;
  int64_t reservations = 500'000;
  test::Arguments daemon_flags;
  std::string other_daemon;  // a program to measure in turns with this one
  std::string plot_file = "latency.svg";
};

class Bench {
 public:
  Bench(Settings chosen, test::ReplicaSet& one_server)
      : settings(std::move(chosen)), servers(one_server), mysql(servers.primary()) {}

  Seconds Duration(double usual_seconds) const;
  int64_t Scaled(int64_t usual_size) const;
  Pace UnaryPace(double usual_seconds) const;
  Pace BatchPace() const;
  Pace BatchPace(double usual_seconds) const;
  Pace OpenPace(double calls_per_second, Seconds duration) const;

  // Puts the figure in the report, and shows it as progress.
  void Add(Figure figure);

  const Settings settings;
  test::ReplicaSet& servers;
  test::MysqlServer& mysql;
  Report report;
  double baseline = 0;  // U just before this run, in calls a second
  std::vector<Order> orders;
  std::string orders_name;
};

// A line of progress, on stderr.
void Say(const std::string& text);

}  // namespace inventoryd::bench
