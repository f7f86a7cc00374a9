// Stock that comes and goes outside orders: Receive, Adjust and SetAside.
#include <algorithm>

#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

Needs AdjustmentsOf(const v1::AdjustRequest& request, Slot slot) {
  Needs needs;
  for (const v1::AdjustLine& line : request.lines()) {
    if (line.set_aside() == (slot == kSetAside))
      needs.push_back({line.sku(), line.warehouse(), line.lot(), line.delta()});
  }
  Merge(needs);
  return needs;
}

v1::Refusal* AdjustSlot(Tx& tx, Needs& needs, Slot slot, bool allow_similar) {
  if (v1::Refusal* refusal = ResolveKnownPlaces(tx, needs)) return refusal;
  v1::Refusal* shortages = nullptr;
  for (const auto& [sku, warehouse, lot, delta, spare, kit] : needs) {
    if (delta == 0) continue;
    const Key level = LevelKey(sku, warehouse, lot);
    if (delta > 0) {
      if (auto* refusal = AddLevel(tx, sku, warehouse, lot, {}, allow_similar)) return refusal;
    } else {
      const int64_t has = slot == kFree ? tx.UpTo(level, -delta) : tx.Exact(level, slot);
      if (has < -delta) shortages = AddShortage(tx, shortages, sku, warehouse, -delta, has);
    }
    tx.Post(stored::FLOW_KIND_ADJUST, level, {{slot, delta}});
  }
  return shortages;
}

}  // namespace

Outcome Receive(Tx& tx, const v1::ReceiveRequest& request) {
  Needs needs = MergeLines(request.lines());
  const Fingerprint content = Fingerprint().Add(needs).AddLotDates(request.lines());
  const Key receipt = ReceiptKey("Receive", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;

  tx.Refer(request.request_id());
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(tx, warehouses, needs)) return refusal;
  for (const v1::ReceiveLine& line : request.lines()) {
    std::string_view warehouse = line.warehouse();
    ResolveDefault(tx, warehouses, warehouse);
    if (auto* refusal = AddLevel(tx, line.sku(), warehouse, line.lot(), line.lot_expiry(),
                                 request.allow_similar())) {
      return refusal;
    }
    if (v1::Refusal* refusal = RefuseIfClosed(tx, warehouse)) return refusal;
  }
  for (const auto& [sku, warehouse, lot, quantity, spare, kit] : needs) {
    const Shelf shelf = ShelfOf(tx, sku, warehouse);
    if (shelf.settings().kind() == v1::Warehouse::KIND_SUPPLIER) {
      NoteFeed(shelf, lot, Micros(tx.now()));
    }
    tx.Post(stored::FLOW_KIND_RECEIVE, LevelKey(sku, warehouse, lot), {{kFree, quantity}});
  }
  return {};
}

Outcome Adjust(Tx& tx, const v1::AdjustRequest& request) {
  Needs available = AdjustmentsOf(request, kFree);
  Needs set_aside = AdjustmentsOf(request, kSetAside);
  Fingerprint content = Fingerprint().Add(available).Add(request.note());
  if (!set_aside.empty()) content.Add(set_aside);
  const Key receipt = ReceiptKey("Adjust", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;
  tx.Refer(request.request_id(), request.note());
  v1::Refusal* refusal = AdjustSlot(tx, available, kFree, request.allow_similar());
  return refusal != nullptr ? refusal
                            : AdjustSlot(tx, set_aside, kSetAside, request.allow_similar());
}

Outcome SetAside(Tx& tx, const v1::SetAsideRequest& request) {
  Needs needs = MergeLines(request.lines());
  const Fingerprint content = Fingerprint().Add(needs).Add(request.note()).Add(request.put_back());
  const Key receipt = ReceiptKey("SetAside", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;
  tx.Refer(request.request_id(), request.note());
  if (v1::Refusal* refusal = ResolveKnownPlaces(tx, needs)) return refusal;
  v1::Refusal* shortages = nullptr;
  for (const auto& [sku, warehouse, lot, quantity, spare, kit] : needs) {
    const Key level = LevelKey(sku, warehouse, lot);
    if (!request.put_back()) {
      tx.Post(stored::FLOW_KIND_SET_ASIDE, level, {{kFree, -quantity}, {kSetAside, quantity}});
      shortages = AddIfLacking(tx, shortages, level, quantity);
    } else if (const int64_t had = PutBack(tx, level, quantity); had < quantity) {
      shortages = AddShortage(tx, shortages, sku, warehouse, quantity, had);
    }
  }
  return shortages;
}

}  // namespace inventoryd
