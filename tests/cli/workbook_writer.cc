#include "cli/workbook_writer.h"

#include <zip.h>

#include <format>
#include <map>
#include <ranges>
#include <stdexcept>

namespace inventoryd::test {
namespace {

std::string Link(std::string_view id, std::string_view type, std::string_view target) {
  return std::format(R"(<Relationship Id="{}" Type="urn:relationships/{}" Target="{}"/>)", id, type,
                     target);
}

std::string CellXml(std::string_view cell) {
  if (cell.starts_with('<')) return std::string(cell);
  if (!cell.starts_with('#'))
    return std::format(R"(<c t="inlineStr"><is><t>{}</t></is></c>)", cell);
  const size_t at = std::min(cell.find('@'), cell.size());
  return std::format(R"(<c s="{}"><v>{}</v></c>)", at < cell.size() ? cell.substr(at + 1) : "0",
                     cell.substr(1, at - 1));
}

}  // namespace

void WriteWorkbook(const std::string& path, const WorkbookXml& book) {
  std::map<std::string, std::string> members = {
      {"_rels/.rels",
       "<Relationships>" + Link("b", "officeDocument", "xl/workbook.xml") + "</Relationships>"},
      {"xl/sharedStrings.xml", "<sst>" + book.texts + "</sst>"},
      {"xl/styles.xml", "<styleSheet>" + book.styles + "</styleSheet>"}};
  std::string links =
      Link("t", "sharedStrings", "sharedStrings.xml") + Link("s", "styles", "/xl/styles.xml");
  std::string entries;
  for (const auto& [number, sheet] : std::views::enumerate(book.sheets)) {
    const std::string member = std::format("worksheets/{}.xml", number);
    members["xl/" + member] = "<worksheet>" + sheet.content + "</worksheet>";
    links += Link(std::to_string(number), "worksheet", member);
    entries +=
        std::format(R"(<sheet name="{}" r:id="{}" {}/>)", sheet.name, number, sheet.attributes);
  }
  members["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>";
  members["xl/workbook.xml"] =
      std::format(R"(<workbook xmlns:r="urn:r"><workbookPr {}/><sheets>{}</sheets></workbook>)",
                  book.properties, entries);

  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  if (archive == nullptr) throw std::runtime_error("cannot create " + path);
  for (const auto& [name, content] : members) {
    const auto index = zip_file_add(
        archive, name.c_str(), zip_source_buffer(archive, content.data(), content.size(), 0), 0);
    zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, 1);
  }
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write " + path);
}

std::string SheetData(const std::vector<std::string>& rows) {
  std::string xml = "<sheetData>";
  for (const std::string& row : rows) {
    xml += "<row>";
    for (const auto cell : row | std::views::split('|')) xml += CellXml(std::string_view(cell));
    xml += "</row>";
  }
  return xml + "</sheetData>";
}

}  // namespace inventoryd::test
