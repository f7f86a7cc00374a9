#include "domain/orders/allocate.h"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "domain/orders/allocation_memo.h"

namespace inventoryd {
namespace {

// Finding the fewest warehouses is a set cover. This many steps go to the exact answer, and as many
// again to a set from which no warehouse can be left out.
constexpr int64_t kSearchSteps = 300'000;
constexpr int kSafetyStock = Matching::kSetAside;

using WarehouseSet = std::bitset<kMaxWarehouses>;

struct Source : ShelfLevel {
  bool choosable;  // For a line that names no warehouse.
  int reused = -1;
  int64_t capacity = -1;  // Read on demand.
};

struct Item {
  std::span<const Need> lines;
  const stored::Sku* sku;
  int64_t wanted = 0;
  absl::InlinedVector<Source, 2> sources;  // Best first.
};

class Allocator {
 public:
  Allocator(Tx& tx, const AllocationTerms& terms, Picks& picks)
      : tx_(tx),
        memo_(AllocationMemo::Of(tx)),
        terms_(terms),
        warehouses_(GetWarehouses(tx)),
        picks_(picks) {}

  v1::Refusal* Run(const Needs& needs) {
    if (v1::Refusal* refusal = Prepare(needs)) return refusal;
    WarehouseSet best = required_;
    if (best.none() && !optional_.empty()) best.set(optional_.front());
    if (terms_.no_split) return FillFromOne(best);
    WarehouseSet all = required_;
    for (const int warehouse : optional_) all.set(warehouse);
    if (all != best && Fill(best)) return nullptr;
    if (!Fill(all, /*explain=*/true)) return memo_.Refusal(lacks_);
    if (all != best && !FillFromFewest()) FillFromFew(all);
    return nullptr;
  }

 private:
  v1::Refusal* Prepare(const Needs& needs) {
    // Every SKU is read before any is refused, so that one look-up loads them all.
    for (std::span<const Need> rest(needs); !rest.empty();) {
      const std::span<const Need> lines = NextSku(rest);
      items_.push_back({lines, tx_.Get<stored::Sku>(SkuKey(lines[0].sku))});
    }
    for (const Item& item : items_) {
      if (item.sku == nullptr) return RefuseUnknownSku(tx_, item.lines[0].sku);
    }
    for (const std::string& id : terms_.warehouses) {
      const int warehouse = FindWarehouse(warehouses_, id);
      if (warehouse < 0) return RefuseUnknownWarehouse(tx_, id);
      listed_ranks_.try_emplace(warehouse, std::ssize(listed_ranks_));
    }
    for (const Need& need : needs) {
      if (v1::Refusal* refusal = RefuseIfBlocked(tx_, need.sku, need.lot)) return refusal;
      if (need.warehouse.empty()) continue;
      const int warehouse = FindWarehouse(warehouses_, need.warehouse);
      if (warehouse < 0) return RefuseUnknownWarehouse(tx_, need.warehouse);
      required_.set(warehouse);
    }
    AddReservation();
    for (Item& item : items_) AddSources(item);
    std::ranges::sort(optional_, {}, [&](int warehouse) { return RankOf(warehouse); });
    return nullptr;
  }

  int64_t RankOf(int warehouse) const {
    int64_t rank = warehouses_.warehouses(warehouse).priority();
    if (!listed_ranks_.empty()) {
      const auto listed = listed_ranks_.find(warehouse);
      rank = listed != listed_ranks_.end() ? listed->second : kMaxWarehouses;
    }
    return WarehouseRank(rank, warehouse);
  }

  void AddReservation() {
    for (int index = 0; index < terms_.reservation.allocations_size(); ++index) {
      const v1::Allocation& held = terms_.reservation.allocations(index);
      const int warehouse = FindWarehouse(warehouses_, held.warehouse());
      if (warehouse < 0) continue;
      if (terms_.no_split && held.sold() > 0) required_.set(warehouse);
      if (!terms_.reuse_frozen || held.frozen() == 0) continue;
      const auto item = std::ranges::lower_bound(items_, std::string_view(held.sku()), {},
                                                 [](const Item& it) { return it.lines[0].sku; });
      if (item == items_.end() || item->lines[0].sku != held.sku()) continue;
      const stored::SkuLevel* level = FindLevel(*item->sku, held.warehouse(), held.lot());
      const auto accepts = [&](const Need& need) {
        return need.Accepts(held.warehouse(), held.lot());
      };
      if (level == nullptr || std::ranges::none_of(item->lines, accepts)) continue;
      required_.set(warehouse);
      item->sources.push_back({{level, warehouse}, true, index, held.frozen()});
    }
  }

  void AddSources(Item& item) {
    for (const Need& need : item.lines) item.wanted += need.quantity;
    const auto first_new = std::ssize(item.sources);
    const std::span<const ShelfLevel> shelf = memo_.Shelf(*item.sku, warehouses_);
    item.sources.reserve(first_new + shelf.size());
    for (const ShelfLevel& level : shelf) {
      const int warehouse = level.warehouse;
      const bool choosable =
          listed_ranks_.empty() ? !level.terms.only_if_named : listed_ranks_.contains(warehouse);
      item.sources.push_back({level, choosable});
      if (choosable && !required_[warehouse] && !offered_[warehouse]) {
        offered_.set(warehouse);
        optional_.push_back(warehouse);
      }
    }
    if (listed_ranks_.empty()) return;
    const auto added = std::span(item.sources).subspan(first_new);
    for (Source& source : added) source.rank = RankOf(source.warehouse);
    std::ranges::stable_sort(added, {}, &Source::rank);
  }

