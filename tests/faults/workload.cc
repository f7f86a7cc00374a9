#include "faults/workload.h"

#include <algorithm>

namespace inventoryd::test::faults {
namespace {

using namespace std::chrono_literals;

constexpr int kCallers = 3 * kDaemons;
constexpr int kSkus = 8;
constexpr int kSkuInLots = 1;
constexpr std::array kWarehouses = {"north", "south"};
constexpr std::array kLots = {"lot-a", "lot-b"};
// Callers wake on a shared beat, so that their calls overlap although they mostly wait.
constexpr Time kBeat = 40ms;
constexpr Time kQuotaTime = 6s;
constexpr Time kRetryLimit = 60s;

std::string SkuName(int number) { return "sku" + std::to_string(number); }

// The low numbers are the busy ones.
int AnySku(Random& random) {
  const int limit = random.Between(0, kSkus - 1);
  return std::min(limit, random.Between(0, kSkus - 1));
}

Level AnyLevel(Random& random) {
  const int sku = AnySku(random);
  return {SkuName(sku), random.Pick(kWarehouses), sku == kSkuInLots ? random.Pick(kLots) : ""};
}

std::vector<Line> PartsOf(int64_t kits, const std::string& warehouse = "") {
  return {{{SkuName(kSkuInLots), warehouse}, kits}, {{SkuName(3), warehouse}, 2 * kits}};
}

}  // namespace

Request KitDefinition(const std::string& id) { return {Kind::kDefineKit, id, PartsOf(1)}; }

Request OpeningStock() {
  Request request{Kind::kReceive, "opening"};
  for (int sku = 0; sku < kSkus; ++sku) {
    for (const char* warehouse : kWarehouses) {
      for (const char* lot : kLots) {
        request.lines.push_back({{SkuName(sku), warehouse, sku == kSkuInLots ? lot : ""}, 10});
      }
    }
  }
  return request;
}

Request ReadAllStock() {
  Request request{Kind::kGetStock};
  for (int sku = 0; sku < kSkus; ++sku) request.lines.push_back({{SkuName(sku)}});
  return request;
}

Request SpanningWrite(Random& random, const std::string& id) {
  const int roll = random.Between(1, 100);
  if (roll <= 65) {
    return {.kind = Kind::kCount,
            .reference = id,
            .lines = {{AnyLevel(random), random.Between(0, 20)}},
            .on_hand = random.Percent(40)};
  }
  if (roll <= 80) return {Kind::kSetAside, id, {{AnyLevel(random), random.Between(1, 6)}}};
  if (roll <= 88) {
    const Level lot{SkuName(kSkuInLots), "", random.Pick(kLots)};
    return {Kind::kUpdateLot, id, {{lot, random.Between(2100, 2190)}}};
  }
  Request delivery{Kind::kReceive, id};
  for (const char* warehouse : kWarehouses) {
    delivery.lines.push_back({{SkuName(kSkuInLots), warehouse, "lot-" + id}, 5});
  }
  return delivery;
}

class Workload::Caller {
 public:
  Caller(Workload& workload, int number, Random random)
      : workload_(workload), bed_(workload.bed_), number_(number), random_(random) {}

  void Run() {
    const Time began = bed_.Now();
    while (!workload_.stopping_) {
      AwaitBeat();
      const int64_t answered = workload_.answered_;
      const Time due = kQuotaTime * answered / workload_.quota_;
      if (answered < workload_.quota_ ? bed_.Now() - began >= due : random_.Percent(10)) Act();
    }
  }

 private:
  // The steps that are left of an order, each sent once the one before has been answered.
  struct Order {
    std::deque<Request> steps;
    Time due{};
  };

  // These roam between the daemons, at first with a short deadline, and so leave late copies of
  // their calls behind. The others start each call at their own daemon.
  bool impatient() const { return number_ < kDaemons; }
  std::string NewId(const char* prefix) { return Text(prefix, number_, '-', ++ids_); }

