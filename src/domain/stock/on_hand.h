// A shelf never holds less than nothing, and a shortfall never outlives the promises behind it.
//
// These count what the running operation has staged. What makes up a lack is logged ahead of the
// flow that needs it, so that this holds after each flow too.
#pragma once

#include "domain/outcome.h"

namespace inventoryd {

// For a step that assumed `quantity` goods to be there, and has taken them. Adds a shortage to
// `refusal` if the level lacked some, or had them only among its set-aside goods.
v1::Refusal* AddIfLacking(Tx& tx, v1::Refusal* refusal, const Key& level, int64_t quantity);

// For a step that states a fact. What the level lacked comes from its set-aside goods, and the rest
// is recorded as found.
void MakeUpLack(Tx& tx, const Key& level);
// Comes after every rule that writes: the same for each level that goods have left.
void MakeUpLacks(Tx& tx);

// Of promised goods that turn out to be gone, those whose loss the level's shortfall has booked.
int64_t AlreadyMissed(Tx& tx, const Key& level, int64_t quantity);

// Up to `most` set-aside goods become available.
int64_t PutBack(Tx& tx, const Key& level, int64_t most);

}  // namespace inventoryd
