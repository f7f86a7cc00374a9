// From bytes to records, a block at a time, so that memory does not grow with the file.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's.

namespace inventoryd::cli {

// Turns a file in the given encoding into UTF-8. The file stays the caller's.
class Decoder {
 public:
  Decoder(std::FILE* file, std::string encoding);

  // The next block; empty at the end. Throws a Failure at bytes that are not in the encoding.
  std::string Read();

 private:
  std::FILE* file_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string undecoded_;  // a character that the last block cut in two
  int64_t line_ = 1;
};

struct Record {
  // A workbook knows what a cell holds. kDate is one whose text is not what the sheet shows.
  enum class Type : uint8_t { kText, kNumber, kDate };

  // Cells past the end are empty.
  std::string_view Cell(size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  Type TypeOf(size_t column) const { return column < types.size() ? types[column] : Type::kText; }
  bool HasText(size_t from = 0) const;

  int64_t line = 0;  // where it starts
  std::vector<std::string> cells;
  std::vector<Type> types;
};

// Splits text into records, skipping empty lines. A quote within a line is taken as it comes, as in
// `12" pipe`; one that would swallow the following lines throws a Failure.
class CsvParser {
 public:
  CsvParser(char separator, std::function<void(const Record&)> on_record);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser();

  void Feed(std::string_view text);
  void Finish();

 private:
  static void OnCell(void* text, size_t size, void* self);
  static void OnRecordEnd(int terminator, void* self);
  void Deliver();
  [[noreturn]] void FailAtQuote() const;

  std::unique_ptr<csv_parser> parser_;
  std::function<void(const Record&)> on_record_;
  Record record_{.line = 1};
  int64_t line_ = 1;
  size_t record_bytes_ = 0;
  bool record_ended_ = false;
  bool after_carriage_return_ = false;
};

// One cell of a file, in quotes if any usual separator is in it.
std::string CsvCell(std::string_view text, char separator = ',');

}  // namespace inventoryd::cli
