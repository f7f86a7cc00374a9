// A transaction that holds the right to write the tables.
#pragma once

#include "mysql/flush/table_writer.h"
#include "mysql/site.h"

namespace inventoryd {

// Destroying it without Commit rolls back.
class FlushLock {
 public:
  enum class Wait { kNo, kYes };
  // The heads to lock as well: one unit's, none, or all, which also seals them.
  static constexpr int kNoUnit = -1;
  static constexpr int kAllUnits = -2;

  FlushLock(MysqlSite& site, Wait wait, int unit);
  ~FlushLock();
  FlushLock(const FlushLock&) = delete;
  FlushLock& operator=(const FlushLock&) = delete;

  // False if it did not wait and another has the lock.
  bool held() const { return held_; }
  // Of the units in use, read under the lock.
  const std::vector<Head>& heads() const { return heads_; }
  const TableEnds& ends() const { return ends_; }
  int64_t sealed_writes() const { return sealed_writes_; }
  // It has removed rows that a failed step left, so only this connection can write them again.
  bool found_leftovers() const { return found_leftovers_; }

  MysqlSite& site() { return site_; }
  MysqlConnection& connection() { return *connection_; }
  // What this daemon knows of the tables, kept for as long as nobody else has written them.
  KnownRows& rows() { return site_.writing.rows; }
  // For one writer at a time. Both may leave statements in `sql`.
  TableWriter Writer(std::span<const Change> changes) {
    return {rows(), heads_[0].units, ends_, changes};
  }
  void Write(TableWriter& writer, Sql& sql);

  // Runs what is left in `sql` first.
  void Commit(Sql& sql);

 private:
  MysqlSite& site_;
  const std::lock_guard<Turnstile> turn_;
  MysqlPool::Lease connection_;
  bool held_ = false;
  bool wrote_ = false;
  bool finished_ = false;
  bool found_leftovers_ = false;
  TableEnds ends_;
  int64_t sealed_writes_ = 0;
  std::vector<Head> heads_;
  std::vector<std::string> new_ids_;
};

}  // namespace inventoryd
