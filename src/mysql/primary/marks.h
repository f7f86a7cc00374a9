// Numbers that say how far the database has come. Within a term, each only rises.
#pragma once

#include "store/chain.h"

namespace inventoryd {

// The indexes below these are the units' last entries.
inline constexpr int kSealedWritesMark = kMaxUnits;
inline constexpr int kTablesMark = kMaxUnits + 1;  // Rises with every commit that a list can show.
using Marks = std::array<int64_t, kTablesMark + 1>;

struct Mark {
  int index;
  int64_t value;
  bool is_write = true;  // Whether losing it would lose something that a caller asked for.
};

inline Mark EntryMark(int unit, const Position& epoch, const Position& entry) {
  return {unit, entry.number, entry != epoch};
}

// The writes that this daemon's answers have rested on. Any later primary must have them.
struct Owed {
  int64_t term = 0;  // Zero if there are none.
  Marks marks{};
};

}  // namespace inventoryd
