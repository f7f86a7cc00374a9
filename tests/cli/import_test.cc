#include <absl/strings/str_cat.h>
#include <google/protobuf/struct.pb.h>

#include <thread>

#include "cli/fixture.h"
#include "support/proxy.h"

namespace inventoryd::test {
namespace {

using namespace std::chrono_literals;

class Import : public CtlTest {
 protected:
  // The file system's clock is coarse, so the time is set to keep the order of events.
  std::string File(const std::string& text, std::chrono::seconds age = 0s) {
    std::string path = files.Write(std::to_string(++written_) + ".csv", text);
    std::this_thread::sleep_for(kClockSlack);
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - age);
    std::this_thread::sleep_for(kClockSlack);
    return path;
  }

  void Sell(const std::string& line) { Ok({"freeze", std::to_string(++sold_), line, "--confirm"}); }

  int64_t SumOfTable(const std::string& column) {
    daemon.client().AwaitFlushed();
    return Mysql().QueryNumber(database, "SELECT SUM(" + column + ") FROM inventory");
  }

 private:
  // The daemon follows MySQL's clock to about a round trip.
  static constexpr auto kClockSlack = 20ms;
  int written_ = 0;
  int sold_ = 0;
};

std::string NumberedRows(int count) {
  std::string text = "sku,qty\n";
  for (int i = 0; i < count; ++i) text += "item-" + std::to_string(10'000 + i) + ",10\n";
  return text;
}

TEST_F(Import, CreatesSkusAndOnlyWithAFlagWarehouses) {
  const std::string file = File(
      "SKU;Warehouse;Lot;Expiry;Qty\npen;north;;;4\npen;south;;;0\n墨;north;L1;31.01.2090;1.500\n"
      "cap;north;;;\n");
  EXPECT_THAT(Ctl({"import", file}),
              Ends(2, "line 3: warehouse \"south\" does not exist. Correct it, or pass --create-"));
  EXPECT_THAT(Ok({"import", file, "--create-warehouses", "--dry-run"}),
              AllOf(ContainsRegex("墨 +north +L1 +2090-01-31 +0 +1500"), HasSubstr("2 new SKUs")));
  EXPECT_EQ(Totals("pen"), "unknown");

  EXPECT_THAT(Ok({"import", file, "--create-warehouses"}),
              AllOf(HasSubstr("Counted 3 levels"), HasSubstr("line 5: the quantity of \"cap\""),
                    HasSubstr("2 new SKUs; 2 new warehouses: north, south")));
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
  const std::string file = File("sku,qty\npen,10\n");
  Sell("pen=2");
  Ok({"import", file});
  EXPECT_EQ(Totals("pen"), "8/0/2");
  Sell("pen=1");
  EXPECT_THAT(Ok({"import", file}), HasSubstr("1 already imported"));
  EXPECT_THAT(Ok({"import", file, "--dry-run"}), HasSubstr("0 changed"));
  EXPECT_THAT(Ok({"import", file, "--note", "another request"}), HasSubstr("0 changed"));
  EXPECT_THAT(Ok({"import", File("sku,qty\npen,50\n", 1h)}), HasSubstr("1 left to a later count"));
  EXPECT_EQ(Totals("pen"), "7/0/3");
  Ok({"import", file, "--as-of", "now"});
  EXPECT_EQ(Totals("pen"), "10/0/3");
}

TEST_F(Import, NeedsATimeThatItCanTrust) {
  EXPECT_THAT(Ctl({"import", File("sku,qty\npen,1\n", -1h)}), Ends(2, "lies in the future"));
  const auto piped = [&](const std::string& flags) {
    return RunProgram({"sh", "-c", R"(printf 'sku,qty\npen,3\n' | "$0" --server $1 import - $2)",
                       INVENTORYCTL, daemon.address(), flags});
  };
  EXPECT_THAT(piped(""), Ends(2, "--as-of"));
  EXPECT_THAT(piped("--as-of now"), Ends(0, "1 changed"));
  EXPECT_THAT(Ctl({"import", files.File("missing.csv")}), Ends(2, "missing.csv: No such file"));
}

TEST_F(Import, TakesTheFigureFromTheTitleOrTheFlag) {
  Ok({"receive", "pen=10"});
  Sell("pen=3");
  Ok({"freeze", "held", "pen=1"});
  Ok({"import", File("sku,on hand\npen,12\n")});
  EXPECT_EQ(Totals("pen"), "8/1/3");
  Ok({"import", File("sku,qty\npen,12\n")});
  EXPECT_EQ(Totals("pen"), "11/1/3");
  Ok({"import", File("sku,qty\npen,12\n"), "--figure", "on-hand"});
  EXPECT_EQ(Totals("pen"), "8/1/3");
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
            HasSubstr("line 3: new lot \"b7\" differs from \"B7\"")));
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
      AllOf(HasSubstr("2 problems"), HasSubstr("line 3: new lot \"b7\" differs from \"B7\""),
            HasSubstr("line 4: new lot \"c8\" differs from \"C8\"")));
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
  EXPECT_LT(answered_bytes, 100 * kSkus);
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
  // The last request is the fifth, so it is sent only once others are answered. Its SKU passes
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
  Process interrupted(CtlCommand(proxy.address(), {"import", file}));
  Await("the last request", [&] { return seen > 1; });
  interrupted.Kill();
  ASSERT_EQ(Totals("item-18000"), "unknown");
  Await("the first request", [&] { return Totals("item-10000") == "10/0/0"; });
  Sell("item-10000=3");

  EXPECT_THAT(Ok({"import", file}), HasSubstr("already imported"));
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
  EXPECT_EQ(Ok({"export"}),
            "sku,warehouse,lot,lot_expiry,quantity\n0017,default,,,6\n17,default,,,5\n"
            "'=1+1,default,,,5\n\"a,\"\"b\"\"\",default,,,8\nshort,default,,,\n茶,default,,,9\n"
            "茶,default,'@L,2090-01-31,2\n");
  for (const char* figure : {"unsold", "on-hand"}) {
    const std::string path = files.File(figure);
    Ok({"export", path, "--figure", figure});
    EXPECT_THAT(Ok({"import", path}), AllOf(HasSubstr(": 0 changed"), HasSubstr("0 new SKUs")));
    EXPECT_EQ(Ok({"stock"}), stock);
  }
  EXPECT_THAT(Ctl({"export", "/dev/full"}), Ends(2, "No space left"));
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

  EXPECT_THAT(ReadFile(path), HasSubstr("pen,default,,,10\n"));
  Ok({"import", path});
  EXPECT_EQ(Totals("pen"), "3/0/7");
}

}  // namespace
}  // namespace inventoryd::test
