// Results go to standard output, and all else to standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/output/times.h"

namespace google::protobuf {
class Duration;
class Message;
class Struct;
class Timestamp;
class Value;
}  // namespace google::protobuf

namespace inventoryd::cli {

// These take printable text. Print flushes, and throws a Failure if the output cannot be written.
void Print(std::string_view text);
void Warn(std::string_view message);

// One line, with the API's field names and with zeros spelled out.
std::string JsonLine(const google::protobuf::Message& message);

// The member `name` of a JSON object, to be set.
google::protobuf::Value& Member(google::protobuf::Struct& object, const std::string& name);
void SetCount(google::protobuf::Struct& object, const std::string& name, int64_t count);

// "in_transit" for STATE_IN_TRANSIT.
std::string EnumWord(std::string_view name);

Time ToTime(const google::protobuf::Timestamp& timestamp);
google::protobuf::Timestamp ToTimestamp(Time time);
Duration ToDuration(const google::protobuf::Duration& duration);
google::protobuf::Duration ToMessage(Duration duration);

// On standard error. On a terminal it is a bar, which is gone when this object is; in a log, a line
// every few seconds. Not thread-safe.
class Progress {
 public:
  // A total of 0 is unknown, and shows only the count.
  Progress(std::string label, int64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Advance(int64_t steps);

 private:
  std::string label_;
  int64_t total_;
  int64_t done_ = 0;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_ = start_;
};

struct TerminalSize {
  size_t columns = 80;
  size_t rows = SIZE_MAX;
};
TerminalSize SizeOfTerminal(int fd);

}  // namespace inventoryd::cli
