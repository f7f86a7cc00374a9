#include "cli/command_line/command_line.h"

namespace inventoryd::cli {
namespace {

void AddStock(CommandLine& line) {
  auto& options = line.New<StockOptions>();
  auto& stock = line.Add("stock", "Show the stock of some SKUs, or of all", ShowStock, options);
  auto* skus = AddText(stock, "skus", options.skus, "Default: all");
  AddText(stock, "--warehouse", options.warehouse, "Only this warehouse");
  AddText(stock, "--prefix", options.prefix, "Only SKUs that start so")->excludes(skus);
  stock.add_flag("--allow-stale", options.allow_stale, "Answer even while MySQL is down")
      ->needs(skus);
}

void AddMovements(CommandLine& line) {
  auto& options = line.New<GoodsOptions>();
  auto& receive = line.Add("receive", "Add goods that arrived", Receive, options);
  AddPlacedLines(receive, options.goods, "The goods")->required();

  auto& adjust = line.Add("adjust", "Add or write off goods", Adjust, options);
  AddPlacedLines(adjust, options.goods, "The change, such as tea=-1")->required();
  adjust.add_flag("--set-aside", options.set_aside, "Change the goods that are set aside");

  auto& aside = line.Add("set-aside", "Keep goods on hand, but not for sale", SetAside, options);
  AddPlacedLines(aside, options.goods, "The goods")->required();
  aside.add_flag("--put-back", options.put_back, "They are fit for sale again");

  auto& count = line.Add("count", "Book what stands on a shelf", Count, options);
  AddPlacedLines(count, options.goods, "What was counted")->required();
  AddFigure(count, options.figure,
            "Default on-hand: all that is there, also if it is held, sold or set aside");
  AddTime(count, "--as-of", options.as_of, "When it was counted, if not just now");
  count.add_flag("--create", options.create, "Accept a new SKU or warehouse");
  count.add_flag("--dry-run", options.dry_run, "Show the changes, but write nothing");

  for (CLI::App* command : {&receive, &count})
    AddText(*command, "--expiry", options.goods.lot_expiry, "Of the lot")->type_name("YYYY-MM-DD");
  for (CLI::App* command : {&adjust, &aside, &count}) AddNote(*command, options.note);
  for (CLI::App* command : {&receive, &adjust, &count})
    AddAllowSimilar(*command, options.allow_similar);
  for (CLI::App* command : {&receive, &adjust, &aside, &count})
    AddRequestId(*command, options.request_id);
}

void AddTransfers(CommandLine& line) {
  auto& options = line.New<TransferOptions>();
  auto& filter = line.New<TransferListOptions>();
  CLI::App& transfer =
      *line.app().add_subcommand("transfer", "Move stock between warehouses, or order it");
  transfer.footer("The usual steps are create, approve, ship, receive and complete.");
  const auto add_new_lots = [&](CLI::App& command) {
    AddText(command, "--expiry", options.goods.lot_expiry, "Of the lot, in a purchase order")
        ->type_name("YYYY-MM-DD");
    AddAllowSimilar(command, options.allow_similar);
  };
  auto& create = line.Add(transfer, "create", "Ask for a transfer", CreateTransfer, options);
  AddText(create, "id", options.id, "A new id for the transfer")->required();
  AddLines(create, options.goods, "The goods")->required();
  AddText(create, "--from", options.from,
          "The source warehouse; without it, this is a purchase order");
  AddText(create, "--to", options.to, "The destination")->required();
  add_new_lots(create);
  AddParsed(
      create, "--due", options.due,
      [](const std::string& text) {
        return ParseDuration(text) ? std::nullopt : ParseTime(text);  // "3d" would be the past
      },
      "a time such as 2040-12-31 or 2040-12-31T09:00:00Z", "When it becomes overdue")
      ->type_name("TIME");

  struct Step {
    const char* command;
    const char* name;
    const char* help;
    bool has_lines = false;
  };
  for (const Step& step :
       {Step{"approve", "STEP_APPROVE", "Hold the goods at the source"},
        Step{"ship", "STEP_SHIP", "The goods have left", true},
        Step{"receive", "STEP_RECEIVE", "Goods have arrived", true},
        Step{"write-off", "STEP_WRITE_OFF", "Goods were lost on the way", true},
        Step{"return", "STEP_RETURN_TO_SOURCE", "The rest is back at the source"},
        Step{"complete", "STEP_COMPLETE", "Close a transfer that was received"},
        Step{"cancel", "STEP_CANCEL",
             "Call off a transfer that has not shipped, or the rest of a purchase order"}}) {
    auto& command = line.Add(transfer, step.command, step.help, [&line, &options, step] {
      return AdvanceTransfer(line.connection(), options, step.name);
    });
    AddText(command, "id", options.id, "The transfer")->required();
    if (step.has_lines)
      AddLines(command, options.goods, "Default: all that is approved, or in transit");
    AddRequestId(command, options.request_id);
    if (command.get_name() != "receive") continue;
    command.add_flag("--allow-excess", options.allow_excess, "More came than was in transit");
    add_new_lots(command);
  }

  auto& show = line.Add(transfer, "show", "Show a transfer", ShowTransfer, options);
  AddText(show, "id", options.id, "The transfer")->required();
  auto& list = line.Add(transfer, "list", "List transfers", ListTransfers, filter);
  list.add_option("--state", filter.state, "Only those in this state")
      ->check(CLI::IsMember(
          {"pending", "allocating", "in_transit", "received", "completed", "failed"}));
  AddText(list, "--warehouse", filter.warehouse, "As source or destination");
  list.add_flag("--overdue", filter.overdue, "Only open ones past their due time");
}

}  // namespace

void AddGoodsCommands(CommandLine& line) {
  AddStock(line);
  AddMovements(line);
  AddTransfers(line);
}

}  // namespace inventoryd::cli
