#include "simulation/launch.h"

#include <algorithm>

#include "simulation/judge.h"

namespace inventoryd::test::simulation {
namespace {

constexpr char kDock[] = "port";
// Lots go out in this order. The first is for goods that come without one.
constexpr std::array kLaunchLots = {"", "A", "B", "C"};

void Expect(bool holds, const std::string& fault, const google::protobuf::Message& books) {
  if (!holds) throw Disagreement(fault + "\n  books: " + books.ShortDebugString());
}

}  // namespace

Items Launch::Sum(const ByLot& items) {
  Items sum = 0;
  for (const auto& [lot, count] : items) sum += count;
  return sum;
}

Items Launch::ToCome() const {
  Items sum = 0;
  for (const PurchaseOrder& purchase : purchases_) sum += purchase.to_come;
  return sum;
}

Items Launch::Awaited() const {
  Items sum = 0;
  for (const Buyer& buyer : buyers_) sum += buyer.waits_for;
  return sum;
}

Items Launch::Unnamed(const std::string& lot) const {
  Items items = shelf_.contains(lot) ? shelf_.at(lot) : 0;
  for (const Buyer& buyer : buyers_) items -= buyer.named.contains(lot) ? buyer.named.at(lot) : 0;
  return items;
}

void Launch::NameItems() {
  for (const char* lot : kLaunchLots) {
    Items unnamed = Unnamed(lot);
    for (Buyer& buyer : buyers_) {
      const Items items = std::min(unnamed, buyer.waits_for);
      if (items > 0) buyer.named[lot] += items;
      buyer.waits_for -= items;
      unnamed -= items;
    }
  }
}

Launch::PurchaseOrder* Launch::AnyOpenPurchase() {
  std::vector<PurchaseOrder*> open;
  for (PurchaseOrder& purchase : purchases_) {
    if (purchase.to_come > 0) open.push_back(&purchase);
  }
  return open.empty() ? nullptr : random_.Pick(open);
}

bool Launch::Purchase() {
  const PurchaseOrder& purchase =
      purchases_.emplace_back(PurchaseOrder{books_.NewId(), random_.Between(3, 12)});
  api::CreateTransferRequest request;
  request.set_transfer_id(purchase.id);
  request.set_to_warehouse(kDock);
  if (random_.Percent(70))
    request.mutable_due_time()->set_seconds(7'000'000'000 + random_.Between(0, 3));
  AddLine(request, {sku_})->set_quantity(purchase.to_come);
  books_.Tell(request);
  return true;
}

bool Launch::SupplierDelivers() {
  PurchaseOrder* purchase = AnyOpenPurchase();
  if (purchase == nullptr) return false;
  auto request = books_.NewRequest<api::AdvanceTransferRequest>();
  request.set_transfer_id(purchase->id);
  request.set_step(api::AdvanceTransferRequest::STEP_RECEIVE);
  Items items = 0;
  for (int boxes = random_.Between(1, 2); boxes > 0; --boxes) {
    const std::string lot = random_.Pick(kLaunchLots);
    const Items in_box = random_.Between(1, 4);
    AddLine(request, {sku_, "", lot})->set_quantity(in_box);
    shelf_[lot] += in_box;
    items += in_box;
  }
  request.set_allow_excess(items > purchase->to_come);
  purchase->to_come = std::max<Items>(purchase->to_come - items, 0);
  books_.Tell(request);
  NameItems();
  return true;
}

bool Launch::SupplierFails() {
  using Step = api::AdvanceTransferRequest;
  PurchaseOrder* purchase = AnyOpenPurchase();
  if (purchase == nullptr) return false;
  auto request = books_.NewRequest<Step>();
  request.set_transfer_id(purchase->id);
  request.set_step(random_.Pick(
      std::array{Step::STEP_CANCEL, Step::STEP_WRITE_OFF, Step::STEP_RETURN_TO_SOURCE}));
  purchase->to_come = 0;
  books_.Tell(request);
  return true;
}

bool Launch::PreOrder() {
  if (!has_begun()) return false;
  Items unnamed = 0;
  for (const char* lot : kLaunchLots) unnamed += Unnamed(lot);
  api::FreezeRequest request;
  request.set_reservation_id(books_.NewId());
  request.set_allow_incoming(random_.Percent(85));
  request.set_confirm(random_.Percent(40));
  request.mutable_ttl()->set_seconds(int64_t{86'400} * (request.allow_incoming() ? 400 : 90));
  api::Line& line = *AddLine(request, {sku_});
  line.set_quantity(random_.Between(1, 5));
  if (random_.Percent(25)) line.set_min_quantity(1);
  const Items can_have =
      unnamed + (request.allow_incoming() ? std::max<Items>(ToCome() - Awaited(), 0) : 0);
  const auto reply = books_.Ask(request);
  if (can_have < (line.has_min_quantity() ? 1 : line.quantity())) {
    Expect(reply.reason() == api::REASON_INSUFFICIENT_STOCK,
           "a buyer was promised what is neither here nor on its way", reply.response);
    return true;
  }
  Books::RequireAccepted(reply);
  buyers_.push_back(
      {request.reservation_id(), request.confirm(), std::min(can_have, line.quantity())});
  NameItems();
  AuditBuyer(buyers_.back());
  return true;
}

void Launch::CallForGoods(Buyer& buyer) {
  auto request = books_.NewRequest<api::ShipRequest>();
  request.set_reservation_id(buyer.id);
  if (buyer.waits_for > 0) {
    const auto reply = books_.Ask(request);
    Expect(!reply.ok(), "the books shipped goods that have not arrived", reply.response);
    if (buyer.named.empty()) return;
    AddLine(request, {sku_})->set_quantity(Sum(buyer.named));
  }
  books_.Tell(request);
  for (const auto& [lot, items] : std::exchange(buyer.named, {})) {
    shelf_[lot] -= items;
    buyer.at_home[lot] += items;
  }
}

// First what has not come, and then perhaps all.
void Launch::GiveUp(Buyer& buyer) {
  const auto send = [&](auto request) {
    request.set_reservation_id(buyer.id);
    if (buyer.waits_for > 0 && random_.Percent(50)) {
      buyer.waits_for -= 1;
      AddLine(request, {sku_})->set_quantity(1);
    } else {
      buyer.waits_for = 0;
      buyer.named.clear();
    }
    books_.Tell(request);
  };
  buyer.paid ? send(books_.NewRequest<api::CancelRequest>())
             : send(books_.NewRequest<api::ReleaseRequest>());
}

void Launch::BringBack(Buyer& buyer) {
  const auto [lot, items] = *buyer.at_home.rbegin();
  auto request = books_.NewRequest<api::ReturnRequest>();
  request.set_reservation_id(buyer.id);
  request.set_disposition(api::ReturnRequest::DISPOSITION_RESTOCK);
  AddLine(request, {sku_, kDock, lot})->set_quantity(items);
  books_.Tell(request);
  buyer.at_home.erase(lot);
  shelf_[lot] += items;
}

bool Launch::BuyerActs() {
  std::vector<Buyer*> active;
  for (Buyer& buyer : buyers_) {
    if (buyer.waits_for + Sum(buyer.named) + Sum(buyer.at_home) > 0) active.push_back(&buyer);
  }
  if (active.empty()) return false;
  Buyer& buyer = *random_.Pick(active);
  if (!buyer.at_home.empty() && (buyer.waits_for + Sum(buyer.named) == 0 || random_.Percent(30))) {
    BringBack(buyer);
  } else if (random_.Percent(25)) {
    GiveUp(buyer);
  } else if (std::exchange(buyer.paid, true)) {
    CallForGoods(buyer);
  } else {
    api::ConfirmRequest request;
    request.set_reservation_id(buyer.id);
    books_.Tell(request);
  }
  NameItems();
  AuditBuyer(buyer);
  return true;
}

bool Launch::Count() {
  if (!has_begun()) return false;
  auto request = books_.NewRequest<api::CountRequest>();
  request.set_unconditional(true);
  shelf_.try_emplace("");
  for (const auto& [lot, items] : shelf_) AddLine(request, {sku_, kDock, lot})->set_on_hand(items);
  const api::CountResponse response = books_.Tell(request);
  for (const api::CountResult& result : response.results())
    Expect(result.before() == result.after(), "a true count changed the books", response);
  Audit();
  return true;
}

void Launch::AuditBuyer(const Buyer& buyer) const {
  const api::Reservation reservation = books_.Reservation(buyer.id);
  Items waiting = 0;
  ByLot there;
  for (const api::Allocation& it : reservation.allocations()) {
    waiting += it.waiting();
    const Items items = it.frozen() + it.unshipped() - it.waiting();
    if (items != 0) there[it.lot()] += items;
  }
  Expect(waiting == buyer.waits_for && there == buyer.named,
         buyer.id + " waits for " + std::to_string(buyer.waits_for) + ", and has a name on " +
             std::to_string(Sum(buyer.named)),
         reservation);
}

void Launch::Audit() const {
  if (!has_begun()) return;
  const api::Stock stock = books_.Stock(sku_);
  for (const char* lot : kLaunchLots) {
    const api::Quantities has = LevelAt(stock, {sku_, kDock, lot}).quantities();
    Expect(OnHand(has) == (shelf_.contains(lot) ? shelf_.at(lot) : 0),
           std::string("the shelf differs in lot ") + lot, stock);
    Expect(has.sellable() == Unnamed(lot), "what is on sale is not what has no name on it", stock);
  }
  const api::Quantities& total = stock.total();
  Expect(total.incoming() == ToCome(), "what is on order differs", stock);
  Expect(total.waiting() == std::min(Awaited(), ToCome()) &&
             total.shortfall() == Awaited() - total.waiting(),
         "buyers wait for " + std::to_string(Awaited()), stock);
  for (const Buyer& buyer : buyers_) {
    if (buyer.waits_for + Sum(buyer.named) > 0) AuditBuyer(buyer);
  }
}

}  // namespace inventoryd::test::simulation
