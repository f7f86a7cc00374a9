// Multi-row upserts. Their values are absolute, so writing them twice changes nothing. With only
// fixed columns they are plain inserts, for rows that must not exist yet.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

// Small enough to stay in the server's cache, and for a huge row to fit the packet after it.
inline constexpr size_t kStatementBytes = 256 << 10;

struct Column {
  enum Role {
    kFixed,     // Set when the row is created.
    kChanging,  // Set each time.
    kFalling,   // Keeps the lesser value.
    kRising,    // Keeps the greater value.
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

  void Reserve(size_t rows) { cells_.reserve(rows * columns_.size()); }
  // One cell for each column. What they point to must live until Send.
  void Add(std::initializer_list<Cell> row) { cells_.insert(cells_.end(), row); }
  // The same, a cell at a time.
  void AddCell(const Cell& cell) { cells_.push_back(cell); }
  Cell& At(size_t row, size_t column) { return cells_[row * columns_.size() + column]; }
  size_t size() const { return cells_.size() / columns_.size(); }
  // Runs `sql` whenever it is large, and may leave statements in it. Sends the `part`th of `parts`
  // equal shares of the rows.
  void Send(Sql& sql, size_t part = 0, size_t parts = 1) const;

 private:
  // Writes one statement for `rows` rows. `write` puts in each value or its placeholder.
  void WriteStatement(Sql& sql, std::span<const size_t> sent, size_t rows,
                      absl::FunctionRef<void(size_t row, size_t column)> write) const;

  const char* table_;
  std::span<const Column> columns_;
  std::vector<Cell> cells_;
};

}  // namespace inventoryd
