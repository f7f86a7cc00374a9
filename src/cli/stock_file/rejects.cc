#include "cli/stock_file/rejects.h"

#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/row_reader.h"
#include "cli/stock_file/titles.h"

namespace inventoryd::cli {
namespace {

std::string SafeCell(const Record& record, size_t column, const Layout& layout) {
  const std::string_view cell = record.Cell(column);
  const bool is_id = std::ranges::any_of(std::array{kSku, kWarehouse, kLot},
                                         [&](Field it) { return layout.columns[it] == column; });
  try {
    if (is_id && !LooksRewritten(cell)) return WriteId(ReadIdIn(record, column));
  } catch (const BadCell&) {
    return WriteText(cell);
  }
  return WriteText(cell);
}

}  // namespace

void WriteRejects(Source& source, const StockFile& file, Time as_of, std::optional<Figure> figure,
                  const std::string& path) {
  const Layout& layout = file.layout;
  const char separator = layout.table.sheet.empty() ? layout.table.separator : ',';
  std::ofstream out(path, std::ios::binary);
  const auto write = [&](const std::vector<std::string>& cells) {
    for (const std::string& cell : cells)
      out << CsvCell(cell, separator) << (&cell == &cells.back() ? '\n' : separator);
  };

  std::vector<std::string> titles = layout.titles;
  const auto column_titled = [&](const std::string& title) {
    const size_t column = std::ranges::find(titles, TitleKey(title), TitleKey) - titles.begin();
    if (column == titles.size()) titles.push_back(title);
    return column;
  };
  std::array<size_t, 3> added{};
  out << kByteOrderMark;
  if (layout.header_line != 0) {
    added = {column_titled("as_of"), column_titled("figure"), column_titled("import_problem")};
    write(titles | std::views::transform(WriteText) | std::ranges::to<std::vector>());
  }
  ReadRecords(source, layout, [&](const Record& record) {
    const auto problem = file.problems.first().find(record.line);
    if (problem == file.problems.first().end()) return;
    std::vector<std::string> cells(titles.size());
    for (size_t column = 0; column < record.cells.size(); ++column) {
      // Cells that have spilled over stay past the end, so that the row is bad until it is mended.
      (column < layout.titles.size() ? cells[column] : cells.emplace_back()) =
          SafeCell(record, column, layout);
    }
    if (layout.header_line != 0) {
      cells[added[0]] = FormatTime(as_of, 6);
      cells[added[1]] = figure ? NameOf(*figure) : "";
      cells[added[2]] = std::format("line {}: {}", record.line, problem->second);
    }
    write(cells);
  });
  if (!out.flush())
    throw BadInput(std::format("cannot write {}: {}", Printable(path), std::strerror(errno)));
}

}  // namespace inventoryd::cli
