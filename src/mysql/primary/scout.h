// Keeps looking at one address of the URL, on a thread of its own, so that a member that hangs does
// not hide the promotion of another.
#pragma once

#include "mysql/client/connection.h"
#include "util/periodic.h"

namespace inventoryd {

struct Sighting {
  Endpoint endpoint;
  std::string fault;         // If it is set, the rest is not.
  bool needs_setup = false;  // Waiting will not cure the fault.
  std::string server;
  bool is_fresh = false;  // It was seen on a new connection.
  bool writable = false;
  int64_t term = 0;        // The latest in its database.
  bool owns_term = false;  // That term is this server's.
  bool has_loss = false;
};

// Whether the error is about the login, the database's name or TLS.
bool NeedsSetup(const MysqlFailure& failure);

class Scout {
 public:
  // `report` returns whether the connection is to be kept. A new one shows where the address leads
  // now.
  Scout(const MysqlSettings& settings, Endpoint endpoint, std::function<bool(Sighting)> report);

 private:
  Sighting Look();
  Sighting Ask();

  const MysqlSettings& settings_;
  const Endpoint endpoint_;
  std::optional<MysqlConnection> connection_;
  std::string server_;
  std::string stall_;  // How it last failed to answer, until it greets again.
  Periodic thread_;
};

}  // namespace inventoryd
