#include "util/periodic.h"

#include <utility>

namespace inventoryd {

Periodic::Periodic(std::chrono::milliseconds pause,
                   std::function<void(const std::stop_token&)> task) {
  const std::lock_guard starting(mutex_);
  thread_ = std::jthread([this, pause, task = std::move(task)](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      lock.unlock();
      task(stop);
      lock.lock();
      woken_.wait_for(lock, stop, pause, [&] { return std::exchange(wake_, false); });
    }
  });
}

void Periodic::Wake() {
  const std::lock_guard lock(mutex_);
  wake_ = true;
  woken_.notify_one();
}

}  // namespace inventoryd
