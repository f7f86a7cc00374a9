#include "engine/plan.h"

#include <algorithm>

namespace inventoryd {
namespace {

// These keep a script to some tens of milliseconds, and an entry within MySQL's packet.
constexpr int kMaxChangeWeight = 8'000;
constexpr size_t kMaxChangeBytes = 1'500'000;
constexpr size_t kMaxChangeCounters = 20'000;

MoveRequest* CreditOf(const Job& job) {
  const auto* move = job.done() ? nullptr : std::get_if<MoveRequest*>(&job.rest()[0]->request);
  return move != nullptr && (*move)->credit ? *move : nullptr;
}

// A bucket alone may justify a write, but never a refusal: the others may have what it lacks.
Job::Obstacle ObstacleTo(const Operation& operation, const Job& job, const Tx& tx,
                         BucketHints& hints) {
  if (tx.scope().units == 1 || operation.Is<MoveRequest*>()) return Job::Obstacle::kNone;
  if (tx.findings().needs_all_units) return Job::Obstacle::kAllUnits;
  for (const CounterUse* counter : tx.findings().short_counters) {
    if (operation.outcome.refusal != nullptr || !(job.borrowed || hints.IsEmpty(counter->key))) {
      return Job::Obstacle::kShortBucket;
    }
  }
  return Job::Obstacle::kNone;
}

void RunJobs(Round& round, Tx& tx, BucketHints& hints) {
  for (Job& job : round) {
    job.planned = job.next;
    job.obstacle = Job::Obstacle::kNone;
    for (Operation* operation : job.rest()) {
      if (tx.weight() >= kMaxChangeWeight || tx.bytes() >= kMaxChangeBytes ||
          tx.counters().size() >= kMaxChangeCounters) {
        break;
      }
      RunOperation(tx, *operation, job.call->arena, job.call->actor);
      // While keys are missing, the run serves only to find them all.
      if (tx.missing().empty()) job.obstacle = ObstacleTo(*operation, job, tx, hints);
      if (job.obstacle != Job::Obstacle::kNone) break;
      tx.Commit();
      ++job.planned;
    }
  }
  tx.Discard();
}

}  // namespace

std::vector<Key> LikelyRecords(const Round& round) {
  std::vector<Key> keys;
  for (const Job& job : round) {
    for (const Operation* operation : job.rest()) {
      if (Key key = operation->LikelyRecord(); !key.empty()) keys.push_back(std::move(key));
    }
  }
  return keys;
}

void TrustFilter(const IdFilter& ids, const Round& round, View& view) {
  for (const Job& job : round) {
    for (const Operation* operation : job.rest()) ids.Prefetch(operation->HomeId());
  }
  view.known_absent = [&ids](std::string_view key) { return ids.RulesOut(key); };
}

std::unique_ptr<Tx> Plan(Round& round, View& view, Time now, const Scope& scope, BucketHints& hints,
                         Loader load) {
  while (true) {
    auto tx = std::make_unique<Tx>(view, now, scope);
    tx->ExpectRecords(LinesOf(round));
    RunJobs(round, *tx, hints);
    if (tx->missing().empty()) return tx;
    if (!load(tx->missing())) return nullptr;
  }
}

bool RunSealed(Round& round, SealedTx& sealed, Time now, const Scope& scope, BucketHints& hints,
               const IdFilter* ids) {
  View view;
  if (ids != nullptr) TrustFilter(*ids, round, view);
  sealed.Load(LikelyRecords(round), view);
  const std::unique_ptr<Tx> tx = Plan(round, view, now, scope, hints, [&](auto keys) {
    sealed.Load(keys, view);
    return true;
  });
  sealed.Commit(tx->writes() ? &tx->FinishEntry() : nullptr);
  hints.NoteChange(*tx);
  return tx->writes();
}

void RepeatPeeks(Round& round, const View& view, Time now, const Scope& scope) {
  std::optional<Tx> tx;
  for (Job& job : round) {
    for (Operation* operation : job.rest().first(job.planned - job.next)) {
      if (!operation->Peeks()) continue;
      if (!tx) tx.emplace(view, now, scope);
      RunOperation(*tx, *operation, job.call->arena, job.call->actor);
    }
  }
}

void SpendCredits(const Round& round) {
  for (const Job& job : round) {
    if (MoveRequest* credit = CreditOf(job)) credit->amounts.clear();
  }
}

bool HasCredit(const Round& round) { return std::ranges::any_of(round, CreditOf); }

}  // namespace inventoryd
