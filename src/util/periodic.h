// A thread that runs a task again and again.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace inventoryd {

// Declare it after all that the task uses: it starts at once, and destroying it waits for the task.
class Periodic {
 public:
  // The task must not throw, and should return soon after a stop is requested.
  Periodic(std::chrono::milliseconds pause, std::function<void(const std::stop_token&)> task);

  // Cuts the current or the next pause short.
  void Wake();

 private:
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool wake_ = false;
  std::jthread thread_;
};

}  // namespace inventoryd
