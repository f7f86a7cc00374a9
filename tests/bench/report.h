// The figures of a run, as a Markdown table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace inventoryd::bench {

struct Target {
  enum class Kind { kNone, kTimesBaseline, kAtLeast, kAtMost };
  Kind kind = Kind::kNone;
  double bound = 0;
};

inline Target TimesU(double bound) { return {Target::Kind::kTimesBaseline, bound}; }
inline Target AtLeast(double bound) { return {Target::Kind::kAtLeast, bound}; }
inline Target AtMost(double bound) { return {Target::Kind::kAtMost, bound}; }

struct Costs {
  // CPU microseconds per operation, user and system.
  double daemon = 0;
  double redis = 0;
  double mysql = 0;
  double generator = 0;
  double daemon_peak_mb = 0;
};

struct Figure {
  std::string name;
  double value = 0;
  std::string unit;  // one that ends in "/s" is compared with U
  Target target;
  std::optional<Costs> costs;
  std::optional<int64_t> refused_for_load;
  std::optional<double> times_baseline;
};

class Report {
 public:
  // Figures of the same name are runs of one measurement.
  void Add(const Figure& figure);
  // The run with the median ratio to U or, for other figures than rates, the median value. Of an
  // even number, the lower of the middle two.
  Figure Median(const std::string& name) const;
  std::string Table() const;

 private:
  std::vector<std::vector<Figure>> rows_;
};

// Three significant digits or the whole number, with thousands separated.
std::string FormatNumber(double value);
inline std::string FormatCount(int64_t count) { return FormatNumber(static_cast<double>(count)); }

}  // namespace inventoryd::bench
