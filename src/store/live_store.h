// One unit's live state in Redis.
#pragma once

#include <memory>
#include <span>

#include "store/chain.h"

namespace inventoryd {

struct Proposal {
  int64_t term = 0;
  Position epoch;
  const Tx* tx = nullptr;
  const stored::Entry* change = nullptr;  // Null if the plan writes nothing.
  const JournalEntry* entry = nullptr;    // `change`, packed; Redis gives it its place.
  int64_t lookup = 0;     // The oldest checkpoint at which the plan looked in the tables.
  int64_t committed = 0;  // MySQL is known to have the chain up to here.
  int64_t held = 0;       // The caller has the uncommitted entries up to here.
  int64_t droppable = 0;  // Records written up to here may leave Redis.
  int64_t caller = 0;
  bool claims_turn = false;
};

struct Verdict {
  // As in apply.lua.
  enum Status {
    kApplied,
    kConflict,    // The view now has the fresh values.
    kOldLookup,   // Redis has dropped records since the look-up.
    kWait,        // Another daemon has the turn.
    kFull,        // Too many entries await their commit.
    kBehind,      // Redis has lost entries.
    kOtherEpoch,  // Redis is in a later epoch or term.
  };
  Status status = kApplied;
  Position head;  // The proposal's own entry, if it was applied and has one.
  int64_t previous_id = 0;
  int64_t dropped = 0;
  int64_t size = 0;                   // Counters and records in Redis.
  bool as_planned = true;             // Every counter was exactly as the view had it.
  std::vector<JournalEntry> entries;  // Uncommitted, and not held by the caller.
};

// For one thread at a time. Methods throw RedisError, and connect again on the next call.
class LiveStore {
 public:
  virtual ~LiveStore() = default;

  // Brings `view` up to date with what Redis has; the Tx's records are invalid afterwards.
  virtual Verdict Apply(const Proposal& proposal, View& view) = 0;

  struct Loaded {
    Position epoch;  // Zero if Redis is empty.
    Position head;
    std::vector<Key> lacking;
  };
  // One atomic read. If Redis is not in `epoch`, it lacks everything.
  virtual Loaded Load(const Position& epoch, std::span<const Key> keys, View& view) = 0;

  // Frees the state of epochs up to `sealed_epoch`. Returns a later epoch that Redis has, or 0.
  virtual int64_t Discard(int64_t sealed_epoch) = 0;
  // Throws unless Redis takes writes.
  virtual void CheckWritable() = 0;
  virtual void Disconnect() = 0;
  // HOST:PORT, as last reached.
  virtual std::string node() const = 0;
};

// Thread-safe.
using LiveStoreFactory = std::function<std::unique_ptr<LiveStore>(int unit)>;

}  // namespace inventoryd
