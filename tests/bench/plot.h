#pragma once

#include <string>
#include <vector>

namespace inventoryd::bench {

struct LatencyPoint {
  double calls_per_second;
  double median_ms;
  double p99_ms;
};

// An SVG of latency, on a logarithmic scale, against load. Takes one point or more, by rising load.
std::string PlotLatency(const std::vector<LatencyPoint>& points);

}  // namespace inventoryd::bench
