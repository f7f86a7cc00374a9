#include "cli/stock_file/workbook.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <format>
#include <map>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/number_formats.h"
#include "cli/stock_file/xml_archive.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostSharedBytes = size_t{128} << 20;
constexpr size_t kMostRowBytes = size_t{1} << 20;
constexpr size_t kMostColumns = 16'384;
constexpr size_t kMostDefinitions = 100'000;  // of sheets, links, styles or merged cells

void RequireRoom(size_t definitions) {
  if (definitions > kMostDefinitions)
    throw BadInput("the workbook has over 100,000 sheets, styles or merged cells. Save it as CSV");
}

// A workbook writes a control character, which XML cannot hold, as _x000D_, and "_" as _x005F_.
void Unescape(std::string& text) {
  constexpr size_t kEscapeBytes = 7;
  if (!text.contains("_x00")) return;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_escape =
        rest.starts_with("_x00") && rest.size() >= kEscapeBytes && rest[6] == '_';
    const auto code = is_escape ? ParseNumber(rest.substr(4, 2), 16) : std::nullopt;
    const bool is_ascii = code && *code >= 0 && *code < 0x80;
    plain += is_ascii ? static_cast<char>(*code) : rest[0];
    rest.remove_prefix(is_ascii ? kEscapeBytes : 1);
  }
  text = std::move(plain);
}

struct CellName {
  size_t column = 0;  // from 1; 0 if it has none
  int64_t row = 0;
};

CellName ParseCellName(std::string_view name) {
  CellName cell;
  for (; !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && cell.column <= kMostColumns;
       name.remove_prefix(1)) {
    cell.column = cell.column * 26 + (name[0] - 'A' + 1);
  }
  cell.row = ParseNumber(name).value_or(0);
  return cell;
}

// Gathers a value, or the runs of a text without its reading aid.
class TextGatherer {
 public:
  void Start(std::string_view name) {
    in_reading_aid_ |= name == "rPh";
    is_open_ = (name == "t" || name == "v") && !in_reading_aid_;
  }
  void End(std::string_view name) {
    in_reading_aid_ &= name != "rPh";
    is_open_ = false;
  }
  void Add(std::string_view more) {
    if (is_open_) text += more;
    if (text.size() > kMostRowBytes) throw BadInput("a cell may have at most 1 MiB");
  }

  std::string text;

 private:
  bool is_open_ = false;
  bool in_reading_aid_ = false;
};

struct SharedParts {
  std::string texts;
  std::deque<uint32_t> text_ends;
  std::vector<NumberFormat> styles;
  bool counts_from_1904 = false;
};

class SheetReader {
 public:
  SheetReader(const SharedParts& shared, const Source::Visit& visit)
      : shared_(shared), visit_(visit) {}

  XmlHandlers Handlers() {
    return {[this](std::string_view name, XmlAttributes its) { Start(name, its); },
            [this](std::string_view name) { End(name); },
            [this](std::string_view text) { value_.Add(text); }, [this] { return has_enough_; }};
  }

  std::vector<Source::MergedCells> merged;

 private:
  void Start(std::string_view name, XmlAttributes its) {
    value_.Start(name);
    if (name == "c") {
      const size_t named = ParseCellName(its["r"]).column;
      column_ = named != 0 ? named : column_ + 1;
      type_ = its["t"];
      style_ = ParseNumber(its["s"]).value_or(0);
      has_formula_ = false;
      value_.text.clear();
    } else if (name == "row") {
      record_.line = ParseNumber(its["r"]).value_or(record_.line + 1);
      record_.cells.clear();
      record_.types.clear();
      column_ = row_bytes_ = 0;
    } else if (name == "f") {
      has_formula_ = true;
    } else if (name == "mergeCell") {
      const std::string_view range = its["ref"];
      const CellName first = ParseCellName(range);
      const CellName last = ParseCellName(range.substr(range.find(':') + 1));
      if (last.row > first.row) merged.push_back({std::string(range), first.column - 1, last.row});
      RequireRoom(merged.size());
    }
  }

  void End(std::string_view name) {
    value_.End(name);
    if (name == "c") AddCell(value_.text);
    if (name == "row" && !record_.cells.empty()) has_enough_ = has_enough_ || !visit_(record_);
  }

  void AddCell(std::string& text) {
    Record::Type type = Record::Type::kText;
    if (text.empty()) {
      // A program that writes formulas may leave them for a spreadsheet to work out.
      if (!has_formula_ || type_ == "str") return;
      text = "#VALUE!";
    } else if (type_ == "s") {
      const auto index = static_cast<size_t>(ParseNumber(text).value_or(-1));
      if (index >= shared_.text_ends.size())
        throw BadInput("the workbook is damaged: a text is missing");
      const size_t begin = index == 0 ? 0 : shared_.text_ends[index - 1];
      text.assign(shared_.texts, begin, shared_.text_ends[index] - begin);
    } else if (type_ == "b") {
      text = text == "0" ? "FALSE" : "TRUE";
    } else if (type_.empty() || type_ == "n") {
      const NumberFormat format =
          style_ < shared_.styles.size() ? shared_.styles[style_] : NumberFormat();
      type = format.Show(text, shared_.counts_from_1904);
    } else {
      Unescape(text);
    }
    row_bytes_ += text.size();
    if (column_ == 0 || column_ > kMostColumns || row_bytes_ > kMostRowBytes) {
      throw BadInput(
          std::format("line {}: a row may have at most 16,384 cells and 1 MiB", record_.line));
    }
    record_.cells.resize(std::max(record_.cells.size(), column_));
    record_.types.resize(record_.cells.size());
    record_.cells[column_ - 1] = text;
    record_.types[column_ - 1] = type;
  }

