#include "cli/stock_file/records.h"

#include <csv.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kMostRecordBytes = size_t{1} << 20;
constexpr size_t kMostUtf8BytesPerByte = 4;

iconv_t OpenConverter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw BadInput(
        std::format("--encoding {} is unknown; `iconv --list` gives the names", Quoted(encoding)));
  }
  return converter;
}

}  // namespace

bool Record::HasText(size_t from) const {
  for (size_t column = from; column < cells.size(); ++column) {
    if (!Trim(cells[column]).empty()) return true;
  }
  return false;
}

Decoder::Decoder(std::FILE* file, std::string encoding)
    : file_(file),
      encoding_(std::move(encoding)),
      converter_(OpenConverter(encoding_), iconv_close) {}

std::string Decoder::Read() {
  std::string bytes(kBlockBytes, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_));
  if (std::ferror(file_) != 0) throw BadInput(std::strerror(errno));
  bytes.insert(0, undecoded_);

  std::string text(bytes.size() * kMostUtf8BytesPerByte, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  const bool stopped = iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
  const bool invalid = stopped && (errno != EINVAL || std::feof(file_) != 0);
  text.resize(text.size() - out_left);
  line_ += std::ranges::count(text, '\n');
  if (invalid) {
    throw BadInput(std::format(
        "line {}: the text is not in the encoding {}. Name the file's encoding with --encoding "
        "(such as gb18030, windows-1252 or utf-16), or save it from the spreadsheet as CSV UTF-8",
        line_, Printable(encoding_)));
  }
  undecoded_.assign(in, in_left);
  return text;
}

CsvParser::CsvParser(char separator, std::function<void(const Record&)> on_record)
    : parser_(std::make_unique<csv_parser>()), on_record_(std::move(on_record)) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator);
  csv_set_space_func(parser_.get(), [](unsigned char c) { return c == ' ' ? 1 : 0; });
}

CsvParser::~CsvParser() { csv_free(parser_.get()); }

void CsvParser::OnCell(void* text, size_t size, void* self) {
  auto& cells = static_cast<CsvParser*>(self)->record_.cells;
  cells.emplace_back(size == 0 ? "" : static_cast<const char*>(text), size);
}

void CsvParser::OnRecordEnd(int /*terminator*/, void* self) {
  static_cast<CsvParser*>(self)->record_ended_ = true;
}

// libcsv counts no lines, so it gets one at a time. That also keeps exceptions out of its frames.
void CsvParser::Feed(std::string_view text) {
  while (!text.empty()) {
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; });
    const bool whole_line = end != text.end();
    const std::string_view piece(text.begin(), whole_line ? end + 1 : end);
    text.remove_prefix(piece.size());

    record_bytes_ += piece.size();
    if (record_bytes_ > kMostRecordBytes) {
      if (line_ > record_.line) FailAtQuote();
      throw BadInput(std::format("line {}: a row may have at most 1 MiB", line_));
    }
    csv_set_opts(parser_.get(), CSV_REPALL_NL | (line_ > record_.line ? CSV_STRICT : 0));
    if (csv_parse(parser_.get(), piece.data(), piece.size(), OnCell, OnRecordEnd, this) !=
        piece.size()) {
      FailAtQuote();
    }
    if (whole_line && !(after_carriage_return_ && piece == "\n")) ++line_;
    after_carriage_return_ = piece.back() == '\r';
    Deliver();
  }
}

void CsvParser::Finish() {
  csv_set_opts(parser_.get(), CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(parser_.get(), OnCell, OnRecordEnd, this) != 0) FailAtQuote();
  Deliver();
}

void CsvParser::Deliver() {
  if (!record_ended_) return;
  if (!record_.cells.empty()) on_record_(record_);
  record_.cells.clear();
  record_.line = line_;
  record_bytes_ = 0;
  record_ended_ = false;
}

void CsvParser::FailAtQuote() const {
  throw BadInput(std::format(
      "line {}: a cell opens with a quote that is not closed. Close it, and write a quote within "
      "a quoted cell twice",
      record_.line));
}

std::string CsvCell(std::string_view text, char separator) {
  if (text.find_first_of(",;|\"\t\r\n") == std::string_view::npos && !text.contains(separator))
    return std::string(text);
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

}  // namespace inventoryd::cli
