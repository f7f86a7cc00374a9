// Nothing was oversold, and what the daemons said about stock was true while they said it.
#include <algorithm>

#include "faults/checker.h"
#include "faults/timeline.h"

namespace inventoryd::test::faults {
namespace {

using Bounds = Timeline::Bounds;

bool Covers(const Level& named, const Level& level) {
  return named.sku == level.sku &&
         (named.warehouse.empty() || named.warehouse == level.warehouse) &&
         (named.lot.empty() || named.lot == level.lot);
}

void CheckOrder(const std::vector<Effect>& effects, bool ordered, Verdict& verdict) {
  const Effect* last_begun = nullptr;
  for (const Effect& effect : effects) {
    if (effect.earliest > effect.latest) {
      verdict.Broke(Promise::kNoLostWrite, "too early: ", effect);
      continue;
    }
    if (last_begun == nullptr || effect.earliest > last_begun->earliest) last_begun = &effect;
    if (ordered && last_begun->earliest > effect.latest) {
      verdict.Broke(Promise::kNoLostWrite, "the log puts ", effect, " after ", *last_begun);
    }
  }
}

// Judged twice: in the order of the log, and by the callers' clock.
void CheckNoOversell(const std::vector<Effect>& effects, const Timeline& timeline,
                     Verdict& verdict) {
  Stock stock;
  for (const Effect& effect : effects) {
    const bool is_count = effect.request != nullptr && effect.request->kind == Kind::kCount;
    for (const auto& [level, delta] : effect.delta) {
      const Quantities after = stock[level] += delta;
      const int64_t taken = is_count ? 0 : -delta.free;
      const size_t index = timeline.levels().at(level);
      const auto was_there = [&](const Bounds& bounds) {
        return bounds.High(index)[kFree] >= taken;
      };
      if ((taken > 0 && after.free < 0) || after.frozen < 0 || after.incoming < 0) {
        verdict.Broke(Promise::kNoOversell, effect, " leaves ", level, " at ", after);
      } else if (taken > 0 && !timeline.Allows(effect.earliest, effect.latest, was_there)) {
        verdict.Broke(Promise::kNoOversell, effect, " took what ", level, " did not have then");
      }
    }
  }
}

// A line that names its warehouse or lot must be served from there.
void CheckPlaces(const Effect& effect, Verdict& verdict) {
  const Request* request = effect.request;
  if (request == nullptr) return;
  if (!request->IsFreeze() && request->kind != Kind::kReceive && request->kind != Kind::kCount &&
      request->kind != Kind::kApprove) {
    return;
  }
  for (const auto& entry : effect.delta) {
    const auto names_it = [&](const Line& line) { return Covers(line.level, entry.first); };
    if (std::ranges::none_of(request->lines, names_it)) {
      verdict.Broke(Promise::kBooks, "the wrong level changed: ", effect);
    }
  }
}

bool IsTrueStock(const Call& call, const Timeline& timeline) {
  std::vector<std::pair<size_t, Measures>> shown;
  size_t known = 0;
  for (const auto& entry : timeline.levels()) {
    const auto names_it = [&](const Line& line) { return Covers(line.level, entry.first); };
    if (std::ranges::none_of(call.request.lines, names_it)) continue;
    const auto found = call.stock.find(entry.first);
    const bool listed = found != call.stock.end();
    known += listed ? 1 : 0;
    shown.emplace_back(entry.second, listed ? MeasuresOf(found->second) : Measures{});
  }
  return known == call.stock.size() &&
         timeline.Allows(call.start, call.end, [&](const Bounds& bounds) {
           for (const auto& [level, measures] : shown) {
             const Measures low = bounds.Low(level);
             const Measures high = bounds.High(level);
             for (size_t m = 0; m < measures.size(); ++m) {
               if (measures[m] < low[m] || measures[m] > high[m]) return false;
             }
           }
           return true;
         });
}

// The workload names each SKU in one way within a request, so its lines do not compete.
bool IsTrueShortage(const Call& call, const Timeline& timeline) {
  std::map<Level, int64_t> wanted;
  for (const Line& line : call.request.lines) wanted[line.level] += line.quantity;
  return std::ranges::any_of(wanted, [&](const auto& demand) {
    std::vector<size_t> sources;
    const std::map<Level, size_t>& levels = timeline.levels();
    for (auto it = levels.lower_bound({demand.first.sku});
         it != levels.end() && it->first.sku == demand.first.sku; ++it) {
      if (Covers(demand.first, it->first)) sources.push_back(it->second);
    }
    return timeline.Allows(call.start, call.end, [&](const Bounds& bounds) {
      int64_t available = 0;
      for (const size_t index : sources)
        available += std::max<int64_t>(bounds.Low(index)[kFree], 0);
      return available < demand.second;
    });
  });
}

// Whether `fits` accepts the least and most that the counted level can have had unsold.
bool UnsoldFits(const Request& count, Time start, Time end, const Timeline& timeline,
                const std::function<bool(int64_t, int64_t)>& fits) {
  const auto level = timeline.levels().find(count.lines.at(0).level);
  if (level == timeline.levels().end()) return fits(0, 0);
  return timeline.Allows(start, end, [&](const Bounds& bounds) {
    return fits(bounds.Low(level->second)[kUnsold], bounds.High(level->second)[kUnsold]);
  });
}

void CheckCount(const Call& call, const Ledger& ledger, const Timeline& timeline,
                Verdict& verdict) {
  const Request& count = call.request;
  const Write& write = ledger.writes.at(KeyOf(count));
  const int64_t before = call.counted_before;
  const auto was_before = [&](int64_t low, int64_t high) {
    return low <= before && before <= high;
  };
  if (count.expected.value_or(before) != before ||
      !UnsoldFits(count, write.earliest, write.acknowledged, timeline, was_before)) {
    verdict.Broke(Promise::kTrueAnswers, "a count replaced a figure that was not there: ", call);
  }
  const auto effect = std::ranges::find(ledger.effects, count.reference, &Effect::reference);
  const Quantities logged = effect == ledger.effects.end() ? Quantities{} : Total(effect->delta);
  if (logged != Quantities{.free = count.lines.at(0).quantity - before}) {
    verdict.Broke(Promise::kNoLostWrite, "the log has ", logged, " for ", call);
  }
}

bool IsTrueRefusal(const Call& call, const Timeline& timeline) {
  const Request& request = call.request;
  if (call.reason == "INSUFFICIENT_STOCK") {
    return (request.IsFreeze() || request.kind == Kind::kApprove) && IsTrueShortage(call, timeline);
  }
  if (call.reason == "STALE_COUNT") {
    return request.expected &&
           UnsoldFits(request, call.start, call.end, timeline, [&](int64_t low, int64_t high) {
             return low != request.expected || high != request.expected;
           });
  }
  return false;  // the workload gives no other cause
}

}  // namespace

void CheckStock(const History& history, const Ledger& ledger, Verdict& verdict) {
  const Timeline timeline(ledger.effects, history.single_unit);
  CheckOrder(ledger.effects, history.single_unit, verdict);
  CheckNoOversell(ledger.effects, timeline, verdict);
  std::map<WriteKey, Time> complete;
  for (const Effect& effect : ledger.effects) {
    CheckPlaces(effect, verdict);
    if (effect.request != nullptr) complete[KeyOf(*effect.request)] = effect.latest;
  }

  for (const Call& call : history.calls) {
    const Request& request = call.request;
    if (call.outcome == Outcome::kDone) {
      if (request.kind == Kind::kCount) CheckCount(call, ledger, timeline, verdict);
      if (request.kind == Kind::kGetStock && !IsTrueStock(call, timeline)) {
        verdict.Broke(Promise::kTrueAnswers, "the stock was never so during ", call);
      }
    } else if (call.outcome == Outcome::kRefused &&
               (!request.IsAboutReservation() || call.reason == "INSUFFICIENT_STOCK")) {
      const auto done = complete.find(KeyOf(request));
      if (done != complete.end() && done->second < call.start) {
        verdict.Broke(Promise::kOnce, "a repeat was judged anew: ", call);
      } else if (!IsTrueRefusal(call, timeline)) {
        verdict.Broke(Promise::kTrueAnswers, "false refusal: ", call);
      }
    }
  }
}

}  // namespace inventoryd::test::faults
