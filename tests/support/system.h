// Temporary folders, ports, files and waiting.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace inventoryd::test {

using Duration = std::chrono::milliseconds;

// How long to wait for something that must happen. Generous, since machines may be busy.
inline constexpr Duration kPatience = std::chrono::seconds(60);

// A new folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::string File(std::string_view name) const { return path_ / name; }
  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A loopback port that no other test process is given while this one lives. It lies below the
// ephemeral range, so it stays free while its server restarts.
int FreePort();
std::string LoopbackAddress(int port);  // "127.0.0.1:PORT"
// Both give an invalid descriptor on failure.
FileDescriptor ListenOnLoopback(int port);
FileDescriptor ConnectToLoopback(int port);

std::string ReadFile(const std::filesystem::path& path);  // empty if there is none
std::string EnvironmentOr(const char* name, std::string_view fallback);

// Polls until `condition` holds; false if it never does.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition, Duration timeout = kPatience);
// The same, but throws a message that names `what`.
void Await(std::string_view what, const std::function<bool()>& condition,
           Duration timeout = kPatience);

}  // namespace inventoryd::test
