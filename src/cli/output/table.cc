#include "cli/output/table.h"

#include <algorithm>

#include "cli/output/text.h"

namespace inventoryd::cli {

Table::Table(std::vector<Column> columns)
    : columns_(std::move(columns)), widths_(columns_.size()) {}

void Table::Add(std::vector<std::string> cells) {
  if (added_++ == 0) {
    std::vector<std::string> titles(columns_.size());
    std::ranges::transform(columns_, titles.begin(), &Column::title);
    Hold(std::move(titles));
  }
  Hold(std::move(cells));
}

void Table::Hold(std::vector<std::string> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = cells[i].empty() ? "-" : Printable(cells[i]);
    widths_.at(i) = std::max(widths_.at(i), Width(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::string Table::Take() {
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t padding = widths_[i] - Width(row[i]);
      if (columns_[i].right_aligned) text.append(padding, ' ');
      text += row[i];
      if (i + 1 < row.size()) text.append(columns_[i].right_aligned ? 2 : padding + 2, ' ');
    }
    text += '\n';
  }
  rows_.clear();
  return text;
}

}  // namespace inventoryd::cli
