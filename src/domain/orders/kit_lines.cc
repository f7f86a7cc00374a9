#include "domain/orders/kit_lines.h"

#include <map>

namespace inventoryd {
namespace {

// One kit's parts in one warehouse.
struct KitShelf {
  int rank = INT_MAX;
  ViewMap<int64_t> good;  // By SKU, as is the next.
  ViewMap<int64_t> all;
  int64_t taken = 0;  // Kits.
};
using KitShelves = std::map<std::string_view, KitShelf>;

int64_t WholeKitsIn(ViewMap<int64_t>& parts, const v1::Kit& kit) {
  int64_t count = kMaxTotal;
  for (const v1::Component& it : kit.components())
    count = std::min(count, parts[it.sku()] / it.quantity());
  return count;
}

// Adds needs for the parts of the line's kits, and returns how many kits it found.
int64_t AddPartsOf(const Need& line, const v1::Kit& kit, int number, KitShelves& shelves,
                   Needs& needs) {
  std::vector<KitShelves::value_type*> by_rank;
  for (auto& shelf : shelves) {
    if (line.Accepts(shelf.first, {})) by_rank.push_back(&shelf);
  }
  std::ranges::sort(by_rank, {}, [](const auto* it) { return it->second.rank; });
  int64_t found = 0;
  for (const auto parts : {&KitShelf::good, &KitShelf::all}) {
    for (auto* next : by_rank) {
      auto& [warehouse, shelf] = *next;
      const int64_t count =
          std::min(line.quantity - found, WholeKitsIn(shelf.*parts, kit) - shelf.taken);
      if (count <= 0) continue;
      for (const v1::Component& it : kit.components())
        needs.push_back({it.sku(), warehouse, {}, count * it.quantity(), 0, number});
      shelf.taken += count;
      found += count;
    }
  }
  return found;
}

}  // namespace

int FindKit(const v1::Reservation& reservation, std::string_view sku) {
  const auto& kits = reservation.kits();
  const auto kit = std::ranges::lower_bound(kits, sku, {}, &v1::Kit::sku);
  return kit != kits.end() && kit->sku() == sku ? static_cast<int>(kit - kits.begin()) : -1;
}

void DropUnusedKits(v1::Reservation& reservation) {
  if (reservation.kits().empty()) return;
  absl::InlinedVector<bool, 8> used(reservation.kits_size());
  for (const v1::Allocation& it : reservation.allocations()) {
    if (const int kit = FindKit(reservation, it.kit()); kit >= 0) used[kit] = true;
  }
  for (int kit = reservation.kits_size() - 1; kit >= 0; --kit) {
    if (!used[kit]) reservation.mutable_kits()->DeleteSubrange(kit, 1);
  }
}

int64_t KitsKept(const v1::Reservation& reservation, const v1::Kit& kit) {
  ViewMap<int64_t> parts;
  for (const v1::Allocation& it : reservation.allocations()) {
    if (it.kit() == kit.sku())
      parts[it.sku()] += it.frozen() + it.sold() - it.cancelled() - it.returned();
  }
  int64_t count = 0;
  for (const v1::Component& it : kit.components())
    count = std::max(count, (parts[it.sku()] + it.quantity() - 1) / it.quantity());
  return count;
}

Needs AsOrdered(const v1::Reservation& reservation, const Shares& shares) {
  Needs lines;
  // Held and lapsed kits are whole, so one part stands for each.
  std::map<std::pair<int, std::string_view>, int64_t> first_parts;
  for (int index = 0; index < std::ssize(shares.taken); ++index) {
    const v1::Allocation& it = reservation.allocations(index);
    const int kit = FindKit(reservation, it.kit());
    if (shares.taken[index] == 0) continue;
    if (kit < 0) {
      lines.push_back({it.sku(), it.warehouse(), it.lot(), shares.taken[index]});
    } else if (it.sku() == reservation.kits(kit).components(0).sku()) {
      first_parts[{kit, it.warehouse()}] += shares.taken[index];
    }
  }
  std::map<int, int64_t> odd_parts;
  for (const auto& [place, parts] : first_parts) {
    const v1::Kit& kit = reservation.kits(place.first);
    const auto [count, odd] =
        std::div(odd_parts[place.first] + parts, kit.components(0).quantity());
    odd_parts[place.first] = odd;
    if (count > 0) lines.push_back({kit.sku(), place.second, {}, count});
  }
  std::ranges::stable_sort(lines, {}, &Need::sku);
  return lines;
}

Shares ShareOutKits(Tx& tx, const v1::Reservation& reservation, const Needs& needs, Needs parts,
                    std::span<int> ranks, bool allows_parts) {
  std::vector<KitShelves> shelves(reservation.kits_size());
  for (int index = 0; Need& part : parts) {
    int& rank = ranks[index];
    part.kit = FindKit(reservation, reservation.allocations(index++).kit()) + 1;
    if (part.kit == 0 || part.quantity == 0) continue;
    KitShelf& shelf = shelves[part.kit - 1][part.warehouse];
    shelf.rank = std::min(shelf.rank, rank);
    shelf.all[part.sku] += part.quantity;
    if (rank < std::ssize(parts)) shelf.good[part.sku] += part.quantity;
    rank += kAfterLooseGoods * static_cast<int>(parts.size());
  }

  // The answer may point into it.
  Needs& expanded = *Arena::Create<Needs>(tx.arena());
  const Need* unclear = nullptr;
  for (const Need& line : needs) {
    const int kit = FindKit(reservation, line.sku);
    if (kit < 0) {
      expanded.push_back(line);
      expanded.back().kit = allows_parts ? 0 : Need::kLooseOnly;
      continue;
    }
    const int64_t found = AddPartsOf(line, reservation.kits(kit), kit + 1, shelves[kit], expanded);
    if (found < line.quantity) return {.unmet = &line, .unmet_got = found};
    const auto has_more = [&](auto& it) {
      return WholeKitsIn(it.second.all, reservation.kits(kit)) > it.second.taken;
    };
    if (line.warehouse.empty() && shelves[kit].size() > 1 &&
        std::ranges::any_of(shelves[kit], has_more))
      unclear = &line;
  }
  Merge(expanded);
  Shares shares = ShareOut(expanded, parts, ranks);
  if (unclear != nullptr) shares.unclear = unclear;
  return shares;
}

}  // namespace inventoryd