  void AwaitBeat() {
    const Time now = bed_.Now();
    const bool together = now / kBeat % 2 == 0;
    std::this_thread::sleep_for(kBeat - now % kBeat + random_.Millis(0, together ? 1 : 25));
  }

  void Act() {
    const int roll = random_.Between(1, 100);
    if (roll <= 40) return Shop(random_.Between(5, 13));
    if (roll <= 54) return Shop(1);
    if (roll <= 63) return Receive();
    if (roll <= 73) return Transfer();
    if (workload_.spanning_writes_) {
      if (roll <= 77) return Count();
      if (roll <= 80) return SetAside();
      if (roll <= 81) return OpenAndCloseShop();
      if (roll <= 84) return Purchase();
      if (roll <= 85) return void(Insist(KitDefinition(NewId("kit"))));
    }
    if (roll <= 92) return ReadStock();
    Revisit(/*repeat=*/roll <= 97);
  }

  // Returns the last attempt.
  std::vector<Call> Insist(const std::vector<Request>& requests) {
    const Time limit = bed_.Now() + kRetryLimit;
    const int first = impatient() ? random_.Between(0, kDaemons - 1) : number_;
    for (int attempt = 0;; ++attempt) {
      std::vector<Call> calls =
          bed_.Send((first + attempt) % kDaemons, requests, impatient() && attempt < 2);
      const auto unknown = [](const Call& call) { return call.outcome == Outcome::kUnknown; };
      workload_.answered_ += std::ssize(calls) - std::ranges::count_if(calls, unknown);
      const bool gives_up = impatient() && requests.size() == 1 && requests[0].IsFreeze();
      if (std::ranges::none_of(calls, unknown) || gives_up || bed_.Now() > limit) {
        Remember(calls);
        return calls;
      }
      AwaitBeat();
    }
  }
  Call Insist(const Request& request) { return Insist(std::vector{request})[0]; }

  void Remember(const std::vector<Call>& calls) {
    const std::lock_guard lock(workload_.mutex_);
    for (const Call& call : calls) {
      if (!call.request.IsRead() && (call.outcome == Outcome::kDone || call.request.IsFreeze())) {
        workload_.old_writes_.push_back(call.request);
      }
    }
  }

  void Delegate(const Request& request) {
    const std::lock_guard lock(workload_.mutex_);
    workload_.errands_.push_back(request);
  }

  Request NewFreeze() {
    Request freeze{random_.Percent(6) ? Kind::kSell : Kind::kFreeze, NewId("order")};
    const std::string warehouse = random_.Percent(20) ? random_.Pick(kWarehouses) : "";
    for (int lines = random_.Percent(25) ? random_.Between(2, 3) : 1; lines > 0; --lines) {
      freeze.lines.push_back(
          {{SkuName(AnySku(random_)), warehouse}, random_.Between(1, random_.Percent(5) ? 15 : 3)});
    }
    if (random_.Percent(10)) {
      freeze.kits = random_.Between(1, 3);
      freeze.lines = PartsOf(freeze.kits, warehouse);
    } else if (has_purchased_ && random_.Percent(15)) {
      freeze.lines = {{{kPreOrderedSku}, random_.Between(1, 3)}};
    }
    if (workload_.spanning_writes_ && freeze.lines.size() == 1 && freeze.kind == Kind::kFreeze &&
        random_.Percent(10))
      freeze.lines[0] = {freeze.lines[0].level, random_.Between(2, 8), 1};
    if (random_.Percent(6)) freeze.ttl = 1s;
    return freeze;
  }

  Request& AddPart(Order& order, Kind kind, const std::string& id, const Level& level) {
    return order.steps.emplace_back(
        Request{kind, id, {{level, random_.Between(1, 2)}}, NewId("part")});
  }

  bool GoesMissing() { return workload_.spanning_writes_ && random_.Percent(50); }

  void AddReallocate(Order& order, const std::string& id, const Level& level) {
    Request& step = AddPart(order, Kind::kReallocate, id, level);
    const char* other = kWarehouses.at(level.warehouse == kWarehouses[0] ? 1 : 0);
    if (random_.Percent(40)) step.to_warehouse = other;
    step.missing = GoesMissing();
  }

