#include "engine/units/coordinator.h"

#include <algorithm>

#include "engine/mysql_path.h"
#include "engine/units/units.h"

namespace inventoryd {
namespace {

constexpr int kSurveyLines = 8'000;
// Two daemons could pass the last items to and fro for ever; MySQL's locks end that.
constexpr int kMaxBorrowAttempts = 8;

constexpr Scope kSummed{.summed = true};

void RunRest(Tx& tx, Job& job) {
  Arena* arena = job.ArenaForRun();
  for (Operation* operation : job.rest()) {
    RunOperation(tx, *operation, arena, job.call->actor);
    tx.Commit();
  }
}

// Sets `planned` past the job's leading operations that write nothing. Returns whether any of them
// found a counter short.
bool PlanAnswers(Job& job, const View& view, const Survey& survey, Time now) {
  Tx tx(view, now, kSummed);
  bool found_short = false;
  job.planned = job.next;
  Arena* arena = job.ArenaForRun();
  for (Operation* operation : job.rest()) {
    RunOperation(tx, *operation, arena, job.call->actor);
    const auto is_torn = [&](const CounterUse& use) { return survey.IsTorn(use.key); };
    if (tx.has_staged_writes() || tx.findings().needs_all_units || !tx.missing().empty() ||
        (operation->Peeks() && std::ranges::any_of(tx.counters(), is_torn))) {
      break;
    }
    found_short |= !tx.findings().short_counters.empty();
    ++job.planned;
  }
  return found_short;
}

}  // namespace

Coordinator::Coordinator(const EngineContext& context, BucketHints& hints, bool rebalances)
    : context_(context), hints_(hints), rebalances_(rebalances), thread_([this] { Work(); }) {}

void Coordinator::Stop() {
  queue_.Close();
  if (thread_.joinable()) thread_.join();
}

void Coordinator::Work() {
  while (std::optional<Round> round = queue_.Take(kSurveyLines, std::chrono::seconds(1))) {
    DropOverdue(*round);
    const int units = context_.monitor.units();
    Round sealed;
    Round surveyed;
    bool strays = false;
    for (Job& job : *round) {
      job.borrowed = false;
      if (job.units != units) {
        if (!std::exchange(strays, true)) context_.monitor.Refresh();
        context_.units.Route(job, context_.monitor.units());
      } else if (job.obstacle == Job::Obstacle::kAllUnits ||
                 job.borrow_attempts >= kMaxBorrowAttempts) {
        sealed.push_back(std::move(job));
      } else {
        surveyed.push_back(std::move(job));
      }
    }
    RunOnSurvey(surveyed, units);
    if (!context_.monitor.mysql_up()) {
      GiveUpOrPause(surveyed, MysqlError(std::string(kMysqlDown)), context_.monitor.mysql_up());
    }
    queue_.PushFront(std::move(surveyed));
    if (!sealed.empty()) RunSealed(sealed);
    queue_.PushFront(std::move(sealed));
  }
}

void Coordinator::RunSealed(Round& round) {
  try {
    if (!RunOnAllUnits(round, context_.database.tables->LockAllUnits(), context_)) return;
  } catch (const MysqlError& error) {
    return GiveUpOrPause(round, error, context_.monitor.mysql_up());
  }
  context_.monitor.Refresh();
  FinishPlanned(round);
}

void Coordinator::RunOnSurvey(Round& round, int units) {
  const std::vector<Key> running_low = rebalances_ ? hints_.TakeRunningLow() : std::vector<Key>();
  if (units == 1 || (round.empty() && running_low.empty())) return;
  Survey survey(context_.lanes, units);
  if (Explore(round, survey, running_low) && Answer(round, survey)) {
    Borrow(round, survey, running_low);
  } else {
    for (Job& job : round) ++job.borrow_attempts;
    context_.monitor.Refresh();
  }
}

// Reads what the operations ask for, until they ask for nothing more.
bool Coordinator::Explore(Round& round, Survey& survey, std::span<const Key> running_low) {
  View view;
  Survey::Wanted wanted;
  const std::vector<Key> overlooked = std::exchange(overlooked_, {});
  const auto run = [&](Tx& together) {
    for (const Key& level : running_low) together.Want(level);
    for (const Key& counter : overlooked) together.Want(counter);
    for (const Key& key : together.missing()) wanted[key];
    // Together, the jobs reach levels that none of them would reach alone.
    for (Job& job : round) {
      const size_t known = together.missing().size();
      RunRest(together, job);
      for (const Key& key : std::span(together.missing()).subspan(known)) wanted[key] = job.unit;
    }
  };
  const auto read = [&](std::span<const Key> /*missing*/) {
    if (!survey.Read(std::exchange(wanted, {}))) return false;
    survey.Fill(view);
    return true;
  };
  return RunUntilLoaded(view, context_.monitor.Now(), kSummed, run, read) != nullptr;
}

bool Coordinator::Answer(Round& round, Survey& survey) {
  const Time now = context_.monitor.Now();
  View totals;
  survey.Fill(totals);
  std::vector<Job*> refused;
  for (Job& job : round) {
    if (PlanAnswers(job, totals, survey, now)) refused.push_back(&job);
  }
  if (!refused.empty()) {
    Survey confirmed = survey;
    if (!confirmed.Confirm()) return false;
    View bounds;
    confirmed.Fill(bounds);
    for (Job* job : refused) PlanAnswers(*job, bounds, survey, now);
  }
  for (const auto& [key, buckets] : survey.counters()) {
    if (KindOf(key) == KeyKind::kLevel && WholeOf(key, buckets)[kFree] <= 0) {
      hints_.MarkEmpty(key);
    }
  }
  FinishPlanned(round);
  return true;
}

void Coordinator::Borrow(Round& round, const Survey& survey, std::span<const Key> running_low) {
  const int units = survey.units();
  std::vector<Round> ready(units);
  for (Job& job : std::exchange(round, {})) ready[job.unit].push_back(std::move(job));
  View left;
  survey.Fill(left);
  MovePlan plan(survey.counters());
  first_unit_ = (first_unit_ + 1) % units;
  for (int step = 0; step < units; ++step) {
    const int unit = (first_unit_ + step) % units;
    Tx tx(left, context_.monitor.Now(), kSummed);
    Round writers;
    for (Job& job : ready[unit]) {
      RunOperation(tx, *job.rest()[0], job.ArenaForRun(), job.call->actor);
      const bool writes = tx.has_staged_writes();
      if (tx.findings().needs_all_units) job.obstacle = Job::Obstacle::kAllUnits;
      if (writes) RunRest(tx, job);
      // One that lost to a job before it is refused or served in the next round, at no cost.
      if (!writes && plan.lines().empty() && writers.empty()) ++job.borrow_attempts;
      (writes ? writers : round).push_back(std::move(job));
    }
    ready[unit].clear();
    std::ranges::copy_if(tx.missing(), std::back_inserter(overlooked_), IsCounter);
    if (writers.empty()) continue;
    const MovePlan::Result result =
        tx.missing().empty() ? plan.Provide(unit, tx) : MovePlan::Result::kOutOfReach;
    for (Job& job : writers) {
      if (result != MovePlan::Result::kContested) ++job.borrow_attempts;
      job.borrowed = result == MovePlan::Result::kProvided;
      if (job.borrowed) context_.signals.borrow_waits += std::ssize(job.rest());
      (job.borrowed ? ready[unit] : round).push_back(std::move(job));
    }
    if (result != MovePlan::Result::kProvided) continue;
    for (const CounterUse& use : tx.counters()) {
      Counter rest = use.seen.value;
      left.SetCounter(use.key, {rest += use.delta});
    }
  }
  for (const Key& level : running_low) plan.Rebalance(level);
  Move(plan, survey, std::move(ready));
}

// Only what a committed lend took is credited, so stock is never in two buckets.
void Coordinator::Move(const MovePlan& plan, const Survey& survey, std::vector<Round> ready) {
  const int units = survey.units();
  const auto amount_of = [](MoveRequest& request, const Key& key, int64_t supply) -> auto& {
    if (request.amounts.empty() || request.amounts.back().key != key) {
      request.amounts.push_back({.key = key, .supply = supply});
    }
    return request.amounts.back();
  };
  std::vector<MoveRequest> lends(units, {.generation = survey.generation()});
  for (const auto& [key, line] : plan.lines()) {
    for (const auto& move : line.moves) {
      amount_of(lends[move.from], key, line.supply).wanted += move.amount;
    }
  }
  UnitCalls lending(context_.lanes, units);
  for (int unit = 0; unit < units; ++unit) {
    if (!lends[unit].amounts.empty()) lending.Send(unit, &lends[unit]);
  }
  std::vector<TextMap<int64_t>> lent(units);
  for (int unit = 0; unit < units; ++unit) {
    if (!lending.Wait(unit)) continue;
    for (const auto& amount : lends[unit].amounts) lent[unit][amount.key] = amount.moved;
  }

  std::vector<MoveRequest> credits(units, {.credit = true, .generation = survey.generation()});
  for (const auto& [key, line] : plan.lines()) {
    for (const auto& move : line.moves) {
      const int64_t amount = std::min(move.amount, lent[move.from][key]);
      lent[move.from][key] -= amount;
      if (amount > 0) amount_of(credits[move.to], key, line.supply).wanted += amount;
    }
  }
  // An empty credit goes too: waiting for it keeps the next survey from counting promised stock.
  UnitCalls crediting(context_.lanes, units);
  for (int unit = 0; unit < units; ++unit) {
    if (credits[unit].amounts.empty() && ready[unit].empty()) continue;
    crediting.Send(unit, &credits[unit], std::move(ready[unit]));
  }
  for (int unit = 0; unit < units; ++unit) crediting.Wait(unit);
}

}  // namespace inventoryd
