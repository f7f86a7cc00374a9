#include "domain/tx/tx.h"

namespace inventoryd {
namespace {

// A bucket knows its SKU's total only roughly, so more than this is checked over all units.
constexpr int64_t kLargeReceipt = 1'000'000'000;
// Upper bounds on what is stored beside keys and values.
constexpr size_t kCounterOverhead = 64;
constexpr size_t kFlowOverhead = 48;

void Pin(CounterUse& use, Slot slot) { use.low[slot] = use.high[slot] = use.seen.value[slot]; }

// Totals are linear in `free` on either side of a bend, so the plan holds while the change stays on
// the side that it was planned for.
void GuardSide(CounterUse& level, int64_t bend) {
  const int64_t spare = level.Before(kFree) - bend;
  const int64_t least = std::min(spare, spare + level.staged[kFree]);
  const int64_t most = std::max(spare, spare + level.staged[kFree]);
  if (least >= 0) {
    level.low[kFree] = std::max(level.low[kFree], level.seen.value[kFree] - least);
  } else if (most <= 0) {
    level.high[kFree] = std::min(level.high[kFree], level.seen.value[kFree] - most);
  } else {
    Pin(level, kFree);
  }
}

google::protobuf::ArenaOptions LargeBlocks() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 2 << 10;
  options.max_block_size = 64 << 10;
  return options;
}

}  // namespace

Tx::Tx(const View& view, Time now, Scope scope, int pass)
    : view_(view),
      now_(now),
      scope_(scope),
      pass_(pass),
      entry_arena_(LargeBlocks()),
      entry_(New<stored::Entry>(&entry_arena_)) {
  entry_->set_time(Micros(now));
}

bool Tx::HasLoaded(const Key& key) const {
  return IsCounter(key) ? view_.FindCounter(key) != nullptr : view_.FindRecord(key) != nullptr;
}

void Tx::Want(const Key& key) {
  if (!HasLoaded(key) && missing_set_.insert(key).second) missing_.push_back(key);
}

CounterUse& Tx::UseCounter(const Key& key) {
  if (const auto found = counter_index_.find(key); found != counter_index_.end()) {
    findings_.misses += found->second->is_missing ? 1 : 0;
    return *found->second;
  }
  if (keys_read() - keys_before_ == kMaxOperationKeys) throw TooManyKeys();
  CounterUse& use = counters_.emplace_back();
  use.key = key;
  use.low.fill(-CounterUse::kUnbounded);
  use.high.fill(CounterUse::kUnbounded);
  if (const SeenCounter* seen = view_.FindCounter(key)) {
    use.seen = *seen;
  } else {
    use.is_missing = true;
    ++findings_.misses;
    Want(key);
  }
  counter_index_.emplace(use.key, &use);
  return use;
}

RecordUse& Tx::UseRecord(const Key& key) {
  if (const auto found = record_index_.find(key); found != record_index_.end()) {
    findings_.misses += found->second->is_missing ? 1 : 0;
    return *found->second;
  }
  if (keys_read() - keys_before_ == kMaxOperationKeys) throw TooManyKeys();
  RecordUse& use = records_.emplace_back();
  use.key = key;
  if (const SeenRecord* seen = view_.FindRecord(key)) {
    use.seen = *seen;
    use.current = seen->message;
  } else {
    use.is_missing = true;
    ++findings_.misses;
    Want(key);
  }
  record_index_.emplace(use.key, &use);
  return use;
}

// `empty_at` is the stored value at which nothing can be taken.
int64_t Tx::Above(CounterUse& use, Slot slot, int64_t empty_at, int64_t wanted) {
  const int64_t spare = use.seen.value[slot] - empty_at;
  if (spare >= wanted) {
    use.low[slot] = std::max(use.low[slot], empty_at + wanted);
    return wanted;
  }
  findings_.short_counters.push_back(&use);
  if (spare <= 0) {
    use.high[slot] = std::min(use.high[slot], empty_at);
    return 0;
  }
  Pin(use, slot);
  return spare;
}