  static bool IsPreOrder(const Request& freeze) {
    return freeze.lines[0].level.sku == kPreOrderedSku;
  }
  // The checker follows one level, and a part may take the rest of its kit along.
  static bool CanBeReallocated(const Request& freeze) {
    return freeze.kits == 0 && !IsPreOrder(freeze);
  }

  // Returns whether the order is to be paid.
  bool PlanHold(Order& order, const Request& freeze, const Level& level) {
    const std::string& id = freeze.reference;
    const bool brief = freeze.ttl == 1s;
    const auto add_part = [&](Kind kind) {
      Request& step = AddPart(order, kind, id, {level.sku});
      if (freeze.kits > 0) step.lines = PartsOf(step.kits = 1);
    };
    if (random_.Percent(15)) add_part(Kind::kConfirm);
    // Releasing a part of what has lapsed leaves no flow, which would look like a lost write.
    if (!brief && random_.Percent(15)) add_part(Kind::kRelease);
    if (CanBeReallocated(freeze) && random_.Percent(5)) AddReallocate(order, id, level);
    if (brief) order.due = bed_.Now() + random_.Millis(800, 1800);
    if (brief && random_.Percent(40)) return false;
    const bool paid = random_.Percent(40);
    order.steps.push_back({paid ? Kind::kConfirm : Kind::kRelease, id});
    return paid;
  }

  // An order has one Reallocate or one Cancel of a named level at most. So a refused Cancel stays
  // refused, and the checker can tell whose flows are whose.
  void PlanFulfilment(Order& order, const Request& freeze, const Level& level) {
    const std::string& id = freeze.reference;
    if (IsPreOrder(freeze)) {
      if (random_.Percent(40)) order.steps.push_back({Kind::kCancel, id});
      return;
    }
    const auto reallocates = [&] {
      return std::ranges::count(order.steps, Kind::kReallocate, &Request::kind) > 0;
    };
    if (CanBeReallocated(freeze) && !reallocates() && random_.Percent(15))
      AddReallocate(order, id, level);
    if (random_.Percent(20)) {
      const bool missing = !reallocates() && GoesMissing();
      AddPart(order, Kind::kCancel, id, missing ? level : Level{level.sku}).missing = missing;
    }
    if (random_.Percent(25)) AddPart(order, Kind::kShip, id, {level.sku});
    if (random_.Percent(90)) {
      order.steps.push_back({random_.Percent(80) ? Kind::kShip : Kind::kCancel, id});
      if (random_.Percent(30)) order.steps.back().request_id = NewId("rest");
    }
    if (random_.Percent(12)) AddPart(order, Kind::kReturn, id, {level.sku});
  }

  void PlanOrder(const Call& freeze) {
    if (freeze.stock.empty()) return;  // a repeat, after all was cancelled or returned
    const int allocation = random_.Between(0, static_cast<int>(freeze.stock.size()) - 1);
    const Level& level = std::next(freeze.stock.begin(), allocation)->first;
    Order order;
    if (freeze.request.kind == Kind::kSell || PlanHold(order, freeze.request, level)) {
      PlanFulfilment(order, freeze.request, level);
    }
    Schedule(std::move(order));
  }

  void Schedule(Order order) {
    if (!order.steps.empty()) orders_.push_back(std::move(order));
  }

  // One order's next step, a race with another caller, or a new order.
  Order NextWork() {
    const auto ready = std::ranges::find_if(
        orders_, [now = bed_.Now()](const Order& order) { return order.due <= now; });
    if (ready != orders_.end() && random_.Percent(80)) {
      Order order = std::move(*ready);
      orders_.erase(ready);
      const Request& step = order.steps.front();
      if (step.kind == Kind::kConfirm && step.lines.empty() && random_.Percent(15)) {
        Delegate({Kind::kRelease, step.reference});
      }
      return order;
    }
    {
      const std::lock_guard lock(workload_.mutex_);
      if (!workload_.errands_.empty()) {
        Order errand{{std::move(workload_.errands_.front())}};
        workload_.errands_.pop_front();
        return errand;
      }
    }
    const Request freeze = NewFreeze();
    if (random_.Percent(3)) {
      Delegate(freeze);
      return {{{Kind::kRelease, freeze.reference}}};
    }
    return {{freeze}};
  }

