#include "bench/shop_traffic.h"

#include "bench/orders.h"
#include "inventory/v1/orders.pb.h"

namespace inventoryd::bench {

std::string RandomUuid(std::mt19937_64& random) {
  std::string digits = RandomId(random()) + RandomId(random());
  for (const size_t place : {8, 13, 18, 23}) digits.insert(place, 1, '-');
  return digits;
}

ShopOrders::ShopOrders(Accounts accounts, std::vector<std::string> stores, Seconds pause)
    : accounts_(accounts), stores_(std::move(stores)), pause_(pause) {}

void ShopOrders::Freeze(Call& call) {
  if (unused_.empty()) {
    unused_.push_back(std::ssize(orders_));
    orders_.emplace_back();
  }
  call.tag = unused_.back();
  unused_.pop_back();
  Order& order = orders_[call.tag];
  order.id = RandomUuid(random_);
  order.lines.resize(1 + random_() % 5);
  ::inventory::v1::FreezeRequest request;
  request.set_reservation_id(order.id);
  request.set_order_id(RandomUuid(random_));
  request.set_buyer_id(RandomUuid(random_));
  if (!stores_.empty()) request.add_warehouses(stores_[random_() % stores_.size()]);
  for (auto& [account, quantity] : order.lines) {
    account = &ByZipf(accounts_, random_());
    quantity = random_() % 4 == 0 ? 2 : 1;
    ::inventory::v1::Line& line = *request.add_lines();
    line.set_sku(account->sku);
    line.set_quantity(quantity);
  }
  call.path = kFreezePath;
  call.SetRequest(request.SerializeAsString());
}

void ShopOrders::Settle(Call& call) {
  call.tag = held_.front();
  held_.pop_front();
  ::inventory::v1::ConfirmRequest request;  // A Release has the same bytes.
  request.set_reservation_id(orders_[call.tag].id);
  call.path = random_() % 5 == 0 ? kReleasePath : kConfirmPath;
  call.SetRequest(request.SerializeAsString());
}

bool ShopOrders::Next(Call& call) {
  if (!held_.empty() && Clock::now() - orders_[held_.front()].frozen >= pause_) {
    Settle(call);
  } else {
    Freeze(call);
  }
  return true;
}

void ShopOrders::Answered(const Call& call) {
  Order& order = orders_[call.tag];
  const bool freezes = call.path == kFreezePath;
  const bool accepted = Accepted(call);
  const Amounts& change = freezes ? kFrozen : call.path == kConfirmPath ? kConfirmed : kReleased;
  for (const auto& [account, quantity] : order.lines) {
    account->amounts.Add(change, accepted ? quantity : 0);
  }
  if (!accepted || !freezes) return unused_.push_back(call.tag);
  order.frozen = Clock::now();
  held_.push_back(call.tag);
}

bool Calls::Next(Call& call) {
  if (sent_ == count_) return false;
  call.path = path_;
  call.SetRequest(request_(sent_++));
  return true;
}

void Calls::Answered(const Call& call) {
  if (!Accepted(call)) throw std::runtime_error("a call was refused: " + call.status_message);
}

bool StockReads::Next(Call& call) {
  request_.clear_skus();
  while (request_.skus_size() < skus_) request_.add_skus(ByZipf(accounts_, random_()).sku);
  call.path = kGetStockPath;
  call.SetRequest(request_.SerializeAsString());
  return true;
}

void StockReads::Answered(const Call& call) {
  if (!Accepted(call) || call.Response().empty()) throw std::runtime_error("GetStock gave nothing");
}

}  // namespace inventoryd::bench
