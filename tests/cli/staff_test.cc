// The commands of warehouse staff, support and finance.
#include "cli/fixture.h"

namespace inventoryd::test {
namespace {

using Staff = CtlTest;

TEST_F(Staff, SeeWhatAFreezeCouldTakeBesideASingleLevel) {
  Ok({"warehouse", "set", "shop", "--kind", "store"});
  Ok({"receive", "tea=10@shop", "cup=4@depot"});
  EXPECT_THAT(Ok({"stock", "tea"}), ContainsRegex("tea +.total. +- +- +10 +0 +0 +0 "));
  Ok({"kit", "pair", "cup=2"});
  EXPECT_THAT(Ok({"stock", "pair"}), ContainsRegex("pair +.total. +- +- +0 +0 +0 +2 "));
  EXPECT_THAT(Ok({"kit", "pair"}), ContainsRegex("pair +cup +2"));
  EXPECT_THAT(Ctl({"kit", "cup"}), Ends(1, "is no kit"));
}

TEST_F(Staff, ChangeOnlyTheSettingsThatTheyName) {
  Ok({"warehouse", "set", "far", "--kind", "supplier", "--priority", "010", "--closed",
      "--max-feed-age", "2d", "--time-zone", "Asia/Tokyo"});
  EXPECT_THAT(Ok({"warehouse", "set", "far"}),
              ContainsRegex("far +supplier +10 +0 +172800s +Asia/Tokyo +yes +no"));
  Ok({"warehouse", "set", "far", "--open", "--max-feed-age", "none"});
  EXPECT_THAT(Ok({"warehouse", "list"}),
              ContainsRegex("far +supplier +10 +0 +- +Asia/Tokyo +no +no"));
  EXPECT_THAT(Ctl({"warehouse", "set", "far", "--priority", "4294967297"}), Ends(2, "--priority"));

  Ok({"receive", "tea=9@far"});
  Ok({"policy", "tea", "--safety-stock", "2", "--buyer-limit", "3", "--campaign", "spring"});
  Ok({"policy", "tea", "--safety-stock", "0"});
  EXPECT_THAT(Ok({"policy", "tea"}), ContainsRegex("tea +0 +0 +3 +spring +0"));
}

TEST_F(Staff, CountTheShelfWithItsSoldGoods) {
  Ok({"receive", "tea=10"});
  Ok({"freeze", "paid", "tea=3", "--confirm"});
  EXPECT_THAT(Ok({"count", "tea=9", "--dry-run"}), ContainsRegex("tea .* 10 +9 "));
  EXPECT_EQ(Totals("tea"), "7/0/3");
  Ok({"count", "tea=9", "--request-id", "evening"});
  Ok({"adjust", "tea=+2"});
  EXPECT_THAT(Ok({"count", "tea=9", "--request-id", "evening"}), HasSubstr("already done"));
  EXPECT_EQ(Totals("tea"), "8/0/3");
  EXPECT_THAT(Ctl({"count", "tae=1"}), Ends(1, "UNKNOWN_SKU"));
}

TEST_F(Staff, AmendInAWayThatCanBeRepeated) {
  Ok({"receive", "tea=5"});
  Ok({"freeze", "o1", "tea=9", "--at-least", "1"});
  EXPECT_EQ(Totals("tea"), "0/5/0");
  EXPECT_THAT(Ctl({"amend", "o1", "tea=2", "--request-id", "a"}), Ends(2, "--expected-version"));
  const Arguments amend = {"amend", "o1", "tea=2", "--request-id", "a", "--expected-version", "1"};
  Ok(amend);
  EXPECT_THAT(Ok(amend), HasSubstr("already done"));
  EXPECT_EQ(Totals("tea"), "3/2/0");
}

TEST_F(Staff, SendABatchWholeOrNotAtAll) {
  Ok({"receive", "tea=1"});
  const auto freeze = [](const std::string& id) {
    return R"({"freeze": {"reservation_id": ")" + id +
           R"(", "lines": [{"sku": "tea", "quantity": 1}]}})"
           "\r\n";
  };
  EXPECT_THAT(Ctl({"batch", "-"}, {.input = freeze("a") + "\n{\"frieze\": {}}"}),
              Ends(2, "line 3"));
  EXPECT_EQ(Totals("tea"), "1/0/0");
  const RunResult mixed = Ctl({"batch", "-"}, {.input = freeze("a") + freeze("b")});
  EXPECT_EQ(mixed.exit_code, 1);
  EXPECT_THAT(mixed.out, ContainsRegex("1 +a +frozen\n +2 +- +INSUFFICIENT_STOCK"));
}

