#include "domain/needs.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace inventoryd {
namespace {

constexpr int64_t kNotAsked = -1;

auto SortKey(const Need& need) {
  return std::tuple(need.sku, need.lot.empty(), need.warehouse.empty(), need.warehouse, need.lot,
                    need.kit);
}

}  // namespace

void Merge(Needs& needs) {
  if (needs.size() < 2) return;
  std::ranges::sort(needs, [](const Need& a, const Need& b) { return SortKey(a) < SortKey(b); });
  auto last = needs.begin();
  for (auto next = last + 1; next != needs.end(); ++next) {
    if (SortKey(*next) == SortKey(*last)) {
      last->quantity += next->quantity;
      last->spare += next->spare;
    } else {
      *++last = *next;
    }
  }
  needs.erase(last + 1, needs.end());
}

std::span<const Need> NextSku(std::span<const Need>& rest) {
  size_t size = 1;
  while (size < rest.size() && rest[size].sku == rest[0].sku) ++size;
  return std::exchange(rest, rest.subspan(size)).first(size);
}

Matching::Matching(size_t supplies, Capacity capacity, Fits fits)
    : capacity_(capacity), fits_(fits), spare_(supplies, kNotAsked) {}

int64_t& Matching::Spare(int supply) {
  if (spare_[supply] == kNotAsked) spare_[supply] = capacity_(supply);
  return spare_[supply];
}

int64_t Matching::Fill(int demand, int64_t wanted, bool from_last) {
  const bool contested = !grants_.empty();
  const int supplies = static_cast<int>(spare_.size());
  int64_t got = 0;
  for (int step = 0; step < supplies && got < wanted; ++step) {
    const int supply = from_last ? supplies - 1 - step : step;
    if (!fits_(demand, supply)) continue;
    const int64_t quantity = std::min(wanted - got, Spare(supply));
    if (quantity == 0) continue;
    Spare(supply) -= quantity;
    grants_.push_back({demand, supply, quantity});
    got += quantity;
  }
  while (contested && got < wanted) {
    const int64_t more = Reroute(demand, wanted - got);
    if (more == 0) break;
    got += more;
  }
  return got;
}

Matching::Amounts Matching::Taken() const {
  Amounts taken(spare_.size());
  for (const Grant& grant : grants_) taken[grant.supply] += grant.quantity;
  return taken;
}

// Finds one shortest chain of demands that each give way to the one before, ending at a supply with
// stock to spare.
int64_t Matching::Reroute(int demand, int64_t wanted) {
  struct Step {
    int demand;
    int gives_up;  // The grant that it leaves to the step before; -1 for the first.
    int before;
  };
  std::vector<int> by_supply(grants_.size());
  std::iota(by_supply.begin(), by_supply.end(), 0);
  const auto supply_of = [&](int grant) { return grants_[grant].supply; };
  std::ranges::stable_sort(by_supply, {}, supply_of);

  std::vector<Step> steps{{demand, -1, -1}};
  absl::flat_hash_set<int> asked{demand};
  std::vector<bool> visited(spare_.size());
  for (int at = 0; at < std::ssize(steps); ++at) {
    for (int supply = 0; supply < std::ssize(spare_); ++supply) {
      if (visited[supply] || !fits_(steps[at].demand, supply)) continue;
      visited[supply] = true;
      if (Spare(supply) == 0) {
        for (const int grant : EqualRun(by_supply, supply, supply_of)) {
          if (grants_[grant].quantity > 0 && asked.insert(grants_[grant].demand).second) {
            steps.push_back({grants_[grant].demand, grant, at});
          }
        }
        continue;
      }
      int64_t quantity = std::min(wanted, Spare(supply));
      for (int link = at; link > 0; link = steps[link].before) {
        quantity = std::min(quantity, grants_[steps[link].gives_up].quantity);
      }
      Spare(supply) -= quantity;
      for (int link = at, takes = supply; link >= 0; link = steps[link].before) {
        grants_.push_back({steps[link].demand, takes, quantity});
        if (link == 0) break;
        grants_[steps[link].gives_up].quantity -= quantity;
        takes = grants_[steps[link].gives_up].supply;
      }
      return quantity;
    }
  }
  return 0;
}

Shares ShareOut(const Needs& needs, const Needs& parts, std::span<const int> ranks) {
  Shares shares;
  shares.taken.resize(parts.size());
  if (needs.empty()) {
    std::ranges::transform(parts, shares.taken.begin(), &Need::quantity);
    return shares;
  }
  std::vector<int> by_sku(parts.size());
  std::iota(by_sku.begin(), by_sku.end(), 0);
  const auto sku_of = [&](int part) { return parts[part].sku; };
  std::ranges::stable_sort(by_sku, {}, [&](int part) {
    return std::pair(sku_of(part), ranks.empty() ? 0 : ranks[part]);
  });

  for (std::span<const Need> rest(needs); !rest.empty();) {
    const std::span<const Need> lines = NextSku(rest);
    const auto own = EqualRun(by_sku, lines[0].sku, sku_of);
    const auto capacity = [&](int supply) { return parts[own[supply]].quantity; };
    const auto fits = [&](int demand, int supply) {
      const Need& part = parts[own[supply]];
      return lines[demand].Accepts(part.warehouse, part.lot) &&
             (lines[demand].kit == 0 || std::max(lines[demand].kit, 0) == part.kit);
    };
    Matching matching(own.size(), capacity, fits);
    for (int demand = 0; demand < std::ssize(lines); ++demand) {
      const Need& need = lines[demand];
      const int64_t got = matching.Fill(demand, need.quantity);
      if (got == need.quantity) continue;
      shares.rest.push_back({need.sku, need.warehouse, need.lot, need.quantity - got});
      if (shares.unmet != nullptr) continue;
      shares.unmet = &need;
      shares.unmet_got = got;
    }
    const Matching::Amounts taken = matching.Taken();
    for (int supply = 0; supply < std::ssize(taken); ++supply) {
      shares.taken[own[supply]] = taken[supply];
    }
    for (int demand = 0; demand < std::ssize(lines) && shares.unclear == nullptr; ++demand) {
      const Need* first = nullptr;
      bool has_choice = false;
      bool leaves_some = false;
      for (int supply = 0; supply < std::ssize(taken); ++supply) {
        if (capacity(supply) == 0 || !fits(demand, supply)) continue;
        const Need& part = parts[own[supply]];
        if (first == nullptr) first = &part;
        has_choice |= part.warehouse != first->warehouse || part.lot != first->lot;
        leaves_some |= taken[supply] < capacity(supply);
      }
      if (has_choice && leaves_some) shares.unclear = &lines[demand];
    }
  }
  return shares;
}

}  // namespace inventoryd