  const SharedParts& shared_;
  const Source::Visit& visit_;
  bool has_enough_ = false;
  Record record_;
  size_t row_bytes_ = 0;
  // Of the cell.
  size_t column_ = 0;
  std::string type_;
  size_t style_ = 0;
  bool has_formula_ = false;
  TextGatherer value_;
};

class Workbook : public Source {
 public:
  Workbook(std::FILE* file, const std::string& wanted) : archive_(file) {
    const std::string book = MemberOfType(ReadLinks(""), "/officeDocument");
    const Links links = ReadLinks(book);
    ReadSheets(book, links);
    if (sheets_.empty()) {
      throw BadInput(
          "this is a zip archive, but no .xlsx workbook. Save it as .xlsx or as CSV UTF-8");
    }
    Choose(wanted);
    ReadStyles(MemberOfType(links, "/styles"));
    ReadTexts(MemberOfType(links, "/sharedStrings"));
  }

  std::vector<Table> Tables() const override {
    std::vector<Table> tables;
    for (const Sheet& sheet : sheets_) {
      if (sheet.is_offered) tables.push_back({.sheet = sheet.name});
    }
    return tables;
  }

  std::vector<MergedCells> Read(const Table& table, const Visit& visit) override {
    SheetReader reader(shared_, visit);
    if (!archive_.Parse(std::ranges::find(sheets_, table.sheet, &Sheet::name)->member,
                        reader.Handlers()))
      throw BadInput(
          std::format("the workbook is damaged: sheet {} is missing", Quoted(table.sheet)));
    return std::move(reader.merged);
  }

 private:
  struct Link {
    std::string type;
    std::string member;
  };
  using Links = std::map<std::string, Link, std::less<>>;  // by id
  struct Sheet {
    std::string name;
    std::string member;
    bool is_offered;
  };

  static std::string MemberOfType(const Links& links, std::string_view type) {
    for (const auto& [id, link] : links) {
      if (link.type.ends_with(type)) return link.member;
    }
    return {};
  }

  Links ReadLinks(const std::filesystem::path& of) {
    Links links;
    archive_.Parse(of.parent_path() / "_rels" / (of.filename().string() + ".rels"),
                   {[&](std::string_view name, XmlAttributes its) {
                     if (name != "Relationship") return;
                     const auto target = (of.parent_path() / its["Target"]).lexically_normal();
                     links[std::string(its["Id"])] = {std::string(its["Type"]),
                                                      target.relative_path()};
                     RequireRoom(links.size());
                   }});
    return links;
  }

  void ReadSheets(const std::string& book, const Links& links) {
    if (!book.ends_with(".xml")) return;
    archive_.Parse(book, {[&](std::string_view name, XmlAttributes its) {
                     if (name == "workbookPr")
                       shared_.counts_from_1904 |=
                           its["date1904"] == "1" || its["date1904"] == "true";
                     const auto link = links.find(its["id"]);
                     if (name != "sheet" || link == links.end()) return;
                     sheets_.push_back({std::string(its["name"]), link->second.member,
                                        its["state"].empty() || its["state"] == "visible"});
                     RequireRoom(sheets_.size());
                   }});
  }

  // A name goes before a number.
  void Choose(const std::string& wanted) {
    if (wanted.empty()) return;
    auto chosen =
        std::ranges::find(sheets_, Fold(wanted), [](const Sheet& it) { return Fold(it.name); });
    const int64_t number = ParseNumber(wanted).value_or(0);
    if (chosen == sheets_.end() && number >= 1 && number <= std::ssize(sheets_))
      chosen = sheets_.begin() + (number - 1);
    if (chosen == sheets_.end()) {
      throw BadInput(std::format("--sheet {} is none of its sheets: {}", Quoted(wanted),
                                 SomeOf(sheets_, [](const Sheet& it) { return Quoted(it.name); })));
    }
    for (Sheet& sheet : sheets_) sheet.is_offered = &sheet == &*chosen;
  }

  void ReadStyles(const std::string& member) {
    std::map<int64_t, NumberFormat> own;
    bool in_cell_styles = false;
    archive_.Parse(
        member, {[&](std::string_view name, XmlAttributes its) {
                   const int64_t id = ParseNumber(its["numFmtId"]).value_or(0);
                   in_cell_styles |= name == "cellXfs";
                   if (name == "numFmt") own.try_emplace(id, its["formatCode"]);
                   if (name == "xf" && in_cell_styles)
                     shared_.styles.push_back(
                         own.contains(id) ? own[id] : NumberFormat::BuiltIn(static_cast<int>(id)));
                   RequireRoom(own.size() + shared_.styles.size());
                 },
                 [&](std::string_view name) { in_cell_styles &= name != "cellXfs"; }});
  }

  void ReadTexts(const std::string& member) {
    TextGatherer item;
    archive_.Parse(
        member,
        {[&](std::string_view name, XmlAttributes) { item.Start(name); },
         [&](std::string_view name) {
           item.End(name);
           if (name != "si") return;
           Unescape(item.text);
           shared_.texts += item.text;
           shared_.text_ends.push_back(static_cast<uint32_t>(shared_.texts.size()));
           item.text.clear();
           if (shared_.texts.size() + sizeof(uint32_t) * shared_.text_ends.size() >
               kMostSharedBytes)
             throw BadInput("the workbook's texts pass the limit of 128 MiB. Save it as CSV");
         },
         [&](std::string_view text) { item.Add(text); }});
  }

  XmlArchive archive_;
  std::vector<Sheet> sheets_;
  SharedParts shared_;
};

}  // namespace

std::unique_ptr<Source> OpenWorkbook(std::FILE* file, const std::string& sheet) {
  return std::make_unique<Workbook>(file, sheet);
}

}  // namespace inventoryd::cli
