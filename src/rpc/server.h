// The gRPC server. Its threads parse, check and hand over; they never wait on a store.
#pragma once

#include "rpc/call_stats.h"
#include "rpc/credentials.h"
#include "rpc/exchange.h"
#include "store/address.h"

namespace inventoryd {

struct ServerSettings {
  Endpoint listen;
  CredentialFiles credentials;
  int64_t max_queue = 50'000;
  std::chrono::seconds max_connection_age{};  // Zero: none.
};

class Server {
 public:
  using QueueDelay = std::function<Steady::duration(bool writes, Steady::time_point now)>;
  // Serves at once. Throws SetupError. What it is given must outlive it.
  Server(const ServerSettings& settings, const Handlers& handlers, QueueDelay queue_delay,
         CallStats& stats);
  // Finishes the calls in flight.
  ~Server();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace inventoryd
