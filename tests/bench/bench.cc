#include "bench/bench.h"

#include <algorithm>
#include <cmath>
#include <iostream>

namespace inventoryd::bench {

Seconds Bench::Duration(double usual_seconds) const {
  return Seconds(settings.seconds.value_or(usual_seconds));
}

int64_t Bench::Scaled(int64_t usual_size) const {
  return std::max<int64_t>(1, std::llround(static_cast<double>(usual_size) * settings.scale));
}

Pace Bench::UnaryPace(double usual_seconds) const {
  return {.in_flight = settings.unary_in_flight, .duration = Duration(usual_seconds)};
}

Pace Bench::BatchPace() const { return {.in_flight = settings.batches_in_flight}; }

Pace Bench::BatchPace(double usual_seconds) const {
  return {.in_flight = settings.batches_in_flight, .duration = Duration(usual_seconds)};
}

Pace Bench::OpenPace(double calls_per_second, Seconds duration) const {
  return {.in_flight = settings.unary_in_flight,
          .calls_per_second = calls_per_second,
          .duration = duration};
}

void Bench::Add(Figure figure) {
  if (figure.unit.ends_with("/s")) figure.times_baseline = figure.value / baseline;
  Say("  " + figure.name + ": " + FormatNumber(figure.value) + " " + figure.unit);
  report.Add(figure);
}

void Say(const std::string& text) { std::cerr << text << '\n'; }

}  // namespace inventoryd::bench
