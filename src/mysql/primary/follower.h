// Keeps the pool on the primary: finds it, checks it, and leaves it when it fails or is replaced.
#pragma once

#include <deque>

#include "mysql/primary/durability.h"
#include "mysql/primary/members.h"

namespace inventoryd {

// Thread-safe, but Attach and Poll are for one thread at a time.
class Follower {
 public:
  Follower(const MysqlSettings& settings, MysqlPool& pool, Durability& durability);
  ~Follower();

  // One try. Throws LossError, another MysqlError or SetupError.
  void Attach();
  // See Journal::Poll. `read` gives what the tables say.
  StoreState Poll(absl::FunctionRef<StoreState(MysqlConnection&)> read);

  std::vector<std::string> AcceptLoss();
  // Empty before the first Attach.
  std::string store_id() const;
  // Whether an upgrade had work left at the last Attach. Whoever finds that done clears it.
  std::atomic<bool>& upgrading() { return upgrading_; }

 private:
  // A server that is being attached to. A deposed one may never finish the commit of its term.
  struct Try {
    const MysqlConnection* connection = nullptr;
    std::string server;
  };

  bool Report(size_t index, Sighting seen);
  std::vector<Endpoint> Candidates();
  void AttachTo(const Endpoint& endpoint);
  void AttachAgain();
  void Detach();
  StoreState Examine(absl::FunctionRef<StoreState(MysqlConnection&)> read);
  void AddHazards(StoreState& state) const;

  const MysqlSettings settings_;
  MysqlPool& pool_;
  Durability& durability_;
  const int64_t daemon_ = NewId();

  std::atomic<bool> upgrading_ = true;
  MysqlPool::Lease connection_;
  Endpoint endpoint_;
  int64_t term_ = 0;
  v1::Replication replication_ = v1::REPLICATION_UNSPECIFIED;
  Steady::time_point checked_;
  Steady::time_point refused_;
  std::string refusal_;

  mutable std::mutex mutex_;
  std::condition_variable sighted_;
  Members members_;
  std::string store_id_;
  std::optional<Endpoint> lacking_;  // The server that the last Attach found a loss on.
  Try trying_;
  std::deque<Scout> scouts_;
};

}  // namespace inventoryd
