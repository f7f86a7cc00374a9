// What a count as of a past time needs to know, from one snapshot of the tables.
#pragma once

#include <optional>
#include <vector>

#include "domain/tx/quantities.h"

namespace inventoryd {

struct PastLevel {
  // Promised goods that were written off since then. The count may have missed the same ones.
  struct WriteOff {
    int64_t quantity;
    int64_t free_after;
  };

  // `free`, here and in the write-offs, is by movements alone: without what any count changed.
  Counter then{};
  std::vector<WriteOff> write_offs;  // In order.
  int64_t found = 0;                 // Since then.
  bool has_later_mark = false;

  // As the snapshot has them, so that a level that was right need not be loaded.
  Counter now{};
  std::string lot_expiry;
  bool shelf_has_lots = false;
  bool sku_is_deleted = false;
};

struct CountHistory {
  std::vector<PastLevel> levels;  // One for each line.
  stored::CountMark order;        // See count_marks.h.
};

struct CountWithHistory {
  const v1::CountRequest* request = nullptr;
  std::optional<CountHistory> past;  // Empty if the flows since `as_of` are archived.
};

struct UndoWithHistory {
  const v1::UndoCountRequest* request = nullptr;
  int levels = 0;                    // In the count's receipt, as the tables have it.
  std::optional<CountHistory> past;  // Of those.
};

}  // namespace inventoryd
