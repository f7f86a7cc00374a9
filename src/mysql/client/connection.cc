#include "mysql/client/connection.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>

#include <algorithm>
#include <charconv>

#include "mysql/client/parameters.h"

namespace inventoryd {
namespace {

constexpr size_t kMaxPrepared = 48;

// Under EVENTUAL, the default before MySQL 8.4, a group's new primary answers before it has applied
// its backlog. MariaDB skips the comment.
constexpr const char* kSessionSettings =
    "SET NAMES utf8mb4 COLLATE utf8mb4_bin;"
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;"
    "SET sql_mode='STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone='+00:00', autocommit=1,"
    "innodb_lock_wait_timeout=4, lock_wait_timeout=4, eq_range_index_dive_limit=2"
    "/*!80014 , group_replication_consistency=IF(@@group_replication_consistency='EVENTUAL',"
    "'BEFORE_ON_PRIMARY_FAILOVER', @@group_replication_consistency) */;";

void PrepareThread() {
  static const int started = mysql_library_init(0, nullptr, nullptr);
  if (started != 0) throw SetupError("the MySQL client library did not start");
  thread_local const struct ThreadUse {
    ThreadUse() { mysql_thread_init(); }
    ~ThreadUse() { mysql_thread_end(); }
  } use;
}

struct CloseStatement {
  void operator()(MYSQL_STMT* statement) const { mysql_stmt_close(statement); }
};

int DescriptorOf(MYSQL* mysql) {
#ifdef LIBMARIADB
  return mysql_get_socket(mysql);
#else
  return mysql->net.fd;
#endif
}

void SetTls(MYSQL* mysql, const std::string& authority) {
  if (!authority.empty()) mysql_options(mysql, MYSQL_OPT_SSL_CA, authority.c_str());
#ifdef LIBMARIADB
  const my_bool required = authority.empty() ? 0 : 1;
  mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &required);
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &required);
#else
  const unsigned mode = authority.empty() ? SSL_MODE_DISABLED : SSL_MODE_VERIFY_IDENTITY;
  mysql_options(mysql, MYSQL_OPT_SSL_MODE, &mode);
  // Without it, the first login after a server's restart fails.
  const bool yes = true;
  mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &yes);
#endif
}

}  // namespace

std::string_view Row::Text() {
  const char* value = *values_++;
  const Length length = *lengths_++;
  return value != nullptr ? std::string_view(value, length) : std::string_view();
}

int64_t Row::Int() {
  const std::string_view text = Text();
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

struct MysqlConnection::Handle {
  std::unique_ptr<MYSQL, decltype(&mysql_close)> mysql{mysql_init(nullptr), mysql_close};
  TextMap<std::unique_ptr<MYSQL_STMT, CloseStatement>> prepared;
  Parameters parameters;
};

MysqlConnection::MysqlConnection(const MysqlSettings& settings, const Endpoint& endpoint,
                                 Timeouts timeouts)
    : where_(endpoint.ToString()) {
  PrepareThread();
  handle_ = std::make_unique<Handle>();
  MYSQL* mysql = handle_->mysql.get();
  const auto seconds = static_cast<unsigned>(timeouts.statement.count());
  const auto connect_seconds = static_cast<unsigned>(timeouts.connect.count());
  const unsigned tcp = MYSQL_PROTOCOL_TCP;  // "localhost" would otherwise ignore the port.
  const unsigned no_local_files = 0;
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
  mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &seconds);
  mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &seconds);
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &tcp);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &no_local_files);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  SetTls(mysql, settings.tls_ca);
  if (mysql_real_connect(mysql, endpoint.host.c_str(), settings.user.c_str(),
                         settings.password.c_str(), settings.database.c_str(), endpoint.port,
                         nullptr, CLIENT_MULTI_STATEMENTS) == nullptr) {
    Fail();
  }
  if (!settings.tls_ca.empty() && mysql_get_ssl_cipher(mysql) == nullptr) {
    throw SetupError("mysql-tls-ca is set, but MySQL at " + where_ + " does not use TLS");
  }
  socket_ = Socket(fcntl(DescriptorOf(mysql), F_DUPFD_CLOEXEC, 0));
  if (!socket_) throw MysqlError("no descriptor is left for a connection to MySQL");
}

std::string MysqlConnection::StartSession() {
  std::string server;
  Sql sql(*this);
  sql << kSessionSettings << "SELECT SHA2(CONCAT_WS(' ', " << kServerStart
      << ", @@server_id, @@port, HEX(@@hostname), HEX(@@datadir)), 256)"
      << [&](Row& row) { server = row.Text(); };
  sql.Run();
  return server;
}

void MysqlConnection::Ping(std::chrono::milliseconds patience) {
  constexpr std::string_view kNothing = "DO 0";
  StartUse();
  MYSQL* mysql = handle_->mysql.get();
  if (mysql_send_query(mysql, kNothing.data(), kNothing.size()) != 0) Fail();
  if (!socket_.AwaitInput(patience)) Fail(CR_SERVER_LOST, "no answer in time");
  if (mysql_read_query_result(mysql)) Fail();
  broken_ = false;
}

MysqlConnection::~MysqlConnection() = default;

