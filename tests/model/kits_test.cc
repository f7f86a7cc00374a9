// Random orders of kits and loose goods on small stocks, judged by trying every way to place the
// kits. TEST_SEED and TEST_STEPS vary the run.
#include <gtest/gtest.h>

#include "faults/random.h"
#include "model/model.h"
#include "support/audit.h"

namespace inventoryd::test::model {
namespace {

constexpr std::array kSites = {"a", "b", "c", "resort", "store"};
constexpr char kOnItsWay[] = "(on its way)";  // as a lot, which no line can name

using Kits = std::map<std::string, std::map<std::string, int64_t>>;

// With kit lines that name a warehouse, or none. It calls itself once for each kit.
// NOLINTNEXTLINE(misc-no-recursion)
bool CanFillWithKits(Amounts lines, const Kits& kits, const Supply& supply, size_t first_site = 0) {
  const auto line =
      std::ranges::find_if(lines, [&](auto& it) { return kits.contains(it.first.sku); });
  if (line == lines.end()) return CanFill(lines, supply);
  const Place kit = line->first;
  const bool is_last = --line->second <= 0;
  if (line->second < 0) return lines.erase(kit), CanFillWithKits(lines, kits, supply);
  if (is_last) lines.erase(kit);
  for (size_t site = first_site; site < kSites.size(); ++site) {
    if (!supply.Serves(kit, {kit.sku, kSites.at(site)})) continue;
    Amounts placed = lines;
    Amounts parts;
    for (const auto& [part, each] : kits.at(kit.sku))
      parts[{part, kSites.at(site)}] = placed[{part, kSites.at(site)}] += each;
    if (CanFill(parts, supply) && CanFillWithKits(placed, kits, supply, is_last ? 0 : site))
      return true;
  }
  return false;
}

template <typename Drop>
Supply Without(Supply supply, Drop drop) {
  std::erase_if(supply.levels, [&](const auto& it) { return drop(it.first); });
  return supply;
}
bool IsOnItsWay(const Place& level) { return level.lot == kOnItsWay; }
bool IsNotOurOwn(const Place& level) { return IsOnItsWay(level) || level.warehouse == "resort"; }

// Three parts and three kits that no other trial uses.
class KitTrial {
 public:
  KitTrial(const Client& client, uint64_t seed, std::map<std::string, int>& tally)
      : client_(client), name_(std::to_string(seed)), random_(seed), tally_(tally) {}

  void Run() {
    Stock();
    for (int order = 0; order < 4; ++order) {
      CompareSellable();
      Order(name_ + "-" + std::to_string(order));
    }
  }
  const std::string& trail() const { return trail_; }

 private:
  template <typename Request>
  auto Call(const Request& request) {
    auto reply = client_.Call(request);
    trail_ += "\n" + request.ShortDebugString() + "\n  " + reply.Name() + " " +
              reply.refusal.message() + reply.response.ShortDebugString();
    return reply;
  }
  template <typename Line>
  static Line& Put(Line* line, const Place& place, int64_t quantity) {
    line->set_sku(place.sku);
    line->set_warehouse(place.warehouse);
    line->set_lot(place.lot);
    line->set_quantity(quantity);
    return *line;
  }

  void Stock() {
    supply_.only_if_named = supply_.uncapped = {"store"};
    api::ReceiveRequest delivery;
    delivery.set_request_id(name_);
    for (const char* stem : {"mug", "tea", "jam"}) {
      const std::string& part = parts_.emplace_back(name_ + stem);
      for (const char* site : kSites) {
        for (const char* lot : {"x", "y"}) {
          if (Total(supply_.levels, {part}) > 0 && random_.Percent(35)) continue;
          Put(delivery.add_lines(), {part, site, lot},
              supply_.levels[{part, site, lot}] = random_.Between(1, 6));
        }
      }
    }
    Call(delivery).ThrowIfFailed();
    for (int count = random_.Between(0, 5); count > 0; --count) {
      const Place place = {random_.Pick(parts_), random_.Pick(kSites)};
      api::CreateTransferRequest purchase;
      purchase.set_transfer_id(name_ + "-" + std::to_string(count));
      purchase.set_to_warehouse(place.warehouse);
      supply_.levels[{place.sku, place.warehouse, kOnItsWay}] +=
          Put(purchase.add_lines(), place, random_.Between(2, 9)).quantity();
      Call(purchase).ThrowIfFailed();
    }
    for (const char* stem : {"set", "duo", "box"}) {
      api::UpdateKitRequest kit;
      kit.set_request_id(name_ + stem);
      kit.set_sku(name_ + stem);
      for (int count = random_.Between(2, 3); count > 0; --count) {
        api::Component& part = *kit.add_components();
        part.set_sku(random_.Pick(parts_));
        part.set_quantity(random_.Between(1, 2));
        kits_[kit.sku()][part.sku()] += part.quantity();
      }
      Call(kit).ThrowIfFailed();
    }
  }

