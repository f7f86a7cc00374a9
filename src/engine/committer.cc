#include "engine/committer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace inventoryd {
namespace {

// More than can wait for a commit at once.
constexpr size_t kRememberedCommits = 64;

}  // namespace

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

bool Committer::IsKnownCommitted(const Position& entry) const {
  return entry == last_committed_ || std::ranges::count(lately_committed_, entry) > 0;
}

Committer::Fate Committer::Await(const Position& entry) {
  std::unique_lock lock(mutex_);
  commit_ended_.wait(lock, [&] { return !committing_ || IsKnownCommitted(entry); });
  if (IsKnownCommitted(entry)) return Fate::kCommitted;
  committing_ = true;
  const absl::Cleanup end_commit = [&] {
    if (!lock) lock.lock();
    committing_ = false;
    commit_ended_.notify_all();
  };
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
    lock.lock();
    for (const JournalEntry& done : entries) lately_committed_.push_back(done.at);
    while (lately_committed_.size() > kRememberedCommits) lately_committed_.pop_front();
    if (IsKnownCommitted(entry)) return Fate::kCommitted;
    lock.unlock();
  }
  const Journal::Found found = journal_.Find(scope_.unit, entry.number);
  Note(found.head);
  if (found.head.term != term_) return Fate::kSealed;
  if (found.id == entry.id || found.head.last == entry) return Fate::kCommitted;
  if (!found.head.IsOpenIn(epoch_)) return Fate::kSealed;
  return !found.id && found.head.last.number > entry.number ? Fate::kUnknown : Fate::kBroken;
}

}  // namespace inventoryd
