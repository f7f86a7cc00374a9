#include "engine/committer.h"

#include <algorithm>

namespace inventoryd {

Committer::Committer(Journal& journal, int unit, const Head& head)
    : journal_(journal),
      scope_(head.ScopeOf(unit)),
      term_(head.term),
      epoch_(head.epoch),
      last_committed_(head.last),
      held_(head.last.number) {}

void Committer::Note(const Head& head) {
  const std::lock_guard lock(mutex_);
  if (head.term == term_ && head.epoch == epoch_ && head.last.number > last_committed_.number) {
    last_committed_ = head.last;
  }
}

void Committer::Propose(absl::FunctionRef<void(const Progress&)> script) {
  const std::lock_guard proposing(proposing_);
  if (redis_failure_) std::rethrow_exception(redis_failure_);
  std::unique_lock lock(mutex_);
  const Progress progress{last_committed_.number, held_};
  lock.unlock();
  try {
    script(progress);
  } catch (const RedisError&) {
    redis_failure_ = std::current_exception();
    throw;
  }
}

void Committer::Offer(JournalEntry entry) {
  const std::lock_guard lock(mutex_);
  held_ = entry.at.number;
  waiting_.push_back(std::move(entry));
}

Committer::Fate Committer::Await(const Position& entry) {
  const std::lock_guard committing(committing_);
  std::unique_lock lock(mutex_);
  if (entry == last_committed_) return Fate::kCommitted;
  std::vector<JournalEntry> entries = std::exchange(waiting_, {});
  std::erase_if(entries, [&](const auto& it) { return it.at.number <= last_committed_.number; });

  lock.unlock();
  bool appended = false;
  try {
    appended = !entries.empty() && journal_.Append(term_, scope_.unit, entries);
  } catch (const MysqlError&) {
    lock.lock();
    waiting_.insert(waiting_.begin(), std::make_move_iterator(entries.begin()),
                    std::make_move_iterator(entries.end()));
    throw;
  }
  if (appended) {
    Note({.last = entries.back().at, .epoch = epoch_, .term = term_});
    if (std::ranges::find(entries, entry, &JournalEntry::at) != entries.end())
      return Fate::kCommitted;
  }
  const Journal::Found found = journal_.Find(scope_.unit, entry.number);
  Note(found.head);
  if (found.head.term != term_) return Fate::kSealed;
  if (found.id == entry.id || found.head.last == entry) return Fate::kCommitted;
  if (!found.head.IsOpenIn(epoch_)) return Fate::kSealed;
  return !found.id && found.head.last.number > entry.number ? Fate::kUnknown : Fate::kBroken;
}

}  // namespace inventoryd
