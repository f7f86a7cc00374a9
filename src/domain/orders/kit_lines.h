// Between a reservation's kits, which its lines name, and their parts, which its allocations hold.
#pragma once

#include "domain/needs.h"
#include "domain/tx/tx.h"

namespace inventoryd {

// Its index in the reservation's kits, or -1.
int FindKit(const v1::Reservation& reservation, std::string_view sku);
void DropUnusedKits(v1::Reservation& reservation);

// How many of the kit the buyer holds or has bought, counting those that lack a part.
int64_t KitsKept(const v1::Reservation& reservation, const v1::Kit& kit);

// The shares of its allocations as lines, sorted by SKU: loose goods by level, and kits by
// warehouse.
Needs AsOrdered(const v1::Reservation& reservation, const Shares& shares);

// A line for a part takes a kit's only after loose goods, as if it ranked so much later.
inline constexpr int kAfterLooseGoods = 16;

// ShareOut, where a need may be for whole kits. `parts` and `ranks` have one for each allocation.
// Kits whose parts all rank below the number of allocations go first.
Shares ShareOutKits(Tx& tx, const v1::Reservation& reservation, const Needs& needs, Needs parts,
                    std::span<int> ranks, bool allows_parts);

}  // namespace inventoryd
