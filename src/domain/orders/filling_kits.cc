// The part of Filling that only orders with kits need.
#include <map>

#include "domain/orders/filling.h"

namespace inventoryd {

KitNeed KitNeedOf(const Need& line, const Repeated<v1::Component>& components) {
  KitNeed kit{line};
  kit.parts.reserve(components.size());
  for (const v1::Component& it : components)
    kit.parts.push_back({.sku = it.sku(), .quantity = it.quantity()});
  return kit;
}

Item& Filling::ItemOf(std::string_view sku) {
  return *std::ranges::lower_bound(items_, sku, {}, &Item::id);
}

void Filling::SetKitCount(size_t kit, int64_t count) {
  kits_[kit].line.quantity = count;
  for (const Need& part : kits_[kit].parts) {
    for (Need& line : EqualRun(own_lines_, part.sku, &Need::sku)) {
      if (line.kit == static_cast<int>(kit) + 1) line.quantity = part.quantity * count;
    }
  }
}

std::vector<KitPlacement::Kit> Filling::SurveyKits(const WarehouseSet* allowed,
                                                   std::deque<KitPlacement::Pile>& piles) {
  // By item, then by the rank and number of the warehouse.
  using Ranked = std::pair<std::pair<size_t, std::string_view>, int>;
  std::map<const Item*, std::map<Ranked, KitPlacement::Pile*>> places;
  for (Item& item : items_) {
    if (std::ranges::none_of(item.lines(), &Need::kit)) continue;
    const auto pile_in = [&](int warehouse) -> KitPlacement::Pile& {
      KitPlacement::Pile*& pile = places[&item][{RankOf(warehouse), warehouse}];
      return *(pile != nullptr ? pile : pile = &piles.emplace_back());
    };
    for (const Source& source : Gather(item, allowed)) {
      for (int64_t& goods : std::span(pile_in(source.warehouse).up_to).subspan(source.tier))
        goods += source.capacity;
    }
    for (const Need& line : item.lines()) {
      if (line.kit == 0 && !line.warehouse.empty())
        pile_in(FindWarehouse(warehouses_, line.warehouse)).used += line.quantity;
    }
  }

  std::vector<KitPlacement::Kit> kits;
  for (const auto& [line, parts] : kits_) {
    KitPlacement::Kit& kit = kits.emplace_back();
    kit.count = line.quantity;
    absl::InlinedVector<const std::map<Ranked, KitPlacement::Pile*>*, 4> of_parts;
    for (const Need& part : parts) {
      kit.each.push_back(part.quantity);
      of_parts.push_back(&places[&ItemOf(part.sku)]);
    }
    const int named = line.warehouse.empty() ? -1 : FindWarehouse(warehouses_, line.warehouse);
    for (const auto& [place, first_pile] : *of_parts[0]) {
      const int warehouse = place.second;
      const bool is_open = IsChoosable(warehouse) || first_pile->up_to[kHeldButUnfit] > 0;
      if (named >= 0 ? warehouse != named : !is_open) continue;
      KitPlacement::Site site{warehouse};
      for (const auto* of_part : of_parts) {
        if (const auto pile = of_part->find(place); pile != of_part->end())
          site.piles.push_back(pile->second);
      }
      if (site.piles.size() == parts.size()) kit.sites.push_back(std::move(site));
    }
  }
  return kits;
}

bool Filling::FillWithKits(const WarehouseSet* allowed, int64_t& steps_left, Purpose purpose) {
  builds_apart_ = !kits_.empty() && (allowed == nullptr || SizeOf(*allowed) > 1);
  if (!builds_apart_) return FillItems(allowed, purpose);
  // If the parts do not suffice when they may come from anywhere, no search is needed.
  if (!FillItems(allowed, kToFill) || !tx_.missing().empty()) return false;

  std::deque<KitPlacement::Pile> piles;
  const std::vector<KitPlacement::Kit> kits = SurveyKits(allowed, piles);
  const auto accept = [&] {
    const int64_t before = steps;
    const bool filled = FillItems(allowed, kToFill);
    steps_left -= steps - before;
    return filled;
  };
  KitPlacement placement(kits, accept, steps_left);
  placement_ = &placement;
  const KitPlacement::Result result = placement.Run();
  if (result == KitPlacement::Result::kPlaced && purpose == kToRaise) FillItems(allowed, kToRaise);
  placement_ = nullptr;
  gave_up_ |= result == KitPlacement::Result::kGaveUp;
  return result == KitPlacement::Result::kPlaced;
}

// Whether the order can be filled as it now stands, if there are steps left to find out.
bool Filling::Fits(const WarehouseSet* allowed) {
  gave_up_ |= steps_for_counts_ <= 0;
  if (steps_for_counts_ <= 0) return false;
  const int64_t before = steps;
  int64_t steps_left = steps_for_counts_;
  const bool fits = FillWithKits(allowed, steps_left);
  // Both count the work of a placement's last word.
  steps_for_counts_ -= std::max(steps - before, steps_for_counts_ - steps_left);
  return fits;
}

// From a count that can be filled to the highest that can.
void Filling::Raise(int64_t enough, int64_t most, const WarehouseSet* allowed,
                    absl::FunctionRef<void(int64_t)> set_count) {
  for (int64_t count = most; enough < most; count = (enough + most + 1) / 2) {
    set_count(count);
    Fits(allowed) ? enough = count : most = count - 1;
  }
  set_count(enough);
}

// Each in turn gets as many as it can. Most can have all, so they are tried together. False if the
// steps ended before each had its turn.
bool Filling::RaiseKits(size_t first, std::span<const int64_t> most, const WarehouseSet* allowed) {
  std::vector<int64_t> least;
  least.reserve(most.size());
  for (size_t index = 0; index < most.size(); ++index)
    least.push_back(kits_[first + index].line.quantity);
  if (std::ranges::equal(least, most)) return true;
  if (steps_for_counts_ <= 0) {
    gave_up_ = true;
    return false;
  }
  if (most.size() == 1) {
    Raise(least[0], most[0], allowed, [&](int64_t count) { SetKitCount(first, count); });
    return true;
  }
  for (size_t index = 0; index < most.size(); ++index) SetKitCount(first + index, most[index]);
  if (Fits(allowed)) return true;
  for (size_t index = 0; index < most.size(); ++index) SetKitCount(first + index, least[index]);
  const size_t half = most.size() / 2;
  return RaiseKits(first, most.first(half), allowed) &&
         RaiseKits(first + half, most.subspan(half), allowed);
}

// Once the kits stand somewhere, a loose line could get only what they leave there.
void Filling::RaiseRivalsOfKits(const WarehouseSet* allowed) {
  for (Need& line : own_lines_) {
    if (line.spare == 0 || std::ranges::none_of(ItemOf(line.sku).lines(), &Need::kit)) continue;
    const int64_t most = line.quantity + line.spare;
    Raise(line.quantity, most, allowed, [&](int64_t count) { line.quantity = count; });
    line.spare = most - line.quantity;
  }
}

// A shortage names the kit, with as many as can be built beside the lines before it.
void Filling::ExplainKits(const WarehouseSet* allowed) {
  std::vector<int64_t> counts;
  for (size_t kit = 0; kit < kits_.size(); ++kit) {
    counts.push_back(kits_[kit].line.quantity);
    SetKitCount(kit, 0);
  }
  const bool is_known = FillItems(allowed, kToExplain) && RaiseKits(0, counts, allowed);
  for (size_t kit = 0; kit < kits_.size() && is_known; ++kit) {
    const Need& line = kits_[kit].line;
    if (line.quantity < counts[kit]) lacks_.push_back({&line, counts[kit], line.quantity});
  }
  for (size_t kit = 0; kit < kits_.size(); ++kit) SetKitCount(kit, counts[kit]);
}

}  // namespace inventoryd
