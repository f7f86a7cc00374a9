// A caller whose batches are large and wide enough for the paths that small ones never take: a plan
// beside the script, a script in chunks, split look-ups, the id filter on the fallback, and a flush
// on two connections.
#pragma once

#include "faults/random.h"
#include "faults/testbed.h"

namespace inventoryd::test::faults {

// Its first delivery, of SKUs that no other caller uses.
const Request& WholesaleStock();
// Sends a few waves of orders and settles most of them, repeating each until it has an answer.
void Wholesale(Testbed& bed, Random random, int units);

}  // namespace inventoryd::test::faults
