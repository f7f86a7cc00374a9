#include "support/daemon.h"

#include <algorithm>

#include "support/client.h"

namespace inventoryd::test {

std::string DaemonProgram() { return EnvironmentOr("TEST_DAEMON", BUILD_FOLDER "/inventoryd"); }

Daemon::Daemon(DaemonOptions options)
    : options_(std::move(options)), client_(std::make_unique<Client>(address(), options_.client)) {
  Restart();
}

Daemon::~Daemon() = default;

void Daemon::Restart() {
  Arguments arguments = options_.flags;
  if (std::ranges::none_of(arguments, [](auto& flag) { return flag.starts_with("--listen"); })) {
    arguments.insert(arguments.end(), {"--listen", address()});
  }
  if (!options_.redis.empty()) arguments.insert(arguments.end(), {"--redis", options_.redis});
  if (!options_.mysql.empty()) arguments.insert(arguments.end(), {"--mysql", options_.mysql});
  arguments.insert(arguments.begin(), options_.program);
  Spawn(arguments, {.environment = options_.environment});
  if (options_.await_healthy) AwaitHealthy();
}

void Daemon::AwaitHealthy() {
  AwaitReady("inventoryd", [this] { return client_->Serving(); });
}

}  // namespace inventoryd::test
