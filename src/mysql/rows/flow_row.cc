#include "mysql/rows/flow_row.h"

#include <absl/strings/str_cat.h>

#include <charconv>

#include "domain/stock/flows.h"

namespace inventoryd {
namespace {

using FlowNumbers = std::array<int64_t, 1 + 2 * kQuantities.size()>;

// Where each number stands. Those that are mostly 0 come last: sellable, shortfall and incoming.
constexpr size_t kSellablePlace = 8;
constexpr size_t kAvailable = 0;
// The quantity's figure afterwards is next to it.
constexpr size_t PlaceOfDelta(size_t quantity) {
  constexpr auto kPlaces = std::to_array<size_t>({0, 9, 2, 4, 11, 6});
  return quantity < kPlaces.size() ? kPlaces[quantity] : 1 + 2 * quantity;
}

// Past the last comma it gives the last number, which is 0.
std::string NumberAt(size_t index) {
  return std::format("CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(f.amounts,',',{}),',',-1) AS SIGNED)",
                     index + 1);
}

struct LogColumn {
  std::string name;
  std::string value;
  std::string old_value = name;
};

// Later columns stand at the end, so that `SELECT *` keeps its order.
std::vector<LogColumn> ListLogColumns(int64_t last_old_flow) {
  std::string kind = "ELT(f.kind";
  for (int number = 1; number <= stored::FlowKind_MAX; ++number)
    kind += std::format(",'{}'", FlowKindName(number));
  std::vector<LogColumn> columns{{"flow_id", "f.flow_id"},
                                 {"time", "f.time"},
                                 {"kind", kind + ") COLLATE utf8mb4_bin"},
                                 {"reference", kFlowReference},
                                 {"sku", "l.sku"},
                                 {"warehouse", "l.warehouse"},
                                 {"lot", "l.lot"}};
  const auto add_quantities = [&](size_t first, size_t end) {
    for (const size_t after : {0, 1}) {
      for (size_t index = first; index < end; ++index) {
        columns.push_back(
            {std::format("{}_{}", after == 0 ? "delta" : "after", kQuantities[index].name),
             NumberAt(PlaceOfDelta(index) + after)});
        if (index >= kOldQuantities) columns.back().old_value = "0";
      }
    }
  };
  const std::string sellable =
      NumberAt(kSellablePlace) + "+" + NumberAt(PlaceOfDelta(kAvailable) + 1);
  std::string is_notice = "f.kind IN (0";
  std::string is_old_notice = "kind IN (''";
  for (const stored::FlowKind notice : kNotices) {
    is_notice += std::format(",{}", static_cast<int>(notice));
    is_old_notice += std::format(",'{}'", FlowKindName(notice));
  }
  add_quantities(0, kOldQuantities);
  columns.insert(columns.end(),
                 {{"after_sellable", std::format("IF({}), {}, 0)", is_notice, sellable)},
                  {"note", "f.note"},
                  {"actor", "f.actor"},
                  {"sku_sellable",
                   std::format("IF({}) OR (f.flow_id>{} AND l.sku<>''), {}, NULL)", is_notice,
                               last_old_flow, sellable),
                   std::format("IF({}), after_sellable, NULL)", is_old_notice)}});
  add_quantities(kOldQuantities, kQuantities.size());
  return columns;
}

std::string JoinLogColumns(std::string LogColumn::* part, int64_t last_old_flow = 0) {
  std::string text;
  for (const LogColumn& column : ListLogColumns(last_old_flow))
    text.append(text.empty() ? "" : ",").append(column.*part);
  return text;
}

}  // namespace

void PackAmounts(const FlowAmounts& amounts, std::string& text) {
  FlowNumbers numbers{};
  numbers[kSellablePlace] = amounts.sellable - amounts.after[kAvailable];
  for (size_t index = 0; index < kQuantities.size(); ++index) {
    numbers[PlaceOfDelta(index)] = amounts.delta[index];
    numbers[PlaceOfDelta(index) + 1] = amounts.after[index];
  }
  size_t count = numbers.size();
  while (count > 0 && numbers[count - 1] == 0) --count;
  for (const int64_t number : std::span(numbers).first(count)) {
    const absl::AlphaNum digits(number);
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
  FlowAmounts amounts{.sellable = numbers[kSellablePlace] + numbers[PlaceOfDelta(kAvailable) + 1]};
  for (size_t index = 0; index < kQuantities.size(); ++index) {
    amounts.delta[index] = numbers[PlaceOfDelta(index)];
    amounts.after[index] = numbers[PlaceOfDelta(index) + 1];
  }
  return amounts;
}

std::string LogColumns() { return JoinLogColumns(&LogColumn::name); }

std::string LogQuery(int64_t last_old_flow) {
  return std::format(
      "SELECT {} FROM flow f{} WHERE f.flow_id<=(SELECT last_flow_id FROM flush_state WHERE id=1)",
      JoinLogColumns(&LogColumn::value, last_old_flow), kFlowJoins);
}

std::string OldLogQuery() {
  return std::format("SELECT {} FROM old_inventory_log", JoinLogColumns(&LogColumn::old_value));
}

}  // namespace inventoryd
