// Each write did what it should to the stock that the flow log had before it.
#include <algorithm>
#include <set>

#include "faults/checker.h"

namespace inventoryd::test::faults {
namespace {

// The goods go from the named level to others, and stay held or sold.
bool IsReallocation(const Effect& effect) {
  const Line& left = effect.request->lines.at(0);
  const Level target{left.level.sku, effect.request->to_warehouse};
  const auto fits = [&](const auto& entry) {
    const auto& [level, delta] = entry;
    if (delta.Fit() != 0 || delta.sold != delta.unshipped) return false;
    return level == left.level ? delta.free == left.quantity
                               : delta.free < 0 && target.Covers(level);
  };
  return effect.moved.contains(left.level) && std::ranges::all_of(effect.moved, fits);
}

// A count since SHIP has already found the goods gone from the source.
bool IsExcess(const Effect& effect, const Ledger& ledger) {
  const Line& line = effect.request->lines.at(0);
  Stock arrived = effect.moved;
  const bool from_source = arrived.contains(line.level);
  if (from_source) Add(arrived, line.level, {.free = line.quantity});
  const Stock expected = {
      {{line.level.sku, effect.request->to_warehouse}, {.free = line.quantity}}};
  const auto departure = std::ranges::find_if(ledger.effects, [&](const Effect& other) {
    return other.reference == effect.reference && Total(other.moved).incoming > 0;
  });
  if (arrived != expected || departure == ledger.effects.end()) return false;
  bool surely_counted = false;
  bool maybe_counted = false;
  for (const auto& [key, write] : ledger.writes) {
    const Request& count = *write.request;
    if (count.kind != Kind::kCount || count.lines.at(0).level != line.level) continue;
    // The daemons order a count and a SHIP by their clocks.
    surely_counted |=
        write.earliest - kClockError > departure->latest && write.acknowledged < effect.earliest;
    maybe_counted |=
        write.earliest <= effect.latest && write.acknowledged >= departure->earliest - kClockError;
  }
  return from_source ? !surely_counted : maybe_counted;
}

bool MovesWholeKits(const Effect& effect) {
  const Request& request = *effect.request;
  std::map<std::string, Stock> by_warehouse;
  for (const auto& [level, delta] : effect.moved)
    Add(by_warehouse[level.warehouse], {level.sku}, delta);
  return std::ranges::all_of(by_warehouse, [&](auto& entry) {
    const Line& first = request.lines.at(0);
    return std::ranges::all_of(request.lines, [&](const Line& part) {
      return entry.second[{part.level.sku}] * first.quantity ==
             entry.second[{first.level.sku}] * part.quantity;
    });
  });
}

// A line that names its warehouse or lot must be served from there.
bool ChangesItsPlaces(const Effect& effect, const Ledger& ledger) {
  const Request& request = *effect.request;
  if (request.kits > 0 && !MovesWholeKits(effect)) return false;
  switch (request.kind) {
    case Kind::kReallocate:
      return IsReallocation(effect);
    case Kind::kExcess:
      return IsExcess(effect, ledger);
    case Kind::kDispatch:
    case Kind::kDispatchPart:
    case Kind::kArrive:
    case Kind::kTurnUp:
    case Kind::kWriteOff:
    case Kind::kReturnToSource:
      return true;  // their lines name the source alone
    default:
      return request.lines.empty() || std::ranges::all_of(effect.moved, [&](const auto& entry) {
               return std::ranges::any_of(
                   request.lines, [&](const Line& line) { return line.level.Covers(entry.first); });
             });
  }
}

// Whether it says that goods have left, whatever the books had.
bool StatesAFact(const Request& request) {
  return (request.kind == Kind::kShip && !request.lines.empty()) ||
         request.kind == Kind::kDispatchPart || request.kind == Kind::kExcess ||
         request.kind == Kind::kReturn;
}

// A loss is booked once, and no level has less than nothing on its shelf.
Corrections CorrectionsDue(const Effect& effect, Stock& before) {
  const Request& request = *effect.request;
  Corrections due;
  for (const auto& [level, delta] : effect.moved) {
    Quantities now = before[level];
    const int64_t shortfall = std::max<int64_t>(-now.free, 0);
    now += delta;
    const auto correct = [&](const char* kind, Quantities each, int64_t items) {
      if (items <= 0) return;
      Add(due[kind], level, each * items);
      now += each * items;
    };
    const auto put_back = [&](int64_t items) {
      correct("put_back", {.free = 1, .set_aside = -1}, std::min(items, now.set_aside));
    };
    if (request.missing) correct("write_off", {.free = -1}, delta.free - shortfall);
    if (request.on_hand) put_back(-now.free - shortfall);
    if (StatesAFact(request)) {
      put_back(-now.Fit());
      correct("found", {.free = 1}, -now.Fit());
    }
  }
  return due;
}

bool IsEmpty(const Level& named, const Stock& stock) {
  return std::ranges::all_of(stock, [&](const auto& entry) {
    const auto& [level, quantities] = entry;
    return (level.sku != named.sku && level.warehouse != named.warehouse) ||
           quantities == Quantities{.sold = quantities.sold};
  });
}

}  // namespace

// With several units too: the workload's writes that depend on a level's total go through MySQL,
// and so follow in the log all that they saw.
void CheckEffects(const Ledger& ledger, Verdict& verdict) {
  Stock stock;
  std::set<std::string> closed;
  for (const Effect& effect : ledger.effects) {
    const Request* request = effect.request;
    if (effect.corrections !=
        (request != nullptr ? CorrectionsDue(effect, stock) : Corrections{})) {
      verdict.Broke(Promise::kBooks, "the wrong goods were written off or found by ", effect);
    }
    for (const auto& [level, delta] : effect.delta) stock[level] += delta;
    if (request == nullptr) continue;
    if (!ChangesItsPlaces(effect, ledger)) {
      verdict.Broke(Promise::kBooks, "the wrong level changed: ", effect);
    }
    if (request->lines.empty()) continue;
    const Level& named = request->lines[0].level;
    if (request->kind == Kind::kCloseWarehouse) closed.insert(named.warehouse);
    if (request->kind == Kind::kDeleteWarehouse) closed.erase(named.warehouse);
    if (request->kind == Kind::kReceive && closed.contains(named.warehouse)) {
      verdict.Broke(Promise::kNoLostWrite, "a closed warehouse took ", effect);
    }
    if ((request->kind == Kind::kDeleteSku || request->kind == Kind::kDeleteWarehouse) &&
        !IsEmpty(named, stock)) {
      verdict.Broke(Promise::kBooks, "stock was left after ", effect);
    }
  }
}

}  // namespace inventoryd::test::faults
