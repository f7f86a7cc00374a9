#include "support/replica_set.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include <stdexcept>
#include <thread>

namespace inventoryd::test {
namespace {

constexpr char kReplicationLogin[] = "replication";

Arguments ArgumentsFor(Replication replication, int index) {
  Arguments arguments = {"--log-bin=binlog", "--relay-log=relay", "--sync-binlog=1",
                         absl::StrCat("--server-id=", index + 1)};
  const auto add = [&](const Arguments& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  const bool mariadb = MysqlIsMariadb();
  if (!mariadb) add({"--gtid-mode=ON", "--enforce-gtid-consistency=ON"});
  if (replication == Replication::kGroup) {
    // On the server's own port, since the group's other stack listens on every address.
    add({"--performance-schema=ON", "--report-host=127.0.0.1",
         "--plugin-load-add=group_replication.so", "--group-replication-communication-stack=MYSQL",
         "--group-replication-group-name=7a1c3f0e-5b52-4c69-9d41-0e6f2b8a9c11",
         "--group-replication-start-on-boot=OFF", "--group-replication-member-expel-timeout=0",
         "--group-replication-ssl-mode=REQUIRED", "--group-replication-recovery-use-ssl=ON",
         "--group-replication-consistency=EVENTUAL"});
    return arguments;
  }
  if (index > 0) add({"--read-only"});
  if (replication == Replication::kAsync) return arguments;
  const std::string role = mariadb ? (index == 0 ? "master" : "slave")  //
                                   : (index == 0 ? "source" : "replica");
  const std::string prefix = "--rpl-semi-sync-" + role;
  if (!mariadb) add({"--plugin-load-add=semisync_" + role + ".so"});
  add({prefix + "-enabled=ON"});
  if (index == 0) {
    const char* point = replication == Replication::kAfterSync ? "AFTER_SYNC" : "AFTER_COMMIT";
    add({prefix + "-timeout=1000000000", prefix + "-wait-point=" + point});
  }
  return arguments;
}

}  // namespace

ReplicaSet::ReplicaSet(Replication replication, const MysqlOptions& options)
    : replication_(replication) {
  if (replication == Replication::kNone) {
    members_.emplace_back(options);
    return;
  }
  if (replication == Replication::kGroup && MysqlIsMariadb()) {
    throw std::runtime_error("a group needs MySQL: name its server in TEST_MYSQLD");
  }
  for (int index = 0; index < (replication == Replication::kGroup ? 3 : 2); ++index) {
    MysqlOptions own = options;
    const Arguments more = ArgumentsFor(replication, index);
    own.arguments.insert(own.arguments.begin(), more.begin(), more.end());
    members_.emplace_back(own).Query(
        "", absl::StrCat("SET sql_log_bin=0; CREATE USER ", kReplicationLogin, " IDENTIFIED BY '",
                         kReplicationLogin, "'; GRANT ALL ON *.* TO ", kReplicationLogin));
  }
  if (replication != Replication::kGroup) {
    StartPair();
    return;
  }
  for (int index = 0; index < size(); ++index) Join(index, /*first=*/index == 0);
}

std::string ReplicaSet::Url(const std::string& database) {
  std::vector<int> ports;
  ports.reserve(members_.size());
  for (const MysqlServer& server : members_) ports.push_back(server.port());
  return MysqlServer::Url(database, ports);
}

void ReplicaSet::StartPair() {
  link_.emplace(primary().port());
  const char* statement =
      primary().is_mariadb()
          ? "CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT=$0, MASTER_USER='$1', "
            "MASTER_PASSWORD='$1', MASTER_USE_GTID=slave_pos, MASTER_CONNECT_RETRY=1"
          : "CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT=$0, "
            "SOURCE_USER='$1', SOURCE_PASSWORD='$1', SOURCE_AUTO_POSITION=1, "
            "GET_SOURCE_PUBLIC_KEY=1, SOURCE_CONNECT_RETRY=1";
  replica().Query(
      "", absl::Substitute(statement, link_->port(), kReplicationLogin) + "; START REPLICA");
  Await("the replica to connect", [&] {
    return primary().QueryNumber("",
                                 "SELECT COUNT(*) FROM information_schema.processlist WHERE "
                                 "command LIKE 'Binlog Dump%'") > 0;
  });
}

void ReplicaSet::HoldReplication() {
  link_->SetHook([](const Proxy::Chunk& chunk) {
    return chunk.direction == Proxy::Direction::kToClient ? Proxy::Action::kHold
                                                          : Proxy::Action::kPass;
  });
}

void ReplicaSet::ReleaseReplication() {
  link_->SetHook(nullptr);
  link_->Release();
}

void ReplicaSet::AwaitApplied(const std::string& position) {
  const char* function = replica().is_mariadb() ? "MASTER_GTID_WAIT" : "WAIT_FOR_EXECUTED_GTID_SET";
  if (replica().QueryNumber("", absl::StrCat("SELECT ", function, "('", position, "', 60)")) != 0) {
    throw std::runtime_error("the replica did not catch up:\n" + replica().Log());
  }
}

void ReplicaSet::AwaitReplica() {
  const char* position = primary().is_mariadb() ? "@@gtid_binlog_pos" : "@@gtid_executed";
  AwaitApplied(primary().Query("", absl::StrCat("SELECT ", position)).at(0).at(0));
}

void ReplicaSet::Promote() {
  CutReplication();
  MysqlSession session(replica(), "");
  session.Query("STOP REPLICA IO_THREAD");
  AwaitApplied(session.Field("SHOW REPLICA STATUS",
                             replica().is_mariadb() ? "Gtid_IO_Pos" : "Retrieved_Gtid_Set"));
  session.Query("STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only=OFF");
  primary_ = 1 - primary_;
}

void ReplicaSet::Join(int index, bool first) {
  std::vector<std::string> addresses;
  addresses.reserve(members_.size());
  for (const MysqlServer& server : members_) addresses.push_back(server.address());
  MysqlSession session(member(index), "");
  session.Query(absl::StrCat("SET GLOBAL group_replication_local_address='", addresses[index],
                             "', GLOBAL group_replication_group_seeds='",
                             absl::StrJoin(addresses, ","),
                             "', GLOBAL group_replication_bootstrap_group=", first ? 1 : 0));
  session.Query(
      absl::Substitute("START GROUP_REPLICATION USER='$0', PASSWORD='$0'; SET GLOBAL "
                       "group_replication_bootstrap_group=0",
                       kReplicationLogin));
  Await("a member to come online", [&] {
    std::this_thread::sleep_for(Duration(100));
    return session.Query(
               "SELECT member_state FROM performance_schema.replication_group_members WHERE "
               "member_id=@@server_uuid") == Rows{{"ONLINE"}};
  });
}

void ReplicaSet::AwaitElection() {
  const int old = primary_;
  Await("the group to elect a primary", [&] {
    for (int index = 0; index < size(); ++index) {
      if (index != old && member(index).QueryNumber("", "SELECT @@read_only") == 0)
        primary_ = index;
    }
    return primary_ != old;
  });
}

void ReplicaSet::Rejoin(int index) {
  member(index).Restart({"--super-read-only"});
  Join(index, /*first=*/false);
}

void ReplicaSet::SwitchOver() {
  if (replication_ != Replication::kGroup) {
    primary().Query("", "SET GLOBAL read_only=ON");
    AwaitReplica();
    return Promote();
  }
  member((primary_ + 1) % size())
      .Query("", "SELECT group_replication_set_as_primary(@@server_uuid)");
  AwaitElection();
}

}  // namespace inventoryd::test
