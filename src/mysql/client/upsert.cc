#include "mysql/client/upsert.h"

namespace inventoryd {
namespace {

// Runs of this many rows are prepared, and skip the server's parser. The rest go as text, which
// shares a round trip with other statements.
constexpr size_t kLongRun = 128;
constexpr size_t kShortRun = 32;
// MariaDB can repeat a statement of one row, which costs it less than one of many rows.
constexpr size_t kRepeatedRun = 4'096;
constexpr size_t kFewRows = 16;

bool IsDefault(const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return *number == 0;
  if (const auto* text = std::get_if<std::string_view>(&cell)) return text->empty();
  return std::holds_alternative<std::nullptr_t>(cell);
}

size_t BytesOf(const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return text->size();
  if (const auto* blob = std::get_if<Blob>(&cell)) return blob->bytes.size();
  return sizeof(int64_t);
}

}  // namespace

void Upsert::WriteStatement(Sql& sql, std::span<const size_t> sent, size_t rows,
                            absl::FunctionRef<void(size_t row, size_t column)> write) const {
  const char* separator = " (";
  sql << "INSERT INTO " << table_;
  for (const size_t column : sent) sql << std::exchange(separator, ",") << columns_[column].name;
  for (size_t row = 0; row < rows; ++row) {
    separator = row == 0 ? ") VALUES (" : "),(";
    for (const size_t column : sent) {
      sql << std::exchange(separator, ",");
      write(row, column);
    }
  }
  sql << ")";
  separator = " ON DUPLICATE KEY UPDATE ";
  for (const Column& column : columns_) {
    if (column.role == Column::kFixed) continue;
    sql << std::exchange(separator, ",") << column.name << "=";
    if (column.role != Column::kChanging) {
      sql << (column.role == Column::kFalling ? "LEAST(" : "GREATEST(") << column.name << ",";
    }
    sql << "VALUES(" << column.name << (column.role == Column::kChanging ? ")" : "))");
  }
}

void Upsert::Send(Sql& sql, size_t part, size_t parts) const {
  const size_t width = columns_.size();
  const size_t first = size() * part / parts;
  const auto cells =
      std::span(cells_).subspan(first * width, (size() * (part + 1) / parts - first) * width);
  std::vector<size_t> sent;
  for (size_t column = 0; column < width; ++column) {
    bool needed = !columns_[column].has_default;
    for (size_t at = column; at < cells.size() && !needed; at += width) {
      needed = !IsDefault(cells[at]);
    }
    if (needed) sent.push_back(column);
  }
  const bool repeats = sql.connection().RepeatsStatements();
  std::map<size_t, Sql> statements;
  std::vector<const Cell*> values;
  for (std::span<const Cell> rest = cells; !rest.empty();) {
    const size_t run = repeats                           ? kRepeatedRun
                       : rest.size() >= kLongRun * width ? kLongRun
                                                         : kShortRun;
    values.clear();
    size_t rows = 0;
    for (size_t bytes = 0; rows < run && rows * width < rest.size() && bytes < kStatementBytes;
         ++rows) {
      for (const size_t column : sent)
        bytes += BytesOf(*values.emplace_back(&rest[rows * width + column]));
    }
    if (rows >= (repeats ? kFewRows : kShortRun)) {
      if (rows < run && !repeats) rows = kShortRun;
      const size_t written = repeats ? 1 : rows;
      Sql& prepared = statements.try_emplace(written, sql.connection()).first->second;
      if (prepared.size() == 0)
        WriteStatement(prepared, sent, written, [&](size_t, size_t) { prepared << "?"; });
      sql.Run();
      sql.connection().RunPrepared(prepared.text(), std::span(values).first(rows * sent.size()),
                                   rows / written);
    } else {
      WriteStatement(sql, sent, rows, [&](size_t row, size_t column) {
        std::visit([&](const auto& value) { sql << value; }, rest[row * width + column]);
      });
      if ((sql << ";").size() >= kStatementBytes) sql.Run();
    }
    rest = rest.subspan(rows * width);
  }
}

}  // namespace inventoryd
