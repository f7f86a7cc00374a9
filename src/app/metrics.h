// Every Prometheus metric. Values are read when they are scraped, so calls pay nothing for them,
// and no label holds a caller's text.
#pragma once

#include "rpc/api.h"

namespace inventoryd {

// In Prometheus's text format.
std::string MetricsPage(Api& api, const CallStats& calls, const Signals& signals);

}  // namespace inventoryd
