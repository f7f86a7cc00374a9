// A file that holds tables, as CSV text or as a workbook. It can be read any number of times.
#pragma once

#include <memory>

#include "cli/output/times.h"
#include "cli/stock_file/records.h"

namespace inventoryd::cli {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

struct SourceOptions {
  std::string encoding = "UTF-8";
  std::optional<char> separator;
  std::string sheet;  // a name, or a number from 1
};

// All of this throws a Failure for a file that cannot be read.
class Source {
 public:
  // A way to read it: with one separator, or one of its sheets.
  struct Table {
    char separator = '\0';
    std::string sheet;
  };
  // Only the first cell of such a block has the text that all of them show.
  struct MergedCells {
    std::string name;  // "B2:B5"
    size_t column;
    int64_t last_line;
  };
  using Visit = std::function<bool(const Record&)>;

  virtual ~Source() = default;
  virtual std::vector<Table> Tables() const = 0;
  // Until `visit` returns false. If it reads to the end, it returns the cells that span rows.
  virtual std::vector<MergedCells> Read(const Table& table, const Visit& visit) = 0;
};

struct InputFile {
  File file;
  std::optional<Time> modified;  // none for a pipe
};
// "-" is standard input. A pipe is copied to a temporary file.
InputFile OpenInput(const std::string& path);

// The file must outlive the source.
std::unique_ptr<Source> OpenSource(std::FILE* file, const SourceOptions& options);

}  // namespace inventoryd::cli
