// A map that drops what is cold when it weighs too much.
#pragma once

#include <algorithm>
#include <vector>

#include "domain/types.h"

namespace inventoryd {

// Not thread-safe, not even to read. Put, Erase and Trim invalidate pointers into it.
template <class Value>
class Cache {
 public:
  Value* Find(std::string_view key) const {
    const auto found = items_.find(key);
    if (found == items_.end()) return nullptr;
    found->second.used = clock_;
    return &found->second.value;
  }

  // `heap_bytes` is what the value holds outside itself.
  Value& Put(std::string_view key, Value value, size_t heap_bytes = 0) {
    // A table is at least 7/16 full.
    const auto bytes =
        static_cast<uint32_t>(2 * sizeof(Item) + 2 * sizeof(std::string) + key.size() + heap_bytes);
    Item& item = items_[key];
    bytes_ = bytes_ + bytes - item.bytes;
    item = {std::move(value), clock_, bytes};
    return item.value;
  }

  void Erase(std::string_view key) {
    if (const auto found = items_.find(key); found != items_.end()) Drop(found);
  }

  // Above `max_bytes`, drops the items that were used longest ago until half of that is left. Those
  // that were used between the same two calls count as equally old.
  void Trim(size_t max_bytes) {
    ++clock_;
    if (bytes_ <= max_bytes) return;
    std::vector<std::pair<uint32_t, uint32_t>> ages;
    ages.reserve(items_.size());
    for (const auto& [key, item] : items_) ages.emplace_back(clock_ - item.used, item.bytes);
    std::ranges::sort(ages);
    size_t kept = 0;
    const uint32_t too_old = std::ranges::find_if(ages, [&](const auto& age) {
                               return (kept += age.second) > max_bytes / 2;
                             })->first;
    for (auto next = items_.begin(); next != items_.end();) {
      if (const auto item = next++; clock_ - item->second.used >= too_old) Drop(item);
    }
    // A table keeps its size otherwise, and one huge job would set that for good.
    items_.rehash(0);
  }

 private:
  struct Item {
    Value value{};
    uint32_t used = 0;
    uint32_t bytes = 0;
  };

  void Drop(typename TextMap<Item>::iterator item) {
    bytes_ -= item->second.bytes;
    items_.erase(item);
  }

  mutable TextMap<Item> items_;
  size_t bytes_ = 0;
  uint32_t clock_ = 0;
};

}  // namespace inventoryd
