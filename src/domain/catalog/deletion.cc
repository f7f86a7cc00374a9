// Deleting warehouses and SKUs. Only a mark is set, so their flows, rows and sales stay.
#include "domain/catalog/kits.h"
#include "domain/repeats.h"
#include "domain/rules.h"

namespace inventoryd {

Outcome DeleteWarehouse(Tx& tx, const WarehouseDeletion& deletion) {
  const v1::DeleteWarehouseRequest& request = *deletion.request;
  const std::string& id = request.warehouse();
  const Key receipt = ReceiptKey("DeleteWarehouse", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, Fingerprint().Add(id), nullptr)) return *repeat;
  if (!deletion.known || FindWarehouse(GetWarehouses(tx), id) < 0)
    return RefuseUnknownWarehouse(tx, id);
  if (!deletion.stocked_sku.empty()) {
    return Refuse(tx, v1::REASON_NOT_EMPTY,
                  "{} still has {} on hand, promised or on its way: empty it first", id,
                  deletion.stocked_sku);
  }
  RemoveWarehouse(tx, id);
  tx.Refer(request.request_id());
  tx.Mark(stored::FLOW_KIND_DELETE, LevelKey("", id, ""));
  return {};
}

Outcome DeleteSku(Tx& tx, const v1::DeleteSkuRequest& request) {
  const std::string& id = request.sku();
  const Key receipt = ReceiptKey("DeleteSku", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, Fingerprint().Add(id), nullptr)) return *repeat;
  if (GetSku(tx, id) == nullptr) return RefuseUnknownSku(tx, id);
  if (const std::string has = DescribeStock(tx, id); !has.empty())
    return Refuse(tx, v1::REASON_NOT_EMPTY, "{} still has {}", id, has);
  auto& sku = tx.Edit<stored::Sku>(SkuKey(id));
  if (sku.kits() > 0)
    return Refuse(tx, v1::REASON_NOT_EMPTY, "{} is still a part of {} kit(s)", id, sku.kits());
  SetComponents(tx, sku, {});
  sku.set_deleted(true);
  const bool had_shelf_life = sku.policy().min_shelf_days() > 0;
  sku.clear_policy();
  if (had_shelf_life) Unsettle(tx, id, sku.lotted());
  tx.Refer(request.request_id());
  tx.Mark(stored::FLOW_KIND_DELETE, LevelKey(id, "", ""));
  return {};
}

}  // namespace inventoryd
