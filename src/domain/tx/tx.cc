#include "domain/tx/tx.h"

#include <fmt/format.h>

namespace inventoryd {
namespace {

// A bucket knows its SKU's total only roughly, so more than this is checked over all units.
constexpr int64_t kLargeReceipt = 1'000'000'000;
// Upper bounds on what is stored beside keys and values.
constexpr size_t kCounterOverhead = 64;
constexpr size_t kFlowOverhead = 48;

void Pin(CounterUse& use, Slot slot) { use.low[slot] = use.high[slot] = use.seen.value[slot]; }

google::protobuf::ArenaOptions LargeBlocks() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 2 << 10;
  options.max_block_size = 64 << 10;
  return options;
}

}  // namespace

Moment::Moment(Time now) : time(now) {
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(now));
  date = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

Tx::Tx(const View& view, Time now, Scope scope)
    : view_(view),
      now_(now),
      scope_(scope),
      entry_arena_(LargeBlocks()),
      entry_(New<stored::Entry>(&entry_arena_)) {
  entry_->set_time(Micros(now));
}

CounterUse& Tx::UseCounter(const Key& key) {
  if (const auto found = counter_index_.find(key); found != counter_index_.end()) {
    return *found->second;
  }
  CounterUse& use = counters_.emplace_back();
  use.key = key;
  use.low.fill(-CounterUse::kUnbounded);
  use.high.fill(CounterUse::kUnbounded);
  if (const SeenCounter* seen = view_.FindCounter(key)) {
    use.seen = *seen;
  } else {
    missing_.push_back(key);
  }
  counter_index_.emplace(use.key, &use);
  return use;
}

RecordUse& Tx::UseRecord(const Key& key) {
  if (const auto found = record_index_.find(key); found != record_index_.end()) {
    return *found->second;
  }
  RecordUse& use = records_.emplace_back();
  use.key = key;
  if (const SeenRecord* seen = view_.FindRecord(key)) {
    use.seen = *seen;
    use.current = seen->message;
  } else {
    missing_.push_back(key);
  }
  record_index_.emplace(use.key, &use);
  return use;
}

int64_t Tx::UpTo(const Key& key, int64_t wanted, int64_t floor, int64_t supply) {
  CounterUse& use = UseCounter(key);
  use.supply = supply;
  if (supply != 0 && UnitOf(key, scope_.units) == scope_.unit) floor -= supply;
  // The stored value at which nothing can be taken.
  const int64_t empty_at = floor + use.seen.value[kLien] - use.delta[kFree];
  const int64_t spare = use.seen.value[kFree] - empty_at;
  if (spare >= wanted) {
    use.low[kFree] = std::max(use.low[kFree], empty_at + wanted);
    return wanted;
  }
  findings_.short_counters.push_back(&use);
  if (spare <= 0) {
    use.high[kFree] = std::min(use.high[kFree], empty_at);
    return 0;
  }
  Pin(use, kFree);
  return spare;
}

int64_t Tx::Exact(const Key& key, Slot slot) {
  findings_.needs_all_units = true;
  CounterUse& use = UseCounter(key);
  Pin(use, slot);
  return use.seen.value[slot] + use.delta[slot];
}

Counter Tx::Peek(const Key& key) {
  const CounterUse& use = UseCounter(key);
  Counter value = use.seen.value;
  return value += use.delta;
}

const Message* Tx::Get(const Key& key) {
  const RecordUse& use = UseRecord(key);
  if (use.seen.damaged) findings_.damaged = &use;
  return use.current;
}

void Tx::Refer(std::string_view reference, std::string_view note) {
  reference_ = reference;
  note_ = note;
}

CounterUse& Tx::Stage(const Key& key, int64_t free) {
  CounterUse& use = UseCounter(key);
  if (!std::exchange(use.is_staged, true)) staged_counters_.push_back(&use);
  use.staged[kFree] += free;
  if (free > 0 && scope_.units > 1) {
    use.staged[kGains] += free;
    // A transaction over all units resets the running total before Lua would round it.
    if (use.seen.value[kGains] > kMaxTotal) findings_.needs_all_units = true;
  }
  return use;
}

void Tx::Post(stored::FlowKind kind, const Key& level, const Delta& delta) {
  CounterUse& use = Stage(level, delta.free);
  use.staged += Counter{0, delta.frozen, delta.sold, delta.incoming, delta.unshipped};
  staged_flows_.push_back({kind, &use, delta, {}});
  if (const int64_t change = delta.free + delta.frozen + delta.sold + delta.incoming; change != 0) {
    Stage(MakeKey(KeyKind::kSkuTotal, PartsOf(level)[0]), 0).staged[kFree] += change;
  }
}

