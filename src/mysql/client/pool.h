// Connections to the server that is the primary now.
#pragma once

#include <condition_variable>
#include <mutex>

#include "mysql/client/connection.h"

namespace inventoryd {

// Thread-safe. A thread that holds a lease must not wait for another thread that needs one.
class MysqlPool {
 public:
  struct GiveBack {
    MysqlPool* pool = nullptr;
    bool shared = true;
    void operator()(MysqlConnection* connection) const { pool->Return(connection, shared); }
  };
  using Lease = std::unique_ptr<MysqlConnection, GiveBack>;

  // One server process. No connection leads to another, whatever becomes of its address.
  struct Target {
    Endpoint endpoint;
    std::string server;
  };

  explicit MysqlPool(MysqlSettings settings) : settings_(std::move(settings)) {}

  void Attach(Target target);
  // Cuts every connection, so that no thread waits out a timeout. Until Attach, none is given out.
  void Detach();
  std::optional<Target> target() const;

  // Throws if every connection stays busy for `patience`.
  Lease Take(std::chrono::seconds patience = kStatementTimeout);
  // A connection that is not shared, for work with a time limit of its own.
  Lease Open(std::chrono::seconds timeout);

 private:
  using Owned = std::unique_ptr<MysqlConnection>;

  void Connect(Lease& lease, std::chrono::seconds timeout);
  void Return(MysqlConnection* connection, bool shared);

  const MysqlSettings settings_;
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  std::optional<Target> target_;
  std::vector<std::pair<Owned, Steady::time_point>> idle_;
  absl::flat_hash_set<const MysqlConnection*> in_use_;  // Those that have not been cut.
  int taken_ = 0;
};

}  // namespace inventoryd
