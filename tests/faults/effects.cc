#include "faults/effects.h"

#include <algorithm>
#include <deque>
#include <ostream>
#include <set>

namespace inventoryd::test::faults {
namespace {

// A kind of flow, with what it does to a SKU's total for each item.
struct Movement {
  std::string flow_kind;
  Quantities per_item;
};

constexpr Quantities kHold = {.free = -1, .frozen = 1};
constexpr Quantities kGiveBack = {.free = 1, .frozen = -1};
constexpr Quantities kSale = {.frozen = -1, .sold = 1, .unshipped = 1};
constexpr Quantities kDeparture = {.frozen = -1, .incoming = 1};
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
    case Kind::kShip:
      return {{"ship", {.unshipped = -1}}};
    case Kind::kCancel:
      return {{"cancel", {.free = 1, .sold = -1, .unshipped = -1}}};
    case Kind::kReallocate:
      return {{"reallocate", {}}};
    case Kind::kReturn:
      return {{"return", {.sold = -1, .set_aside = 1}}};
    case Kind::kAdjust:
      return {{"adjust", {.free = 1}}};
    case Kind::kAdjustSetAside:
      return {{"adjust", {.set_aside = 1}}};
    case Kind::kSetAside:
      return {{"set_aside", {.free = -1, .set_aside = 1}}};
    case Kind::kPutBack:
      return {{"put_back", {.free = 1, .set_aside = -1}}};
    case Kind::kReceive:
      return {{"receive", {.free = 1}}};
    case Kind::kPurchase:
      return {{"purchase", {.free = 1}}};
    case Kind::kCancelPurchase:
      return {{"transfer_cancel", {.free = -1}}};
    case Kind::kCount:
      return {{"count", {.free = 1}}};
    case Kind::kApprove:
      return {{"transfer_approve", kHold}};
    case Kind::kDispatch:
    case Kind::kDispatchPart:
      return {{"transfer_ship", kDeparture}};
    case Kind::kTurnUp:
    case Kind::kExcess:
      return {{"transfer_receive", {.free = 1}}};
    case Kind::kArrive:
      return {{"transfer_receive", kArrival}};
    case Kind::kWriteOff:
      return {{"transfer_write_off", {.incoming = -1}}};
    case Kind::kReturnToSource:
      return {{"transfer_return", kArrival}};
    case Kind::kCancelTransfer:
      return {{"transfer_cancel", kGiveBack}};
    default:
      return {};
  }
}

// The kind of the one flow that a write leaves although it moves nothing; or else empty.
std::string MarkOf(Kind kind) {
  switch (kind) {
    case Kind::kCreateTransfer:
      return "transfer_create";
    case Kind::kComplete:
      return "transfer_complete";
    case Kind::kDefineKit:
      return "kit";
    case Kind::kUpdateLot:
      return "lot";
    case Kind::kCloseWarehouse:
      return "warehouse";
    case Kind::kDeleteWarehouse:
    case Kind::kDeleteSku:
      return "delete";
    default:
      return "";
  }
}

bool IsMark(const Flow& flow) {
  static const std::set<std::string> kMarks = {
      "transfer_create", "transfer_complete", "lot", "warehouse", "delete", "kit"};
  return kMarks.contains(flow.kind);
}

// What is found or put back comes before the flow that needs it, unless a return only just brought
// it.
bool PrecedesItsCause(const Flow& flow) { return flow.kind == "put_back" || flow.kind == "found"; }

