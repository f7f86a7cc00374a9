#include "cli/stock_file/source.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/workbook.h"

namespace inventoryd::cli {
namespace {

constexpr int64_t kMostPipedBytes = int64_t{4} << 30;

void SeekStart(std::FILE* file) {
  if (std::fseek(file, 0, SEEK_SET) != 0) throw BadInput(std::strerror(errno));
}

class CsvSource : public Source {
 public:
  CsvSource(std::FILE* file, SourceOptions options) : file_(file), options_(std::move(options)) {}

  std::vector<Table> Tables() const override {
    if (options_.separator) return {{*options_.separator}};
    return {{','}, {';'}, {'\t'}, {'|'}};
  }

  std::vector<MergedCells> Read(const Table& table, const Visit& visit) override {
    SeekStart(file_);
    Decoder decoder(file_, options_.encoding);
    std::string text = decoder.Read();
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    if (text.find('\0') < text.find('\n')) {
      throw BadInput(
          "line 1: this is not CSV text. Save it from the spreadsheet as CSV UTF-8, or name its "
          "encoding with --encoding (such as utf-16le)");
    }
    bool goes_on = true;
    CsvParser parser(table.separator, [&](const Record& it) { goes_on = goes_on && visit(it); });
    while (!text.empty()) {
      parser.Feed(text);
      if (!goes_on) return {};
      text = decoder.Read();
    }
    parser.Finish();
    return {};
  }

 private:
  std::FILE* file_;
  SourceOptions options_;
};

File CopyOfPipe(std::FILE* pipe) {
  File copy(std::tmpfile(), std::fclose);
  std::array<char, 1 << 16> block;
  for (int64_t total = 0; copy && std::feof(pipe) == 0;) {
    const size_t size = std::fread(block.data(), 1, block.size(), pipe);
    if (std::ferror(pipe) != 0) throw BadInput(std::strerror(errno));
    total += static_cast<int64_t>(size);
    if (total > kMostPipedBytes) throw BadInput("a pipe may bring at most 4 GiB");
    if (std::fwrite(block.data(), 1, size, copy.get()) != size) break;
  }
  if (!copy || std::fflush(copy.get()) != 0 || std::ferror(copy.get()) != 0)
    throw BadInput(std::format("cannot copy it to a temporary file: {}", std::strerror(errno)));
  return copy;
}

}  // namespace

InputFile OpenInput(const std::string& path) {
  File file = path == "-" ? File(stdin, [](std::FILE*) { return 0; })
                          : File(std::fopen(path.c_str(), "rb"), std::fclose);
  struct stat facts{};
  if (!file || fstat(fileno(file.get()), &facts) != 0) throw BadInput(std::strerror(errno));
  if (S_ISDIR(facts.st_mode)) throw BadInput("this is a folder");
  if (!S_ISREG(facts.st_mode)) return {CopyOfPipe(file.get())};
  return {std::move(file),
          Time(std::chrono::seconds(facts.st_mtim.tv_sec) +
               std::chrono::floor<Duration>(std::chrono::nanoseconds(facts.st_mtim.tv_nsec)))};
}

std::unique_ptr<Source> OpenSource(std::FILE* file, const SourceOptions& options) {
  std::string start(4, '\0');
  SeekStart(file);
  start.resize(std::fread(start.data(), 1, start.size(), file));
  if (start == "PK\3\4") return OpenWorkbook(file, options.sheet);
  if (start == "\xD0\xCF\x11\xE0") {
    throw BadInput(
        "this is a workbook in the old .xls format, or one with a password. Save it as .xlsx "
        "without one, or as CSV UTF-8");
  }
  if (!options.sheet.empty()) throw BadInput("--sheet is for an .xlsx workbook, and this is text");
  return std::make_unique<CsvSource>(file, options);
}

}  // namespace inventoryd::cli
