#pragma once

#include <chrono>
#include <cstdint>
#include <random>

namespace inventoryd::test::faults {

// Gives the same numbers with every standard library, which the standard distributions do not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int Between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool Percent(int chance) { return Between(1, 100) <= chance; }
  std::chrono::milliseconds Millis(int low, int high) {
    return std::chrono::milliseconds(Between(low, high));
  }
  template <typename Items>
  const auto& Pick(const Items& items) {
    return items[engine_() % items.size()];
  }
  Random Fork() { return Random(engine_()); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace inventoryd::test::faults
