#include "cli/stock_file/stock_file.h"

#include <algorithm>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/row_reader.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostLevelsOfSku = 100'000;
constexpr size_t kMostLevelsOfShelf = 10'000;  // of a SKU in one warehouse

// Requests are checked one at a time, so what concerns all levels of a SKU is checked here.
void CheckSku(StockFile& file, size_t begin, size_t end) {
  std::map<std::string_view, const StockRow*> dated_lots;
  size_t levels = 0;
  size_t on_shelf = 0;
  for (size_t i = begin; i < end; ++i) {
    const StockRow& row = file.rows[i];
    const bool new_level = i == begin || row.level.text() != file.rows[i - 1].level.text();
    if (new_level && ++levels == kMostLevelsOfSku + 1) {
      file.problems.Add(row.line, std::format("SKU {} has more than {} levels",
                                              Quoted(row.level.sku()), Grouped(kMostLevelsOfSku)));
    }
    if (i > begin && !SameSkuAndWarehouse(row.level, file.rows[i - 1].level)) on_shelf = 0;
    if (new_level && ++on_shelf == kMostLevelsOfShelf + 1) {
      file.problems.Add(row.line,
                        std::format("SKU {} has more than {} levels in one warehouse",
                                    Quoted(row.level.sku()), Grouped(kMostLevelsOfShelf)));
    }
    if (!row.expiry) continue;
    const StockRow& first = *dated_lots.try_emplace(row.level.lot(), &row).first->second;
    if (first.expiry && first.expiry != row.expiry) {
      file.problems.Add(
          row.line, std::format("conflicts with line {}, where lot {} expires on {}", first.line,
                                Quoted(row.level.lot()), IsoDate(*first.expiry)));
    }
  }
}

[[noreturn]] void FailAtUnusedColumn(Source& source, const Layout& layout, const StockRow& first,
                                     const StockRow& second) {
  std::vector<Record> both;
  source.Read(layout.table, [&](const Record& record) {
    if (record.line == first.line || record.line == second.line) both.push_back(record);
    return both.size() < 2;
  });
  std::vector<size_t> differing;
  for (const size_t column : layout.unused) {
    if (both.size() == 2 && Trim(both[0].Cell(column)) != Trim(both[1].Cell(column)))
      differing.push_back(column);
  }
  if (differing.empty()) throw BadInput("the file changed while it was being read");
  const size_t column = differing[0];
  throw BadInput(std::format(
      "lines {0} and {1} name the same stock of {2}, but differ in the unused column{3} {4} ({5} "
      "and {6}). "
      "Say what that is: --warehouse-column {7}, --lot-column {7}, --bin-column {7} to add such "
      "rows up, or "
      "--ignore-column {7}",
      first.line, second.line, Quoted(first.level.sku()), differing.size() > 1 ? "s" : "",
      SomeOf(differing, [&](size_t it) { return layout.Describe(it); }),
      Quoted(Trim(both[0].Cell(column))), Quoted(Trim(both[1].Cell(column))),
      layout.Describe(column)));
}

void AddBin(StockFile& file, StockRow& sum, const StockRow& row) {
  sum.quantity += row.quantity;
  if (sum.quantity > kMostQuantity) {
    file.problems.Add(row.line,
                      std::format("its bins add up to more than {}", Grouped(kMostQuantity)));
    sum.quantity = kMostQuantity;
  }
  sum.quantity = std::max(sum.quantity, -kMostQuantity);
  if (const auto states = file.states.find(row.line); states != file.states.end()) {
    file.states[sum.line].set_aside += states->second.set_aside;
    file.states[sum.line].committed += states->second.committed;
  }
}

void JoinRowsOfEachLevel(Source& source, StockFile& file) {
  size_t kept = 0;
  StockRow in_bin;  // the first row of this level and bin
  for (const StockRow row : file.rows) {
    if (kept == 0 || in_bin.level.text() != row.level.text()) {
      file.rows[kept++] = in_bin = row;
      continue;
    }
    StockRow& sum = file.rows[kept - 1];
    if (!sum.expiry) sum.expiry = row.expiry;
    file.other_rows.push_back(row);
    if (row.bin != in_bin.bin) {
      AddBin(file, sum, in_bin = row);
    } else if (row.rest != in_bin.rest) {
      FailAtUnusedColumn(source, file.layout, in_bin, row);
    } else if (row.quantity == in_bin.quantity && row.off_sale == in_bin.off_sale) {
      file.skipped.Add(row.line,
                       std::format("repeats line {}, and is not added to it", in_bin.line));
    } else {
      file.problems.Add(row.line,
                        std::format("conflicts with line {}, which gives {} for {} in "
                                    "the same place; keep one row for each level",
                                    in_bin.line, in_bin.quantity, Quoted(row.level.sku())));
    }
  }
  file.rows.resize(kept);
}

