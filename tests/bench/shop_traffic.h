// What a shop's order service and product pages send. SKUs are chosen by Zipf.
#pragma once

#include <deque>
#include <random>

#include "bench/ledger.h"
#include "bench/load.h"
#include "inventory/v1/stock.pb.h"

namespace inventoryd::bench {

std::string RandomUuid(std::mt19937_64& random);

// Unary calls. An order has 1 to 5 lines and UUIDs as its ids. It is frozen and, after `pause`,
// confirmed or (one in five) released.
class ShopOrders : public Traffic {
 public:
  // Each order names one of `stores`. With none, the service chooses.
  ShopOrders(Accounts accounts, std::vector<std::string> stores, Seconds pause);

  bool Next(Call& call) override;
  void Answered(const Call& call) override;

 private:
  struct Order {
    std::string id;
    std::vector<std::pair<Account*, int64_t>> lines;
    Clock::time_point frozen;
  };

  void Freeze(Call& call);
  void Settle(Call& call);

  Accounts accounts_;
  std::vector<std::string> stores_;
  Seconds pause_;
  std::mt19937_64 random_{std::random_device()()};
  std::deque<Order> orders_;  // a call's tag is an index
  std::vector<int64_t> unused_;
  std::deque<int64_t> held_;
};

// `count` calls of one method, each of which must succeed.
class Calls : public Traffic {
 public:
  Calls(std::string_view path, int64_t count, std::function<std::string(int64_t)> request)
      : path_(path), count_(count), request_(std::move(request)) {}

  bool Next(Call& call) override;
  void Answered(const Call& call) override;

 private:
  std::string_view path_;
  int64_t count_;
  int64_t sent_ = 0;
  std::function<std::string(int64_t)> request_;
};

class StockReads : public Traffic {
 public:
  // Sends `blank` with `skus` SKUs added.
  StockReads(Accounts accounts, ::inventory::v1::GetStockRequest blank, int skus)
      : accounts_(accounts), request_(std::move(blank)), skus_(skus) {}

  bool Next(Call& call) override;
  void Answered(const Call& call) override;

 private:
  Accounts accounts_;
  ::inventory::v1::GetStockRequest request_;
  int skus_;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace inventoryd::bench
