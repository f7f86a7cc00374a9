// Reads and checks a whole stock file, as far as that needs no daemon.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/stock_file/cells.h"
#include "cli/stock_file/meaning.h"
#include "cli/stock_file/remarks.h"

namespace inventoryd::cli {

// A level's SKU, warehouse and lot in 16 bytes, since a file may have millions.
class LevelKey {
 public:
  // Owns the text of keys, which are valid while it lives, also after it is moved.
  class Store {
   public:
    // Each id has at most 255 bytes and no NUL.
    LevelKey Add(std::string_view sku, std::string_view warehouse, std::string_view lot);

   private:
    std::vector<std::vector<char>> blocks_;
  };

  std::string_view sku() const { return {text_, sku_size_}; }
  std::string_view warehouse() const { return {text_ + sku_size_ + 1, warehouse_size_}; }
  std::string_view lot() const { return {text_ + sku_size_ + warehouse_size_ + 2, lot_size_}; }
  // Sorts by SKU, then warehouse, then lot.
  std::string_view text() const {
    return {text_, size_t{2} + sku_size_ + warehouse_size_ + lot_size_};
  }

 private:
  const char* text_ = nullptr;
  uint8_t sku_size_ = 0;
  uint8_t warehouse_size_ = 0;
  uint8_t lot_size_ = 0;
};

struct StockRow {
  LevelKey level;
  int64_t quantity = 0;
  int32_t line = 0;  // 0 for a level that the file leaves out
  // Hashes of its bin, and of its cells in unused columns.
  uint32_t bin = 0;
  uint32_t rest = 0;
  std::optional<std::chrono::year_month_day> expiry;
  bool negative : 1 = false;  // while it is being read; `quantity` has no sign until then
  bool off_sale : 1 = false;  // whatever its quantity, none of it is available
  // See LooksRewritten.
  bool odd_sku : 1 = false;
  bool odd_lot : 1 = false;
};

// Parts of a quantity on hand.
struct StockStates {
  int64_t set_aside = 0;
  int64_t committed = 0;
};

struct ReadOptions {
  SourceOptions source;
  LayoutOptions layout;
  std::string warehouse;  // for rows that name none
  DecimalMark decimal_mark = DecimalMark::kUnknown;
  std::optional<DateOrder> date_order;
  bool keeps_all_problems = false;
};

struct StockFile {
  // Leaves out the level of each line that has a problem, with all its other lines.
  void DropBadLevels();

  Layout layout;
  Meaning meaning;
  std::deque<StockRow> rows;  // one for each level, sorted by level
  // Those that set no level of their own: blank, bad, repeated, or added to another. Sorted too.
  std::deque<StockRow> other_rows;
  std::map<int32_t, StockStates> states;  // by line, unless they are 0
  // What an export says of its moment, each spelling once, with its first line.
  std::map<std::string, int64_t> stated_times;
  int64_t line_without_level = 0;  // a bad one, whose ids cannot be read

  Remarks problems;
  Remarks skipped;
  Remarks zeroed;                     // rows that count as 0, although they say otherwise
  std::vector<std::string> readings;  // how figures or dates with two meanings were read
  LevelKey::Store keys;
};

// Throws a Failure if the file as a whole cannot be read. `tick` is called for each row.
StockFile ReadStockFile(
    Source& source, const ReadOptions& options, const std::function<void()>& tick = [] {});

inline void SortByLevel(std::deque<StockRow>& rows) {
  const auto place = [](const StockRow& row) {
    return std::tuple(row.level.text(), row.bin, row.line);
  };
  if (!std::ranges::is_sorted(rows, {}, place)) std::ranges::sort(rows, {}, place);
}
// The first row whose level's text does not sort before `text`.
inline auto FirstFrom(const std::deque<StockRow>& rows, std::string_view text) {
  return std::ranges::lower_bound(rows, text, {},
                                  [](const StockRow& it) { return it.level.text(); });
}

// The end of the run of rows, from `begin`, that `same` finds equal to the first.
template <typename Same>
size_t EndOfRun(const std::deque<StockRow>& rows, size_t begin, Same same) {
  size_t end = begin + 1;
  while (end < rows.size() && same(rows[begin].level, rows[end].level)) ++end;
  return end;
}

inline bool SameSku(const LevelKey& a, const LevelKey& b) { return a.sku() == b.sku(); }

inline bool SameSkuAndWarehouse(const LevelKey& a, const LevelKey& b) {
  return SameSku(a, b) && a.warehouse() == b.warehouse();
}

}  // namespace inventoryd::cli
