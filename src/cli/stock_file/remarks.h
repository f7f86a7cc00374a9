#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace inventoryd::cli {

// Remarks about lines of a file. All are counted, and those of the first lines are kept.
class Remarks {
 public:
  static constexpr size_t kMostKept = 100;

  void Add(int64_t line, std::string text) {
    ++count_;
    first_.emplace(line, std::move(text));
    if (first_.size() > most_kept_) first_.erase(std::prev(first_.end()));
  }
  void KeepAll() { most_kept_ = SIZE_MAX; }
  int64_t count() const { return count_; }
  const std::multimap<int64_t, std::string>& first() const { return first_; }

 private:
  std::multimap<int64_t, std::string> first_;
  int64_t count_ = 0;
  size_t most_kept_ = kMostKept;
};

}  // namespace inventoryd::cli
