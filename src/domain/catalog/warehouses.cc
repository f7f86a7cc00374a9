#include "domain/catalog/warehouses.h"

#include <numeric>

#include "domain/catalog/look_alikes.h"

namespace inventoryd {
namespace {

// A larger set is met soon enough on a walk through all warehouses.
constexpr int kFewToSort = 32;

using NumberList = google::protobuf::RepeatedField<uint32_t>;

auto IdIn(const stored::Warehouses& list) {
  return [&list](uint32_t number) -> std::string_view {
    return list.sites(static_cast<int>(number)).settings().warehouse();
  };
}

auto RankIn(const stored::Warehouses& list) {
  return [&list](uint32_t number) {
    const v1::Warehouse& it = list.sites(static_cast<int>(number)).settings();
    return std::tuple(it.last_resort(), it.priority(), IdIn(list)(number));
  };
}

template <class Order>
void InsertInOrder(NumberList& numbers, uint32_t number, Order order) {
  const auto place = std::ranges::lower_bound(numbers, order(number), {}, order) - numbers.begin();
  numbers.Add(number);
  std::rotate(numbers.begin() + place, numbers.end() - 1, numbers.end());
}

void NumberRanks(stored::Warehouses& list) {
  for (uint32_t rank = 0; const uint32_t number : list.by_rank()) {
    list.mutable_sites(static_cast<int>(number))->set_rank(rank++);
  }
}

auto WhatItMaySell(const v1::Warehouse& it) {
  return std::tuple(it.kind(), it.buffer(), Length(it.max_feed_age()), it.closed(), it.time_zone());
}

v1::Warehouse DefaultSettings(std::string_view id) {
  v1::Warehouse settings;
  *settings.mutable_warehouse() = id;
  settings.set_kind(v1::Warehouse::KIND_DOMESTIC);
  return settings;
}

void SetDeleted(Tx& tx, std::string_view id, bool deleted) {
  v1::Warehouse settings = DefaultSettings(id);
  settings.set_closed(deleted);
  SetWarehouse(tx, settings);
  auto& list = tx.Edit<stored::Warehouses>(WarehousesKey());
  list.mutable_sites(NumberOf(list, id))->set_deleted(deleted);
}

}  // namespace

const stored::Warehouses& GetWarehouses(Tx& tx) {
  return tx.GetOrBlank<stored::Warehouses>(WarehousesKey());
}

int FindWarehouse(const stored::Warehouses& warehouses, std::string_view id) {
  const int number = NumberOf(warehouses, id);
  return SiteAt(warehouses, number).deleted() ? -1 : number;
}

int NumberOf(const stored::Warehouses& warehouses, std::string_view id) {
  const auto place = std::ranges::lower_bound(warehouses.by_id(), id, {}, IdIn(warehouses));
  const bool found = place != warehouses.by_id().end() && IdIn(warehouses)(*place) == id;
  return found ? static_cast<int>(*place) : -1;
}

const stored::Site& SiteAt(const stored::Warehouses& warehouses, int number) {
  const bool known = number >= 0 && number < warehouses.sites_size();
  return known ? warehouses.sites(number) : stored::Site::default_instance();
}

v1::Refusal* RefuseUnknownWarehouse(Tx& tx, std::string_view warehouse) {
  return Refuse(tx, v1::REASON_UNKNOWN_WAREHOUSE, "there is no warehouse {}", warehouse);
}

v1::Refusal* RefuseIfClosed(Tx& tx, std::string_view warehouse) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  const stored::Site& site = SiteAt(warehouses, NumberOf(warehouses, warehouse));
  if (!site.settings().closed()) return nullptr;
  return Refuse(tx, v1::REASON_WAREHOUSE_CLOSED, "warehouse {} is {}, and takes no goods",
                warehouse, site.deleted() ? "deleted" : "closed");
}

v1::Refusal* ResolveDefault(Tx& tx, const stored::Warehouses& warehouses, std::string_view& id) {
  if (!id.empty()) return nullptr;
  id = kDefaultWarehouse;
  for (const uint32_t number : warehouses.by_id()) {
    if (SiteAt(warehouses, static_cast<int>(number)).deleted()) continue;
    if (const std::string_view other = IdIn(warehouses)(number); other != kDefaultWarehouse) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST,
                    "a line must name its warehouse, since warehouse {} exists", other);
    }
  }
  return nullptr;
}

v1::Refusal* AddWarehouse(Tx& tx, std::string_view id) {
  const stored::Warehouses& known = GetWarehouses(tx);
  if (const int number = NumberOf(known, id); number >= 0) {
    if (known.sites(number).deleted()) SetDeleted(tx, id, false);
    return nullptr;
  }
  if (known.sites_size() == kMaxWarehouses) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "{} would pass the limit of {} warehouses", id,
                  kMaxWarehouses);
  }
  auto& list = tx.Edit<stored::Warehouses>(WarehousesKey());
  const uint32_t number = list.sites_size();
  stored::Site& site = *list.add_sites();
  *site.mutable_settings() = DefaultSettings(id);
  site.set_likeness(StableHash(LikenessOf(id)));
  InsertInOrder(*list.mutable_by_id(), number, IdIn(list));
  InsertInOrder(*list.mutable_by_rank(), number, RankIn(list));
  NumberRanks(list);
  return nullptr;
}

void SetWarehouse(Tx& tx, const v1::Warehouse& settings) {
  auto& list = tx.Edit<stored::Warehouses>(WarehousesKey());
  const int number = NumberOf(list, settings.warehouse());
  stored::Site& site = *list.mutable_sites(number);
  if (WhatItMaySell(site.settings()) != WhatItMaySell(settings)) {
    list.set_terms_version(list.terms_version() + 1);
    site.set_terms_version(list.terms_version());
  }
  list.mutable_by_rank()->erase(list.by_rank().begin() + site.rank());
  *site.mutable_settings() = settings;
  InsertInOrder(*list.mutable_by_rank(), number, RankIn(list));
  NumberRanks(list);
}

void RemoveWarehouse(Tx& tx, std::string_view id) { SetDeleted(tx, id, true); }

void IndexWarehouses(stored::Warehouses& warehouses) {
  for (uint32_t number = 0; stored::Site& site : *warehouses.mutable_sites()) {
    site.set_likeness(StableHash(LikenessOf(site.settings().warehouse())));
    warehouses.set_terms_version(std::max(warehouses.terms_version(), site.terms_version()));
    warehouses.add_by_id(number);
    warehouses.add_by_rank(number++);
  }
  std::ranges::sort(*warehouses.mutable_by_id(), {}, IdIn(warehouses));
  std::ranges::sort(*warehouses.mutable_by_rank(), {}, RankIn(warehouses));
  NumberRanks(warehouses);
}

void EachByRank(const stored::Warehouses& warehouses, const WarehouseSet& set,
                absl::FunctionRef<bool(int number)> visit) {
  if (SizeOf(set) > kFewToSort) {
    for (const uint32_t member : warehouses.by_rank()) {
      const auto number = static_cast<int>(member);
      if (Contains(set, number) && !visit(number)) return;
    }
    return;
  }
  absl::InlinedVector<int, kFewToSort> few;
  EachMember(set, [&](int number) { few.push_back(number); });
  std::ranges::sort(few, {}, [&](int number) { return SiteAt(warehouses, number).rank(); });
  for (const int number : few) {
    if (!visit(number)) return;
  }
}

}  // namespace inventoryd
