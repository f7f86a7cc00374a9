// Each reservation went through one series of states, and every answer about it showed a state that
// it had during the call. A reservation lives in one unit, so this is exact with any number of
// them.
#include <algorithm>
#include <set>

#include "faults/checker.h"

namespace inventoryd::test::faults {
namespace {

class Life {
 public:
  void Append(const Effect& effect) {
    State next = states_.back();
    next.cause = &effect;
    next.expired |= effect.request == nullptr;
    if (effect.request != nullptr) next.taken.insert(effect.request->kind);
    for (const auto& [level, delta] : effect.delta) {
      Add(next.held, level,
          {.frozen = delta.frozen, .sold = delta.sold, .unshipped = delta.unshipped});
    }
    states_.push_back(std::move(next));
  }

  void Append(const Call& call) {
    const Request& request = call.request;
    calls_.push_back(&call);
    if (request.kind == Kind::kRelease && call.outcome != Outcome::kRefused) {
      release_sent_ = std::min(release_sent_, call.start);
    }
    if (call.outcome == Outcome::kDone && request.IsStep() && request.lines.empty()) {
      closed_ = std::min(closed_, call.end);
    }
  }

  void Check(const Stock& listed, Verdict& verdict) const {
    CheckStates(verdict);
    if (listed != states_.back().held) {
      verdict.Broke(Promise::kBooks, id(), " is listed with ", listed, " and its flows make ",
                    states_.back().held);
    }
    for (const Call* call : calls_) {
      if (call->outcome == Outcome::kDone) CheckAnswer(*call, verdict);
      if (call->outcome == Outcome::kRefused && call->reason != "INSUFFICIENT_STOCK" &&
          std::ranges::none_of(StatesDuring(*call),
                               [&](const State* state) { return Justifies(*state, *call); })) {
        verdict.Broke(Promise::kTrueAnswers, "false refusal: ", *call);
      }
    }
  }

 private:
  struct State {
    Stock held;
    const Effect* cause = nullptr;  // null before the Freeze
    bool expired = false;
    std::set<Kind> taken;  // the kinds of step that have had an effect

    bool EverSold() const { return taken.contains(Kind::kConfirm) || taken.contains(Kind::kSell); }
    bool Gone() const { return held.empty() && !EverSold(); }
  };

  const std::string& id() const { return calls_.front()->request.reference; }

  static bool CausedBy(const State& state, const Request& request) {
    return state.cause != nullptr && state.cause->request != nullptr &&
           KeyOf(*state.cause->request) == KeyOf(request);
  }

  // What a step of this kind can take of one allocation. The workload returns goods once an order.
  static int64_t Reach(Kind kind, const Quantities& held) {
    switch (kind) {
      case Kind::kShip:
      case Kind::kCancel:
        return held.unshipped;
      case Kind::kReallocate:
        return held.frozen + held.unshipped;
      case Kind::kReturn:
        return held.sold > held.unshipped ? held.sold - held.unshipped : held.unshipped;
      default:
        return held.frozen;
    }
  }

  static int64_t Reach(Kind kind, const Stock& held, const Level& named) {
    int64_t items = 0;
    for (const auto& [level, quantities] : held) {
      if (named.Covers(level)) items += Reach(kind, quantities);
    }
    return items;
  }

  // Unshipped goods come back only from an allocation that has shipped nothing, and last.
  static bool ReturnsShippedFirst(const Effect& effect, const Stock& before, const Stock& after) {
    return std::ranges::all_of(effect.moved, [&](const auto& entry) {
      const auto& [level, delta] = entry;
      if (delta.unshipped == 0) return true;
      const auto shipped = [&sku = level.sku](const auto& part) {
        return part.first.sku == sku && part.second.sold > part.second.unshipped;
      };
      const auto had = before.find(level);
      return delta.unshipped == delta.sold && had != before.end() && !shipped(*had) &&
             std::ranges::none_of(after, shipped);
    });
  }

  void CheckStates(Verdict& verdict) const {
    for (size_t i = 1; i < states_.size(); ++i) {
      const Effect& effect = *states_[i].cause;
      const Stock& held = states_[i].held;
      // An expiry does what a Release of everything does.
      const Kind kind = effect.request != nullptr ? effect.request->kind : Kind::kRelease;
      if (std::ranges::any_of(held, [](const auto& entry) {
            const Quantities& part = entry.second;
            return part.frozen < 0 || part.unshipped < 0 || part.sold < part.unshipped;
          })) {
        verdict.Broke(Promise::kOnce, effect, " took more than was held");
      }
      const bool takes_all = effect.request == nullptr || effect.request->lines.empty();
      if (takes_all && Reach(kind, Total(held)) > 0) {
        verdict.Broke(Promise::kNoLostWrite, effect, " left ", held);
      }
      if (kind == Kind::kReturn && !ReturnsShippedFirst(effect, states_[i - 1].held, held)) {
        verdict.Broke(Promise::kBooks, effect, " took the wrong goods of ", states_[i - 1].held);
      }
      const auto of_hold = [](const auto& entry) { return entry.second.frozen != 0; };
      if (effect.earliest > closed_ && std::ranges::any_of(effect.delta, of_hold)) {
        verdict.Broke(Promise::kNoLostWrite, effect, " follows the end at ", Seconds(closed_));
      }
    }
    if (closed_ != kNever && Total(states_.back().held).frozen > 0) {
      verdict.Broke(Promise::kNoLostWrite, id(), " was ended at ", Seconds(closed_),
                    " and still has ", states_.back().held);
    }
  }

