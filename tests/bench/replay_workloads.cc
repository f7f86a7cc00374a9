// The orders of a file, each as one unary Freeze, many at once.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

constexpr int kOrdersInFlight = 256;
constexpr size_t kScarceEvery = 50;

enum class Stocking { kAmple, kSomeScarce };

// Of ten orders that get their stock, eight are confirmed, one is released and one stays frozen.
// An operation is an order line, counted once, at its Freeze.
class Replay : public Traffic {
 public:
  Replay(Rig& rig, const std::vector<Order>& orders, Stocking stocking) : end_(orders.size()) {
    std::vector<Account> accounts = Prepare(orders);
    scarce_.resize(accounts.size());
    if (stocking == Stocking::kSomeScarce) MakeScarce(accounts);
    accounts_ = rig.Stock(std::move(accounts));
  }

  // Orders from `share` of the file onwards wait for a later call of this.
  void StopAt(double share) {
    end_ = static_cast<size_t>(share * static_cast<double>(orders_.size()));
  }
  void HoldSettlements(bool hold) { hold_settlements_ = hold; }
  double progress() const {
    return static_cast<double>(next_) / static_cast<double>(orders_.size());
  }
  int64_t refused() const { return refused_; }

  bool Next(Call& call) override {
    if (!to_settle_.empty() && !hold_settlements_) {
      call.tag = to_settle_.front();
      to_settle_.pop_front();
      call.path = call.tag % 10 == kReleasedOrder ? kReleasePath : kConfirmPath;
      call.operations = 0;
      call.SetRequest(orders_[call.tag].settlement);
      return true;
    }
    if (next_ >= end_) return false;
    call.tag = static_cast<int64_t>(next_++);
    call.path = kFreezePath;
    call.operations = std::ssize(orders_[call.tag].lines);
    call.SetRequest(orders_[call.tag].freeze);
    return true;
  }

  void Answered(const Call& call) override {
    const Prepared& order = orders_[call.tag];
    const bool freeze = call.path == kFreezePath;
    if (!Accepted(call)) {
      const auto is_scarce = [this](const auto& line) -> bool { return scarce_[line.first]; };
      if (!freeze || std::ranges::none_of(order.lines, is_scarce)) {
        throw std::runtime_error("refused although the stock is enough: " + call.status_message);
      }
      ++refused_;
      return;
    }
    const Amounts& change = freeze ? kFrozen : call.path == kConfirmPath ? kConfirmed : kReleased;
    for (const auto& [account, quantity] : order.lines) {
      accounts_[account].amounts.Add(change, quantity);
    }
    if (freeze && call.tag % 10 != kKeptOrder) to_settle_.push_back(call.tag);
  }

 private:
  static constexpr int kReleasedOrder = 8;
  static constexpr int kKeptOrder = 9;

  struct Prepared {
    std::string freeze;
    std::string settlement;  // a whole Confirm and a whole Release are the same bytes
    std::vector<std::pair<size_t, int64_t>> lines;  // the account and the quantity
  };

  // Returns accounts with exactly as much as all the orders want.
  std::vector<Account> Prepare(const std::vector<Order>& orders) {
    std::vector<Account> accounts;
    std::unordered_map<std::string, size_t> positions;
    for (const Order& order : orders) {
      Prepared& prepared = orders_.emplace_back();
      api::FreezeRequest freeze;
      freeze.set_reservation_id(RandomId(orders_.size()));
      freeze.set_order_id(order.id);
      for (const OrderLine& line : order.lines) {
        const auto [position, is_new] = positions.try_emplace(line.sku, accounts.size());
        if (is_new) accounts.push_back({line.sku});
        accounts[position->second].amounts.available += line.quantity;
        prepared.lines.emplace_back(position->second, line.quantity);
        api::Line& wanted = *freeze.add_lines();
        wanted.set_sku(line.sku);
        wanted.set_quantity(line.quantity);
      }
      prepared.freeze = freeze.SerializeAsString();
      api::ConfirmRequest confirm;
      confirm.set_reservation_id(freeze.reservation_id());
      prepared.settlement = confirm.SerializeAsString();
    }
    return accounts;
  }

  // The best seller, and every fiftieth after it, gets half of what is wanted.
  void MakeScarce(std::vector<Account>& accounts) {
    std::vector<size_t> by_demand(accounts.size());
    std::iota(by_demand.begin(), by_demand.end(), 0);
    std::ranges::stable_sort(by_demand, std::greater(),
                             [&](size_t account) { return accounts[account].amounts.available; });
    for (size_t rank = 0; rank < by_demand.size(); rank += kScarceEvery) {
      int64_t& available = accounts[by_demand[rank]].amounts.available;
      available = (available + 1) / 2;
      scarce_[by_demand[rank]] = true;
    }
  }

