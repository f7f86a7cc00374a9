// A round's way while its unit is open: applied by the script in Redis, committed to the journal.
#pragma once

#include <atomic>

#include "engine/committer.h"
#include "engine/path.h"

namespace inventoryd {

// What rounds keep of Redis from one to the next: a connection and a view. Two sessions of one unit
// are as safe side by side as two daemons, since the script checks each plan.
// Thread-safe: a path holds it from its start until its plan is applied.
class RedisSession {
 public:
  RedisSession(std::unique_ptr<LiveStore> redis, size_t view_bytes)
      : view_bytes_(view_bytes), redis_(std::move(redis)) {}

  bool busy() const { return busy_; }
  int64_t scripts() const { return scripts_; }
  std::string node() const;

 private:
  friend class RedisPath;

  const size_t view_bytes_;
  const int64_t caller_ = NewId();
  std::atomic<bool> busy_ = false;
  std::atomic<int64_t> scripts_ = 0;

  std::mutex in_use_;
  const std::unique_ptr<LiveStore> redis_;
  std::shared_ptr<Committer> committer_;
  View view_;
  int64_t dropped_ = 0;
  int conflicts_ = 0;

  mutable std::mutex node_mutex_;
  std::string node_;
};

class RedisPath : public Path {
 public:
  RedisPath(const EngineContext& context, RedisSession& session,
            std::shared_ptr<Committer> committer);
  ~RedisPath() override { LeaveSession(); }

  const Scope& scope() const override { return committer_->scope(); }
  const View& view() const override { return session_.view_; }
  bool Prepare(const Round& round) override;
  bool Load(std::span<const Key> keys) override;
  Applied Apply(Round& round, Tx& plan) override;
  bool Commit() override;

 private:
  void LeaveSession();
  // False if the epoch has ended.
  bool ReadHead();
  Verdict Propose(Tx& plan);
  Verdict RunScript(Proposal& proposal, JournalEntry& entry);
  Applied Recover(Verdict::Status status);

  const EngineContext& context_;
  RedisSession& session_;
  std::unique_lock<std::mutex> in_session_;
  const std::shared_ptr<Committer> committer_;
  const int unit_;

  bool prepared_ = false;
  int old_lookups_ = 0;
  int64_t lookup_ = 0;
  std::optional<Position> mysql_head_;
  Position redis_head_;  // The round's answers hold once this entry is committed.
};

}  // namespace inventoryd
