// Connections to MySQL, and the statements sent over them. Failures are thrown as MysqlError.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <variant>

#include "mysql/open.h"

namespace inventoryd {

// A MysqlError with the client's or the server's error number.
struct MysqlFailure : MysqlError {
  MysqlFailure(unsigned error_number, const std::string& text)
      : MysqlError(text), number(error_number) {}
  unsigned number;
};

// Reads its columns from left to right. Valid only within the handler that it is passed to.
class Row {
 public:
  // NOLINTNEXTLINE(google-runtime-int): the client library's type.
  using Length = unsigned long;
  Row(char** values, const Length* lengths) : values_(values), lengths_(lengths) {}

  bool IsNull() const { return *values_ == nullptr; }
  std::string_view Text();
  int64_t Int();
  // For a column selected as Micros(...).
  Time When() { return FromMicros(Int()); }

 private:
  char** values_;
  const Length* lengths_;
};
using RowHandler = std::function<void(Row&)>;

struct Blob {
  std::string_view bytes;
};
// Null, a number, text, bytes or a time. It owns nothing.
using Cell = std::variant<std::nullptr_t, int64_t, std::string_view, Blob, Time>;

// For one thread at a time. After a failure it is useless; closing it rolls back and frees its
// locks.
class MysqlConnection {
 public:
  MysqlConnection(const MysqlSettings& settings, std::chrono::seconds timeout);
  ~MysqlConnection();
  MysqlConnection(const MysqlConnection&) = delete;
  MysqlConnection& operator=(const MysqlConnection&) = delete;

  // One round trip. Each result set goes to the next handler. Returns the rows changed in all.
  int64_t Run(std::string_view statements, std::span<const RowHandler> handlers);
  // Runs a statement with placeholders, which stays prepared for the next time.
  void RunPrepared(const std::string& statement, std::span<const Cell* const> values);
  void AppendEscaped(std::string& sql, std::string_view text);
  // Open, and in no transaction.
  bool IsIdle() const;

 private:
  struct Handle;
  [[noreturn]] void Fail();
  [[noreturn]] void Fail(unsigned number, const char* text);
  void StartUse();

  std::unique_ptr<Handle> handle_;
  std::string where_;
  bool broken_ = false;
};

// Selects a DATETIME column as a number.
struct MicrosOf {
  const char* column;
};

// Statements for one round trip. Only a `const char*` is SQL; strings are always quoted.
class Sql {
 public:
  explicit Sql(MysqlConnection& connection) : connection_(connection) {}

  Sql& operator<<(const char* sql);
  Sql& operator<<(std::string_view text);
  Sql& operator<<(const std::string& text) { return *this << std::string_view(text); }
  Sql& operator<<(Blob blob);
  Sql& operator<<(Time time);
  Sql& operator<<(MicrosOf time);
  Sql& operator<<(std::nullptr_t) { return *this << "NULL"; }
  Sql& operator<<(std::integral auto number) { return Number(static_cast<int64_t>(number)); }
  // Ends a statement that returns rows.
  Sql& operator<<(RowHandler handler);

  // (a,b,c)
  template <class First, class... Rest>
  Sql& Tuple(const First& first, const Rest&... rest) {
    *this << "(" << first;
    ((*this << "," << rest), ...);
    return *this << ")";
  }

  size_t size() const { return text_.size(); }
  const std::string& text() const { return text_; }
  MysqlConnection& connection() const { return connection_; }
  // Sends what there is and starts afresh. Returns the rows changed in all.
  int64_t Run();

 private:
  Sql& Number(int64_t number);

  MysqlConnection& connection_;
  std::string text_;
  std::vector<RowHandler> handlers_;
  Time last_time_ = Time::min();
  std::string last_time_text_;
};

inline constexpr const char* kBeginSnapshot =
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY;";

// Around a transaction that others wait for: if the daemon stalls, the server closes its
// connection.
inline constexpr const char* kImpatient =
    "SET wait_timeout=2,net_read_timeout=2,net_write_timeout=2;";
inline constexpr const char* kPatient =
    "SET wait_timeout=DEFAULT,net_read_timeout=DEFAULT,net_write_timeout=DEFAULT";

// Longer than the wait for a lock, so that a busy server is not taken for a dead one.
inline constexpr std::chrono::seconds kStatementTimeout(5);
// For work that may rightly take minutes.
inline constexpr std::chrono::seconds kLongTimeout(600);

// Thread-safe. A thread that holds a lease must not wait for another thread that needs one.
class MysqlPool {
 public:
  struct GiveBack {
    MysqlPool* pool;
    void operator()(MysqlConnection* connection) const { pool->Return(connection); }
  };
  using Lease = std::unique_ptr<MysqlConnection, GiveBack>;

  explicit MysqlPool(MysqlSettings settings) : settings_(std::move(settings)) {}

  // Throws if every connection stays busy for `patience`.
  Lease Take(std::chrono::seconds patience = kStatementTimeout);
  // When one connection has died, the others most likely have.
  void DropIdle();
  // While it is false, Take fails at once: threads that queue would each wait out a timeout.
  void SetReachable(bool reachable) { reachable_ = reachable; }
  const MysqlSettings& settings() const { return settings_; }

 private:
  void Return(MysqlConnection* connection);

  const MysqlSettings settings_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::pair<std::unique_ptr<MysqlConnection>, Steady::time_point>> idle_;
  int leased_ = 0;
  std::atomic<bool> reachable_ = true;
};

}  // namespace inventoryd
