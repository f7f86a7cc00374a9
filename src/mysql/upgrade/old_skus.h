// Before format 3, one record listed all of a SKU's levels. Each is converted when it is first
// needed, and the rest in the background, so that writes need not wait for them all.
#pragma once

#include "inventory/store/v1/format2.pb.h"
#include "mysql/client/pool.h"
#include "mysql/rows/layout.h"

namespace inventoryd {

// Stages what makes the catalog say what the old record does.
void AdoptOldSku(Tx& tx, std::string_view id, const stored::OldSku& old);

// These commit, and need a connection that is in no transaction. The first takes the SKUs that the
// keys are about. The second takes a bounded number after `last`, moves that on, and returns false
// if there were none.
void ConvertSkus(MysqlConnection& connection, std::span<const Key> keys);
bool ConvertSkusAfter(MysqlConnection& connection, std::string& last);

// The same on a connection of its own, and at no cost once the upgrade is over. Thread-safe.
class OldSkus {
 public:
  OldSkus(MysqlPool& pool, const std::atomic<bool>& upgrading)
      : pool_(pool), upgrading_(upgrading) {}

  bool remain() const { return upgrading_; }
  void Convert(std::span<const Key> keys);
  bool ConvertAfter(std::string& last);

 private:
  void Run(absl::FunctionRef<void(MysqlConnection&)> work);

  MysqlPool& pool_;
  const std::atomic<bool>& upgrading_;
  std::mutex mutex_;
  MysqlPool::Lease connection_;
};

}  // namespace inventoryd
