// Nothing was oversold, and what the daemons said about stock was true while they said it.
#include <algorithm>
#include <ranges>

#include "faults/checker.h"
#include "faults/refusals.h"
#include "faults/timeline.h"

namespace inventoryd::test::faults {
namespace {

using Bounds = Timeline::Bounds;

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

// Whether it reports what has happened to the goods, and so may take promised ones.
bool MayLeaveShortfall(const Effect& effect) {
  if (effect.request == nullptr) return false;
  const Kind kind = effect.request->kind;
  return kind == Kind::kCount || kind == Kind::kSetAside || kind == Kind::kExcess ||
         kind == Kind::kCancelPurchase;
}

// Judged twice: in the order of the log, and by the callers' clock.
void CheckNoOversell(const std::vector<Effect>& effects, const Timeline& timeline,
                     Verdict& verdict) {
  Stock stock;
  for (const Effect& effect : effects) {
    for (const auto& [level, delta] : effect.delta) {
      const Quantities after = stock[level] += delta;
      const int64_t taken = MayLeaveShortfall(effect) ? 0 : -delta.free;
      const size_t index = timeline.levels().at(level);
      const auto was_there = [&](const Bounds& bounds) {
        return bounds.High(index)[kFree] >= taken;
      };
      if ((taken > 0 && after.free < 0) || std::min({after.frozen, after.incoming, after.unshipped,
                                                     after.set_aside, after.Fit()}) < 0) {
        verdict.Broke(Promise::kNoOversell, effect, " leaves ", level, " at ", after);
      } else if (taken > 0 && !timeline.Allows(effect.earliest, effect.latest, was_there)) {
        verdict.Broke(Promise::kNoOversell, effect, " took what ", level, " did not have then");
      }
    }
  }
}

bool IsTrueStock(const Call& call, const Timeline& timeline) {
  struct Shown {
    size_t level;
    Measures measures;
    bool hides_sales;  // a lot's level that has nothing else need not be listed
  };
  std::vector<Shown> shown;
  size_t known = 0;
  for (const auto& entry : timeline.levels()) {
    const auto names_it = [&](const Line& line) { return line.level.Covers(entry.first); };
    if (std::ranges::none_of(call.request.lines, names_it)) continue;
    const auto found = call.stock.find(entry.first);
    const bool listed = found != call.stock.end();
    known += listed ? 1 : 0;
    shown.push_back({entry.second, listed ? MeasuresOf(found->second) : Measures{},
                     !listed && !entry.first.lot.empty()});
  }
  return known == call.stock.size() &&
         timeline.Allows(call.start, call.end, [&](const Bounds& bounds) {
           for (const auto& [level, measures, hides_sales] : shown) {
             const Measures low = bounds.Low(level);
             const Measures high = bounds.High(level);
             for (const size_t m : std::views::iota(size_t{0}, measures.size())) {
               if (hides_sales && (m == kSold || m == kOwned)) continue;
               if (measures[m] < low[m] || measures[m] > high[m]) return false;
             }
           }
           return true;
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
      !FigureFits(count, write.earliest, write.acknowledged, timeline, was_before)) {
    verdict.Broke(Promise::kTrueAnswers, "a count replaced a figure that was not there: ", call);
  }
  const auto effect = std::ranges::find(ledger.effects, count.reference, &Effect::reference);
  const Quantities logged = effect == ledger.effects.end() ? Quantities{} : Total(effect->moved);
  if (logged != Quantities{.free = count.lines.at(0).quantity - before}) {
    verdict.Broke(Promise::kNoLostWrite, "the log has ", logged, " for ", call);
  }
}

}  // namespace

void CheckStock(const History& history, const Ledger& ledger, Verdict& verdict) {
  const Timeline timeline(ledger.effects, history.single_unit);
  CheckOrder(ledger.effects, history.single_unit, verdict);
  CheckNoOversell(ledger.effects, timeline, verdict);
  std::map<WriteKey, Time> complete;
  for (const Effect& effect : ledger.effects) {
    if (effect.request == nullptr) continue;
    complete[KeyOf(*effect.request)] = effect.latest;
    if (!TookWhatItCould(effect, timeline))
      verdict.Broke(Promise::kTrueAnswers, "took other than as many as there were: ", effect);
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
      } else if (!IsTrueRefusal(call, ledger, timeline)) {
        verdict.Broke(Promise::kTrueAnswers, "false refusal: ", call);
      }
    }
  }
}

}  // namespace inventoryd::test::faults
