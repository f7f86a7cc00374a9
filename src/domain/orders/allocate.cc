#include "domain/orders/allocate.h"

#include <algorithm>
#include <numeric>

#include "domain/orders/sources.h"

namespace inventoryd {
namespace {

// Finding the fewest warehouses is a set cover. The search looks at the best-ranked ones, as many
// as this many shelves allow. So many steps go to the exact answer, and as many again to a set from
// which no warehouse can be left out.
constexpr int64_t kSearchedShelves = 20'000;
constexpr int64_t kLeastSearchedWarehouses = 8;
constexpr int64_t kSearchSteps = 300'000;
constexpr int kSafetyStock = Matching::kKeptBack;

using Numbers = absl::InlinedVector<int, 4>;
using Sources = absl::InlinedVector<Source, 4>;
using Visitor = absl::FunctionRef<bool(int warehouse)>;

struct Item : SkuSources {
  using SkuSources::SkuSources;

  bool is_plain() const {
    return lines().size() == 1 && lines()[0].warehouse.empty() && lines()[0].lot.empty() &&
           reused.empty();
  }

  std::vector<Source> reused;
  int64_t sellable = kMaxTotal;  // Where known: as much of what is wanted as the totals allow.
};

struct Lack {
  const Need* need;
  int64_t available;
};

// The sources of one item so far. It is full once no line could use another.
class Gathering {
 public:
  explicit Gathering(const Item& item) : item_(item), got_(item.lines().size()) {}

  void Add(std::span<const Source> more) {
    for (const Source& source : more) {
      sources.push_back(source);
      for (size_t line = 0; line < got_.size(); ++line) {
        if (source.Serves(item_.lines()[line])) got_[line] += source.capacity;
      }
    }
  }
  bool Covers(size_t line) const { return got_[line] >= item_.wanted(); }
  bool CoversUnnamed() const {
    for (size_t line = 0; line < got_.size(); ++line) {
      if (item_.lines()[line].warehouse.empty() && !Covers(line)) return false;
    }
    return true;
  }

  Sources sources;

 private:
  const Item& item_;
  absl::InlinedVector<int64_t, 2> got_;
};

class Allocator {
 public:
  Allocator(Tx& tx, const AllocationTerms& terms, Picks& picks)
      : tx_(tx), terms_(terms), warehouses_(GetWarehouses(tx)), picks_(picks) {}

  v1::Refusal* Run(const Needs& needs) {
    if (v1::Refusal* refusal = Prepare(needs)) return refusal;
    if (v1::Refusal* refusal = terms_.no_split ? FillFromOne() : FillFromFewest()) return refusal;
    for (Item& item : items_) item.DropEmpty();
    return nullptr;
  }

 private:
  // So that a cold SKU takes one look-up, if the order goes where it most likely will.
  void WantLikelyLevel(const Need& need) {
    std::string_view warehouse = need.warehouse;
    if (warehouse.empty() && !terms_.warehouses.empty()) warehouse = terms_.warehouses[0];
    if (warehouse.empty() && !warehouses_.by_rank().empty()) {
      warehouse =
          SiteAt(warehouses_, static_cast<int>(warehouses_.by_rank(0))).settings().warehouse();
    }
    if (!warehouse.empty()) tx_.Want(LevelKey(need.sku, warehouse, need.lot));
    tx_.Want(TotalsKey(need.sku));
  }

  v1::Refusal* Prepare(const Needs& needs) {
    // Every SKU is read before any is refused, so that one look-up loads them all.
    std::string_view unknown;
    items_.reserve(needs.size());
    for (std::span<const Need> rest(needs); !rest.empty();) {
      const std::span<const Need> lines = NextSku(rest);
      if (const auto* sku = GetSku(tx_, lines[0].sku)) {
        items_.emplace_back(tx_, warehouses_, *sku, lines, terms_.replaced);
        continue;
      }
      if (unknown.empty()) unknown = lines[0].sku;
      if (tx_.findings().misses > 0) WantLikelyLevel(lines[0]);
    }
    if (!unknown.empty()) return RefuseUnknownSku(tx_, unknown);
    for (const std::string& id : terms_.warehouses) {
      const int warehouse = FindWarehouse(warehouses_, id);
      if (warehouse < 0) return RefuseUnknownWarehouse(tx_, id);
      if (listed_ranks_.try_emplace(warehouse, listed_.size()).second) listed_.push_back(warehouse);
    }
    for (const Need& need : needs) {
      if (v1::Refusal* refusal = RefuseIfBlocked(tx_, need.sku, need.lot)) return refusal;
      if (need.warehouse.empty()) continue;
      const int warehouse = FindWarehouse(warehouses_, need.warehouse);
      if (warehouse < 0) return RefuseUnknownWarehouse(tx_, need.warehouse);
      SetMember(required_, warehouse, true);
    }
    AddReservation();
    for (Item& item : items_) {
      if (item.sku().policy().safety_stock() > 0 && terms_.replaced == nullptr) ReadSellable(item);
    }
    return nullptr;
  }

