// The units' chains in MySQL.
#pragma once

#include <span>

#include "inventory/v1/admin.pb.h"
#include "store/chain.h"

namespace inventoryd {

struct StoreState {
  struct Unit {
    Head head;
    Time sealed_until;
    std::chrono::microseconds flush_delay{};
  };
  Time now;
  std::vector<Unit> units;
  int64_t last_flow_id = 0;
  std::optional<v1::ReconcileStatus> last_reconcile;
};

// Thread-safe. Methods throw MysqlError.
class Journal {
 public:
  virtual ~Journal() = default;

  // Fails quickly when MySQL does not answer. One snapshot.
  virtual StoreState Poll() = 0;
  virtual Head ReadHead(int unit) = 0;

  // Commits each entry that continues the chain of an open unit, and skips the others. Returns
  // whether it committed them all.
  virtual bool Append(int unit, std::span<const JournalEntry> entries) = 0;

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
