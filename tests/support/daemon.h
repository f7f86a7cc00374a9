// The real daemon: TEST_DAEMON, or the one in the build folder.
#pragma once

#include <memory>
#include <string>

#include "support/client_options.h"
#include "support/process.h"

namespace inventoryd::test {

class Client;

std::string DaemonProgram();

struct DaemonOptions {
  std::string redis;  // URLs; an empty one is left to the flags or the environment
  std::string mysql;
  Arguments flags;
  Environment environment;
  ClientOptions client;  // for client() and the health check
  bool await_healthy = true;
  std::string program = DaemonProgram();
};

// Listens on address(), unless the flags have a --listen.
class Daemon : public Server {
 public:
  explicit Daemon(DaemonOptions options);
  ~Daemon();

  // Kills the daemon if it is running, and starts it on the same port with options().
  void Restart();
  void AwaitHealthy();

  DaemonOptions& options() { return options_; }
  // Stays valid across restarts. Declared in "support/client.h".
  Client& client() { return *client_; }

 private:
  DaemonOptions options_;
  std::unique_ptr<Client> client_;
};

}  // namespace inventoryd::test
