#include "mysql/upsert.h"

namespace inventoryd {
namespace {

bool IsDefault(const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return *number == 0;
  if (const auto* text = std::get_if<std::string_view>(&cell)) return text->empty();
  return std::holds_alternative<std::nullptr_t>(cell);
}

void WriteCell(Sql& sql, const Cell& cell) {
  const auto write = [&]<class Value>(const Value& value) {
    if constexpr (std::is_null_pointer_v<Value>) {
      sql << "NULL";
    } else {
      sql << value;
    }
  };
  std::visit(write, cell);
}

}  // namespace

void Upsert::Send(Sql& sql) const {
  const size_t width = columns_.size();
  std::vector<size_t> sent;
  for (size_t column = 0; column < width; ++column) {
    bool needed = !columns_[column].has_default;
    for (size_t at = column; at < cells_.size() && !needed; at += width) {
      needed = !IsDefault(cells_[at]);
    }
    if (needed) sent.push_back(column);
  }
  for (size_t row = 0; row < cells_.size();) {
    const char* separator = " (";
    sql << "INSERT INTO " << table_;
    for (const size_t column : sent) sql << std::exchange(separator, ",") << columns_[column].name;
    separator = ") VALUES (";
    do {
      for (const size_t column : sent) {
        WriteCell(sql << std::exchange(separator, ","), cells_[row + column]);
      }
      separator = "),(";
      row += width;
    } while (row < cells_.size() && sql.size() < kStatementBytes);
    sql << ")";
    separator = " ON DUPLICATE KEY UPDATE ";
    for (const Column& column : columns_) {
      if (column.role == Column::kFixed) continue;
      sql << std::exchange(separator, ",") << column.name << "=VALUES(" << column.name << ")";
    }
    sql << ";";
    if (sql.size() >= kStatementBytes) sql.Run();
  }
}

}  // namespace inventoryd
