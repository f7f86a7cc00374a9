#include "rpc/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "domain/types.h"

namespace inventoryd {
namespace {

// Enough for 64 units on Redis and a full pool of MySQL connections.
constexpr rlim_t kDescriptorsForStores = 512;
constexpr std::chrono::milliseconds kAcceptPause(20);
constexpr std::chrono::seconds kListenPatience(1);
constexpr std::chrono::seconds kComplaintPause(10);

// The kernel gives out the lowest free descriptor, so those from this one on stay for the stores.
rlim_t FirstReservedDescriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - std::min(kDescriptorsForStores, limit.rlim_cur / 4);
}

}  // namespace

Acceptor::Acceptor(std::vector<Socket> listeners, Entrance entrance)
    : listeners_(std::move(listeners)), entrance_(std::move(entrance)) {
  for (const Socket& listener : listeners_) {
    threads_.emplace_back(
        [this, &listener](const std::stop_token& stop) { Accept(stop, listener); });
  }
}

Acceptor::~Acceptor() {
  for (std::jthread& thread : threads_) thread.request_stop();
  for (const Socket& listener : listeners_) listener.Shutdown();
}

void Acceptor::Accept(const std::stop_token& stop, const Socket& listener) {
  Steady::time_point complained;
  while (!stop.stop_requested()) {
    if (!listener.AwaitInput(kListenPatience)) continue;
    Socket client(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!client) {
      std::this_thread::sleep_for(kAcceptPause);
    } else if (static_cast<rlim_t>(client.get()) < FirstReservedDescriptor()) {
      client.SetOption(IPPROTO_TCP, TCP_NODELAY, 1);
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.listener_fd = listener.get();
      connection.fd = client.Release();
      entrance_->HandleNewConnection(&connection);
    } else if (Steady::now() - complained > kComplaintPause) {
      complained = Steady::now();
      spdlog::warn("connections are turned away: raise the limit on open files");
    }
  }
}

}  // namespace inventoryd
