// A live view of one daemon, from the differences between its running totals.
#include <google/protobuf/struct.pb.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <deque>
#include <format>
#include <sstream>

#include "cli/commands/admin.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostSamples = 500;

struct Metric {
  const char* key;  // in JSON
  const char* label;
  bool in_seconds = false;
};

constexpr std::array<Metric, 9> kMetrics = {{{"operations_per_second", "operations/s"},
                                             {"calls_per_second", "calls/s"},
                                             {"refusals_per_second", "refused/s"},
                                             {"unavailable_per_second", "unavailable/s"},
                                             {"borrow_waits_per_second", "borrow waits/s"},
                                             {"p50_seconds", "latency p50", true},
                                             {"p99_seconds", "latency p99", true},
                                             {"backlog", "backlog"},
                                             {"flush_delay_seconds", "flush delay", true}}};

// In the order of kMetrics. A figure is missing if the daemon was away, or had no calls to time.
using Sample = std::array<std::optional<double>, kMetrics.size()>;

// Calls are taken to spread evenly within their bucket; those in the last count as its lower bound.
std::optional<double> Percentile(const api::Traffic& before, const api::Traffic& now, double part) {
  if (before.latency_size() != now.latency_size()) return std::nullopt;
  const auto calls_in = [&](int i) {
    return static_cast<double>(now.latency(i).calls() - before.latency(i).calls());
  };
  double rank = 0;
  for (int i = 0; i < now.latency_size(); ++i) rank += calls_in(i) * part;
  double lower = 0;
  for (int i = 0; i < now.latency_size() && rank > 0; ++i) {
    const double upper = now.latency(i).up_to_seconds();
    if (std::isinf(upper)) return lower;
    if (rank <= calls_in(i)) return lower + (upper - lower) * rank / calls_in(i);
    rank -= calls_in(i);
    lower = upper;
  }
  return std::nullopt;
}

Sample Measure(const api::Traffic& before, const api::GetStatusResponse& status,
               std::chrono::duration<double> elapsed) {
  const api::Traffic& now = status.traffic();
  // The totals start again with the daemon.
  if (now.calls() < before.calls() || now.operations() < before.operations()) return {};
  const auto rate = [&](int64_t (api::Traffic::*total)() const) {
    return static_cast<double>(std::max<int64_t>((now.*total)() - (before.*total)(), 0)) /
           elapsed.count();
  };
  int64_t backlog = 0;
  Duration delay{};
  for (const api::UnitStatus& unit : status.units()) {
    backlog += unit.unflushed_flows();
    delay = std::max(delay, ToDuration(unit.flush_delay()));
  }
  return {rate(&api::Traffic::operations),
          rate(&api::Traffic::calls),
          rate(&api::Traffic::refusals),
          rate(&api::Traffic::unavailable),
          rate(&api::Traffic::borrow_waits),
          Percentile(before, now, 0.5),
          Percentile(before, now, 0.99),
          static_cast<double>(backlog),
          std::chrono::duration<double>(delay).count()};
}

std::string ModeOf(const api::GetStatusResponse& status) {
  if (!status.mysql_reachable()) return "down";
  const auto on_redis =
      std::ranges::count(status.units(), api::UnitStatus::MODE_REDIS, &api::UnitStatus::mode);
  if (on_redis == 0) return "mysql";
  return on_redis == status.units_size() ? "redis" : "mixed";
}

std::string FormatFigure(const Metric& metric, std::optional<double> value) {
  if (!value) return "-";
  return metric.in_seconds ? FormatSeconds(*value) : Grouped(std::llround(*value));
}

// Each plot runs from zero to its own peak, with the newest sample on the right.
std::string Plots(const std::deque<Sample>& history, size_t columns) {
  constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr size_t kTextColumns = 38;
  const size_t width = std::max(columns, kTextColumns + 1) - kTextColumns;
  const size_t first = history.size() - std::min(history.size(), width);
  std::string text = std::format("{:14} {:>10} {:>10}\n", "", "NOW", "PEAK");
  for (size_t m = 0; m < kMetrics.size(); ++m) {
    std::optional<double> peak;
    for (size_t i = first; i < history.size(); ++i) peak = std::max(peak, history[i][m]);
    std::string plot;
    for (size_t i = first; i < history.size(); ++i) {
      const std::optional<double> value = history[i][m];
      // Only zero gets the lowest bar, so that a trickle beside a peak still shows.
      const double height = value > 0.0 ? std::ceil(*value / peak.value_or(1) * 7) : 0;
      plot += value ? kBars.at(static_cast<size_t>(height)) : " ";
    }
    text += std::format("{:14} {:>10} {:>10}  {}\n", kMetrics[m].label,
                        FormatFigure(kMetrics[m], history.back()[m]),
                        FormatFigure(kMetrics[m], peak), plot);
  }
  return text;
}