// Whether the request says how much it moves. The others move whatever they find.
bool HasFixedSize(const Request& request) {
  return !request.lines.empty() && request.kind != Kind::kCount && !request.lines[0].least;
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
    std::map<std::pair<std::string, Level>, size_t> last_moves;  // by reference
    for (size_t i = 0; i < flows_.size(); ++i) {
      const Flow& flow = flows_[i];
      if (flow.delta == Quantities{} && !IsMark(flow)) continue;
      const auto earlier = last_moves.find({flow.reference, flow.level});
      const std::optional<size_t> later = PrecedesItsCause(flow) ? LaterCause(i) : std::nullopt;
      if (later) {
        corrections_[*later].push_back(i);
      } else if ((PrecedesItsCause(flow) || flow.kind == "write_off") &&
                 earlier != last_moves.end()) {
        corrections_[earlier->second].push_back(i);
      } else {
        unmatched_[{flow.reference, flow.kind}].push_back(i);
        last_moves[{flow.reference, flow.level}] = i;
      }
    }
    for (const Sighting& sighting : history.sightings) {
      seen_.emplace(sighting.flow.id, sighting.time);
    }
  }

  void Match(const Write& write) {
    const Request& request = *write.request;
    Effect effect{&request,      request.reference, {},
                  flows_.size(), write.earliest,    write.acknowledged};
    if (const std::string mark = MarkOf(request.kind); !mark.empty())
      MatchMark(write, mark, effect);
    for (const Movement& movement : MovementsOf(request.kind)) {
      Stock wanted;
      if (HasFixedSize(request)) {
        for (const Line& line : request.lines) {
          Add(wanted, {line.level.sku}, movement.per_item * line.quantity);
        }
        Add(wanted, {request.lines[0].level.sku}, kGiveBack * request.unsent);
      }
      const Stock moved = Take(movement, wanted, effect);
      const bool happened = write.acknowledged != kNever || !effect.delta.empty();
      // A Reallocate's flows add up to nothing, and CheckEffects judges their size.
      const bool in_full = wanted.empty() ? !effect.moved.empty() : moved == wanted;
      if (!request.lines.empty() && request.kind != Kind::kCount && happened && !in_full) {
        verdict_.Broke(Promise::kNoLostWrite, request, " should have ", movement.flow_kind,
                       " flows of ", wanted, " and has ", moved);
      }
    }
    if (effect.position == flows_.size()) return;
    if (request.kind == Kind::kFreeze) MatchExpiry(write);
    if (request.kind == Kind::kExcess) {
      // CheckEffects judges whether it had to be taken from the source.
      std::deque<size_t>& departures = unmatched_[{request.reference, "transfer_ship"}];
      if (!departures.empty()) TakeFirst(departures, effect);
    }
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
  std::optional<size_t> LaterCause(size_t correction) const {
    const Flow& own = flows_[correction];
    for (size_t i = correction + 1; i < flows_.size() && flows_[i].reference == own.reference;
         ++i) {
      if (flows_[i].level == own.level && !PrecedesItsCause(flows_[i])) return i;
    }
    return std::nullopt;
  }

  void MatchMark(const Write& write, const std::string& mark, Effect& effect) {
    std::deque<size_t>& positions = unmatched_[{effect.reference, mark}];
    if (!positions.empty()) {
      TakeFirst(positions, effect);
    } else if (write.acknowledged != kNever) {
      verdict_.Broke(Promise::kNoLostWrite, *write.request, " has no ", mark, " flow");
    }
  }

  void MatchExpiry(const Write& freeze) {
    Effect effect{nullptr,
                  freeze.request->reference,
                  {},
                  flows_.size(),
                  freeze.earliest + freeze.request->ttl - kClockError};
    Take({"expire", kGiveBack}, {}, effect);
    if (!effect.delta.empty()) effects_.push_back(std::move(effect));
  }

  // Moves a flow, and the corrections that it caused on its level, into `effect`.
  const Flow& TakeFirst(std::deque<size_t>& positions, Effect& effect) {
    const size_t position = positions.front();
    positions.pop_front();
    const Flow& flow = flows_[position];
    Add(effect.moved, flow.level, flow.delta);
    Add(effect.delta, flow.level, flow.delta);
    for (const size_t later : corrections_[position]) {
      Add(effect.corrections[flows_[later].kind], flow.level, flows_[later].delta);
      Add(effect.delta, flow.level, flows_[later].delta);
    }
    effect.position = std::min(effect.position, position);
    if (const auto seen = seen_.find(flow.id); seen != seen_.end()) {
      effect.latest = std::min(effect.latest, seen->second);
    }
    return flow;
  }

  // Moves the next flows of a kind into `effect`: at most one for each level, and no more once they
  // add up to `wanted`. Returns their sum for each SKU.
  Stock Take(const Movement& movement, const Stock& wanted, Effect& effect) {
    std::deque<size_t>& positions = unmatched_[{effect.reference, movement.flow_kind}];
    std::map<Level, int> seen;
    // A pre-order has a second one for what waits.
    const auto is_new = [&](const Level& it) {
      return ++seen[it] <= (it.sku == kPreOrderedSku ? 2 : 1);
    };
    Stock moved;
    while (!positions.empty() && (wanted.empty() || moved != wanted) &&
           is_new(flows_[positions.front()].level)) {
      const Flow& flow = TakeFirst(positions, effect);
      Quantities delta = flow.delta;
      // How much of a return had not been shipped is for CheckReservations to judge.
      if (flow.kind == "return") delta.unshipped = 0;
      Add(moved, {flow.level.sku}, delta);
    }
    for (const auto& [sku, sum] : moved) {
      const int64_t items =
          std::max({sum.free, sum.frozen, sum.sold, sum.incoming, -sum.unshipped});
      if (wanted.empty() && movement.flow_kind != "count" && sum != movement.per_item * items) {
        verdict_.Broke(Promise::kBooks, "the ", movement.flow_kind, " flows of ", effect.reference,
                       " do not balance: ", moved);
      }
    }
    return moved;
  }

  const std::vector<Flow>& flows_;
  Verdict& verdict_;
  std::map<std::pair<std::string, std::string>, std::deque<size_t>> unmatched_;  // reference, kind
  std::map<size_t, std::vector<size_t>> corrections_;                            // by their cause
  std::map<std::string, Time> seen_;
  std::vector<Effect> effects_;
};

// A step of a fixed size that was refused stays refused, whatever its lost attempts still do,
// because what is held only shrinks. So does what is unshipped, once the hold has ended.
bool MayHaveHappened(const Write& write) {
  if (write.acknowledged != kNever) return true;
  const auto refused = [](const Call* call) { return call->outcome == Outcome::kRefused; };
  const Request& request = *write.request;
  if ((request.IsStep() || request.IsStepOfSold()) && std::ranges::any_of(write.calls, refused) &&
      HasFixedSize(request)) {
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
