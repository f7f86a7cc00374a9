#include "domain/orders/waiting_list.h"

namespace inventoryd {
namespace {

// Pre-orders against any further ones show no time.
constexpr int kMaxDueTimes = 1'000;

stored::WaitingList& EditList(const Shelf& shelf) {
  return shelf.tx().Edit<stored::WaitingList>(WaitingListKey(shelf));
}

int FindDelivery(const stored::WaitingList& list, Time due) {
  for (int index = 0; index < list.deliveries_size(); ++index) {
    if (list.deliveries(index).due_time() == Micros(due)) return index;
  }
  return -1;
}

// Those for which nothing has come yet.
int64_t UnservedItems(const stored::WaitingList& list) {
  int64_t items = list.items();
  for (const auto& [lot, kept] : list.kept()) items -= kept;
  return items;
}

}  // namespace

int64_t LeftShortAt(const Shelf& shelf) {
  const auto& sku = shelf.tx().GetOrBlank<stored::Sku>(SkuKey(shelf.sku()));
  return Contains(sku.awaited(), shelf.number()) ? WaitingListOf(shelf).left_short() : 0;
}

void JoinWaitingList(const Shelf& shelf, stored::Reservation& order) {
  stored::WaitingList& list = EditList(shelf);
  const int64_t place = list.end();
  list.set_end(place + 1);
  auto& page = shelf.tx().Edit<stored::WaitingList>(
      WaitingPageKey(shelf.sku(), shelf.settings().warehouse(), place));
  if (place % kIdsInPage == 0) page.Clear();
  *page.add_reservation_ids() = order.reservation().reservation_id();
  Join(shelf, kAwaited);
  if (order.reservation().version() == 0) return;

  auto& places = *order.mutable_later_places();
  const auto known = std::ranges::find_if(places, [&](const auto& it) {
    return it.sku() == shelf.sku() && it.warehouse() == shelf.settings().warehouse();
  });
  stored::WaitingPlace& own = known != places.end() ? *known : *places.Add();
  *own.mutable_sku() = shelf.sku();
  own.set_warehouse(shelf.settings().warehouse());
  own.set_place(place);
}

bool HasLeftPlace(const stored::Reservation& order, std::string_view sku,
                  std::string_view warehouse, int64_t place) {
  const auto& places = order.later_places();
  return std::ranges::any_of(places, [&](const stored::WaitingPlace& it) {
    return it.sku() == sku && it.warehouse() == warehouse && it.place() != place;
  });
}

Delta ChangeWaiting(const Shelf& shelf, int64_t items, int64_t sold) {
  Delta delta{{kWaiting, items}, {kSold, sold}};
  if (items == 0) return delta;
  stored::WaitingList& list = EditList(shelf);
  // What an order gives up goes to those behind it.
  const int64_t eased = std::clamp<int64_t>(-items, 0, list.left_short());
  list.set_items(list.items() + items);
  list.set_left_short(list.left_short() - eased);
  delta.slots += LeavingShort(-eased).slots;
  return delta;
}

int64_t RoomToWait(const Shelf& shelf, const stored::Sku& sku) {
  Tx& tx = shelf.tx();
  int64_t room = 0;
  for (const std::string_view place : shelf.All(sku)) {
    const Key level = shelf.LevelOf(LotAt(place));
    const SaleTerms terms = TermsOf(shelf, sku, GetLot(tx, shelf.sku(), LotAt(place)), level);
    const int64_t incoming = terms.serves_any_line() ? tx.Exact(level, kIncoming) : 0;
    if (incoming == 0) continue;
    // It first makes up a shortfall, and the buffer.
    const int64_t free = tx.Exact(level, kFree) + (LotAt(place).empty() ? LeftShortAt(shelf) : 0);
    room += terms.Of(free + incoming) - terms.Of(free);
  }
  if (room == 0 || !Contains(sku.awaited(), shelf.number())) return room;
  // Like the levels, as the operation found it.
  const auto* list = static_cast<const stored::WaitingList*>(tx.GetUnstaged(WaitingListKey(shelf)));
  return list != nullptr ? std::max<int64_t>(room - UnservedItems(*list), 0) : room;
}

int64_t DueToPreOrders(const Shelf& shelf, const stored::Sku& sku, std::string_view lot) {
  Tx& tx = shelf.tx();
  int64_t unserved = UnservedItems(WaitingListOf(shelf));
  for (const std::string_view place : shelf.All(sku)) {
    const Key level = shelf.LevelOf(LotAt(place));
    const SaleTerms terms = TermsOf(shelf, sku, GetLot(tx, shelf.sku(), LotAt(place)), level);
    if (unserved <= 0) break;
    if (!terms.serves_any_line()) continue;
    // Those that are left short have lowered that level already.
    const int64_t lowered = LotAt(place).empty() ? LeftShortAt(shelf) : 0;
    const int64_t due = tx.UpTo(level, unserved, terms.buffer - lowered);
    if (LotAt(place) == lot) return std::max<int64_t>(due - lowered, 0);
    unserved -= due;
  }
  return 0;
}

void NoteDelivery(const Shelf& shelf, Time due, int64_t quantity) {
  const stored::WaitingList& known = WaitingListOf(shelf);
  const int index = FindDelivery(known, due);
  if (index < 0 && (quantity <= 0 || known.deliveries_size() == kMaxDueTimes)) return;
  auto& deliveries = *EditList(shelf).mutable_deliveries();
  stored::WaitingList::Delivery& delivery = index < 0 ? *deliveries.Add() : deliveries[index];
  delivery.set_due_time(Micros(due));
  delivery.set_quantity(delivery.quantity() + quantity);
  if (delivery.quantity() <= 0) deliveries.DeleteSubrange(index, 1);
  std::sort(deliveries.pointer_begin(), deliveries.pointer_end(),
            [](const auto* a, const auto* b) { return a->due_time() < b->due_time(); });
}

void UpdateDueTime(const Shelf& shelf, v1::Allocation& waiting) {
  const stored::WaitingList& list = WaitingListOf(shelf);
  if (waiting.has_due_time() && FindDelivery(list, ToTime(waiting.due_time())) >= 0) return;
  waiting.clear_due_time();
  int64_t unserved = UnservedItems(list);
  for (const stored::WaitingList::Delivery& delivery : list.deliveries()) {
    unserved -= delivery.quantity();
    if (unserved <= 0) return SetTime(waiting.mutable_due_time(), FromMicros(delivery.due_time()));
  }
}

}  // namespace inventoryd