std::string SampleJson(const Sample& sample, const std::string& mode) {
  google::protobuf::Struct object;
  Member(object, "time").set_string_value(FormatTime(Now(), 3));
  Member(object, "mode").set_string_value(mode);
  for (size_t m = 0; m < kMetrics.size(); ++m) {
    google::protobuf::Value& value = Member(object, kMetrics[m].key);
    value.set_null_value(google::protobuf::NULL_VALUE);
    if (const std::optional<double> figure = sample[m]) value.set_number_value(*figure);
  }
  return JsonLine(object);
}

// The terminal's second screen, with keys read as they are pressed. A signal restores it too.
class FullScreen {
 public:
  FullScreen() {
    has_keyboard = tcgetattr(STDIN_FILENO, &saved_modes) == 0;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(signal, RestoreAndDie);
    if (has_keyboard) {
      termios modes = saved_modes;
      modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
      modes.c_cc[VSUSP] = _POSIX_VDISABLE;
      tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    Print("\x1b[?1049h\x1b[?25l");
  }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() { Restore(); }

  static void Draw(const std::string& frame, TerminalSize size) {
    std::string text = "\x1b[H";
    std::istringstream lines(frame);
    std::string line;
    for (size_t row = 0; row < size.rows && std::getline(lines, line); ++row) {
      text += std::format("{}{}\x1b[K", row == 0 ? "" : "\n", Clip(line, size.columns - 1));
    }
    Print(text + "\x1b[J");
  }

  // Whether q is pressed before `deadline`.
  static bool QuitBefore(Clock::time_point deadline) {
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      pollfd keyboard{has_keyboard ? STDIN_FILENO : -1, POLLIN};
      if (poll(&keyboard, 1, static_cast<int>(std::clamp<int64_t>(left.count(), 0, 1000))) > 0) {
        char key = 0;
        if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q') return true;
      }
    } while (Clock::now() < deadline);
    return false;
  }

 private:
  static void Restore() {
    constexpr std::string_view kLeave = "\x1b[?25h\x1b[?1049l";
    [[maybe_unused]] const auto written = write(STDOUT_FILENO, kLeave.data(), kLeave.size());
    if (has_keyboard) tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
  }

  static void RestoreAndDie(int signal) {
    Restore();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static inline termios saved_modes{};
  static inline bool has_keyboard = false;
};

class Monitor {
 public:
  explicit Monitor(const Session& session) : session_(session) { Poll(); }

  // A daemon that is away leaves a gap in the plots.
  void Update() {
    const api::Traffic before = status_.traffic();
    const Clock::time_point before_time = polled_;
    Sample sample;
    try {
      Poll();
      if (trouble_.empty()) sample = Measure(before, status_, polled_ - before_time);
      trouble_.clear();
    } catch (const Failure& failure) {
      if (failure.code() != ExitCode::kUnavailable) throw;
      trouble_ = failure.what();
    }
    history_.push_back(sample);
    if (history_.size() > kMostSamples) history_.pop_front();
  }

  std::string Frame(size_t columns) const {
    return std::format("inventoryd {} at {}  {}  mode: {}\n{}\n{}\n{}",
                       Printable(status_.version()), session_.server(), FormatTime(Now()), Mode(),
                       trouble_.empty() ? AlertLines(status_) : trouble_ + "\n",
                       Plots(history_.empty() ? std::deque<Sample>(1) : history_, columns),
                       trouble_.empty() ? UnitTable(status_) : "");
  }

  std::string Json() const { return SampleJson(history_.back(), Mode()); }

 private:
  std::string Mode() const { return trouble_.empty() ? ModeOf(status_) : "unreachable"; }

  void Poll() {
    status_ = session_.Call(&Client::Admin::GetStatus, api::GetStatusRequest());
    polled_ = Clock::now();
  }

  const Session& session_;
  api::GetStatusResponse status_;
  Clock::time_point polled_;
  std::string trouble_;
  std::deque<Sample> history_;
};

}  // namespace

ExitCode Top(const SessionOptions& connection, const TopOptions& options) {
  const Session session(connection, Session::Patience::kProbe);
  Monitor monitor(session);
  std::optional<FullScreen> screen;
  if (!session.json() && options.count == 0 && isatty(STDOUT_FILENO) != 0) screen.emplace();
  for (int64_t shown = 0; options.count == 0 || shown < options.count; ++shown) {
    const TerminalSize size = SizeOfTerminal(STDOUT_FILENO);
    if (screen) FullScreen::Draw(monitor.Frame(size.columns) + "\nq quits\n", size);
    const Duration interval = options.interval.value_or(std::chrono::seconds(1));
    if (FullScreen::QuitBefore(Clock::now() + interval)) break;
    monitor.Update();
    if (!screen) Print(session.json() ? monitor.Json() : monitor.Frame(size.columns) + "\n");
  }
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
