#include "bench/plot.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>

#include "bench/report.h"

namespace inventoryd::bench {
namespace {

constexpr double kWidth = 720;
constexpr double kHeight = 400;
constexpr double kLeft = 85;
constexpr double kRight = kWidth - 80;
constexpr double kTop = 45;
constexpr double kBottom = kHeight - 55;

// The least of 1, 2 or 5 times a power of ten that covers `range` in eight steps.
double RoundStep(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 8)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * 8 >= range) return factor * power;
  }
  return 10 * power;
}

class Plot {
 public:
  explicit Plot(const std::vector<LatencyPoint>& points)
      : points_(points),
        step_(RoundStep(points.back().calls_per_second)),
        steps_(static_cast<int>(std::ceil(points.back().calls_per_second / step_))) {
    const double least = std::ranges::min(points, {}, &LatencyPoint::median_ms).median_ms;
    const double most = std::ranges::max(points, {}, &LatencyPoint::p99_ms).p99_ms;
    first_decade_ = static_cast<int>(std::floor(std::log10(least)));
    last_decade_ = static_cast<int>(std::floor(std::log10(most))) + 1;
  }

  std::string Draw() && {
    Label(kWidth / 2, 25, "middle", "Unary Freeze on one SKU: latency against load");
    Label(kWidth / 2, kHeight - 12, "middle", "calls offered per second");
    for (int i = 0; i <= steps_; ++i) {
      const double x = X(i * step_);
      GridLine(x, kTop, x, kBottom);
      Label(x, kBottom + 20, "middle", FormatNumber(i * step_));
    }
    for (int decade = first_decade_; decade <= last_decade_; ++decade) {
      const double milliseconds = std::pow(10, decade);
      const double y = Y(milliseconds);
      GridLine(kLeft, y, kRight, y);
      Label(kLeft - 8, y + 4, "end", FormatNumber(milliseconds) + " ms");
    }
    Series(&LatencyPoint::median_ms, "median", "#1f5fa8", 14);
    Series(&LatencyPoint::p99_ms, "p99", "#c2521a", -2);
    return absl::StrFormat(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %g %g' font-family='sans-serif' "
        "font-size='13'>\n<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n",
        kWidth, kHeight, body_);
  }

 private:
  double X(double rate) const { return std::lerp(kLeft, kRight, rate / (steps_ * step_)); }

  double Y(double milliseconds) const {
    return std::lerp(kBottom, kTop,
                     (std::log10(milliseconds) - first_decade_) / (last_decade_ - first_decade_));
  }

  void GridLine(double x1, double y1, double x2, double y2) {
    absl::StrAppendFormat(&body_, "<path d='M%.1f %.1fL%.1f %.1f' stroke='#ddd'/>\n", x1, y1, x2,
                          y2);
  }

  void Label(double x, double y, const char* anchor, const std::string& text,
             const char* colour = "#222") {
    absl::StrAppendFormat(&body_, "<text x='%.1f' y='%.1f' text-anchor='%s' fill='%s'>%s</text>\n",
                          x, y, anchor, colour, text);
  }

  void Series(double LatencyPoint::* latency, const char* name, const char* colour,
              double label_drop) {
    std::string corners;
    for (const LatencyPoint& point : points_) {
      const double x = X(point.calls_per_second);
      const double y = Y(point.*latency);
      absl::StrAppendFormat(&corners, "%.1f,%.1f ", x, y);
      absl::StrAppendFormat(&body_, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>\n", x, y,
                            colour);
    }
    absl::StrAppendFormat(&body_,
                          "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>\n",
                          corners, colour);
    const LatencyPoint& last = points_.back();
    Label(X(last.calls_per_second) + 8, Y(last.*latency) + label_drop, "start", name, colour);
  }

  const std::vector<LatencyPoint>& points_;
  double step_;
  int steps_;
  int first_decade_;
  int last_decade_;
  std::string body_;
};

}  // namespace

std::string PlotLatency(const std::vector<LatencyPoint>& points) { return Plot(points).Draw(); }

}  // namespace inventoryd::bench
