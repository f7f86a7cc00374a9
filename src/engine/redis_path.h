// A batch's way while its unit is open: plan, apply in Redis, commit to the journal.
#pragma once

#include "engine/committer.h"
#include "engine/context.h"

namespace inventoryd {

// The lane's lock guards it, except for Commit. Methods throw RedisError and MysqlError.
class RedisPath {
 public:
  RedisPath(const EngineContext& context, int unit);

  // Drops all that was read in another epoch.
  void StartEpoch(const Head& head);

  struct Applied {
    Position epoch;
    Position entry;  // The batch's answers hold once this is committed.
    bool committed = false;
  };
  // Empty if the epoch has ended.
  std::optional<Applied> Apply(Batch& batch);
  // False if the batch must be planned again.
  bool Commit(const Applied& applied);

  int64_t scripts() const { return scripts_; }
  std::string node() const;

 private:
  bool StartLookups(const Batch& batch);
  bool Load(std::span<const Key> keys);
  // False if the epoch has ended.
  bool ReadHead(Position& last);
  Verdict Propose(Tx& tx, bool claims_turn);

  const EngineContext context_;
  const int unit_;
  const int64_t caller_ = NewId();
  const std::unique_ptr<LiveStore> redis_;
  Committer committer_;
  Scope scope_;
  Position epoch_;
  View view_;
  int64_t dropped_ = 0;
  int64_t lookup_ = 0;

  std::atomic<int64_t> scripts_ = 0;
  mutable std::mutex node_mutex_;
  std::string node_;
};

}  // namespace inventoryd
