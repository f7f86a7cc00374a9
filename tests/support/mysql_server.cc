#include "support/mysql_server.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <fcntl.h>
#include <mysql.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace inventoryd::test {
namespace {

std::string MysqlProgram() {
  const std::string chosen = EnvironmentOr("TEST_MYSQLD", "");
  return chosen.empty() ? FindProgram({"mariadbd", "mysqld"}) : FindProgram({chosen});
}

// The client library wants to be told of the process, and of each thread.
struct MysqlThread {
  MysqlThread() {
    [[maybe_unused]] static const int started = mysql_library_init(0, nullptr, nullptr);
    mysql_thread_init();
  }
  ~MysqlThread() { mysql_thread_end(); }
};

void AppendRows(MYSQL_RES& result, Rows& rows) {
  while (MYSQL_ROW values = mysql_fetch_row(&result)) {
    const auto* sizes = mysql_fetch_lengths(&result);
    Row& row = rows.emplace_back();
    for (unsigned i = 0; i < mysql_num_fields(&result); ++i) {
      row.push_back(values[i] == nullptr ? "NULL" : std::string(values[i], sizes[i]));
    }
  }
}

}  // namespace

bool MysqlIsMariadb() {
  static const bool is_it =
      RunProgram({MysqlProgram(), "--no-defaults", "--version"}).out.find("MariaDB") !=
      std::string::npos;
  return is_it;
}

MysqlServer::MysqlServer(MysqlOptions options)
    : options_(std::move(options)), program_(MysqlProgram()) {
  std::signal(SIGPIPE, SIG_IGN);
  Install();
  if (options_.movable_clock) WriteClockShift();
  Restart();
  const std::string account = std::string(kUser) + "@'%'";
  Query("", "SET sql_log_bin=0; CREATE USER " + account + " IDENTIFIED BY '" + kPassword +
                "'; GRANT ALL ON `inventory%`.* TO " + account);
}

Arguments MysqlServer::CommonArguments() const {
  Arguments arguments = {
      program_, "--no-defaults", "--datadir=" + dir().File("data"),
      "--tmpdir=" + dir().path().string(),
      (is_mariadb() ? "--innodb-log-file-size=" : "--innodb-redo-log-capacity=") +
          std::to_string(options_.redo_log_mb) + "M"};
  if (geteuid() == 0) arguments.emplace_back("--user=root");
  return arguments;
}

void MysqlServer::Install() const {
  Arguments arguments = CommonArguments();
  if (is_mariadb()) {
    const auto base = std::filesystem::path(program_).parent_path().parent_path();
    arguments[0] = FindProgram({base / "bin/mariadb-install-db", "mariadb-install-db"});
    arguments.insert(arguments.end(), {"--auth-root-authentication-method=normal", "--skip-test-db",
                                       "--skip-name-resolve", "--debug-no-sync", "--force"});
  } else {
    arguments.emplace_back("--initialize-insecure");
  }
  arguments.emplace_back("--innodb-flush-log-at-trx-commit=0");
  const RunResult result = RunProgram(arguments, {.timeout = 3 * kPatience});
  if (result.exit_code != 0) {
    throw std::runtime_error("cannot create MySQL's files:\n" + result.out + result.err);
  }
}

