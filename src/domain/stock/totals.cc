#include "domain/stock/totals.h"

namespace inventoryd {
namespace {

// With each level's key and the standing that it should have.
void EachLevelOf(const Shelf& shelf, const stored::Sku& sku,
                 absl::FunctionRef<void(const Key&, int64_t standing)> visit) {
  for (const std::string_view place : shelf.All(sku)) {
    const Key level = shelf.LevelOf(LotAt(place));
    const stored::Lot& lot = GetLot(shelf.tx(), shelf.sku(), LotAt(place));
    visit(level, TermsOf(shelf, sku, lot, level).standing());
  }
}

// Buckets can be borrowed, and totals cannot, so here the guards are on levels.
int64_t OfferedByLevels(Tx& tx, std::string_view id, const stored::Sku& sku, int64_t wanted) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  int64_t offered = 0;
  EachByRank(warehouses, sku.shelves(), [&](int number) {
    EachLevelOf(Shelf(tx, id, warehouses, number), sku, [&](const Key& level, int64_t standing) {
      if (offered == wanted || standing == Standing::kAside) return;
      offered += tx.UpTo(level, wanted - offered, Standing::BufferOf(standing));
    });
    return offered < wanted;
  });
  return offered;
}

}  // namespace

Counter PeekTotals(Tx& tx, std::string_view id, const stored::Sku& sku) {
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  Counter totals = tx.Peek(TotalsKey(id));
  const bool afresh = totals[kInexact] > 0;
  if (afresh) totals[kFree] = totals[kShortfall] = totals[kOffered] = 0;
  const auto correct = [&](const Key& key, int64_t standing) {
    Counter level = tx.Peek(key);
    const Counter kept = afresh ? Counter{} : ShareOfTotals(level);
    level[kStanding] = standing;
    const Counter change = ShareOfTotals(level) - kept;
    for (const Slot slot : {kFree, kShortfall, kOffered}) totals[slot] += change[slot];
  };
  EachMember(afresh ? sku.shelves() : UnsettledShelves(sku, warehouses, tx.now()),
             [&](int number) { EachLevelOf(Shelf(tx, id, warehouses, number), sku, correct); });
  return totals;
}

int64_t OfferedUpTo(Tx& tx, std::string_view id, const stored::Sku& sku, int64_t wanted,
                    int64_t floor) {
  if (tx.scope().split()) {
    return std::max<int64_t>(OfferedByLevels(tx, id, sku, floor + wanted) - floor, 0);
  }
  const stored::Warehouses& warehouses = GetWarehouses(tx);
  const auto correct = [&](const Key& level, int64_t standing) {
    const int64_t kept = tx.Fact(level, kStanding);
    if (kept == standing) return;
    const int64_t free = tx.Exact(level, kFree);
    floor += Standing::OfferOf(kept, free) - Standing::OfferOf(standing, free);
  };
  EachMember(UnsettledShelves(sku, warehouses, tx.now()),
             [&](int number) { EachLevelOf(Shelf(tx, id, warehouses, number), sku, correct); });
  return tx.OfferedUpTo(TotalsKey(id), wanted, floor);
}

}  // namespace inventoryd
