// Sweeps overdue holds. The table only says where to look; the rule decides, like any other call.
#pragma once

#include "engine/engine.h"

namespace inventoryd {

class Expirer {
 public:
  Expirer(Engine& engine, Tables& tables);

 private:
  void Sweep(const std::stop_token& stop);
  // Returns how many lapsed.
  int64_t Expire(std::vector<std::string> ids);
  void YieldToCallers(const std::stop_token& stop) const;

  Engine& engine_;
  Tables& tables_;
  const int64_t sweeper_ = NewId();
  Periodic thread_;
};

}  // namespace inventoryd