  void CompareSellable() {
    const Supply there = Without(supply_, IsOnItsWay);
    for (const auto& [kit, parts] : kits_) {
      api::GetStockRequest request;
      request.add_skus(kit);
      const int64_t sellable = Call(request)->stocks(0).total().sellable();
      Require(CanFillWithKits({{{kit}, sellable}}, kits_, there) &&
                  !CanFillWithKits({{{kit}, sellable + 1}}, kits_, there),
              "a kit's sellable is the most that can be ordered");
    }
  }

  // Each SKU has one line, and the first may have a minimum.
  api::FreezeRequest AnyOrder(const std::string& id) {
    api::FreezeRequest request;
    request.set_reservation_id(id);
    request.set_allow_incoming(random_.Percent(40));
    request.set_no_split(random_.Percent(10));
    const auto maybe_named = [&](const std::string& sku) {
      return Place{sku, !request.no_split() && random_.Percent(12) ? random_.Pick(kSites) : ""};
    };
    while (request.lines().empty()) {
      for (const auto& [kit, parts] : kits_) {
        if (random_.Percent(55)) Put(request.add_lines(), maybe_named(kit), random_.Between(1, 3));
      }
      for (const std::string& part : parts_) {
        if (random_.Percent(30))
          Put(request.add_lines(), maybe_named(part), random_.Between(1, 5))
              .set_lot(random_.Percent(40) ? "x" : "");
      }
    }
    if (random_.Percent(25)) request.mutable_lines(0)->set_min_quantity(random_.Between(0, 1));
    return request;
  }

  bool CanBeFilled(const Amounts& lines, const Supply& supply, bool no_split) const {
    if (!no_split) return CanFillWithKits(lines, kits_, supply);
    return std::ranges::any_of(kSites, [&](const char* site) {
      return CanFillWithKits(lines, kits_, supply.Within({site}));
    });
  }

  // Returns the levels that it takes.
  Amounts CheckAllocations(const api::Reservation& reservation, const Amounts& lines,
                           const Supply& supply) const {
    std::map<std::string, Amounts> by_kit;
    Amounts taken;
    for (const api::Allocation& it : reservation.allocations()) {
      const Place level = {it.sku(), it.warehouse(), it.waiting() > 0 ? kOnItsWay : it.lot()};
      by_kit[it.kit()][level] += it.frozen();
      taken[level] += it.frozen();
    }
    Require(Increases(supply.levels, taken).empty(), "it takes only what there is");
    Amounts loose;
    for (const auto& [line, quantity] : lines) {
      if (!kits_.contains(line.sku)) {
        loose[line] = quantity;
        continue;
      }
      const auto& [first_part, each_of_first] = *kits_.at(line.sku).begin();
      int64_t built = 0;
      for (const char* site : kSites) {
        const int64_t count = Total(by_kit[line.sku], {first_part, site}) / each_of_first;
        for (const auto& [part, each] : kits_.at(line.sku))
          Require(Total(by_kit[line.sku], {part, site}) == count * each,
                  "each warehouse gives whole kits");
        if (supply.Serves(line, {line.sku, site})) built += count;
      }
      Require(built == quantity, "it has as many kits as it should");
    }
    Require(Fills(by_kit[""], loose, supply), "loose goods fill their lines");
    return taken;
  }

  // Returns what it takes, if it goes through.
  std::optional<Amounts> Judge(const api::FreezeRequest& order, const Outcome& outcome,
                               const api::Reservation& reservation, const Supply& all) {
    const Supply supply = order.allow_incoming() ? all : Without(all, IsOnItsWay);
    Amounts lines = AddUp(order.lines());
    const api::Line& first = order.lines(0);
    const int64_t least =
        std::max<int64_t>(first.has_min_quantity() ? first.min_quantity() : first.quantity(),
                          lines.size() == 1 ? 1 : 0);
    int64_t& quantity = lines.at(PlaceOf(first));
    while (quantity >= least && !CanBeFilled(lines, supply, order.no_split())) --quantity;
    Ruling ruling;
    ruling.MustRefuse(quantity < least, api::REASON_INSUFFICIENT_STOCK);
    ++tally_[quantity < least              ? "refused"
             : quantity < first.quantity() ? "filled in part"
                                           : "filled"];
    if (!ruling.Admits(outcome)) return std::nullopt;

    Amounts taken = CheckAllocations(reservation, lines, supply);
    Require(!order.no_split() || WarehousesIn(taken).size() == 1, "no_split holds");
    return taken;
  }