  int64_t CapacityOf(const Item& item, Source& source) {
    if (source.capacity < 0) {
      const Key key = LevelKey(item.lines[0].sku, source.level->warehouse(), source.level->lot());
      source.capacity =
          tx_.UpTo(key, item.wanted + item.sku->policy().safety_stock(), source.terms.buffer);
    }
    return source.capacity;
  }

  // Leaves the picks for `allowed`. With `explain`, goes on past a shortage to list them all.
  bool Fill(const WarehouseSet& allowed, bool explain = false) {
    picks_.clear();
    bool filled = true;
    for (Item& item : items_) {
      filled &= FillItem(item, allowed, explain);
      if (!filled && !explain) break;
    }
    return filled;
  }

  bool FillItem(Item& item, const WarehouseSet& allowed, bool explain) {
    steps_ += 1 + std::ssize(item.lines) * std::ssize(item.sources);
    bool outside_only = true;
    const auto capacity = [&](int supply) { return CapacityOf(item, item.sources[supply]); };
    const auto fits = [&](int demand, int supply) {
      const Source& source = item.sources[supply];
      if (demand == kSafetyStock) {
        return source.reused < 0 && !source.terms.only_if_named &&
               !(outside_only && allowed[source.warehouse] && source.choosable);
      }
      const Need& need = item.lines[demand];
      return allowed[source.warehouse] && (source.choosable || !need.warehouse.empty()) &&
             need.Accepts(source.level->warehouse(), source.level->lot());
    };
    Matching matching(item.sources.size(), capacity, fits);
    // Safety stock claims first, from the levels that the order wants least.
    if (const int64_t safety = item.sku->policy().safety_stock(); safety > 0) {
      const int64_t outside = matching.Fill(kSafetyStock, safety, /*from_last=*/true);
      outside_only = false;
      matching.Fill(kSafetyStock, safety - outside, /*from_last=*/true);
    }
    bool filled = true;
    for (int demand = 0; demand < std::ssize(item.lines); ++demand) {
      const Need& need = item.lines[demand];
      const int64_t got = matching.Fill(demand, need.quantity);
      if (got == need.quantity) continue;
      if (!explain) return false;
      filled = false;
      lacks_.push_back({need.sku, need.warehouse, need.quantity, got});
    }
    if (filled) AddPicks(item, matching);
    return filled;
  }

  void AddPicks(const Item& item, const Matching& matching) {
    const Matching::Amounts taken = matching.Taken();
    for (size_t supply = 0; supply < taken.size(); ++supply) {
      const Source& source = item.sources[supply];
      if (taken[supply] == 0) continue;
      picks_.push_back({item.lines[0].sku, source.level->warehouse(), source.level->lot(),
                        taken[supply], source.reused});
    }
  }

  v1::Refusal* FillFromOne(const WarehouseSet& best) {
    if (required_.count() > 1) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                    "no_split is set, but the order names or holds stock of several warehouses");
    }
    if (Fill(best, /*explain=*/true)) return nullptr;
    for (size_t next = 1; required_.none() && next < optional_.size(); ++next) {
      if (Fill(WarehouseSet().set(optional_[next]))) return nullptr;
    }
    v1::Refusal* refusal = tx_.Copy(*memo_.Refusal(lacks_));
    refusal->mutable_message()->append("; no one warehouse can fill the order");
    return refusal;
  }

  // Tries sets by size, then by rank. False if it ran out of steps.
  bool FillFromFewest() {
    steps_ = 0;
    for (size_t size = 1; size <= optional_.size(); ++size) {
      std::vector<bool> chosen(optional_.size());
      std::fill_n(chosen.begin(), size, true);
      do {
        WarehouseSet allowed = required_;
        for (size_t i = 0; i < chosen.size(); ++i) allowed[optional_[i]] = chosen[i];
        if (Fill(allowed)) return true;
        steps_ += std::ssize(chosen);
        if (steps_ > kSearchSteps) return false;
      } while (std::prev_permutation(chosen.begin(), chosen.end()));
    }
    return false;
  }

  // Leaves out warehouses while the rest suffice, those that have least of the order first.
  void FillFromFew(WarehouseSet allowed) {
    std::vector<int64_t> has(kMaxWarehouses);
    for (Item& item : items_) {
      for (Source& source : item.sources) has[source.warehouse] += CapacityOf(item, source);
    }
    std::ranges::reverse(optional_);
    std::ranges::stable_sort(optional_, {}, [&](int warehouse) { return has[warehouse]; });
    steps_ = 0;
    for (const int warehouse : optional_) {
      if (steps_ > kSearchSteps) break;
      if (!Fill(allowed.reset(warehouse))) allowed.set(warehouse);
    }
    Fill(allowed);
  }

  Tx& tx_;
  AllocationMemo& memo_;
  const AllocationTerms& terms_;
  const stored::Warehouses& warehouses_;
  Picks& picks_;
  absl::InlinedVector<Item, 1> items_;
  absl::flat_hash_map<int, int64_t> listed_ranks_;
  WarehouseSet required_;
  WarehouseSet offered_;
  absl::InlinedVector<int, 4> optional_;  // `offered_`, best first.
  Lacks lacks_;
  int64_t steps_ = 0;
};

}  // namespace

v1::Refusal* Allocate(Tx& tx, const Needs& needs, const AllocationTerms& terms, Picks& picks) {
  return Allocator(tx, terms, picks).Run(needs);
}

}  // namespace inventoryd
