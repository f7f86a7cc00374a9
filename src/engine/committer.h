// Commits one unit's entries to the journal, all that are waiting in one transaction.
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

  Committer(Journal& journal, int unit) : journal_(journal), unit_(unit) {}

  void StartEpoch(const Head& head);
  void Note(const Head& head);
  Progress progress() const;
  // In the order of the chain.
  void Offer(JournalEntry entry);
  // Throws MysqlError.
  Fate Await(const Position& epoch, const Position& entry);

 private:
  Journal& journal_;
  const int unit_;
  std::mutex commit_mutex_;
  mutable std::mutex mutex_;
  Position epoch_;
  Position last_committed_;
  int64_t held_ = 0;
  std::vector<JournalEntry> waiting_;
};

}  // namespace inventoryd
