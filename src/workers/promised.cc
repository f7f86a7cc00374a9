#include "workers/promised.h"

#include "domain/rules.h"

namespace inventoryd {
namespace {

constexpr size_t kMaxPromisedLevels = 200'000;

}  // namespace

void PromisedStock::Add(const std::string& sku, std::string_view warehouse, std::string_view lot,
                        Slot slot, int64_t quantity) {
  if (quantity == 0 || sku < *first_ || (end_ && sku >= *end_)) return;
  sums_[LevelKey(sku, warehouse, lot)][slot] += quantity;
  if (sums_.size() <= kMaxPromisedLevels) return;
  end_ = PartsOf(sums_.rbegin()->first)[0];
  sums_.erase(sums_.lower_bound(LevelKey(*end_, "", "")), sums_.end());
}

void PromisedStock::AddRecord(const Key& key, const Message& record) {
  if (KindOf(key) == KeyKind::kReservation) {
    for (const auto& it :
         static_cast<const stored::Reservation&>(record).reservation().allocations()) {
      if (it.waiting() == 0) Add(it.sku(), it.warehouse(), it.lot(), kFrozen, it.frozen());
    }
    return;
  }
  if (KindOf(key) == KeyKind::kWaitingList) {
    const KeyParts ids = PartsOf(key);
    return Add(std::string(ids[0]), ids[1], "", kFrozen,
               static_cast<const stored::WaitingList&>(record).left_short());
  }
  const v1::Transfer& transfer = static_cast<const stored::Transfer&>(record).transfer();
  for (const v1::TransferLine& line : transfer.lines()) {
    if (transfer.state() == v1::Transfer::STATE_ALLOCATING) {
      Add(line.sku(), transfer.from_warehouse(), line.lot(), kFrozen, line.quantity());
    } else {
      Add(line.sku(), transfer.to_warehouse(), line.lot(), kIncoming, InTransit(line));
    }
  }
}

const LevelSums& PromisedStock::From(const std::string& sku) {
  if (first_ && (!end_ || sku < *end_)) return sums_;
  const bool first_reading = !first_;
  first_ = sku;
  end_.reset();
  sums_.clear();
  snapshot_.EachOpenRecord([&](const Key& key, const Message* record) {
    if (record != nullptr) {
      AddRecord(key, *record);
    } else if (first_reading) {
      on_damage_(key);
    }
  });
  return sums_;
}

}  // namespace inventoryd
