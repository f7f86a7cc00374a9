#include "domain/orders/filling.h"

#include <algorithm>

#include "domain/orders/kit_lines.h"
#include "domain/orders/waiting_list.h"

namespace inventoryd {
namespace {

// Demands that others must leave room for, but that take nothing.
constexpr int kSafetyStock = -1;
constexpr int kSafetyStockToCome = -2;

// How far the goods that are there cover the lines of one item. A line is covered once it could use
// no other source.
class Coverage {
 public:
  explicit Coverage(const Item& item) : item_(item), got_(item.lines().size()) {}

  void Add(const Source& source) {
    for (size_t line = 0; line < got_.size() && source.tier != kOnItsWay; ++line) {
      if (source.Serves(item_.lines()[line])) got_[line] += source.capacity;
    }
  }
  bool Covers(size_t line) const { return got_[line] >= item_.wanted(); }
  bool CoversUnnamed() const {
    for (size_t line = 0; line < got_.size(); ++line) {
      if (item_.lines()[line].warehouse.empty() && !Covers(line)) return false;
    }
    return true;
  }

 private:
  const Item& item_;
  absl::InlinedVector<int64_t, 2> got_;
};

}  // namespace

// So that a cold SKU takes one look-up, if the order goes where it most likely will.
void Filling::WantLikelyLevel(const Need& need) {
  std::string_view warehouse = need.warehouse;
  if (warehouse.empty() && !terms_.warehouses.empty()) warehouse = terms_.warehouses[0];
  if (warehouse.empty() && !warehouses_.by_rank().empty())
    warehouse =
        SiteAt(warehouses_, static_cast<int>(warehouses_.by_rank(0))).settings().warehouse();
  if (!warehouse.empty()) tx_.Want(LevelKey(need.sku, warehouse, need.lot));
  tx_.Want(TotalsKey(need.sku));
}

v1::Refusal* Filling::AddItems(std::span<const Need> needs, bool finds_kits) {
  // Every SKU is read before any is refused, so that one look-up loads them all.
  std::string_view unknown;
  lines_ = needs;
  items_.clear();
  items_.reserve(needs.size());
  while (!needs.empty()) {
    const std::span<const Need> lines = NextSku(needs);
    const int known = finds_kits ? FindKit(terms_.reservation, lines[0].sku) : -1;
    const auto* make_up = known >= 0 ? &terms_.reservation.kits(known).components() : nullptr;
    const stored::Sku* sku = make_up == nullptr ? GetSku(tx_, lines[0].sku) : nullptr;
    if (finds_kits && sku != nullptr && IsKit(*sku)) make_up = &sku->components();
    if (make_up != nullptr) {
      for (const Need& line : lines) kits_.push_back(KitNeedOf(line, *make_up));
    } else if (sku != nullptr) {
      items_.emplace_back(tx_, warehouses_, *sku, lines, terms_.replaced, takes_incoming_);
    } else {
      if (unknown.empty()) unknown = lines[0].sku;
      if (tx_.findings().misses > 0) WantLikelyLevel(lines[0]);
    }
  }
  return unknown.empty() ? nullptr : RefuseUnknownSku(tx_, unknown);
}

v1::Refusal* Filling::AddParts() {
  for (const Item& item : items_)
    own_lines_.insert(own_lines_.end(), item.lines().begin(), item.lines().end());
  for (int number = 1; auto& [line, parts] : kits_) {
    if (!line.lot.empty())
      return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} is a kit, which has no lots", line.sku);
    const int64_t least = line.quantity - line.spare;
    for (const Need& part : parts)
      line.quantity = std::min(line.quantity, kMaxQuantity / part.quantity);
    line.spare = line.quantity - least;
    if (line.spare < 0) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} of {} would take more than {} of a part",
                    least, line.sku, kMaxQuantity);
    }
    for (const Need& part : parts) {
      own_lines_.push_back(
          {part.sku, line.warehouse, part.lot, part.quantity * line.quantity, 0, number});
    }
    ++number;
    if (std::ssize(own_lines_) > kMaxAllocations) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                    "with its kits' parts, the order has more than {} lines", kMaxAllocations);
    }
  }
  Merge(own_lines_);
  return AddItems(own_lines_, /*finds_kits=*/false);
}