class Finance : public CtlTest {
 protected:
  // Runs a command, and dates the flows that it leaves.
  void At(const std::string& utc_time, const Arguments& command) {
    Ok(command);
    daemon.client().AwaitFlushed();
    Mysql().Query(database, "UPDATE flow SET time='" + utc_time + "' WHERE time>'2021-01-01'");
  }

  RunResult ReportInTokyo(Arguments arguments) const {
    arguments.insert(arguments.begin(), "report");
    arguments.emplace_back("--csv");
    return Ctl(arguments, {.environment = {{"TZ", "Asia/Tokyo"}}});
  }

  std::string RowsInTokyo(const Arguments& arguments) const {
    const RunResult result = ReportInTokyo(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out.substr(result.out.find('\n') + 1);
  }

  // Tokyo's March ends at 15:00 UTC, in the middle of one of the archive's days.
  void SetUp() override {
    At("2020-03-30 01:00", {"receive", "tea=20@osaka", "tea=5@kobe", "=1+1=3@osaka"});
    At("2020-03-31 14:59:59.999999", {"freeze", "march", "tea=4@osaka", "--confirm"});
    At("2020-03-31 15:00", {"freeze", "april", "tea=2@kobe", "tea=1@osaka", "--confirm"});
    At("2020-03-31 16:00", {"ship", "march"});
    At("2020-04-02 03:00", {"return", "march", "tea=3", "--disposition", "restock"});
    At("2020-04-02 04:00", {"receive", "cup=1@kobe"});
  }

  void ExpectTheBooks() const {
    EXPECT_EQ(RowsInTokyo({"stock", "--at", "2020-03-01"}), "");
    EXPECT_EQ(RowsInTokyo({"stock", "--at", "2020-04-01"}),
              "'=1+1,osaka,,3,3,0,0,0,0,0\ntea,kobe,,5,5,0,0,0,0,0\ntea,osaka,,20,16,0,4,0,0,0\n");
    EXPECT_EQ(RowsInTokyo({"stock", "--at", "2020-04-02", "--warehouse", "osaka", "--prefix", "t"}),
              "tea,osaka,,16,15,0,1,0,0,0\n");
    const Arguments sales = {"sales", "--from", "2020-03-29", "--to", "2020-04-03"};
    const auto with = [&](const Arguments& more) {
      Arguments all = sales;
      all.append_range(more);
      return RowsInTokyo(all);
    };
    EXPECT_EQ(with({}), "2020-03-31,tea,4\n2020-04-01,tea,3\n2020-04-02,tea,-3\n");
    EXPECT_EQ(with({"--sku", "tea", "--warehouse", "kobe"}), "2020-04-01,tea,2\n");
    EXPECT_EQ(with({"--total", "--warehouse", "osaka"}), "tea,2\n");
  }
};

TEST_F(Finance, GetsTheSameReportsWhereverTheArchiveEnds) {
  ExpectTheBooks();
  for (const char* before : {"2020-03-31T15:00:00Z", "2020-03-31T15:30:00Z", "now"}) {
    SCOPED_TRACE(before);
    Ok({"archive", "--before", before});
    ExpectTheBooks();
  }
}

TEST_F(Finance, GetsNoReportOfATimeWhoseFlowsWereDeleted) {
  Ok({"archive", "--before", "now"});
  Mysql().Query(database, "DELETE FROM inventory_log_archive WHERE time < '2020-03-31 15:30'");
  EXPECT_THAT(ReportInTokyo({"stock", "--at", "2020-04-01"}), Ends(1, "inventory_log_archive"));
  EXPECT_THAT(ReportInTokyo({"sales", "--to", "2020-04-01"}), Ends(1, "inventory_log_archive"));
  EXPECT_EQ(RowsInTokyo({"stock", "--at", "2020-04-02", "--prefix", "t"}),
            "tea,kobe,,5,3,0,2,0,0,0\ntea,osaka,,16,15,0,1,0,0,0\n");
}

TEST_F(Finance, HasOldFlowsArchivedOnlyIfItAsks) {
  const auto archived = [&] {
    return Mysql().QueryNumber(database, "SELECT COUNT(*) FROM inventory_log_archive");
  };
  const int64_t old_flows = Mysql().QueryNumber(database, "SELECT COUNT(*) FROM flow");
  Ok({"receive", "tea=1@osaka"});
  EXPECT_EQ(archived(), 0);
  daemon.options().flags = {"--archive-after-days", "1"};
  daemon.Restart();
  Await("the schedule", [&] { return daemon.Log().contains("archive: moved"); });
  EXPECT_EQ(archived(), old_flows);
  ExpectTheBooks();
}

}  // namespace
}  // namespace inventoryd::test