  void Order(const std::string& id) {
    const api::FreezeRequest request = AnyOrder(id);
    const auto reply = Call(request);
    std::optional<Amounts> taken = Judge(request, reply, reply.response.reservation(), supply_);
    if (!taken) return;
    for (const auto is_unwanted : {IsOnItsWay, IsNotOurOwn}) {
      if (std::ranges::none_of(*taken, is_unwanted, &Amounts::value_type::first)) continue;
      ++tally_[is_unwanted == IsOnItsWay ? "waited" : "went beyond our own stock"];
      Require(
          !CanBeFilled(AddUp(request.lines()), Without(supply_, is_unwanted), request.no_split()),
          "it waits, or goes to the last resort, only if it must");
    }
    // What it gave back would go to those who wait, which is for the simulation to follow.
    someone_waits_ |= std::ranges::any_of(*taken, IsOnItsWay, &Amounts::value_type::first);
    if (!someone_waits_ && !request.no_split() && !request.allow_incoming() && random_.Percent(40))
      Amend(id, *taken);
    for (const auto& [level, quantity] : *taken) supply_.levels[level] -= quantity;
  }

  // All that a new order could have in its place, it can have too.
  void Amend(const std::string& id, Amounts& taken) {
    api::FreezeRequest order = AnyOrder(id);
    order.clear_no_split();
    order.clear_allow_incoming();
    if (WarehousesIn(taken).contains("store")) return;
    api::AmendRequest request;
    request.set_reservation_id(id);
    request.set_request_id(id);
    request.set_expected_version(1);
    *request.mutable_lines() = order.lines();
    const auto reply = Call(request);
    taken = Judge(order, reply, reply.response.reservation(), supply_).value_or(taken);
    ++tally_["amended"];
  }

  const Client& client_;
  const std::string name_;
  faults::Random random_;
  std::map<std::string, int>& tally_;
  std::vector<std::string> parts_;
  Kits kits_;
  Supply supply_;
  bool someone_waits_ = false;
  std::string trail_;
};

void RunKitTrials(const StackOptions& options, int first_seed, int trials) {
  Stack stack(options);
  for (const char* settings : {"'a'", "'b'", "'c'", "'resort' last_resort: true priority: -1",
                               "'store' kind: KIND_STORE"}) {
    auto request = Parse<api::UpdateWarehouseRequest>(std::string("warehouse { warehouse: ") +
                                                      settings + " }");
    request.set_request_id(request.warehouse().warehouse());
    stack.client().UpdateWarehouse(request).ThrowIfFailed();
  }
  first_seed = std::stoi(EnvironmentOr("TEST_SEED", std::to_string(first_seed)));
  trials = std::stoi(EnvironmentOr("TEST_STEPS", std::to_string(trials)));
  std::map<std::string, int> tally;
  for (int seed = first_seed; seed < first_seed + trials; ++seed) {
    KitTrial trial(stack.client(), seed, tally);
    try {
      trial.Run();
    } catch (const std::runtime_error& error) {
      FAIL() << "TEST_SEED=" << seed << " " << error.what() << trial.trail();
    }
  }
  EXPECT_EQ(Audit(stack), "");
  EXPECT_EQ(tally.size(), 6) << "some kind of answer was never met";
  for (const auto& [answer, count] : tally) std::cout << count << " " << answer << "\n";
}

TEST(RandomKits, AgreeWithBruteForceOnRedis) { RunKitTrials({}, 1, 200); }
TEST(RandomKits, AgreeWithBruteForceOnMysql) {
  RunKitTrials({.redis = StackOptions::Redis::kUnreachable}, 1001, 60);
}
TEST(RandomKits, AgreeWithBruteForceOnEightUnits) { RunKitTrials({.units = 8}, 2001, 60); }

}  // namespace
}  // namespace inventoryd::test::model