v1::Refusal* Filling::AddWarehouses() {
  for (const std::string& id : terms_.warehouses) {
    const int warehouse = FindWarehouse(warehouses_, id);
    if (warehouse < 0) return RefuseUnknownWarehouse(tx_, id);
    if (listed_ranks_.try_emplace(warehouse).second) listed_.push_back(warehouse);
  }
  if (listed_.size() > 1) {
    std::ranges::stable_partition(
        listed_, [&](int it) { return !SiteAt(warehouses_, it).settings().last_resort(); });
    for (size_t rank = 0; const int warehouse : listed_) listed_ranks_[warehouse] = rank++;
  }
  for (const Need& need : lines_) {
    v1::Refusal* blocked =
        need.spare < need.quantity ? RefuseIfBlocked(tx_, need.sku, need.lot) : nullptr;
    if (blocked != nullptr) return blocked;
    if (need.warehouse.empty()) continue;
    const int warehouse = FindWarehouse(warehouses_, need.warehouse);
    if (warehouse < 0) return RefuseUnknownWarehouse(tx_, need.warehouse);
    SetMember(required_, warehouse, true);
  }
  return nullptr;
}

v1::Refusal* Filling::Prepare(const Needs& needs) {
  if (v1::Refusal* refusal = AddItems(needs, /*finds_kits=*/true)) return refusal;
  kits_.insert(kits_.end(), terms_.kits.begin(), terms_.kits.end());
  if (!kits_.empty() || CanSpare(needs)) {
    if (v1::Refusal* refusal = AddParts()) return refusal;
  }
  if (v1::Refusal* refusal = AddWarehouses()) return refusal;
  AddReservation();
  for (Item& item : items_) {
    if (item.sku().policy().safety_stock() > 0 && terms_.replaced == nullptr) ReadSellable(item);
  }
  return nullptr;
}

void Filling::ReadSellable(Item& item) {
  item.sellable = SellableUpTo(tx_, item.id(), item.sku(), item.wanted());
  if (!takes_incoming_ || item.sellable > 0) return;
  // What the safety stock lacks now, it takes from what is on its way.
  const int64_t safety_stock = item.sku().policy().safety_stock();
  int64_t room = OfferedUpTo(tx_, item.id(), item.sku(), safety_stock, 0) - safety_stock;
  if (room == 0) return;
  EachMember(item.sku().shelves(), [&](int number) {
    const Shelf shelf(tx_, item.id(), warehouses_, number);
    if (!SellsOnlyIfNamed(shelf.settings())) room += RoomToWait(shelf, item.sku());
  });
  item.sellable_incoming = std::max<int64_t>(room, 0);
}

void Filling::AddReservation() {
  std::vector<std::pair<Unfitness, const v1::Allocation*>> reusable;
  for (const v1::Allocation& held : terms_.reservation.allocations()) {
    const int warehouse = FindWarehouse(warehouses_, held.warehouse());
    if (warehouse < 0) continue;
    const int64_t kept = held.sold() - held.cancelled() + (terms_.reuse_frozen ? 0 : held.frozen());
    if (terms_.no_split && kept > 0) SetMember(required_, warehouse, true);
    if (terms_.reuse_frozen && held.frozen() > 0)
      reusable.emplace_back(UnfitnessOf(tx_, held), &held);
  }
  // An order that shrinks keeps its good lots.
  std::ranges::stable_sort(reusable, {}, [](const auto& it) { return it.first; });
  for (const auto& [unfitness, held] : reusable) {
    const auto item =
        std::ranges::lower_bound(items_, std::string_view(held->sku()), {}, &Item::id);
    if (item == items_.end() || item->id() != held->sku()) continue;
    const Source source{.warehouse = FindWarehouse(warehouses_, held->warehouse()),
                        .warehouse_id = held->warehouse(),
                        .lot = held->lot(),
                        .capacity = held->frozen(),
                        .tier = unfitness == kGood ? kHeld : kHeldButUnfit,
                        .choosable = true,
                        .waits = held->waiting() > 0};
    if (std::ranges::none_of(item->lines(), [&](const Need& it) { return source.Serves(it); }))
      continue;
    SetMember(required_, source.warehouse, true);
    item->reused.push_back(source);
  }
}

