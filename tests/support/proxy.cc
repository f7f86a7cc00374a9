#include "support/proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/system.h"

namespace inventoryd::test {
namespace {

constexpr size_t kChunkBytes = 256 << 10;
constexpr size_t kRememberedRequestBytes = 1 << 20;

bool SendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

}  // namespace

class Proxy::Impl {
 public:
  explicit Impl(int target_port) : target_port_(target_port) {
    if (!listener_.valid()) throw std::runtime_error("the proxy cannot listen");
    acceptor_ = std::jthread([this] { Accept(); });
  }

  ~Impl() {
    stopping_ = true;
    shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
    CutAll();
    links_.clear();
  }

  int port() const { return port_; }
  void SetTarget(int target_port) { target_port_ = target_port; }

  void SetHook(Hook hook) {
    const std::lock_guard lock(mutex_);
    hook_ = hook ? std::make_shared<Hook>(std::move(hook)) : nullptr;
  }

  void Release() {
    const std::lock_guard lock(mutex_);
    ++releases_;
    changed_.notify_all();
  }

  void CutAll() {
    const std::lock_guard lock(mutex_);
    for (Link& link : links_) Cut(link);
    changed_.notify_all();
  }

  void SetReachable(bool reachable) {
    reachable_ = reachable;
    if (!reachable) CutAll();
  }

 private:
  struct Link {
    int number;
    FileDescriptor client;
    FileDescriptor server;
    std::string request;  // this and `answered` are guarded by mutex_
    bool answered = false;
    std::atomic<bool> cut = false;
    std::atomic<int> pumping = 2;
    std::vector<std::jthread> pumps;
  };

  static void Cut(Link& link) {
    link.cut = true;
    shutdown(link.client.get(), SHUT_RDWR);
    shutdown(link.server.get(), SHUT_RDWR);
  }

  void Accept() {
    for (int number = 1; !stopping_; ++number) {
      FileDescriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client.valid() || !reachable_) continue;
      FileDescriptor server = ConnectToLoopback(target_port_);
      const std::lock_guard lock(mutex_);
      if (!server.valid() || !reachable_) continue;
      links_.remove_if([](const Link& link) { return link.pumping == 0; });
      Link& link = links_.emplace_back();
      link.number = number;
      link.client = std::move(client);
      link.server = std::move(server);
      for (const Direction direction : {Direction::kToServer, Direction::kToClient}) {
        link.pumps.emplace_back([this, &link, direction] {
          Pump(link, direction);
          --link.pumping;
        });
      }
    }
  }

  void Pump(Link& link, Direction direction) {
    const bool to_server = direction == Direction::kToServer;
    const int from = (to_server ? link.client : link.server).get();
    const int to = (to_server ? link.server : link.client).get();
    const int on = 1;
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const auto buffer = std::make_unique_for_overwrite<char[]>(kChunkBytes);
    for (ssize_t size = 0; (size = recv(from, buffer.get(), kChunkBytes, 0)) > 0;) {
      const std::string_view bytes(buffer.get(), size);
      const Action action = Decide(link, direction, bytes);
      if (action == Action::kDrop) continue;
      if (action == Action::kCut || !SendAll(to, bytes) || action == Action::kPassThenCut) {
        Cut(link);
        return;
      }
    }
    shutdown(to, SHUT_WR);
  }

  // Asks the hook, and waits out a hold.
  Action Decide(Link& link, Direction direction, std::string_view bytes) {
    std::unique_lock lock(mutex_);
    const bool to_server = direction == Direction::kToServer;
    if (to_server) {
      if (link.answered) link.request.clear();
      link.request.append(bytes.substr(0, kRememberedRequestBytes - link.request.size()));
    }
    link.answered = !to_server;
    const std::shared_ptr<Hook> hook = hook_;
    if (!hook) return Action::kPass;
    const std::string request = to_server ? "" : link.request;
    const int releases = releases_;
    lock.unlock();
    const Action action = (*hook)({link.number, direction, bytes, request});
    if (action != Action::kHold) return action;
    lock.lock();
    changed_.wait(lock, [&] { return releases_ != releases || link.cut; });
    return link.cut ? Action::kCut : Action::kPass;
  }

  const int port_ = FreePort();
  const FileDescriptor listener_ = ListenOnLoopback(port_);
  std::atomic<int> target_port_;
  std::atomic<bool> reachable_ = true;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Hook> hook_;
  int releases_ = 0;
  std::list<Link> links_;
  std::jthread acceptor_;
};

Proxy::Proxy(int target_port) : impl_(std::make_unique<Impl>(target_port)) {}
Proxy::~Proxy() = default;
int Proxy::port() const { return impl_->port(); }
std::string Proxy::address() const { return LoopbackAddress(port()); }
void Proxy::SetHook(Hook hook) { impl_->SetHook(std::move(hook)); }
void Proxy::Release() { impl_->Release(); }
void Proxy::CutAll() { impl_->CutAll(); }
void Proxy::SetReachable(bool reachable) { impl_->SetReachable(reachable); }
void Proxy::SetTarget(int target_port) { impl_->SetTarget(target_port); }

}  // namespace inventoryd::test
