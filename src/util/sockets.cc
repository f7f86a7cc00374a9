#include "util/sockets.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace inventoryd {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses Resolve(const std::string& host, int port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const bool found = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first) == 0;
  return {found ? first : nullptr, freeaddrinfo};
}

Socket SocketFor(const addrinfo& address) {
  return Socket(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

std::vector<Socket> ListenOnEach(const Addresses& addresses) {
  std::vector<Socket> listeners;
  for (const addrinfo* it = addresses.get(); it != nullptr; it = it->ai_next) {
    Socket listener = SocketFor(*it);
    listener.SetOption(SOL_SOCKET, SO_REUSEADDR, 1);
    listener.SetOption(IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(listener.get(), it->ai_addr, it->ai_addrlen) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0) {
      listeners.push_back(std::move(listener));
    } else if (errno == EADDRINUSE && listeners.empty()) {
      break;
    }
  }
  return listeners;
}

}  // namespace

Socket::~Socket() {
  if (*this) close(descriptor_);
}

bool Socket::AwaitInput(std::chrono::milliseconds patience) const {
  pollfd wanted{.fd = descriptor_, .events = POLLIN};
  return poll(&wanted, 1, static_cast<int>(patience.count())) != 0;
}

std::vector<Socket> Listen(const std::string& host, int port) {
  if (host != "0.0.0.0" && host != "::") return ListenOnEach(Resolve(host, port));
  std::vector<Socket> both = ListenOnEach(Resolve("::", port));
  return both.empty() ? ListenOnEach(Resolve("0.0.0.0", port)) : std::move(both);
}

bool Knock(const std::string& host, int port, std::chrono::milliseconds patience) {
  const Addresses addresses = Resolve(host, port);
  bool silent = false;
  for (const addrinfo* it = addresses.get(); it != nullptr; it = it->ai_next) {
    const Socket caller = SocketFor(*it);
    caller.SetOption(SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
    if (connect(caller.get(), it->ai_addr, it->ai_addrlen) != 0 && errno != EINPROGRESS) continue;
    silent |= !caller.AwaitInput(patience);
    if (char first = 0; recv(caller.get(), &first, 1, 0) == 1) return true;
  }
  return !silent;
}

}  // namespace inventoryd
