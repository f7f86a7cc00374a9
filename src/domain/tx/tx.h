// A working copy that a round's operations run on, in order. Each read records its own guard, so
// the result is one change that a store can check and apply without knowing the rules.
#pragma once

#include <absl/container/inlined_vector.h>

#include <deque>
#include <limits>
#include <vector>

#include "domain/tx/view.h"

namespace inventoryd {

// Whose stock a Tx sees. With `units` 1 that is all of it.
struct Scope {
  int unit = 0;
  int units = 1;
  int64_t generation = 0;  // Rises with each transaction over all units.
};

struct Moment {
  explicit Moment(Time now);
  Time time;
  std::string date;  // YYYY-MM-DD, UTC.
};

// The plan holds while each slot of the stored counter lies within [low, high].
struct CounterUse {
  static constexpr int64_t kUnbounded = int64_t{1} << 53;

  Key key;
  SeenCounter seen;
  Counter low;
  Counter high;
  Counter delta{};
  Counter staged{};    // By the running operation.
  int64_t supply = 0;  // See Tx::UpTo.
  int takes = 0;       // Operations that lowered `free`.
  int entry_index = -1;
  bool is_staged = false;
};

// The plan holds while the stored record is still the one seen.
struct RecordUse {
  Key key;
  SeenRecord seen;
  const Message* current = nullptr;
  stored::RecordWrite* write = nullptr;
};

struct Delta {
  int64_t free = 0;
  int64_t frozen = 0;
  int64_t sold = 0;
  int64_t incoming = 0;
  int64_t unshipped = 0;
};

class AllocationMemo;

// Not thread-safe. `view` must not change while operations run. An operation's writes are staged
// until Commit, and its own reads do not see them.
class Tx {
 public:
  // What the running operation met.
  struct Findings {
    const RecordUse* damaged = nullptr;
    absl::InlinedVector<const CounterUse*, 2> short_counters;  // Had less than was wanted.
    bool needs_all_units = false;  // One bucket cannot answer for this operation.
  };

  Tx(const View& view, Time now, Scope scope);

  // For rules.

  const Moment& now() const { return now_; }
  const Scope& scope() const { return scope_; }

  // clamp(free - floor, 0, wanted). A counter may start at `supply` instead of 0; that amount lies
  // in the bucket that its key hashes to.
  int64_t UpTo(const Key& key, int64_t wanted, int64_t floor = 0, int64_t supply = 0);
  int64_t Exact(const Key& key, Slot slot);
  // Unguarded: nothing that is written may depend on it.
  Counter Peek(const Key& key);
  bool IsDamaged(const Key& key) { return UseRecord(key).seen.damaged; }
  // Null if there is none. Reading a damaged record gets the operation refused.
  const Message* Get(const Key& key);
  template <class Record>
  const Record* Get(const Key& key) {
    return static_cast<const Record*>(Get(key));
  }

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
  // Changes a level and logs the flow; the only way to do either, so that flows add up.
  void Post(stored::FlowKind kind, const Key& level, const Delta& delta);
  // Logs a flow with no delta.
  void Mark(stored::FlowKind kind, Key subject);
  void AddToAllowance(const Key& key, int64_t delta);
  void AddMoved(const Key& key, int64_t delta);
  // The record is read at Commit.
  void Put(const Key& key, const Message* record);
  void Discard();
  // For a rule whose answer shows totals, even where it writes nothing.
  void NeedAllUnits() { findings_.needs_all_units = true; }

  std::shared_ptr<AllocationMemo>& allocation_memo() { return allocation_memo_; }

  // For planners.

  void ExpectRecords(size_t count) { record_index_.reserve(count); }
  void Begin(Arena* arena, std::string_view actor);
  const Findings& findings() const { return findings_; }
  bool has_staged_writes() const;
  size_t StagedBytes() const;
  // A SKU whose stock the staged writes would take past kMaxTotal, or null.
  const CounterUse* FindOverflow();
  void Commit();

  // Keys that the view lacks. If there are any, load them and plan again.
  const std::vector<Key>& missing() const { return missing_; }
  const std::deque<CounterUse>& counters() const { return counters_; }
  const std::deque<RecordUse>& records() const { return records_; }
  bool writes() const { return entry_->counters_size() > 0 || weight() > 0; }
  // The rows that the change will cost the flusher.
  int weight() const { return std::max(entry_->flows_size(), entry_->records_size()); }
  size_t bytes() const { return bytes_; }
  // Call once, after the last operation.
  const stored::Entry& FinishEntry();

 private:
  struct StagedFlow {
    stored::FlowKind kind;
    CounterUse* level;
    Delta delta;
    Key subject;
  };

  CounterUse& UseCounter(const Key& key);
  RecordUse& UseRecord(const Key& key);
  CounterUse& Stage(const Key& key, int64_t free);
  void CommitFlow(StagedFlow& staged, bool first);

  const View& view_;
  const Moment now_;
  const Scope scope_;
  Arena entry_arena_;
  stored::Entry* entry_;
  size_t bytes_ = 0;
  std::deque<CounterUse> counters_;
  std::deque<RecordUse> records_;
  ViewMap<CounterUse*> counter_index_;
  ViewMap<RecordUse*> record_index_;
  std::vector<Key> missing_;
  std::shared_ptr<AllocationMemo> allocation_memo_;

  Arena* arena_ = nullptr;
  std::string_view actor_;
  std::string_view reference_;
  std::string note_;
  Findings findings_;
  std::vector<CounterUse*> staged_counters_;
  std::vector<std::pair<RecordUse*, const Message*>> staged_records_;
  std::vector<StagedFlow> staged_flows_;
};

}  // namespace inventoryd
