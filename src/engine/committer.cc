#include "engine/committer.h"

namespace inventoryd {

void Committer::StartEpoch(const Head& head) {
  const std::lock_guard lock(mutex_);
  epoch_ = head.epoch;
  last_committed_ = head.last;
  held_ = head.last.number;
  waiting_.clear();
}

void Committer::Note(const Head& head) {
  const std::lock_guard lock(mutex_);
  if (head.epoch == epoch_ && head.last.number > last_committed_.number)
    last_committed_ = head.last;
}

Committer::Progress Committer::progress() const {
  const std::lock_guard lock(mutex_);
  return {last_committed_.number, held_};
}

void Committer::Offer(JournalEntry entry) {
  const std::lock_guard lock(mutex_);
  held_ = entry.at.number;
  waiting_.push_back(std::move(entry));
}

Committer::Fate Committer::Await(const Position& epoch, const Position& entry) {
  const std::lock_guard committing(commit_mutex_);
  std::unique_lock lock(mutex_);
  if (entry == last_committed_) return Fate::kCommitted;
  std::vector<JournalEntry> entries = std::exchange(waiting_, {});
  std::erase_if(entries, [&](const auto& it) { return it.at.number <= last_committed_.number; });
  lock.unlock();
  Journal::Appended appended;
  try {
    appended = journal_.Append(unit_, entries, entry.number);
  } catch (const MysqlError&) {
    lock.lock();
    waiting_.insert(waiting_.begin(), std::make_move_iterator(entries.begin()),
                    std::make_move_iterator(entries.end()));
    throw;
  }
  Note(appended.head);
  if (appended.id == entry.id || appended.head.last == entry) return Fate::kCommitted;
  if (!appended.head.IsOpenIn(epoch)) return Fate::kSealed;
  return !appended.id && appended.head.last.number > entry.number ? Fate::kUnknown : Fate::kBroken;
}

}  // namespace inventoryd