bool Filling::IsChoosable(int warehouse) const {
  if (!listed_.empty()) return listed_ranks_.contains(warehouse);
  return !SellsOnlyIfNamed(SiteAt(warehouses_, warehouse).settings());
}

// Lower is better.
std::pair<size_t, std::string_view> Filling::RankOf(int warehouse) const {
  const stored::Site& site = SiteAt(warehouses_, warehouse);
  if (listed_.empty()) return {site.rank(), {}};
  const auto listed = listed_ranks_.find(warehouse);
  return {listed != listed_ranks_.end() ? listed->second : listed_.size(),
          site.settings().warehouse()};
}

void Filling::EachChoosable(const WarehouseSet& set, Visitor visit) const {
  if (listed_.empty())
    return EachByRank(warehouses_, set, [&](int it) { return !IsChoosable(it) || visit(it); });
  for (const int warehouse : listed_) {
    if (Contains(set, warehouse) && !visit(warehouse)) return;
  }
}

Filling::Sources Filling::Gather(Item& item, const WarehouseSet* allowed) {
  Sources sources;
  Coverage coverage(item);
  const auto add = [&](std::span<const Source> more) {
    for (const Source& source : more) coverage.Add(sources.emplace_back(source));
  };
  add(item.reused);
  const bool lacks_sellable = item.sellable < item.wanted();
  // Safety stock may keep the order from the first sources, and not from a later one that is listed
  // or on its way. And a kit may be built in any warehouse.
  const bool to_the_end = (lacks_sellable && (!listed_.empty() || takes_incoming_)) ||
                          (builds_apart_ && std::ranges::any_of(item.lines(), &Need::kit));
  WarehouseSet named;
  for (size_t line = 0; line < item.lines().size(); ++line) {
    const std::string_view id = item.lines()[line].warehouse;
    if (id.empty() || (coverage.Covers(line) && !lacks_sellable && !to_the_end)) continue;
    SetMember(named, FindWarehouse(warehouses_, id), true);
  }
  Lookahead ahead(tx_);
  if (to_the_end || !coverage.CoversUnnamed()) {
    EachChoosable(allowed != nullptr ? *allowed : item.offering(), [&](int warehouse) {
      ++steps;
      if (reads_no_more_ && !item.HasRead(warehouse)) return true;
      add(item.In(warehouse, /*choosable=*/true));
      if (!named.empty()) SetMember(named, warehouse, false);
      return (to_the_end || !coverage.CoversUnnamed()) && (allowed != nullptr || ahead.GoesOn());
    });
  }
  if (named.empty() && !takes_incoming_) return sources;
  EachMember(named, [&](int it) { add(item.In(it, IsChoosable(it))); });
  std::ranges::stable_sort(
      std::span(sources).subspan(item.reused.size()), {},
      [&](const Source& it) { return std::pair(it.tier, RankOf(it.warehouse)); });
  return sources;
}

absl::InlinedVector<Filling::Demand, 2> Filling::DemandsOf(const Item& item) const {
  absl::InlinedVector<Demand, 2> demands;
  for (const Need& line : item.lines()) {
    if (placement_ == nullptr || line.kit == 0 || line.quantity == 0) continue;
    const int64_t each = line.quantity / kits_[line.kit - 1].line.quantity;
    placement_->EachPlace(line.kit - 1, [&](int warehouse, int64_t count) {
      demands.push_back({&line, each * count, warehouse});
    });
  }
  for (const Need& line : item.lines()) {
    if (placement_ == nullptr || line.kit == 0) demands.push_back({&line, line.quantity});
  }
  return demands;
}

