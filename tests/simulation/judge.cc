#include "simulation/judge.h"

#include <algorithm>
#include <optional>

#include "simulation/calendar.h"

namespace inventoryd::test::simulation {
namespace {

std::string Describe(const Shelf& shelf) {
  using std::to_string;
  return to_string(shelf.good) + " good, " + to_string(shelf.aside) + " in the corner, " +
         to_string(shelf.unnoticed.least) + " to " + to_string(shelf.unnoticed.most) +
         " gone unnoticed, " + to_string(shelf.held) + " held, " + to_string(shelf.owed) +
         " owed, " + to_string(shelf.incoming) + " on the road";
}

// What holds at every moment, whatever is still unreported. Null if all is well.
const char* BrokenLaw(const api::Quantities& figures) {
  if (OnHand(figures) < 0) return "fewer than none are on hand";
  if (figures.shortfall() > figures.frozen() + figures.unshipped()) {
    return "a shortfall has outlived its promises";
  }
  if (OnHand(figures) < figures.set_aside()) return "more is set aside than is on hand";
  return nullptr;
}

const char* ShelfFault(const World& world, const Place& place, const Shelf& shelf,
                       const api::Level& level) {
  const api::Quantities& figures = level.quantities();
  if (const char* broken = BrokenLaw(figures)) return broken;
  const Items phantoms = OnHand(figures) - shelf.items();
  if (phantoms < shelf.unnoticed.least) return "the books lack items that nobody reported gone";
  if (phantoms > shelf.unnoticed.most) return "the books have items that were reported gone";
  if (figures.set_aside() != shelf.aside) return "the quarantine corner differs";
  if (figures.incoming() != shelf.incoming) return "what is on the road differs";
  if (figures.unshipped() != shelf.owed) return "what buyers are owed differs";
  if (figures.frozen() != shelf.held) return "what is held differs";
  const Items unclaimed = std::max<Items>(0, shelf.good + phantoms - shelf.promised());
  if (figures.sellable() != (world.ToldUnfit(place) ? 0 : unclaimed)) {
    return "what is on sale is not what is fit and unclaimed";
  }
  if (place.lot.empty() || shelf.items() == 0) return nullptr;
  const Lot& lot = world.LotAt(place);
  if (level.lot_expiry() != Spell(lot.told_expiry)) return "the lot's date differs";
  if (level.blocked() != lot.told_recalled) return "the lot's recall differs";
  return nullptr;
}

Place PlaceOf(const api::Allocation& allocation) {
  return {allocation.sku(), allocation.warehouse(), allocation.lot()};
}

// What a reader of one SKU's notices believes.
class Subscriber {
 public:
  explicit Subscriber(Items low_stock_threshold) : threshold_(low_stock_threshold) {}

  // Returns whether the flow is a notice.
  bool Read(const api::Flow& flow) {
    const std::string& kind = flow.kind();
    if (kind == "sold_out" || kind == "back_in_stock") {
      Learn(sold_out_, kind == "sold_out", flow);
      if (kind == "back_in_stock") {
        // It may stand in for "restocked", so its figure tells whether stock is still low.
        low_.reset();
        came_back_low_ = flow.after().sellable() <= threshold_;
      }
    } else if (kind == "low_stock" || kind == "restocked") {
      Learn(low_, kind == "low_stock", flow);
    } else if (kind != "sellable") {
      return false;
    }
    if (flow.after().sellable() != flow.sku_sellable()) {
      throw Disagreement("a notice gives two totals: " + flow.ShortDebugString());
    }
    return true;
  }

  void Compare(Items sellable, const api::Flow& last) const {
    if (sold_out_.value_or(false) != (sellable == 0) ||
        low_.value_or(came_back_low_) != (sellable <= threshold_)) {
      throw Disagreement("the last notices do not fit " + std::to_string(sellable) +
                         " sellable, after " + last.ShortDebugString());
    }
  }

 private:
  static void Learn(std::optional<bool>& belief, bool news, const api::Flow& flow) {
    if (belief == news) throw Disagreement("a notice came twice: " + flow.ShortDebugString());
    belief = news;
  }

