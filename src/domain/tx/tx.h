// A working copy that a round's operations run on, in order. Each read records its own guard, so
// the result is one change that a store can check and apply without knowing the rules.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "domain/tx/view.h"

namespace inventoryd {

// Whose stock a Tx sees. With `units` 1 that is all of it.
struct Scope {
  int unit = 0;
  int units = 1;
  int64_t generation = 0;  // Rises with each transaction over all units.
  bool summed = false;     // It sees sums of buckets, and will be planned again on one of them.

  // No rule can then know that a level is empty, or trust the totals with a decision.
  bool split() const { return units > 1 || summed; }
};

// The plan holds while each slot of the stored counter lies within [low, high].
struct CounterUse {
  static constexpr int64_t kUnbounded = int64_t{1} << 53;

  // As the running operation found it.
  int64_t Before(Slot slot) const { return seen.value[slot] + delta[slot]; }

  Key key;
  SeenCounter seen;
  Counter low;
  Counter high;
  Counter delta{};
  Counter staged{};              // By the running operation.
  CounterUse* totals = nullptr;  // Of a level's SKU, once it has changed.
  int64_t supply = 0;            // See Tx::UpTo.
  int takes = 0;                 // Operations that lowered `free`.
  int entry_index = -1;
  bool is_staged = false;
  bool is_missing = false;
  bool sku_is_settled = false;  // Spares later operations on this level a look at its SKU.
};

// The plan holds while the stored record is still the one seen.
struct RecordUse {
  Key key;
  SeenRecord seen;
  const Message* current = nullptr;
  Message* staged = nullptr;
  stored::RecordWrite* write = nullptr;
  bool is_missing = false;
};

// Enough to show kMaxLevels, each of a lot of its own. A read beyond that throws TooManyKeys.
inline constexpr size_t kMaxOperationKeys = 250'000;
struct TooManyKeys : std::exception {};

// Not thread-safe. `view` must not change while operations run. An operation's writes are staged
// until Commit. It sees the records and facts that it has staged, but not the quantities.
//
// What the view lacks reads as absent or zero. The run then serves only to find the missing keys.
class Tx {
 public:
  // What the running operation met.
  struct Findings {
    const RecordUse* damaged = nullptr;
    absl::InlinedVector<const CounterUse*, 2> short_counters;  // Had less than was wanted.
    bool needs_all_units = false;  // One bucket cannot answer for this operation.
    bool needs_sums = false;       // Nor can it for what it lacks.
    int misses = 0;                // Reads of what the view lacks.
  };

  // `pass` is how many runs came before it for want of keys.
  Tx(const View& view, Time now, Scope scope, int pass = 0);

  // For rules.

  Time now() const { return now_; }
  const Scope& scope() const { return scope_; }
  int pass() const { return pass_; }
  // Whether reading it would need no look-up. Leaves no guard.
  bool HasLoaded(const Key& key) const;
  // Has it loaded along with what is missing, to spare a later pass. Leaves no guard.
  void Want(const Key& key);

  // clamp(free - floor, 0, wanted). A counter may start at `supply` instead of 0; that amount lies
  // in the bucket that its key hashes to.
  int64_t UpTo(const Key& key, int64_t wanted, int64_t floor = 0, int64_t supply = 0);
  // The same of what a SKU offers.
  int64_t OfferedUpTo(const Key& totals, int64_t wanted, int64_t floor);
  int64_t Exact(const Key& key, Slot slot);
  // These two count the staged change. A bucket alone can tell that there is no shortfall.
  int64_t ExactWithStaged(const Key& key, Slot slot);
  int64_t Shortfall(const Key& level);
  int64_t Fact(const Key& level, Slot fact) { return Fact(UseCounter(level), fact); }
  static int64_t Fact(CounterUse& level, Slot fact);
  // Unguarded: nothing that is written may depend on it.
  Counter Peek(const Key& key);
  bool IsStaged(const Key& key) { return UseCounter(key).is_staged; }

  bool IsDamaged(const Key& key) { return UseRecord(key).seen.damaged; }
  // Null if there is none. Reading a damaged record gets the operation refused.
  const Message* Get(const Key& key);
  template <class Record>
  const Record* Get(const Key& key) {
    return static_cast<const Record*>(Get(key));
  }
  template <class Record>
  const Record& GetOrBlank(const Key& key) {
    const auto* found = Get<Record>(key);
    return found != nullptr ? *found : Record::default_instance();
  }
  // As the running operation found it.
  const Message* GetUnstaged(const Key& key) { return UseRecord(key).current; }
  // Stages a copy of the record, or a new one. What Get gave before stays as it was.
  template <class Record>
  Record& Edit(const Key& key) {
    return static_cast<Record&>(Edit(key));
  }
  // The record is read at Commit.
  void Put(const Key& key, Message* record);

  // The running operation's, which must outlive this Tx. Make and Copy use it.
  Arena* arena() const { return arena_; }
  template <class T>
  T* Make() {
    return New<T>(arena_);
  }
  template <class T>
  T* Copy(const T& original) {
    T* copy = Make<T>();
    copy->MergeFrom(original);
    return copy;
  }

