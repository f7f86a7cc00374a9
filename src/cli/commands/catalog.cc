// The commands for warehouses, lots, policies and kits.
#include <google/protobuf/util/time_util.h>

#include "cli/commands/writes.h"
#include "cli/output/table.h"

namespace inventoryd::cli {
namespace {

// Passes a setting to `set` and names it in the mask, if it was given.
template <typename Request, typename Value, typename Set>
void ChangeSetting(Request& request, const char* field, const std::optional<Value>& value,
                   Set set) {
  if (!value) return;
  set(*value);
  request.mutable_update_mask()->add_paths(field);
}

int32_t Narrowed(const char* flag, int64_t number) {
  if (!std::in_range<int32_t>(number)) throw BadInput(std::format("{} is out of range", flag));
  return static_cast<int32_t>(number);
}

Table WarehouseTable() {
  return Table({{"WAREHOUSE"},
                {"KIND"},
                Table::Number("PRIORITY"),
                Table::Number("BUFFER"),
                {"MAX FEED AGE"},
                {"TIME ZONE"},
                {"CLOSED"},
                {"LAST RESORT"}});
}

void AddWarehouseRow(Table& table, const api::Warehouse& it) {
  const bool ages = ToDuration(it.max_feed_age()).count() > 0;
  table.Add({it.warehouse(), EnumWord(api::Warehouse::Kind_Name(it.kind())),
             std::to_string(it.priority()), std::to_string(it.buffer()),
             ages ? google::protobuf::util::TimeUtil::ToString(it.max_feed_age()) : "",
             it.time_zone().empty() ? "UTC" : it.time_zone(), it.closed() ? "yes" : "no",
             it.last_resort() ? "yes" : "no"});
}

template <typename Request>
Request LotRequest(const LotOptions& options) {
  Request request;
  request.set_request_id(RequestId(options.request_id));
  request.set_sku(options.sku);
  request.set_lot(options.lot);
  return request;
}

ExitCode StopLot(const SessionOptions& connection, const LotOptions& options, bool unblock) {
  auto request = LotRequest<api::BlockLotRequest>(options);
  request.set_unblock(unblock);
  request.set_note(options.note);
  return WriteAndSay(connection, &Client::Warehouse::BlockLot, request,
                     std::format("{} lot {} of {}", unblock ? "Unblocked" : "Blocked",
                                 Printable(options.lot), Printable(options.sku)));
}

template <typename Response>
ExitCode PrintPolicy(const Session& session, const Response& response) {
  const api::SkuPolicy& policy = response.policy();
  Table table({{"SKU"},
               Table::Number("SAFETY STOCK"),
               Table::Number("LOW STOCK"),
               Table::Number("BUYER LIMIT"),
               {"CAMPAIGN"},
               Table::Number("MIN SHELF DAYS")});
  table.Add({policy.sku(), std::to_string(policy.safety_stock()),
             std::to_string(policy.low_stock_threshold()), std::to_string(policy.buyer_limit()),
             policy.campaign(), std::to_string(policy.min_shelf_days())});
  session.Show(response, table.Take());
  return ExitCode::kOk;
}

std::string PartsTable(const api::Kit& kit) {
  Table table({{"KIT"}, {"PART"}, Table::Number("QUANTITY")});
  for (const api::Component& part : kit.components())
    table.Add({kit.sku(), part.sku(), std::to_string(part.quantity())});
  return table.Take();
}

ExitCode ShowKit(const Session& session, const std::string& sku) {
  api::GetStockRequest request;
  request.add_skus(sku);
  request.set_totals_only(true);
  api::Kit kit;
  kit.set_sku(sku);
  *kit.mutable_components() =
      session.Call(&Client::Orders::GetStock, request).stocks(0).components();
  if (kit.components().empty())
    throw Failure(ExitCode::kRefused, "UNKNOWN_SKU", Quoted(sku) + " is no kit");
  session.Show(kit, PartsTable(kit));
  return ExitCode::kOk;
}

}  // namespace

ExitCode ListWarehouses(const SessionOptions& connection, const WarehouseOptions& /*options*/) {
  const Session session(connection);
  session.CatchUp();
  Table table = WarehouseTable();
  session.ForEachPage(
      &Client::Warehouse::ListWarehouses, api::ListWarehousesRequest(), [&](const auto& page) {
        for (const api::Warehouse& warehouse : page.warehouses())
          session.json() ? Print(JsonLine(warehouse)) : AddWarehouseRow(table, warehouse);
        return true;
      });
  Print(table.Take());
  return ExitCode::kOk;
}

ExitCode SetWarehouse(const SessionOptions& connection, const WarehouseOptions& options) {
  api::UpdateWarehouseRequest request;
  request.set_request_id(RequestId(options.request_id));
  request.set_allow_similar(options.allow_similar);
  api::Warehouse& it = *request.mutable_warehouse();
  it.set_warehouse(options.id);
  ChangeSetting(request, "kind", options.kind, [&](const std::string& name) {
    auto kind = api::Warehouse::KIND_UNSPECIFIED;
    if (api::Warehouse::Kind_Parse(name, &kind)) it.set_kind(kind);
  });
  ChangeSetting(request, "priority", options.priority,
                [&](int64_t rank) { it.set_priority(Narrowed("--priority", rank)); });
  ChangeSetting(request, "buffer", options.buffer, [&](int64_t held) { it.set_buffer(held); });
  ChangeSetting(request, "max_feed_age", options.max_feed_age,
                [&](Duration age) { *it.mutable_max_feed_age() = ToMessage(age); });
  ChangeSetting(request, "time_zone", options.time_zone,
                [&](const std::string& zone) { it.set_time_zone(zone); });
  ChangeSetting(request, "closed", options.closed, [&](bool closed) { it.set_closed(closed); });
  ChangeSetting(request, "last_resort", options.last_resort,
                [&](bool last) { it.set_last_resort(last); });
  const Session session(connection);
  const auto response = Write(session, &Client::Warehouse::UpdateWarehouse, request);
  Table table = WarehouseTable();
  AddWarehouseRow(table, response.warehouse());
  session.Show(response, table.Take());
  return ExitCode::kOk;
}

ExitCode DeleteWarehouse(const SessionOptions& connection, const WarehouseOptions& options) {
  api::DeleteWarehouseRequest request;
  request.set_request_id(RequestId(options.request_id));
  request.set_warehouse(options.id);
  return WriteAndSay(connection, &Client::Warehouse::DeleteWarehouse, request,
                     "Deleted warehouse " + Printable(options.id));
}

ExitCode BlockLot(const SessionOptions& connection, const LotOptions& options) {
  return StopLot(connection, options, /*unblock=*/false);
}

ExitCode UnblockLot(const SessionOptions& connection, const LotOptions& options) {
  return StopLot(connection, options, /*unblock=*/true);
}

ExitCode UpdateLot(const SessionOptions& connection, const LotOptions& options) {
  // An unset shell variable must not take a date away.
  if (options.expiry.empty()) throw BadInput("--expiry needs a date, or `none`");
  auto request = LotRequest<api::UpdateLotRequest>(options);
  if (options.expiry != "none") request.set_lot_expiry(options.expiry);
  return WriteAndSay(
      connection, &Client::Warehouse::UpdateLot, request,
      std::format("Dated lot {} of {}", Printable(options.lot), Printable(options.sku)));
}

ExitCode Policy(const SessionOptions& connection, const SkuOptions& options) {
  api::UpdateSkuPolicyRequest request;
  request.set_request_id(RequestId(options.request_id));
  api::SkuPolicy& it = *request.mutable_policy();
  it.set_sku(options.sku);
  ChangeSetting(request, "safety_stock", options.safety_stock,
                [&](int64_t kept) { it.set_safety_stock(kept); });
  ChangeSetting(request, "low_stock_threshold", options.low_stock_threshold,
                [&](int64_t low) { it.set_low_stock_threshold(low); });
  ChangeSetting(request, "buyer_limit", options.buyer_limit,
                [&](int64_t most) { it.set_buyer_limit(most); });
  ChangeSetting(request, "campaign", options.campaign,
                [&](const std::string& name) { it.set_campaign(name); });
  ChangeSetting(request, "min_shelf_days", options.min_shelf_days,
                [&](int64_t days) { it.set_min_shelf_days(Narrowed("--min-shelf-days", days)); });
  const Session session(connection);
  if (request.has_update_mask())
    return PrintPolicy(session, Write(session, &Client::Warehouse::UpdateSkuPolicy, request));
  api::GetSkuPolicyRequest question;
  question.set_sku(options.sku);
  return PrintPolicy(session, session.Call(&Client::Warehouse::GetSkuPolicy, question));
}

ExitCode Kit(const SessionOptions& connection, const SkuOptions& options) {
  const Session session(connection);
  if (options.parts.lines.empty()) return ShowKit(session, options.sku);
  api::UpdateKitRequest request;
  request.set_request_id(RequestId(options.request_id));
  request.set_sku(options.sku);
  for (const api::Line& line : ParseLines(options.parts)) {
    if (!line.warehouse().empty()) throw BadInput("a part has no warehouse; write SKU=QUANTITY");
    api::Component& part = *request.add_components();
    part.set_sku(line.sku());
    part.set_quantity(line.quantity());
  }
  const auto response = Write(session, &Client::Warehouse::UpdateKit, request);
  session.Show(response, PartsTable(response.kit()));
  return ExitCode::kOk;
}

ExitCode DeleteSku(const SessionOptions& connection, const SkuOptions& options) {
  api::DeleteSkuRequest request;
  request.set_request_id(RequestId(options.request_id));
  request.set_sku(options.sku);
  return WriteAndSay(connection, &Client::Warehouse::DeleteSku, request,
                     "Deleted SKU " + Printable(options.sku));
}

}  // namespace inventoryd::cli
