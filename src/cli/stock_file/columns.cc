#include "cli/stock_file/columns.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/records.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kHeaderWithinRows = 100;

// Titles as TitleKey spells them, between spaces.
constexpr std::string_view kOnHandTitles =
    " onhand onhandquantity onhandqty quantityonhand qtyonhand stockonhand qtyavailable "
    "inventoriedquantity countedquantity counted physicalstock physicalcount "
    "在库数量 在手数量 实际库存 实物库存 实盘数量 盘点数量 现存量 ";

struct UsualTitles {
  std::string_view clear;
  std::string_view vague;  // used only if no title is clear
};

constexpr PerField<UsualTitles> kUsualTitles = {{
    {" sku skus variantsku productsku itemsku sellersku skucode skuid internalreference "
     "productinternalreference defaultcode productiddefaultcode sku编码 sku编号 商家编码 规格编码 ",
     " productcode itemcode itemnumber itemno articlenumber partnumber stockcode artikelnummer "
     "商品编码 商品编号 商品代码 商品货号 产品编码 产品编号 物料编码 存货编码 货品编号 货号 "
     "商品編碼 商品編號 貨號 内部参考 "},
    {" warehouse warehousecode warehouseid sourcecode 仓库 仓库编码 仓库编号 仓库代码 倉庫 ",
     " warehousename location locationname locationid locationcode stocklocation depot lager "
     "仓库名称 所在仓库 库房 位置 "},
    {" quantity qty stock stockquantity stockqty stocklevel instock inventory inventoryquantity "
     "inventoryqty variantinventoryqty available availablequantity availableqty quantityavailable "
     "availablestock freetousequantity unsold menge bestand "
     "数量 库存 库存数 库存量 库存数量 商品库存 可用库存 可用数量 可售库存 數量 庫存 庫存數量 ",
     " count units "},
    {" lot lotnumber lotno lotid lotcode lotserialnumber batch batchnumber batchno batchid "
     "batchcode 批次 批号 批次号 批次编号 生产批号 批號 批次序列号 ",
     ""},
    {" expiry expirydate lotexpiry expiration expirationdate expires expiredate expdate useby "
     "usebydate lotserialnumberexpirationdate "
     "有效期至 到期日 到期日期 过期日期 失效日期 保质期至 ",
     " bestbefore bestbeforedate 有效期 效期 "},
}};

// Titles that may hold a name instead of a SKU, so they come last.
constexpr std::string_view kLastResortSkuTitles = " product item article code 产品 商品 编码 ";

// Folded, without spaces and punctuation. The question mark stays: WooCommerce's "In stock?" is
// no quantity.
std::string TitleKey(std::string_view title) {
  std::string key = Fold(title);
  std::erase_if(key, [](unsigned char c) {
    return c < 0x80 && !IsDigit(static_cast<char>(c)) && (c < 'a' || c > 'z') && c != '?';
  });
  return key;
}

// A remark in brackets, as in "Available (not editable)", need not match.
bool IsAmong(std::string_view title, std::string_view titles) {
  const std::string folded = Fold(title);
  const auto listed = [&](const std::string& key) {
    return !key.empty() && titles.find(" " + key + " ") != std::string_view::npos;
  };
  return listed(TitleKey(folded)) ||
         listed(TitleKey(folded.substr(0, folded.find_first_of("([", 1))));
}

template <typename Predicate>
std::vector<size_t> ColumnsWhere(const std::vector<std::string>& titles, Predicate matches) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < titles.size(); ++i) {
    if (matches(titles[i])) columns.push_back(i);
  }
  return columns;
}

std::vector<size_t> NamedColumns(const std::vector<std::string>& titles, const std::string& name) {
  auto found = ColumnsWhere(titles, [&](const auto& title) { return title == name; });
  if (!found.empty()) return found;
  if (IsDigits(name)) {
    size_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (number >= 1 && number <= titles.size()) found.push_back(number - 1);
    return found;
  }
  const std::string key = TitleKey(name);
  found = ColumnsWhere(titles, [&](const auto& title) { return TitleKey(title) == key; });
  if (!found.empty()) return found;
  return ColumnsWhere(titles, [&](const auto& title) { return IsAmong(title, " " + key + " "); });
}

std::vector<size_t> UsualColumns(const std::vector<std::string>& titles, Field field) {
  auto found = ColumnsWhere(titles, [&](const auto& title) {
    return IsAmong(title, kUsualTitles[field].clear) ||
           (field == kQuantity && IsAmong(title, kOnHandTitles));
  });
  for (const auto usual : {kUsualTitles[field].vague, field == kSku ? kLastResortSkuTitles : ""}) {
    if (!found.empty()) break;
    found = ColumnsWhere(titles, [&](const auto& title) { return IsAmong(title, usual); });
  }
  return found;
}

