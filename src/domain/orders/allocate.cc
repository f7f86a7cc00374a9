#include "domain/orders/allocate.h"

#include <algorithm>

#include "domain/orders/filling.h"

namespace inventoryd {
namespace {

// Finding the fewest warehouses is a set cover. The search looks at the best-ranked ones, as many
// as this many shelves allow. So many steps go to the exact answer, and as many again to a set from
// which no warehouse can be left out.
constexpr int64_t kSearchedShelves = 20'000;
constexpr int64_t kLeastSearchedWarehouses = 8;
constexpr int64_t kSearchSteps = 300'000;

using Numbers = absl::InlinedVector<int, 4>;

// For one use.
class WarehouseSearch {
 public:
  WarehouseSearch(Tx& tx, const AllocationTerms& terms, bool takes_incoming, Picks& picks)
      : tx_(tx),
        no_split_(terms.no_split),
        warehouses_(GetWarehouses(tx)),
        picks_(picks),
        filling_(tx, terms, takes_incoming, picks) {}

  v1::Refusal* FillWhole(const Needs& needs) {
    if (v1::Refusal* refusal = Prepare(needs)) return refusal;
    if (items_.empty()) return nullptr;
    if (v1::Refusal* refusal = no_split_ ? FillFromOne() : FillFromFewest()) return refusal;
    for (Item& item : items_) item.DropEmpty();
    return nullptr;
  }

  // Finds how much of the needs can be had.
  v1::Refusal* Trim(const Needs& needs, Needs& trimmed) {
    if (v1::Refusal* refusal = Prepare(needs)) return refusal;
    WarehouseSet one = required_;
    if (no_split_ && one.empty()) {
      if (TrimToBestWarehouse(trimmed)) return nullptr;
      for (const int fullest : FullestWarehouse()) SetMember(one, fullest, true);
    }
    return filling_.Trim(no_split_ ? &one : nullptr, /*explain=*/true, trimmed)
               ? nullptr
               : filling_.RefuseLacks();
  }

 private:
  v1::Refusal* Prepare(const Needs& needs) {
    if (v1::Refusal* refusal = filling_.Prepare(needs)) return refusal;
    items_ = filling_.items();
    if (!no_split_ || SizeOf(required_) <= 1) return nullptr;
    return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                  "no_split is set, but the order names or holds stock of several warehouses");
  }

  bool TrimToBestWarehouse(Needs& best) {
    int64_t most = 0;
    int64_t tries = Reach();
    Lookahead ahead(tx_);
    EachOptional([&](int warehouse) {
      WarehouseSet one;
      SetMember(one, warehouse, true);
      Needs trimmed;
      int64_t has = 0;
      if (filling_.Trim(&one, /*explain=*/false, trimmed)) {
        for (const Need& need : trimmed) has += need.quantity;
      }
      if (has > most) best = trimmed;
      most = std::max(most, has);
      return (--tries > 0 || most == 0) && ahead.GoesOn();
    });
    return most > 0;
  }

  bool FillAdding(std::span<const int> more, bool explain = false) {
    WarehouseSet allowed = required_;
    for (const int warehouse : more) SetMember(allowed, warehouse, true);
    return explain ? filling_.Fill(&allowed, explain) : filling_.FillSparingly(allowed);
  }

  // Those that may have a part of the order, and are not required anyway.
  void EachOptional(Filling::Visitor visit) const {
    WarehouseSet offering;
    for (const Item& item : items_) AddAll(offering, item.offering());
    filling_.EachChoosable(offering, [&](int it) { return Contains(required_, it) || visit(it); });
  }

  // A best seller runs out first, and its levels are the ones in memory. Asking them first spares
  // loading the order's other levels in each store that it has emptied.
  bool IsKnownToLack(int warehouse) {
    if (items_.size() == 1 || SizeOf(items_[0].offering()) == 1) return false;
    const std::string& id = SiteAt(warehouses_, warehouse).settings().warehouse();
    return std::ranges::any_of(items_, [&](Item& item) {
      if (Contains(item.sku().lotted(), warehouse) || !tx_.HasLoaded(LevelKey(item.id(), id, "")))
        return false;
      return item.In(warehouse, /*choosable=*/true).empty();
    });
  }

