// The tables that the journal is flushed into, and that serve while a unit is sealed.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "store/chain.h"

namespace inventoryd {

using LevelSums = std::map<Key, Counter, std::less<>>;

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

// One state of a sealed, fully flushed unit. For one thread.
class SealedRead {
 public:
  virtual ~SealedRead() = default;

  // If it is not sealed, nothing else may be called.
  virtual const Head& head() const = 0;
  virtual void Load(std::span<const Key> keys, View& view) = 0;
  // Comes last. Afterwards all that was loaded or written is durable.
  virtual void Commit() = 0;
};

// The same, under the locks that let it write. Destroying it before Commit rolls back.
class SealedTx : public SealedRead {
 public:
  virtual NewIds ReadNewIds(IdCursor cursor, AddId add) = 0;
  // Takes stock with conditional updates. The change must live until Commit.
  virtual void Write(const stored::Entry& change) = 0;

  // These need all units.
  virtual void SetUnits(int units) = 0;
  // One that has had a flow in the warehouse after `flow_id`; empty if there is none.
  virtual std::string FindMovedSku(const std::string& warehouse, int64_t flow_id) = 0;
  // Sets the SKUs' rows to `sums`, which cover the flows up to `flow_id`, plus all later flows.
  virtual void Rebuild(std::span<const std::string> skus, LevelSums sums, int64_t flow_id) = 0;
};

// Thread-safe. Methods throw MysqlError.
class Tables {
 public:
  virtual ~Tables() = default;

  // Rows and head come from one snapshot. Loads nothing unless the unit is open in `epoch`.
  virtual Head LookUp(const Scope& scope, const Position& epoch, std::span<const Key> keys,
                      View& view) = 0;

  // Takes no lock, unless it must flush first.
  virtual std::unique_ptr<SealedRead> ReadUnit(int unit) = 0;
  virtual std::unique_ptr<SealedTx> LockUnit(int unit) = 0;
  // Seals every unit for a moment. The transaction sees each level's buckets as one.
  virtual std::unique_ptr<SealedTx> LockAllUnits() = 0;
  // Starts an epoch numbered above `above`, unless the unit is open or must stay sealed.
  virtual void Open(int unit, int64_t above) = 0;

  // If `complete`, every id up to the checkpoints of the `heads` has been given.
  virtual NewIds ReadNewIds(IdCursor cursor, AddId add, std::vector<Head>& heads) = 0;
};

// Moves entries from the journal into the tables. Thread-safe. Methods throw MysqlError.
class Flush {
 public:
  struct Done {
    int64_t weight = 0;
    std::vector<std::string> faults;  // Damage that was met.
  };

  virtual ~Flush() = default;

  // One bounded step, unless another is flushing. After a step that failed, the next is smaller.
  virtual Done Some() = 0;
  // All that was committed before the call.
  virtual void All() = 0;
};

}  // namespace inventoryd
