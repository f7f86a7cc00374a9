#include "engine/path.h"

#include <algorithm>

#include "engine/units/units.h"

namespace inventoryd {
namespace {

// With its weight, these keep a script to some tens of milliseconds, and an entry within MySQL's
// packet.
constexpr size_t kMaxChangeBytes = 1'500'000;
constexpr size_t kMaxChangeKeys = 20'000;

bool IsFull(const Tx& tx, int max_weight) {
  return tx.weight() >= max_weight || tx.bytes() >= kMaxChangeBytes ||
         std::max(tx.keys_read(), tx.missing().size()) >= kMaxChangeKeys;
}

void RunJobs(Round& round, Tx& tx, Units& units, int max_weight) {
  tx.ExpectRecords(LinesOf(round));
  for (Job& job : round) {
    job.planned = job.next;
    job.obstacle = Job::Obstacle::kNone;
    if (IsFull(tx, max_weight)) continue;
    Arena* arena = job.ArenaForRun();
    for (Operation* operation : job.rest()) {
      if (IsFull(tx, max_weight)) break;
      RunOperation(tx, *operation, arena, job.call->actor);
      // While keys are missing, the run serves only to find them all.
      if (tx.missing().empty()) job.obstacle = units.ObstacleTo(*operation, job, tx);
      if (job.obstacle != Job::Obstacle::kNone) break;
      tx.Commit();
      ++job.planned;
    }
  }
  tx.Discard();
}

}  // namespace

std::unique_ptr<Tx> Plan(Round& round, Path& path, const EngineContext& context, int max_weight) {
  if (!path.Prepare(round)) return nullptr;
  const auto load = [&](std::span<const Key> keys) {
    const auto is_late = [now = Steady::now()](const Job& job) { return job.call->deadline < now; };
    return std::ranges::none_of(round, is_late) && path.Load(keys);
  };
  return RunUntilLoaded(
      path.view(), context.monitor.Now(), path.scope(),
      [&](Tx& tx) { RunJobs(round, tx, context.units, max_weight); }, load);
}

std::vector<Key> LikelyRecords(const Round& round, const IdFilter* ids, View& view) {
  const auto each_reservation = [&](auto visit) {
    for (const Job& job : round) {
      for (const Operation* operation : job.rest()) {
        const Footprint& footprint = operation->request.footprint();
        if (footprint.home_is_reservation) visit(footprint.home, operation->request);
      }
    }
  };
  view.known_absent = nullptr;
  if (ids != nullptr) {
    each_reservation([&](std::string_view id, const Request&) { ids->Prefetch(id); });
    view.known_absent = [ids](std::string_view key) {
      return KindOf(key) == KeyKind::kReservation && ids->RulesOut(key.substr(1));
    };
  }
  std::vector<Key> keys;
  each_reservation([&](std::string_view id, const Request& request) {
    const bool is_new =
        ids != nullptr && request.As<const v1::FreezeRequest>() && ids->RulesOut(id);
    if (!is_new) keys.push_back(ReservationKey(id));
  });
  return keys;
}

void RepeatPeeks(Round& round, const View& view, const Tx& plan) {
  std::optional<Tx> tx;
  for (Job& job : round) {
    for (Operation* operation : job.rest().first(job.planned - job.next)) {
      if (!operation->Peeks()) continue;
      if (!tx) tx.emplace(view, plan.now(), plan.scope());
      RunOperation(*tx, *operation, job.call->arena, job.call->actor);
    }
  }
}

}  // namespace inventoryd
