#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inventoryd::cli {

// Columns that line up in a terminal. Cells may hold any bytes: they are made printable.
class Table {
 public:
  struct Column {
    std::string title;
    bool right_aligned = false;
  };
  static Column Number(std::string title) { return {std::move(title), true}; }

  explicit Table(std::vector<Column> columns);

  // One cell for each column. An empty cell shows as "-", so that columns can be counted.
  void Add(std::vector<std::string> cells);

  // The rows added since the last call, under the titles if they are the first. Columns only ever
  // widen, so a long list can be printed a page at a time.
  std::string Take();

  bool empty() const { return added_ == 0; }

 private:
  void Hold(std::vector<std::string> cells);

  std::vector<Column> columns_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
  int64_t added_ = 0;
};

}  // namespace inventoryd::cli
