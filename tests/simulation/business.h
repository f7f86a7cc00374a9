#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulation/books.h"
#include "simulation/in_tray.h"
#include "simulation/launch.h"
#include "simulation/world.h"

namespace inventoryd::test::simulation {

inline constexpr std::array<const char*, 3> kWarehouses = {"north", "port", "south"};

// One retailer: a world, the events that change it, and the staff who report them. Its SKUs and ids
// carry its seed, so that many can share a daemon. Methods throw Disagreement. Not thread-safe.
class Business {
 public:
  struct EventKind {
    const char* name;
    int weight;
    bool (Business::*happen)();  // false: the world gives no occasion for it
  };
  using Tally = std::map<std::string, int64_t>;  // events by kind

  static const std::vector<EventKind>& AllKinds();

  Business(const Client& client, uint64_t seed, std::vector<EventKind> kinds);

  // A life is Open, then Work, CloseForTheNight and Wake for each day, and then FinalAudit.
  void Open(Date today);
  void Work(int events);
  void CloseForTheNight(bool last);
  void Wake(Date today);
  void FinalAudit();
  void AuditFlows();  // once they are flushed

  uint64_t seed() const { return seed_; }
  const Tally& tally() const { return tally_; }
  const Books& books() const { return books_; }

 private:
  static constexpr Items kLowStockThreshold = 4;

  enum class When { kNow, kSometime, kLater };
  struct Claim {
    Order& order;
    const Place& place;
    Share& share;
  };
  using Basket = std::map<std::string, Share>;  // by SKU

  // business.cc
  void Happen(Report report, When when = When::kSometime);
  void AuditShelves();
  bool LateCopy();
  template <bool (Launch::*Event)()>
  bool AtTheLaunch() {
    return (launch_.*Event)();
  }
  Items UpTo(Items most) { return random_.Between(1, static_cast<int>(most)); }
  std::string OtherWarehouse(const std::string& than);
  std::optional<Place> AnyShelf(const std::function<bool(const Place&, const Shelf&)>& fits);

  // order_events.cc: the office, whose calls are never late.
  bool NewOrder();
  bool GiftOrder();
  bool OrderOfWhatThereIs();
  bool Payment();
  bool PartPayment();
  bool LatePayment();
  bool Abandonment();
  bool Refund();
  bool Rerouting();
  void LapseBaskets();
  void TakeOrder(api::FreezeRequest& request, const std::function<Basket(Items)>& contents);
  void ReleaseAll(Order& order);
  std::optional<Claim> AnyClaim(const std::function<bool(const Claim&)>& fits);
  void Change(const Claim& claim, Items held, Items owed);
  void AcceptPromises(Order& order, const api::Reservation& reservation, Basket wanted);
  void Release(const Claim& claim, Items items);
  void Cancel(const Claim& claim, Items items, bool missing);
  bool Reallocate(const Claim& claim, Items held, Items owed, bool missing);
  void ServeFromElsewhere(const Claim& claim);

  // parcel_events.cc: goods leave for buyers, and come back.
  bool Pick();
  bool PartPick();
  bool PickOfOverlookedGoods();
  bool BuyerReturn();
  void ShortPick(const Claim& claim);
  void Dispatch(const Claim& claim, Items items, When when = When::kSometime);
  void ReportShipment(const api::ShipRequest& request, const Moves& moves);

  // shelf_events.cc
  bool Delivery();
  bool MistypedDelivery();
  bool Breakage();
  bool CornerClearing();
  bool Disposal();
  bool Theft();
  bool Find();
  bool Recall();
  Place DeliveryPlace();
  void Deliver(const Place& place, Items items, When when = When::kSometime);
  void ReportAdjustment(const Place& place, Items change);
  void ReportSetAside(const Place& place, Items change);
  void ReportCornerWriteOff(const Place& place, Items items);
  void ReportRecall(const Place& place, bool recalled);

  // count_events.cc
  bool ShelfCount();
  bool MistypedCount();
  bool NightCountPlan();
  bool SpotCheck();
  void CountTruly(const Place& place, std::optional<Items> typed_first = {});
  void CountAtNight(const Place& place);
  Unnoticed LookAt(const Place& place);
  api::CountResult ReportCount(const Place& place, Items on_hand, std::optional<Date> night = {});
  void ReportLoss(const Place& place, Items most, const std::function<void()>& send);

  // lorry_events.cc
  bool TransferPlan();
  bool Loading();
  bool CarelessLoading();
  bool Arrival();
  bool RoadMishap();
  bool LateArrival();
  Lorry* AnyLorry(const std::function<bool(const Lorry&)>& fits);
  api::AdvanceTransferRequest Step(const Lorry& lorry, api::AdvanceTransferRequest::Step step,
                                   const Lorry::Cargo& cargo = {});
  void Depart(Lorry& lorry, const Lorry::Cargo& loaded, bool try_without_lines);
  void UnloadWithStowaways(Lorry& lorry);

  uint64_t seed_;
  std::vector<EventKind> kinds_;
  Random random_;
  Books books_;
  World world_;
  InTray tray_;
  Launch launch_;
  bool has_gift_set_ = false;
  std::vector<std::string> skus_;         // the first has no lots
  std::map<std::string, int> lots_made_;  // by SKU
  std::set<Place> to_count_tonight_;
  Tally tally_;
};

}  // namespace inventoryd::test::simulation
