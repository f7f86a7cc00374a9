#include "cli/stock_file/stock_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/reading.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

ReadOptions WithColumn(Field field, const std::string& name) {
  ReadOptions options;
  options.layout.columns[field] = name;
  return options;
}

constexpr char kClean[] = "007@north=1500 pen@north=4 pen@south=0 毛笔@south=9";

TEST(StockFile, ReadsEveryWayOfSavingTheSameTable) {
  for (const char* text : {
           "sku,warehouse,quantity\npen,north,4\npen,south,0\n007,north,1500\n毛笔,south,9\n",
           "sku,warehouse,quantity\rpen,north,4\rpen,south,0\r007,north,1500\r毛笔,south,9",
           "\xEF\xBB\xBF\"SKU\";\"Warehouse\";\"QTY\"\r\npen;north;4,00\r\n;;\r\npen;south;0,00\r\n"
           "007;north;1.500\r\n毛笔;south;9,00\r\n",
           "Qty\tnote\tWarehouse \tSku\n4\t\tnorth\tpen\n0\t12\" long\tsouth\tpen\n"
           "1,500\t\tnorth\t007\n9\t\"two\nlines\"\tsouth\t毛笔\n",
           "sku | warehouse | qty\npen | north | 4\n  \npen | south | 0\n007 | north | 1 500\n"
           "毛笔 | south | 9\n",
           "sep=;\nStock;;\nExported by:;me, today;\n\nSKU;Location;Stock (pcs)\npen;north;4\n"
           "pen;south;0\nSKU;Location;Stock (pcs)\n'007;north;1'500\n毛笔;south;9\nTotal;;1513\n",
           "仓库名称,货号,品名,库存（件）\nnorth,pen,笔,４\nsouth,pen,笔,0\nnorth,=\"007\",,1.5E+"
           "03\n"
           "south,\u3000毛笔\u00a0,,9\n合计,,,1513\n",
           // Magento's sources
           "source_code,sku,status,quantity\nnorth,pen,1,4.0000\nsouth,pen,0,0.0000\n"
           "north,007,1,1500.0000\nsouth,毛笔,1,9.0000\n",
           // Odoo's quants
           "Location,Product,Lot/Serial Number,Quantity,Unit\nnorth,[pen] Blue pen,,4.0,Units\n"
           "south,[pen] Blue pen,,0.0,Units\nnorth,[007] Ink,,\"1,500.00\",Units\n"
           "south,[毛笔] Brush,,9.0,Units\n",
       }) {
    EXPECT_EQ(Outcome(text), kClean) << text;
  }
}

TEST(StockFile, KnowsShopsProductExports) {
  EXPECT_EQ(Outcome("ID,Type,SKU,Name,In stock?,Stock,Low stock amount\n"
                    "1,variable,,Shirt,1,,\n2,variation,shirt-s,Shirt,1,7,2\n"),
            "shirt-s=7");
  EXPECT_EQ(Outcome("Handle,Body (HTML),Variant SKU,Variant Inventory Qty,Variant Price\n"
                    "hat,\"<p>A;\n\"\"b\"\"</p>\",'0042,3,9.99\nhat,,,,\n"),
            "0042=3");
  EXPECT_EQ(Outcome("Name,Internal Reference,Quantity On Hand,Forecasted Quantity\nDesk,D1,5,8\n"),
            "D1=5");
}

TEST(StockFile, AsksWhichColumnWhereSeveralFit) {
  const std::string text =
      "SKU,Location,Committed (not editable),Available (not editable),On hand (current)\n"
      "pen,north,1,4,5\npen,south,not stocked,not stocked,not stocked\n";
  EXPECT_THAT(Outcome(text), AllOf(HasSubstr("--quantity-column"), HasSubstr("On hand (current)"),
                                   HasSubstr("Available (not editable)")));
  for (const char* name : {"Available (not editable)", "available", "4"}) {
    const ReadOptions options = WithColumn(kQuantity, name);
    EXPECT_EQ(Outcome(text, options), "pen@north=4");
    EXPECT_EQ(ReadText(text, options).meaning.figure, Figure::kAvailable);
    EXPECT_EQ(Listed(ReadText(text, options).skipped),
              "line 3: the quantity of \"pen\" is \"not stocked\"\n");
  }
  EXPECT_EQ(ReadText(text, WithColumn(kQuantity, "on hand")).meaning.figure, Figure::kOnHand);
  EXPECT_THAT(Outcome(text, WithColumn(kQuantity, "6")), HasSubstr("no column is called \"6\""));
  EXPECT_THAT(Outcome("ref,qty\na,1\n"), AllOf(HasSubstr("--sku-column"), HasSubstr("\"ref\"")));
}

