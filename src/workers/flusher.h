// Moves committed entries from the journal into the tables, and trims the journal.
#pragma once

#include "engine/failover/monitor.h"

namespace inventoryd {

class Flusher {
 public:
  Flusher(Journal& journal, Tables& tables, Monitor& monitor, Alerts& alerts);

 private:
  void Run(const std::stop_token& stop);
  bool IsDue() const;
  void Trim();

  Journal& journal_;
  Tables& tables_;
  Monitor& monitor_;
  Alerts& alerts_;
  Periodic thread_;
  Periodic trimmer_;
};

}  // namespace inventoryd
