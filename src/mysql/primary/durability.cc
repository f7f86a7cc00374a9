#include "mysql/primary/durability.h"

#include <algorithm>

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kHeartPause(100);
// With that pause, the lease is renewed just before it ends.
constexpr std::chrono::milliseconds kRenewAfter(500);

}  // namespace

Durability::Durability(MysqlPool& pool)
    : pool_(pool),
      slot_(static_cast<int>(NewId() % kMaxUnits)),
      heart_(kHeartPause, [this](const std::stop_token&) { BeatIfDue(); }) {}

void Durability::Start(int64_t term, const Marks& first) {
  const std::lock_guard lock(mutex_);
  term_ = term;
  ++starts_;
  first_ = first;
  durable_ = {};
  last_commit_ = {};
  beating_since_.reset();
  timeout_ = kStatementTimeout;
  fault_.clear();
  heart_.Wake();
}

void Durability::Stop() {
  const std::lock_guard lock(mutex_);
  term_ = 0;
  beaten_.notify_all();
}

Owed Durability::owed() const {
  const std::lock_guard lock(mutex_);
  return owed_;
}

void Durability::ForgiveOwed() {
  const std::lock_guard lock(mutex_);
  owed_ = {};
}

void Durability::NoteCommit(int64_t term, Steady::time_point began, std::span<const Mark> marks) {
  const std::lock_guard lock(mutex_);
  if (term != term_) return;
  last_commit_ = std::max(last_commit_, began);
  for (const Mark& mark : marks) durable_[mark.index] = std::max(durable_[mark.index], mark.value);
  beaten_.notify_all();
}

void Durability::AwaitDurable(int64_t term, std::span<const Mark> marks) {
  Await(term, marks, Steady::duration::max());
}

void Durability::AwaitCurrent(int64_t term, std::span<const Mark> marks) {
  Await(term, marks, kPrimaryLease);
}

void Durability::AwaitHeartbeat(int64_t term) { Await(term, {}, Steady::duration::min()); }

void Durability::Await(int64_t term, std::span<const Mark> marks, Steady::duration max_age) {
  std::unique_lock lock(mutex_);
  const auto is_durable = [&](const Mark& mark) { return mark.value <= durable_[mark.index]; };
  if (!std::ranges::all_of(marks, is_durable) || Steady::now() - last_commit_ > max_age) {
    AwaitNextBeat(lock, term);
  }
  if (term != term_ || term_ == 0) throw MysqlError("MySQL's primary has changed");
  for (const Mark& mark : marks) {
    durable_[mark.index] = std::max(durable_[mark.index], mark.value);
    if (!mark.is_write || mark.value <= first_[mark.index]) continue;
    // A server that has this term also has all that was owed before it.
    if (owed_.term != term) owed_ = {term};
    owed_.marks[mark.index] = std::max(owed_.marks[mark.index], mark.value);
  }
}

// Any commit that begins from now on will do.
void Durability::AwaitNextBeat(std::unique_lock<std::mutex>& lock, int64_t term) {
  const Steady::time_point asked = Steady::now();
  wanted_ = true;
  heart_.Wake();
  const auto is_covered = [&] { return term != term_ || last_commit_ > asked; };
  beaten_.wait_for(lock, kStatementTimeout,
                   [&] { return is_covered() || !PulseLocked().fault.empty(); });
  if (!is_covered()) throw MysqlError(fault_.empty() ? "MySQL does not commit in time" : fault_);
}

Durability::Pulse Durability::pulse() const {
  const std::lock_guard lock(mutex_);
  return PulseLocked();
}

Durability::Pulse Durability::PulseLocked() const {
  Pulse pulse{.last_commit = last_commit_, .fault = fault_};
  if (beating_since_) pulse.waiting = Steady::now() - *beating_since_;
  if (pulse.waiting > kStatementTimeout) {
    pulse.fault = "MySQL does not finish a commit: check its disk, its replicas and its locks";
  }
  return pulse;
}

void Durability::BeatIfDue() {
  std::unique_lock lock(mutex_);
  const Steady::time_point began = Steady::now();
  if (term_ == 0 || (!wanted_ && fault_.empty() && began - last_commit_ < kRenewAfter)) return;
  wanted_ = false;
  beating_since_ = began;
  const int64_t start = starts_;
  const std::chrono::seconds timeout = timeout_;
  lock.unlock();
  std::string fault;
  try {
    CommitBeat(timeout);
  } catch (const MysqlError& error) {
    fault = error.what();
  }
  lock.lock();
  if (start != starts_) return;
  if (fault.empty()) {
    last_commit_ = std::max(last_commit_, began);
    if (std::exchange(timeout_, kStatementTimeout) != kStatementTimeout) connection_.reset();
  } else if (Steady::now() - began >= timeout) {
    // A commit that waits for a replica keeps its place on the server after we have given up. A
    // steady stream of those would use up all its connections.
    timeout_ = std::min(2 * timeout, kLongTimeout);
    fault = PulseLocked().fault;
  }
  fault_ = std::move(fault);
  beating_since_.reset();
  beaten_.notify_all();
}

void Durability::CommitBeat(std::chrono::seconds timeout) {
  const Steady::time_point began = Steady::now();
  for (bool reused = connection_ != nullptr;; reused = false) {
    try {
      if (!reused) connection_ = pool_.Open(timeout);
      Sql sql(*connection_);
      if ((sql << "UPDATE heartbeat SET beats=beats+1 WHERE slot=" << slot_).Run() == 1) return;
      throw MysqlError("the table heartbeat lacks a row");
    } catch (const MysqlError&) {
      connection_.reset();
      // A connection that was merely closed is no fault if a new one works.
      if (!reused || Steady::now() - began >= timeout) throw;
    }
  }
}

}  // namespace inventoryd