void Filling::AddPicks(const Item& item, const Sources& sources, std::span<const Demand> demands,
                       const Matching& matching) {
  const auto kit_of = [&](const Demand& it) {
    return it.line->kit > 0 ? kits_[it.line->kit - 1].line.sku : std::string_view();
  };
  ViewMap<int> first_demands;  // By kit.
  for (int index = 0; !kits_.empty() && index < std::ssize(demands); ++index)
    first_demands.try_emplace(kit_of(demands[index]), index);
  // By the kit's first demand, then by source.
  absl::InlinedVector<std::pair<std::pair<int, int>, int64_t>, 4> taken;
  for (const auto& [demand, supply, quantity] : matching.grants()) {
    if (demand < 0 || quantity == 0) continue;
    taken.push_back(
        {{kits_.empty() ? 0 : first_demands[kit_of(demands[demand])], supply}, quantity});
  }
  std::ranges::sort(taken);
  for (size_t index = 0; index < taken.size(); ++index) {
    const auto& [place, quantity] = taken[index];
    const Source& source = sources[place.second];
    if (index == 0 || place != taken[index - 1].first) {
      picks_.push_back({item.id(), source.warehouse_id, source.lot, kit_of(demands[place.first]), 0,
                        source.waits});
    }
    picks_.back().quantity += quantity;
    if (source.tier == kOnItsWay) reluctance_.first += quantity;
    if (source.tier > kOwn && SiteAt(warehouses_, source.warehouse).settings().last_resort())
      reluctance_.second += quantity;
  }
}

// Adds the item's picks, or notes what it lacks, or gives its lines what they could spare.
bool Filling::FillItem(Item& item, const WarehouseSet* allowed, Purpose purpose) {
  const Sources sources = Gather(item, allowed);
  const auto demands = DemandsOf(item);
  steps += 1 + std::ssize(demands) * std::ssize(sources);
  const auto capacity = [&](int supply) { return sources[supply].capacity; };
  const auto fits = [&](int demand, int supply) {
    const Source& source = sources[supply];
    if (demand < 0) return source.counted && source.waits == (demand == kSafetyStockToCome);
    const Demand& it = demands[demand];
    return source.Serves(*it.line) && (it.warehouse < 0 || it.warehouse == source.warehouse);
  };
  Matching matching(sources.size(), capacity, fits);
  // Safety stock claims all but what is sellable, from the levels that the order wants least.
  for (const auto& [demand, sellable] : {std::pair(kSafetyStock, item.sellable),
                                         std::pair(kSafetyStockToCome, item.sellable_incoming)}) {
    if (sellable >= item.wanted()) continue;
    int64_t counted = 0;
    for (int supply = 0; supply < std::ssize(sources); ++supply)
      counted += fits(demand, supply) ? capacity(supply) : 0;
    matching.Fill(demand, counted - sellable, /*from_last=*/true);
  }

  bool filled = true;
  for (int index = 0; const Demand& demand : demands) {
    const int64_t got = matching.Fill(index++, demand.quantity);
    if (got == demand.quantity) continue;
    if (purpose != kToExplain) return false;
    filled = false;
    lacks_.push_back({demand.line, demand.quantity, got});
  }
  for (int index = 0; purpose == kToRaise && index < std::ssize(demands); ++index) {
    Need& line = own_lines_[demands[index].line - own_lines_.data()];
    line.quantity += matching.Fill(index, line.spare);
  }
  if (filled) AddPicks(item, sources, demands, matching);
  return filled;
}

bool Filling::FillItems(const WarehouseSet* allowed, Purpose purpose) {
  picks_.clear();
  reluctance_ = {};
  bool filled = true;
  for (Item& item : items_) {
    const int misses = tx_.findings().misses;
    if (FillItem(item, allowed, purpose)) continue;
    filled = false;
    // If it is only still to be loaded, the other items will be needed as well.
    if (purpose != kToExplain && tx_.findings().misses == misses) break;
  }
  return filled;
}

bool Filling::Fill(const WarehouseSet* allowed, bool explain) {
  if (kits_.empty()) return FillItems(allowed, explain ? kToExplain : kToFill);
  int64_t own_steps = kKitSteps;
  gave_up_ = false;
  if (FillWithKits(allowed, allowed == nullptr ? own_steps : steps_for_fewer_)) return true;
  if (explain && !gave_up_) ExplainKits(allowed);
  return false;
}

