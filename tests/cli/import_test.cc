#include <absl/strings/str_cat.h>
#include <google/protobuf/struct.pb.h>

#include <regex>

#include "cli/import_fixture.h"
#include "support/proxy.h"

namespace inventoryd::test {
namespace {

TEST_F(Import, CreatesSkusAndOnlyWithAFlagWarehouses) {
  const std::string file = File(
      "SKU;Warehouse;Lot;Expiry;Qty\npen;north;;;4\npen;south;;;0\n墨;north;L1;31.01.2090;1.500\n"
      "cap;north;;;\n");
  EXPECT_THAT(Ctl({"import", file}),
              Ends(2, "line 3: warehouse \"south\" does not exist. Correct it, or pass --create-"));
  EXPECT_THAT(Ok({"import", file, "--create-warehouses", "--dry-run"}),
              AllOf(ContainsRegex("墨 +north +L1 +2090-01-31 +0 +1500"), HasSubstr("2 new SKUs")));
  EXPECT_EQ(Totals("pen"), "unknown");

  EXPECT_THAT(
      Ok({"import", file, "--create-warehouses"}),
      AllOf(
          HasSubstr("Counted 3 levels"), HasSubstr("line 5: the quantity of \"cap\""),
          HasSubstr(
              "2 new SKUs: pen, 墨\n1 new lot: 墨@north lot L1\n2 new warehouses: north, south")));
  EXPECT_EQ(StockOf("pen").levels_size(), 2);
  EXPECT_EQ(Totals("墨"), "1500/0/0");
  EXPECT_EQ(StockOf("墨").levels(0).lot_expiry(), "2090-01-31");
  EXPECT_EQ(Totals("cap"), "unknown");

  const std::string unplaced = File("sku,qty\npen,7\n");
  EXPECT_THAT(Ctl({"import", unplaced}), Ends(2, "--warehouse"));
  Ok({"import", unplaced, "--warehouse", "south"});
  EXPECT_EQ(Totals("pen"), "11/0/0");
}

TEST_F(Import, ErasesNoSaleWhenRunLateOrAgain) {
  Ok({"receive", "pen=8"});
  const std::string file = File("sku,unsold\npen,10\n");
  Sell("pen=2");
  Ok({"import", file, "--as-of", "mtime"});
  EXPECT_EQ(Totals("pen"), "8/0/2");
  Sell("pen=1");
  EXPECT_THAT(Ok({"import", file, "--as-of", "mtime"}), HasSubstr("0 changed"));
  EXPECT_THAT(Ok({"import", File("sku,unsold\npen,50\n"), "--as-of", "1h"}),
              HasSubstr("1 left to a later count"));
  EXPECT_EQ(Totals("pen"), "7/0/3");
  Ok({"import", file, "--as-of", "now"});
  EXPECT_EQ(Totals("pen"), "10/0/3");
}

TEST_F(Import, AsksForTheTimeOnlyToRaiseALevelThatHasSoldSinceItsCount) {
  const auto figures = [&](const std::string& rows) {
    return Ctl({"import", File("sku,unsold\n" + rows, 1h)});
  };
  EXPECT_THAT(figures("pen,10\nink,10\n"), Ends(0, "2 changed"));
  Sell("pen=3");
  EXPECT_THAT(figures("pen,10\nink,20\n"), Ends(2, "\"pen\" on line 2 (from 7 to 10)"));
  EXPECT_THAT(figures("pen,10\n").err,
              AllOf(HasSubstr("--as-of mtime"), Not(ContainsRegex("\\bnow\\b"))));
  EXPECT_EQ(Totals("ink"), "10/0/0");
  EXPECT_THAT(figures("pen,7\nink,20\n"), Ends(0, "1 changed"));
  EXPECT_THAT(figures("pen,12\n"), Ends(0, "1 changed"));
  Sell("pen=1");
  EXPECT_THAT(figures("pen,4\n"), Ends(0, "1 changed"));
  EXPECT_EQ(Totals("pen"), "4/0/4");
}

TEST_F(Import, RefusesATimeThatItCannotTrust) {
  EXPECT_THAT(Ctl({"import", File("sku,qty\npen,1\n", -1h), "--as-of", "mtime"}),
              Ends(2, "lies in the future"));
  const auto piped = [&](const std::string& flags) {
    return RunProgram({"sh", "-c", R"(printf 'sku,qty\npen,3\n' | "$0" --server $1 import - $2)",
                       INVENTORYCTL, daemon.address(), flags});
  };
  EXPECT_THAT(piped("--as-of mtime"), Ends(2, "a pipe has no modification time"));
  EXPECT_THAT(piped(""), Ends(0, "1 changed"));
  EXPECT_THAT(Ctl({"import", files.File("missing.csv")}), Ends(2, "missing.csv: No such file"));
  const std::string titles = "sku,quantity,as_of,figure\n";
  EXPECT_THAT(Ctl({"import", File(titles + "pen,1,1/2/21 10:00,unsold\n")}),
              Ends(2, "line 2: as_of"));
  EXPECT_THAT(Ctl({"import",
                   File(titles +
                        "pen,1,2021-01-01T00:00:00Z,unsold\nink,1,2021-01-02T00:00:00Z,unsold\n")}),
              Ends(2, "lines 2 and 3 differ in as_of"));
}

TEST_F(Import, AsksForTheFigureOnlyWhereTheTitlesDoubtChangesTheResult) {
  const auto figures = [&](const std::string& title, int quantity, Arguments flags = {}) {
    flags.insert(flags.begin(),
                 {"import", File(absl::StrCat("sku,", title, "\npen,", quantity, "\n"))});
    return Ctl(flags);
  };
  EXPECT_THAT(figures("Available", 12), Ends(0, "1 changed"));
  Ok({"freeze", "held", "pen=4"});
  EXPECT_THAT(figures("Available", 8), Ends(2,
                                            "(4 held). If the quantities include those goods, pass "
                                            "--figure unsold; if not, --figure available"));
  EXPECT_THAT(figures("Available", 8, {"--figure", "available"}), Ends(0, "0 changed"));
  EXPECT_THAT(figures("Quantity", 11), Ends(0, "1 changed"));
  EXPECT_EQ(Totals("pen"), "7/4/0");
  Ok({"confirm", "held"});
  EXPECT_THAT(figures("Quantity", 11), Ends(2, "pass --figure on-hand; if not, --figure unsold"));
  EXPECT_THAT(figures("Quantity", 11, {"--figure", "on-hand"}), Ends(0, "0 changed"));
  EXPECT_THAT(figures("On hand", 10), Ends(0, "1 changed"));
  EXPECT_THAT(figures("Available", 5), Ends(0, "1 changed"));
  EXPECT_EQ(Totals("pen"), "5/0/4");
}

TEST_F(Import, ReadsMagentosQuantityAsOnHandAndSellsNothingThatIsOutOfStock) {
  const auto sources = [&](const std::string& status) {
    return Ok({"import",
               File("source_code,sku,status,quantity\ndefault,fan," + status +
                    ",9.0000\ndefault,oil,1,6\n"),
               "--as-of", "now"});
  };
  EXPECT_THAT(sources("0"), HasSubstr("line 2: \"fan\" has 9, but is marked out of stock"));
  EXPECT_EQ(Totals("fan"), "0/0/0");
  Sell("oil=2");
  sources("1");
  Sell("fan=1");
  sources("0");
  EXPECT_EQ(Totals("oil"), "4/0/2");
  EXPECT_EQ(Totals("fan"), "0/0/1");
  EXPECT_EQ(StockOf("fan").total().shortfall(), 0);
}

TEST_F(Import, StopsAtIdsThatASpreadsheetHasRewritten) {
  const std::string titles = "sku,lot,quantity\n";
  Ok({"import", File(titles + "wax,2041-07,30\n11-12,,4\n2.50,,2\ngum,2041-03-04,1\n")});
  EXPECT_THAT(
      Ctl({"import", File(titles + "wax,Jul-41,30\n12-Nov,,4\n2.5,,2\ngum,3/4/2041,1\n")}).err,
      AllOf(HasSubstr("4 problems"), HasSubstr("line 2: new lot \"Jul-41\""),
            HasSubstr("line 3: new SKU \"12-Nov\""),
            HasSubstr("line 4: new SKU \"2.5\" looks like \"2.50\""),
            HasSubstr("line 5: new lot \"3/4/2041\"")));
  EXPECT_EQ(SumOfTable("available"), 37);
  EXPECT_THAT(Ok({"import", File(titles + "'12-Nov,,1\n")}), HasSubstr("1 new SKU: 12-Nov"));
  EXPECT_THAT(Ok({"import", File(titles + "12-Nov,,2\n")}), HasSubstr("1 changed"));
}

TEST_F(Import, WritesNothingIfItOrTheDaemonFindsABadRow) {
  Ok({"receive", "zest=5", "--lot", "L1"});
  const RunResult local = Ctl({"--json", "import", File("sku,qty\npen,1\ncap,many\n")});
  EXPECT_THAT(local, Ends(2, "line 3: quantity \"many\" is not a number"));
  EXPECT_EQ(
      FromJson<google::protobuf::Struct>(local.out).fields().at("problems_count").number_value(),
      1);
  // The daemon keeps this SKU in lots, and sees it only in the second request.
  EXPECT_THAT(Ctl({"import", File(NumberedRows(2100) + "zest,1\n")}), Ends(2, "line 2102: "));
  EXPECT_EQ(SumOfTable("available"), 5);
}

TEST_F(Import, AsksBeforeItCreatesALookAlike) {
  Ok({"receive", "Pen=1@north", "0042=1@north"});
  const std::string file =
      File("sku,warehouse,qty\nPEN,north,2\n42,north,3\nÉcru,north,4\nécru,north,5\n");
  EXPECT_THAT(
      Ctl({"import", file}).err,
      AllOf(HasSubstr("3 problems"), HasSubstr("line 2: new SKU \"PEN\" differs from \"Pen\""),
            HasSubstr("line 3: new SKU \"42\" looks like \"0042\""),
            HasSubstr("line 5: new SKU \"écru\" differs from \"Écru\"")));
  EXPECT_THAT(
      Ctl({"import", File("sku,qty\nPen,1\n"), "--warehouse", "North", "--create-warehouses"}),
      Ends(2, "new warehouse \"North\" differs from \"north\""));
  EXPECT_THAT(Ok({"import", file, "--allow-similar"}), HasSubstr("4 new SKUs"));
  EXPECT_EQ(Totals("Pen"), "1/0/0");
  EXPECT_EQ(Totals("PEN"), "2/0/0");
  Ok({"import", File("sku,warehouse,qty\nPEN,north,6\nPen,north,7\n")});  // neither is new
}

TEST_F(Import, DoesNotCountALotAgainUnderAnotherSpelling) {
  Ok({"import", File("sku,lot,qty\nmilk,0039,5\nmilk,B7,5\n")});
  EXPECT_THAT(
      Ctl({"import", File("sku,lot,qty\nmilk,39,5\nmilk,b7,5\nmilk,C1,5\n")}).err,
      AllOf(HasSubstr("2 problems"), HasSubstr("line 2: new lot \"39\" looks like \"0039\""),
            HasSubstr("line 3: new lot b7 differs from B7")));
  Ok({"import", File("sku,lot,qty\nmilk,39,1\nmilk,0039,5\n")});
  EXPECT_EQ(Totals("milk"), "11/0/0");
}

TEST_F(Import, ComparesLotsWithinEachWarehouse) {
  const std::string titles = "sku,warehouse,lot,qty\n";
  Ok({"import", File(titles + "milk,north,B7,5\nmilk,south,C8,5\n"), "--create-warehouses"});
  EXPECT_THAT(
      Ctl({"import",
           File(titles + "jam,north,b7,1\nmilk,north,b7,1\nmilk,south,c8,1\nmilk,west,D9,1\n"),
           "--create-warehouses"})
          .err,
      AllOf(HasSubstr("2 problems"), HasSubstr("line 3: new lot b7 differs from B7"),
            HasSubstr("line 4: new lot c8 differs from C8")));
}

TEST_F(Import, TakesUpToTenThousandWarehouses) {
  std::string text = "sku,warehouse,qty\n";
  for (int store = 0; store < 10'001; ++store) {
    text += "pen,store-" + std::to_string(store) + ",1\n";
    if (store == 1000) Ok({"import", File(text), "--create-warehouses"});
  }
  EXPECT_EQ(Totals("pen"), "1001/0/0");
  EXPECT_THAT(
      Ctl({"import", File(text), "--create-warehouses"}),
      Ends(2, "line 10002: warehouse \"store-10000\" is one more than the limit of 10,000"));
}

// The long names make a list of each SKU's stores, as a count once rewrote it, 7 MB in all.
TEST_F(Import, OfOneStoreReadsAndChangesNothingOfTheOthers) {
  constexpr int kSkus = 2000;
  constexpr int kStores = 26;
  const auto store_named = [](int number) {
    return std::string(128, static_cast<char>('a' + number));
  };
  const auto rows_of = [&](int store, int quantity) {
    std::string rows;
    for (int sku = 0; sku < kSkus; ++sku) {
      rows += absl::StrCat("item-", sku, ",", store_named(store), ",", sku % 10 == 0 ? "L1" : "",
                           ",", quantity, "\n");
    }
    return rows;
  };
  const std::string titles = "sku,warehouse,lot,qty\n";
  std::string chain = titles;
  for (int store = 0; store < kStores; ++store) chain += rows_of(store, 10);
  Ok({"import", File(chain), "--create-warehouses", "--allow-similar"});

  Proxy proxy(daemon.port());
  std::atomic<size_t> answered_bytes = 0;
  proxy.SetHook([&](const Proxy::Chunk& chunk) {
    if (chunk.direction == Proxy::Direction::kToClient) answered_bytes += chunk.bytes.size();
    return Proxy::Action::kPass;
  });
  const std::string file = File(titles + rows_of(3, 7) + "new," + store_named(3) + ",L1,1\n");
  EXPECT_THAT(RunProgram(CtlCommand(proxy.address(), {"import", file})),
              AllOf(Ends(0, "2,001 changed"), Ends(0, "1 new SKU")));
  EXPECT_LT(answered_bytes, 300 * kSkus);
  EXPECT_EQ(SumOfTable("available"), kSkus * (10 * kStores - 3) + 1);
}

TEST_F(Import, KeepsStockWithoutALotInOneRequestWithTheLots) {
  Ok({"receive", "zest=5"});
  Ok({"receive", "zest=5", "--lot", "L1"});
  std::string text = NumberedRows(1999).replace(0, 7, "sku,qty,lot") + "zest,1\nzest,2,L1\n";
  for (int lot = 0; lot < 2001; ++lot) text += "zinc,1," + std::to_string(lot) + "\n";
  const std::string file = File(text);
  EXPECT_THAT(Ok({"import", file, "--dry-run"}), HasSubstr("2,000 new SKUs"));
  EXPECT_THAT(Ok({"import", file}), HasSubstr("2,000 new SKUs"));
  EXPECT_EQ(Totals("zest"), "3/0/0");
  EXPECT_EQ(Totals("zinc"), "2001/0/0");
}

TEST_F(Import, FinishesAfterAnInterruption) {
  const std::string file = File(NumberedRows(8001));
  // The last request is one of many, so it is sent only once others are answered. Its SKU passes
  // once in the check, and is then cut off.
  Proxy proxy(daemon.port());
  std::atomic<int> seen = 0;
  proxy.SetHook([&](const Proxy::Chunk& chunk) {
    if (chunk.direction == Proxy::Direction::kToServer &&
        chunk.bytes.find("item-18000") != std::string_view::npos) {
      ++seen;
    }
    return seen > 1 ? Proxy::Action::kDrop : Proxy::Action::kPass;
  });
  Process interrupted(CtlCommand(proxy.address(), {"import", file}),
                      {.output_file = files.File("log")});
  Await("the last request", [&] { return seen > 1; });
  interrupted.Kill();
  ASSERT_EQ(Totals("item-18000"), "unknown");
  Await("the first request", [&] { return Totals("item-10000") == "10/0/0"; });
  Sell("item-10000=3");

  EXPECT_THAT(Ctl({"import", file, "--figure", "unsold"}), Ends(2, "--as-of"));
  const std::string log = ReadFile(files.File("log"));
  Ok({"import", file, "--as-of",
      log.substr(log.find("as of ") + 6, sizeof("2040-12-31T09:00:00.000000Z") - 1)});
  EXPECT_EQ(Totals("item-10000"), "7/0/3");
  EXPECT_EQ(SumOfTable("available"), 8001 * 10 - 3);
}

using Export = Import;

TEST_F(Export, ReadsBackWithNoChangeWhileHoldsAreOpen) {
  Ok({"receive", "=1+1=5", "0017=6", "17=7", "a,\"b\"=8", "茶=9", "short=4"});
  Ok({"receive", "茶=2", "--lot", "@L", "--expiry", "2090-01-31"});
  Ok({"freeze", "held", "茶=3", "0017=6"});
  Sell("17=2");
  Sell("short=3");
  Ok({"import", File("sku,on hand\nshort,1\n")});
  const std::string stock = Ok({"stock"});
  EXPECT_EQ(
      std::regex_replace(Ok({"export"}), std::regex(",20[-0-9T:.]+Z,unsold"), ""),
      "sku,warehouse,lot,lot_expiry,quantity,as_of,figure\n'0017,default,,,6\n17,default,,,5\n"
      "'=1+1,default,,,5\n\"a,\"\"b\"\"\",default,,,8\nshort,default,,,\n茶,default,,,9\n"
      "茶,default,'@L,2090-01-31,2\n");
  for (const char* figure : {"available", "unsold", "on-hand"}) {
    const std::string path = files.File(figure);
    Ok({"export", path, "--figure", figure});
    EXPECT_THAT(Ok({"import", path}), AllOf(HasSubstr(": 0 changed"), HasSubstr("0 new SKUs")));
    EXPECT_EQ(Ok({"stock"}), stock);
  }
  EXPECT_THAT(Ctl({"export", "/dev/full"}), Ends(2, "No space left"));
}

TEST_F(Export, KeepsItsMomentWhenItIsCopied) {
  Ok({"receive", "pen=6"});
  const std::string exported = Ok({"export"});
  Sell("pen=6");
  EXPECT_THAT(Ok({"import", File(exported)}), HasSubstr("0 changed"));
  EXPECT_EQ(Totals("pen"), "0/0/6");
}

TEST_F(Export, ComesBackFromASpreadsheetUnchanged) {
  Arguments receive = {"receive", "--"};
  for (const std::string id :
       {"0017",   "1.10",   "10-12", "2040-03", "2040-03-04", "3/4",   "1E5",
        "MARCH1", "12:30",  "5%",    "(7)",     "$5",         "1 1/2", "40063813339310012345",
        "TRUE",   "1,000",  "=1+1",  "+49",     "-5",         "@home", "'quoted",
        "#N/A",   "Mar-40", "17",    "茶-1"}) {
    receive.push_back(id + "=3");
    Ok({"receive", "wax=2", "--lot=" + id, "--expiry", "2090-01-02"});
  }
  Ok(receive);
  Ok({"freeze", "held", "wax=5"});
  Ok({"export", files.File("stock.csv")});
  Sell("17=1");
  const std::string stock = Ok({"stock"});

  const auto convert = [&](const std::string& path, const std::string& format,
                           const std::string& folder) {
    // Comma, quote, UTF-8, from line 1; and it turns all that it can into numbers and dates.
    Arguments command = {FindProgram({"soffice"}),
                         "-env:UserInstallation=file://" + files.File("profile"),
                         "--headless",
                         "--convert-to",
                         format,
                         "--outdir",
                         files.File(folder),
                         path};
    if (path.ends_with(".csv")) command.emplace_back("--infilter=CSV:44,34,76,1,,1033,false,true");
    EXPECT_EQ(RunProgram(command).exit_code, 0);
  };
  convert(files.File("stock.csv"), "xlsx", "saved");
  convert(files.File("saved/stock.xlsx"), "csv:Text - txt - csv (StarCalc):44,34,76", "saved");
  for (const char* name : {"saved/stock.xlsx", "saved/stock.csv"}) {
    EXPECT_THAT(Ok({"import", files.File(name)}),
                AllOf(HasSubstr("0 changed, 50 unchanged"), HasSubstr("0 new SKUs")));
    EXPECT_EQ(Ok({"stock"}), stock);
  }
}

TEST_F(Export, ShowsOneMomentAlthoughOrdersFlow) {
  Ok({"receive", "pen=10"});
  Proxy proxy(daemon.port());
  std::atomic<bool> listing = false;
  proxy.SetHook([&](const Proxy::Chunk& chunk) {
    const bool first =
        chunk.bytes.find("ListStock") != std::string_view::npos && !listing.exchange(true);
    return first ? Proxy::Action::kHold : Proxy::Action::kPass;
  });
  const std::string path = files.File("export.csv");
  Process exporting(CtlCommand(proxy.address(), {"export", path}));
  Await("the list", [&] { return listing.load(); });
  Sell("pen=1");
  Sell("pen=2");
  daemon.client().AwaitFlushed();
  proxy.Release();
  ASSERT_EQ(exporting.Wait(), 0);
  Sell("pen=4");

  EXPECT_THAT(ReadFile(path), HasSubstr("pen,default,,,10,"));
  Ok({"import", path});
  EXPECT_EQ(Totals("pen"), "3/0/7");
}

}  // namespace
}  // namespace inventoryd::test