void MysqlConnection::Fail() {
  Fail(mysql_errno(handle_->mysql.get()), mysql_error(handle_->mysql.get()));
}

void MysqlConnection::Fail(unsigned number, const char* text) {
  Cut();  // So that the server frees the locks now.
  throw MysqlFailure(number, std::format("MySQL at {}: {} ({})", where_, text, number));
}

// It counts as broken until the use has ended well.
void MysqlConnection::StartUse() {
  PrepareThread();
  if (std::exchange(broken_, true)) throw MysqlError("the connection to MySQL was lost");
}

bool MysqlConnection::IsIdle() const {
  return !broken_ && (handle_->mysql->server_status & SERVER_STATUS_IN_TRANS) == 0;
}

int64_t MysqlConnection::Run(std::string_view statements, std::span<const RowHandler> handlers) {
  StartUse();
  MYSQL* mysql = handle_->mysql.get();
  int64_t changed = 0;
  int status = mysql_real_query(mysql, statements.data(), statements.size());
  if (status != 0) Fail();
  for (; status == 0; status = mysql_next_result(mysql)) {
    if (mysql_field_count(mysql) == 0) {
      changed += static_cast<int64_t>(mysql_affected_rows(mysql));
      continue;
    }
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_use_result(mysql),
                                                                          mysql_free_result);
    if (!result) Fail();
    if (handlers.empty()) throw std::logic_error("a statement's rows have no handler");
    while (char** values = mysql_fetch_row(result.get())) {
      Row row(values, mysql_fetch_lengths(result.get()));
      handlers.front()(row);
    }
    if (mysql_errno(mysql) != 0) Fail();
    handlers = handlers.subspan(1);
  }
  if (status > 0) Fail();
  broken_ = false;
  return changed;
}

void MysqlConnection::RunUnless(std::string_view statement, std::span<const unsigned> errors) {
  StartUse();
  MYSQL* mysql = handle_->mysql.get();
  const bool done = mysql_real_query(mysql, statement.data(), statement.size()) == 0;
  if (!done && std::ranges::find(errors, mysql_errno(mysql)) == errors.end()) Fail();
  broken_ = false;
}

bool MysqlConnection::RepeatsStatements() const {
#ifdef LIBMARIADB
  Row::Length offered = 0;
  mariadb_get_infov(handle_->mysql.get(), MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES,
                    &offered);
  return (offered & (MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32)) != 0;
#else
  return false;
#endif
}

void MysqlConnection::RunPrepared(const std::string& statement, std::span<const Cell* const> values,
                                  size_t times) {
  StartUse();
  auto& prepared = handle_->prepared;
  const bool known = prepared.contains(statement);
  if (!known && prepared.size() == kMaxPrepared) prepared.clear();
  if (!known) prepared[statement].reset(mysql_stmt_init(handle_->mysql.get()));
  MYSQL_STMT* handle = prepared[statement].get();
  if (handle == nullptr) Fail();
  if ((!known && mysql_stmt_prepare(handle, statement.data(), statement.size()) != 0) ||
      !handle_->parameters.Bind(handle, values, times) || mysql_stmt_execute(handle) != 0) {
    Fail(mysql_stmt_errno(handle), mysql_stmt_error(handle));
  }
  broken_ = false;
}

void MysqlConnection::AppendEscaped(std::string& sql, std::string_view text) {
  if (text.empty()) return;
  const size_t start = sql.size();
  sql.resize(start + 2 * text.size() + 1);
  sql.resize(start +
             mysql_real_escape_string(handle_->mysql.get(), &sql[start], text.data(), text.size()));
}

Sql& Sql::operator<<(const char* sql) {
  text_ += sql;
  return *this;
}

Sql& Sql::operator<<(std::string_view text) {
  text_ += '\'';
  connection_.AppendEscaped(text_, text);
  text_ += '\'';
  return *this;
}

// Twice the bytes of an escaped string, but far less work at both ends.
Sql& Sql::operator<<(Blob blob) {
  absl::StrAppend(&text_, "x'", absl::BytesToHexString({blob.bytes.data(), blob.bytes.size()}),
                  "'");
  return *this;
}

Sql& Sql::operator<<(Time time) {
  if (std::exchange(last_time_, time) != time) {
    const MYSQL_TIME it = CivilTime(time);
    last_time_text_ = std::format("'{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}'", it.year, it.month,
                                  it.day, it.hour, it.minute, it.second, it.second_part);
  }
  text_ += last_time_text_;
  return *this;
}

Sql& Sql::operator<<(MicrosOf time) {
  return *this << "TIMESTAMPDIFF(MICROSECOND,'1970-01-01'," << time.column << ")";
}

Sql& Sql::operator<<(RowHandler handler) {
  handlers_.push_back(std::move(handler));
  return *this << ";";
}

Sql& Sql::Number(int64_t number) {
  const absl::AlphaNum digits(number);
  text_.append(digits.data(), digits.size());
  return *this;
}

int64_t Sql::Run() {
  if (text_.empty()) return 0;
  const int64_t changed = connection_.Run(text_, handlers_);
  text_.clear();
  handlers_.clear();
  return changed;
}

}  // namespace inventoryd
