// What happens to sold goods: Ship and Return.
#include "domain/catalog/levels.h"
#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

int64_t UnshippedOf(const v1::Allocation& allocation) { return allocation.unshipped(); }
int64_t KeptOf(const v1::Allocation& allocation) {
  return allocation.sold() - allocation.returned();
}

}  // namespace

Outcome Ship(Tx& tx, const v1::ShipRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  if (auto repeat = edit.AnswerRepeat("Ship", request.request_id(), Fingerprint().Add(needs))) {
    return *repeat;
  }
  if (needs.empty() && !edit.Any(UnshippedOf)) {
    if (edit.Any([](const v1::Allocation& it) { return it.shipped(); })) return edit.Replay();
    return Refuse(tx, v1::REASON_EXCEEDS_RESERVATION, "{} has nothing sold to ship",
                  Describe(edit.key()));
  }
  const Shares shares = edit.Share(needs, UnshippedOf);
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, "sold and not shipped");
  v1::Refusal* blocked = edit.Each(shares, [&](v1::Allocation& allocation, int64_t quantity) {
    allocation.set_unshipped(allocation.unshipped() - quantity);
    allocation.set_shipped(allocation.shipped() + quantity);
    edit.Post(stored::FLOW_KIND_SHIP, allocation, {{kUnshipped, -quantity}});
    return RefuseIfBlocked(tx, allocation.sku(), allocation.lot());
  });
  return blocked != nullptr ? blocked : edit.Save();
}

Outcome Return(Tx& tx, const v1::ReturnRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  const std::string& elsewhere = request.to_warehouse();
  const Fingerprint content = Fingerprint().Add(needs).Add(request.disposition()).Add(elsewhere);
  if (auto repeat = edit.AnswerRepeat("Return", request.request_id(), content)) return *repeat;
  if (!elsewhere.empty() && FindWarehouse(GetWarehouses(tx), elsewhere) < 0) {
    return RefuseUnknownWarehouse(tx, elsewhere);
  }
  const Shares shares = edit.Share(needs, KeptOf);
  if (shares.unmet != nullptr) return edit.RefuseExcess(shares, "sold and not returned");
  const bool restock = request.disposition() == v1::ReturnRequest::DISPOSITION_RESTOCK;
  v1::Refusal* refusal = edit.Each(shares, [&](v1::Allocation& sold, int64_t quantity) {
    const int64_t with_buyer = KeptOf(sold) - sold.unshipped();
    const int64_t never_left = std::max<int64_t>(quantity - with_buyer, 0);
    sold.set_returned(sold.returned() + quantity);
    sold.set_unshipped(sold.unshipped() - never_left);
    const bool moves = restock && !elsewhere.empty() && elsewhere != sold.warehouse();
    edit.Post(
        stored::FLOW_KIND_RETURN, sold,
        {{kFree, restock && !moves ? quantity : 0}, {kSold, -quantity}, {kUnshipped, -never_left}});
    if (!moves) return static_cast<v1::Refusal*>(nullptr);
    tx.Post(stored::FLOW_KIND_RETURN, LevelKey(sold.sku(), elsewhere, sold.lot()),
            {{kFree, quantity}});
    return AddLevel(tx, sold.sku(), elsewhere, sold.lot());
  });
  return refusal != nullptr ? refusal : edit.Save();
}

}  // namespace inventoryd