  void Shop(int operations) {
    std::vector<Order> batch;
    for (int i = 0; i < operations; ++i) {
      Order order = NextWork();
      if (order.steps.front().FitsInBatch()) {
        batch.push_back(std::move(order));
      } else {
        Advance({std::move(order)});
      }
    }
    if (!batch.empty()) Advance(std::move(batch));
  }

  // Sends the next step of each order, in one call.
  void Advance(std::vector<Order> work) {
    std::vector<Request> requests;
    for (Order& order : work) {
      requests.push_back(order.steps.front());
      order.steps.pop_front();
    }
    const std::vector<Call> calls = Insist(requests);
    for (size_t i = 0; i < calls.size(); ++i) {
      const Request& request = requests[i];
      if (calls[i].outcome == Outcome::kUnknown) {
        if (request.IsFreeze()) Delegate({Kind::kRelease, request.reference});
      } else if (request.IsFreeze() && calls[i].outcome == Outcome::kDone) {
        PlanOrder(calls[i]);
      } else {
        Schedule(std::move(work[i]));
      }
    }
  }

  void Receive() {
    Request delivery{Kind::kReceive, NewId("delivery")};
    for (int lines = random_.Between(1, 3); lines > 0; --lines) {
      delivery.lines.push_back({AnyLevel(random_), random_.Between(3, 16)});
    }
    Insist(delivery);
  }

  void PlanTransfer() {
    const std::string id = NewId("transfer");
    const int from = random_.Between(0, 1);
    const Level source{SkuName(AnySku(random_)), kWarehouses.at(from)};
    int64_t items = random_.Between(3, 5);
    const auto step = [&](Kind kind, int64_t moved) {
      transfer_.push_back({.kind = kind,
                           .reference = id,
                           .request_id = NewId("step"),
                           .to_warehouse = kWarehouses.at(1 - from)});
      if (moved > 0) transfer_.back().lines = {{source, moved}};
    };
    step(Kind::kCreateTransfer, items);
    step(Kind::kApprove, items);
    if (random_.Percent(15)) return step(Kind::kCancelTransfer, 0);
    if (random_.Percent(35)) {
      step(Kind::kDispatchPart, --items);
      transfer_.back().unsent = 1;
    } else {
      step(Kind::kDispatch, items);
    }
    step(Kind::kArrive, 1);
    if (random_.Percent(20)) return step(Kind::kReturnToSource, items - 1);
    const bool lost = random_.Percent(30);
    step(lost ? Kind::kWriteOff : Kind::kArrive, items - 1);
    // Where there are lots, the line would have to name one.
    if (source.sku != SkuName(kSkuInLots) && random_.Percent(60)) {
      if (lost) step(Kind::kTurnUp, 1);
      if (!lost && workload_.spanning_writes_) step(Kind::kExcess, 1);
    }
    step(Kind::kComplete, 0);
  }

  void Transfer() {
    if (transfer_.empty()) PlanTransfer();
    const Request step = transfer_.front();
    transfer_.pop_front();
    if (Insist(step).outcome == Outcome::kDone) return;
    transfer_.clear();
    if (step.kind == Kind::kApprove || step.kind == Kind::kDispatch) {
      transfer_.push_back({Kind::kCancelTransfer, step.reference, {}, NewId("step")});
    }
  }

