// Judges a history by the API's contract.
#pragma once

#include "faults/effects.h"
#include "faults/history.h"
#include "faults/verdict.h"

namespace inventoryd::test::faults {

Verdict Check(const History& history);

// The parts of Check.
void CheckStock(const History& history, const Ledger& ledger, Verdict& verdict);
void CheckEffects(const Ledger& ledger, Verdict& verdict);
void CheckReservations(const History& history, const Ledger& ledger, Verdict& verdict);

}  // namespace inventoryd::test::faults
