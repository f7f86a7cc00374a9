#include "mysql/primary/server_checks.h"

#include <absl/strings/ascii.h>

#include <format>

#include "mysql/client/phrases.h"

namespace inventoryd {
namespace {

constexpr int64_t kMinPacketBytes = 16 << 20;
using Version = std::array<int64_t, 3>;
constexpr Version kMinMariadb{10, 6, 0};  // For SKIP LOCKED.
constexpr Version kMinMysql{8, 0, 14};    // For group_replication_consistency.

// By name in lower case. One that the server lacks is empty.
using Variables = TextMap<std::string>;

Variables ReadVariables(MysqlConnection& connection) {
  Variables variables;
  const RowHandler add = [&](Row& row) {
    const std::string name = absl::AsciiStrToLower(std::string(row.Text()));
    variables[name] = row.Text();
  };
  Sql sql(connection);
  sql << "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'max_allowed_packet', "
         "'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format', 'wsrep_on', "
         "'group_replication_group_name', 'group_replication_single_primary_mode', "
         "'rpl_semi_sync_master_enabled', 'rpl_semi_sync_source_enabled')"
      << add << "SHOW GLOBAL STATUS LIKE 'Rpl\\_semi\\_sync\\_%\\_status'" << add;
  sql.Run();
  return variables;
}

Version VersionIn(std::string_view text) {
  Version version{};
  for (int64_t& part : version) {
    part = NumberIn(text);
    text.remove_prefix(text.find('.') + 1);
  }
  return version;
}

bool IsInGroup(Variables& has) { return !has["group_replication_group_name"].empty(); }

std::string WhyUnusable(Variables& has) {
  const std::string version = has["version"];
  if (VersionIn(version) < (version.find("MariaDB") != version.npos ? kMinMariadb : kMinMysql)) {
    return std::format("version is {}: it must be MariaDB 10.6, MySQL 8.0.14 or later", version);
  }
  if (const int64_t packet = NumberIn(has["max_allowed_packet"]); packet < kMinPacketBytes) {
    return std::format("max_allowed_packet is {}: set it to 16M or more", packet);
  }
  if (has["log_bin"] == "ON" && has["binlog_format"] == "STATEMENT") {
    return "binlog_format is STATEMENT, which cannot log our transactions: set it to ROW";
  }
  return "";
}

std::string WhyLossy(Variables& has) {
  constexpr const char* kCrash = "{} is {}, so a crash can lose acknowledged writes: set it to 1";
  if (const std::string flush = has["innodb_flush_log_at_trx_commit"];
      flush != "1" && flush != "3") {
    return std::format(kCrash, "innodb_flush_log_at_trx_commit", flush);
  }
  if (has["log_bin"] == "ON" && has["sync_binlog"] != "1") {
    return std::format(kCrash, "sync_binlog", has["sync_binlog"]);
  }
  if (has["wsrep_on"] == "ON") {
    return "wsrep_on is ON, and Galera can lose commits and give stale reads: use semi-synchronous "
           "or Group Replication";
  }
  if (IsInGroup(has) && has["group_replication_single_primary_mode"] == "OFF") {
    return "group_replication_single_primary_mode is OFF, so members can give stale reads: set it "
           "to ON";
  }
  return "";
}

}  // namespace

v1::Replication CheckServer(MysqlConnection& connection, bool allow_lossy) {
  Variables has = ReadVariables(connection);
  if (const std::string why = WhyUnusable(has); !why.empty()) throw SetupError("MySQL's " + why);
  if (const std::string why = WhyLossy(has); !why.empty() && !allow_lossy) {
    throw SetupError("MySQL's " + why + ", or set allow-lossy-mysql");
  }
  const auto semi_sync = [&](const std::string& what) {
    return has["rpl_semi_sync_master_" + what] == "ON" ||
           has["rpl_semi_sync_source_" + what] == "ON";
  };
  return IsInGroup(has)         ? v1::REPLICATION_GROUP
         : semi_sync("status")  ? v1::REPLICATION_SEMI_SYNC
         : semi_sync("enabled") ? v1::REPLICATION_SEMI_SYNC_LAPSED
                                : v1::REPLICATION_NONE;
}

}  // namespace inventoryd
