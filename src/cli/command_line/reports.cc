#include "cli/command_line/command_line.h"

namespace inventoryd::cli {
namespace {

void AddFlows(CommandLine& line) {
  auto& options = line.New<FlowOptions>();
  auto& flows = line.Add("flows", "Show the log of stock changes", ShowFlows, options);
  AddText(flows, "--sku", options.sku, "Only this SKU");
  AddText(flows, "--reference", options.reference, "Only this reservation, transfer or request");
  AddText(flows, "--warehouse", options.warehouse, "Only this warehouse");
  auto* follow = flows.add_flag("-f,--follow", options.follow, "Print new flows as they come");
  AddTime(flows, "--since", options.since, "From this time, or from 2h ago")->excludes(follow);
  AddTime(flows, "--until", options.until, "Before this time")->excludes(follow);
  flows.add_option("-n,--limit", options.limit, "At most so many (default 100; 0: all)")
      ->check(CLI::Range(0, 100'000))
      ->excludes(follow);
  AddText(flows, "--cursor", options.cursor, "Follow from a cursor that --json gave, or `start`")
      ->needs(follow);
}

}  // namespace

void AddReportCommands(CommandLine& line) {
  AddFlows(line);
  auto& options = line.New<ReportOptions>();
  CLI::App& report = *line.app().add_subcommand("report", "Figures for finance and buying");
  auto& stock = line.Add(report, "stock", "What was on hand at some moment", ReportStock, options);
  AddTime(stock, "--at", options.at, "A date means its start, in the local zone (default: now)");
  auto& sales = line.Add(report, "sales", "Sales by SKU and day, less cancellations and returns",
                         ReportSales, options);
  const auto day = [](const std::string& text) {
    return IsDay(text) ? std::optional(text) : std::nullopt;
  };
  AddParsed(sales, "--from", options.first_day, day, "a date such as 2040-12-01",
            "The first day, in the local zone (default: the last)")
      ->type_name("YYYY-MM-DD");
  AddParsed(sales, "--to", options.last_day, day, "a date such as 2040-12-31",
            "The last day (default: today)")
      ->type_name("YYYY-MM-DD");
  AddText(sales, "--sku", options.sku, "Only this SKU");
  sales.add_flag("--total", options.total, "One row for each SKU, not for each day");
  auto& expiring =
      line.Add(report, "expiring", "Goods that expire soon, or have", ReportExpiring, options);
  AddDuration(expiring, "--within", options.within, "Default 30d");
  for (CLI::App* command : {&stock, &expiring})
    AddText(*command, "--prefix", options.prefix, "Only SKUs that start so");
  for (CLI::App* command : {&stock, &sales, &expiring}) {
    AddText(*command, "--warehouse", options.warehouse, "Only this warehouse");
    command->add_flag("--csv", options.csv, "For a spreadsheet");
  }
}

}  // namespace inventoryd::cli
