// Moves committed entries from the journal into the tables, and trims the journal.
#pragma once

#include "engine/failover/monitor.h"

namespace inventoryd {

class Flusher {
 public:
  Flusher(const Database& database, Monitor& monitor, Alerts& alerts);

 private:
  void Run(const std::stop_token& stop);
  bool IsDue() const;
  void Trim();

  const Database& database_;
  Monitor& monitor_;
  Alerts& alerts_;
  Periodic thread_;
  Periodic trimmer_;
};

}  // namespace inventoryd
