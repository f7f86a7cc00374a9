// What a counted figure changes on its level.
#pragma once

#include "domain/stock/count_history.h"
#include "domain/tx/tx.h"

namespace inventoryd {

// The figure that the line counts, by the books.
int64_t FigureIn(const Counter& level, const v1::CountLine& line);

// The level's goods and sales, with what the running operation has staged.
Counter PresentLevel(Tx& tx, const Key& level);
// Every count so far was true no later than this one, so what they `counted` belongs to the past.
Counter LevelAtCount(const PastLevel& past, int64_t counted);

struct Difference {
  int64_t delta;
  int64_t from_set_aside;  // Of a loss.
};
// It leaves the level as if the count had been reported at once.
Difference DifferenceOf(const v1::CountLine& line, const PastLevel& past, int64_t counted);

// Logs the change to `free` as a count's.
void PostCounted(Tx& tx, const Key& level, int64_t delta);
// Sets goods aside or, below zero, puts them back, as far as the level has them. Returns how many.
int64_t ChangeSetAside(Tx& tx, const Key& level, int64_t change);

}  // namespace inventoryd