int64_t Tx::UpTo(const Key& key, int64_t wanted, int64_t floor, int64_t supply) {
  CounterUse& use = UseCounter(key);
  use.supply = supply;
  if (supply != 0 && UnitOf(key, scope_.units) == scope_.unit) {
    floor -= supply;
  } else if (supply != 0) {
    // While there was no limit, the keeper may have given more than the supply.
    floor += std::max<int64_t>(-use.seen.value[kKeeper] - supply, 0);
  }
  return Above(use, kFree, floor + use.seen.value[kOthers] - use.delta[kFree], wanted);
}

int64_t Tx::OfferedUpTo(const Key& totals, int64_t wanted, int64_t floor) {
  CounterUse& use = UseCounter(totals);
  return Above(use, kOffered, floor - use.delta[kOffered], wanted);
}

int64_t Tx::Exact(const Key& key, Slot slot) {
  findings_.needs_all_units = true;
  CounterUse& use = UseCounter(key);
  Pin(use, slot);
  return use.Before(slot);
}

int64_t Tx::ExactWithStaged(const Key& key, Slot slot) {
  return Exact(key, slot) + UseCounter(key).staged[slot];
}

int64_t Tx::Shortfall(const Key& level) {
  CounterUse& use = UseCounter(level);
  const int64_t empty_at = use.seen.value[kOthers] - use.delta[kFree] - use.staged[kFree];
  if (use.seen.value[kFree] < empty_at) return std::max<int64_t>(-ExactWithStaged(level, kFree), 0);
  use.low[kFree] = std::max(use.low[kFree], empty_at);
  return 0;
}

int64_t Tx::Fact(CounterUse& level, Slot fact) {
  Pin(level, fact);
  return level.Before(fact) + level.staged[fact];
}

Counter Tx::Peek(const Key& key) {
  const CounterUse& use = UseCounter(key);
  Counter value = use.seen.value;
  return value += use.delta;
}

const Message* Tx::Get(const Key& key) {
  const RecordUse& use = UseRecord(key);
  if (use.seen.damaged) findings_.damaged = &use;
  return use.staged != nullptr ? use.staged : use.current;
}

Message& Tx::Edit(const Key& key) {
  if (Message* staged = UseRecord(key).staged) return *staged;
  Message* copy = PrototypeOf(key).New(arena_);
  if (const Message* original = Get(key)) copy->MergeFrom(*original);
  Put(key, copy);
  return *copy;
}

void Tx::Put(const Key& key, Message* record) {
  if (IsCatalog(key)) findings_.needs_all_units = true;
  RecordUse& use = UseRecord(key);
  if (std::exchange(use.staged, record) == nullptr) staged_records_.push_back(&use);
}

void Tx::Refer(std::string_view reference, std::string_view note) {
  reference_ = reference;
  note_ = note;
  step_ = time_ = 0;
}

void Tx::ReferOnTo(std::string_view reservation_id, int64_t version) {
  later_references_.push_back({staged_flows_.size(), reservation_id, version});
}

CounterUse& Tx::Stage(CounterUse& use, int64_t free) {
  if (!std::exchange(use.is_staged, true)) staged_counters_.push_back(&use);
  if (free > 0 && scope_.units > 1) {
    use.staged[kGains] += free;
    // A transaction over all units resets the running total before Lua would round it.
    if (use.seen.value[kGains] > kMaxTotal) findings_.needs_all_units = true;
  }
  return use;
}

void Tx::Post(stored::FlowKind kind, const Key& level, const Delta& delta) {
  CounterUse& use = Stage(UseCounter(level), delta.slots[kFree]);
  use.staged += delta.slots;
  staged_flows_.push_back({kind, &use, delta.slots, {}});
}

void Tx::PostAhead(stored::FlowKind kind, const Key& level, const Delta& delta) {
  Post(kind, level, delta);
  staged_flows_.back().is_ahead = has_flows_ahead_ = true;
}

void Tx::Mark(stored::FlowKind kind, Key subject) {
  staged_flows_.push_back({kind, nullptr, {}, std::move(subject)});
}

