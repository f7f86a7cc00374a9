// Stock that comes and goes outside orders: Receive and Adjust.
#include <algorithm>

#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

// Also reads every SKU, so that one look-up loads them all.
v1::Refusal* ResolveWarehouses(Tx& tx, const stored::Warehouses& warehouses, Needs& needs) {
  for (Need& need : needs) {
    tx.Get(SkuKey(need.sku));
    if (v1::Refusal* refusal = ResolveDefault(tx, warehouses, need.warehouse)) return refusal;
  }
  Merge(needs);
  return nullptr;
}

}  // namespace

Outcome Receive(Tx& tx, const v1::ReceiveRequest& request) {
  Needs needs = MergeLines(request.lines());
  std::vector<std::array<std::string_view, 3>> dates;
  for (const v1::ReceiveLine& line : request.lines()) {
    if (!line.lot_expiry().empty()) dates.push_back({line.sku(), line.lot(), line.lot_expiry()});
  }
  std::ranges::sort(dates);
  dates.erase(std::unique(dates.begin(), dates.end()), dates.end());
  Fingerprint content = Fingerprint().Add(needs);
  for (const auto& [sku, lot, date] : dates) content.Add(sku).Add(lot).Add(date);
  const Key receipt = ReceiptKey("Receive", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;

  tx.Refer(request.request_id());
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(tx, warehouses, needs)) return refusal;
  for (const v1::ReceiveLine& line : request.lines()) {
    std::string_view warehouse = line.warehouse();
    ResolveDefault(tx, warehouses, warehouse);
    if (auto* refusal = AddLevel(tx, line.sku(), warehouse, line.lot(), line.lot_expiry())) {
      return refusal;
    }
  }
  for (const auto& [sku, warehouse, lot, quantity] : needs) {
    const Shelf shelf = ShelfOf(tx, sku, warehouse);
    if (shelf.settings().kind() == v1::Warehouse::KIND_SUPPLIER) {
      NoteFeed(shelf, lot, Micros(tx.now().time));
    }
    tx.Post(stored::FLOW_KIND_RECEIVE, LevelKey(sku, warehouse, lot), {{kFree, quantity}});
  }
  return {};
}

Outcome Adjust(Tx& tx, const v1::AdjustRequest& request) {
  Needs needs;
  for (const v1::AdjustLine& line : request.lines()) {
    needs.push_back({line.sku(), line.warehouse(), line.lot(), line.delta()});
  }
  Merge(needs);
  const Fingerprint content = Fingerprint().Add(needs).Add(request.note());
  const Key receipt = ReceiptKey("Adjust", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;

  tx.Refer(request.request_id(), request.note());
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(tx, warehouses, needs)) return refusal;
  v1::Refusal* shortages = nullptr;
  for (const auto& [sku, warehouse, lot, delta] : needs) {
    if (tx.Get(SkuKey(sku)) == nullptr) return RefuseUnknownSku(tx, sku);
    if (FindWarehouse(warehouses, warehouse) < 0) return RefuseUnknownWarehouse(tx, warehouse);
    if (delta == 0) continue;
    const Key level = LevelKey(sku, warehouse, lot);
    if (delta > 0) {
      if (v1::Refusal* refusal = AddLevel(tx, sku, warehouse, lot)) return refusal;
    } else if (const int64_t has = tx.UpTo(level, -delta); has < -delta) {
      shortages = AddShortage(tx, shortages, sku, warehouse, -delta, has);
    }
    tx.Post(stored::FLOW_KIND_ADJUST, level, {{kFree, delta}});
  }
  return shortages;
}

}  // namespace inventoryd