void Tx::Mark(stored::FlowKind kind, Key subject) {
  staged_flows_.push_back({kind, nullptr, {}, std::move(subject)});
}

void Tx::AddToAllowance(const Key& key, int64_t delta) { Stage(key, delta); }

void Tx::AddMoved(const Key& key, int64_t delta) {
  CounterUse& use = Stage(key, 0);
  use.staged[kFree] += delta;
  use.staged[kMoved] += delta;
}

void Tx::Put(const Key& key, const Message* record) {
  if (IsCatalog(key)) findings_.needs_all_units = true;
  staged_records_.emplace_back(&UseRecord(key), record);
}

void Tx::Discard() {
  for (CounterUse* use : staged_counters_) {
    use->staged = {};
    use->is_staged = false;
  }
  staged_counters_.clear();
  staged_records_.clear();
  staged_flows_.clear();
}

void Tx::Begin(Arena* arena, std::string_view actor) {
  Discard();
  arena_ = arena;
  actor_ = actor;
  Refer({});
  findings_.damaged = nullptr;
  findings_.short_counters.clear();
  findings_.needs_all_units = false;
}

bool Tx::has_staged_writes() const {
  return !staged_counters_.empty() || !staged_records_.empty() || !staged_flows_.empty();
}

size_t Tx::StagedBytes() const {
  size_t bytes = note_.size() + reference_.size() + staged_flows_.size() * kFlowOverhead;
  for (const CounterUse* use : staged_counters_) bytes += use->key.size() + kCounterOverhead;
  for (const auto& [use, record] : staged_records_) {
    bytes += use->key.size() + record->ByteSizeLong();
  }
  return bytes;
}

const CounterUse* Tx::FindOverflow() {
  for (CounterUse* use : staged_counters_) {
    const int64_t added = use->staged[kFree];
    if (added <= 0 || KindOf(use->key) != KeyKind::kSkuTotal) continue;
    if (added > kLargeReceipt) findings_.needs_all_units = true;
    const int64_t most = kMaxTotal - added - use->delta[kFree];
    if (use->seen.value[kFree] > most) {
      Exact(use->key, kFree);
      return use;
    }
    use->high[kFree] = std::min(use->high[kFree], most);
  }
  return nullptr;
}

void Tx::CommitFlow(StagedFlow& staged, bool first) {
  stored::EntryFlow& flow = *entry_->add_flows();
  flow.set_kind(staged.kind);
  if (first) {
    *flow.mutable_reference() = reference_;
    if (!note_.empty()) *flow.mutable_note() = note_;
    if (!actor_.empty()) *flow.mutable_actor() = actor_;
    bytes_ += reference_.size() + note_.size() + actor_.size();
  }
  bytes_ += kFlowOverhead + staged.subject.size();
  if (staged.level == nullptr) {
    flow.set_subject(std::move(staged.subject));
    return;
  }
  flow.set_counter(static_cast<uint32_t>(staged.level->entry_index));
  flow.set_free(staged.delta.free);
  flow.set_frozen(staged.delta.frozen);
  flow.set_sold(staged.delta.sold);
  flow.set_incoming(staged.delta.incoming);
  flow.set_unshipped(staged.delta.unshipped);
}

void Tx::Commit() {
  for (CounterUse* use : staged_counters_) {
    use->delta += use->staged;
    if (use->staged[kFree] < 0 && use->staged[kMoved] == 0) ++use->takes;
    if (use->entry_index < 0 && KindOf(use->key) != KeyKind::kSkuTotal) {
      use->entry_index = entry_->counters_size();
      entry_->add_counters()->set_key(use->key);
      bytes_ += use->key.size() + kCounterOverhead;
    }
  }
  for (const auto& [use, record] : staged_records_) {
    use->current = record;
    if (use->write == nullptr) {
      use->write = entry_->add_records();
      use->write->set_key(use->key);
    }
    record->SerializeToString(use->write->mutable_value());
    bytes_ += use->key.size() + use->write->value().size();
  }
  for (StagedFlow& flow : staged_flows_) CommitFlow(flow, &flow == staged_flows_.data());
  Discard();
}

const stored::Entry& Tx::FinishEntry() {
  for (const CounterUse& use : counters_) {
    if (use.entry_index < 0) continue;
    auto end = use.delta.end();
    while (end != use.delta.begin() && end[-1] == 0) --end;
    entry_->mutable_counters(use.entry_index)->mutable_slots()->Add(use.delta.begin(), end);
  }
  return *entry_;
}

}  // namespace inventoryd
