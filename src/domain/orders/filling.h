// Filling an order from a given set of warehouses. allocate.cc decides which sets to try.
#pragma once

#include <deque>

#include "domain/orders/allocate.h"
#include "domain/orders/sources.h"

namespace inventoryd {

struct Item : SkuSources {
  using SkuSources::SkuSources;

  bool is_plain() const {
    return lines().size() == 1 && lines()[0].warehouse.empty() && lines()[0].lot.empty() &&
           reused.empty();
  }

  std::vector<Source> reused;
  int64_t sellable = kMaxTotal;  // Where known: as much of what is wanted as the totals allow.
  int64_t sellable_incoming = kMaxTotal;  // The same of what is on its way.
};

// A set of warehouses must include the required ones. Null means all.
class Filling {
 public:
  using Visitor = absl::FunctionRef<bool(int warehouse)>;

  // The terms must outlive it, and so must the needs.
  Filling(Tx& tx, const AllocationTerms& terms, bool takes_incoming, Picks& picks)
      : tx_(tx),
        terms_(terms),
        warehouses_(GetWarehouses(tx)),
        takes_incoming_(takes_incoming),
        picks_(picks) {}

  // Comes first. Null if the needs name only what exists.
  v1::Refusal* Prepare(const Needs& needs);

  // Leaves the picks. With `explain`, goes on past a shortage to note them all.
  bool Fill(const WarehouseSet* allowed, bool explain = false);
  // The same, but fails if more warehouses would spare a last resort or a wait.
  bool FillSparingly(const WarehouseSet& allowed);
  // The needs, lowered as far as they must and may be. False if their minimums cannot be met.
  bool Trim(const WarehouseSet* allowed, bool explain, Needs& trimmed);
  // Asks the totals, so that a sold-out SKU need not be looked for in every store.
  bool TotalsRuleItOut();
  void ExplainByTotals();
  // For the shortages that were noted. After a sell-out, a call's orders mostly share one refusal,
  // so it must not be changed.
  v1::Refusal* RefuseLacks();

  // Best first, until `visit` returns false.
  void EachChoosable(const WarehouseSet& set, Visitor visit) const;
  std::span<Item> items() { return items_; }
  const WarehouseSet& required() const { return required_; }
  void ReadNoMore() { reads_no_more_ = true; }

  int64_t steps = 0;  // The work done, which the caller may reset.

 private:
  using Sources = absl::InlinedVector<Source, 4>;
  // What is taken from what is on its way, and from last resorts.
  using Reluctance = std::pair<int64_t, int64_t>;
  struct Lack {
    const Need* need;
    int64_t wanted;
    int64_t available;
  };
  struct Demand {
    const Need* line;
    int64_t quantity;
    int warehouse = -1;  // Where its kits are built.
  };
  enum Purpose { kToFill, kToExplain, kToRaise };

  // Each of the three searches for the places of kits has so many: with all warehouses, with fewer,
  // and for how many kits there can be.
  static constexpr int64_t kKitSteps = 1'000'000;

  void WantLikelyLevel(const Need& need);
  v1::Refusal* AddItems(std::span<const Need> needs, bool finds_kits);
  v1::Refusal* AddParts();
  v1::Refusal* AddWarehouses();
  void AddReservation();
  void ReadSellable(Item& item);
  Item& ItemOf(std::string_view sku);

  bool IsChoosable(int warehouse) const;
  std::pair<size_t, std::string_view> RankOf(int warehouse) const;
  Sources Gather(Item& item, const WarehouseSet* allowed);
  absl::InlinedVector<Demand, 2> DemandsOf(const Item& item) const;
  void AddPicks(const Item& item, const Sources& sources, std::span<const Demand> demands,
                const Matching& matching);
  bool FillItem(Item& item, const WarehouseSet* allowed, Purpose purpose);
  bool FillItems(const WarehouseSet* allowed, Purpose purpose);

  void SetKitCount(size_t kit, int64_t count);
  bool FillWithKits(const WarehouseSet* allowed, int64_t& steps_left, Purpose purpose = kToFill);
  std::vector<KitPlacement::Kit> SurveyKits(const WarehouseSet* allowed,
                                            std::deque<KitPlacement::Pile>& piles);
  bool Fits(const WarehouseSet* allowed);
  void Raise(int64_t enough, int64_t most, const WarehouseSet* allowed,
             absl::FunctionRef<void(int64_t)> set_count);
  bool RaiseKits(size_t first, std::span<const int64_t> most, const WarehouseSet* allowed);
  void RaiseRivalsOfKits(const WarehouseSet* allowed);
  void ExplainKits(const WarehouseSet* allowed);

  Tx& tx_;
  const AllocationTerms& terms_;
  const stored::Warehouses& warehouses_;
  const bool takes_incoming_;
  Picks& picks_;

  std::span<const Need> lines_;         // The needs, with each kit's parts in its place.
  Needs own_lines_;                     // Where they are, if they can change.
  std::vector<KitNeed> kits_;           // A line's `kit` counts from 1.
  absl::InlinedVector<Item, 1> items_;  // By SKU.
  absl::InlinedVector<int, 4> listed_;
  absl::flat_hash_map<int, size_t> listed_ranks_;
  WarehouseSet required_;
  absl::InlinedVector<Lack, 1> lacks_;
  bool reads_no_more_ = false;

  Reluctance reluctance_;  // Of the picks.
  std::optional<Reluctance> least_reluctance_;
  const KitPlacement* placement_ = nullptr;  // Null: a kit's parts may come from anywhere.
  bool builds_apart_ = false;                // Kits may be built in more than one warehouse.
  bool gave_up_ = false;
  int64_t steps_for_fewer_ = kKitSteps;
  int64_t steps_for_counts_ = kKitSteps;
};

}  // namespace inventoryd