  std::vector<Prepared> orders_;
  Accounts accounts_;
  std::vector<bool> scarce_;
  std::deque<int64_t> to_settle_;
  size_t next_ = 0;
  size_t end_;
  bool hold_settlements_ = false;
  int64_t refused_ = 0;
};

Pace ReplayPace() { return {.in_flight = kOrdersInFlight, .deadline = std::chrono::seconds(10)}; }

// With a `pair`, its primary is killed too.
void ReplayThroughFaults(Bench& bench, test::ReplicaSet* pair) {
  constexpr Seconds kUsualReturn(4);
  Rig rig(bench, {.daemons = 2, .servers = pair});
  Replay replay(rig, bench.orders, Stocking::kSomeScarce);
  int64_t refused_for_load = 0;
  const auto drive = [&](double up_to_share, const Pace& pace) {
    replay.StopAt(up_to_share);
    refused_for_load += Drive(rig.endpoints(), replay, pace).refused_for_load;
  };

  Pace killing = ReplayPace();
  killing.stop = [&] {
    if (replay.progress() >= 0.3) rig.redis().Kill();
    return false;
  };
  drive(0.6, killing);
  const auto units = rig.client().GetStatus({})->units();
  if (std::ranges::count(units, api::UnitStatus::MODE_MYSQL, &api::UnitStatus::mode) == 0) {
    throw std::runtime_error("Redis was killed, but no unit is on MySQL");
  }

  // A fifth of the orders, at two calls each, is spread out so that calls meet the return to Redis.
  rig.redis().Restart();
  auto returned = std::async(std::launch::async, [&] { return Time([&] { rig.AwaitRedis(); }); });
  Pace spread = ReplayPace();
  spread.calls_per_second = 0.4 * static_cast<double>(bench.orders.size()) / kUsualReturn.count();
  spread.duration = kUsualReturn;
  drive(0.8, spread);
  const Seconds return_time = returned.get();
  std::future<void> promoted;
  Pace failing_over = ReplayPace();
  failing_over.stop = [&] {
    if (pair == nullptr || promoted.valid() || replay.progress() < 0.9) return false;
    pair->primary().Kill();
    promoted = std::async(std::launch::async, [pair] { pair->Promote(); });
    return false;
  };
  drive(1, failing_over);
  if (pair != nullptr) promoted.get();
  rig.Audit();

  const std::string name = pair == nullptr ? "Replay with Redis killed, two daemons: "
                                           : "Replay with Redis and MySQL's primary killed: ";
  bench.Add({name + "sold out", static_cast<double>(replay.refused()), "orders"});
  bench.Add({name + "repeated", static_cast<double>(refused_for_load), "calls",
             pair == nullptr ? AtMost(0) : Target()});
  bench.Add({name + "back on Redis after", return_time.count(), "s", AtMost(10)});
}

}  // namespace

void RunOrders(Bench& bench) {
  Rig rig(bench);
  Replay replay(rig, bench.orders, Stocking::kAmple);
  replay.HoldSettlements(true);
  const Meter meter(rig.processes());
  Measurement frozen = rig.Burst(replay, ReplayPace());
  rig.AwaitFlushed();
  const Measurement flushed = meter.Read(frozen.load);
  replay.HoldSettlements(false);
  frozen.load.refused_for_load += rig.Sustain(replay, ReplayPace()).load.refused_for_load;
  const Measurement settled = meter.Read(frozen.load);
  rig.Audit();
  bench.Add(frozen.Rate(bench.orders_name + ", frozen", TimesU(5), "lines/s"));
  bench.Add(flushed.Rate(bench.orders_name + ", frozen and flushed", {}, "lines/s"));
  bench.Add(settled.Rate(bench.orders_name + ", frozen, settled and flushed", {}, "lines/s"));
}

void RunReplay(Bench& bench) {
  Rig rig(bench);
  Replay replay(rig, bench.orders, Stocking::kSomeScarce);
  const Measurement measurement = rig.Sustain(replay, ReplayPace());
  rig.Audit();
  bench.Add(measurement.Rate("Replay with sell-outs", {}, "lines/s"));
  bench.Add({"Replay with sell-outs: sold out", static_cast<double>(replay.refused()), "orders"});
}

void RunReplayWithKill(Bench& bench) { ReplayThroughFaults(bench, nullptr); }

void RunReplayWithFailover(Bench& bench) {
  test::ReplicaSet pair(test::Replication::kAfterSync, {.buffer_pool_mb = 512, .redo_log_mb = 256});
  ReplayThroughFaults(bench, &pair);
}

}  // namespace inventoryd::bench