void Tx::SetFact(const Key& level, Slot fact, int64_t value) {
  CounterUse& use = UseCounter(level);
  const int64_t change = value - Fact(use, fact);
  if (change == 0) return;
  findings_.needs_all_units = true;
  Stage(use).staged[fact] += change;
}

void Tx::AddToAllowance(const Key& key, int64_t delta) {
  Stage(UseCounter(key), delta).staged[kFree] += delta;
}

void Tx::AddMoved(const Key& key, int64_t delta) {
  CounterUse& use = Stage(UseCounter(key));
  use.staged[kFree] += delta;
  use.staged[kMoved] += delta;
}

void Tx::Discard() {
  for (CounterUse* use : staged_counters_) {
    use->staged = {};
    use->is_staged = false;
  }
  for (RecordUse* use : staged_records_) use->staged = nullptr;
  staged_counters_.clear();
  staged_records_.clear();
  staged_flows_.clear();
  later_references_.clear();
}

void Tx::Begin(Arena* arena, std::string_view actor) {
  Discard();
  if (std::exchange(arena_, arena) != arena) last_shortage_ = nullptr;
  actor_ = actor;
  Refer({});
  findings_.damaged = nullptr;
  findings_.short_counters.clear();
  findings_.needs_all_units = findings_.needs_sums = false;
  findings_.misses = 0;
  keys_before_ = keys_read();
}

bool Tx::has_staged_writes() const {
  return !staged_counters_.empty() || !staged_records_.empty() || !staged_flows_.empty();
}

size_t Tx::StagedBytes() const {
  size_t bytes = note_.size() + reference_.size() + staged_flows_.size() * kFlowOverhead;
  for (const CounterUse* use : staged_counters_) bytes += use->key.size() + kCounterOverhead;
  for (const RecordUse* use : staged_records_)
    bytes += use->key.size() + use->staged->ByteSizeLong();
  return bytes;
}

void Tx::StageShare(CounterUse& level) {
  Counter before = level.seen.value;
  before += level.delta;
  Counter after = before;
  after += level.staged;
  Counter change = ShareOfTotals(after) - ShareOfTotals(before);

  const int64_t buffer = Standing::BufferOf(before[kStanding]);
  if (level.staged[kStanding] != 0) {
    Pin(level, kFree);
  } else if (level.staged[kFree] != 0 && scope_.split()) {
    // A bucket cannot tell on which side of a bend the whole level is.
    change[kInexact] = buffer > 0 || before[kOthers] > 0 || before[kFree] < 0 ? 1 : 0;
  } else if (level.staged[kFree] != 0) {
    Pin(level, kStanding);
    GuardSide(level, 0);
    if (buffer > 0) GuardSide(level, buffer);
  }
  if (level.totals == nullptr) level.totals = &UseCounter(TotalsKey(PartsOf(level.key)[0]));
  Stage(*level.totals).staged += change;
}

bool Tx::StaysWithinLimits(CounterUse& totals) {
  if (totals.staged[kListed] > 0 &&
      Exact(totals.key, kListed) + totals.staged[kListed] > kMaxLevels) {
    return false;
  }
  const int64_t added = Owned(totals.staged);
  if (added <= 0) return true;
  const int64_t room = kMaxTotal - added - Owned(totals.seen.value) - Owned(totals.delta) -
                       totals.seen.value[kOthers];
  if (added > kLargeReceipt || room < 0) findings_.needs_all_units = true;
  for (const Quantity& quantity : kQuantities) {
    const Slot slot = quantity.slot_in_totals();
    if (room < 0) {
      Pin(totals, slot);
    } else if (quantity.owned > 0) {
      const int64_t most = totals.seen.value[slot] + room / std::ssize(kQuantities);
      totals.high[slot] = std::min(totals.high[slot], most);
    }
  }
  return room >= 0;
}

