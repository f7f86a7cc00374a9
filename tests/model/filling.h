// Whether and how lines can be filled from stock, found by brute force.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace inventoryd::test::model {

// A level, or a line. In a line, an empty warehouse or lot stands for any.
struct Place {
  std::string sku;
  std::string warehouse;
  std::string lot;

  auto operator<=>(const Place&) const = default;
};

using Amounts = std::map<Place, int64_t>;
using Ids = std::set<std::string>;

template <typename Line>
Place PlaceOf(const Line& line) {
  return {line.sku(), line.warehouse(), line.lot()};
}

template <typename Lines>
Amounts AddUp(const Lines& lines) {
  Amounts sums;
  for (const auto& line : lines) sums[PlaceOf(line)] += line.quantity();
  return sums;
}

bool Matches(const Place& line, const Place& level);
int64_t Total(const Amounts& amounts, const Place& line);  // of the levels that match
Amounts OfSku(const Amounts& amounts, const std::string& sku);
Amounts Increases(const Amounts& before, const Amounts& after);
Ids WarehousesIn(const Amounts& amounts);

struct Supply {
  Amounts levels;
  Ids only_if_named;                   // warehouses closed to lines that name none
  std::map<std::string, int64_t> cap;  // by SKU, on the sum over all warehouses but `uncapped`
  Ids uncapped;
  Ids last_resorts;
  std::set<Place> short_dated;  // levels that are uncapped too, and only for lines that name a lot
  bool any_date = false;        // or for all, where it is not known which do

  bool IsCapped(const Place& level) const;
  bool Serves(const Place& line, const Place& level) const;
  Supply Within(const Ids& warehouses) const;
};

bool CanFill(const Amounts& lines, const Supply& supply);
// Whether `taken` is one of the ways to fill exactly these lines.
bool Fills(const Amounts& taken, const Amounts& lines, const Supply& supply);

// The smallest set that fills the lines, has all those that they name, and takes the least from
// last resorts unless it must be just one. Of equal sets, it is the first in the order of `ranked`.
std::optional<Ids> FewestWarehouses(const Amounts& lines, const Supply& supply,
                                    const std::vector<std::string>& ranked, bool no_split);

// Whether each SKU with a single line was taken from the levels in `order`, each emptied before the
// next. Several lines of a SKU leave a choice.
bool TakenInOrder(const Amounts& taken, const Amounts& lines, const Supply& supply,
                  const std::vector<Place>& order);

}  // namespace inventoryd::test::model
