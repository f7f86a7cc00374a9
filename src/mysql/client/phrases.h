// Pieces of SQL that many queries share.
#pragma once

#include <absl/functional/function_ref.h>

#include <charconv>

#include "mysql/client/connection.h"

namespace inventoryd {

inline constexpr size_t kMaxInList = 900;  // MariaDB turns a list of 1,000 into a subquery.

// Calls `statement` for each run of items that is short enough for an IN list.
template <class Items, class Statement>
void InChunks(const Items& items, Statement statement) {
  const std::span all(items.data(), items.size());
  for (size_t start = 0; start < all.size(); start += kMaxInList) {
    statement(all.subspan(start, std::min(kMaxInList, all.size() - start)));
  }
}

// IN ('a','b')
template <class Items>
Sql& Among(Sql& sql, const Items& items) {
  const char* separator = " IN (";
  for (const auto& item : items) sql << std::exchange(separator, ",") << item;
  return sql << ")";
}

// 0 if it is not a number.
inline int64_t NumberIn(std::string_view cursor) {
  int64_t number = 0;
  std::from_chars(cursor.data(), cursor.data() + cursor.size(), number);
  return number;
}

// Paging in order of a time column and another, which is text or a number. The first ends a WHERE
// clause and adds the order; the second makes a cursor from those two columns.
template <class Second>
void AfterTimeAnd(Sql& sql, const char* time_column, const char* column, std::string_view cursor) {
  if (!cursor.empty()) {
    const Time time = FromMicros(NumberIn(cursor));
    const std::string_view second = cursor.substr(cursor.find(' ') + 1);
    sql << " AND (" << time_column << ">" << time << " OR (" << time_column << "=" << time
        << " AND " << column << ">";
    (std::is_integral_v<Second> ? sql << NumberIn(second) : sql << second) << "))";
  }
  sql << " ORDER BY " << time_column << ", " << column;
}
inline std::string CursorOf(Row& row) {
  std::string cursor(row.Text());
  return cursor.append(" ").append(row.Text());
}

// Runs `sql`, whose last statement selects one number. 0 if it gives no row or NULL.
inline int64_t RunForNumber(Sql& sql) {
  int64_t number = 0;
  (sql << [&](Row& row) { number = row.Int(); }).Run();
  return number;
}

}  // namespace inventoryd
