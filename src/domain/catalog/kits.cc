#include "domain/catalog/kits.h"

#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/stock/totals.h"
#include "domain/tx/lookahead.h"

namespace inventoryd {
namespace {

v1::Refusal* RefuseAsKit(Tx& tx, const std::string& id, const Needs& parts) {
  for (const Need& part : parts) tx.Want(SkuKey(part.sku));
  for (const Need& part : parts) {
    const stored::Sku* sku = GetSku(tx, part.sku);
    if (sku == nullptr) return RefuseUnknownSku(tx, part.sku);
    if (IsKit(*sku)) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST,
                    "{} is a kit, and a kit contains no kit: name its parts", part.sku);
    }
  }
  if (tx.GetOrBlank<stored::Sku>(SkuKey(id)).kits() > 0) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST,
                  "{} is a part of another kit, and a kit contains no kit", id);
  }
  const std::string has = DescribeStock(tx, id);
  if (has.empty()) return nullptr;
  return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} has {}, and a kit has no stock of its own", id,
                has);
}

v1::Kit* ShowKit(Tx& tx, const std::string& id) {
  auto* kit = tx.Make<v1::Kit>();
  kit->set_sku(id);
  *kit->mutable_components() = tx.GetOrBlank<stored::Sku>(SkuKey(id)).components();
  return kit;
}

}  // namespace

KitParts::KitParts(Tx& tx, const stored::Sku& kit, Reading reading, int64_t most)
    : tx_(tx), reading_(reading), most_(most) {
  for (const v1::Component& it : kit.components())
    parts_.push_back({&it, &tx.GetOrBlank<stored::Sku>(SkuKey(it.sku()))});
  EachMember(parts_[0].sku->shelves(), [&](int number) {
    const auto is_there = [&](const Part& it) { return Contains(it.sku->shelves(), number); };
    if (std::ranges::all_of(parts_, is_there)) SetMember(shelves_, number, true);
  });
}

int64_t KitParts::BuildableIn(int warehouse) {
  int64_t built = most_;
  for (const auto& [component, sku] : parts_) {
    const Shelf shelf(tx_, component->sku(), GetWarehouses(tx_), warehouse);
    const int64_t wanted = Times(most_, component->quantity());
    int64_t has = 0;
    for (const std::string_view place : shelf.All(*sku)) {
      const Key level = shelf.LevelOf(LotAt(place));
      const SaleTerms terms = TermsOf(shelf, *sku, GetLot(tx_, shelf.sku(), LotAt(place)), level);
      if (!terms.serves_any_line()) continue;
      has += reading_ == kGuarded ? tx_.UpTo(level, wanted - has, terms.buffer)
                                  : terms.Of(tx_.Peek(level)[kFree]);
      if (has >= wanted) break;
    }
    built = std::min(built, has / component->quantity());
  }
  return built;
}

int64_t KitParts::CapBySafetyStock() {
  int64_t cap = most_;
  for (const auto& [component, sku] : parts_) {
    if (sku->policy().safety_stock() == 0) continue;
    const std::string& id = component->sku();
    const int64_t sellable = reading_ == kGuarded
                                 ? SellableUpTo(tx_, id, *sku, Times(most_, component->quantity()))
                                 : Sellable(PeekTotals(tx_, id, *sku), sku->policy());
    cap = std::min(cap, sellable / component->quantity());
  }
  return cap;
}

int64_t SellableKits(Tx& tx, const stored::Sku& kit, int64_t most) {
  KitParts parts(tx, kit, KitParts::kGuarded, most);
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  const int64_t cap = parts.CapBySafetyStock();
  int64_t built = 0;
  Lookahead ahead(tx);
  EachByRank(warehouses, parts.shelves(), [&](int number) {
    if (SellsOnlyIfNamed(SiteAt(warehouses, number).settings())) return true;
    return (built += parts.BuildableIn(number)) < cap && ahead.GoesOn();
  });
  return std::min(built, cap);
}

void SetComponents(Tx& tx, stored::Sku& kit, const Repeated<v1::Component>& components) {
  const auto count_in_parts = [&](int change) {
    for (const v1::Component& it : kit.components()) {
      auto& part = tx.Edit<stored::Sku>(SkuKey(it.sku()));
      part.set_kits(part.kits() + change);
    }
  };
  count_in_parts(-1);
  *kit.mutable_components() = components;
  count_in_parts(1);
  kit.set_built(IsKit(kit) ? SellableKits(tx, kit) : 0);
}

// Only a crossing is written, since a write of the kit's record makes its orders plan again.
void FollowParts(Tx& tx, std::string_view id, const stored::Sku& kit) {
  const int64_t threshold = kit.policy().low_stock_threshold();
  const auto band = [&](int64_t sellable) { return std::pair(sellable > 0, sellable > threshold); };
  const int64_t sellable = SellableKits(tx, kit, threshold + 1);
  if ((sellable <= threshold && tx.DefersToSums()) || band(sellable) == band(kit.built())) return;
  tx.Edit<stored::Sku>(SkuKey(id)).set_built(SellableKits(tx, kit));
  tx.Mark(stored::FLOW_KIND_UNSPECIFIED, LevelKey(id, "", ""));
}

Outcome UpdateKit(Tx& tx, const v1::UpdateKitRequest& request) {
  const std::string& id = request.sku();
  Needs parts;
  for (const v1::Component& it : request.components())
    parts.push_back({.sku = it.sku(), .quantity = it.quantity()});
  Merge(parts);
  if (auto repeat = AnswerRepeat(tx, ReceiptKey("UpdateKit", "", request.request_id()),
                                 Fingerprint().Add(id).Add(parts), ShowKit(tx, id))) {
    return *repeat;
  }
  if (v1::Refusal* refusal = RefuseAsKit(tx, id, parts)) return refusal;

  Repeated<v1::Component> components;
  std::string note;
  for (const Need& part : parts) {
    v1::Component& component = *components.Add();
    *component.mutable_sku() = part.sku;
    component.set_quantity(part.quantity);
    const std::string more =
        std::format("{}{}={}", note.empty() ? "" : " ", part.sku, part.quantity);
    if (std::ssize(note) + std::ssize(more) <= kMaxNoteBytes) note += more;
  }
  auto& kit = tx.Edit<stored::Sku>(SkuKey(id));
  if (kit.policy().min_shelf_days() > 0) {
    kit.mutable_policy()->clear_min_shelf_days();
    Unsettle(tx, id, kit.lotted());
  }
  // It is empty, and would else be due for settling for ever.
  kit.clear_unsettled();
  kit.clear_terms_until();
  kit.set_deleted(false);
  kit.mutable_policy()->clear_safety_stock();
  SetComponents(tx, kit, components);
  tx.Refer(request.request_id(), note);
  tx.Mark(stored::FLOW_KIND_KIT, LevelKey(id, "", ""));
  return {ShowKit(tx, id), false};
}

}  // namespace inventoryd
