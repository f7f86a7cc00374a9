// Preloaded into a program, this puts its wall clock off by one of:
//   CLOCK_SHIFT_SECONDS   a fixed number, as on a machine whose clock is wrong
//   CLOCK_SHIFT_FILE      the seconds in this file, a time_t that may change while the program runs
// libfaketime cannot: it deadlocks with jemalloc, and misses Abseil's timed waits.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

const time_t* MapShiftFile() {
  const char* path = std::getenv("CLOCK_SHIFT_FILE");
  if (path == nullptr) return nullptr;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  void* mapped = mmap(nullptr, sizeof(time_t), PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) std::abort();
  close(file);
  return static_cast<const time_t*>(mapped);
}

// Nothing here may allocate, since the allocator reads the clock.
time_t Shift() {
  static const time_t* const mapped = MapShiftFile();
  if (mapped != nullptr) return __atomic_load_n(mapped, __ATOMIC_RELAXED);
  const char* text = std::getenv("CLOCK_SHIFT_SECONDS");
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  static auto* const original = Original<int(clockid_t, timespec*)>("clock_gettime");
  const int result = original(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += Shift();
  return result;
}

extern "C" int gettimeofday(timeval* now, void* /*zone*/) noexcept {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  *now = {exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

extern "C" time_t time(time_t* now) noexcept {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  if (now != nullptr) *now = exact.tv_sec;
  return exact.tv_sec;
}

// The kernel's clock is not shifted, so a wait until a time of day is shifted back.
extern "C" intptr_t syscall(intptr_t number, ...) noexcept {
  static auto* const original = Original<intptr_t(intptr_t, ...)>("syscall");
  std::array<void*, 6> arguments{};
  va_list list;
  va_start(list, number);
  for (void*& argument : arguments) argument = va_arg(list, void*);
  va_end(list);
  timespec until{};
  if (number == SYS_futex && arguments[3] != nullptr &&
      (reinterpret_cast<intptr_t>(arguments[1]) & FUTEX_CLOCK_REALTIME) != 0) {
    until = *static_cast<timespec*>(arguments[3]);
    until.tv_sec -= Shift();
    arguments[3] = &until;
  }
  return original(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                  arguments[5]);
}

// The C library's own waits do not pass through syscall().
extern "C" int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      clockid_t clock, const timespec* shifted) {
  static auto* const original =
      Original<int(pthread_cond_t*, pthread_mutex_t*, clockid_t, const timespec*)>(
          "pthread_cond_clockwait");
  timespec until = *shifted;
  if (clock == CLOCK_REALTIME) until.tv_sec -= Shift();
  return original(condition, mutex, clock, &until);
}

extern "C" int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      const timespec* until) {
  // A condition does not tell which clock it uses, but no machine has been up for 30 years.
  constexpr time_t kLongestUptime = 1'000'000'000;
  return pthread_cond_clockwait(
      condition, mutex, until->tv_sec > kLongestUptime ? CLOCK_REALTIME : CLOCK_MONOTONIC, until);
}
