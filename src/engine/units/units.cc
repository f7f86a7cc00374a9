#include "engine/units/units.h"

#include <algorithm>

namespace inventoryd {
namespace {

MoveRequest* CreditOf(const Job& job) {
  MoveRequest* move = job.done() ? nullptr : job.rest()[0]->request.As<MoveRequest>();
  return move != nullptr && move->credit ? move : nullptr;
}

}  // namespace

void Units::Stop() {
  writes_.Stop();
  reads_.Stop();
}

void Units::Route(const Job& job, int units) {
  const Operation& first = *job.rest()[0];
  if (first.request.As<PeekRequest>() != nullptr || first.request.As<MoveRequest>() != nullptr) {
    return job.Fail("the number of units changed");
  }
  absl::InlinedVector<Job, 1> parts;
  std::array<int8_t, kMaxUnits> place{};
  for (Operation* operation : job.rest()) {
    const int unit = UnitOf(operation->request.footprint().home, units);
    if (place[unit] == 0) {
      Job& part = parts.emplace_back();
      part.call = job.call;
      part.unit = unit;
      part.units = units;
      part.arrived = job.arrived;
      place[unit] = static_cast<int8_t>(parts.size());
    }
    parts[place[unit] - 1].operations.push_back(operation);
    parts[place[unit] - 1].lines += operation->Lines();
  }
  const bool reads_totals = units > 1 && first.Peeks();
  job.call->open_jobs += static_cast<int>(parts.size()) - 1;
  for (Job& next : parts) {
    JobQueue& queue = reads_totals ? reads_.queue() : context_.lanes.QueueFor(next);
    queue.Push(std::move(next));
  }
}

// A bucket alone may justify a write, but never a refusal: the others may have what it lacks.
Job::Obstacle Units::ObstacleTo(const Operation& operation, const Job& job, const Tx& tx) {
  if (tx.scope().units == 1 || operation.request.As<MoveRequest>() != nullptr) {
    return Job::Obstacle::kNone;
  }
  if (tx.findings().needs_all_units) return Job::Obstacle::kAllUnits;
  if (tx.findings().needs_sums) return Job::Obstacle::kShortBucket;
  for (const CounterUse* counter : tx.findings().short_counters) {
    if (operation.outcome.refusal != nullptr || !(job.borrowed || hints_.IsEmpty(counter->key))) {
      return Job::Obstacle::kShortBucket;
    }
  }
  return Job::Obstacle::kNone;
}

void Units::TakeOver(Job job) { writes_.queue().Push(std::move(job)); }

void Units::NoteChange(const Tx& tx) {
  if (context_.monitor.units() > 1 && tx.writes() && hints_.NoteChange(tx)) writes_.queue().Wake();
}

bool Units::HasCredit(const Round& round) { return std::ranges::any_of(round, CreditOf); }

void Units::SpendCredits(const Round& round) {
  for (const Job& job : round) {
    if (MoveRequest* credit = CreditOf(job)) credit->amounts.clear();
  }
}

}  // namespace inventoryd
