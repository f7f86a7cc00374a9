#include "cli/command_line/command_line.h"

namespace inventoryd::cli {
namespace {

void AddAtLeast(CLI::App& command, OrderOptions& options) {
  AddNumber(command, "--at-least", options.goods.at_least,
            "Each line takes as many as there are, down to this");
}

void AddFreeze(CommandLine& line, OrderOptions& options) {
  auto& freeze = line.Add("freeze", "Hold stock for an order", Freeze, options);
  AddText(freeze, "id", options.id, "A new id for the reservation")->required();
  AddPlacedLines(freeze, options.goods, "All are held, or none")->required();
  AddDuration(freeze, "--ttl", options.ttl, "How long to hold (default 30m)");
  AddText(freeze, "--buyer", options.buyer, "For SKUs with a limit per buyer");
  AddText(freeze, "--order", options.order, "A label to search by");
  AddText(freeze, "--from", options.warehouses, "A warehouse to choose from; repeat it, best first")
      ->allow_extra_args(false);
  AddAtLeast(freeze, options);
  freeze.add_flag("--no-split", options.no_split, "Take all from one warehouse");
  freeze.add_flag("--confirm", options.confirm, "Sell at once");
  freeze.add_flag("--allow-incoming", options.allow_incoming, "Pre-order what is on its way");
}

void AddOrderSteps(CommandLine& line, OrderOptions& options) {
  const auto add = [&](const char* name, const char* help, auto run,
                       const char* lines) -> CLI::App& {
    auto& command = line.Add(name, help, run, options);
    AddText(command, "id", options.id, "The reservation")->required();
    AddPlacedLines(command, options.goods, lines);
    AddRequestId(command, options.request_id);
    return command;
  };
  add("confirm", "Sell what is held", Confirm, "Default: all that is held")
      .add_flag("--retake", options.retake, "If the hold has expired, take the stock again");
  add("release", "Give back what is held", Release, "Default: all that is held");

  auto& amend = add("amend", "Change an open hold", Amend, "All that should now be held");
  AddDuration(amend, "--ttl", options.ttl, "How long to hold, from now");
  AddAtLeast(amend, options);
  AddNumber(amend, "--expected-version", options.version, "Default: the reservation's present one");

  add("ship", "Sold goods left the shelf", Ship, "Default: all that is unshipped");
  auto& cancel = add("cancel", "Sold goods will not leave after all", Cancel,
                     "Default: all that is unshipped");
  auto& reallocate = add("reallocate", "Serve an order from other levels", Reallocate,
                         "What leaves its level. Default: all that is held or unshipped");
  AddText(reallocate, "--to", options.to, "The new warehouse (default: the daemon chooses)");
  AddText(reallocate, "--to-lot", options.to_lot, "The new lot (default: the first to expire)");
  for (CLI::App* command : {&cancel, &reallocate})
    command->add_flag("--missing", options.missing, "They were not on the shelf: write them off");

  auto& back = add("return", "Goods came back from the buyer", Return, "The goods");
  back.get_option("lines")->required();
  AddChoice<std::string>(back, "--disposition", options.disposition,
                         {{"restock", "DISPOSITION_RESTOCK"},
                          {"set-aside", "DISPOSITION_SET_ASIDE"},
                          {"write-off", "DISPOSITION_WRITE_OFF"}},
                         "What becomes of them");
  back.get_option("--disposition")->required();
  AddText(back, "--to", options.to, "The warehouse (default: where they were sold from)");
  for (CLI::App* command : {&cancel, &back}) AddNote(*command, options.note);
}

void AddReservationList(CommandLine& line) {
  auto& filter = line.New<ReservationListOptions>();
  auto& list = line.Add("reservations", "List reservations", ListReservations, filter);
  AddText(list, "--order", filter.order, "Only those of this order");
  auto* sku = AddText(list, "--sku", filter.sku, "Only those that took this SKU");
  AddText(list, "--lot", filter.lot, "Only those that hold or bought this lot")->needs(sku);
  list.add_option("--state", filter.state, "Only those in this state")
      ->check(CLI::IsMember({"frozen", "confirmed", "released", "expired"}));
  list.add_flag("--waiting", filter.waiting, "Only pre-orders that wait for it")->needs(sku);
  list.add_flag("--left-short", filter.left_short, "Only those for which none is on its way")
      ->needs(sku);
}

}  // namespace

void AddOrderCommands(CommandLine& line) {
  auto& options = line.New<OrderOptions>();
  AddFreeze(line, options);
  AddOrderSteps(line, options);
  auto& path = line.New<std::string>();
  line.Add("batch", "Send up to 1,000 operations at once", Batch, path)
      .add_option("file", path, "One JSON Operation a line, or - for standard input")
      ->required();
  auto& show = line.Add("reservation", "Show a reservation", ShowReservation, options);
  AddText(show, "id", options.id, "The reservation")->required();
  AddReservationList(line);
}

}  // namespace inventoryd::cli
