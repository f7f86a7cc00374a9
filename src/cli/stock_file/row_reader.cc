#include "cli/stock_file/row_reader.h"

#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/titles.h"

namespace inventoryd::cli {
namespace {

constexpr int kSampledCells = 200;
constexpr size_t kMostStatedTimes = 2;

uint32_t HashOn(uint32_t hash, std::string_view cell) {
  return hash * 31 + static_cast<uint32_t>(std::hash<std::string_view>()(Trim(cell)));
}

// A price such as 12.50 is not taken for a month.
bool IsDate(std::string_view cell) {
  if (cell.find_first_not_of("0123456789.,") == std::string_view::npos &&
      cell.size() < sizeof("1.1.41") - 1)
    return false;
  try {
    return ReadDate(cell).has_value();
  } catch (const BadCell&) {
    return false;
  }
}

bool HasDateTitle(std::string_view title) {
  const std::string key = TitleKey(title);
  return key.starts_with("exp") || key.contains("date") || key.contains("datum") ||
         key.contains("日期");
}

}  // namespace

std::string ReadIdIn(const Record& record, std::optional<size_t> column) {
  if (!column) return {};
  if (record.TypeOf(*column) == Record::Type::kDate)
    throw BadCell("was made a date by a spreadsheet; format the column as text and fill it again");
  return ReadId(record.Cell(*column));
}

std::optional<Quantity> ReadQuantityIn(const Record& record, size_t column) {
  const std::string_view cell = record.Cell(column);
  // In a workbook's number, the point never groups thousands.
  const bool has_point =
      record.TypeOf(column) == Record::Type::kNumber && cell.contains('.') && !cell.contains('e');
  return has_point ? ReadQuantity(std::string(cell) + "0000") : ReadQuantity(cell);
}

RowReader::RowReader(StockFile& file, const ReadOptions& options)
    : file_(file),
      layout_(file.layout),
      meaning_(file.meaning),
      default_warehouse_(options.warehouse),
      numbers_(options.decimal_mark),
      dates_(options.date_order) {
  for (const size_t column : layout_.locations) {
    try {
      locations_.push_back(ReadId(layout_.titles[column]));
    } catch (const BadCell& bad) {
      throw BadInput(std::format("line {}: location {} {}", layout_.header_line,
                                 Quoted(layout_.titles[column]), bad.what()));
    }
  }
  if (!layout_.columns[kLot] || options.layout.columns[kExpiry] == "none") return;
  for (const size_t column : layout_.unused) {
    const std::string& title = layout_.titles[column];
    if (!layout_.columns[kExpiry] || FitOf(title, kExpiry) != kNoFit)
      samples_.push_back({column, HasDateTitle(title)});
  }
}

void RowReader::Add(const Record& record) {
  if (layout_.IsTotal(record)) return file_.skipped.Add(record.line, "a row of totals");
  if (const std::optional<std::string> spill = layout_.SpillOf(record)) {
    file_.line_without_level = record.line;
    return file_.problems.Add(record.line, *spill);
  }
  ReadExportColumns(record);
  const size_t rows_before = file_.rows.size();
  if (Trim(layout_.Cell(record, kSku)).empty()) {
    file_.skipped.Add(record.line, "no SKU");
  } else if (const std::optional<size_t> column = layout_.columns[kQuantity]) {
    ReadLevel(record, *column, {});
  } else {
    for (size_t index = 0; index < locations_.size(); ++index)
      ReadLevel(record, layout_.locations[index], locations_[index]);
  }
  if (file_.rows.size() == rows_before) LearnDateOrder(record);
}

void RowReader::Finish() {
  for (const Sample& it : samples_) {
    if (it.cells == 0 ||
        (it.dates * 2 < it.cells && !(it.has_date_title && ParseNumber(it.example))))
      continue;
    const std::string column = layout_.Describe(it.column);
    throw BadInput(
        std::format("the unused column {0} has dates beside the lots, such as {1}. If the lots "
                    "expire then, pass "
                    "--expiry-column {0}; if not, --ignore-column {0}",
                    column, Quoted(it.example)));
  }
  numbers_.Settle(file_);
  dates_.Settle(file_);
  for (StockRow& row : file_.rows) {
    if (row.negative) row.quantity = -row.quantity;
  }
}

size_t RowReader::Take(std::string_view name, std::optional<size_t> column) {
  reading_name_ = name;
  return reading_column_ = column.value_or(SIZE_MAX);
}

std::string RowReader::ReadSku(const Record& record) {
  const std::string_view cell = record.Cell(Take(NameOf(kSku), layout_.columns[kSku]));
  if (meaning_.sku_in_brackets && Trim(cell).starts_with('[')) {
    const size_t begin = cell.find('[') + 1;
    const size_t end = cell.find("] ");
    if (end != std::string_view::npos) return ReadId(cell.substr(begin, end - begin));
  }
  return ReadIdIn(record, layout_.columns[kSku]);
}

void RowReader::ReadLevel(const Record& record, size_t quantity_column, std::string_view location) {
  const auto read_id = [&](Field field) {
    return ReadIdIn(record, Take(NameOf(field), layout_.columns[field]));
  };
  std::optional<StockRow> row;
  try {
    const std::string sku = ReadSku(record);
    if (sku.empty()) return file_.skipped.Add(record.line, "no SKU");
    const std::string warehouse = location.empty() ? read_id(kWarehouse) : std::string(location);
    row = {.level = file_.keys.Add(sku, warehouse.empty() ? default_warehouse_ : warehouse,
                                   read_id(kLot)),
           .line = static_cast<int32_t>(record.line),
           .odd_sku = LooksRewritten(layout_.Cell(record, kSku)),
           .odd_lot = LooksRewritten(layout_.Cell(record, kLot))};
    ReadFigure(record, quantity_column, *row);
  } catch (const BadCell& bad) {
    if (row) {
      file_.other_rows.push_back(*row);
    } else {
      file_.line_without_level = record.line;
    }
    file_.problems.Add(record.line, std::format("{} {} {}", reading_name_,
                                                Quoted(record.Cell(reading_column_)), bad.what()));
  }
}

void RowReader::ReadFigure(const Record& record, size_t column, StockRow row) {
  if (meaning_.new_quantity && !Trim(record.Cell(*meaning_.new_quantity)).empty()) {
    column = *meaning_.new_quantity;
    if (!std::exchange(has_used_new_quantity_, true)) {
      file_.readings.push_back(std::format("{} is used where it is filled in, as on line {}",
                                           layout_.Describe(column), record.line));
    }
  }
  const std::optional<Quantity> quantity = ReadQuantityIn(record, Take(NameOf(kQuantity), column));
  if (!quantity) {
    const std::string_view cell = Trim(record.Cell(column));
    file_.other_rows.push_back(row);
    return file_.skipped.Add(
        record.line, std::format("the quantity of {}{} is {}", Quoted(row.level.sku()),
                                 locations_.empty() ? "" : " in " + Quoted(row.level.warehouse()),
                                 cell.empty() ? "blank" : Quoted(cell)));
  }
  row.quantity = quantity->value;
  row.negative = quantity->negative;
  ReadStates(record, row);
  const auto expiry = ReadDate(record.Cell(Take(NameOf(kExpiry), layout_.columns[kExpiry])));
  if (expiry && row.level.lot().empty())
    throw BadCell("needs a lot; name one, or leave dates out with --expiry-column none");
  if (expiry) dates_.Observe(file_.rows.size(), record.line, *expiry);
  if (!expiry && !row.level.lot().empty()) SampleDates(record);
  numbers_.Observe(file_.rows.size(), record.line, *quantity);
  if (layout_.columns[kBin]) row.bin = HashOn(0, layout_.Cell(record, kBin));
  for (const size_t unused : layout_.unused) row.rest = HashOn(row.rest, record.Cell(unused));
  file_.rows.push_back(row);
}

void RowReader::ReadStates(const Record& record, StockRow& row) {
  const auto read = [&](std::string_view name, Meaning::Column column) -> int64_t {
    const auto part = column ? ReadQuantityIn(record, Take(name, column)) : std::nullopt;
    return part && !part->negative ? part->value : 0;
  };
  const StockStates states{read("unavailable quantity", meaning_.set_aside),
                           read("committed quantity", meaning_.committed)};
  if (states.set_aside + states.committed > 0) file_.states[row.line] = states;
  if (!meaning_.in_stock) return;
  const std::string status = TitleKey(record.Cell(Take("status", meaning_.in_stock)));
  row.off_sale = HasTitle(status, " 0 false no outofstock ");
  if (!row.off_sale && !status.empty() && !HasTitle(status, " 1 true yes instock "))
    throw BadCell("is neither 1 (in stock) nor 0 (out of stock)");
}

void RowReader::ReadExportColumns(const Record& record) {
  if (!meaning_.as_of || !meaning_.stated_figure) return;
  const std::string_view time = Trim(record.Cell(*meaning_.as_of));
  if (!time.empty() && file_.stated_times.size() < kMostStatedTimes)
    file_.stated_times.try_emplace(std::string(time), record.line);
  const std::string_view stated = Trim(record.Cell(*meaning_.stated_figure));
  if (stated.empty() || stated == stated_figure_) return;
  const std::optional<Figure> figure = ParseFigure(stated);
  if (!figure || (!stated_figure_.empty() && *figure != meaning_.figure)) {
    throw BadInput(std::format(
        "line {}: the figure {} is {}. Correct it, or pass --ignore-column figure", record.line,
        Quoted(stated),
        figure ? "not that of the rows above" : "none of available, unsold and on-hand"));
  }
  stated_figure_ = stated;
  meaning_.figure = *figure;
  meaning_.or_figure.reset();
}

void RowReader::SampleDates(const Record& record) {
  for (Sample& sample : samples_) {
    const std::string_view cell = Trim(record.Cell(sample.column));
    if (sample.cells == kSampledCells || cell.empty()) continue;
    const bool is_date = IsDate(cell);
    if (sample.cells++ == 0 || (is_date && sample.dates == 0)) sample.example = cell;
    sample.dates += is_date ? 1 : 0;
  }
}

// A row that is left out still shows how the file writes its dates.
void RowReader::LearnDateOrder(const Record& record) {
  try {
    if (const auto date = ReadDate(layout_.Cell(record, kExpiry)))
      dates_.Narrow(record.line, *date);
  } catch (const BadCell&) {
    return;  // the row has its remark already
  }
}

}  // namespace inventoryd::cli
