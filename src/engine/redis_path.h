// A round's way while its unit is open: plan, apply in Redis, commit to the journal.
#pragma once

#include "engine/committer.h"
#include "engine/context.h"

namespace inventoryd {

// For one thread at a time, but for `scripts` and `node`. Two paths of one unit are as safe side by
// side as two daemons: each has its own view, and the script checks each plan.
class RedisPath {
 public:
  RedisPath(const EngineContext& context, int unit, size_t view_bytes);

  struct Applied {
    Position entry;  // The round's answers hold once this is committed.
    bool committed = false;
  };
  // Empty if the committer's epoch has ended. Throws RedisError and MysqlError.
  std::optional<Applied> Apply(Round& round, std::shared_ptr<Committer> committer);

  int64_t scripts() const { return scripts_; }
  std::string node() const;

 private:
  void Join(std::shared_ptr<Committer> committer);
  bool StartLookups(const Round& round);
  bool Load(std::span<const Key> keys);
  // False if the epoch has ended.
  bool ReadHead(Position& last);
  Verdict Propose(Tx& tx, bool claims_turn);
  Verdict RunScript(Proposal& proposal, JournalEntry& entry);

  const EngineContext context_;
  const int unit_;
  const size_t view_bytes_;
  const int64_t caller_ = NewId();
  const std::unique_ptr<LiveStore> redis_;
  std::shared_ptr<Committer> committer_;
  View view_;
  int64_t dropped_ = 0;
  int64_t lookup_ = 0;

  std::atomic<int64_t> scripts_ = 0;
  mutable std::mutex node_mutex_;
  std::string node_;
};

// False if the round must be planned again. Throws RedisError and MysqlError.
bool Commit(Committer& committer, const RedisPath::Applied& applied);

}  // namespace inventoryd
