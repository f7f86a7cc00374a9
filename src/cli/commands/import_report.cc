#include "cli/commands/import_report.h"

#include <google/protobuf/struct.pb.h>

#include <format>

#include "cli/output/output.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

using google::protobuf::Struct;

std::string ExpiryOf(const StockRow& row) { return row.expiry ? IsoDate(*row.expiry) : ""; }

std::string RemarkLines(const Remarks& remarks) {
  std::string text;
  for (const auto& [line, remark] : remarks.first()) {
    text += std::format("  line {}: {}\n", line, remark);
  }
  const int64_t more = remarks.count() - std::ssize(remarks.first());
  return more == 0 ? text : std::format("{}  and {} more\n", text, Grouped(more));
}

std::string SkippedLines(const StockFile& file) {
  if (file.skipped.count() == 0) return "";
  return std::format("Skipped {}:\n{}", Counted(file.skipped.count(), "row"),
                     RemarkLines(file.skipped));
}

std::string DescribeColumns(const Layout& layout) {
  std::string text;
  for (const Field field : kFields) {
    const std::optional<size_t> column = layout.columns[field];
    if (!column) continue;
    text += std::format("{}{} {}", text.empty() ? "" : ", ", kFieldNames[field],
                        layout.titles[*column].empty() ? std::format("#{}", *column + 1)
                                                       : Quoted(layout.titles[*column]));
  }
  return text;
}

std::string SummaryText(const ImportReport& report) {
  const Tally& tally = report.tally;
  Table changes({{"SKU"},
                 {"WAREHOUSE"},
                 {"LOT"},
                 {"EXPIRY"},
                 Table::Number("BEFORE"),
                 Table::Number("AFTER")});
  for (const auto& [index, change] : tally.first_changes) {
    const StockRow& row = report.file.rows[index];
    changes.Add({std::string(row.level.sku()), std::string(row.level.warehouse()),
                 std::string(row.level.lot()), ExpiryOf(row), std::to_string(change.before),
                 std::to_string(change.after)});
  }
  std::string text = changes.Take();
  const int64_t unlisted = tally.changed - std::ssize(tally.first_changes);
  if (report.dry_run && unlisted > 0) text += std::format("and {} more\n", Grouped(unlisted));
  if (!changes.empty()) text += "\n";

  text += std::format("Columns: {}\n", DescribeColumns(report.file.layout));
  for (const std::string& reading : report.file.readings) text += reading + "\n";
  text += SkippedLines(report.file);
  text += std::format("{} {} as {} stock at {}: {} changed, {} unchanged",
                      report.dry_run ? "Would count" : "Counted",
                      Counted(std::ssize(report.file.rows), "level"),
                      report.figure == Figure::kOnHand ? "on-hand" : "unsold",
                      FormatTime(report.as_of), Grouped(tally.changed), Grouped(tally.unchanged));
  if (tally.superseded > 0) {
    text += std::format(", {} left to a later count", Grouped(tally.superseded));
  }
  if (tally.already_imported > 0) {
    text += std::format(", {} already imported", Grouped(tally.already_imported));
  }
  text += std::format("\n{}", Counted(std::ssize(tally.new_skus), "new SKU"));
  for (size_t i = 0; i < report.new_warehouses.size(); ++i) {
    text += i > 0 ? "," : "; " + Counted(std::ssize(report.new_warehouses), "new warehouse") + ":";
    text += " " + Printable(report.new_warehouses[i]);
  }
  return text + (report.dry_run ? "\nThis was a dry run: nothing was written.\n" : "\n");
}

google::protobuf::ListValue& ListMember(Struct& object, const std::string& name) {
  return *Member(object, name).mutable_list_value();
}

void AddRemarks(Struct& object, const std::string& name, const Remarks& remarks) {
  SetCount(object, name + "_count", remarks.count());
  auto& list = ListMember(object, name);
  for (const auto& [line, remark] : remarks.first()) {
    Struct& entry = *list.add_values()->mutable_struct_value();
    SetCount(entry, "line", line);
    Member(entry, "message").set_string_value(remark);
  }
}

void AddOutcome(Struct& object, const ImportReport& report) {
  const Tally& tally = report.tally;
  Member(object, "as_of").set_string_value(FormatTime(report.as_of, 6));
  Member(object, "figure")
      .set_string_value(report.figure == Figure::kOnHand ? "on-hand" : "unsold");
  SetCount(object, "levels", std::ssize(report.file.rows));
  SetCount(object, "changed", tally.changed);
  SetCount(object, "unchanged", tally.unchanged);
  SetCount(object, "superseded", tally.superseded);
  SetCount(object, "already_imported", tally.already_imported);
  SetCount(object, "new_skus", std::ssize(tally.new_skus));
  auto& warehouses = ListMember(object, "new_warehouses");
  for (const auto& name : report.new_warehouses) warehouses.add_values()->set_string_value(name);
  auto& readings = ListMember(object, "readings");
  for (const auto& text : report.file.readings) readings.add_values()->set_string_value(text);
  if (!report.dry_run) return;
  auto& changes = ListMember(object, "changes");
  for (const auto& [index, change] : tally.first_changes) {
    const StockRow& row = report.file.rows[index];
    Struct& entry = *changes.add_values()->mutable_struct_value();
    Member(entry, "sku").set_string_value(std::string(row.level.sku()));
    Member(entry, "warehouse").set_string_value(std::string(row.level.warehouse()));
    Member(entry, "lot").set_string_value(std::string(row.level.lot()));
    Member(entry, "lot_expiry").set_string_value(ExpiryOf(row));
    SetCount(entry, "before", change.before);
    SetCount(entry, "after", change.after);
  }
}

}  // namespace

void ImportReport::Show(bool json) const {
  const bool sound = file.problems.count() == 0;
  if (!sound) {
    std::string text =
        std::format("{}, so nothing was imported:\n{}{}", Counted(file.problems.count(), "problem"),
                    RemarkLines(file.problems), SkippedLines(file));
    text.pop_back();
    Warn(text);
  }
  if (json) {
    Struct object;
    Member(object, "applied").set_bool_value(sound && !dry_run);
    AddRemarks(object, "problems", file.problems);
    AddRemarks(object, "skipped", file.skipped);
    if (sound) AddOutcome(object, *this);
    Print(JsonLine(object));
  } else if (sound) {
    Print(SummaryText(*this));
  }
}

}  // namespace inventoryd::cli
