// Unary gRPC calls on nghttp2. gRPC's own client costs about as much CPU as the server under test.
#pragma once

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/system.h"

struct nghttp2_session;

namespace inventoryd::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

enum class Code { kOk = 0, kDeadlineExceeded = 4, kFailedPrecondition = 9, kUnavailable = 14 };

// Calls are reused, so that their buffers are allocated once.
struct Call {
  static constexpr size_t kPrefixSize = 5;  // gRPC puts a flag and the length before a message

  // Returns the copy of `message`, for patching.
  char* SetRequest(std::string_view message);
  std::string_view Response() const;

  std::string_view path;  // must outlive the call
  int64_t tag = 0;        // the sender's own
  int64_t operations = 1;
  Clock::time_point due;

  Code code = Code::kOk;
  std::string status_message;

  std::string outgoing;
  size_t sent = 0;
  std::string incoming;
};

// One connection to a loopback port. It never blocks, and throws if the connection breaks.
class Connection {
 public:
  // An empty token or a zero deadline is not sent.
  Connection(int port, const std::string& token, std::chrono::milliseconds deadline);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Queues the call, which must stay in place until Read() has returned it.
  void Start(Call& call);
  // Sends all that is queued in as few system calls as the socket allows.
  void Write();
  // The calls that have ended. Valid until the next Read().
  const std::vector<Call*>& Read();

  pollfd Interest() const;
  // Bytes of requests that the server has not made room for.
  size_t backlog() const { return unframed_bytes_ + output_.size(); }

 private:
  struct Callbacks;

  test::FileDescriptor socket_;
  std::string authorization_;
  std::string timeout_;
  std::string output_;
  std::vector<uint8_t> input_;
  size_t unframed_bytes_ = 0;
  std::vector<Call*> ended_;
  std::vector<Call*> returned_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
};

}  // namespace inventoryd::bench
