// Accepts connections for gRPC. Its own listener stops for good once descriptors run out, and would
// leave none for the stores.
#pragma once

#include <grpcpp/server_builder.h>

#include <thread>

#include "util/sockets.h"

namespace inventoryd {

class Acceptor {
 public:
  using Entrance = std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor>;
  // The entrance's server must have started, and must outlive this.
  Acceptor(std::vector<Socket> listeners, Entrance entrance);
  ~Acceptor();

 private:
  void Accept(const std::stop_token& stop, const Socket& listener);

  const std::vector<Socket> listeners_;
  const Entrance entrance_;
  std::vector<std::jthread> threads_;
};

}  // namespace inventoryd
