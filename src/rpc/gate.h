// Decides which calls are let in. Reads and writes have a budget each, so neither can crowd out the
// other, and a reply counts until its client has taken it.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <mutex>

#include "rpc/server.h"

namespace inventoryd {

// Thread-safe.
class Gate {
 public:
  // The address of the call's connection, which is too dear to ask for in the usual case.
  using Peer = absl::FunctionRef<std::string()>;

  // What one call has been counted with.
  struct Ticket {
    Handler::Queue queue = Handler::Queue::kNone;
    int64_t cost = 0;
    int64_t reply_bytes = 0;
    std::string peer;
  };

  Gate(const ServerSettings& its_settings, Server::QueueDelay queue_delay)
      : settings(its_settings),
        credentials(its_settings.credentials),
        queue_delay_(std::move(queue_delay)) {}

  // These two return null, or why the call is refused. Either way its ticket must be returned.
  const char* Enter(Ticket& ticket, size_t request_bytes, Steady::time_point arrived,
                    Steady::time_point deadline, Peer peer);
  // The call has left the engine. The reply to a write is never refused.
  const char* AddReply(Ticket& ticket, size_t bytes, Peer peer);
  // Once the reply has been sent.
  void Return(const Ticket& ticket);

  const ServerSettings& settings;
  const Credentials credentials;
  std::atomic<bool> closed = false;
  std::atomic<int64_t> admitted = 0;    // Unary calls whose reply is not yet sent.
  std::atomic<int64_t> live_calls = 0;  // Those awaiting a request included.

 private:
  struct Budget {
    std::atomic<int64_t> queued = 0;  // The cost of the calls that are in the engine.
    std::atomic<int64_t> unsent = 0;  // Bytes.
  };

  Budget& BudgetOf(const Ticket& ticket) {
    return budgets_[ticket.queue == Handler::Queue::kWrites ? 1 : 0];
  }
  bool HasTooMuchUnsent(const Budget& budget, Peer peer);

  const Server::QueueDelay queue_delay_;
  std::array<Budget, 2> budgets_;
  std::mutex mutex_;
  TextMap<int64_t> unsent_by_peer_;
};

}  // namespace inventoryd
