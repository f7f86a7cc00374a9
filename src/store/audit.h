// What reconciliation reads from MySQL.
#pragma once

#include "inventory/v1/admin.pb.h"
#include "store/tables.h"

namespace inventoryd {

struct SkuBooks {
  LevelSums flows;
  LevelSums lots;                                         // inventory_batch, over all units.
  std::map<Key, v1::Quantities, std::less<>> warehouses;  // inventory, by level key with no lot.
  std::vector<std::string> damaged_skus;
};

// One snapshot of the tables, for one thread. It locks nothing.
class AuditSnapshot {
 public:
  virtual ~AuditSnapshot() = default;

  virtual int64_t last_flow_id() const = 0;
  // The next SKUs that any table knows, in order; none at the end.
  virtual std::vector<std::string> SkusAfter(const std::string& sku) = 0;
  virtual SkuBooks ReadBooks(std::span<const std::string> skus, Spread spread) = 0;
  // Every open hold and unfinished transfer; null for a damaged one.
  virtual void EachOpenRecord(absl::FunctionRef<void(const Key&, const Message*)> visit) = 0;
};

// Thread-safe. Methods throw MysqlError.
class Audit {
 public:
  virtual ~Audit() = default;

  // With `from_checkpoint`, flows that the checkpoint has summed are not read again.
  virtual std::unique_ptr<AuditSnapshot> Begin(bool from_checkpoint) = 0;
  // A bounded step. False once the checkpoint is up to date.
  virtual bool AdvanceCheckpoint() = 0;
  virtual void ResetCheckpoint() = 0;

  // What a unit's buckets held after entry `at`. Empty if that entry is not committed, or is too
  // old to tell.
  virtual std::optional<LevelSums> BucketsAt(int unit, const Position& epoch, const Position& at,
                                             std::span<const std::string> skus) = 0;

  // True for one daemon in each interval.
  virtual bool ClaimRun(std::chrono::seconds interval) = 0;
  virtual void RecordRun(int64_t open_differences) = 0;
};

}  // namespace inventoryd
