#include "cli/command_line/command_line.h"

namespace inventoryd::cli {
namespace {

// --NAME and its opposite.
void AddSwitch(CLI::App& command, const std::string& names, std::optional<bool>& target,
               const std::string& help) {
  command.add_flag_function(names, [&target](int64_t count) { target = count > 0; }, help);
}

void AddWarehouses(CommandLine& line) {
  auto& options = line.New<WarehouseOptions>();
  CLI::App& warehouse =
      *line.app().add_subcommand("warehouse", "List, set up and delete warehouses");
  line.Add(warehouse, "list", "Show all, with their settings", ListWarehouses, options);
  auto& set =
      line.Add(warehouse, "set", "Create one, or change the given settings", SetWarehouse, options);
  auto& remove = line.Add(warehouse, "delete", "Remove an empty one", DeleteWarehouse, options);
  for (CLI::App* command : {&set, &remove}) {
    AddText(*command, "id", options.id, "The warehouse")->required();
    AddRequestId(*command, options.request_id);
  }
  AddChoice<std::string>(set, "--kind", options.kind,
                         {{"domestic", "KIND_DOMESTIC"},
                          {"overseas", "KIND_OVERSEAS"},
                          {"supplier", "KIND_SUPPLIER"},
                          {"consolidation", "KIND_CONSOLIDATION"},
                          {"store", "KIND_STORE"}},
                         "The last two sell only where they are named");
  AddNumber(set, "--priority", options.priority, "The lowest is asked first");
  AddNumber(set, "--buffer", options.buffer, "Of a supplier or store: held back from each level");
  const auto age = [](const std::string& text) {
    return text == "none" ? Duration(0) : ParseDuration(text);
  };
  AddParsed(set, "--max-feed-age", options.max_feed_age, age, "a duration such as 2d, nor `none`",
            "Of a supplier: older figures are not sold; or `none`")
      ->type_name("DURATION");
  AddText(set, "--time-zone", options.time_zone, "Such as Asia/Tokyo, for the end of a lot's day");
  AddSwitch(set, "--closed,!--open", options.closed, "A closed one sells and receives nothing");
  AddSwitch(set, "--last-resort,!--no-last-resort", options.last_resort,
            "It gives only what the others cannot");
  AddAllowSimilar(set, options.allow_similar);
}

void AddLots(CommandLine& line) {
  auto& options = line.New<LotOptions>();
  CLI::App& lot = *line.app().add_subcommand("lot", "Recall a lot, or correct its date");
  auto& block = line.Add(lot, "block", "Stop it in every warehouse", BlockLot, options);
  auto& unblock = line.Add(lot, "unblock", "Lift the stop", UnblockLot, options);
  auto& update = line.Add(lot, "update", "Correct its date", UpdateLot, options);
  for (CLI::App* command : {&block, &unblock, &update}) {
    AddText(*command, "sku", options.sku, "The SKU")->required();
    AddText(*command, "lot", options.lot, "Its lot")->required();
    AddRequestId(*command, options.request_id);
  }
  for (CLI::App* command : {&block, &unblock}) AddNote(*command, options.note);
  AddText(update, "--expiry", options.expiry, "Or `none`")->type_name("YYYY-MM-DD")->required();
}

void AddSkus(CommandLine& line) {
  auto& options = line.New<SkuOptions>();
  auto& policy =
      line.Add("policy", "Show a SKU's policy, or change the given parts", Policy, options);
  auto& kit = line.Add("kit", "Show a kit, or make a SKU a set of others", Kit, options);
  CLI::App& sku = *line.app().add_subcommand("sku", "Delete a SKU");
  auto& remove = line.Add(sku, "delete", "Remove one that has no stock", DeleteSku, options);
  for (CLI::App* command : {&policy, &kit, &remove}) {
    AddText(*command, "sku", options.sku, "The SKU")->required();
    AddRequestId(*command, options.request_id);
  }
  AddNumber(policy, "--safety-stock", options.safety_stock, "So many are never sold");
  AddNumber(policy, "--low-stock-threshold", options.low_stock_threshold,
            "A notice comes at this figure; 0: none");
  AddNumber(policy, "--buyer-limit", options.buyer_limit,
            "For each buyer in the campaign; 0: none");
  AddText(policy, "--campaign", options.campaign, "Another name starts every buyer afresh");
  AddNumber(policy, "--min-shelf-days", options.min_shelf_days,
            "A lot with fewer days left sells only by name");
  AddText(kit, "parts", options.parts.lines, "All that one kit has")->type_name("SKU=QUANTITY");
}

}  // namespace

void AddCatalogCommands(CommandLine& line) {
  AddWarehouses(line);
  AddLots(line);
  AddSkus(line);
}

}  // namespace inventoryd::cli
