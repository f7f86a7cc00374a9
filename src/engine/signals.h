// What the daemon tells its operator: running totals and alerts. All of it is thread-safe.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "domain/types.h"

namespace inventoryd {

class Histogram {
 public:
  // `bounds` must outlive it. One more bucket takes all that is above them.
  explicit Histogram(std::span<const double> bounds)
      : bounds_(bounds), counts_(bounds.size() + 1) {}

  void Add(double value);
  size_t size() const { return counts_.size(); }
  double bound(size_t bucket) const;
  int64_t count(size_t bucket) const { return counts_[bucket]; }
  double sum() const { return sum_; }

 private:
  std::span<const double> bounds_;
  std::vector<std::atomic<int64_t>> counts_;
  std::atomic<double> sum_ = 0;
};

class Alerts {
 public:
  // Logs it if it is new. It stays until it is cleared, or is not raised again for `life`.
  void Raise(const std::string& topic, const std::string& text,
             std::chrono::seconds life = std::chrono::seconds(10));
  void Clear(const std::string& topic);
  std::vector<std::string> Open();

 private:
  struct Alert {
    std::string text;
    Steady::time_point until;
  };
  void DropOld();

  std::mutex mutex_;
  std::map<std::string, Alert> open_;
};

struct Signals {
  static constexpr auto kBatchSizes = std::to_array<double>({1, 4, 16, 64, 256, 1'024, 4'096});

  Alerts alerts;
  Histogram batch_size{kBatchSizes};
  std::atomic<int64_t> expired = 0;
  std::atomic<int64_t> borrow_waits = 0;
};

}  // namespace inventoryd