TEST(StockFile, TakesColumnsAndAWarehouseFromFlags) {
  ReadOptions options{.layout = {.columns = {"2", "", "1"}, .no_header = true}, .warehouse = "w"};
  EXPECT_EQ(Outcome("5;a\n6;b\n", options), "a@w=5 b@w=6");
  EXPECT_EQ(Outcome("sku,location,qty\na,shelf 3,1\n", WithColumn(kWarehouse, "none")), "a=1");
  EXPECT_EQ(Outcome("sku,warehouse,qty\na,,1\nb,x,2\n", {.warehouse = "w"}), "a@w=1 b@x=2");
  options.layout.columns[kLot] = "2";
  EXPECT_THAT(Outcome("5;a\n", options), HasSubstr("already in use"));
}

TEST(StockFile, ListsEveryBadRowWithItsLineAndCause) {
  const StockFile file = ReadText(
      "sku,note,qty\na,\"\r\n\",1\n,,2\nb,,few\nc,,2.5\nd,,-1\na,,3\ne,,\nf,,1,200\n"
      "\x1b[31mg,,1\nh,,1000000000001\n4.00638E+12,,1\n#N/A,,1\na,,1\n" +
      std::string(129, 'i') + ",,1\n");
  const std::map<int64_t, std::string> expected = {{5, "not a number"},
                                                   {6, "a fraction"},
                                                   {8, "conflicts with line 2"},
                                                   {10, "put quotes round"},
                                                   {11, R"("\x1b[31mg" has a control character)"},
                                                   {12, "above the limit"},
                                                   {13, "rounded by a spreadsheet"},
                                                   {14, "spreadsheet error"},
                                                   {16, "longer than 128 bytes"}};
  ASSERT_EQ(file.problems.count(), expected.size()) << Listed(file.problems);
  for (const auto& [line, problem] : file.problems.first()) {
    EXPECT_THAT(problem, HasSubstr(expected.at(line)));
  }
  EXPECT_THAT(Listed(file.skipped),
              AllOf(HasSubstr("line 9: the quantity of \"e\" is blank"),
                    HasSubstr("line 4: no SKU"), HasSubstr("line 15: repeats line 2")));
  EXPECT_EQ(Listed(file.zeroed), "line 7: \"d\" is negative: -1\n");
}

TEST(StockFile, LetsTheColumnSettleAFigureWithTwoMeanings) {
  EXPECT_EQ(Outcome("sku;qty\na;2.000\nb;3,0\n"), "a=2000 b=3");
  EXPECT_EQ(Outcome("sku;qty\na;2.000\nb;0.000\n"), "a=2 b=0");
  EXPECT_EQ(Outcome("sku;qty\na;2,000\nb;1,234,567\n"), "a=2000 b=1234567");
  EXPECT_EQ(Outcome("sku;qty\na;2.000\nb;1.234\n"), "a=2000 b=1234");
  EXPECT_EQ(Outcome("sku,qty\na,\"2,000\"\nb,\"1,00,000\"\n"), "a=2000 b=100000");
  EXPECT_EQ(Outcome("sku,qty\na,2.000\nb,3.000\n"), "a=2 b=3");
  EXPECT_EQ(Outcome("sku,qty\na,1.200E+03\nb,-0\nc,1000000000000\n"), "a=1200 b=0 c=1000000000000");
  EXPECT_THAT(ReadText("sku;qty\na;1.234\n").readings,
              ::testing::ElementsAre(HasSubstr("\"1.234\" on line 2 is read as 1234")));
}

TEST(StockFile, AsksForTheDecimalMarkWhereNothingSettlesIt) {
  for (const char* text :
       {"sku;qty\na;2.000\n", "sku\tqty\na\t2,000\nb\t5\n", "sku;qty\na;1,234\n",
        "sku,qty\na,2.000\nb,5\n", "sku,qty\na,1.250\n", "sku;qty\na;2.000\nb;1,0\nc;1.0\n"}) {
    EXPECT_THAT(Outcome(text), AllOf(HasSubstr("line 2"), HasSubstr("--decimal-mark"))) << text;
  }
  EXPECT_EQ(Outcome("sku;qty\na;2.000\n", {.decimal_mark = DecimalMark::kComma}), "a=2000");
  EXPECT_EQ(Outcome("sku;qty\na;2.000\n", {.decimal_mark = DecimalMark::kPoint}), "a=2");
}

TEST(StockFile, RefusesWhatOnlyLooksLikeANumber) {
  for (const std::string cell : {"1.2.3", "12 34", "0x10", "1e", "inf", "NaN", "5 kg", "-", "."}) {
    EXPECT_THAT(Outcome("sku;qty\na;" + cell + "\n"), HasSubstr("not a number")) << cell;
  }
  EXPECT_THAT(Outcome("sku;qty\na;1e999\n"), HasSubstr("above the limit"));
}

std::string OutcomeOfDates(const std::vector<std::string>& dates, const ReadOptions& options = {}) {
  std::string text = "sku;batch;best before;qty\n";
  for (size_t i = 0; i < dates.size(); ++i) {
    text += "a;" + std::to_string(i) + ";" + dates[i] + ";1\n";
  }
  return Outcome(text, options);
}

TEST(StockFile, ReadsEverySpellingOfADate) {
  for (const char* date :
       {"2041-03-04", "2041/3/4", "20410304", "2041年3月4日", "04.03.2041", "4.3.41", "4-Mar-41",
        "March 4th, 2041", "Monday, 4 March 2041", "2041-03-04 00:00:00", "2041-03-04T23:00:00Z"}) {
    EXPECT_EQ(OutcomeOfDates({date}), "a#0~2041-03-04=1") << date;
  }
  EXPECT_EQ(OutcomeOfDates({"False"}), "a#0=1");
  for (const char* date :
       {"2041-02-30", "13/2041", "12-Oct", "soon", "51564", "2041-03-04-05", "3/4 10:30"}) {
    EXPECT_THAT(OutcomeOfDates({date}), HasSubstr("line 2: expiry")) << date;
  }
}

TEST(StockFile, LetsAnyRowSettleTheOrderOfDayAndMonth) {
  EXPECT_EQ(OutcomeOfDates({"03/04/2041", "11/25/2040"}), "a#0~2041-03-04=1 a#1~2040-11-25=1");
  EXPECT_EQ(OutcomeOfDates({"25/11/2040", "03/04/2041"}), "a#0~2040-11-25=1 a#1~2041-04-03=1");
  EXPECT_EQ(Outcome("sku,lot,expiry,qty\na,1,11/25/2040,\na,2,03/04/2041,1\n"), "a#2~2041-03-04=1");
  EXPECT_EQ(OutcomeOfDates({"05/05/2041"}), "a#0~2041-05-05=1");
  EXPECT_THAT(OutcomeOfDates({"03/04/2041", "2040-11-25"}),
              AllOf(HasSubstr("line 2"), HasSubstr("--date-order dmy for 2041-04-03"),
                    HasSubstr("--date-order mdy for 2041-03-04")));
  EXPECT_THAT(OutcomeOfDates({"28/03/29"}), HasSubstr("--date-order ymd for 2028-03-29"));
  EXPECT_EQ(OutcomeOfDates({"03/04/2041"}, {.date_order = DateOrder::kDayFirst}),
            "a#0~2041-04-03=1");
  EXPECT_THAT(OutcomeOfDates({"25/11/2040", "11/25/2040"}),
              AllOf(HasSubstr("line 3"), HasSubstr("which line 2 sets")));
}

TEST(StockFile, ChecksWhatSpansTheRowsOfASku) {
  EXPECT_THAT(Outcome("sku,warehouse,lot,expiry,qty\na,x,L,2041-01-01,1\na,y,L,2041-01-02,1\n"),
              HasSubstr("line 3: conflicts with line 2, where lot \"L\" expires on 2041-01-01"));
  EXPECT_THAT(Outcome("sku,expiry,qty\na,2041-01-01,1\n"), HasSubstr("needs a lot"));
  std::string text = "sku,warehouse,lot,qty\n";
  for (int level = 0; level < 100'000; ++level) {
    text += "a," + std::to_string(level % 10) + "," + std::to_string(level) + ",1\n";
  }
  EXPECT_EQ(ReadText(text).problems.count(), 0);
  EXPECT_THAT(Outcome(text + "a,3,last,1\n"),
              HasSubstr("more than 10,000 levels in one warehouse"));
  EXPECT_THAT(Outcome(text + "a,new,last,1\n"), HasSubstr("more than 100,000 levels"));
}

TEST(StockFile, NeedsTheEncodingNamed) {
  const std::string gb18030 = "sku,qty\n\xC3\xAB\xB1\xCA,9\n";
  EXPECT_THAT(Outcome(gb18030),
              AllOf(HasSubstr("line 2"), HasSubstr("encoding UTF-8"), HasSubstr("--encoding")));
  EXPECT_EQ(Outcome(gb18030, {.source = {.encoding = "gb18030"}}), "毛笔=9");
  EXPECT_THAT(Outcome(gb18030, {.source = {.encoding = "runes"}}), HasSubstr("is unknown"));
  std::string utf16;
  for (const char c : std::string("sku\tqty\r\na\t1\r\n")) utf16 += {c, '\0'};
  EXPECT_THAT(Outcome(utf16), HasSubstr("--encoding"));
  EXPECT_THAT(Outcome("\xFF\xFE" + utf16), HasSubstr("--encoding"));
  EXPECT_EQ(Outcome("\xFF\xFE" + utf16, {.source = {.encoding = "utf-16"}}), "a=1");
  EXPECT_THAT(Outcome("sku,qty\na,1\n\xE6\xAF"), HasSubstr("--encoding"));
}

TEST(StockFile, ReadsCharactersAndLineEndsThatStraddleBlocks) {
  constexpr int kRows = 20'000;
  for (const std::string title : {"", "\n", "\n\n"}) {
    std::string text = title + "sku,qty\r\n";
    for (int i = 0; i < kRows; ++i) text += "毛笔毛笔毛笔" + std::to_string(i) + ",1\r\n";
    const StockFile file = ReadText(text + "last,x\r\n");
    EXPECT_EQ(file.rows.size(), kRows);
    ASSERT_EQ(file.problems.count(), 1);
    EXPECT_EQ(file.problems.first().begin()->first, kRows + 2 + title.size());
  }
}

TEST(StockFile, LosesNoRowToAStrayQuote) {
  EXPECT_THAT(Outcome("sku,qty,note\na,1,\"big\nb,2,\"small\"\nc,3,\n"),
              HasSubstr("line 2: a cell opens with a quote"));
  EXPECT_THAT(Outcome("sku,qty,note\na,1,\"big\nb,2,\n"),
              HasSubstr("line 2: a cell opens with a quote"));
}

TEST(StockFile, RefusesEmptyAndEndlessInput) {
  EXPECT_EQ(Outcome(""), "the file is empty");
  EXPECT_EQ(Outcome("sku,qty\n"), "");
  EXPECT_THAT(Outcome("sku,barcode,qty\n,123,1\n"), HasSubstr("no row has a SKU"));
  EXPECT_THAT(Outcome("sku,qty\n" + std::string(2 << 20, 'x')), HasSubstr("at most 1 MiB"));
  std::string text = "sku,qty\n";
  for (int i = 0; i < 500; ++i) text += "a,x\n";
  const StockFile file = ReadText(text);
  EXPECT_EQ(file.problems.count(), 500);
  EXPECT_EQ(file.problems.first().size(), Remarks::kMostKept);
}

TEST(StockFile, CountsNegativeStockAsNothingAndSkipsRowsWithoutASku) {
  const std::string text =
      "Item code;Qty\nmug;8\ncup;-3\n;6\njug;(2)\npot;4-\nlid;-0,5\n;see note\n";
  EXPECT_EQ(Outcome(text), "cup=0 jug=0 lid=0 mug=8 pot=0");
  EXPECT_EQ(ReadText(text).zeroed.count(), 4);
  EXPECT_EQ(Listed(ReadText(text).skipped), "line 4: no SKU\nline 8: no SKU\n");
}

TEST(StockFile, TakesAMonthForItsLastDay) {
  for (const char* month :
       {"02/2040", "2/40", "Feb-40", "February 2040", "2040-02", "02.2040", "2040年2月"})
    EXPECT_EQ(OutcomeOfDates({month}), "a#0~2040-02-29=1") << month;
  EXPECT_EQ(OutcomeOfDates({"11/2041", "25/12/2041"}), "a#0~2041-11-30=1 a#1~2041-12-25=1");
}

TEST(StockFile, StopsAtAnUnusedColumnOfDatesBesideLots) {
  for (const std::string date : {"2021-06-30", "30.06.21", "Jun-21", "06/2021", "20210630"}) {
    const std::string text = "sku,lot,Haltbar,qty\ngel,G7," + date + ",3\n";
    EXPECT_THAT(Outcome(text),
                AllOf(HasSubstr("--expiry-column \"Haltbar\""), HasSubstr("--ignore-column")));
    EXPECT_EQ(Outcome(text, WithColumn(kExpiry, "haltbar")), "gel#G7~2021-06-30=3");
    EXPECT_EQ(Outcome(text, WithColumn(kExpiry, "none")), "gel#G7=3");
    EXPECT_EQ(Outcome(text, {.layout = {.ignored = {"Haltbar"}}}), "gel#G7=3");
  }
  EXPECT_THAT(Outcome("sku,lot,Sell-by date,qty\ngel,G7,44377,3\n"), HasSubstr("Sell-by date"));
  EXPECT_THAT(Outcome("sku,lot,expiry,best before,qty\ngel,G7,,2021-06-30,3\n"),
              HasSubstr("best before"));
  EXPECT_EQ(Outcome("sku,lot,price,size,qty\ngel,G7,12.50,XL,3\n"), "gel#G7=3");
  EXPECT_EQ(Outcome("sku,updated,qty\ngel,2021-06-30,3\n"), "gel=3");
  EXPECT_EQ(Outcome("sku,lot,made,expiry,qty\ngel,G7,2021-06-30,2041-01-01,3\n"),
            "gel#G7~2041-01-01=3");
}

TEST(StockFile, NeverTakesRowsThatDifferForOne) {
  for (const std::string second : {"5", "6"}) {
    const std::string text = "sku,name,Magasin,qty\ncap,Cap,Lyon,5\ncap,Cap,Nice," + second + "\n";
    EXPECT_THAT(Outcome(text),
                AllOf(HasSubstr("lines 2 and 3"), HasSubstr("--warehouse-column \"Magasin\""),
                      HasSubstr("--bin-column \"Magasin\"")));
    EXPECT_EQ(Outcome(text, WithColumn(kWarehouse, "magasin")), "cap@Lyon=5 cap@Nice=" + second);
    EXPECT_EQ(Outcome(text, WithColumn(kBin, "magasin")), second == "5" ? "cap=10" : "cap=11");
  }
  EXPECT_EQ(Outcome("sku,row,qty\ncap,1,5\ncap,2,5\n", {.layout = {.ignored = {"row"}}}), "cap=5");
  EXPECT_EQ(Outcome("sku,Branch,qty\ncap,Lyon,5\ncap,Nice,5\n"), "cap@Lyon=5 cap@Nice=5");
}

TEST(StockFile, AddsUpBins) {
  const std::string text =
      "sku,Bin location,qty\nnut,R1,30\nbolt,R1,7\nnut,R2,30\nbolt,R3,-2\nnut,,1\n";
  EXPECT_EQ(Outcome(text), "bolt=5 nut=61");
  EXPECT_EQ(Outcome(text + "nut,R2,30\n"), "bolt=5 nut=61");
  EXPECT_THAT(Outcome(text + "nut,R2,31\n"), HasSubstr("line 7: conflicts with line 4"));
}

TEST(StockFile, StopsWhereANumberIsAlsoATitle) {
  const std::string text = "Place,sku,qty,1\nquay,cod,5,wholesale\n";
  EXPECT_THAT(Outcome(text, WithColumn(kWarehouse, "1")),
              AllOf(HasSubstr("several columns"), HasSubstr("\"Place\"")));
  EXPECT_EQ(Outcome(text, WithColumn(kWarehouse, "#1")), "cod@quay=5");
  EXPECT_EQ(Outcome(text, WithColumn(kWarehouse, "4")), "cod@wholesale=5");
}

TEST(StockFile, ReadsAColumnForEachLocation) {
  const std::string shopify =
      "Handle,Title,SKU,HS Code,COO,Store,Warehouse\nc,Cap,cap,,,2,31\nb,Bag,bag,,,not stocked,8\n";
  EXPECT_EQ(Outcome(shopify), "bag@Warehouse=8 cap@Store=2 cap@Warehouse=31");
  EXPECT_EQ(ReadText(shopify).meaning.figure, Figure::kAvailable);
  EXPECT_EQ(Outcome(shopify, WithColumn(kQuantity, "Store")), "cap=2");

  const std::string text = "sku,name,east,west,Total\ncap,Cap,1,2,3\nTotal,,1,2,3\n";
  EXPECT_THAT(Outcome(text), HasSubstr("--location-column"));
  for (const std::vector<std::string>& names :
       {std::vector<std::string>{"east", "west"}, {"east..west"}, {"#3.."}})
    EXPECT_EQ(Outcome(text, {.layout = {.locations = names}}), "cap@east=1 cap@west=2");
  EXPECT_THAT(Outcome(text, {.layout = {.locations = {"north"}}}),
              HasSubstr("\"north\" names no column"));
}

TEST(StockFile, GuardsTheIdsThatASpreadsheetWouldRewrite) {
  for (const std::string id :
       {"0017", "1.10", "10-12", "2040-03", "3/4", "1E5", "MARCH1", "12:30", "5%", "(7)", "$5",
        "4006381333931", "TRUE", "1 AM", "2040年3月", "１２", "1,000"})
    EXPECT_EQ(WriteId(id), "'" + id);
  for (const std::string id : {"17", "TEA-01", "A1", "E5", "茅台-53", "10x20", "May"})
    EXPECT_EQ(WriteId(id), id);
}

TEST(StockFile, JoinsAccentsAndKeepsAnApostropheThatIsText) {
  EXPECT_EQ(Outcome("sku,qty\ncafe\u0301,1\n'tis,2\n"), "'tis=2 caf\u00e9=1");
}

TEST(StockFile, ReadsBackAnyIdThatItWroteAndWritesNoFormula) {
  const std::vector<std::string> pieces = {
      "=",    "+", "-",  "@",     "'",      "\"",     ",",   ";", " ", "0",   "1E+5", "e",   "＝",
      "#N/A", "|", "笔", "Total", "\u0301", "\u200b", "sku", "1", ".", "Mar", "/",    "TRUE"};
  std::mt19937 random(6);
  for (int round = 0; round < 3000; ++round) {
    std::string id;
    for (auto n = random() % 4; n < 4; ++n) id += pieces[random() % pieces.size()];
    if (id.starts_with(' ') || id.ends_with(' ')) continue;
    EXPECT_NE(Fold(WriteId(id)).find_first_of("=+-@"), 0) << id;
    EXPECT_EQ(Outcome("sku,quantity\n" + CsvCell(WriteId(id)) + ",1\n"), id + "=1");
  }
}

}  // namespace
}  // namespace inventoryd::cli
