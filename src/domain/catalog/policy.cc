// Settings: warehouses, SKU policies and lots.
#include <google/protobuf/util/field_mask_util.h>

#include <ranges>
#include <set>

#include "domain/catalog/kits.h"
#include "domain/catalog/look_alikes.h"
#include "domain/repeats.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::FieldMask;
using google::protobuf::util::FieldMaskUtil;

// Copies the fields in the mask or, without one, those that are set. Returns their names.
std::string ApplyMask(const Message& from, FieldMask mask, Message& to) {
  if (mask.paths().empty()) {
    std::vector<const FieldDescriptor*> fields;
    from.GetReflection()->ListFields(from, &fields);
    for (const FieldDescriptor* field : fields) mask.add_paths(std::string(field->name()));
  }
  FieldMaskUtil::MergeOptions options;
  options.set_replace_message_fields(true);
  FieldMaskUtil::MergeMessageTo(from, mask, options, &to);
  const std::set<std::string> sorted(mask.paths().begin(), mask.paths().end());
  return std::ranges::to<std::string>(sorted | std::views::join_with(','));
}

Fingerprint& AddSettings(Fingerprint& content, const v1::Warehouse& it) {
  content.Add(it.warehouse()).Add(it.kind()).Add(it.priority()).Add(it.buffer());
  content.Add(Length(it.max_feed_age()).count());
  if (it.last_resort()) content.Add("last_resort");
  if (!it.time_zone().empty()) content.Add(it.time_zone());
  return it.closed() ? content.Add("closed") : content;
}

Fingerprint& AddSettings(Fingerprint& content, const v1::SkuPolicy& it) {
  content.Add(it.sku()).Add(it.safety_stock()).Add(it.low_stock_threshold());
  content.Add(it.buyer_limit()).Add(it.campaign());
  return it.min_shelf_days() != 0 ? content.Add(it.min_shelf_days()) : content;
}

template <class Settings>
Fingerprint UpdateContent(const Settings& settings, const FieldMask& mask, std::string_view id) {
  Settings masked;
  Fingerprint content;
  content.Add(id).Add(ApplyMask(settings, mask, masked));
  return AddSettings(content, masked);
}

v1::SkuPolicy* PolicyOf(Tx& tx, const std::string& id, const stored::Sku& sku) {
  v1::SkuPolicy* policy = tx.Copy(sku.policy());
  policy->set_sku(id);
  return policy;
}

v1::Refusal* ChangeLot(Tx& tx, std::string_view sku, std::string_view id,
                       absl::FunctionRef<void(stored::Lot&)> change) {
  const bool found = Exists(GetLot(tx, sku, id));
  // A deleted SKU's goods may still be with buyers, and come back.
  if (tx.Get(SkuKey(sku)) == nullptr) return RefuseUnknownSku(tx, sku);
  if (!found) return Refuse(tx, v1::REASON_UNKNOWN_LOT, "{} has no lot {}", sku, id);
  auto& lot = tx.Edit<stored::Lot>(LotKey(sku, id));
  change(lot);
  Unsettle(tx, sku, lot.warehouses());
  return nullptr;
}

}  // namespace

Outcome UpdateWarehouse(Tx& tx, const v1::UpdateWarehouseRequest& request) {
  const std::string& id = request.warehouse().warehouse();
  const auto current = [&] {
    const stored::Warehouses& warehouses = GetWarehouses(tx);
    return tx.Copy(SiteAt(warehouses, NumberOf(warehouses, id)).settings());
  };
  if (auto repeat =
          AnswerRepeat(tx, ReceiptKey("UpdateWarehouse", "", request.request_id()),
                       UpdateContent(request.warehouse(), request.update_mask(), id), current())) {
    return *repeat;
  }
  if (auto* refusal = request.allow_similar() ? nullptr : RefuseSimilarWarehouse(tx, id))
    return refusal;
  if (v1::Refusal* refusal = AddWarehouse(tx, id)) return refusal;
  v1::Warehouse& warehouse = *current();
  ApplyMask(request.warehouse(), request.update_mask(), warehouse);
  if (warehouse.kind() == v1::Warehouse::KIND_UNSPECIFIED) {
    warehouse.set_kind(v1::Warehouse::KIND_DOMESTIC);
  }
  // As the table keeps it.
  const auto max_feed_age = Length(warehouse.max_feed_age());
  warehouse.clear_max_feed_age();
  if (max_feed_age.count() > 0) SetLength(warehouse.mutable_max_feed_age(), max_feed_age);
  const bool has_feed = warehouse.kind() == v1::Warehouse::KIND_SUPPLIER;
  if (!has_feed && warehouse.has_max_feed_age())
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "only a supplier may have a max_feed_age");
  if (!has_feed && warehouse.kind() != v1::Warehouse::KIND_STORE && warehouse.buffer() != 0)
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "only a supplier or a store may have a buffer");
  SetWarehouse(tx, warehouse);
  tx.Refer(request.request_id(),
           std::format("kind={} priority={} buffer={} max_feed_age={}s{}{}{}{}",
                       v1::Warehouse::Kind_Name(warehouse.kind()), warehouse.priority(),
                       warehouse.buffer(), warehouse.max_feed_age().seconds(),
                       warehouse.closed() ? " closed" : "",
                       warehouse.last_resort() ? " last_resort" : "",
                       warehouse.time_zone().empty() ? "" : " time_zone=", warehouse.time_zone()));
  tx.Mark(stored::FLOW_KIND_WAREHOUSE, LevelKey("", id, ""));
  return {&warehouse, false};
}

