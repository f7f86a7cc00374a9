// Each reservation went through one series of states, and every answer about it showed a state that
// it had during the call. A reservation lives in one unit, so this is exact with any number of
// them.
#include <algorithm>

#include "faults/checker.h"

namespace inventoryd::test::faults {
namespace {

class Life {
 public:
  void Append(const Effect& effect) {
    State next{states_.back().held, &effect, states_.back().expired || effect.request == nullptr};
    for (const auto& [level, delta] : effect.delta) {
      Add(next.held, level, {.frozen = delta.frozen, .sold = delta.sold});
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
    CheckEffects(verdict);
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
  };

  const std::string& id() const { return calls_.front()->request.reference; }

  static bool CausedBy(const State& state, const Request& request) {
    return state.cause != nullptr && state.cause->request != nullptr &&
           KeyOf(*state.cause->request) == KeyOf(request);
  }

  void CheckEffects(Verdict& verdict) const {
    for (size_t i = 1; i < states_.size(); ++i) {
      const Effect& effect = *states_[i].cause;
      const Stock& held = states_[i].held;
      if (std::ranges::any_of(held, [](const auto& entry) { return entry.second.frozen < 0; })) {
        verdict.Broke(Promise::kOnce, effect, " took more than was held");
      }
      const bool takes_all = effect.request == nullptr || effect.request->lines.empty();
      if (takes_all && Total(held).frozen > 0) {
        verdict.Broke(Promise::kNoLostWrite, effect, " left ", held);
      }
      if (effect.earliest > closed_) {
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
    if (std::ranges::none_of(StatesDuring(call), matches) ||
        std::ranges::any_of(calls_, contradicts)) {
      verdict.Broke(Promise::kTrueAnswers, "the reservation was never so during ", call);
    }
    const bool ends = request.IsStep() && request.lines.empty();
    if (((ends || call.start > closed_) && shown.frozen != 0) ||
        (request.kind == Kind::kConfirm && shown.sold == 0) ||
        (request.IsFreeze() && call.stock.empty())) {
      verdict.Broke(Promise::kNoLostWrite, "acknowledged, but not so: ", call);
    }
  }

  bool Justifies(const State& state, const Call& call) const {
    const Request& request = call.request;
    const Quantities total = Total(state.held);
    if (call.reason == "UNKNOWN_RESERVATION") {
      return state.cause == nullptr && call.start <= closed_ && !request.IsFreeze();
    }
    if (call.reason == "EXPIRED") return state.expired && request.kind != Kind::kGetReservation;
    if (call.reason == "ALREADY_RELEASED") {
      return state.held.empty() && release_sent_ <= call.end &&
             (request.IsFreeze() || request.IsStep());
    }
    if (call.reason == "ALREADY_CONFIRMED") {
      return total.frozen == 0 && total.sold > 0 && request.kind == Kind::kRelease;
    }
    if (call.reason == "EXCEEDS_RESERVATION" && request.IsStep()) {
      const bool repeat = std::any_of(states_.data(), &state + 1, [&](const State& earlier) {
        return CausedBy(earlier, request);
      });
      return !repeat && std::ranges::any_of(request.lines, [&](const Line& line) {
        int64_t held = 0;
        for (const auto& [level, quantities] : state.held) {
          if (level.sku == line.level.sku) held += quantities.frozen;
        }
        return held < line.quantity;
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
