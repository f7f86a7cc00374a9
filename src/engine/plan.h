// Planning: running a round's operations on a view, to get one change.
#pragma once

#include "engine/id_filter.h"
#include "engine/job.h"
#include "engine/units/bucket_hints.h"
#include "store/tables.h"

namespace inventoryd {

// Puts the keys into the view. False gives up the plan.
using Loader = absl::FunctionRef<bool(std::span<const Key>)>;

// The records that the round is known to need, to load them before the first plan.
std::vector<Key> LikelyRecords(const Round& round);

// Lets the filter stand in for look-ups of the round's new ids.
void TrustFilter(const IdFilter& ids, const Round& round, View& view);

// Sets each job's `planned` and `obstacle`, and the planned operations' outcomes. It may leave
// operations for a later round, but always plans some. Null if `load` gave up.
std::unique_ptr<Tx> Plan(Round& round, View& view, Time now, const Scope& scope, BucketHints& hints,
                         Loader load);

// Plans the round under the transaction's locks, where nothing can conflict, and commits it. `ids`,
// if given, must have caught up under those locks. Returns whether it wrote.
bool RunSealed(Round& round, SealedTx& sealed, Time now, const Scope& scope, BucketHints& hints,
               const IdFilter* ids = nullptr);

// Answers the planned reads again, from a view that the store has just refreshed.
void RepeatPeeks(Round& round, const View& view, Time now, const Scope& scope);

// For a change that may have been applied: a credit has no receipt, so it is never sent twice. If
// it is lost, its stock still counts as moving, and a transaction over all units gathers it when it
// is needed.
void SpendCredits(const Round& round);
bool HasCredit(const Round& round);

}  // namespace inventoryd
