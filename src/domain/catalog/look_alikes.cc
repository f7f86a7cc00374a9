#include "domain/catalog/look_alikes.h"

#include <absl/strings/ascii.h>

#include "domain/catalog/terms.h"
#include "domain/validate.h"
#include "util/unicode.h"

namespace inventoryd {
namespace {

v1::Refusal* RefuseLookAlike(Tx& tx, std::string_view what, std::string_view id,
                             std::string_view known) {
  return Refuse(tx, v1::REASON_INVALID_REQUEST,
                "new {} {} differs from {} only in letter case or character form: correct it, or "
                "set allow_similar if they are two",
                what, id, known);
}

}  // namespace

std::string LikenessOf(std::string_view id) {
  std::string likeness = Fold(id);
  absl::AsciiStrToUpper(&likeness);
  // Folding can make a name too long, or leave nothing of it.
  return IdFault(likeness) == nullptr ? likeness : std::format("~{:X}", StableHash(likeness));
}

v1::Refusal* RefuseSimilarWarehouse(Tx& tx, std::string_view id) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  if (FindWarehouse(warehouses, id) >= 0) return nullptr;
  const uint64_t likeness = StableHash(LikenessOf(id));
  for (const stored::Site& site : warehouses.sites()) {
    if (site.likeness() == likeness && !site.deleted())
      return RefuseLookAlike(tx, "warehouse", id, site.settings().warehouse());
  }
  return nullptr;
}

v1::Refusal* RefuseSimilarLot(Tx& tx, std::string_view sku, std::string_view lot) {
  if (lot.empty() || Exists(GetLot(tx, sku, lot))) return nullptr;
  const std::string likeness = LikenessOf(lot);
  const stored::Lot& alike = GetLot(tx, sku, likeness);
  const std::string& known = Exists(alike) ? likeness : alike.look_alike();
  return known.empty() ? nullptr : RefuseLookAlike(tx, "lot", lot, known);
}

void NoteNewLot(Tx& tx, std::string_view sku, std::string_view lot) {
  const std::string likeness = LikenessOf(lot);
  if (likeness != lot) *tx.Edit<stored::Lot>(LotKey(sku, likeness)).mutable_look_alike() = lot;
}

}  // namespace inventoryd
