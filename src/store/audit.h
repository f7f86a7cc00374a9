// What reconciliation reads from MySQL.
#pragma once

#include "inventory/v1/admin.pb.h"
#include "store/tables.h"

namespace inventoryd {

// Adjacent SKUs have no other between them, and are read as a range, which is much cheaper.
enum class Spread { kScattered, kAdjacent };

struct SkuBooks {
  LevelSums flows;
  LevelSums lots;    // inventory_batch, over all units.
  LevelSums totals;  // inventory and sku_total, by their own keys.
  std::vector<Key> damaged_records;
};

// Once it is true, the work under way throws MysqlError.
using Cancelled = std::function<bool()>;
inline constexpr std::string_view kAuditStopped = "the reconciliation was stopped";

// One snapshot of the tables, for one thread. It locks nothing.
class AuditSnapshot {
 public:
  virtual ~AuditSnapshot() = default;

  virtual int64_t last_flow_id() const = 0;
  // The next SKUs that any table knows, in order and with a bounded number of levels; none at the
  // end.
  virtual std::vector<std::string> SkusAfter(const std::string& sku) = 0;
  // At most 800 SKUs, in order.
  virtual SkuBooks ReadBooks(std::span<const std::string> skus, Spread spread) = 0;
  // Every open hold and unfinished transfer; null for a damaged one.
  virtual void EachOpenRecord(absl::FunctionRef<void(const Key&, const Message*)> visit) = 0;
};

// Thread-safe. Methods throw MysqlError.
class Audit {
 public:
  virtual ~Audit() = default;

  // With `from_checkpoint`, flows that the checkpoint has summed are not read again.
  virtual std::unique_ptr<AuditSnapshot> Begin(bool from_checkpoint, Cancelled cancelled) = 0;
  // A bounded step. False once the checkpoint is up to date.
  virtual bool AdvanceCheckpoint() = 0;
  virtual void ResetCheckpoint() = 0;

  // What a unit's buckets of these counters held after entry `at`. Empty if that entry is not
  // committed, or is too old to tell.
  virtual std::optional<LevelSums> BucketsAt(int unit, const Position& epoch, const Position& at,
                                             std::span<const Key> keys) = 0;

  // True for one daemon in each interval.
  virtual bool ClaimRun(std::chrono::seconds interval) = 0;
  virtual void RecordRun(int64_t open_differences) = 0;
};

}  // namespace inventoryd