  void ReadSellable(Item& item) {
    item.sellable = SellableUpTo(tx_, item.id(), item.sku(), item.wanted());
  }

  void AddReservation() {
    for (int index = 0; index < terms_.reservation.allocations_size(); ++index) {
      const v1::Allocation& held = terms_.reservation.allocations(index);
      const int warehouse = FindWarehouse(warehouses_, held.warehouse());
      if (warehouse < 0) continue;
      const int64_t kept =
          held.sold() - held.cancelled() + (terms_.reuse_frozen ? 0 : held.frozen());
      if (terms_.no_split && kept > 0) SetMember(required_, warehouse, true);
      if (!terms_.reuse_frozen || held.frozen() == 0) continue;

      const auto item =
          std::ranges::lower_bound(items_, std::string_view(held.sku()), {}, &Item::id);
      if (item == items_.end() || item->id() != held.sku()) continue;
      const Source source{.warehouse = warehouse,
                          .warehouse_id = held.warehouse(),
                          .lot = held.lot(),
                          .capacity = held.frozen(),
                          .choosable = true,
                          .reused = index};
      if (std::ranges::none_of(item->lines(), [&](const Need& it) { return source.Serves(it); }))
        continue;
      SetMember(required_, warehouse, true);
      item->reused.push_back(source);
    }
    // An order that shrinks keeps its good lots.
    for (Item& item : items_) {
      std::ranges::stable_sort(item.reused, {}, [&](const Source& it) {
        return Unfitness(tx_, terms_.reservation.allocations(it.reused));
      });
    }
  }

  bool IsChoosable(int warehouse) const {
    if (!listed_.empty()) return listed_ranks_.contains(warehouse);
    return SiteAt(warehouses_, warehouse).settings().kind() != v1::Warehouse::KIND_CONSOLIDATION;
  }

  // Lower is better.
  std::pair<size_t, std::string_view> RankOf(int warehouse) const {
    const stored::Site& site = SiteAt(warehouses_, warehouse);
    if (listed_.empty()) return {site.rank(), {}};
    const auto listed = listed_ranks_.find(warehouse);
    return {listed != listed_ranks_.end() ? listed->second : listed_.size(),
            site.settings().warehouse()};
  }

  // Best first, until `visit` returns false.
  void EachChoosable(const WarehouseSet& set, Visitor visit) const {
    if (listed_.empty()) {
      return EachByRank(warehouses_, set, [&](int it) { return !IsChoosable(it) || visit(it); });
    }
    for (const int warehouse : listed_) {
      if (Contains(set, warehouse) && !visit(warehouse)) return;
    }
  }

  // `allowed` must include the required warehouses. Null allows all.
  Sources Gather(Item& item, const WarehouseSet* allowed) {
    Gathering gathering(item);
    gathering.Add(item.reused);
    WarehouseSet named;
    for (size_t line = 0; line < item.lines().size(); ++line) {
      const std::string_view id = item.lines()[line].warehouse;
      if (id.empty() || (gathering.Covers(line) && item.sellable >= item.wanted())) continue;
      SetMember(named, FindWarehouse(warehouses_, id), true);
    }
    // Safety stock may keep the order from the first sources, and not from a later listed one.
    const bool to_the_end = item.sellable < item.wanted() && !listed_.empty();
    Lookahead ahead(tx_);
    if (to_the_end || !gathering.CoversUnnamed()) {
      EachChoosable(allowed != nullptr ? *allowed : item.offering(), [&](int warehouse) {
        ++steps_;
        if (reads_no_more_ && !item.HasRead(warehouse)) return true;
        gathering.Add(item.In(warehouse, /*choosable=*/true));
        if (!named.empty()) SetMember(named, warehouse, false);
        return (to_the_end || !gathering.CoversUnnamed()) && (allowed != nullptr || ahead.GoesOn());
      });
    }
    if (named.empty()) return std::move(gathering.sources);
    EachMember(named, [&](int it) { gathering.Add(item.In(it, IsChoosable(it))); });
    std::ranges::stable_sort(std::span(gathering.sources).subspan(item.reused.size()), {},
                             [&](const Source& it) { return RankOf(it.warehouse); });
    return std::move(gathering.sources);
  }