  // Tries each warehouse beside the required ones, up to `most` of them.
  bool FillWithOneMore(int64_t most) {
    bool filled = false;
    int64_t tries = 0;
    Lookahead ahead(tx_);
    const auto attempt = [&](int warehouse) {
      filled = !(required_.empty() && IsKnownToLack(warehouse)) && FillAdding({&warehouse, 1});
      if (filled || ++tries == most || !ahead.GoesOn()) return false;
      return tries > 1 || !filling_.TotalsRuleItOut();
    };
    if (!required_.empty()) {
      EachOptional(attempt);
      return filled;
    }
    filling_.EachChoosable(items_[0].offering(), [&](int warehouse) {
      const auto offered = [&](const Item& it) { return Contains(it.offering(), warehouse); };
      return !std::ranges::all_of(items_, offered) || attempt(warehouse);
    });
    return filled;
  }

  // The one that has most of the order, if any has a part, so that a refusal says what would do.
  Numbers FullestWarehouse() {
    int64_t at_most = 0;
    for (const Item& item : items_) at_most += std::min(item.sellable, item.wanted());
    Numbers fullest;
    int64_t most = -1;
    int64_t tries = Reach();
    Lookahead ahead(tx_);
    EachOptional([&](int warehouse) {
      int64_t has = 0;
      for (Item& item : items_) {
        int64_t of_item = 0;
        for (const Source& it : item.In(warehouse, /*choosable=*/true)) of_item += it.capacity;
        has += std::min(of_item, item.wanted());
      }
      if (has > most) fullest = {warehouse};
      most = std::max(most, has);
      return most < at_most && --tries > 0 && ahead.GoesOn();
    });
    return fullest;
  }

  // How many warehouses a search looks at.
  int64_t Reach() const {
    return std::max(kSearchedShelves / std::ssize(items_), kLeastSearchedWarehouses);
  }

  v1::Refusal* FillFromOne() {
    if (required_.empty() && FillWithOneMore(kMaxWarehouses)) return nullptr;
    if (FillAdding(required_.empty() ? FullestWarehouse() : Numbers(), /*explain=*/true))
      return nullptr;
    v1::Refusal* refusal = tx_.Copy(*filling_.RefuseLacks());
    refusal->mutable_message()->append("; no one warehouse can fill the order");
    return refusal;
  }

  bool AwaitsLoading() const { return tx_.findings().misses > misses_before_; }

  v1::Refusal* FillFromFewest() {
    const int64_t reach = Reach();
    misses_before_ = tx_.findings().misses;
    if (!required_.empty() && filling_.FillSparingly(required_)) return nullptr;
    if (!AwaitsLoading() && FillWithOneMore(reach)) return nullptr;
    if (AwaitsLoading()) return filling_.RefuseLacks();
    if (filling_.TotalsRuleItOut()) {
      filling_.ExplainByTotals();
      return filling_.RefuseLacks();
    }
    if (!filling_.Fill(nullptr, /*explain=*/true) || AwaitsLoading()) return filling_.RefuseLacks();

    const Picks found = picks_;
    WarehouseSet enough = required_;
    for (const Pick& pick : found)
      SetMember(enough, FindWarehouse(warehouses_, pick.warehouse), true);
    Numbers searched;
    EachOptional([&](int warehouse) {
      searched.push_back(warehouse);
      return std::ssize(searched) < reach;
    });
    if (!FillWithSeveralMore(searched) && !FillWithoutTheNeedless(enough, searched)) picks_ = found;
    return AwaitsLoading() ? filling_.RefuseLacks() : nullptr;
  }

  // Tries sets by size, then by rank. False if it ran out of steps or of warehouses.
  bool FillWithSeveralMore(std::span<const int> searched) {
    filling_.steps = 0;
    Lookahead ahead(tx_);
    for (size_t size = 2; size <= searched.size(); ++size) {
      std::vector<bool> chosen(searched.size());
      std::fill_n(chosen.begin(), size, true);
      do {
        Numbers more;
        for (size_t index = 0; index < chosen.size(); ++index) {
          if (chosen[index]) more.push_back(searched[index]);
        }
        if (FillAdding(more)) return true;
        filling_.steps += std::ssize(chosen);
        if (filling_.steps > kSearchSteps || !ahead.GoesOn()) return false;
      } while (std::prev_permutation(chosen.begin(), chosen.end()));
    }
    return false;
  }

