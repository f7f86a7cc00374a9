#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/reading.h"
#include "cli/workbook_writer.h"

namespace inventoryd::cli {
namespace {

using test::SheetData;
using test::WorkbookXml;

// 1: a built-in date; 2: an own one; 3: a month; 4: four digits; 5: an amount with a word.
constexpr char kStyles[] =
    R"(<numFmts><numFmt numFmtId="164" formatCode="[$-409]d\-mmm\-yy;@"/><numFmt numFmtId="165" formatCode="0000"/>)"
    R"(<numFmt numFmtId="166" formatCode="#,##0 &quot;dozen&quot;;[Red]0"/></numFmts>)"
    R"(<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/>)"
    R"(<xf numFmtId="164"/><xf numFmtId="17"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs>)";

std::string BytesOf(WorkbookXml book) {
  book.styles = kStyles;
  const std::string path =
      std::filesystem::temp_directory_path() / ("book-" + std::to_string(getpid()));
  WriteWorkbook(path, book);
  std::stringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  std::filesystem::remove(path);
  return bytes.str();
}

std::string OutcomeOfSheet(const std::vector<std::string>& rows) {
  return Outcome(BytesOf({{{"Sheet", SheetData(rows)}}}));
}

TEST(Workbook, ReadsCellsAsTheSheetShowsThem) {
  EXPECT_EQ(
      OutcomeOfSheet({"Stock on Friday", "", "SKU|Lot|Expiry|Qty", "0042|A|#51564@1|#1500",
                      "#42@4|B|#51564.75@2|#1.5E3", "#5012345678900|||#7@5",
                      "gel|C|#51622@3|#2.9999999999999996", "#1.1|||<c><f>1+2</f><v>3</v></c>"}),
      "0042#A~2041-03-04=1500 0042#B~2041-03-04=1500 1.1=3 5012345678900=7 gel#C~2041-05-31=3");
  EXPECT_EQ(
      Outcome(BytesOf({.sheets = {{"Mac", SheetData({"sku|lot|expiry|qty", "a|L|#50102@1|#1"})}},
                       .properties = "date1904='1'"})),
      "a#L~2041-03-04=1");
}

TEST(Workbook, JoinsTheRunsOfASharedTextAndKeepsCellsInTheirColumns) {
  const WorkbookXml book{
      {{"Sheet",
        R"(<x:sheetData xmlns:x="urn:x"><x:row r="2"><x:c r="B2" t="s"><x:v>0</x:v></x:c><x:c r="AA2" t="s"><x:v>1</x:v></x:c></x:row>)"
        R"(<x:row r="9"><x:c r="B9" t="s"><x:v>2</x:v></x:c><x:c r="AA9"><x:v>5</x:v></x:c></x:row>)"
        R"(<x:row r="12"><x:c r="B12" t="s"><x:v>3</x:v></x:c></x:row></x:sheetData>)"}},
      "<si><t>sku</t></si><si><t>qty</t></si><si><r><t>緑</t></r><r><t>茶&amp;_x005F_x0041_</t></"
      "r><rPh><t>リョク</t></rPh></si><si><t>b</t></si>"};
  EXPECT_EQ(Outcome(BytesOf(book)), "緑茶&_x0041_=5");
  EXPECT_THAT(Listed(ReadText(BytesOf(book)).skipped), HasSubstr("line 12"));
}

TEST(Workbook, RefusesWhatASpreadsheetHasSpoiled) {
  for (const auto& [row, problem] :
       std::map<std::string, std::string>{{"#51564@2|#1", "made a date"},
                                          {"#1234567890123456789|#1", "rounded"},
                                          {"a|#1.234", "fraction"},
                                          {"a|<c><f>B1*2</f></c>", "not a number"},
                                          {"<c t='e'><v>#REF!</v></c>|#1", "spreadsheet error"}}) {
    EXPECT_THAT(OutcomeOfSheet({"sku|qty", row}), AllOf(HasSubstr("line 2"), HasSubstr(problem)));
  }
  EXPECT_THAT(Outcome(BytesOf({{{"Sheet", SheetData({"sku|lot|qty", "a|L|#1", "b||#2"}) +
                                              "<mergeCell ref='B2:B3'/>"}}})),
              HasSubstr("B2:B3 are merged"));
}

TEST(Workbook, FindsItsOneTableOrAsksForTheSheet) {
  WorkbookXml book{{{"Notes", SheetData({"Counted on Friday"})},
                    {"East", SheetData({"sku|qty", "a|#1"})},
                    {"Old", SheetData({"sku|qty", "a|#2"}), "state='hidden'"}}};
  EXPECT_EQ(Outcome(BytesOf(book)), "a=1");
  book.sheets.push_back({"West", SheetData({"sku|qty", "a|#3"})});
  EXPECT_THAT(Outcome(BytesOf(book)), HasSubstr("--sheet: \"East\", \"West\""));
  EXPECT_EQ(Outcome(BytesOf(book), {.source = {.sheet = "west"}}), "a=3");
  EXPECT_EQ(Outcome(BytesOf(book), {.source = {.sheet = "3"}}), "a=2");
  EXPECT_THAT(Outcome(BytesOf(book), {.source = {.sheet = "North"}}),
              HasSubstr("none of its sheets"));
}

TEST(Workbook, NamesOtherFormatsDamageAndItsLimit) {
  EXPECT_THAT(Outcome("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), HasSubstr(".xls format"));
  EXPECT_THAT(Outcome(BytesOf({})), HasSubstr("no .xlsx workbook"));
  EXPECT_THAT(Outcome(BytesOf({{{"Sheet", "<sheetData><row>"}}})), HasSubstr("damaged"));
  std::string bytes = BytesOf({{{"Sheet", SheetData({"sku|qty", "a|#1"})}}});
  EXPECT_THAT(Outcome(bytes.substr(0, bytes.size() / 2)), HasSubstr("damaged"));
  // The archive's directory has a member's unpacked size 22 bytes before its name.
  bytes.replace(bytes.rfind("xl/worksheets/0.xml") - 22, 4, std::string("\0\0\0\xF0", 4));
  EXPECT_THAT(Outcome(bytes), HasSubstr("the limit is 2 GiB"));
}

}  // namespace
}  // namespace inventoryd::cli
