#include "cli/import/report.h"

#include <google/protobuf/struct.pb.h>

#include <format>

#include "cli/output/table.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

using google::protobuf::Struct;

constexpr size_t kChangesInASummary = 10;
constexpr size_t kNamesInASummary = 20;

std::string ExpiryOf(const StockRow& row) { return row.expiry ? IsoDate(*row.expiry) : ""; }

std::string RemarkLines(const Remarks& remarks) {
  std::string text;
  for (const auto& [line, remark] : remarks.first() | std::views::take(Remarks::kMostKept))
    text +=
        line == 0 ? std::format("  {}\n", remark) : std::format("  line {}: {}\n", line, remark);
  const int64_t more = remarks.count() - static_cast<int64_t>(Remarks::kMostKept);
  return more <= 0 ? text : std::format("{}  and {} more\n", text, Grouped(more));
}

std::string DescribeSample(const ImportReport::Sample& sample, std::string_view noun) {
  std::string text = Counted(sample.count, noun);
  const char* separator = ": ";
  for (const std::string& name : sample.first | std::views::take(kNamesInASummary))
    text.append(std::exchange(separator, ", ")).append(Printable(name));
  return text + (std::cmp_greater(sample.count, kNamesInASummary) ? ", ..." : "");
}

ImportReport::Sample SampleOf(const LeftOut& left_out) {
  ImportReport::Sample sample{left_out.levels};
  for (const StockRow& row :
       left_out.rows | std::views::take(std::min<int64_t>(Remarks::kMostKept, left_out.levels)))
    sample.first.push_back(DescribeLevel(row.level));
  return sample;
}

std::string ChangeTable(const ImportReport& report) {
  const Tally& tally = report.tally;
  const size_t shown = std::min(tally.largest.size(),
                                report.options.dry_run ? Tally::kMostChanges : kChangesInASummary);
  if (shown == 0) return "";
  Table table({{"SKU"},
               {"WAREHOUSE"},
               {"LOT"},
               {"EXPIRY"},
               Table::Number("BEFORE"),
               Table::Number("AFTER"),
               Table::Number("SET ASIDE")});
  for (const auto& [row, before, after, set_aside] : tally.largest | std::views::take(shown)) {
    table.Add({std::string(row.level.sku()), std::string(row.level.warehouse()),
               std::string(row.level.lot()), ExpiryOf(row), std::to_string(before),
               std::to_string(after), set_aside == 0 ? "" : std::format("{:+}", set_aside)});
  }
  const int64_t unlisted = tally.changed - static_cast<int64_t>(shown);
  return std::format("Largest changes:\n{}{}\n", table.Take(),
                     unlisted > 0 ? std::format("and {} more\n", Grouped(unlisted)) : "");
}

std::string DescribeStates(const StockFile& file) {
  std::string text;
  for (const auto& [name, column] : {std::pair("set aside", file.meaning.set_aside),
                                     std::pair("committed", file.meaning.committed),
                                     std::pair("in stock", file.meaning.in_stock)}) {
    if (column) text += std::format(", {} {}", name, file.layout.Describe(*column));
  }
  return text;
}

std::string SummaryText(const ImportReport& report) {
  const StockFile& file = report.file;
  const Tally& tally = report.tally;
  const bool dry_run = report.options.dry_run;
  std::string text = ChangeTable(report);
  text += std::format("Columns: {}{}\n", DescribeColumns(file.layout), DescribeStates(file));
  for (const std::string& reading : file.readings) text += reading + "\n";
  text += DescribeRemarks("Skipped", file.skipped) + DescribeRemarks("Took as 0", file.zeroed) +
          DescribeRemarks("Left out", file.problems, "bad row");
  text += std::format("{} {} as {} stock at {}: {} changed, {} unchanged",
                      dry_run ? "Would count" : "Counted",
                      Counted(tally.changed + tally.unchanged + tally.superseded, "level"),
                      NameOf(file.meaning.figure), FormatTime(report.as_of), Grouped(tally.changed),
                      Grouped(tally.unchanged));
  if (tally.superseded > 0) {
    text += std::format(
        ", {} left to a later count (if that was a wrong import, take it back with --undo)",
        Grouped(tally.superseded));
  }
  text += "\n" + DescribeSample(report.new_skus, "new SKU") + "\n";
  if (report.new_lots.count > 0) text += DescribeSample(report.new_lots, "new lot") + "\n";
  if (report.new_warehouses.count > 0)
    text += DescribeSample(report.new_warehouses, "new warehouse") + "\n";
  if (const LeftOut& left_out = *report.left_out; left_out.levels > 0) {
    text += std::format(
        "Not in the file, and {}: {}{}\n",
        report.options.full ? "so counted as 0" : "still in stock (--full would count them as 0)",
        left_out.is_all ? "" : "at least ", DescribeSample(SampleOf(left_out), "level"));
  }
  if (!report.rejects.empty())
    text +=
        std::format("Mend the bad rows in {}, and import that file.\n", Printable(report.rejects));
  if (report.id && tally.changed > 0)
    text += std::format("To take it back: inventoryctl import --undo {}\n", report.id->Text());
  return text + (dry_run ? "This was a dry run: nothing was written.\n" : "");
}

