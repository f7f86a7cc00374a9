#include "cli/command_line/command_line.h"

namespace inventoryd::cli {
namespace {

std::optional<char> ParseSeparator(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n ") == 0) return std::nullopt;
  return text[0];
}

void AddReading(CLI::App& command, ReadOptions& read, std::span<const Field> fields) {
  AddParsed(
      command, "--warehouse", read.warehouse,
      [](const std::string& text) { return IsId(text) ? std::optional(text) : std::nullopt; },
      "an id: UTF-8, 1 to 128 bytes, with no space at either end", "For rows that name none");
  for (const Field field : fields) {
    command
        .add_option(FlagOf(field), read.layout.columns[field],
                    IsRequired(field) ? "A title, or a number from 1"
                                      : "A title, a number from 1, or `none`")
        ->type_name("COLUMN");
  }
  command.add_option("--ignore-column", read.layout.ignored, "It has no bearing; may be repeated")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  command.add_flag("--no-header", read.layout.no_header,
                   "The file has no titles; number the columns");
  command.add_option("--sheet", read.source.sheet, "Of a workbook: a name, or a number from 1");
  command.add_option("--encoding", read.source.encoding,
                     "Such as gb18030 or utf-16 (default UTF-8)");
  AddParsed(command, "--separator", read.source.separator, ParseSeparator, "one character or `tab`",
            "Default: whichever of , ; | and tab fits");
  AddChoice<DecimalMark>(command, "--decimal-mark", read.decimal_mark,
                         {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
                         "For figures such as 1.000");
}

void AddImport(CommandLine& line) {
  auto& options = line.New<ImportOptions>();
  auto& in = line.Add("import", "Set stock from a CSV or .xlsx file, as a count", Import, options);
  auto* file = in.add_option("file", options.path, "The file, or - for standard input");
  in.add_flag("--dry-run", options.dry_run, "Check all and show the changes, but write nothing");
  const auto parse_as_of =
      [&options](const std::string& text) -> std::optional<std::optional<Time>> {
    options.as_of_mtime = text == "mtime";
    const std::optional<Time> time = ParseTime(text);
    if (time || options.as_of_mtime) return std::make_optional(time);
    return std::nullopt;
  };
  AddParsed(in, "--as-of", options.as_of, parse_as_of,
            "a time such as 2040-12-31T09:00:00Z, \"2040-12-31 17:00\" or 2h (ago), nor mtime",
            "When the figures were true; mtime: when the file was last changed")
      ->type_name("TIME");
  AddFigure(in, options.figure,
            "unsold includes held goods, and on-hand also unshipped and set-aside ones");
  auto* full =
      in.add_flag("--full", options.full, "Count as 0 what the file leaves out in its warehouses");
  in.add_option("--max-zeroed", options.max_zeroed,
                "The share of a warehouse's levels that --full may zero (default 20)")
      ->type_name("PERCENT")
      ->check(CLI::Range(0, 100))
      ->needs(full);
  auto* skip = in.add_flag("--skip-bad", options.skip_bad,
                           "Apply the good rows, and write the others to a file");
  in.add_option("--rejects", options.rejects, "That file (default: NAME-rejects.csv)")
      ->type_name("FILE")
      ->needs(skip);
  in.add_option("--undo", options.undo, "Take that import back, and keep the sales since")
      ->type_name("ID")
      ->excludes(file);
  in.add_flag("--create-warehouses", options.create_warehouses, "Allow new warehouses");
  in.add_flag("--allow-similar", options.allow_similar,
              "Allow a new id that looks like another, or like a spreadsheet's work");
  AddText(in, "--note", options.note, "For the flows (default: the file's name)");
  AddReading(in, options.read, kStockFields);
  in.add_option(
        "--location-column", options.read.layout.locations,
        "It has the quantities of the warehouse in its title; may be repeated, or FIRST..LAST")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  AddChoice<DateOrder>(in, "--date-order", options.read.date_order,
                       {{"dmy", DateOrder::kDayFirst},
                        {"mdy", DateOrder::kMonthFirst},
                        {"ymd", DateOrder::kYearFirst}},
                       "For dates such as 01/02/2041");
}

}  // namespace

void AddFileCommands(CommandLine& line) {
  AddImport(line);
  auto& loaded = line.New<OrderImportOptions>();
  auto& orders = line.Add("import-orders", "Load the open and paid orders of another system",
                          ImportOrders, loaded);
  orders.add_option("file", loaded.path, "The file, or - for standard input")->required();
  orders.add_flag("--dry-run", loaded.dry_run, "Check the file, but write nothing");
  AddFigure(orders, loaded.figure, "What the imported stock counted (default: as its import said)");
  AddChoice<OrderState>(orders, "--state", loaded.state,
                        {{"open", OrderState::kOpen}, {"paid", OrderState::kPaid}},
                        "For orders that name none");
  AddDuration(orders, "--ttl", loaded.ttl,
              "How long to hold open orders that name no end (default 1d)");
  AddReading(orders, loaded.read, kOrderFields);

  auto& exported = line.New<ExportOptions>();
  auto& out = line.Add("export", "Write stock as a CSV file", Export, exported);
  out.add_option("file", exported.path, "Default: standard output");
  AddText(out, "--warehouse", exported.warehouse, "Only this warehouse");
  AddText(out, "--prefix", exported.prefix, "Only SKUs that start so");
  AddFigure(out, exported.figure, "As in import (default: unsold)");
}

}  // namespace inventoryd::cli
