#include "cli/stock_file/stock_file.h"

#include <algorithm>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/conventions.h"
#include "cli/stock_file/records.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostLevelsOfSku = 100'000;
constexpr size_t kMostLevelsOfShelf = 10'000;  // of a SKU in one warehouse

// Turns the records below the header into rows.
class RowReader {
 public:
  RowReader(StockFile& file, const ReadOptions& options)
      : file_(file),
        layout_(file.layout),
        default_warehouse_(options.warehouse),
        numbers_(options.decimal_mark),
        dates_(options.date_order) {}

  void Add(const Record& record) {
    if (record.line > kMostFileLines) {
      throw BadInput(std::format("a file may have at most {} lines", Grouped(kMostFileLines)));
    }
    if (record.line <= layout_.header_line || !HasText(record, 0)) return;
    if (IsHeaderAgain(record)) return;
    if (IsTotal(record)) return file_.skipped.Add(record.line, "a row of totals");
    if (HasSpilled(record)) {
      return file_.problems.Add(
          record.line,
          std::format("{} cells, where the table has {} columns; put quotes round a cell with {} "
                      "in it",
                      record.cells.size(), layout_.titles.size(), Quoted({&layout_.separator, 1})));
    }
    const size_t rows_before = file_.rows.size();
    try {
      ReadRow(record);
    } catch (const BadCell& bad) {
      file_.problems.Add(record.line, std::format("{} {} {}", kFieldNames[reading_],
                                                  Quoted(Cell(record, reading_)), bad.what()));
    }
    if (file_.rows.size() == rows_before) LearnDateOrder(record);
  }

  void Finish() {
    numbers_.Settle(file_);
    dates_.Settle(file_);
  }

 private:
  static bool HasText(const Record& record, size_t from) {
    for (size_t i = from; i < record.cells.size(); ++i) {
      if (!Trim(record.cells[i]).empty()) return true;
    }
    return false;
  }

  std::string_view Cell(const Record& record, Field field) const {
    const size_t column = layout_.columns[field].value_or(SIZE_MAX);
    return column < record.cells.size() ? record.cells[column] : std::string_view();
  }

  // As in files that were joined, or printed in pages.
  bool IsHeaderAgain(const Record& record) const {
    return layout_.header_line != 0 && std::ranges::all_of(kFields, [&](Field field) {
             const std::optional<size_t> column = layout_.columns[field];
             return !column || Trim(Cell(record, field)) == layout_.titles[*column];
           });
  }

  bool IsTotal(const Record& record) const {
    for (const Field field : {kSku, kWarehouse, kLot}) {
      const std::string_view cell = Cell(record, field);
      if (!Trim(cell).empty() && !IsTotalLabel(cell)) return false;
    }
    return std::ranges::any_of(record.cells, IsTotalLabel);
  }

  // An unquoted 1,200 is two cells, and pushes the rest of its row to the right.
  bool HasSpilled(const Record& record) const {
    if (record.cells.size() <= layout_.titles.size()) return false;
    const std::string& next = record.cells[layout_.columns[kQuantity].value_or(0) + 1];
    return HasText(record, layout_.titles.size()) ||
           (layout_.separator == ',' && next.size() == 3 && IsDigits(next));
  }

  // Notes the field, for the message if the cell turns out bad.
  std::string_view Take(const Record& record, Field field) {
    reading_ = field;
    return Cell(record, field);
  }

  std::string ReadSku(const Record& record) {
    const std::string_view cell = Take(record, kSku);
    if (layout_.sku_in_brackets && Trim(cell).starts_with('[')) {
      const size_t begin = cell.find('[') + 1;
      const size_t end = cell.find("] ");
      if (end != std::string_view::npos) return ReadId(cell.substr(begin, end - begin));
    }
    return ReadId(cell);
  }

  void ReadRow(const Record& record) {
    const std::optional<Quantity> quantity = ReadQuantity(Take(record, kQuantity));
    if (!quantity) {
      const std::string_view cell = Trim(Cell(record, kQuantity));
      const std::string_view sku = Trim(Cell(record, kSku));
      return file_.skipped.Add(
          record.line, std::format("the quantity{} is {}", sku.empty() ? "" : " of " + Quoted(sku),
                                   cell.empty() ? "blank" : Quoted(cell)));
    }
    const std::string sku = ReadSku(record);
    if (sku.empty()) return file_.problems.Add(record.line, "no SKU");
    const std::string warehouse = ReadId(Take(record, kWarehouse));
    const std::string lot = ReadId(Take(record, kLot));
    if (const std::optional<WrittenDate> expiry = ReadDate(Take(record, kExpiry))) {
      if (lot.empty()) {
        throw BadCell("needs a lot; name one, or leave dates out with --expiry-column none");
      }
      dates_.Observe(file_.rows.size(), record.line, *expiry);
    }
    numbers_.Observe(file_.rows.size(), record.line, *quantity);
    file_.rows.push_back(
        {file_.keys.Add(sku, warehouse.empty() ? default_warehouse_ : warehouse, lot),
         quantity->value, static_cast<int32_t>(record.line)});
  }

  // A row that is left out still shows how the file writes its dates.
  void LearnDateOrder(const Record& record) {
    try {
      if (const auto date = ReadDate(Cell(record, kExpiry))) dates_.Narrow(record.line, *date);
    } catch (const BadCell&) {
      return;  // the row has its remark already
    }
  }

  StockFile& file_;
  const Layout& layout_;
  std::string default_warehouse_;
  NumberConvention numbers_;
  DateConvention dates_;
  Field reading_ = kSku;
};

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

void DropRepeatedLevels(StockFile& file) {
  size_t kept = 0;
  for (const StockRow& row : file.rows) {
    if (kept == 0 || file.rows[kept - 1].level.text() != row.level.text()) {
      file.rows[kept++] = row;
      continue;
    }
    StockRow& first = file.rows[kept - 1];
    if (!first.expiry) first.expiry = row.expiry;
    if (first.quantity == row.quantity) {
      file.skipped.Add(row.line,
                       std::format("repeats line {}, and is not added to it", first.line));
    } else {
      file.problems.Add(row.line, std::format("conflicts with line {}, which gives {} for {} in "
                                              "the same place; keep one row for each level",
                                              first.line, first.quantity, Quoted(row.level.sku())));
    }
  }
  file.rows.resize(kept);
}

}  // namespace

void Remarks::Add(int64_t line, std::string text) {
  ++count_;
  first_.emplace(line, std::move(text));
  if (first_.size() > kMostKept) first_.erase(std::prev(first_.end()));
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

StockFile ReadStockFile(std::FILE* file, const ReadOptions& options) {
  Decoder decoder(file, options.encoding);
  std::string text = decoder.Read();
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());

  StockFile result{FindLayout(text, options.layout)};
  RowReader reader(result, options);
  CsvParser parser(result.layout.separator, [&](const Record& record) { reader.Add(record); });
  for (; !text.empty(); text = decoder.Read()) parser.Feed(text);
  parser.Finish();
  reader.Finish();

  std::ranges::sort(result.rows, {},
                    [](const StockRow& row) { return std::pair(row.level.text(), row.line); });
  for (size_t begin = 0, end = 0; begin < result.rows.size(); begin = end) {
    end = EndOfRun(result.rows, begin, SameSku);
    CheckSku(result, begin, end);
  }
  DropRepeatedLevels(result);
  return result;
}

}  // namespace inventoryd::cli
