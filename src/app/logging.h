#pragma once

#include <string>

namespace inventoryd {

// Logs go to standard error, one line each. Call it before any thread starts.
void StartLogging(const std::string& level, const std::string& format);

}  // namespace inventoryd
