// Writes all records but reservations into their tables, with the readable columns beside them.
#pragma once

#include <deque>

#include "mysql/client/upsert.h"
#include "mysql/rows/known_rows.h"

namespace inventoryd {

// It changes `rows` at once, and the tables at Send.
class RecordWriter {
 public:
  explicit RecordWriter(KnownRows& rows) : rows_(rows) {}

  // Whether writing such a record needs the one that it replaces.
  static bool NeedsOld(KeyKind kind) {
    return kind == KeyKind::kLot || kind == KeyKind::kWarehouses;
  }

  // In order. It must outlive the writer.
  void Add(const stored::RecordWrite& write);
  // After the counters. May leave statements in `sql`.
  void Send(Sql& sql);

 private:
  struct Written {
    const stored::RecordWrite* last;
    std::optional<std::string> old;
  };

  KnownRows& rows_;
  std::vector<Written> written_;  // In the order in which they first came, which gives the serials.
  ViewMap<size_t> places_;
};

}  // namespace inventoryd
