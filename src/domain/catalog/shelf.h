// A shelf is a SKU in one warehouse. It lists its levels in the order in which they go out: first
// expired, first out, and lots with no date last. Until it has had a lot, it needs no record.
#pragma once

#include "domain/catalog/warehouses.h"

namespace inventoryd {

// A level's place in that order: its lot's date or a tilde, and then its lot.
std::string PlaceOf(std::string_view lot, std::string_view expiry);
std::string_view LotAt(std::string_view place);

// A handle, which owns nothing. The list is kept in pages, so that a change costs the same however
// long it is.
class Shelf {
 public:
  Shelf(Tx& tx, std::string_view sku, const stored::Warehouses& warehouses, int number)
      : tx_(tx), sku_(sku), settings_(SiteAt(warehouses, number).settings()), number_(number) {}

  Tx& tx() const { return tx_; }
  std::string_view sku() const { return sku_; }
  const v1::Warehouse& settings() const { return settings_; }
  int number() const { return number_; }
  Key LevelOf(std::string_view lot) const { return LevelKey(sku_, settings_.warehouse(), lot); }

  // The places after `after`, until `visit` returns false. It must not change the shelf.
  void Each(const stored::Sku& sku, absl::FunctionRef<bool(std::string_view place)> visit,
            std::string_view after = {}) const;
  // They stay valid until the shelf changes.
  absl::InlinedVector<std::string_view, 2> All(const stored::Sku& sku) const;

  // These are for a shelf that has had a lot.
  const stored::ShelfPage& first_page() const { return Page(0); }
  stored::ShelfPage& EditFirstPage() const { return EditPage(0); }
  void Insert(const std::string& place) const;
  void Erase(std::string_view place) const;

 private:
  Key PageKey(uint32_t page) const;
  const stored::ShelfPage& Page(uint32_t page) const;
  stored::ShelfPage& EditPage(uint32_t page) const;

  Tx& tx_;
  std::string_view sku_;
  const v1::Warehouse& settings_;
  int number_;
};

inline Key WaitingListKey(const Shelf& shelf) {
  return WaitingListKey(shelf.sku(), shelf.settings().warehouse());
}
inline const stored::WaitingList& WaitingListOf(const Shelf& shelf) {
  return shelf.tx().GetOrBlank<stored::WaitingList>(WaitingListKey(shelf));
}

}  // namespace inventoryd
