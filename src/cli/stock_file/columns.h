// Finds a file's table, its header, and the columns that matter.
#pragma once

#include <array>
#include <span>

#include "cli/stock_file/source.h"

namespace inventoryd::cli {

enum Field : uint8_t {
  kSku,
  kWarehouse,
  kQuantity,
  kLot,
  kExpiry,
  kBin,
  kOrder,
  kState,
  kShipped,
  kHeldUntil,
  kBuyer,
  kFieldCount
};
inline constexpr std::array kStockFields = {kSku, kWarehouse, kQuantity, kLot, kExpiry, kBin};
inline constexpr std::array kOrderFields = {kOrder, kSku,     kQuantity,  kWarehouse, kLot,
                                            kState, kShipped, kHeldUntil, kBuyer};

template <typename T>
using PerField = std::array<T, kFieldCount>;

std::string_view NameOf(Field field);
std::string FlagOf(Field field);  // "--sku-column"
inline bool IsRequired(Field field) {
  return field == kSku || field == kQuantity || field == kOrder;
}

// A column is named by its title, or by its number from 1, as "3" or "#3".
struct LayoutOptions {
  PerField<std::string> columns;       // or "none"; empty: by the usual titles
  std::vector<std::string> locations;  // each a column, or "FIRST..LAST", or "FIRST.."
  std::vector<std::string> ignored;
  bool no_header = false;
};

struct Layout {
  // As a flag could name it.
  std::string Describe(size_t column) const;
  // The first column that is neither used nor ignored, and has one of these titles: see HasTitle.
  std::optional<size_t> Unused(std::string_view usual_titles) const;
  std::string_view Cell(const Record& record, Field field) const {
    return record.Cell(columns[field].value_or(SIZE_MAX));
  }
  // False for the header and all above it, for an empty row, and for the header again, as in files
  // that were joined or printed in pages.
  bool IsData(const Record& record) const;
  bool IsTotal(const Record& record) const;
  // What is wrong, if the row has more cells than the table has columns.
  std::optional<std::string> SpillOf(const Record& record) const;

  Source::Table table;
  int64_t header_line = 0;  // 0 if there is no header
  std::vector<std::string> titles;
  PerField<std::optional<size_t>> columns;
  std::vector<size_t> locations;  // each has the quantities of the warehouse in its title
  std::vector<size_t> unused;
};

// Throws a Failure rather than choose between two columns or two sheets.
Layout FindLayout(Source& source, std::span<const Field> fields, const LayoutOptions& options);

// Reads the table's records, and throws a Failure past the limit of lines.
inline constexpr int64_t kMostFileLines = 20'000'000;
void ReadRecords(Source& source, const Layout& layout,
                 const std::function<void(const Record&)>& visit);

}  // namespace inventoryd::cli