Outcome UpdateSkuPolicy(Tx& tx, const v1::UpdateSkuPolicyRequest& request) {
  const std::string& id = request.policy().sku();
  const auto* current = GetSku(tx, id);
  if (auto repeat = AnswerRepeat(tx, ReceiptKey("UpdateSkuPolicy", "", request.request_id()),
                                 UpdateContent(request.policy(), request.update_mask(), id),
                                 current != nullptr ? PolicyOf(tx, id, *current) : nullptr)) {
    return *repeat;
  }
  if (current == nullptr) return RefuseUnknownSku(tx, id);
  auto& sku = tx.Edit<stored::Sku>(SkuKey(id));
  v1::SkuPolicy& policy = *sku.mutable_policy();
  const int shelf_days = policy.min_shelf_days();
  ApplyMask(request.policy(), request.update_mask(), policy);
  policy.clear_sku();
  if (policy.buyer_limit() > 0 && policy.campaign().empty()) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "a buyer_limit needs a campaign");
  }
  if (IsKit(sku) && (policy.safety_stock() > 0 || policy.min_shelf_days() > 0)) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST,
                  "{} is a kit: set safety_stock and min_shelf_days on its parts", id);
  }
  if (IsKit(sku)) sku.set_built(SellableKits(tx, sku));
  if (policy.min_shelf_days() != shelf_days) Unsettle(tx, id, sku.lotted());
  sku.set_highest_buyer_limit(std::max(sku.highest_buyer_limit(), policy.buyer_limit()));
  tx.Refer(request.request_id(),
           std::format("safety_stock={} low_stock_threshold={} buyer_limit={} campaign={}{}",
                       policy.safety_stock(), policy.low_stock_threshold(), policy.buyer_limit(),
                       policy.campaign(),
                       policy.min_shelf_days() > 0
                           ? std::format(" min_shelf_days={}", policy.min_shelf_days())
                           : ""));
  tx.Mark(stored::FLOW_KIND_POLICY, LevelKey(id, "", ""));
  return {PolicyOf(tx, id, sku), false};
}

Outcome GetSkuPolicy(Tx& tx, const v1::GetSkuPolicyRequest& request) {
  const auto* sku = GetSku(tx, request.sku());
  if (sku == nullptr) return RefuseUnknownSku(tx, request.sku());
  return {PolicyOf(tx, request.sku(), *sku), false};
}

Outcome BlockLot(Tx& tx, const v1::BlockLotRequest& request) {
  Fingerprint content;
  content.Add(request.sku()).Add(request.lot()).Add(request.unblock()).Add(request.note());
  const Key receipt = ReceiptKey("BlockLot", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;
  const auto block = [&](stored::Lot& lot) { lot.set_blocked(!request.unblock()); };
  if (v1::Refusal* refusal = ChangeLot(tx, request.sku(), request.lot(), block)) return refusal;
  tx.Refer(request.request_id(), request.note());
  tx.Mark(request.unblock() ? stored::FLOW_KIND_UNBLOCK : stored::FLOW_KIND_BLOCK,
          LevelKey(request.sku(), "", request.lot()));
  return {};
}

Outcome UpdateLot(Tx& tx, const v1::UpdateLotRequest& request) {
  Fingerprint content;
  content.Add(request.sku()).Add(request.lot()).Add(request.lot_expiry());
  const Key receipt = ReceiptKey("UpdateLot", "", request.request_id());
  if (auto repeat = AnswerRepeat(tx, receipt, content, nullptr)) return *repeat;
  tx.Refer(request.request_id(), std::format("lot_expiry={} was={}", request.lot_expiry(),
                                             GetLot(tx, request.sku(), request.lot()).expiry()));
  const auto date = [&](stored::Lot& lot) { lot.set_expiry(request.lot_expiry()); };
  if (v1::Refusal* refusal = ChangeLot(tx, request.sku(), request.lot(), date)) return refusal;
  tx.Mark(stored::FLOW_KIND_LOT, LevelKey(request.sku(), "", request.lot()));
  return {};
}

}  // namespace inventoryd
