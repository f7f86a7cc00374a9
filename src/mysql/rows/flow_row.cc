#include "mysql/rows/flow_row.h"

#include <fmt/format.h>

#include <charconv>

#include "domain/stock/flows.h"

namespace inventoryd {
namespace {

using FlowNumbers = std::array<int64_t, 1 + 2 * kQuantities.size()>;

// Where each number stands. Those that are mostly 0 come last: sellable, shortfall and incoming.
constexpr size_t kSellablePlace = 8;
// The quantity's figure afterwards is next to it.
constexpr size_t PlaceOfDelta(size_t quantity) {
  constexpr auto kPlaces = std::to_array<size_t>({0, 9, 2, 4, 11, 6});
  return quantity < kPlaces.size() ? kPlaces[quantity] : 1 + 2 * quantity;
}

// Past the last comma it gives the last number, which is 0.
std::string NumberAt(size_t index) {
  return fmt::format("CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(f.amounts,',',{}),',',-1) AS SIGNED)",
                     index + 1);
}

}  // namespace

void PackAmounts(const FlowAmounts& amounts, std::string& text) {
  FlowNumbers numbers{};
  numbers[kSellablePlace] = amounts.sellable;
  for (size_t index = 0; index < kQuantities.size(); ++index) {
    numbers[PlaceOfDelta(index)] = amounts.delta[index];
    numbers[PlaceOfDelta(index) + 1] = amounts.after[index];
  }
  size_t count = numbers.size();
  while (count > 0 && numbers[count - 1] == 0) --count;
  for (const int64_t number : std::span(numbers).first(count)) {
    const fmt::format_int digits(number);
    text.append(digits.data(), digits.size()).push_back(',');
  }
  text.push_back('0');
}

FlowAmounts UnpackAmounts(std::string_view text) {
  FlowNumbers numbers{};
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int64_t& number : numbers) {
    next = std::from_chars(next, end, number).ptr;
    if (next++ == end) break;
  }
  FlowAmounts amounts{.sellable = numbers[kSellablePlace]};
  for (size_t index = 0; index < kQuantities.size(); ++index) {
    amounts.delta[index] = numbers[PlaceOfDelta(index)];
    amounts.after[index] = numbers[PlaceOfDelta(index) + 1];
  }
  return amounts;
}

const std::string& LogColumns() {
  static const std::string columns = [] {
    std::string text = "flow_id,time,kind,reference,sku,warehouse,lot";
    for (const char* prefix : {"delta", "after"}) {
      for (const Quantity& it : kQuantities) text += fmt::format(",{}_{}", prefix, it.name);
    }
    return text + ",after_sellable,note,actor";
  }();
  return columns;
}

std::string LogQuery() {
  std::string text = "SELECT f.flow_id, f.time, ELT(f.kind";
  for (int kind = 1; kind <= stored::FlowKind_MAX; ++kind)
    text += fmt::format(",'{}'", FlowKindName(kind));
  text += fmt::format(") COLLATE utf8mb4_bin, {}, l.sku, l.warehouse, l.lot", kFlowReference);
  for (const size_t after : {0, 1}) {
    for (size_t index = 0; index < kQuantities.size(); ++index)
      text += ", " + NumberAt(PlaceOfDelta(index) + after);
  }
  return text +
         fmt::format(
             ", {}, f.note, f.actor FROM flow f{} WHERE f.flow_id<=(SELECT last_flow_id FROM "
             "flush_state WHERE id=1)",
             NumberAt(kSellablePlace), kFlowJoins);
}

}  // namespace inventoryd
