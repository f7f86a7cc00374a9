// A real MariaDB or MySQL server: TEST_MYSQLD, or the distribution's.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"

namespace inventoryd::test {

using Row = std::vector<std::string>;  // NULL reads as "NULL"
using Rows = std::vector<Row>;

struct MysqlOptions {
  Arguments arguments;  // these come last, so they override
  int buffer_pool_mb = 128;
  int redo_log_mb = 32;
  bool faulty_disk = false;    // makes SetDiskFault work
  bool movable_clock = false;  // makes AdvanceClock work
};

// See faulty_disk.cc.
enum class DiskFault { kHoldLog, kFull };

bool MysqlIsMariadb();

// Commits are durable. kUser may do anything in the databases that CreateDatabase() makes.
class MysqlServer : public Server {
 public:
  static constexpr char kUser[] = "inventory";
  static constexpr char kPassword[] = "test-password";

  explicit MysqlServer(MysqlOptions options = {});

  // Kills the server if it is running, starts it on the same port and data, and waits for it.
  void Restart(const Arguments& more = {});
  static bool is_mariadb() { return MysqlIsMariadb(); }

  void SetDiskFault(DiskFault fault) const;
  bool DiskFaultStruck() const;
  bool ClearDiskFault() const;  // returns whether it struck

  // Steps the server's wall clock forward, for good. Daemons follow it a moment later.
  void AdvanceClock(std::chrono::seconds step);
  std::chrono::system_clock::time_point Now() const;  // by the server's clock

  // Returns the name of a new, empty database.
  std::string CreateDatabase();
  // One of inventoryd's, as a dump would while daemons serve. Returns the copy's name.
  std::string CopyDatabase(const std::string& database);
  std::string Url(const std::string& database) const { return Url(database, port()); }
  static std::string Url(const std::string& database, int proxy_port) {
    return Url(database, std::vector{proxy_port});
  }
  static std::string Url(const std::string& database, const std::vector<int>& ports);

  // As root, on a new connection, so any thread may call. `database` may be empty.
  Rows Query(const std::string& database, const std::string& sql) const;
  int64_t QueryNumber(const std::string& database, const std::string& sql) const;  // NULL is 0

 private:
  Arguments CommonArguments() const;
  void Install() const;
  void WriteClockShift() const;

  MysqlOptions options_;
  std::string program_;
  std::chrono::seconds clock_shift_{0};
};

// One connection as root, for work that holds a transaction or a lock.
class MysqlSession {
 public:
  MysqlSession(const MysqlServer& server, const std::string& database);
  ~MysqlSession();

  // Runs statements separated by semicolons, and returns the rows of all. Throws on an error.
  Rows Query(const std::string& sql);
  // One column of the first row of one statement.
  std::string Field(const std::string& sql, std::string_view column);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

// Any bytes as an SQL literal.
std::string SqlLiteral(std::string_view bytes);

}  // namespace inventoryd::test
