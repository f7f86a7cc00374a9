// The benchmark's own parts. Above all, its checks must be able to fail.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

auto FailsWith(const std::string& text) {
  return testing::ThrowsMessage<std::runtime_error>(HasSubstr(text));
}

OrderFile ReadText(const std::string& text) {
  const test::TempDir dir;
  return ReadOrderFile(dir.Write("orders.csv", text));
}

TEST(OrderFileTest, ReadsTheSameOrdersFromEachForm) {
  const std::vector<Order> expected = {{"1", {{"tea", 2}, {"Tea", 1}}}, {"2", {{"a,b", 12}}}};
  for (const std::string text : {
           "order_id,sku,qty\n1,tea,2\n2,\"a,b\",12\n1,Tea,1\nC3,tea,-1",
           "\xEF\xBB\xBF\"Order ID\";SKU;Qty\r\n1;tea;2,0\r\n;;\r\n1;Tea;1\r\n2;a,b;12\r\n3;;0\r\n",
           "Sales, June\n\nStockCode\tNote\tQuantity\tInvoiceNo\n tea \t\t2\t1\nTea\tx\t1.0\t1\n"
           "StockCode\tNote\tQuantity\tInvoiceNo\na,b\t\"two\nlines\"\t12\t2\ntea\t\t-4\t2\n\n",
       }) {
    const OrderFile file = ReadText(text);
    EXPECT_EQ(file.orders, expected) << text;
    EXPECT_EQ(file.skipped_rows, 1) << text;
  }
}

TEST(OrderFileTest, NamesTheLineAndTheFault) {
  const std::string header = "order_id,sku,qty\n\n";
  std::string too_wide = header;
  for (size_t line = 0; line <= kMostLines; ++line) too_wide += "1,tea,1\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "names the columns"},
      {"id,sku,qty\n1,tea,1\n", "names the columns"},
      {std::string("o\0r\0", 4), "not UTF-8"},
      {header, "no row has a quantity"},
      {header + "1,tea,many\n", "line 3: the quantity"},
      {header + "1,tea,1.5\n", "is a fraction"},
      {header + "1,tea,1.200\n", "thousands or decimals"},
      {header + "1,tea,1,200\n", "more cells than the header"},
      {header + "1,tea\n", "is missing"},
      {header + "1,,1\n", "line 3: the SKU"},
      {header + "1,\"tea,1\n2,tea,1\n", "quote"},
      {too_wide, "2,000 lines"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { ReadText(fault.first); }, FailsWith(fault.second));
  }
}

TEST(OrderFileTest, ReadsGzipUnlessItIsCutShort) {
  const test::TempDir dir;
  const std::string path = dir.File("orders.csv.gz");
  EXPECT_THAT([&] { ReadOrderFile(path); }, FailsWith("No such file"));
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, "order_id,sku,qty\n1,tea,2\n");
  gzclose(file);
  EXPECT_EQ(ReadOrderFile(path).orders, (std::vector<Order>{{"1", {{"tea", 2}}}}));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 6);
  EXPECT_THAT([&] { ReadOrderFile(path); }, FailsWith("cut short"));
}

TEST(LedgerTest, AllowsOnlyWhatTheAnswersAllow) {
  const Account unsure{.sku = "tea", .amounts = {5, 3, 2}, .unsure = 2};
  EXPECT_NO_THROW(CheckAccount(unsure, {5, 3, 2}, "x"));
  EXPECT_NO_THROW(CheckAccount(unsure, {3, 5, 2}, "x"));
  for (const Amounts wrong : {Amounts{2, 6, 2}, {6, 2, 2}, {5, 4, 2}, {5, 3, 1}}) {
    EXPECT_THAT([&] { CheckAccount(unsure, wrong, "x"); }, FailsWith("the answers say"));
  }
  const Account oversold{.sku = "tea", .amounts = {-1, 4}};
  EXPECT_THAT([&] { CheckAccount(oversold, oversold.amounts, "x"); }, FailsWith("oversold"));
  const Account refused{.sku = "tea", .amounts = {1, 4}, .sold_out = true};
  EXPECT_THAT([&] { CheckAccount(refused, refused.amounts, "x"); }, FailsWith("sold out"));
}

TEST(ReportTest, JudgesTheMedianRun) {
  Report report;
  const auto add = [&](const char* name, double rate, double baseline, int64_t refused = 0) {
    report.Add({name, rate, "ops/s", TimesU(2), std::nullopt, refused, rate / baseline});
  };
  add("fast", 2000, 500);
  add("fast", 2500, 1000);
  add("fast", 2200, 2000);
  for (const double rate : {9000, 1500, 1000}) add("slow", rate, 1000);
  add("shedding", 9000, 1000, 1);
  report.Add({"heavy", 300, "MB", AtMost(256)});

  const std::string table = report.Table();
  EXPECT_THAT(table, ContainsRegex("fast +. 2,500 ops/s . 2.5 +. 2 x U +. met"));
  EXPECT_THAT(table, ContainsRegex("slow +. 1,500 ops/s . 1.5 +. 2 x U +. ..short"));
  EXPECT_THAT(table, ContainsRegex("shedding[^\n]*short"));
  EXPECT_THAT(table, ContainsRegex("heavy[^\n]*short"));
}

TEST(AuditTest, FindsAWrongAnswerAWrongTableAndAWrongFlow) {
  test::ReplicaSet mysql(test::Replication::kNone);
  Bench bench({}, mysql);
  Rig rig(bench);
  const Accounts accounts = rig.StockOne(10);
  Orders orders(accounts, {.batch = 4, .limit = 15});
  EXPECT_EQ(rig.Sustain(orders, {.in_flight = 2}).load.operations, 15);
  EXPECT_EQ(accounts[0].amounts, (Amounts{.frozen = 10}));
  EXPECT_TRUE(accounts[0].sold_out);
  const auto audit = [&] { rig.Audit(); };
  EXPECT_NO_THROW(audit());

  rig.Query("DELETE FROM flow WHERE flow_id = 1");
  EXPECT_THAT(audit, FailsWith("the sum of its flows"));
  rig.Query("UPDATE shelf SET sold = 1");
  EXPECT_THAT(audit, FailsWith("the table inventory"));
  accounts[0].amounts.Add(kConfirmed, 1);
  EXPECT_THAT(audit, FailsWith("GetStock"));
}

// Here, since gRPC's own client cannot be made to stop reading.
TEST(GreedyReaderTest, TakesNeitherTheMemoryNorTheTurnOfWriters) {
  test::ReplicaSet mysql(test::Replication::kNone);
  Bench bench({.seconds = 4}, mysql);
  RunGreedyReader(bench);
  for (const std::string reader : {"Unread replies", "A reader at full speed"}) {
    EXPECT_EQ(bench.report.Median(reader + ": failed freezes").value, 0);
    EXPECT_LT(bench.report.Median(reader + ": peak memory").value, 512);
  }
}

}  // namespace
}  // namespace inventoryd::bench
