// The units' chains in MySQL.
#pragma once

#include <span>

#include "inventory/v1/admin.pb.h"
#include "store/chain.h"

namespace inventoryd {

struct StoreState {
  struct Unit {
    Head head;
    Time veto_until;
    std::chrono::microseconds flush_delay{};
  };
  Steady::time_point asked;  // Just before MySQL gave `now`.
  Time now;
  std::vector<Unit> units;
  int64_t last_flow_id = 0;
  int64_t flush_rate =
      0;  // The weight that large steps have lately flushed in a second; 0: unknown.
  std::optional<v1::ReconcileStatus> last_reconcile;

  std::string primary;  // HOST:PORT
  v1::Replication replication = v1::REPLICATION_UNSPECIFIED;
  std::vector<std::string> hazards;  // What would make a failover go wrong.
  Steady::duration commit_wait{};    // How long the heartbeat has been waiting for its commit.

  int64_t term() const { return units.front().head.term; }
};

// Thread-safe. Methods throw MysqlError.
class Journal {
 public:
  virtual ~Journal() = default;

  // Also finds the primary and moves to it. Fails quickly, with the reason, while there is none
  // that commits. For one thread at a time.
  virtual StoreState Poll() = 0;
  virtual Head ReadHead(int unit) = 0;

  // Commits each entry that continues the chain of a unit that is open in `term`, and skips the
  // others. Returns whether it committed them all.
  virtual bool Append(int64_t term, int unit, std::span<const JournalEntry> entries) = 0;

  // MySQL shows a commit before it is durable, and goes on showing it after another server has
  // taken over. So no answer may rest on what was read in `term` until one of these has returned.
  virtual void Secure(int64_t term, int unit, const Position& epoch, const Position& entry) = 0;
  virtual void SecureAll(int64_t term) = 0;

  // Lets daemons write to a primary that lacks acknowledged commits. Returns their reports.
  virtual std::vector<std::string> AcceptLoss() = 0;

  struct Found {
    Head head;
    std::optional<int64_t> id;  // Empty if no entry with that number is kept.
  };
  virtual Found Find(int unit, int64_t number) = 0;

  // Ends `epoch` if it is still the unit's latest, and keeps the unit sealed for `hold`.
  virtual void Seal(int unit, const Position& epoch, std::chrono::milliseconds hold) = 0;

  // Removes flushed entries that nobody can still be asking about.
  virtual void Trim(int unit, int64_t checkpoint) = 0;
};

}  // namespace inventoryd
