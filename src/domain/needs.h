// A request's lines in their one canonical form, and matching them to what can serve them.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "domain/types.h"

namespace inventoryd {

// An empty warehouse or lot means any. It points into the request.
struct Need {
  std::string_view sku;
  std::string_view warehouse;
  std::string_view lot;
  int64_t quantity = 0;
  int64_t spare = 0;  // Of `quantity`, what it can do without.
  int kit = 0;        // Above 0, which kit of some list these goods are for.
  static constexpr int kLooseOnly = -1;

  bool Accepts(std::string_view in_warehouse, std::string_view in_lot) const {
    return (warehouse.empty() || warehouse == in_warehouse) && (lot.empty() || lot == in_lot);
  }
};
using Needs = absl::InlinedVector<Need, 2>;

// Adds up needs that name the same thing. Sorts them by SKU, the most specific first.
void Merge(Needs& needs);

inline bool CanSpare(const Needs& needs) { return std::ranges::any_of(needs, &Need::spare); }

template <class Line>
Needs MergeLines(const Repeated<Line>& lines) {
  Needs needs;
  needs.reserve(lines.size());
  for (const Line& line : lines) {
    needs.push_back({line.sku(), line.warehouse(), line.lot(), line.quantity()});
    if constexpr (requires { line.min_quantity(); }) {
      if (line.has_min_quantity()) needs.back().spare = line.quantity() - line.min_quantity();
    }
  }
  Merge(needs);
  return needs;
}

// The items of a sorted list whose projection equals `value`.
template <class List, class Value, class Projection>
auto EqualRun(List& sorted, const Value& value, Projection projection) {
  return std::span(std::ranges::lower_bound(sorted, value, {}, projection),
                   std::ranges::upper_bound(sorted, value, {}, projection));
}

// Removes the first SKU's needs from `rest` and returns them.
std::span<const Need> NextSku(std::span<const Need>& rest);

// A maximum flow from supplies to demands, so that lines which overlap (any lot here, this lot
// anywhere) are all served whenever they can be. Supplies are preferred in index order, and their
// capacity is asked for only when needed, because asking leaves a guard.
class Matching {
 public:
  using Capacity = absl::FunctionRef<int64_t(int supply)>;
  using Fits = absl::FunctionRef<bool(int demand, int supply)>;
  using Amounts = absl::InlinedVector<int64_t, 4>;
  struct Grant {
    int demand;
    int supply;
    int64_t quantity;  // May have fallen to 0.
  };

  // Both functions must outlive the Matching.
  Matching(size_t supplies, Capacity capacity, Fits fits);

  // Returns how much the demand got. Earlier demands keep their amounts, perhaps elsewhere.
  int64_t Fill(int demand, int64_t wanted, bool from_last = false);
  // By supply.
  Amounts Taken() const;
  std::span<const Grant> grants() const { return grants_; }

 private:
  int64_t& Spare(int supply);
  int64_t Reroute(int demand, int64_t wanted);

  Capacity capacity_;
  Fits fits_;
  Amounts spare_;
  absl::InlinedVector<Grant, 4> grants_;
};

// How much the needs take of each part, or the first need that the parts cannot cover.
struct Shares {
  absl::InlinedVector<int64_t, 2> taken;
  const Need* unmet = nullptr;
  int64_t unmet_got = 0;
  Needs rest;                     // What all unmet needs lack.
  const Need* unclear = nullptr;  // One that could have taken other parts.
};

// Spreads needs over what an order or transfer has. With no needs, takes everything. `ranks` has
// one for each part or none; lower ones are taken first, and equal ones in order. A need whose
// `kit` is not 0 takes only that kit's parts, or only loose goods.
Shares ShareOut(const Needs& needs, const Needs& parts, std::span<const int> ranks = {});

}  // namespace inventoryd
