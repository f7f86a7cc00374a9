#include "faults/effects.h"

#include <algorithm>
#include <deque>
#include <ostream>
#include <set>

namespace inventoryd::test::faults {
namespace {

// How far a daemon's estimate of MySQL's clock may be off.
constexpr Time kClockError = std::chrono::milliseconds(250);

// A kind of flow, with what it does to a SKU's total for each item.
struct Movement {
  std::string flow_kind;
  Quantities per_item;
};

constexpr Quantities kHold = {.free = -1, .frozen = 1};
constexpr Quantities kGiveBack = {.free = 1, .frozen = -1};
constexpr Quantities kSale = {.frozen = -1, .sold = 1};
constexpr Quantities kArrival = {.free = 1, .incoming = -1};

std::vector<Movement> MovementsOf(Kind kind) {
  switch (kind) {
    case Kind::kFreeze:
      return {{"freeze", kHold}};
    case Kind::kSell:
      return {{"freeze", kHold}, {"confirm", kSale}};
    case Kind::kConfirm:
      return {{"confirm", kSale}};
    case Kind::kRelease:
      return {{"release", kGiveBack}};
    case Kind::kReceive:
      return {{"receive", {.free = 1}}};
    case Kind::kCount:
      return {{"count", {.free = 1}}};
    case Kind::kApprove:
      return {{"transfer_approve", kHold}};
    case Kind::kShip:
      return {{"transfer_ship", {.frozen = -1, .incoming = 1}}};
    case Kind::kArrive:
      return {{"transfer_receive", kArrival}};
    case Kind::kWriteOff:
      return {{"transfer_write_off", {.incoming = -1}}};
    case Kind::kReturnToSource:
      return {{"transfer_return", kArrival}};
    case Kind::kCancel:
      return {{"transfer_cancel", kGiveBack}};
    default:
      return {};
  }
}

Quantities Times(const Quantities& each, int64_t items) {
  return {each.free * items, each.frozen * items, each.sold * items, each.incoming * items};
}

// Whether the request says how much it moves. The others move whatever they find.
bool HasFixedSize(const Request& request) {
  return !request.lines.empty() && request.kind != Kind::kCount;
}

void Record(std::map<WriteKey, Write>& writes, const Call& call) {
  Write& write = writes[KeyOf(call.request)];
  write.request = &call.request;
  write.calls.push_back(&call);
  // An attempt with an unknown outcome may land at any later time, even after a refused one.
  // A daemon that loses a store's reply repeats the write itself, and a repeated Freeze is refused
  // if its hold has ended meanwhile.
  const bool ended = call.request.kind == Kind::kFreeze &&
                     (call.reason == "ALREADY_RELEASED" || call.reason == "EXPIRED");
  if (call.outcome != Outcome::kRefused || ended)
    write.earliest = std::min(write.earliest, call.start);
  if (call.outcome == Outcome::kDone) write.acknowledged = std::min(write.acknowledged, call.end);
}

// An answer without `replayed` says that this very attempt made the change.
void CheckFirstAnswer(Write& write, Verdict& verdict) {
  const Call* first = nullptr;
  for (const Call* call : write.calls) {
    if (call->outcome != Outcome::kDone || call->replayed) continue;
    if (first != nullptr || call->start > write.acknowledged) {
      verdict.Broke(Promise::kOnce, "a repeat was taken for new: ", *call);
      return;
    }
    first = call;
  }
  if (first != nullptr) write.earliest = first->start;
}

class Matcher {
 public:
  Matcher(const History& history, Verdict& verdict) : flows_(history.flows), verdict_(verdict) {
    for (size_t i = 0; i < flows_.size(); ++i) {
      if (flows_[i].delta == Quantities{}) continue;
      unmatched_[{flows_[i].reference, flows_[i].kind}].push_back(i);
    }
    for (const Sighting& sighting : history.sightings) {
      seen_.emplace(sighting.flow.id, sighting.time);
    }
  }

  void Match(const Write& write) {
    const Request& request = *write.request;
    Effect effect{&request,      request.reference, {},
                  flows_.size(), write.earliest,    write.acknowledged};
    for (const Movement& movement : MovementsOf(request.kind)) {
      Stock wanted;
      if (HasFixedSize(request)) {
        for (const Line& line : request.lines) {
          Add(wanted, {line.level.sku}, Times(movement.per_item, line.quantity));
        }
      }
      const Stock moved = Take(movement, wanted, effect);
      const bool happened = write.acknowledged != kNever || !effect.delta.empty();
      if (HasFixedSize(request) && happened && moved != wanted) {
        verdict_.Broke(Promise::kNoLostWrite, request, " should have ", movement.flow_kind,
                       " flows of ", wanted, " and has ", moved);
      }
    }
    if (effect.delta.empty()) return;
    if (request.kind == Kind::kFreeze) MatchExpiry(write);
    effects_.push_back(std::move(effect));
  }

