#include "rpc/task_pool.h"

#include "store/reports.h"

namespace inventoryd {

TaskPool::TaskPool(int threads, size_t max_waiting) : max_waiting_(max_waiting) {
  for (int index = 0; index < threads; ++index) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

void TaskPool::Run(Exchange& exchange, std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= max_waiting_) {
    lock.unlock();
    return exchange.Refuse(v1::REASON_UNAVAILABLE, "too many calls of this kind are waiting");
  }
  waiting_.emplace_back(&exchange, std::move(task));
  filled_.notify_one();
}

void TaskPool::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (filled_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    const auto [exchange, task] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      if (exchange->deadline <= Steady::now()) {
        exchange->Refuse(v1::REASON_UNAVAILABLE, "the deadline passed while the call was waiting");
      } else {
        task();
      }
    } catch (const DamagedRow& error) {
      exchange->Refuse(v1::REASON_DAMAGED_DATA, error.what());
    } catch (const std::runtime_error& error) {
      exchange->Refuse(v1::REASON_UNAVAILABLE, error.what());
    }
    lock.lock();
  }
}

}  // namespace inventoryd