  // Labels the operation's flows.
  void Refer(std::string_view reference, std::string_view note = {});
  // Says that the reference is a reservation, which the operation takes to this version.
  void ReferToStep(int64_t version) { step_ = version; }
  // The flows from here on are a step of another reservation, whose id must outlive the operation.
  void ReferOnTo(std::string_view reservation_id, int64_t version);
  // For an operation that took effect before this Tx.
  void Backdate(Time time) { time_ = Micros(time); }
  // Changes a level and logs the flow; the only way to do either, so that flows add up.
  void Post(stored::FlowKind kind, const Key& level, const Delta& delta);
  // The same, logged before the operation's other flows.
  void PostAhead(stored::FlowKind kind, const Key& level, const Delta& delta);
  // Logs a flow with no delta.
  void Mark(stored::FlowKind kind, Key subject);
  void SetFact(const Key& level, Slot fact, int64_t value);
  void AddToAllowance(const Key& key, int64_t delta);
  void AddMoved(const Key& key, int64_t delta);
  void Discard();
  // For a rule whose answer shows totals, even where it writes nothing.
  void NeedAllUnits() { findings_.needs_all_units = true; }
  // For a rule that would now make do with less. True if it sees one bucket, and must give up: it
  // is then run again on the sums of all.
  bool DefersToSums() { return findings_.needs_sums = scope_.units > 1; }
  // The latest refusal for want of stock, which the next order may share.
  v1::Refusal*& last_shortage() { return last_shortage_; }

  // For planners.

  void ExpectRecords(size_t count) { record_index_.reserve(count); }
  void Begin(Arena* arena, std::string_view actor);
  const Findings& findings() const { return findings_; }
  const std::vector<CounterUse*>& staged_counters() const { return staged_counters_; }
  const std::vector<RecordUse*>& staged_records() const { return staged_records_; }
  bool has_staged_writes() const;
  size_t StagedBytes() const;
  // Carries the staged changes of levels over to their SKUs' totals. Comes last, and once. Returns
  // totals that would pass kMaxTotal or kMaxLevels, or null.
  const CounterUse* StageTotals();
  void Commit();

  // Keys that the view lacks. If there are any, load them and plan again.
  const std::vector<Key>& missing() const { return missing_; }
  const std::deque<CounterUse>& counters() const { return counters_; }
  const std::deque<RecordUse>& records() const { return records_; }
  size_t keys_read() const { return counters_.size() + records_.size(); }
  bool writes() const { return entry_->counters_size() > 0 || weight() > 0; }
  // The rows that the change will cost the flusher.
  int weight() const { return std::max(entry_->flows_size(), entry_->records_size()); }
  size_t bytes() const { return bytes_; }
  // After the last operation.
  stored::Entry& FinishEntry();

 private:
  struct StagedFlow {
    stored::FlowKind kind;
    CounterUse* level;
    Counter delta;
    Key subject;
    bool is_ahead = false;
  };
  struct LaterReference {
    size_t first_flow;
    std::string_view reservation_id;
    int64_t version;
  };

  CounterUse& UseCounter(const Key& key);
  RecordUse& UseRecord(const Key& key);
  Message& Edit(const Key& key);
  int64_t Above(CounterUse& use, Slot slot, int64_t empty_at, int64_t wanted);
  CounterUse& Stage(CounterUse& use, int64_t free = 0);
  void StageShare(CounterUse& level);
  bool StaysWithinLimits(CounterUse& totals);
  stored::EntryFlow& CommitFlow(StagedFlow& staged, bool first);
  void CommitFlows();

  const View& view_;
  const Time now_;
  const Scope scope_;
  const int pass_;
  Arena entry_arena_;
  stored::Entry* entry_;
  size_t bytes_ = 0;

  std::deque<CounterUse> counters_;
  std::deque<RecordUse> records_;
  ViewMap<CounterUse*> counter_index_;
  ViewMap<RecordUse*> record_index_;
  std::vector<Key> missing_;
  TextSet missing_set_;
  v1::Refusal* last_shortage_ = nullptr;

  Arena* arena_ = nullptr;
  std::string_view actor_;
  std::string_view reference_;
  std::string note_;
  int64_t step_ = 0;
  int64_t time_ = 0;
  size_t keys_before_ = 0;
  Findings findings_;
  std::vector<CounterUse*> staged_counters_;
  std::vector<RecordUse*> staged_records_;
  std::vector<StagedFlow> staged_flows_;
  std::vector<LaterReference> later_references_;
  bool has_flows_ahead_ = false;
};

// Puts the keys into the view. False gives up.
using Loader = absl::FunctionRef<bool(std::span<const Key>)>;

// Runs `work` on a fresh Tx until the view lacks nothing that it reads. Null if `load` gave up. It
// ends, since each pass loads more and an operation reads a bounded number of keys.
std::unique_ptr<Tx> RunUntilLoaded(const View& view, Time now, const Scope& scope,
                                   absl::FunctionRef<void(Tx&)> work, Loader load);

}  // namespace inventoryd
