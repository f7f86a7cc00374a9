// TCP sockets, for what the client and server libraries do not offer.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace inventoryd {

// Owns a descriptor, or none.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(other.Release()) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }
  int Release() { return std::exchange(descriptor_, -1); }

  template <class Value>
  void SetOption(int level, int name, const Value& value) const {
    setsockopt(descriptor_, level, name, &value, sizeof value);
  }
  // Whether bytes, the end of the stream or an error came in time.
  bool AwaitInput(std::chrono::milliseconds patience) const;
  // Wakes every thread that waits on it.
  void Shutdown() const { shutdown(descriptor_, SHUT_RDWR); }

 private:
  int descriptor_;
};

// One for each of the host's addresses that could be bound, and none if any is in use. A wildcard
// covers IPv4 and IPv6.
std::vector<Socket> Listen(const std::string& host, int port);

// For a protocol in which the server speaks first. Connects, waits for the greeting, and hangs up
// with a reset. False if the server neither greeted nor refused in time.
bool Knock(const std::string& host, int port, std::chrono::milliseconds patience);

}  // namespace inventoryd
