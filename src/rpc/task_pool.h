// Threads for handlers that must wait on a store, with a bounded queue.
#pragma once

#include <deque>
#include <thread>

#include "rpc/exchange.h"

namespace inventoryd {

// Thread-safe. Destroying it finishes the queued tasks.
class TaskPool {
 public:
  TaskPool(int threads, size_t max_waiting);

  // The task must end the exchange, or throw; a store's error then becomes its refusal.
  void Run(Exchange& exchange, std::function<void()> task);

 private:
  void Work(const std::stop_token& stop);

  const size_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::deque<std::pair<Exchange*, std::function<void()>>> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace inventoryd
