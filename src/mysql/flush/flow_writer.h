// Writes flows' rows, and what leads to them: by reference, and for counts by level.
#pragma once

#include "domain/stock/flows.h"
#include "mysql/flush/level_numbers.h"
#include "mysql/rows/flow_row.h"

namespace inventoryd {

class FlowWriter {
 public:
  FlowWriter();

  void Reserve(size_t flows);
  // What the flow points to must live until it is sent, but for its subject. `level` is 0 if its
  // number is not known, and `serial` if the reference is to be stored as text.
  void Add(int64_t flow_id, const LoggedFlow& flow, int64_t level, int64_t serial);
  void AddRun(std::string_view reference, int64_t first_flow);

  // The levels that had no number. Fill those in, and then call MakeRows.
  LevelNumbers& unnumbered() { return unnumbered_; }
  void MakeRows();
  const Upsert& rows() const { return rows_; }
  // All but those. May leave statements in `sql`.
  void SendRest(Sql& sql) const;

 private:
  Upsert rows_;
  Upsert runs_;
  Upsert counts_;
  std::string amounts_;
  std::vector<size_t> amounts_ends_;
  LevelNumbers unnumbered_;
  std::vector<std::pair<size_t, Key>> unnumbered_rows_;
  std::vector<size_t> counted_rows_;
};

}  // namespace inventoryd
