// A shelf's pre-orders, oldest first, and the deliveries that they wait for.
//
// The list has only ids: what each waits for is in its reservation, and one that no longer waits is
// passed over. The sum stands on the shelf's level without a lot, as `waiting`; but the part that
// is left short stands there as `frozen` and as a shortfall, which adds nothing to what is on hand.
#pragma once

#include "domain/catalog/levels.h"

namespace inventoryd {

inline constexpr int64_t kIdsInPage = 32;

inline Key WaitingPageKey(std::string_view sku, std::string_view warehouse, int64_t place) {
  return WaitingListKey(sku, warehouse, std::to_string(place / kIdsInPage));
}

int64_t LeftShortAt(const Shelf& shelf);
// The change to the level by which so many more items are left short.
inline Delta LeavingShort(int64_t items) {
  return {{kWaiting, -items}, {kFrozen, items}, {kFree, -items}};
}

// An order may leave a list and join it again, and then only its last place counts.
void JoinWaitingList(const Shelf& shelf, stored::Reservation& order);
bool HasLeftPlace(const stored::Reservation& order, std::string_view sku,
                  std::string_view warehouse, int64_t place);
// Notes that so many more items wait, and that so many more of those are sold. Returns what to
// post.
Delta ChangeWaiting(const Shelf& shelf, int64_t items, int64_t sold);
// How many more items can be pre-ordered there.
int64_t RoomToWait(const Shelf& shelf, const stored::Sku& sku);
// What the lot will give them once new terms are settled.
int64_t DueToPreOrders(const Shelf& shelf, const stored::Sku& sku, std::string_view lot);

// So many more items are to arrive at that time.
void NoteDelivery(const Shelf& shelf, Time due, int64_t quantity);
// Gives it the time by which all who wait now are served, unless its own delivery is still to come.
void UpdateDueTime(const Shelf& shelf, v1::Allocation& waiting);

}  // namespace inventoryd
