// Commits the entries of one unit, epoch and term: all that are waiting in one transaction.
#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "store/journal.h"

namespace inventoryd {

// Thread-safe.
class Committer {
 public:
  enum class Fate {
    kCommitted,
    kSealed,   // The epoch or the term ended without it.
    kBroken,   // The chain has another entry there, or lacks the one before: Redis has diverged.
    kUnknown,  // Its row is trimmed.
  };
  struct Progress {
    int64_t committed = 0;
    int64_t held = 0;  // Entries up to here are committed, or wait in this committer.
  };

  Committer(Journal& journal, int unit, const Head& head);

  const Position& epoch() const { return epoch_; }
  int64_t term() const { return term_; }
  const Scope& scope() const { return scope_; }
  // False once its epoch or its term has ended.
  bool Serves(const Head& head) const { return head.term == term_ && head.IsOpenIn(epoch_); }
  void Note(const Head& head);

  // Runs a script and its Offers, one at a time, which keeps the order of the chain. After a
  // RedisError it only throws that again: the epoch is ending, and each try could wait out a
  // timeout.
  void Propose(absl::FunctionRef<void(const Progress&)> script);
  void Offer(JournalEntry entry);
  // These throw MysqlError. An entry that is committed may be answered from once it is secured.
  Fate Await(const Position& entry);
  void Secure(const Position& entry) { journal_.Secure(term_, scope_.unit, epoch_, entry); }

 private:
  // Needs `mutex_`.
  bool IsKnownCommitted(const Position& entry) const;

  Journal& journal_;
  const Scope scope_;
  const int64_t term_;
  const Position epoch_;
  std::mutex proposing_;
  std::exception_ptr redis_failure_;
  std::mutex mutex_;
  std::condition_variable commit_ended_;
  bool committing_ = false;
  std::deque<Position> lately_committed_;
  Position last_committed_;
  int64_t held_;
  std::vector<JournalEntry> waiting_;
};

}  // namespace inventoryd
