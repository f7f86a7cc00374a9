// Preloaded into a database server, this makes its disk misbehave while a file of a certain name is
// in the folder FAULTY_DISK:
//   hold   writes to the redo log wait, so a kill loses them as a power cut would
//   full   no table's file can grow
// When a fault strikes, it leaves the file `struck` there.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

namespace {

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string ControlFile(const char* name) {
  const char* folder = std::getenv("FAULTY_DISK");
  return std::string(folder != nullptr ? folder : "") + "/" + name;
}

bool IsOn(const char* fault) { return access(ControlFile(fault).c_str(), F_OK) == 0; }

void NoteStrike() { close(open(ControlFile("struck").c_str(), O_CREAT | O_CLOEXEC, 0600)); }

std::string PathOf(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

void AwaitLog(int descriptor) {
  if (!IsOn("hold")) return;
  const std::string path = PathOf(descriptor);
  if (path.find("ib_logfile") == path.npos && path.find("#ib_redo") == path.npos) return;
  NoteStrike();
  while (IsOn("hold")) usleep(1000);
}

bool LacksRoom(int descriptor, off64_t end) {
  struct stat64 file{};
  if (!IsOn("full") || !PathOf(descriptor).ends_with(".ibd") || fstat64(descriptor, &file) != 0 ||
      end <= file.st_size) {
    return false;
  }
  NoteStrike();
  errno = ENOSPC;
  return true;
}

}  // namespace

extern "C" ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t at) {
  static auto* const original = Original<ssize_t(int, const void*, size_t, off64_t)>("pwrite64");
  AwaitLog(descriptor);
  return LacksRoom(descriptor, at + static_cast<off64_t>(size))
             ? -1
             : original(descriptor, bytes, size, at);
}

extern "C" ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t at) {
  return pwrite64(descriptor, bytes, size, at);
}

extern "C" int fallocate64(int descriptor, int mode, off64_t at, off64_t size) {
  static auto* const original = Original<int(int, int, off64_t, off64_t)>("fallocate64");
  return LacksRoom(descriptor, at + size) ? -1 : original(descriptor, mode, at, size);
}

extern "C" int fallocate(int descriptor, int mode, off_t at, off_t size) {
  return fallocate64(descriptor, mode, at, size);
}

extern "C" int posix_fallocate64(int descriptor, off64_t at, off64_t size) {
  static auto* const original = Original<int(int, off64_t, off64_t)>("posix_fallocate64");
  return LacksRoom(descriptor, at + size) ? ENOSPC : original(descriptor, at, size);
}

extern "C" int posix_fallocate(int descriptor, off_t at, off_t size) {
  return posix_fallocate64(descriptor, at, size);
}

extern "C" int ftruncate64(int descriptor, off64_t size) noexcept {
  static auto* const original = Original<int(int, off64_t)>("ftruncate64");
  return LacksRoom(descriptor, size) ? -1 : original(descriptor, size);
}

extern "C" int ftruncate(int descriptor, off_t size) noexcept {
  return ftruncate64(descriptor, size);
}