  std::vector<const State*> StatesDuring(const Call& call) const {
    std::vector<const State*> possible;
    for (const State& state : states_) {
      if (state.cause != nullptr) {
        if (state.cause->earliest > call.end) break;
        const bool own = call.outcome == Outcome::kDone && CausedBy(state, call.request);
        if (own || state.cause->latest < call.start) possible.clear();
      }
      possible.push_back(&state);
    }
    return possible;
  }

  void CheckAnswer(const Call& call, Verdict& verdict) const {
    const Request& request = call.request;
    const Quantities shown = Total(call.stock);
    const auto matches = [&](const State* state) { return state->held == call.stock; };
    const auto contradicts = [&](const Call* other) {
      if (other->outcome != Outcome::kDone) return false;
      return other->version == call.version
                 ? other->stock != call.stock
                 : other->version > call.version && other->end < call.start;
    };
    const std::vector<const State*> states = StatesDuring(call);
    if (std::ranges::none_of(states, matches) || std::ranges::any_of(calls_, contradicts)) {
      verdict.Broke(Promise::kTrueAnswers, "the reservation was never so during ", call);
    }
    const auto bears_out = [&](const State* state) {
      if (request.IsFreeze()) return !state->Gone();
      if (request.kind == Kind::kConfirm) return state->EverSold();
      return !request.IsStepOfSold() || state->taken.contains(request.kind);
    };
    const bool takes_all = !request.IsRead() && request.lines.empty();
    if ((takes_all && Reach(request.kind, shown) != 0) ||
        (call.start > closed_ && shown.frozen != 0) ||
        std::ranges::none_of(
            states, [&](const State* state) { return matches(state) && bears_out(state); })) {
      verdict.Broke(Promise::kNoLostWrite, "acknowledged, but not so: ", call);
    }
  }

  bool Justifies(const State& state, const Call& call) const {
    const Request& request = call.request;
    const Quantities total = Total(state.held);
    if (call.reason == "UNKNOWN_RESERVATION") {
      return state.cause == nullptr && call.start <= closed_ && !request.IsFreeze();
    }
    if (call.reason == "EXPIRED") return state.expired && (request.IsFreeze() || request.IsStep());
    if (call.reason == "ALREADY_RELEASED") {
      return state.Gone() && release_sent_ <= call.end && (request.IsFreeze() || request.IsStep());
    }
    if (call.reason == "ALREADY_CONFIRMED") {
      return total.frozen == 0 && state.EverSold() && request.kind == Kind::kRelease;
    }
    if (call.reason == "EXCEEDS_RESERVATION" && !request.IsFreeze()) {
      if (request.lines.empty()) {
        return request.IsStepOfSold() && total.unshipped == 0 &&
               !state.taken.contains(request.kind);
      }
      const bool repeat = std::any_of(states_.data(), &state + 1, [&](const State& earlier) {
        return CausedBy(earlier, request);
      });
      return !repeat && std::ranges::any_of(request.lines, [&](const Line& line) {
        return Reach(request.kind, state.held, line.level) < line.quantity;
      });
    }
    return false;
  }

  std::vector<State> states_ = std::vector<State>(1);
  std::vector<const Call*> calls_;
  Time release_sent_ = kNever;
  Time closed_ = kNever;  // when a Confirm or Release of everything was first acknowledged
};

}  // namespace

void CheckReservations(const History& history, const Ledger& ledger, Verdict& verdict) {
  std::map<std::string, Life> lives;
  for (const Call& call : history.calls) {
    if (call.request.IsAboutReservation()) lives[call.request.reference].Append(call);
  }
  for (const Effect& effect : ledger.effects) {
    if (const auto life = lives.find(effect.reference); life != lives.end()) {
      life->second.Append(effect);
    }
  }
  for (const auto& [id, life] : lives) {
    const auto listed = history.reservations.find(id);
    life.Check(listed == history.reservations.end() ? Stock{} : listed->second, verdict);
  }
  for (const auto& [id, held] : history.reservations) {
    if (!lives.contains(id)) verdict.Broke(Promise::kBooks, "nobody asked for ", id);
  }
}

}  // namespace inventoryd::test::faults
