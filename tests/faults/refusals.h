// Whether a refusal that rests on the stock or the catalog was true at some moment of its call.
#pragma once

#include "faults/timeline.h"

namespace inventoryd::test::faults {

// For a line with a minimum: it got all, or left nothing.
bool TookWhatItCould(const Effect& effect, const Timeline& timeline);

bool IsTrueRefusal(const Call& call, const Ledger& ledger, const Timeline& timeline);

// Whether `fits` accepts the least and most that a count's figure can have been during the span.
bool FigureFits(const Request& count, Time start, Time end, const Timeline& timeline,
                const std::function<bool(int64_t, int64_t)>& fits);

}  // namespace inventoryd::test::faults
