// The daemon's metrics port.
#pragma once

#include <map>
#include <string>

namespace inventoryd::test {

// The whole reply, from its status line on. Throws if nothing listens.
std::string HttpGet(int port, const std::string& path);

// The samples at /metrics, by their text, such as `inventoryd_unit_on_redis{unit="0"}`.
std::map<std::string, double> Scrape(int port);

}  // namespace inventoryd::test