  // A part arrives and the rest is cancelled, which shows whether the arrival counted once.
  void Purchase() {
    if (purchase_.empty()) {
      const std::string id = NewId("purchase");
      const Level dock{kPreOrderedSku, kWarehouses[0]};
      const int arriving = random_.Between(3, 12);
      const int cancelled = random_.Between(1, 4);
      purchase_ = {{.kind = Kind::kPurchase,
                    .reference = id,
                    .lines = {{dock, arriving + cancelled}},
                    .to_warehouse = dock.warehouse},
                   {Kind::kPurchaseArrives, id, {{dock, arriving}}, NewId("step")},
                   {Kind::kCancelPurchase, id, {{dock, cancelled}}, NewId("step")}};
    }
    if (Insist(purchase_.front()).outcome != Outcome::kDone) return purchase_.clear();
    purchase_.pop_front();
    has_purchased_ = true;
  }

  void Count() {
    Request write = SpanningWrite(random_, NewId("count"));
    if (write.kind == Kind::kCount && random_.Percent(60)) {
      const Level& level = write.lines[0].level;
      const Quantities read = Insist(Request{Kind::kGetStock, "", {{{level.sku}}}}).stock[level];
      write.expected = write.on_hand ? read.Fit() + read.set_aside : read.free + read.frozen;
      if (write.expected < 0) return;
    }
    Insist(write);
  }

  void SetAside() {
    const Level level = AnyLevel(random_);
    Insist(Request{Kind::kSetAside, NewId("damage"), {{level, random_.Between(1, 4)}}});
    const int items = random_.Between(1, 3);
    if (random_.Percent(50)) {
      Insist(Request{Kind::kPutBack, NewId("repair"), {{level, items}}});
    } else {
      Insist(Request{Kind::kAdjustSetAside, NewId("scrap"), {{level, -items}}});
    }
  }

  // The whole life of a warehouse and a SKU that nobody else uses. The second delivery and the
  // first deletions are refused.
  void OpenAndCloseShop() {
    const Level level{NewId("novelty"), NewId("shop"), "first"};
    const Request delete_sku{Kind::kDeleteSku, NewId("delete"), {{{level.sku}}}};
    const Request delete_shop{Kind::kDeleteWarehouse, NewId("delete"), {{{"", level.warehouse}}}};
    for (const Request& step :
         {Request{Kind::kReceive, NewId("delivery"), {{level, 3}}},
          Request{Kind::kUpdateLot, NewId("date"), {{{level.sku, "", level.lot}, 2100}}},
          Request{Kind::kCloseWarehouse, NewId("closing"), delete_shop.lines},
          Request{Kind::kReceive, NewId("delivery"), {{level, 1}}},
          random_.Percent(50) ? delete_sku : delete_shop,
          Request{Kind::kAdjust, NewId("clearance"), {{level, -3}}}, delete_sku, delete_shop}) {
      if (Insist(step).outcome == Outcome::kUnknown) return;
    }
  }

  void ReadStock() {
    if (random_.Percent(40)) {
      Insist(ReadAllStock());
    } else {
      Insist(Request{Kind::kGetStock, "", {{{SkuName(AnySku(random_))}}}});
    }
  }

  // Repeats anybody's earlier write, or reads its reservation.
  void Revisit(bool repeat) {
    Request write;
    {
      const std::lock_guard lock(workload_.mutex_);
      const int count = static_cast<int>(workload_.old_writes_.size());
      const int oldest = random_.Percent(50) ? 0 : std::max(count - 50, 0);
      write = workload_.old_writes_[random_.Between(oldest, count - 1)];
    }
    if (!repeat && write.IsAboutReservation()) write = {Kind::kGetReservation, write.reference};
    Insist(write);
  }

  Workload& workload_;
  Testbed& bed_;
  const int number_;
  Random random_;
  int ids_ = 0;
  std::deque<Order> orders_;
  std::deque<Request> transfer_;
  std::deque<Request> purchase_;
  bool has_purchased_ = false;
};

Workload::Workload(Testbed& bed, Random random, int64_t quota, bool spanning_writes)
    : bed_(bed), quota_(quota), spanning_writes_(spanning_writes), old_writes_{OpeningStock()} {
  for (int number = 0; number < kCallers; ++number) {
    callers_.emplace_back(
        [this, number, own = random.Fork()] { Caller(*this, number, own).Run(); });
  }
}

Workload::~Workload() { stopping_ = true; }

}  // namespace inventoryd::test::faults
