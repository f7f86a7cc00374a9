#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace inventoryd::cli {

// Runs `task` for each number below `count`, in rising order on that many threads. After a failure
// no more are begun, and it is thrown once the others have ended.
void InParallel(size_t count, int threads, auto task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t number = next++; number < count; number = next++) task(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.wait();
  for (auto& worker : workers) worker.get();
}

}  // namespace inventoryd::cli
