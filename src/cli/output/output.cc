#include "cli/output/output.h"

#include <absl/strings/str_replace.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <format>

#include "cli/commands/commands.h"
#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

using google::protobuf::util::TimeUtil;

// Protobuf 26 renamed the option.
template <typename Options>
void PrintZeros(Options& options) {
  if constexpr (requires { options.always_print_fields_with_no_presence; }) {
    options.always_print_fields_with_no_presence = true;
  } else {
    options.always_print_primitive_fields = true;
  }
}

}  // namespace

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw BadInput(std::format("cannot write the output: {}", std::strerror(errno)));
  }
}

void Warn(std::string_view message) {
  std::fputs(std::format("inventoryctl: {}\n", message).c_str(), stderr);
}

void Report(const Failure& failure, bool json) {
  Warn(failure.what());
  if (!json) return;
  google::protobuf::Struct result;
  google::protobuf::Struct& error = *Member(result, "error").mutable_struct_value();
  Member(error, "reason").set_string_value(failure.reason());
  Member(error, "message").set_string_value(failure.what());
  std::fputs(JsonLine(result).c_str(), stdout);
}

std::string JsonLine(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  PrintZeros(options);
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error("cannot write JSON: " + status.ToString());
  // JSON has escaped the ASCII controls but for DEL; Printable spells the others as JSON does.
  return Printable(absl::StrReplaceAll(json, {{"\x7f", "\\u007f"}})) + "\n";
}

google::protobuf::Value& Member(google::protobuf::Struct& object, const std::string& name) {
  return (*object.mutable_fields())[name];
}

void SetCount(google::protobuf::Struct& object, const std::string& name, int64_t count) {
  Member(object, name).set_number_value(static_cast<double>(count));
}

std::string EnumWord(std::string_view name) { return Fold(name.substr(name.find('_') + 1)); }

Time ToTime(const google::protobuf::Timestamp& timestamp) {
  return Time(Duration(TimeUtil::TimestampToMicroseconds(timestamp)));
}

google::protobuf::Timestamp ToTimestamp(Time time) {
  return TimeUtil::MicrosecondsToTimestamp(time.time_since_epoch().count());
}

Duration ToDuration(const google::protobuf::Duration& duration) {
  return Duration(TimeUtil::DurationToMicroseconds(duration));
}

google::protobuf::Duration ToMessage(Duration duration) {
  return TimeUtil::MicrosecondsToDuration(duration.count());
}

TerminalSize SizeOfTerminal(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  return {size.ws_col, size.ws_row};
}

Progress::Progress(std::string label, int64_t total)
    : label_(std::move(label)), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {
  Advance(0);
}

Progress::~Progress() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void Progress::Advance(int64_t steps) {
  constexpr int64_t kBarWidth = 20;
  done_ += steps;
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::milliseconds pause(on_terminal_ ? 100 : 5'000);
  if (now - shown_ < pause && !(on_terminal_ && steps == 0)) return;
  shown_ = now;
  std::string line = std::format("{} {}", label_, done_ > 0 ? Grouped(done_) : "...");
  if (total_ > 0) {
    const std::string filled(done_ * kBarWidth / total_, '#');
    line = std::format("{} [{:.<{}}] {:3}%  {} of {}", label_, filled, kBarWidth,
                       done_ * 100 / total_, Grouped(done_), Grouped(total_));
  }
  if (total_ > 0 && done_ > 0) {
    const auto spent = now - start_;
    const auto left = std::chrono::ceil<std::chrono::seconds>(spent / done_ * (total_ - done_));
    line += std::format("  {} s left", left.count());
  }
  if (!on_terminal_) return Warn(line);
  const size_t columns = SizeOfTerminal(STDERR_FILENO).columns;
  std::fputs(std::format("\r{}\x1b[K", Clip(line, columns - 1)).c_str(), stderr);
}

}  // namespace inventoryd::cli
