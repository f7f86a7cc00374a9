// Reads and checks a whole stock file, as far as that needs no daemon.
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/stock_file/cells.h"
#include "cli/stock_file/columns.h"

namespace inventoryd::cli {

inline constexpr int64_t kMostFileLines = 20'000'000;

// Remarks about lines of a file. All are counted, and those of the first lines are kept.
class Remarks {
 public:
  static constexpr size_t kMostKept = 100;

  void Add(int64_t line, std::string text);
  int64_t count() const { return count_; }
  const std::multimap<int64_t, std::string>& first() const { return first_; }

 private:
  std::multimap<int64_t, std::string> first_;
  int64_t count_ = 0;
};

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
  int32_t line = 0;
  std::optional<std::chrono::year_month_day> expiry;
};

struct ReadOptions {
  LayoutOptions layout;
  std::string encoding = "UTF-8";
  std::string warehouse;  // for rows that name none
  DecimalMark decimal_mark = DecimalMark::kUnknown;
  std::optional<DateOrder> date_order;
};

struct StockFile {
  Layout layout;
  std::deque<StockRow> rows;  // one for each level, sorted by level
  Remarks problems;           // if there are any, `rows` must not be imported
  Remarks skipped;
  std::vector<std::string> readings;  // how figures or dates with two meanings were read
  LevelKey::Store keys;
};

// Throws a Failure if the file as a whole cannot be read.
StockFile ReadStockFile(std::FILE* file, const ReadOptions& options);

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