  // Leaves out warehouses while the rest suffice, those that have least of the order first.
  bool FillWithoutTheNeedless(WarehouseSet allowed, std::span<const int> searched) {
    for (const int warehouse : searched) {
      SetMember(allowed, warehouse, true);
      for (Item& item : items_) item.In(warehouse, /*choosable=*/true);
    }
    filling_.ReadNoMore();
    std::vector<std::pair<int64_t, int>> optional;
    filling_.EachChoosable(allowed, [&](int warehouse) {
      if (Contains(required_, warehouse)) return true;
      int64_t& has = optional.emplace_back(0, warehouse).first;
      for (Item& item : items_) {
        if (!item.HasRead(warehouse)) continue;
        for (const Source& source : item.In(warehouse, true)) has += source.capacity;
      }
      return true;
    });
    std::ranges::reverse(optional);
    std::ranges::stable_sort(optional, {}, &std::pair<int64_t, int>::first);

    filling_.steps = 0;
    for (const auto& [has, warehouse] : optional) {
      if (filling_.steps > kSearchSteps || AwaitsLoading()) break;
      SetMember(allowed, warehouse, false);
      SetMember(allowed, warehouse, !filling_.FillSparingly(allowed));
    }
    return filling_.FillSparingly(allowed);
  }

  Tx& tx_;
  const bool no_split_;
  const stored::Warehouses& warehouses_;
  Picks& picks_;
  Filling filling_;
  const WarehouseSet& required_ = filling_.required();
  std::span<Item> items_;
  int misses_before_ = 0;
};

bool IsForWantOfStock(const Tx& tx, const v1::Refusal* refusal) {
  return refusal != nullptr && tx.missing().empty() &&
         (refusal->reason() == v1::REASON_INSUFFICIENT_STOCK ||
          refusal->reason() == v1::REASON_SEARCH_LIMIT);
}

v1::Refusal* FillWhole(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks) {
  v1::Refusal* refusal =
      WarehouseSearch(tx, terms, /*takes_incoming=*/false, picks).FillWhole(needs);
  if (!terms.allow_incoming || !IsForWantOfStock(tx, refusal) || tx.DefersToSums()) return refusal;
  return WarehouseSearch(tx, terms, /*takes_incoming=*/true, picks).FillWhole(needs);
}

}  // namespace

Unfitness UnfitnessOf(Tx& tx, const v1::Allocation& allocation) {
  if (allocation.lot().empty()) return allocation.waiting() > 0 ? kStillToCome : kGood;
  const stored::Lot& lot = GetLot(tx, allocation.sku(), allocation.lot());
  if (lot.blocked()) return kBlocked;
  return IsExpired(lot, ShelfOf(tx, allocation.sku(), allocation.warehouse()).settings(), tx.now())
             ? kExpired
             : kGood;
}

Needs WithinStock(Tx& tx, Needs needs, const AllocationTerms& terms) {
  Picks picks;
  Needs trimmed;
  if (WarehouseSearch(tx, terms, terms.allow_incoming, picks).Trim(needs, trimmed) != nullptr)
    return needs;
  for (Need& line : needs) {
    int64_t lacking = line.quantity;
    for (const Need& got : EqualRun(trimmed, line.sku, &Need::sku))
      lacking -= got.warehouse == line.warehouse && got.lot == line.lot ? got.quantity : 0;
    if (lacking > 0) tx.NeedAllUnits();
    line.quantity -= lacking;
    line.spare -= lacking;
  }
  return needs;
}

v1::Refusal* Allocate(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks) {
  v1::Refusal* refusal = FillWhole(tx, needs, terms, picks);
  if (!IsForWantOfStock(tx, refusal) || !CanSpare(needs) || tx.DefersToSums()) return refusal;
  Needs trimmed;
  refusal = WarehouseSearch(tx, terms, terms.allow_incoming, picks).Trim(needs, trimmed);
  if (refusal != nullptr) return refusal;
  // It says that there is no more, which no borrowed stock can show.
  tx.NeedAllUnits();
  return FillWhole(tx, trimmed, terms, picks);
}

}  // namespace inventoryd
