// A transaction that holds the right to write the tables.
#pragma once

#include "mysql/client/pool.h"
#include "mysql/flush/table_writer.h"

namespace inventoryd {

// Destroying it without Commit rolls back.
class FlushLock {
 public:
  enum class Wait { kNo, kYes };
  // The heads to lock as well: one unit's, none, or all, which also seals them.
  static constexpr int kNoUnit = -1;
  static constexpr int kAllUnits = -2;

  FlushLock(MysqlPool& pool, Wait wait, int unit);
  ~FlushLock();
  FlushLock(const FlushLock&) = delete;
  FlushLock& operator=(const FlushLock&) = delete;

  // False if it did not wait and another has the lock.
  bool held() const { return held_; }
  // Of the units in use, read under the lock.
  const std::vector<Head>& heads() const { return heads_; }
  MysqlConnection& connection() { return *connection_; }
  const LogEnd& log_end() const { return log_end_; }
  int64_t sealed_writes() const { return sealed_writes_; }

  // Flushes the oldest entries and commits. A damaged entry stops only its own unit.
  Tables::Flushed FlushStep();
  // After FlushStep: whether the unit's next entry is damaged.
  bool IsStuck(int unit) const { return stuck_[unit]; }
  // Runs what is left in `sql` first.
  void Commit(Sql& sql);

 private:
  struct Waiting {
    int unit;
    int64_t number;
    int64_t weight;
    int64_t bytes;
    Time appended;
  };
  // By unit and number; damaged ones are left out.
  using Payloads = absl::flat_hash_map<std::pair<int, int64_t>, const stored::Entry*>;

  std::vector<Waiting> ChooseEntries();
  Payloads ReadEntries(std::span<const Waiting> chosen, Arena& arena);

  MysqlPool& pool_;
  MysqlPool::Lease connection_;
  bool held_ = false;
  bool finished_ = false;
  LogEnd log_end_;
  int64_t sealed_writes_ = 0;
  std::vector<Head> heads_;
  std::bitset<kMaxUnits> stuck_;
};

}  // namespace inventoryd
