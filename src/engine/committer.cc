#include "engine/committer.h"

#include <algorithm>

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
  const Position entries_epoch = epoch_;
  lock.unlock();
  bool appended = false;
  try {
    appended = !entries.empty() && journal_.Append(unit_, entries);
  } catch (const MysqlError&) {
    lock.lock();
    waiting_.insert(waiting_.begin(), std::make_move_iterator(entries.begin()),
                    std::make_move_iterator(entries.end()));
    throw;
  }
  if (appended) {
    Note({.last = entries.back().at, .epoch = entries_epoch});
    if (std::ranges::find(entries, entry, &JournalEntry::at) != entries.end())
      return Fate::kCommitted;
  }
  const Journal::Found found = journal_.Find(unit_, entry.number);
  Note(found.head);
  if (found.id == entry.id || found.head.last == entry) return Fate::kCommitted;
  if (!found.head.IsOpenIn(epoch)) return Fate::kSealed;
  return !found.id && found.head.last.number > entry.number ? Fate::kUnknown : Fate::kBroken;
}

}  // namespace inventoryd
