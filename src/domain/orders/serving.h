// Handing goods to the pre-orders that wait for them.
#pragma once

#include "domain/tx/tx.h"

namespace inventoryd {

// Comes after every rule that writes, so it meets goods however they arrive. It serves a bounded
// number of orders. What the others are due is kept from sale until the sweeper has served them.
void ServePreOrders(Tx& tx);

}  // namespace inventoryd
