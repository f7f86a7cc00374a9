// What makes an import safe to run every night.
#include "cli/import_fixture.h"

namespace inventoryd::test {
namespace {

using Nightly = Import;

TEST_F(Nightly, ReportsWhatVanishedAndZeroesItWithFull) {
  const std::string titles = "sku,warehouse,lot,qty\n";
  Ok({"import",
      File(titles +
           "jam,east,A,5\njam,east,B,6\npen,east,,7\nink,east,,8\ncap,east,,9\npen,west,,3\n"),
      "--create-warehouses"});
  const std::string file = File(titles + "jam,east,A,5\nink,east,,\ncap,east,,many\n");
  EXPECT_THAT(Ok({"import", file, "--skip-bad"}),
              HasSubstr("--full would count them as 0): 2 levels: jam@east lot B, pen@east\n"));
  EXPECT_EQ(SumOfTable("available"), 38);
  EXPECT_THAT(Ok({"import", file, "--skip-bad", "--full"}), HasSubstr("so counted as 0: 2 levels"));
  EXPECT_EQ(Totals("jam") + Totals("pen") + Totals("ink") + Totals("cap"),
            "5/0/0"
            "3/0/0"
            "8/0/0"
            "9/0/0");
  EXPECT_THAT(
      Ctl({"import", File(titles + "jam,east,A,5\n1.2E+12,east,,8\n"), "--skip-bad", "--full"}),
      Ends(2, "cannot tell which stock line 3 means"));
}

TEST_F(Nightly, FullKeepsWhatCameAfterTheFileAndReachesStockBesideLots) {
  Ok({"receive", "pen=1", "jam=2"});
  Ok({"receive", "jam=3", "--lot", "A"});
  Ok({"freeze", "last", "jam=3", "--lot", "A", "--confirm"});
  const std::string file = File("sku,unsold\npen,1\n");
  Ok({"receive", "new=4"});
  Ok({"import", file, "--full", "--as-of", "mtime"});
  EXPECT_EQ(Totals("jam") + Totals("new"),
            "0/0/3"
            "4/0/0");
}

TEST_F(Nightly, FullStopsAtAFileThatWasCutShort) {
  Ok({"import", File(NumberedRows(1500))});
  EXPECT_THAT(Ctl({"import", File(NumberedRows(900, 7)), "--full"}),
              Ends(2,
                   "zero 600 of the 1,500 levels with stock in \"default\", or 40%. If the file is "
                   "whole, pass --max-zeroed 40"));
  EXPECT_EQ(SumOfTable("available"), 15'000);
  Ok({"import", File(NumberedRows(900, 7)), "--full", "--max-zeroed", "40"});
  EXPECT_EQ(SumOfTable("available"), 6'300);
}

TEST_F(Nightly, UndoKeepsTheSalesSinceAndLetsTheRightFileIn) {
  Ok({"import", File(NumberedRows(1200))});
  const std::string right = File(NumberedRows(1200, 12));
  const std::string wrong = IdOfImport(File(NumberedRows(1201, 100)));
  Sell("item-10000=4");
  Ok({"receive", "item-11100=5"});
  EXPECT_THAT(Ok({"import", "--undo", wrong, "--dry-run"}), HasSubstr("1,201 levels"));
  EXPECT_EQ(Totals("item-10000"), "96/0/4");
  EXPECT_THAT(Ok({"import", "--undo", wrong}), HasSubstr("1,201 levels"));
  EXPECT_THAT(Ok({"import", "--undo", wrong}), HasSubstr(" 0 levels"));
  EXPECT_EQ(Totals("item-10000") + Totals("item-11100") + Totals("item-11200"),
            "6/0/4"
            "15/0/0"
            "0/0/0");
  EXPECT_EQ(SumOfTable("available"), 12'000 - 4 + 5);

  Ok({"import", right, "--as-of", "mtime"});
  EXPECT_EQ(SumOfTable("available"), 14'400 - 4 + 5);
  EXPECT_THAT(Ok({"reconcile"}), HasSubstr("0 differences"));
  EXPECT_THAT(Ctl({"import", "--undo", "h00000000000000-3"}), Ends(1, "there is no import"));
  EXPECT_THAT(Ctl({"import", "--undo", "yesterday"}), Ends(2, "no import's id"));
}

TEST_F(Nightly, EachImportCountsAlthoughItsTimeAndFiguresWereSeenBefore) {
  for (const std::string quantity : {"40", "4", "40"}) {
    Ok({"import", File("sku,qty\npen," + quantity + "\n"), "--as-of", "2021-01-01"});
    EXPECT_EQ(Totals("pen"), quantity + "/0/0");
  }
}

TEST_F(Nightly, UnchangedLevelsWriteNoFlowAndStillOutrankALateFile) {
  Ok({"import", File(NumberedRows(3000))});
  const std::string late = File(NumberedRows(3000, 99));
  const auto flows = [&] {
    daemon.client().AwaitFlushed();
    return Mysql().QueryNumber(database, "SELECT COUNT(*) FROM inventory_log");
  };
  const int64_t before = flows();
  EXPECT_THAT(Ok({"import", File(NumberedRows(3000))}), HasSubstr("0 changed, 3,000 unchanged"));
  EXPECT_THAT(Ok({"import", late, "--as-of", "mtime"}), HasSubstr("3,000 left to a later count"));
  EXPECT_EQ(flows(), before);
}

TEST_F(Nightly, SkipBadAppliesTheGoodRowsAndWritesTheOthersToBeMended) {
  Ok({"receive", "jam=5", "--lot", "A"});
  const std::string file =
      File("Week 3\nsku;bin;qty;note\npen;1;4\nnut;1;10\nnut;2;ten;=cmd()\n007;1;2,5\njam;1;9\n");
  const std::string rejects = file.substr(0, file.size() - 4) + "-rejects.csv";
  EXPECT_THAT(Ctl({"import", file}), Ends(2, "2 problems"));
  EXPECT_THAT(Ok({"import", file, "--skip-bad"}),
              AllOf(HasSubstr("Left out 4 bad rows"), HasSubstr(rejects)));
  EXPECT_EQ(Totals("pen") + Totals("nut") + Totals("jam"),
            "4/0/0"
            "unknown"
            "5/0/0");

  std::string text = ReadFile(rejects);
  EXPECT_THAT(text,
              AllOf(HasSubstr("sku;bin;qty;note;as_of;figure;import_problem\nnut;1;10;;20"),
                    HasSubstr("ten;'=cmd();"), HasSubstr("line 4: names the same stock as line 5"),
                    HasSubstr("\n'007;"), HasSubstr("must name one")));
  text.replace(text.find("ten"), 3, "10")
      .replace(text.find("2,5"), 3, "25")
      .erase(text.find("jam;"));
  EXPECT_THAT(Ok({"import", File(text)}), HasSubstr("2 changed"));
  EXPECT_EQ(Totals("nut") + Totals("007"),
            "20/0/0"
            "25/0/0");
}

TEST_F(Nightly, SummaryShowsTheLargestChangesFirst) {
  Ok({"import", File(NumberedRows(300))});
  std::string text = NumberedRows(300, 11);
  text.replace(text.find("item-10250,11"), 13, "item-10250,900");
  EXPECT_THAT(Ok({"import", File(text)}), AllOf(ContainsRegex("SET ASIDE\nitem-10250 [- ]+10 +900"),
                                                HasSubstr("and 290 more")));
}

}  // namespace
}  // namespace inventoryd::test
