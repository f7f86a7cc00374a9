// Turns what time changes into writes: holds expire, and SKUs catch up with their lots' dates,
// their feeds' age and their warehouses' settings, and kits with their parts. Each runs through the
// engine like any other call.
#pragma once

#include "engine/engine.h"

namespace inventoryd {

class Sweeper {
 public:
  Sweeper(Engine& engine, const Database& database);

 private:
  struct Swept {
    int64_t changed = 0;
    bool whole = true;  // Nothing was passed over.
  };
  using Read = absl::FunctionRef<SweepStep(const std::string& cursor)>;

  // Runs a request for each id that `read` gives.
  template <class Given>
  Swept Sweep(const std::stop_token& stop, Read read, std::atomic<int64_t>* count = nullptr);
  void SweepTerms(const std::stop_token& stop);
  void SweepKits(const std::stop_token& stop);
  void Guarded(absl::FunctionRef<void()> sweep);
  void YieldToCallers(const std::stop_token& stop) const;

  Engine& engine_;
  const Database& database_;
  const int64_t sweeper_ = NewId();
  std::string last_part_;
  Periodic holds_;
  Periodic terms_;
};

}  // namespace inventoryd
