#include "engine/units/survey.h"

#include <algorithm>

namespace inventoryd {

void UnitCalls::Send(int unit, Request request, Round followers) {
  calls_[unit] = std::make_unique<BlockingCall>(std::vector<Operation>{{request}});
  BlockingCall& call = *calls_[unit];
  call.open_jobs = 1;
  followers.insert(followers.begin(), Job{.call = &call,
                                          .operations = {call.operations.data()},
                                          .unit = unit,
                                          .units = units_,
                                          .lines = 1,
                                          .arrived = Steady::now()});
  JobQueue& queue = lanes_.QueueFor(followers.front());
  queue.PushFront(std::move(followers));
}

bool UnitCalls::Wait(int unit) { return !calls_[unit] || calls_[unit]->Wait(); }

bool Survey::Read(const Wanted& wanted) {
  std::vector<PeekRequest> peeks(units_);
  for (const auto& [key, home] : wanted) {
    if (IsCounter(key)) {
      for (PeekRequest& peek : peeks) peek.keys.push_back(key);
    } else {
      peeks[home].keys.push_back(key);
    }
  }
  UnitCalls calls(lanes_, units_);
  for (int unit = 0; unit < units_; ++unit) {
    if (!peeks[unit].keys.empty()) calls.Send(unit, &peeks[unit]);
  }
  bool whole = true;
  for (int unit = 0; unit < units_; ++unit) {
    PeekRequest& peek = peeks[unit];
    whole &= calls.Wait(unit);
    if (!whole || peek.keys.empty()) continue;
    if (!generation_) generation_ = peek.generation;
    whole = generation_ == peek.generation;
    for (size_t index = 0; index < peek.keys.size(); ++index) {
      const Key& key = peek.keys[index];
      if (IsCounter(key)) {
        counters_[key].resize(units_);
        counters_[key][unit] = peek.found[index].counter;
      } else {
        records_[key] = {unit, std::move(peek.found[index])};
      }
    }
  }
  return whole;
}

bool Survey::Confirm() {
  Wanted wanted;
  for (const auto& [key, buckets] : counters_) wanted[key];
  for (const auto& [key, record] : records_) {
    if (!IsCatalog(key)) wanted[key] = record.unit;  // The catalog is fixed within a generation.
  }
  Survey again(lanes_, units_);
  again.generation_ = generation_;
  if (!again.Read(wanted)) return false;
  for (const auto& [key, buckets] : again.counters_) {
    for (int unit = 0; unit < units_; ++unit) {
      gained_[key] += buckets[unit][kGains] - counters_[key][unit][kGains];
    }
  }
  for (const auto& [key, record] : again.records_) {
    if (record.found != records_[key].found) records_.erase(key);
  }
  return true;
}

void Survey::Fill(View& view) const {
  for (const auto& [key, buckets] : counters_) {
    Counter total = WholeOf(key, buckets);
    if (const auto gained = gained_.find(key); gained != gained_.end())
      total[kFree] += gained->second;
    view.SetCounter(key, {total});
  }
  for (const auto& [key, record] : records_) {
    view.SetRecord(key, record.found.record, {.damaged = record.found.damaged});
  }
}

bool Survey::IsTorn(const Key& counter) const {
  const auto found = counters_.find(counter);
  if (found == counters_.end()) return false;
  const Counter whole = WholeOf(counter, found->second);
  if (KindOf(counter) == KeyKind::kTotals) {
    return whole[kInexact] == 0 && std::min(whole[kFree], whole[kOffered]) < 0;
  }
  return whole[kFree] < 0 &&
         std::ranges::none_of(found->second, [](const Counter& it) { return it[kFree] < 0; });
}

}  // namespace inventoryd
