#include "support/system.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <random>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

namespace inventoryd::test {
namespace {

constexpr int kFirstPort = 15000;
constexpr int kLastPort = 32000;

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

FileDescriptor NewSocket(int family) {
  return FileDescriptor(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

template <typename Address>
bool Bind(const FileDescriptor& socket, const Address& address) {
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// An abstract socket's name is a machine-wide lock that ends with its process.
FileDescriptor ClaimPort(int port) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name = "inventoryd-test-port-" + std::to_string(port);
  name.copy(address.sun_path + 1, name.size());
  FileDescriptor claim = NewSocket(AF_UNIX);
  return Bind(claim, address) ? std::move(claim) : FileDescriptor();
}

}  // namespace

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "inventoryd-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(std::string_view name, std::string_view content) const {
  std::string file = File(name);
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + file);
  }
  return file;
}

FileDescriptor::~FileDescriptor() {
  if (valid()) close(fd_);
}

int FreePort() {
  static std::mutex mutex;
  static std::vector<FileDescriptor> claims;
  const std::lock_guard lock(mutex);
  std::random_device random;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const int port = std::uniform_int_distribution(kFirstPort, kLastPort)(random);
    FileDescriptor claim = ClaimPort(port);
    // Bound but not listening: a child forked just now keeps a copy until its exec.
    const FileDescriptor probe = NewSocket(AF_INET);
    const int on = 1;
    setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (claim.valid() && Bind(probe, Loopback(port))) {
      claims.push_back(std::move(claim));
      return port;
    }
  }
  throw std::runtime_error("no free port");
}

std::string LoopbackAddress(int port) { return "127.0.0.1:" + std::to_string(port); }

FileDescriptor ListenOnLoopback(int port) {
  FileDescriptor listener = NewSocket(AF_INET);
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const bool listening = Bind(listener, Loopback(port)) && listen(listener.get(), SOMAXCONN) == 0;
  return listening ? std::move(listener) : FileDescriptor();
}

FileDescriptor ConnectToLoopback(int port) {
  FileDescriptor connection = NewSocket(AF_INET);
  const sockaddr_in address = Loopback(port);
  const bool connected =
      connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return connected ? std::move(connection) : FileDescriptor();
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string EnvironmentOr(const char* name, std::string_view fallback) {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : fallback);
}

bool Eventually(const std::function<bool()>& condition, Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (Duration pause(2); !condition(); pause = std::min(pause * 2, Duration(40))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void Await(std::string_view what, const std::function<bool()>& condition, Duration timeout) {
  if (!Eventually(condition, timeout)) {
    throw std::runtime_error("timed out waiting for " + std::string(what));
  }
}

}  // namespace inventoryd::test