google::protobuf::ListValue& ListMember(Struct& object, const std::string& name) {
  return *Member(object, name).mutable_list_value();
}

void SetTexts(Struct& object, const std::string& name, const std::vector<std::string>& texts) {
  auto& list = ListMember(object, name);
  for (const std::string& text : texts) list.add_values()->set_string_value(text);
}

Struct SummaryObject(const ImportReport& report) {
  const Tally& tally = report.tally;
  Struct object;
  Member(object, "applied").set_bool_value(!report.options.dry_run);
  if (report.id) Member(object, "id").set_string_value(report.id->Text());
  if (!report.rejects.empty())
    Member(object, "rejects").set_string_value(Printable(report.rejects));
  AddRemarks(object, "problems", report.file.problems);
  AddRemarks(object, "skipped", report.file.skipped);
  AddRemarks(object, "taken_as_zero", report.file.zeroed);
  Member(object, "as_of").set_string_value(FormatTime(report.as_of, 6));
  Member(object, "figure").set_string_value(std::string(NameOf(report.file.meaning.figure)));
  for (const auto& [name, count] : std::initializer_list<std::pair<const char*, int64_t>>{
           {"levels", tally.changed + tally.unchanged + tally.superseded},
           {"changed", tally.changed},
           {"unchanged", tally.unchanged},
           {"superseded", tally.superseded},
           {"zeroed", tally.zeroed},
           {"left_out", report.left_out->levels},
           {"new_skus", report.new_skus.count},
           {"new_lots", report.new_lots.count}}) {
    SetCount(object, name, count);
  }
  SetTexts(object, "first_new_skus", report.new_skus.first);
  SetTexts(object, "first_new_lots", report.new_lots.first);
  SetTexts(object, "first_left_out", SampleOf(*report.left_out).first);
  SetTexts(object, "new_warehouses", report.new_warehouses.first);
  SetTexts(object, "readings", report.file.readings);
  auto& changes = ListMember(object, "changes");
  for (const auto& [row, before, after, set_aside] : tally.largest) {
    Struct& entry = *changes.add_values()->mutable_struct_value();
    Member(entry, "sku").set_string_value(std::string(row.level.sku()));
    Member(entry, "warehouse").set_string_value(std::string(row.level.warehouse()));
    Member(entry, "lot").set_string_value(std::string(row.level.lot()));
    Member(entry, "lot_expiry").set_string_value(ExpiryOf(row));
    SetCount(entry, "before", before);
    SetCount(entry, "after", after);
    SetCount(entry, "set_aside_change", set_aside);
  }
  return object;
}

}  // namespace

void ImportReport::ShowSummary(bool json) const {
  Print(json ? JsonLine(SummaryObject(*this)) : SummaryText(*this));
  if (!rejects.empty())
    Warn(std::format("{} left out: see {}", Counted(file.problems.count(), "bad row"),
                     Printable(rejects)));
}

std::string DescribeLevel(const LevelKey& level) {
  return std::format("{}{}{}{}{}", level.sku(), level.warehouse().empty() ? "" : "@",
                     level.warehouse(), level.lot().empty() ? "" : " lot ", level.lot());
}

std::string DescribeColumns(const Layout& layout) {
  std::string text;
  for (uint8_t field = 0; field < kFieldCount; ++field) {
    if (const std::optional<size_t> column = layout.columns[field])
      text += std::format("{}{} {}", text.empty() ? "" : ", ", NameOf(static_cast<Field>(field)),
                          layout.Describe(*column));
  }
  if (!layout.locations.empty())
    text +=
        ", locations " + SomeOf(layout.locations, [&](size_t it) { return layout.Describe(it); });
  return text + (layout.table.sheet.empty() ? "" : ", on the sheet " + Quoted(layout.table.sheet));
}

std::string DescribeRemarks(std::string_view verb, const Remarks& remarks, std::string_view noun) {
  if (remarks.count() == 0) return "";
  return std::format("{} {}:\n{}", verb, Counted(remarks.count(), noun), RemarkLines(remarks));
}

void AddRemarks(Struct& object, const std::string& name, const Remarks& remarks) {
  SetCount(object, name + "_count", remarks.count());
  auto& list = ListMember(object, name);
  for (const auto& [line, remark] : remarks.first() | std::views::take(Remarks::kMostKept)) {
    Struct& entry = *list.add_values()->mutable_struct_value();
    SetCount(entry, "line", line);
    Member(entry, "message").set_string_value(remark);
  }
}

ExitCode ShowProblems(const Remarks& problems, const Remarks& skipped, const Remarks& zeroed,
                      bool json) {
  std::string text =
      std::format("{}, so nothing was imported:\n{}{}{}", Counted(problems.count(), "problem"),
                  RemarkLines(problems), DescribeRemarks("Would skip", skipped),
                  DescribeRemarks("Would take as 0", zeroed));
  text.pop_back();
  Warn(text);
  if (json) {
    Struct object;
    Member(object, "applied").set_bool_value(false);
    AddRemarks(object, "problems", problems);
    AddRemarks(object, "skipped", skipped);
    AddRemarks(object, "taken_as_zero", zeroed);
    Print(JsonLine(object));
  }
  return ExitCode::kBadInput;
}

}  // namespace inventoryd::cli
