#include "faults/refusals.h"

#include <algorithm>

namespace inventoryd::test::faults {
namespace {

// Whether the levels that `line` covers, `excluded` aside, can together have had less than it
// wants.
bool MayHaveLacked(const Line& line, Measure measure, const Call& call, const Timeline& timeline,
                   const Level& excluded = {}) {
  std::vector<size_t> sources;
  const std::map<Level, size_t>& levels = timeline.levels();
  for (auto it = levels.lower_bound({line.level.sku});
       it != levels.end() && it->first.sku == line.level.sku; ++it) {
    if (line.level.Covers(it->first) && it->first != excluded) sources.push_back(it->second);
  }
  return timeline.Allows(call.start, call.end, [&](const Timeline::Bounds& bounds) {
    int64_t there = 0;
    for (const size_t index : sources) there += std::max<int64_t>(bounds.Low(index)[measure], 0);
    return there < line.quantity;
  });
}

// The workload names each SKU in one way within a request, so its lines do not compete.
bool LinesMayHaveLacked(Measure measure, const Call& call, const Timeline& timeline) {
  std::map<Level, int64_t> wanted;
  for (const Line& line : call.request.lines)
    wanted[line.level] += line.least.value_or(std::abs(line.quantity));
  return std::ranges::any_of(wanted, [&](const auto& demand) {
    return MayHaveLacked({demand.first, demand.second}, measure, call, timeline);
  });
}

bool KitsMayHaveLacked(const Call& call, const Timeline& timeline) {
  const Request& request = call.request;
  return timeline.Allows(call.start, call.end, [&](const Timeline::Bounds& bounds) {
    std::map<std::string, std::map<std::string, int64_t>> there;  // by warehouse and SKU
    for (const Line& part : request.lines) {
      const std::map<Level, size_t>& levels = timeline.levels();
      for (auto it = levels.lower_bound({part.level.sku});
           it != levels.end() && it->first.sku == part.level.sku; ++it) {
        if (part.level.Covers(it->first))
          there[it->first.warehouse][part.level.sku] +=
              std::max<int64_t>(bounds.Low(it->second)[kFree], 0);
      }
    }
    int64_t built = 0;
    for (auto& [warehouse, parts] : there) {
      int64_t kits = request.kits;
      for (const Line& part : request.lines)
        kits = std::min(kits, parts[part.level.sku] / (part.quantity / request.kits));
      built += kits;
    }
    return built < request.kits;
  });
}

// For a shipment of all that its order or transfer has of `promised`.
bool ShelfMayHaveLacked(int64_t Quantities::* promised, const Call& call, const Ledger& ledger,
                        const Timeline& timeline) {
  Stock own;
  const auto lacked = [&] {
    return std::ranges::any_of(own, [&](const auto& entry) {
      return MayHaveLacked({entry.first, entry.second.*promised}, kFit, call, timeline);
    });
  };
  for (const Effect& effect : ledger.effects) {
    if (effect.reference != call.request.reference) continue;
    if (effect.earliest > call.end) break;
    if (effect.latest >= call.start && lacked()) return true;
    for (const auto& [level, delta] : effect.delta) Add(own, level, delta);
  }
  return lacked();
}

bool IsTrueShortage(const Call& call, const Ledger& ledger, const Timeline& timeline) {
  const Request& request = call.request;
  switch (request.kind) {
    case Kind::kFreeze:
    case Kind::kSell:
    case Kind::kApprove:
      return request.kits > 0 ? KitsMayHaveLacked(call, timeline)
                              : LinesMayHaveLacked(kFree, call, timeline);
    case Kind::kSetAside:
      return LinesMayHaveLacked(kFit, call, timeline);
    case Kind::kPutBack:
    case Kind::kAdjustSetAside:
      return LinesMayHaveLacked(kSetAside, call, timeline);
    case Kind::kShip:
      return request.lines.empty() &&
             ShelfMayHaveLacked(&Quantities::unshipped, call, ledger, timeline);
    case Kind::kDispatch:
      return ShelfMayHaveLacked(&Quantities::frozen, call, ledger, timeline);
    case Kind::kReallocate: {
      const auto& [left, items, least] = request.lines.at(0);
      return MayHaveLacked({{left.sku, request.to_warehouse}, items}, kFree, call, timeline, left);
    }
    default:
      return false;
  }
}

bool MayHaveHadStock(const Call& call, const Timeline& timeline) {
  const Level& named = call.request.lines.at(0).level;
  return std::ranges::any_of(timeline.levels(), [&](const auto& entry) {
    return (entry.first.sku == named.sku || entry.first.warehouse == named.warehouse) &&
           timeline.Allows(call.start, call.end, [&](const Timeline::Bounds& bounds) {
             return bounds.High(entry.second)[kOnHand] > 0;
           });
  });
}

}  // namespace

bool FigureFits(const Request& count, Time start, Time end, const Timeline& timeline,
                const std::function<bool(int64_t, int64_t)>& fits) {
  const auto level = timeline.levels().find(count.lines.at(0).level);
  if (level == timeline.levels().end()) return fits(0, 0);
  const Measure figure = count.on_hand ? kOnHand : kUnsold;
  return timeline.Allows(start, end, [&](const Timeline::Bounds& bounds) {
    return fits(bounds.Low(level->second)[figure], bounds.High(level->second)[figure]);
  });
}

bool TookWhatItCould(const Effect& effect, const Timeline& timeline) {
  const std::vector<Line>& lines = effect.request->lines;
  if (lines.empty()) return true;
  const auto& [level, most, least] = lines[0];
  if (!least) return true;
  const int64_t taken = -Total(effect.moved).free;
  const Call span{.start = effect.earliest, .end = effect.latest};
  return taken == most ||
         (taken >= *least && taken < most && MayHaveLacked({level, 1}, kFree, span, timeline));
}

bool IsTrueRefusal(const Call& call, const Ledger& ledger, const Timeline& timeline) {
  const Request& request = call.request;
  const auto may_follow = [&](Kind kind, const auto& concerns) {
    return std::ranges::any_of(ledger.effects, [&](const Effect& effect) {
      return effect.request != nullptr && effect.request->kind == kind &&
             effect.earliest <= call.end && concerns(*effect.request);
    });
  };
  if (call.reason == "INSUFFICIENT_STOCK") return IsTrueShortage(call, ledger, timeline);
  if (call.reason == "STALE_COUNT") {
    return request.expected &&
           FigureFits(request, call.start, call.end, timeline, [&](int64_t low, int64_t high) {
             return low != request.expected || high != request.expected;
           });
  }
  if (call.reason == "NOT_EMPTY") {
    return (request.kind == Kind::kDeleteSku || request.kind == Kind::kDeleteWarehouse) &&
           MayHaveHadStock(call, timeline);
  }
  if (call.reason == "WAREHOUSE_CLOSED") {
    return request.kind == Kind::kReceive &&
           may_follow(Kind::kCloseWarehouse, [&](const Request& closing) {
             return closing.lines.at(0).level.warehouse == request.lines.at(0).level.warehouse;
           });
  }
  // A transfer is cancelled if its SHIP is refused, and a late copy of that SHIP may come first.
  if (call.reason == "WRONG_TRANSFER_STATE") {
    return request.kind == Kind::kCancelTransfer &&
           may_follow(Kind::kDispatch,
                      [&](const Request& step) { return step.reference == request.reference; });
  }
  return false;  // the workload gives no other cause
}

}  // namespace inventoryd::test::faults
