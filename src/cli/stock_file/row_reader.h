// Turns the records below a stock file's header into rows.
#pragma once

#include "cli/stock_file/conventions.h"

namespace inventoryd::cli {

// Throws a BadCell.
std::string ReadIdIn(const Record& record, std::optional<size_t> column);
std::optional<Quantity> ReadQuantityIn(const Record& record, size_t column);

class RowReader {
 public:
  RowReader(StockFile& file, const ReadOptions& options);

  void Add(const Record& record);
  // Throws a Failure if an unused column looks like the lots' dates.
  void Finish();

 private:
  // The first cells of an unused column, in rows that have a lot and no date.
  struct Sample {
    size_t column;
    bool has_date_title;
    int cells = 0;
    int dates = 0;
    std::string example;
  };

  // Notes the column, for the message if the cell turns out bad.
  size_t Take(std::string_view name, std::optional<size_t> column);
  std::string ReadSku(const Record& record);
  void ReadLevel(const Record& record, size_t quantity_column, std::string_view location);
  void ReadFigure(const Record& record, size_t column, StockRow row);
  void ReadStates(const Record& record, StockRow& row);
  void ReadExportColumns(const Record& record);
  void SampleDates(const Record& record);
  void LearnDateOrder(const Record& record);

  StockFile& file_;
  const Layout& layout_;
  Meaning& meaning_;
  std::string default_warehouse_;
  std::vector<std::string> locations_;
  NumberConvention numbers_;
  DateConvention dates_;
  std::vector<Sample> samples_;
  std::string stated_figure_;
  bool has_used_new_quantity_ = false;
  std::string_view reading_name_;
  size_t reading_column_ = 0;
};

}  // namespace inventoryd::cli
