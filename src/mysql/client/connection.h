// Connections to MySQL, and the statements sent over them. Failures are thrown as MysqlError.
#pragma once

#include <variant>

#include "mysql/open.h"
#include "util/sockets.h"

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
  int Small() { return static_cast<int>(Int()); }
  // For a column selected as MicrosOf{...}.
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

// Longer than the wait for a lock, so that a busy server is not taken for a dead one.
inline constexpr std::chrono::seconds kStatementTimeout(5);
// For work that may rightly take minutes.
inline constexpr std::chrono::seconds kLongTimeout(600);

// For one thread at a time. After a failure it is useless; closing it rolls back and frees its
// locks.
class MysqlConnection {
 public:
  struct Timeouts {
    std::chrono::seconds statement = kStatementTimeout;
    std::chrono::seconds connect{2};
  };
  MysqlConnection(const MysqlSettings& settings, const Endpoint& endpoint, Timeouts timeouts);
  ~MysqlConnection();
  MysqlConnection(const MysqlConnection&) = delete;
  MysqlConnection& operator=(const MysqlConnection&) = delete;

  // Comes first. Returns the name of the server's process, which no other has, before or after.
  std::string StartSession();
  // From any thread: makes the statement under way fail at once, and all later ones.
  void Cut() const { socket_.Shutdown(); }
  // For a limit finer than the library's whole seconds.
  void Ping(std::chrono::milliseconds patience);

  // One round trip. Each result set goes to the next handler. Returns the rows changed in all.
  int64_t Run(std::string_view statements, std::span<const RowHandler> handlers);
  // Runs one statement that returns no rows. Failing with one of `errors` is no failure.
  void RunUnless(std::string_view statement, std::span<const unsigned> errors);
  // Runs a statement with placeholders, which stays prepared for the next time. Where it
  // RepeatsStatements, one round trip can run it many `times`, each with the next values.
  void RunPrepared(const std::string& statement, std::span<const Cell* const> values, size_t times);
  bool RepeatsStatements() const;
  void AppendEscaped(std::string& sql, std::string_view text);
  // Open, and in no transaction.
  bool IsIdle() const;

 private:
  struct Handle;
  [[noreturn]] void Fail();
  [[noreturn]] void Fail(unsigned number, const char* text);
  void StartUse();

  std::unique_ptr<Handle> handle_;
  Socket socket_;  // A second descriptor, since the library closes its own when it likes.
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

// The second in which the server started: see UUID_SHORT in its manual.
inline constexpr const char* kServerStart = "(UUID_SHORT() >> 24 & 0xffffffff)";

inline constexpr const char* kBeginSnapshot =
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY;";

// Around a transaction that others wait for: if the daemon stalls, the server closes its
// connection.
inline constexpr const char* kImpatient =
    "SET wait_timeout=2,net_read_timeout=2,net_write_timeout=2;";
inline constexpr const char* kPatient =
    "SET wait_timeout=DEFAULT,net_read_timeout=DEFAULT,net_write_timeout=DEFAULT";

}  // namespace inventoryd
