// Every Prometheus metric. Values are read when they are scraped, so calls pay nothing for them,
// and no label holds a caller's text.
#pragma once

#include "rpc/api.h"
#include "store/address.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace inventoryd {

class Metrics {
 public:
  // Throws SetupError. What it is given must outlive it.
  Metrics(const Endpoint& listen, Api& api, const CallStats& calls, const Signals& signals);
  ~Metrics();

 private:
  std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace inventoryd