  // Adds the item's picks or, with `explain`, what it lacks.
  bool FillItem(Item& item, const WarehouseSet* allowed, bool explain) {
    const Sources sources = Gather(item, allowed);
    steps_ += 1 + std::ssize(item.lines()) * std::ssize(sources);
    const auto capacity = [&](int supply) { return sources[supply].capacity; };
    const auto fits = [&](int demand, int supply) {
      return demand == kSafetyStock ? sources[supply].counted
                                    : sources[supply].Serves(item.lines()[demand]);
    };
    Matching matching(sources.size(), capacity, fits);
    if (item.sellable < item.wanted()) {
      // Safety stock claims all but what is sellable, from the levels that the order wants least.
      int64_t counted = 0;
      for (const Source& source : sources) counted += source.counted ? source.capacity : 0;
      matching.Fill(kSafetyStock, counted - item.sellable, /*from_last=*/true);
    }

    bool filled = true;
    for (int demand = 0; const Need& need : item.lines()) {
      const int64_t got = matching.Fill(demand++, need.quantity);
      if (got == need.quantity) continue;
      if (!explain) return false;
      filled = false;
      lacks_.push_back({&need, got});
    }
    const Matching::Amounts taken = matching.Taken();
    for (size_t supply = 0; filled && supply < taken.size(); ++supply) {
      const Source& source = sources[supply];
      if (taken[supply] == 0) continue;
      picks_.push_back({item.id(), source.warehouse_id, source.lot, taken[supply], source.reused});
    }
    return filled;
  }

  // Leaves the picks for `allowed`. With `explain`, goes on past a shortage to list them all.
  bool Fill(const WarehouseSet* allowed, bool explain = false) {
    picks_.clear();
    bool filled = true;
    for (Item& item : items_) {
      const int misses = tx_.findings().misses;
      if (FillItem(item, allowed, explain)) continue;
      filled = false;
      // If it is only still to be loaded, the other items will be needed as well.
      if (!explain && tx_.findings().misses == misses) break;
    }
    return filled;
  }

  bool FillAdding(std::span<const int> more, bool explain = false) {
    WarehouseSet allowed = required_;
    for (const int warehouse : more) SetMember(allowed, warehouse, true);
    return Fill(&allowed, explain);
  }

  // Those that may have a part of the order, and are not required anyway.
  void EachOptional(Visitor visit) const {
    WarehouseSet offering;
    for (const Item& item : items_) AddAll(offering, item.offering());
    EachChoosable(offering, [&](int it) { return Contains(required_, it) || visit(it); });
  }

  // Asks the totals, so that a sold-out SKU need not be looked for in every store.
  bool TotalsRuleItOut() {
    if (!listed_.empty() || tx_.scope().split() || terms_.replaced != nullptr) return false;
    bool ruled_out = false;
    for (Item& item : items_) {
      if (!item.is_plain()) continue;
      ReadSellable(item);
      ruled_out |= item.sellable < item.wanted();
    }
    return ruled_out;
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
      return tries > 1 || !TotalsRuleItOut();
    };
    if (!required_.empty()) {
      EachOptional(attempt);
      return filled;
    }
    EachChoosable(items_[0].offering(), [&](int warehouse) {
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
    if (SizeOf(required_) > 1) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                    "no_split is set, but the order names or holds stock of several warehouses");
    }
    if (required_.empty() && FillWithOneMore(kMaxWarehouses)) return nullptr;
    if (FillAdding(required_.empty() ? FullestWarehouse() : Numbers(), /*explain=*/true))
      return nullptr;
    v1::Refusal* refusal = tx_.Copy(*RefuseLacks());
    refusal->mutable_message()->append("; no one warehouse can fill the order");
    return refusal;
  }

  bool AwaitsLoading() const { return tx_.findings().misses > misses_before_; }