  std::vector<Effect> Finish() && {
    for (const auto& [key, positions] : unmatched_) {
      for (const size_t position : positions) {
        verdict_.Broke(Promise::kOnce, "no call accounts for ", flows_[position]);
      }
    }
    std::ranges::sort(effects_, {}, &Effect::position);
    return std::move(effects_);
  }

 private:
  void MatchExpiry(const Write& freeze) {
    Effect effect{nullptr,
                  freeze.request->reference,
                  {},
                  flows_.size(),
                  freeze.earliest + freeze.request->ttl - kClockError};
    Take({"expire", kGiveBack}, {}, effect);
    if (!effect.delta.empty()) effects_.push_back(std::move(effect));
  }

  // Moves the next flows of a kind into `effect`: at most one for each level, and no more once they
  // add up to `wanted`. Returns their sum for each SKU.
  Stock Take(const Movement& movement, const Stock& wanted, Effect& effect) {
    std::deque<size_t>& positions = unmatched_[{effect.reference, movement.flow_kind}];
    std::set<Level> levels;
    Stock moved;
    while (!positions.empty() && (wanted.empty() || moved != wanted) &&
           levels.insert(flows_[positions.front()].level).second) {
      const Flow& flow = flows_[positions.front()];
      Add(moved, {flow.level.sku}, flow.delta);
      Add(effect.delta, flow.level, flow.delta);
      effect.position = std::min(effect.position, positions.front());
      if (const auto seen = seen_.find(flow.id); seen != seen_.end()) {
        effect.latest = std::min(effect.latest, seen->second);
      }
      positions.pop_front();
    }
    for (const auto& [sku, sum] : moved) {
      const int64_t items = std::max({sum.free, sum.frozen, sum.sold, sum.incoming});
      if (wanted.empty() && movement.flow_kind != "count" &&
          sum != Times(movement.per_item, items)) {
        verdict_.Broke(Promise::kBooks, "the ", movement.flow_kind, " flows of ", effect.reference,
                       " do not balance: ", moved);
      }
    }
    return moved;
  }

  const std::vector<Flow>& flows_;
  Verdict& verdict_;
  std::map<std::pair<std::string, std::string>, std::deque<size_t>> unmatched_;  // reference, kind
  std::map<std::string, Time> seen_;
  std::vector<Effect> effects_;
};

// A step of a fixed size that was refused stays refused, whatever its lost attempts still do,
// because what is held only shrinks.
bool MayHaveHappened(const Write& write) {
  if (write.acknowledged != kNever) return true;
  const auto refused = [](const Call* call) { return call->outcome == Outcome::kRefused; };
  if (write.request->IsStep() && std::ranges::any_of(write.calls, refused) &&
      HasFixedSize(*write.request)) {
    return false;
  }
  return write.earliest != kNever;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Effect& effect) {
  if (effect.request != nullptr) {
    out << *effect.request;
  } else {
    out << "the expiry of " << effect.reference;
  }
  return out << ' ' << effect.delta << " within " << Seconds(effect.earliest) << ".."
             << Seconds(effect.latest);
}

Ledger MatchFlows(const History& history, Verdict& verdict) {
  Ledger ledger;
  for (const Call& call : history.calls) {
    if (!call.request.IsRead()) Record(ledger.writes, call);
  }
  std::vector<const Write*> candidates;
  for (auto& [key, write] : ledger.writes) {
    CheckFirstAnswer(write, verdict);
    if (MayHaveHappened(write)) candidates.push_back(&write);
  }
  // A step that takes all that is left is the last of its kind.
  std::ranges::sort(candidates, {}, [](const Write* write) {
    return std::tuple(!write->request->IsFreeze(), !HasFixedSize(*write->request), write->earliest);
  });
  Matcher matcher(history, verdict);
  for (const Write* write : candidates) matcher.Match(*write);
  ledger.effects = std::move(matcher).Finish();
  return ledger;
}

}  // namespace inventoryd::test::faults