bool Filling::FillSparingly(const WarehouseSet& allowed) {
  if (!Fill(&allowed)) return false;
  if (reluctance_ == Reluctance() || terms_.no_split) return true;
  if (least_reluctance_) return reluctance_ <= *least_reluctance_;
  const Reluctance own = reluctance_;
  const Picks picks = picks_;
  least_reluctance_ = Fill(nullptr) ? reluctance_ : own;
  picks_ = picks;
  return own <= *least_reluctance_;
}

bool Filling::Trim(const WarehouseSet* allowed, bool explain, Needs& trimmed) {
  const Needs whole_lines = own_lines_;
  const std::vector<KitNeed> whole_kits = kits_;
  for (Need& line : own_lines_) line.quantity -= line.spare;
  for (size_t kit = 0; kit < kits_.size(); ++kit)
    SetKitCount(kit, kits_[kit].line.quantity - kits_[kit].line.spare);
  std::vector<int64_t> most;
  most.reserve(whole_kits.size());
  for (const KitNeed& kit : whole_kits) most.push_back(kit.line.quantity);
  bool filled = Fill(allowed, explain) && RaiseKits(0, most, allowed);
  if (filled) {
    if (builds_apart_) RaiseRivalsOfKits(allowed);
    int64_t own_steps = kKitSteps;
    filled = FillWithKits(allowed, own_steps, kToRaise);
    trimmed.clear();
    const auto keep = [&](const Need& it) {
      if (it.kit == 0 && it.quantity > 0)
        trimmed.push_back({it.sku, it.warehouse, it.lot, it.quantity});
    };
    std::ranges::for_each(own_lines_, keep);
    for (const KitNeed& kit : kits_) keep(kit.line);
    Merge(trimmed);
  }
  std::ranges::copy(whole_lines, own_lines_.begin());
  std::ranges::copy(whole_kits, kits_.begin());
  if (!filled || !trimmed.empty()) return filled;
  // All its lines may be skipped, but not all at once.
  const bool gave_up = gave_up_;
  if (explain) Fill(allowed, explain);
  gave_up_ |= gave_up;
  return false;
}

bool Filling::TotalsRuleItOut() {
  if (!listed_.empty() || tx_.scope().split() || terms_.replaced != nullptr || takes_incoming_ ||
      !kits_.empty())
    return false;
  bool ruled_out = false;
  for (Item& item : items_) {
    if (!item.is_plain()) continue;
    ReadSellable(item);
    ruled_out |= item.sellable < item.wanted();
  }
  return ruled_out;
}

void Filling::ExplainByTotals() {
  for (Item& item : items_) {
    if (!item.is_plain()) {
      FillItem(item, nullptr, kToExplain);
    } else if (item.sellable < item.wanted()) {
      lacks_.push_back({item.lines().data(), item.wanted(), item.sellable});
    }
  }
}

v1::Refusal* Filling::RefuseLacks() {
  if (gave_up_ && lacks_.empty()) {
    return Refuse(
        tx_, v1::REASON_SEARCH_LIMIT,
        "its kits share parts in too many ways: name their warehouses, or split the order");
  }
  v1::Refusal*& refusal = tx_.last_shortage();
  const auto is_same = [](const Lack& lack, const v1::Shortage& it) {
    return it.sku() == lack.need->sku && it.warehouse() == lack.need->warehouse &&
           it.wanted() == lack.wanted && it.available() == lack.available;
  };
  if (refusal != nullptr && std::ranges::equal(lacks_, refusal->shortages(), is_same))
    return refusal;
  refusal = nullptr;
  for (const auto& [need, wanted, available] : lacks_)
    refusal = AddShortage(tx_, refusal, need->sku, need->warehouse, wanted, available);
  // With no lacks, keys are missing and the answer is thrown away.
  if (refusal == nullptr) refusal = tx_.Make<v1::Refusal>();
  return refusal;
}

}  // namespace inventoryd