void MysqlServer::Restart(const Arguments& more) {
  Arguments arguments = CommonArguments();
  arguments[1] = "--defaults-file=" + dir().Write("my.cnf", "");  // unlike none, keeps SET PERSIST
  arguments.insert(arguments.end(),
                   {"--bind-address=127.0.0.1", "--port=" + std::to_string(port()),
                    "--socket=" + dir().File("socket"), "--pid-file=" + dir().File("pid"),
                    "--innodb-buffer-pool-size=" + std::to_string(options_.buffer_pool_mb) + "M",
                    "--innodb-flush-log-at-trx-commit=1", "--max-connections=500",
                    "--skip-name-resolve", "--performance-schema=OFF"});
  if (!is_mariadb()) arguments.insert(arguments.end(), {"--mysqlx=OFF", "--skip-log-bin"});
  arguments.insert(arguments.end(), options_.arguments.begin(), options_.arguments.end());
  arguments.insert(arguments.end(), more.begin(), more.end());
  Environment environment;
  if (options_.faulty_disk) {
    // Saving statistics under a held log would stop the whole server, and so hide what it shows.
    arguments.emplace_back("--innodb-stats-persistent=OFF");
    environment = {{"LD_PRELOAD", FAULTY_DISK_LIBRARY}, {"FAULTY_DISK", dir().path().string()}};
  }
  if (options_.movable_clock) {
    environment["LD_PRELOAD"] += " " SHIFTED_CLOCK_LIBRARY;
    environment["CLOCK_SHIFT_FILE"] = dir().File("clock_shift");
  }
  Spawn(arguments, {.environment = environment});
  AwaitReady("MySQL", [this] {
    try {
      return QueryNumber("", "SELECT 1") == 1;
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

void MysqlServer::SetDiskFault(DiskFault fault) const {
  dir().Write(fault == DiskFault::kFull ? "full" : "hold", "");
}

bool MysqlServer::DiskFaultStruck() const { return std::filesystem::exists(dir().File("struck")); }

bool MysqlServer::ClearDiskFault() const {
  for (const char* fault : {"full", "hold"}) std::filesystem::remove(dir().File(fault));
  return std::filesystem::remove(dir().File("struck"));
}

void MysqlServer::AdvanceClock(std::chrono::seconds step) {
  if (!options_.movable_clock) throw std::runtime_error("AdvanceClock needs movable_clock");
  clock_shift_ += step;
  WriteClockShift();
}

std::chrono::system_clock::time_point MysqlServer::Now() const {
  return std::chrono::system_clock::now() + clock_shift_;
}

// In one store, since the server has the file mapped and must not see half of a number.
void MysqlServer::WriteClockShift() const {
  const FileDescriptor file(
      open(dir().File("clock_shift").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  void* mapped = ftruncate(file.get(), sizeof(time_t)) == 0
                     ? mmap(nullptr, sizeof(time_t), PROT_WRITE, MAP_SHARED, file.get(), 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED) throw std::runtime_error("cannot write MySQL's clock shift");
  std::atomic_ref(*static_cast<time_t*>(mapped)).store(clock_shift_.count());
  munmap(mapped, sizeof(time_t));
}

std::string MysqlServer::CopyDatabase(const std::string& database) {
  std::string copy = CreateDatabase();
  std::string create;
  std::string views;
  std::string fill =
      "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN; SELECT 1 FROM flush_state FOR "
      "UPDATE; SELECT 1 FROM journal_head FOR UPDATE;";
  for (const Row& table : Query(database, "SHOW FULL TABLES")) {
    if (table[1] == "VIEW") {
      // Its tables have no database in their names, since they are in the current one.
      views += Query(database, "SHOW CREATE VIEW " + table[0]).at(0).at(1) + ";";
      continue;
    }
    absl::StrAppend(&create, "CREATE TABLE ", copy, ".", table[0], " LIKE ", table[0], ";");
    absl::StrAppend(&fill, "INSERT INTO ", copy, ".", table[0], " SELECT * FROM ", table[0], ";");
  }
  Query(database, create + fill + "COMMIT");
  if (!views.empty()) Query(copy, views + "DO 0");
  return copy;
}

std::string MysqlServer::CreateDatabase() {
  static std::atomic<int> databases = 0;  // of all servers, since replicas share them
  std::string name = "inventory" + std::to_string(++databases);
  Query("", "CREATE DATABASE " + name);
  return name;
}

std::string MysqlServer::Url(const std::string& database, const std::vector<int>& ports) {
  const auto address = [](std::string* out, int port) { *out += LoopbackAddress(port); };
  return absl::StrCat("mysql://", kUser, ":", kPassword, "@", absl::StrJoin(ports, ",", address),
                      "/", database);
}

Rows MysqlServer::Query(const std::string& database, const std::string& sql) const {
  return MysqlSession(*this, database).Query(sql);
}

int64_t MysqlServer::QueryNumber(const std::string& database, const std::string& sql) const {
  const std::string value = Query(database, sql).at(0).at(0);
  return value == "NULL" ? 0 : std::stoll(value);
}

struct MysqlSession::Connection {
  std::unique_ptr<MYSQL, decltype(&mysql_close)> handle{mysql_init(nullptr), mysql_close};
};

MysqlSession::MysqlSession(const MysqlServer& server, const std::string& database) {
  static thread_local const MysqlThread thread;
  connection_ = std::make_unique<Connection>();
  MYSQL* mysql = connection_->handle.get();
  const unsigned timeout_seconds = 300;
  mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &timeout_seconds);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (mysql_real_connect(mysql, "localhost", "root", "", database.c_str(), 0,
                         server.dir().File("socket").c_str(), CLIENT_MULTI_STATEMENTS) == nullptr) {
    throw std::runtime_error(std::string("cannot connect to MySQL: ") + mysql_error(mysql));
  }
}

MysqlSession::~MysqlSession() = default;

Rows MysqlSession::Query(const std::string& sql) {
  MYSQL* mysql = connection_->handle.get();
  Rows rows;
  for (int status = mysql_real_query(mysql, sql.data(), sql.size()); status == 0;
       status = mysql_next_result(mysql)) {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(mysql),
                                                                          mysql_free_result);
    if (result) AppendRows(*result, rows);
    if (mysql_errno(mysql) != 0) break;
  }
  if (mysql_errno(mysql) != 0) {
    throw std::runtime_error(std::string(mysql_error(mysql)) + " in " + sql.substr(0, 500));
  }
  return rows;
}

std::string MysqlSession::Field(const std::string& sql, std::string_view column) {
  MYSQL* mysql = connection_->handle.get();
  mysql_real_query(mysql, sql.data(), sql.size());
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(mysql),
                                                                        mysql_free_result);
  Rows rows;
  if (result) AppendRows(*result, rows);
  for (unsigned i = 0; !rows.empty() && i < rows[0].size(); ++i) {
    if (mysql_fetch_field_direct(result.get(), i)->name == column) return rows[0][i];
  }
  throw std::runtime_error(
      absl::StrCat("no ", std::string(column), " in ", sql, ": ", mysql_error(mysql)));
}

std::string SqlLiteral(std::string_view bytes) {
  return "x'" + absl::BytesToHexString({bytes.data(), bytes.size()}) + "'";
}

}  // namespace inventoryd::test
