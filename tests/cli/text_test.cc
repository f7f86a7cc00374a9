#include "cli/output/text.h"

#include <gtest/gtest.h>

#include "cli/output/table.h"
#include "cli/output/times.h"

namespace inventoryd::cli {
namespace {

using namespace std::chrono_literals;

TEST(Text, EscapesAllThatCouldControlATerminal) {
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  EXPECT_EQ(Printable("a\x1b[2J\r\n\x7f\u009b\xE2\x80\xAE\xff茶"),
            R"(a\x1b[2J\x0d\x0a\x7f\u009b\u202e\xff茶)");
}

TEST(Text, ClipsByColumnsAndNeverWithinACharacter) {
  EXPECT_EQ(Clip("a茶b", 2), "a");
  EXPECT_EQ(Clip("a茶b", 3), "a茶");
}

TEST(Text, GroupsThousands) {
  EXPECT_EQ(Grouped(999), "999");
  EXPECT_EQ(Grouped(-123456), "-123,456");
  EXPECT_EQ(Grouped(1234567), "1,234,567");
}

TEST(Table, AlignsWideAndCombiningCharacters) {
  Table table({{"SKU"}, Table::Number("N"), {"NOTE"}});
  table.Add({"乌龙茶", "5", ""});
  table.Add({"the\u0301", "120", "\t"});
  EXPECT_EQ(table.Take(),
            "SKU       N  NOTE\n"
            "乌龙茶    5  -\n"
            "the\u0301     120  \\x09\n");
  table.Add({"a", "1", "b"});
  EXPECT_EQ(table.Take(), "a         1  b\n");
}

TEST(Times, ReadsDurations) {
  EXPECT_EQ(ParseDuration("1h30m"), 90min);
  EXPECT_EQ(ParseDuration("2d"), 48h);
  EXPECT_EQ(ParseDuration("0.5"), 500ms);
  for (const char* text : {"", "0", "-1s", "inf", "soon", "99999999d"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(Times, ReadsTimes) {
  EXPECT_EQ(FormatTime(ParseTime("2040-12-31T09:00:00.25+08:00").value_or(Time()), 3),
            "2040-12-31T01:00:00.250Z");
  const Time before = Now();
  const Time ago = ParseTime("2h").value_or(Time());
  EXPECT_GE(ago, before - 2h);
  EXPECT_LE(ago, Now() - 2h);
  for (const char* text : {"20401231", "31-12-40", "2040-02-30", "infinite-future"}) {
    EXPECT_EQ(ParseTime(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace inventoryd::cli
