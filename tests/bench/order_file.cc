#include "bench/order_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>
#include <unordered_map>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/cells.h"
#include "cli/stock_file/records.h"

namespace inventoryd::bench {
namespace {

constexpr size_t kMostFileBytes = size_t{256} << 20;
constexpr size_t kHeaderSearchBytes = size_t{64} << 10;
constexpr int64_t kMostQuantity = 1'000'000'000;

std::string ReadMaybeGzipped(const std::string& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error(std::strerror(errno));
  std::string text;
  std::array<char, 65536> chunk;
  for (int size; (size = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), size);
    if (text.size() > kMostFileBytes) throw std::runtime_error("it holds more than 256 MB");
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) throw std::runtime_error(std::strerror(errno));
  if (error != Z_OK) throw std::runtime_error("the gzip data is damaged or cut short");
  return text;
}

struct Columns {
  size_t order;
  size_t sku;
  size_t quantity;
};

struct Header {
  char separator;
  int64_t line;
  size_t width;
  Columns columns;
};

// Titles are compared by their letters alone, in lower case. Earlier names are preferred.
std::optional<Columns> FindColumns(std::vector<std::string> titles) {
  for (std::string& title : titles) {
    std::erase_if(title, [](unsigned char byte) { return !absl::ascii_isalpha(byte); });
    absl::AsciiStrToLower(&title);
  }
  const auto find = [&](std::initializer_list<std::string_view> names) -> std::optional<size_t> {
    for (const std::string_view name : names) {
      const auto title = std::ranges::find(titles, name);
      if (title != titles.end()) return title - titles.begin();
    }
    return std::nullopt;
  };
  const auto order = find({"orderid", "ordernumber", "orderno", "order", "invoiceno", "invoice"});
  const auto sku = find({"sku", "stockcode", "productid", "itemid"});
  const auto quantity = find({"qty", "quantity"});
  if (!order || !sku || !quantity) return std::nullopt;
  return Columns{*order, *sku, *quantity};
}

std::optional<Header> FindHeaderWith(char separator, std::string_view start) {
  std::optional<Header> header;
  cli::CsvParser parser(separator, [&](const cli::Record& record) {
    if (header) return;
    if (const std::optional<Columns> columns = FindColumns(record.cells)) {
      header = {separator, record.line, record.cells.size(), *columns};
    }
  });
  try {
    parser.Feed(start);
    parser.Finish();
  } catch (const cli::Failure&) {
    // Another separator, or the cut at the end, can leave a quote open.
    return header;
  }
  return header;
}

Header FindHeader(std::string_view text) {
  for (const char separator : {',', ';', '\t', '|'}) {
    if (const auto header = FindHeaderWith(separator, text.substr(0, kHeaderSearchBytes))) {
      return *header;
    }
  }
  throw std::runtime_error("no row near its top names the columns order_id, sku and qty");
}

// 0 for a cancellation or a return, which has a minus sign.
int64_t ReadSoldQuantity(std::string_view cell) {
  if (const std::string_view text = cli::Trim(cell);
      text.size() > 1 && text[0] == '-' && cli::IsDigit(text[1])) {
    return 0;
  }
  const std::optional<cli::Quantity> quantity = cli::ReadQuantity(cell);
  if (!quantity) throw cli::BadCell("is missing");
  if (quantity->doubtful != cli::DecimalMark::kUnknown) {
    throw cli::BadCell("may have thousands or decimals; write it with digits alone");
  }
  if (quantity->value > kMostQuantity)
    throw cli::BadCell("is above " + cli::Grouped(kMostQuantity));
  return quantity->value;
}

std::string ReadRequiredId(std::string_view cell) {
  std::string id = cli::ReadId(cell);
  if (id.empty()) throw cli::BadCell("is missing");
  return id;
}

[[noreturn]] void FailAt(const cli::Record& record, const std::string& fault) {
  throw std::runtime_error(absl::StrFormat("line %d: %s", record.line, fault));
}

template <typename Value>
Value ReadCell(const cli::Record& record, size_t column, const std::string& name,
               Value (*read)(std::string_view)) {
  const std::string cell = column < record.cells.size() ? record.cells[column] : "";
  try {
    return read(cell);
  } catch (const cli::BadCell& fault) {
    FailAt(record, "the " + name + " " + cli::Quoted(cell) + " " + fault.what());
  }
}

OrderFile ReadOrders(std::string_view text, const Header& header) {
  OrderFile file;
  std::unordered_map<std::string, size_t> positions;
  const auto is_blank = [](const std::string& cell) { return cli::Trim(cell).empty(); };
  cli::CsvParser parser(header.separator, [&](const cli::Record& record) {
    const std::vector<std::string>& cells = record.cells;
    // Files that were joined repeat their header.
    if (record.line <= header.line || std::ranges::all_of(cells, is_blank) || FindColumns(cells)) {
      return;
    }
    if (cells.size() > header.width &&
        !std::ranges::all_of(std::span(cells).subspan(header.width), is_blank)) {
      FailAt(record, "the row has more cells than the header");
    }
    const int64_t quantity =
        ReadCell(record, header.columns.quantity, "quantity", ReadSoldQuantity);
    if (quantity == 0) {
      ++file.skipped_rows;
      return;
    }
    const std::string id = ReadCell(record, header.columns.order, "order id", ReadRequiredId);
    const auto [position, is_new] = positions.try_emplace(id, file.orders.size());
    if (is_new) file.orders.push_back({id});
    std::vector<OrderLine>& lines = file.orders[position->second].lines;
    if (lines.size() == kMostLines) FailAt(record, "an order may have 2,000 lines at most");
    lines.push_back({ReadCell(record, header.columns.sku, "SKU", ReadRequiredId), quantity});
  });
  parser.Feed(text);
  parser.Finish();
  if (file.orders.empty()) throw std::runtime_error("no row has a quantity above 0");
  return file;
}

}  // namespace

OrderFile ReadOrderFile(const std::string& path) try {
  const std::string bytes = ReadMaybeGzipped(path);
  if (bytes.find('\0') != std::string::npos) {
    throw std::runtime_error("it is not UTF-8 text; save it as CSV UTF-8");
  }
  std::string_view text = bytes;
  if (text.starts_with(cli::kByteOrderMark)) text.remove_prefix(cli::kByteOrderMark.size());
  return ReadOrders(text, FindHeader(text));
} catch (const std::runtime_error& error) {
  throw std::runtime_error("cannot read orders from " + path + ": " + error.what());
}

std::vector<Order> GenerateOrders(int64_t count) {
  std::mt19937_64 random(count);
  std::uniform_real_distribution<double> uniform;
  const double skus = static_cast<double>(count) / 3 + 10;
  std::vector<Order> orders(count);
  for (int64_t number = 0; Order& order : orders) {
    order.id = std::to_string(++number);
    order.lines.resize(1 + random() % 40);
    for (OrderLine& line : order.lines) {
      line.sku = absl::StrFormat("sku-%.0f", skus * std::pow(uniform(random), 3));
      line.quantity = static_cast<int64_t>(1 + random() % 12);
    }
  }
  return orders;
}

}  // namespace inventoryd::bench
