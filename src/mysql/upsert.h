// Multi-row upserts. Their values are absolute, so writing them twice changes nothing.
#pragma once

#include <algorithm>
#include <variant>

#include "mysql/connection.h"

namespace inventoryd {

// Small enough to stay in the server's cache, and for a huge row to fit the packet after it.
inline constexpr size_t kStatementBytes = 128 << 10;

// Null, a number, text, bytes or a time. It owns nothing.
using Cell = std::variant<std::nullptr_t, int64_t, std::string_view, Blob, Time>;

struct Column {
  enum Role {
    kFixed,     // Set when the row is created.
    kChanging,  // Set each time.
  };
  const char* name;
  Role role = kChanging;
  // Its default is 0, '' or NULL, so it is left out where no row has anything else: parsing values
  // is a large part of what the server does.
  bool has_default = false;
};

class Upsert {
 public:
  Upsert(const char* table, std::span<const Column> columns) : table_(table), columns_(columns) {}

  // One cell for each column. What they point to must live until Send.
  void Add(std::initializer_list<Cell> row) { cells_.insert(cells_.end(), row); }
  // Runs `sql` whenever it is large, and may leave statements in it.
  void Send(Sql& sql) const;

 private:
  const char* table_;
  std::span<const Column> columns_;
  std::vector<Cell> cells_;
};

}  // namespace inventoryd
