#pragma once

#include <stdexcept>
#include <string>

namespace inventoryd::cli {

enum class ExitCode {
  kOk = 0,
  kRefused = 1,      // the daemon said no, or found differences
  kBadInput = 2,     // in the command line or in a file
  kUnavailable = 3,  // the outcome of a write is unknown
  kDenied = 4,
};

// Ends the command. The message is printable, and names the cause and, if there is one, the fix.
// The reason is for scripts: the daemon's, such as "EXPIRED", or one of our own.
class Failure : public std::runtime_error {
 public:
  Failure(ExitCode code, std::string reason, const std::string& message)
      : std::runtime_error(message), code_(code), reason_(std::move(reason)) {}

  ExitCode code() const { return code_; }
  const std::string& reason() const { return reason_; }
  Failure WithMessage(const std::string& message) const { return {code_, reason_, message}; }

 private:
  ExitCode code_;
  std::string reason_;
};

inline Failure BadInput(const std::string& message) {
  return {ExitCode::kBadInput, "BAD_INPUT", message};
}

}  // namespace inventoryd::cli
