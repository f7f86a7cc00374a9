#include "simulation/business.h"

#include <algorithm>

#include "simulation/calendar.h"
#include "simulation/judge.h"

namespace inventoryd::test::simulation {

const std::vector<Business::EventKind>& Business::AllKinds() {
  static const std::vector<EventKind> kinds = {
      {"order", 34, &Business::NewOrder},
      {"gift_order", 6, &Business::GiftOrder},
      {"order_of_what_there_is", 3, &Business::OrderOfWhatThereIs},
      {"payment", 12, &Business::Payment},
      {"part_payment", 7, &Business::PartPayment},
      {"late_payment", 2, &Business::LatePayment},
      {"abandonment", 3, &Business::Abandonment},
      {"refund", 4, &Business::Refund},
      {"rerouting", 3, &Business::Rerouting},
      {"pick", 14, &Business::Pick},
      {"part_pick", 7, &Business::PartPick},
      {"overlooked_pick", 1, &Business::PickOfOverlookedGoods},
      {"return", 5, &Business::BuyerReturn},
      {"delivery", 12, &Business::Delivery},
      {"mistyped_delivery", 4, &Business::MistypedDelivery},
      {"breakage", 5, &Business::Breakage},
      {"corner_clearing", 5, &Business::CornerClearing},
      {"disposal", 3, &Business::Disposal},
      {"theft", 6, &Business::Theft},
      {"find", 2, &Business::Find},
      {"recall", 2, &Business::Recall},
      {"count", 4, &Business::ShelfCount},
      {"mistyped_count", 1, &Business::MistypedCount},
      {"night_count", 6, &Business::NightCountPlan},
      {"spot_check", 4, &Business::SpotCheck},
      {"transfer", 6, &Business::TransferPlan},
      {"loading", 3, &Business::Loading},
      {"careless_loading", 3, &Business::CarelessLoading},
      {"arrival", 4, &Business::Arrival},
      {"road_mishap", 2, &Business::RoadMishap},
      {"late_arrival", 1, &Business::LateArrival},
      {"purchase", 2, &Business::AtTheLaunch<&Launch::Purchase>},
      {"supplier_delivers", 3, &Business::AtTheLaunch<&Launch::SupplierDelivers>},
      {"supplier_fails", 1, &Business::AtTheLaunch<&Launch::SupplierFails>},
      {"pre_order", 8, &Business::AtTheLaunch<&Launch::PreOrder>},
      {"pre_order_step", 10, &Business::AtTheLaunch<&Launch::BuyerActs>},
      {"launch_count", 2, &Business::AtTheLaunch<&Launch::Count>},
      {"late_copy", 12, &Business::LateCopy},
  };
  return kinds;
}

Business::Business(const Client& client, uint64_t seed, std::vector<EventKind> kinds)
    : seed_(seed),
      kinds_(std::move(kinds)),
      random_(seed),
      books_(client, std::to_string(seed) + "-", random_.Fork()),
      launch_(books_, random_, std::to_string(seed) + "-console") {
  for (const char* name : {"-mug", "-tea", "-jam"}) skus_.push_back(std::to_string(seed) + name);
}

void Business::Open(Date today) {
  world_.today = today;
  for (const std::string& sku : skus_) {
    const Place place = {sku, kWarehouses[0], sku == skus_[0] ? "" : "L0"};
    if (!place.lot.empty()) world_.lots[place.LotName()] = {.expiry = today, .told_expiry = today};
    Deliver(place, kLowStockThreshold + UpTo(6), When::kNow);
    auto request = books_.NewRequest<api::UpdateSkuPolicyRequest>();
    request.mutable_policy()->set_sku(sku);
    request.mutable_policy()->set_low_stock_threshold(kLowStockThreshold);
    books_.Tell(request);
  }
}

void Business::Work(int events) {
  constexpr int kMostDrawsPerEvent = 100;
  std::vector<const EventKind*> urn;
  for (const EventKind& kind : kinds_) urn.insert(urn.end(), kind.weight, &kind);
  int happened = 0;
  for (int draws = 0; happened < events && draws < events * kMostDrawsPerEvent; ++draws) {
    const EventKind& kind = *random_.Pick(urn);
    if (!(this->*kind.happen)()) continue;
    ++happened;
    ++tally_[kind.name];
    if (random_.Percent(12)) tray_.DeliverAny(random_);
  }
}

void Business::CloseForTheNight(bool last) {
  // On the other evenings, paperwork is left for after midnight.
  if (last || random_.Percent(60)) AuditShelves();
  if (!last) {
    for (const Place& place : std::exchange(to_count_tonight_, {})) CountAtNight(place);
    return;
  }
  for (const auto& [place, shelf] : world_.shelves) {
    if (shelf.items() + shelf.unnoticed.most > 0) CountTruly(place);
  }
}

void Business::Wake(Date today) {
  world_.today = today;
  books_.Note("the morning of " + Spell(today));
  LapseBaskets();
}

void Business::FinalAudit() {
  AuditShelves();
  for (const Order& order : world_.orders) JudgeOrder(order, books_.Reservation(order.id));
}

void Business::AuditFlows() {
  // What midnight did to `sellable` is announced by a sweep, "within seconds".
  constexpr std::chrono::seconds kNoticeDelay(10);
  for (const std::string& sku : skus_) {
    const Items sellable = books_.Stock(sku).total().sellable();
    std::vector<api::Flow> flows;
    std::ignore = Eventually(
        [&] {
          flows = books_.Flows(sku);
          return !flows.empty() && flows.back().sku_sellable() == sellable;
        },
        kNoticeDelay);
    JudgeFlows(flows, sellable, kLowStockThreshold);
  }
}

void Business::AuditShelves() {
  tray_.DeliverAll();
  for (const std::string& sku : skus_) JudgeStock(world_, books_.Stock(sku));
  launch_.Audit();
}

// The world changes at once; the books hear of it `when`.
void Business::Happen(Report report, When when) {
  for (const Move& move : report.moves) world_.Apply(move);
  tray_.Add(std::move(report));
  if (when == When::kNow || (when == When::kSometime && random_.Percent(60))) tray_.DeliverNewest();
}

bool Business::LateCopy() {
  const std::string subject = books_.SendLateCopies();
  // The order's next step could hide the harm, so it is judged at once.
  const auto order = std::ranges::find(world_.orders, subject, &Order::id);
  if (order != world_.orders.end() && !tray_.Concerns(subject)) {
    JudgeOrder(*order, books_.Reservation(subject));
  }
  return true;
}

std::string Business::OtherWarehouse(const std::string& than) {
  std::vector<std::string> others(kWarehouses.begin(), kWarehouses.end());
  std::erase(others, than);
  return random_.Pick(others);
}

std::optional<Place> Business::AnyShelf(
    const std::function<bool(const Place&, const Shelf&)>& fits) {
  std::vector<const Place*> places;
  for (const auto& [place, shelf] : world_.shelves) {
    if (fits(place, shelf)) places.push_back(&place);
  }
  if (places.empty()) return std::nullopt;
  return *random_.Pick(places);
}

}  // namespace inventoryd::test::simulation
