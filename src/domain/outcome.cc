#include "domain/outcome.h"

namespace inventoryd {

v1::Refusal* AddShortage(Tx& tx, v1::Refusal* refusal, std::string_view sku,
                         std::string_view warehouse, int64_t wanted, int64_t available) {
  constexpr int kMaxShortages = 10;
  if (refusal == nullptr) {
    refusal = tx.Make<v1::Refusal>();
    refusal->set_reason(v1::REASON_INSUFFICIENT_STOCK);
    refusal->set_message(std::format("{} has {}{}, {} wanted", sku, available,
                                     warehouse.empty() ? "" : " in " + std::string(warehouse),
                                     wanted));
  }
  if (refusal->shortages_size() < kMaxShortages) {
    v1::Shortage& shortage = *refusal->add_shortages();
    *shortage.mutable_sku() = sku;
    if (!warehouse.empty()) *shortage.mutable_warehouse() = warehouse;
    shortage.set_wanted(wanted);
    shortage.set_available(available);
  }
  return refusal;
}

}  // namespace inventoryd
