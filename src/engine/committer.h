// Commits the entries of one epoch of one unit, all that are waiting in one transaction.
#pragma once

#include <mutex>

#include "store/journal.h"

namespace inventoryd {

// Thread-safe.
class Committer {
 public:
  enum class Fate {
    kCommitted,
    kSealed,   // The epoch ended without it.
    kBroken,   // The chain has another entry there, or lacks the one before: Redis has diverged.
    kUnknown,  // Its row is trimmed.
  };
  struct Progress {
    int64_t committed = 0;
    int64_t held = 0;  // Entries up to here are committed, or wait in this committer.
  };

  Committer(Journal& journal, int unit, const Head& head);

  const Position& epoch() const { return epoch_; }
  const Scope& scope() const { return scope_; }
  void Note(const Head& head);
  Progress progress() const;
  // Hold it from `progress` through a script to the last Offer: that keeps the order of the chain.
  std::mutex& proposing() { return proposing_; }
  void Offer(JournalEntry entry);
  // Throws MysqlError.
  Fate Await(const Position& entry);

 private:
  Journal& journal_;
  const Scope scope_;
  const Position epoch_;
  std::mutex proposing_;
  std::mutex committing_;
  mutable std::mutex mutex_;
  Position last_committed_;
  int64_t held_;
  std::vector<JournalEntry> waiting_;
};

}  // namespace inventoryd
