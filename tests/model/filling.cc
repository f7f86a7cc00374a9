#include "model/filling.h"

#include <algorithm>
#include <limits>

namespace inventoryd::test::model {
namespace {

int64_t CapOf(const Supply& supply, const std::string& sku) {
  return supply.cap.contains(sku) ? supply.cap.at(sku) : std::numeric_limits<int64_t>::max();
}

// The most that these lines of one SKU could get together.
int64_t Reach(const std::vector<Place>& lines, const Supply& supply) {
  int64_t capped = 0;
  int64_t uncapped = 0;
  for (const auto& level : supply.levels) {
    if (std::ranges::any_of(lines, [&](auto& line) { return supply.Serves(line, level.first); })) {
      (supply.IsCapped(level.first) ? capped : uncapped) += level.second;
    }
  }
  return std::min(capped, CapOf(supply, lines.front().sku)) + uncapped;
}

// Hall's theorem: lines lack as much as some group of them wants beyond its reach.
int64_t LackOfSku(const Amounts& lines, const Supply& supply) {
  int64_t lack = 0;
  for (unsigned group = 1; group < 1U << lines.size(); ++group) {
    std::vector<Place> members;
    int64_t wanted = 0;
    for (unsigned bit = 1; const auto& [line, quantity] : lines) {
      if ((group & bit) != 0) {
        members.push_back(line);
        wanted += quantity;
      }
      bit <<= 1;
    }
    lack = std::max(lack, wanted - Reach(members, supply));
  }
  return lack;
}

int64_t LeftToLastResorts(const Amounts& lines, Supply supply) {
  std::erase_if(supply.levels,
                [&](auto& it) { return supply.last_resorts.contains(it.first.warehouse); });
  std::map<std::string, int64_t> lacks;
  for (const auto& [line, quantity] : lines)
    lacks[line.sku] = LackOfSku(OfSku(lines, line.sku), supply);
  int64_t sum = 0;
  for (const auto& [sku, lack] : lacks) sum += lack;
  return sum;
}

}  // namespace

bool Matches(const Place& line, const Place& level) {
  return line.sku == level.sku && (line.warehouse.empty() || line.warehouse == level.warehouse) &&
         (line.lot.empty() || line.lot == level.lot);
}

int64_t Total(const Amounts& amounts, const Place& line) {
  int64_t total = 0;
  for (const auto& [level, amount] : amounts) total += Matches(line, level) ? amount : 0;
  return total;
}

Amounts OfSku(const Amounts& amounts, const std::string& sku) {
  Amounts part = amounts;
  std::erase_if(part, [&](const auto& entry) { return entry.first.sku != sku; });
  return part;
}

Amounts Increases(const Amounts& before, const Amounts& after) {
  Amounts increases;
  for (const auto& [level, amount] : after) {
    const int64_t increase = amount - (before.contains(level) ? before.at(level) : 0);
    if (increase > 0) increases[level] = increase;
  }
  return increases;
}

Ids WarehousesIn(const Amounts& amounts) {
  Ids warehouses;
  for (const auto& [place, amount] : amounts) warehouses.insert(place.warehouse);
  warehouses.erase("");
  return warehouses;
}

bool Supply::Serves(const Place& line, const Place& level) const {
  return Matches(line, level) && (!line.lot.empty() || any_date || !short_dated.contains(level)) &&
         (!line.warehouse.empty() || !only_if_named.contains(level.warehouse));
}

bool Supply::IsCapped(const Place& level) const {
  return !uncapped.contains(level.warehouse) && !short_dated.contains(level);
}

Supply Supply::Within(const Ids& warehouses) const {
  Supply part = *this;
  std::erase_if(part.levels,
                [&](auto& entry) { return !warehouses.contains(entry.first.warehouse); });
  return part;
}

bool CanFill(const Amounts& lines, const Supply& supply) {
  return std::ranges::all_of(lines, [&](const auto& line) {
    return LackOfSku(OfSku(lines, line.first.sku), supply) == 0;
  });
}

bool Fills(const Amounts& taken, const Amounts& lines, const Supply& supply) {
  for (const auto& [level, amount] : taken) {
    if (Total(taken, {level.sku}) != Total(lines, {level.sku})) return false;
  }
  Supply only_taken = supply;
  only_taken.levels = taken;
  return Increases(supply.levels, taken).empty() && CanFill(lines, only_taken);
}

std::optional<Ids> FewestWarehouses(const Amounts& lines, const Supply& supply,
                                    const std::vector<std::string>& ranked, bool no_split) {
  const int64_t least = LeftToLastResorts(lines, supply);
  const Ids named = WarehousesIn(lines);
  std::vector<std::string> others = ranked;
  std::erase_if(others, [&](const std::string& warehouse) { return named.contains(warehouse); });
  for (size_t size = 0; size <= others.size(); ++size) {
    std::vector<int> chosen(others.size());
    std::fill_n(chosen.begin(), size, 1);
    do {
      Ids warehouses = named;
      for (size_t i = 0; i < others.size(); ++i) {
        if (chosen[i] != 0) warehouses.insert(others[i]);
      }
      const Supply part = supply.Within(warehouses);
      if (CanFill(lines, part) && (no_split || LeftToLastResorts(lines, part) == least))
        return warehouses;
    } while (std::prev_permutation(chosen.begin(), chosen.end()));
  }
  return std::nullopt;
}

bool TakenInOrder(const Amounts& taken, const Amounts& lines, const Supply& supply,
                  const std::vector<Place>& order) {
  for (auto [line, wanted] : lines) {
    if (OfSku(lines, line.sku).size() > 1) continue;
    Amounts expected;
    int64_t cap = CapOf(supply, line.sku);
    for (const Place& level : order) {
      if (!supply.levels.contains(level) || !supply.Serves(line, level)) continue;
      int64_t amount = std::min(wanted, supply.levels.at(level));
      if (supply.IsCapped(level)) {
        amount = std::min(amount, cap);
        cap -= amount;
      }
      if (amount > 0) expected[level] = amount;
      wanted -= amount;
    }
    if (expected != OfSku(taken, line.sku)) return false;
  }
  return true;
}

}  // namespace inventoryd::test::model