  v1::Refusal* FillFromFewest() {
    const int64_t reach = Reach();
    misses_before_ = tx_.findings().misses;
    if (!required_.empty() && Fill(&required_)) return nullptr;
    if (!AwaitsLoading() && FillWithOneMore(reach)) return nullptr;
    if (AwaitsLoading()) return RefuseLacks();
    if (TotalsRuleItOut()) return RefuseByTotals();
    if (!Fill(nullptr, /*explain=*/true) || AwaitsLoading()) return RefuseLacks();

    WarehouseSet enough = required_;
    for (const Pick& pick : picks_)
      SetMember(enough, FindWarehouse(warehouses_, pick.warehouse), true);
    Numbers searched;
    EachOptional([&](int warehouse) {
      searched.push_back(warehouse);
      return std::ssize(searched) < reach;
    });
    if (!FillWithSeveralMore(searched)) FillWithoutTheNeedless(enough, searched);
    return AwaitsLoading() ? RefuseLacks() : nullptr;
  }

  // Tries sets by size, then by rank. False if it ran out of steps or of warehouses.
  bool FillWithSeveralMore(std::span<const int> searched) {
    steps_ = 0;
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
        steps_ += std::ssize(chosen);
        if (steps_ > kSearchSteps || !ahead.GoesOn()) return false;
      } while (std::prev_permutation(chosen.begin(), chosen.end()));
    }
    return false;
  }

  // Leaves out warehouses while the rest suffice, those that have least of the order first.
  void FillWithoutTheNeedless(WarehouseSet allowed, std::span<const int> searched) {
    for (const int warehouse : searched) {
      SetMember(allowed, warehouse, true);
      for (Item& item : items_) item.In(warehouse, /*choosable=*/true);
    }
    reads_no_more_ = true;
    std::vector<std::pair<int64_t, int>> optional;
    EachChoosable(allowed, [&](int warehouse) {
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

    steps_ = 0;
    for (const auto& [has, warehouse] : optional) {
      if (steps_ > kSearchSteps || AwaitsLoading()) break;
      SetMember(allowed, warehouse, false);
      SetMember(allowed, warehouse, !Fill(&allowed));
    }
    Fill(&allowed);
  }

  v1::Refusal* RefuseByTotals() {
    for (Item& item : items_) {
      if (!item.is_plain()) {
        FillItem(item, nullptr, /*explain=*/true);
      } else if (item.sellable < item.wanted()) {
        lacks_.push_back({item.lines().data(), item.sellable});
      }
    }
    return RefuseLacks();
  }

  // After a sell-out, a call's orders mostly share one refusal, so it must not be changed.
  v1::Refusal* RefuseLacks() {
    v1::Refusal*& refusal = tx_.last_shortage();
    const auto is_same = [](const Lack& lack, const v1::Shortage& it) {
      return it.sku() == lack.need->sku && it.warehouse() == lack.need->warehouse &&
             it.wanted() == lack.need->quantity && it.available() == lack.available;
    };
    if (refusal != nullptr && std::ranges::equal(lacks_, refusal->shortages(), is_same))
      return refusal;
    refusal = nullptr;
    for (const auto& [need, available] : lacks_) {
      refusal = AddShortage(tx_, refusal, need->sku, need->warehouse, need->quantity, available);
    }
    // With no lacks, keys are missing and the answer is thrown away.
    if (refusal == nullptr) refusal = tx_.Make<v1::Refusal>();
    return refusal;
  }

  Tx& tx_;
  const AllocationTerms& terms_;
  const stored::Warehouses& warehouses_;
  Picks& picks_;

  absl::InlinedVector<Item, 1> items_;  // By SKU.
  Numbers listed_;
  absl::flat_hash_map<int, size_t> listed_ranks_;
  WarehouseSet required_;
  absl::InlinedVector<Lack, 1> lacks_;
  int64_t steps_ = 0;
  int misses_before_ = 0;
  bool reads_no_more_ = false;
};

}  // namespace

int Unfitness(Tx& tx, const v1::Allocation& allocation) {
  const stored::Lot& lot = GetLot(tx, allocation.sku(), allocation.lot());
  return lot.blocked() ? 2 : IsExpired(lot, tx.now()) ? 1 : 0;
}

v1::Refusal* Allocate(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks) {
  return Allocator(tx, terms, picks).Run(needs);
}

}  // namespace inventoryd