const CounterUse* Tx::StageTotals() {
  const size_t first_totals = staged_counters_.size();
  for (size_t index = 0; index < first_totals; ++index) {
    CounterUse& use = *staged_counters_[index];
    if (KindOf(use.key) == KeyKind::kLevel && use.staged[kMoved] == 0) StageShare(use);
  }
  for (CounterUse* totals : std::span(staged_counters_).subspan(first_totals)) {
    if (!StaysWithinLimits(*totals)) return totals;
  }
  return nullptr;
}

stored::EntryFlow& Tx::CommitFlow(StagedFlow& staged, bool first) {
  stored::EntryFlow& flow = *entry_->add_flows();
  flow.set_kind(staged.kind);
  if (first) {
    *flow.mutable_reference() = reference_;
    if (!note_.empty()) *flow.mutable_note() = note_;
    if (!actor_.empty()) *flow.mutable_actor() = actor_;
    flow.set_step(step_);
    flow.set_time(time_);
    bytes_ += reference_.size() + note_.size() + actor_.size();
  }
  bytes_ += kFlowOverhead + staged.subject.size();
  if (staged.level == nullptr) {
    flow.set_subject(std::move(staged.subject));
    return flow;
  }
  flow.set_counter(static_cast<uint32_t>(staged.level->entry_index));
  StoreSlots(staged.delta, kFree, *flow.mutable_delta());
  flow.set_standing(std::exchange(staged.level->staged[kStanding], 0));
  return flow;
}

void Tx::CommitFlows() {
  if (std::exchange(has_flows_ahead_, false))
    std::ranges::stable_partition(staged_flows_, std::mem_fn(&StagedFlow::is_ahead));
  auto later = later_references_.begin();
  for (size_t index = 0; index < staged_flows_.size(); ++index) {
    stored::EntryFlow& flow = CommitFlow(staged_flows_[index], index == 0);
    if (later == later_references_.end() || later->first_flow != index) continue;
    *flow.mutable_reference() = later->reservation_id;
    flow.set_step(later->version);
    flow.set_continues(index > 0);
    bytes_ += later++->reservation_id.size();
  }
  bool first = staged_flows_.empty();
  for (CounterUse* use : staged_counters_) {
    if (KindOf(use->key) != KeyKind::kLevel || use->staged[kStanding] == 0) continue;
    StagedFlow unlogged{stored::FLOW_KIND_UNSPECIFIED, use};
    CommitFlow(unlogged, std::exchange(first, false));
  }
}

void Tx::Commit() {
  for (CounterUse* use : staged_counters_) {
    use->delta += use->staged;
    // The flusher works out totals from the levels, which it sees whole.
    if (KindOf(use->key) == KeyKind::kTotals) continue;
    if (use->staged[kFree] < 0 && use->staged[kMoved] == 0) ++use->takes;
    if (use->entry_index < 0) {
      use->entry_index = entry_->counters_size();
      entry_->add_counters()->set_key(use->key);
      bytes_ += use->key.size() + kCounterOverhead;
    }
  }
  for (RecordUse* use : staged_records_) {
    if (use->write == nullptr) {
      use->write = entry_->add_records();
      use->write->set_key(use->key);
      use->write->set_creates(use->current == nullptr);
    }
    use->current = use->staged;
    use->current->SerializeToString(use->write->mutable_value());
    bytes_ += use->key.size() + use->write->value().size();
  }
  CommitFlows();
  Discard();
}

stored::Entry& Tx::FinishEntry() {
  for (const CounterUse& use : counters_) {
    if (use.entry_index < 0) continue;
    StoreSlots(use.delta, Slot{}, *entry_->mutable_counters(use.entry_index)->mutable_slots());
  }
  return *entry_;
}

std::unique_ptr<Tx> RunUntilLoaded(const View& view, Time now, const Scope& scope,
                                   absl::FunctionRef<void(Tx&)> work, Loader load) {
  for (int pass = 0;; ++pass) {
    auto tx = std::make_unique<Tx>(view, now, scope, pass);
    work(*tx);
    if (tx->missing().empty()) return tx;
    if (!load(tx->missing())) return nullptr;
  }
}

}  // namespace inventoryd