  Items threshold_;
  // Before any notice, a SKU is well stocked.
  std::optional<bool> sold_out_;
  std::optional<bool> low_;
  bool came_back_low_ = false;
};

}  // namespace

Items OnHand(const api::Quantities& figures) {
  return figures.available() + figures.frozen() - figures.shortfall() + figures.unshipped() +
         figures.set_aside();
}

api::Level LevelAt(const api::Stock& stock, const Place& place) {
  for (const api::Level& level : stock.levels()) {
    if (level.warehouse() == place.warehouse && level.lot() == place.lot) return level;
  }
  return {};
}

void JudgeShelf(const World& world, const Place& place, const api::Level& level) {
  const auto found = world.shelves.find(place);
  if (found == world.shelves.end()) throw Disagreement(place.Name() + ": there is no such shelf");
  if (const char* fault = ShelfFault(world, place, found->second, level)) {
    throw Disagreement(place.Name() + ": " + fault + "\n  world: " + Describe(found->second) +
                       "\n  books: " + std::to_string(OnHand(level.quantities())) + " on hand, " +
                       level.ShortDebugString());
  }
}

void JudgeStock(const World& world, const api::Stock& stock) {
  Items sellable = 0;
  for (const api::Level& level : stock.levels()) {
    JudgeShelf(world, {stock.sku(), level.warehouse(), level.lot()}, level);
    sellable += level.quantities().sellable();
  }
  // The books may have left a shelf out.
  for (const auto& [place, shelf] : world.shelves) {
    if (place.sku == stock.sku()) JudgeShelf(world, place, LevelAt(stock, place));
  }
  if (stock.total().sellable() != sellable) {
    throw Disagreement("the total on sale is not the shelves': " + stock.ShortDebugString());
  }
}

void JudgeOrder(const Order& order, const api::Reservation& reservation) {
  std::map<Place, Share> unexplained = order.shares;
  for (const api::Allocation& allocation : reservation.allocations()) {
    Share& share = unexplained[PlaceOf(allocation)];
    share.held -= allocation.frozen();
    share.owed -= allocation.unshipped();
    share.at_home -=
        allocation.sold() - allocation.cancelled() - allocation.returned() - allocation.unshipped();
  }
  std::map<std::string, Items> spare_teas;  // by warehouse
  for (const auto& [place, share] : order.shares)
    spare_teas[place.warehouse] += share.held * (place.lot.empty() ? -2 : 1);
  if (order.is_gift &&
      std::ranges::any_of(spare_teas, [](const auto& it) { return it.second != 0; }))
    throw Disagreement("no warehouse can pack these sets: " + reservation.ShortDebugString());
  for (const auto& [place, share] : unexplained) {
    if (share.held == 0 && share.owed == 0 && share.at_home == 0) continue;
    throw Disagreement(place.Name() + ": beyond the books, the buyer holds " +
                       std::to_string(share.held) + ", is owed " + std::to_string(share.owed) +
                       " and has " + std::to_string(share.at_home) +
                       " at home\n  books: " + reservation.ShortDebugString());
  }
}

void JudgePromise(const World& world, const Place& place, Items unreported) {
  const Shelf& shelf = world.shelves.at(place);
  if (shelf.promised() > shelf.good + shelf.unnoticed.most - unreported) {
    throw Disagreement(place.Name() + ": the books promised items that they knew to be gone" +
                       "\n  world: " + Describe(shelf) + ", " + std::to_string(unreported) +
                       " unreported");
  }
}

void JudgeFitForSale(const World& world, const Place& place) {
  if (world.ToldUnfit(place)) {
    throw Disagreement(place.Name() + ": the books promised a lot that they knew to be unfit");
  }
}

void JudgeFlows(const std::vector<api::Flow>& flows, Items sellable, Items low_stock_threshold) {
  Subscriber subscriber(low_stock_threshold);
  const api::Flow* last = nullptr;
  for (const api::Flow& flow : flows) {
    if (!flow.has_sku_sellable()) throw Disagreement("no total in " + flow.ShortDebugString());
    // Another total means another operation, so the last one's notices have all come.
    if (last != nullptr && last->sku_sellable() != flow.sku_sellable()) {
      subscriber.Compare(last->sku_sellable(), *last);
    }
    last = &flow;
    if (subscriber.Read(flow)) continue;
    if (const char* broken = BrokenLaw(flow.after())) {
      throw Disagreement(broken + (" after " + flow.ShortDebugString()));
    }
  }
  if (last == nullptr) throw Disagreement("a SKU has no flows");
  if (last->sku_sellable() != sellable) {
    throw Disagreement(std::to_string(sellable) + " are sellable, but the last flow is " +
                       last->ShortDebugString());
  }
  subscriber.Compare(sellable, *last);
}

}  // namespace inventoryd::test::simulation
