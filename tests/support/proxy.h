#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace inventoryd::test {

// A TCP proxy between two loopback ports, for losing and delaying bytes. Thread-safe.
class Proxy {
 public:
  enum class Direction { kToServer, kToClient };

  enum class Action {
    kPass,
    kDrop,
    kHold,  // this chunk and all behind it wait for Release(), even if the sender has gone
    kCut,   // closes both sides, without passing the chunk
    kPassThenCut,
  };

  // What one read returned: a short message whole, a long one in pieces.
  struct Chunk {
    int connection;  // counts from 1
    Direction direction;
    std::string_view bytes;
    // For a chunk from the server: the first megabyte of what the client last sent.
    std::string_view request;
  };

  // Runs on the thread of that connection and direction, so several may run at once, and one that
  // blocks delays only its own bytes.
  using Hook = std::function<Action(const Chunk&)>;

  explicit Proxy(int target_port);
  ~Proxy();

  int port() const;
  std::string address() const;

  void SetHook(Hook hook);            // nullptr passes everything; a hook already running goes on
  void Release();                     // lets the held chunks go
  void CutAll();                      // closes every connection and discards what it holds
  void SetReachable(bool reachable);  // false also cuts, and closes each new connection at once
  void SetTarget(int target_port);    // for new connections

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace inventoryd::test