// A row that may be the header.
struct Candidate {
  char separator = ',';
  int64_t line = 0;
  std::vector<std::string> titles;
  PerField<std::vector<size_t>> columns;

  // More is better. A title above the table may well hold one usual word, but rarely two.
  auto Merit() const {
    const auto found = [](const auto& some) { return !some.empty(); };
    return std::tuple(found(columns[kSku]) && found(columns[kQuantity]),
                      std::ranges::count_if(columns, found), titles.size());
  }
};

Candidate Consider(const Record& record, char separator, const LayoutOptions& options) {
  Candidate row{separator, record.line};
  for (const std::string& cell : record.cells) {
    row.titles.emplace_back(options.no_header ? "" : Trim(cell));
  }
  for (const Field field : kFields) {
    const std::string& name = options.columns[field];
    if (name == "none") continue;
    row.columns[field] =
        name.empty() ? UsualColumns(row.titles, field) : NamedColumns(row.titles, name);
  }
  // A column that a flag gives to one field is not also guessed for another.
  for (const Field named : kFields) {
    if (options.columns[named].empty() || row.columns[named].empty()) continue;
    for (const Field other : kFields) {
      if (options.columns[other].empty()) std::erase(row.columns[other], row.columns[named][0]);
    }
  }
  return row;
}

Candidate FindHeader(std::string_view start, const LayoutOptions& options) {
  Candidate best;
  std::optional<Failure> unreadable;
  for (const char separator : options.separator ? std::string{*options.separator} : ",;\t|") {
    size_t rows = 0;
    bool settled = false;
    CsvParser parser(separator, [&](const Record& record) {
      if (settled || ++rows > kHeaderWithinRows) return;
      if (std::ranges::all_of(record.cells, [](const auto& c) { return Trim(c).empty(); })) return;
      Candidate row = Consider(record, separator, options);
      settled = std::get<0>(row.Merit());
      if (row.Merit() > best.Merit()) best = std::move(row);
    });
    try {
      parser.Feed(start);
      parser.Feed("\n");
    } catch (const Failure& failure) {
      // Quotes look broken under a wrong separator. If they are, reading the rows will say so.
      if (!unreadable) unreadable = failure;
    }
  }
  if (best.titles.empty()) throw unreadable.value_or(BadInput("the file is empty"));
  return best;
}

std::string ListTitles(const Candidate& header, const std::vector<size_t>& columns) {
  constexpr size_t kMostListed = 60;
  std::string list;
  for (size_t i = 0; i < std::min(columns.size(), kMostListed); ++i) {
    list += std::format("\n  {:2}  {}", columns[i] + 1, Quoted(header.titles[columns[i]]));
  }
  return list;
}

std::optional<size_t> Choose(const Candidate& header, Field field, const LayoutOptions& options) {
  const std::vector<size_t>& found = header.columns[field];
  const std::string& name = options.columns[field];
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw BadInput(std::format(
        "line {}: several columns could be the {}. Pick one with {}, by its title or number:{}",
        header.line, kFieldNames[field], kColumnFlags[field], ListTitles(header, found)));
  }
  const bool required = field == kSku || field == kQuantity;
  if (!required && (name.empty() || name == "none")) return std::nullopt;
  if (options.no_header) {
    throw BadInput(std::format("with --no-header, {} takes a number from 1 to {}",
                               kColumnFlags[field], header.titles.size()));
  }
  throw BadInput(std::format(
      "line {}: no column {}. Pick one with {}, by its title or number (and add --no-header if "
      "this line is data):{}",
      header.line,
      name.empty() ? std::format("has a usual title for the {}", kFieldNames[field])
                   : "is called " + Quoted(name),
      kColumnFlags[field],
      ListTitles(header, ColumnsWhere(header.titles, [](const auto&) { return true; }))));
}

}  // namespace

Layout FindLayout(std::string_view start, const LayoutOptions& options) {
  if (start.find('\0') < start.find('\n')) {
    throw BadInput(
        "line 1: this is not CSV text. Save it from the spreadsheet as CSV UTF-8, or name its "
        "encoding with --encoding (such as utf-16le)");
  }
  Candidate header = FindHeader(start, options);
  Layout layout{header.separator, options.no_header ? 0 : header.line, header.titles};
  for (const Field field : kFields) {
    const std::optional<size_t> column = Choose(header, field, options);
    if (!column) continue;
    if (std::ranges::count(layout.columns, column) > 0) {
      throw BadInput(std::format("{} names column {}, which is already in use", kColumnFlags[field],
                                 *column + 1));
    }
    layout.columns[field] = column;
    const std::string& title = header.titles[*column];
    if (field == kQuantity && IsAmong(title, kOnHandTitles)) layout.figure = Figure::kOnHand;
    if (field == kSku) layout.sku_in_brackets = IsAmong(title, " product 产品 ");
  }
  return layout;
}

}  // namespace inventoryd::cli