void ZeroWhatIsNotForSale(StockFile& file) {
  for (StockRow& row : file.rows) {
    if (row.quantity == 0 || (row.quantity > 0 && !row.off_sale)) continue;
    file.zeroed.Add(row.line,
                    row.quantity < 0
                        ? std::format("{} is negative: {}", Quoted(row.level.sku()), row.quantity)
                        : std::format("{} has {}, but is marked out of stock",
                                      Quoted(row.level.sku()), row.quantity));
    row.quantity = 0;
  }
}

}  // namespace

// A line may have several levels, and a level several lines, so this goes on until none is added.
// Each round but the last adds a line.
void StockFile::DropBadLevels() {
  for (int64_t known = 0; std::exchange(known, problems.count()) < problems.count();) {
    std::map<std::string_view, int64_t> bad_levels;
    for (const auto* some : {&rows, &other_rows}) {
      for (const StockRow& row : *some) {
        if (row.line != 0 && problems.first().contains(row.line))
          bad_levels.try_emplace(row.level.text(), row.line);
      }
    }
    const auto is_bad = [&](const StockRow& row) { return bad_levels.contains(row.level.text()); };
    std::ranges::copy_if(rows, std::back_inserter(other_rows), is_bad);
    std::erase_if(rows, is_bad);
    for (const StockRow& row : other_rows) {
      if (is_bad(row) && !problems.first().contains(row.line))
        problems.Add(row.line,
                     std::format("names the same stock as line {}", bad_levels[row.level.text()]));
    }
  }
  SortByLevel(other_rows);
}

LevelKey LevelKey::Store::Add(std::string_view sku, std::string_view warehouse,
                              std::string_view lot) {
  constexpr size_t kStoreBlockBytes = size_t{64} << 10;
  const size_t size = sku.size() + warehouse.size() + lot.size() + 3;
  if (blocks_.empty() || blocks_.back().size() + size > kStoreBlockBytes) {
    blocks_.emplace_back().reserve(kStoreBlockBytes);
  }
  std::vector<char>& block = blocks_.back();
  LevelKey key;
  key.text_ = block.data() + block.size();
  key.sku_size_ = static_cast<uint8_t>(sku.size());
  key.warehouse_size_ = static_cast<uint8_t>(warehouse.size());
  key.lot_size_ = static_cast<uint8_t>(lot.size());
  for (const std::string_view id : {sku, warehouse, lot}) {
    block.insert(block.end(), id.begin(), id.end());
    block.push_back('\0');
  }
  return key;
}

StockFile ReadStockFile(Source& source, const ReadOptions& options,
                        const std::function<void()>& tick) {
  StockFile file{FindLayout(source, kStockFields, options.layout)};
  file.meaning = FindMeaning(file.layout);
  if (options.keeps_all_problems) file.problems.KeepAll();
  RowReader reader(file, options);
  ReadRecords(source, file.layout, [&](const Record& record) {
    reader.Add(record);
    if (std::ssize(file.rows) + std::ssize(file.other_rows) > kMostFileLines)
      throw BadInput(std::format("a file may have at most {} quantities", Grouped(kMostFileLines)));
    tick();
  });
  reader.Finish();
  if (file.rows.empty() && file.other_rows.empty() && file.problems.count() == 0 &&
      file.skipped.count() > 0) {
    throw BadInput(std::format("no row has a SKU in the column {}. Pick another with --sku-column",
                               file.layout.Describe(file.layout.columns[kSku].value_or(0))));
  }

  SortByLevel(file.rows);
  for (size_t begin = 0, end = 0; begin < file.rows.size(); begin = end) {
    end = EndOfRun(file.rows, begin, SameSku);
    CheckSku(file, begin, end);
  }
  JoinRowsOfEachLevel(source, file);
  ZeroWhatIsNotForSale(file);
  SortByLevel(file.other_rows);
  return file;
}

}  // namespace inventoryd::cli
