// A set of warehouse numbers, as the rising numbers at which runs of members begin and end. So 300
// stores in a row take two numbers, and so does one supplier of 10,000.
#pragma once

#include <google/protobuf/repeated_field.h>

#include <algorithm>
#include <cstdint>

namespace inventoryd {

using WarehouseSet = google::protobuf::RepeatedField<uint32_t>;

inline bool Contains(const WarehouseSet& set, int number) {
  return (std::upper_bound(set.begin(), set.end(), static_cast<uint32_t>(number)) - set.begin()) %
             2 ==
         1;
}

inline void SetMember(WarehouseSet& set, int number, bool member) {
  if (Contains(set, number) == member) return;
  for (const uint32_t edge : {number, number + 1}) {
    const auto place = std::lower_bound(set.begin(), set.end(), edge);
    if (place != set.end() && *place == edge) {
      set.erase(place);
    } else {
      const auto index = place - set.begin();
      set.Add(edge);
      std::rotate(set.begin() + index, set.end() - 1, set.end());
    }
  }
}

inline int SizeOf(const WarehouseSet& set) {
  uint32_t size = 0;
  for (int run = 0; run + 1 < set.size(); run += 2) size += set[run + 1] - set[run];
  return static_cast<int>(size);
}

// In rising order. `visit` must not change the set.
template <class Visit>
void EachMember(const WarehouseSet& set, Visit visit) {
  for (int run = 0; run + 1 < set.size(); run += 2) {
    for (uint32_t number = set[run]; number < set[run + 1]; ++number)
      visit(static_cast<int>(number));
  }
}

inline void AddAll(WarehouseSet& set, const WarehouseSet& more) {
  if (more.empty()) return;
  WarehouseSet both;
  bool inside = false;
  for (int own = 0, other = 0; own < set.size() || other < more.size();) {
    const uint32_t edge = std::min(own < set.size() ? set[own] : UINT32_MAX,
                                   other < more.size() ? more[other] : UINT32_MAX);
    if (own < set.size() && set[own] == edge) ++own;
    if (other < more.size() && more[other] == edge) ++other;
    const bool now_inside = own % 2 == 1 || other % 2 == 1;
    if (now_inside != inside) both.Add(edge);
    inside = now_inside;
  }
  set = both;
}

}  // namespace inventoryd
