#pragma once

#include <deque>

#include "simulation/books.h"

namespace inventoryd::test::simulation {

// A product that is sold before it is made. Staff put a buyer's name on each item as it comes in,
// going by who asked first. Each method is an event, and false if there is no occasion for it. They
// throw Disagreement.
class Launch {
 public:
  Launch(Books& books, Random& random, std::string sku)
      : books_(books), random_(random), sku_(std::move(sku)) {}

  bool Purchase();
  bool SupplierDelivers();
  bool SupplierFails();
  bool PreOrder();
  bool BuyerActs();  // pays, gives up, calls for the goods or brings them back
  bool Count();

  void Audit() const;

 private:
  using ByLot = std::map<std::string, Items>;
  struct Buyer {
    std::string id;
    bool paid = false;
    Items waits_for = 0;
    ByLot named;  // on the shelf
    ByLot at_home;
  };
  struct PurchaseOrder {
    std::string id;
    Items to_come = 0;
  };

  bool has_begun() const { return !purchases_.empty(); }
  static Items Sum(const ByLot& items);
  Items ToCome() const;
  Items Awaited() const;
  Items Unnamed(const std::string& lot) const;
  PurchaseOrder* AnyOpenPurchase();
  void NameItems();
  void CallForGoods(Buyer& buyer);
  void GiveUp(Buyer& buyer);
  void BringBack(Buyer& buyer);
  void AuditBuyer(const Buyer& buyer) const;

  Books& books_;
  Random& random_;
  std::string sku_;
  ByLot shelf_;
  std::deque<PurchaseOrder> purchases_;
  std::deque<Buyer> buyers_;  // oldest first
};

}  // namespace inventoryd::test::simulation
