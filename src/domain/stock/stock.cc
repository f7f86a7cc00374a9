// Stock that comes and goes outside orders: Receive and Adjust; and GetStock.
#include <algorithm>

#include "domain/catalog/catalog.h"
#include "domain/repeats.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

// Also reads every SKU, so that one look-up loads them all.
v1::Refusal* ResolveWarehouses(CatalogEdit& catalog, Needs& needs) {
  for (Need& need : needs) {
    catalog.Sku(need.sku);
    if (v1::Refusal* refusal = catalog.ResolveDefault(need.warehouse)) return refusal;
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
  CatalogEdit catalog(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(catalog, needs)) return refusal;
  for (const v1::ReceiveLine& line : request.lines()) {
    std::string_view warehouse = line.warehouse();
    catalog.ResolveDefault(warehouse);
    if (auto* refusal = catalog.AddLevel(line.sku(), warehouse, line.lot(), line.lot_expiry())) {
      return refusal;
    }
  }
  for (const auto& [sku, warehouse, lot, quantity] : needs) {
    if (catalog.Warehouse(warehouse)->kind() == v1::Warehouse::KIND_SUPPLIER) {
      catalog.EditLevel(sku, warehouse, lot).set_feed_time(Micros(tx.now().time));
    }
    tx.Post(stored::FLOW_KIND_RECEIVE, LevelKey(sku, warehouse, lot), {.free = quantity});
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
  CatalogEdit catalog(tx);
  if (v1::Refusal* refusal = ResolveWarehouses(catalog, needs)) return refusal;
  v1::Refusal* shortages = nullptr;
  for (const auto& [sku, warehouse, lot, delta] : needs) {
    if (catalog.Sku(sku) == nullptr) return RefuseUnknownSku(tx, sku);
    if (catalog.Warehouse(warehouse) == nullptr) return RefuseUnknownWarehouse(tx, warehouse);
    if (delta == 0) continue;
    const Key level = LevelKey(sku, warehouse, lot);
    if (delta > 0) {
      if (v1::Refusal* refusal = catalog.AddLevel(sku, warehouse, lot)) return refusal;
    } else if (const int64_t has = tx.UpTo(level, -delta); has < -delta) {
      shortages = AddShortage(tx, shortages, sku, warehouse, -delta, has);
    }
    tx.Post(stored::FLOW_KIND_ADJUST, level, {.free = delta});
  }
  return shortages;
}

Outcome GetStock(Tx& tx, const v1::GetStockRequest& request) {
  // So that a short request cannot ask for gigabytes.
  constexpr int kMaxShownLevels = 100'000;
  auto* response = tx.Make<v1::GetStockResponse>();
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  int levels = 0;
  for (const std::string& id : request.skus()) {
    v1::Stock* stock = response->add_stocks();
    stock->set_sku(id);
    stock->mutable_total();
    const auto* sku = tx.Get<stored::Sku>(SkuKey(id));
    if (sku == nullptr) continue;
    levels += sku->levels_size();
    if (levels > kMaxShownLevels) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST,
                    "these SKUs have more than {} levels: ask for fewer", kMaxShownLevels);
    }
    const auto read = [&](const Key& level) { return tx.Peek(level); };
    DescribeStock(*sku, warehouses, tx.now(), read, {}, stock);
  }
  return {response, false};
}

}  // namespace inventoryd
