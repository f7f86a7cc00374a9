// What open holds and unfinished transfers say must be frozen or incoming, for a range of SKUs.
#pragma once

#include "store/audit.h"

namespace inventoryd {

// It keeps a bounded number of levels, and reads the records again for the SKUs beyond them.
class PromisedStock {
 public:
  using OnDamage = std::function<void(const Key& record)>;
  PromisedStock(AuditSnapshot& snapshot, OnDamage on_damage)
      : snapshot_(snapshot), on_damage_(std::move(on_damage)) {}

  static bool Covers(Slot slot) { return slot == kFrozen || slot == kIncoming; }
  // For rising SKUs. The result covers at least this one, and is valid until the next call.
  const LevelSums& From(const std::string& sku);

 private:
  void Add(const std::string& sku, std::string_view warehouse, std::string_view lot, Slot slot,
           int64_t quantity);
  void AddRecord(const Key& key, const Message& record);

  AuditSnapshot& snapshot_;
  OnDamage on_damage_;
  LevelSums sums_;
  std::optional<std::string> first_;
  std::optional<std::string> end_;  // The first SKU that is not covered.
};

}  // namespace inventoryd
