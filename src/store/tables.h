// The tables that the journal is flushed into, and that serve while a unit is sealed.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <span>

#include "store/chain.h"

namespace inventoryd {

using LevelSums = std::map<Key, Counter, std::less<>>;

// Adjacent SKUs have no other between them, and are read as a range, which is much cheaper.
enum class Spread { kScattered, kAdjacent };

// A place in the reservation ids. The default is the beginning.
struct IdCursor {
  int64_t term = 0;
  int64_t serial = 0;
};
// A bounded step through them.
struct NewIds {
  IdCursor cursor;
  bool complete = false;
};
using AddId = absl::FunctionRef<void(std::string_view)>;

// Holds the locks on sealed, fully flushed units. Destroying it rolls back; each write commits.
class SealedTx {
 public:
  virtual ~SealedTx() = default;

  // If it is not sealed, nothing else may be called.
  virtual const Head& head() const = 0;
  virtual void Load(std::span<const Key> keys, View& view) = 0;
  virtual NewIds ReadNewIds(IdCursor cursor, AddId add) = 0;
  // Null writes nothing. Afterwards all that was loaded is durable.
  virtual void Commit(const stored::Entry* change) = 0;

  // These need all units.
  virtual void SetUnits(int units) = 0;
  // Sets the SKUs' rows to `sums`, which cover the flows up to `flow_id`, plus all later flows.
  virtual void Rebuild(std::span<const std::string> skus, LevelSums sums, int64_t flow_id,
                       const stored::Entry& record) = 0;
};

// Thread-safe. Methods throw MysqlError.
class Tables {
 public:
  virtual ~Tables() = default;

  // Rows and head come from one snapshot. Loads nothing unless the unit is open in `epoch`. It may
  // add counters that were not asked for, where the view has none.
  virtual Head LookUp(const Scope& scope, const Position& epoch, std::span<const Key> keys,
                      View& view) = 0;

  struct Flushed {
    int64_t weight = 0;
    std::vector<std::string> faults;  // Damage that was met.
  };
  // One bounded step, unless another is flushing.
  virtual Flushed FlushSome() = 0;
  // Flushes all that was committed before the call.
  virtual void FlushAll() = 0;

  virtual std::unique_ptr<SealedTx> LockUnit(int unit) = 0;
  // Seals every unit for a moment. The transaction sees each level's buckets as one.
  virtual std::unique_ptr<SealedTx> LockAllUnits() = 0;
  // Starts an epoch numbered above `above`, unless the unit is open or must stay sealed.
  virtual void Open(int unit, int64_t above) = 0;

  // If `complete`, every id up to the checkpoints of the `heads` has been given.
  virtual NewIds ReadNewIds(IdCursor cursor, AddId add, std::vector<Head>& heads) = 0;

  // The next overdue holds after `cursor` (empty: the first), outside any grace period. Gives none
  // while another daemon is sweeping.
  virtual std::vector<std::string> ReadOverdue(int64_t sweeper, std::string& cursor) = 0;
  // Holds that exist now are not swept for `grace`.
  virtual void StartGrace(std::chrono::seconds grace) = 0;
};

}  // namespace inventoryd
