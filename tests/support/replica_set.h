// Database servers that hold one set of databases, of which one takes writes.
#pragma once

#include <deque>
#include <optional>

#include "support/mysql_server.h"
#include "support/proxy.h"

namespace inventoryd::test {

enum class Replication {
  kNone,         // one server
  kAsync,        // this and the next two: a primary and one replica
  kAfterSync,    // semi-synchronous, and never falling back
  kAfterCommit,  // the same, but a commit shows before the replica has it: MariaDB's default
  kGroup,        // three members; it needs MySQL
};

// primary() may be read from any thread; the rest is for one at a time.
class ReplicaSet {
 public:
  explicit ReplicaSet(Replication replication, const MysqlOptions& options = {});

  Replication replication() const { return replication_; }
  int size() const { return static_cast<int>(members_.size()); }
  MysqlServer& member(int index) { return members_.at(index); }
  int primary_index() const { return primary_; }
  MysqlServer& primary() { return member(primary_); }
  std::string Url(const std::string& database);  // lists every member

  // For a pair.
  void HoldReplication();  // the replica gets nothing more, until the link is released
  void ReleaseReplication();
  void CutReplication() { link_->SetReachable(false); }  // for good
  void AwaitReplica();  // until it has applied all that the primary has
  // Applies what the replica has received and lets it take writes, with no replica of its own.
  void Promote();

  // For a group.
  void AwaitElection();    // of a member other than primary()
  void Rejoin(int index);  // restarts it

  // A planned change of primary. The old one stays up, read-only.
  void SwitchOver();

 private:
  MysqlServer& replica() { return member(1 - primary_); }
  void StartPair();
  void Join(int index, bool first);
  void AwaitApplied(const std::string& position);

  const Replication replication_;
  std::deque<MysqlServer> members_;
  std::optional<Proxy> link_;
  std::atomic<int> primary_ = 0;
};

}  // namespace inventoryd::test
