// The commands that list stock, reservations, transfers and flows.
#include <absl/strings/ascii.h>

#include <format>

#include "cli/output/table.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

// Prints a list a page at a time: as a table, or with --json as a line for each item.
template <typename Item>
class Listing {
 public:
  Listing(const Session& session, std::vector<Table::Column> columns,
          void (*add_rows)(Table&, const Item&))
      : json_(session.json()), table_(std::move(columns)), add_rows_(add_rows) {}

  template <typename Items>
  void PrintPage(const Items& items) {
    std::string text;
    for (const Item& item : items) {
      if (json_) {
        text += JsonLine(item);
      } else {
        add_rows_(table_, item);
      }
    }
    Print(text + table_.Take());
  }

  void WarnIfEmpty(std::string_view message) const {
    if (!json_ && table_.empty()) Warn(message);
  }

 private:
  bool json_;
  Table table_;
  void (*add_rows_)(Table&, const Item&);
};

// The total also has the sales of lots that are no longer listed.
bool IsKnown(const api::Stock& stock) {
  return !stock.levels().empty() || !stock.components().empty() || stock.total().sold() != 0;
}

void AddStockRows(Table& table, const api::Stock& stock) {
  const auto add = [&](const std::string& warehouse, const std::string& lot,
                       const std::string& expiry, const api::Quantities& has) {
    std::vector<std::string> cells = {stock.sku(), warehouse, lot, expiry};
    for (const int64_t figure :
         {has.available(), has.frozen(), has.sold(), has.sellable(), has.incoming(),
          has.unshipped(), has.shortfall(), has.set_aside(), has.waiting()}) {
      cells.push_back(std::to_string(figure));
    }
    table.Add(std::move(cells));
  };
  for (const api::Level& level : stock.levels()) {
    add(level.warehouse(), level.lot() + (level.blocked() ? " (blocked)" : ""), level.lot_expiry(),
        level.quantities());
  }
  // Even beside one level: safety stock or a store can make what a Freeze could take less.
  if (IsKnown(stock)) add("(total)", "", "", stock.total());
}

void AddReservationRow(Table& table, const api::Reservation& reservation) {
  const bool open = reservation.state() == api::Reservation::STATE_FROZEN;
  table.Add({reservation.reservation_id(),
             EnumWord(api::Reservation::State_Name(reservation.state())), reservation.order_id(),
             reservation.buyer_id(), open ? FormatTime(ToTime(reservation.expire_time())) : ""});
}

void AddTransferRow(Table& table, const api::Transfer& transfer) {
  table.Add({transfer.transfer_id(), EnumWord(api::Transfer::State_Name(transfer.state())),
             transfer.from_warehouse(), transfer.to_warehouse(),
             std::to_string(transfer.lines_size()), FormatTime(ToTime(transfer.create_time())),
             transfer.has_due_time() ? FormatTime(ToTime(transfer.due_time())) : ""});
}

std::string DescribeDelta(const api::Quantities& delta) {
  std::string text;
  for (const auto& [name, change] :
       {std::pair("available", delta.available()), std::pair("frozen", delta.frozen()),
        std::pair("sold", delta.sold()), std::pair("incoming", delta.incoming()),
        std::pair("unshipped", delta.unshipped()), std::pair("shortfall", delta.shortfall()),
        std::pair("set aside", delta.set_aside()), std::pair("waiting", delta.waiting())}) {
    if (change != 0) text += std::format("{}{} {:+}", text.empty() ? "" : ", ", name, change);
  }
  return text;
}

void AddFlowRow(Table& table, const api::Flow& flow) {
  const api::Quantities& after = flow.after();
  const std::string change = DescribeDelta(flow.delta());
  table.Add({FormatTime(ToTime(flow.time()), 3), flow.kind(), flow.sku(), flow.warehouse(),
             flow.lot(), change,
             change.empty()
                 ? ""
                 : std::format("{}/{}/{}", after.available(), after.frozen(), after.sold()),
             flow.reference(), flow.actor(), flow.note()});
}

ExitCode ShowNamedStock(const Session& session, const StockOptions& options,
                        Listing<api::Stock>& listing) {
  api::GetStockRequest request;
  request.set_allow_stale(options.allow_stale);
  if (!options.warehouse.empty()) request.add_warehouses(options.warehouse);
  ExitCode result = ExitCode::kOk;
  bool stale = false;
  session.ForEachStock(request, options.skus, [&](const api::GetStockResponse& response) {
    if (response.stale() && !std::exchange(stale, true)) Warn("these figures may be stale");
    for (const api::Stock& stock : response.stocks()) {
      if (stock.unknown()) {
        Warn(std::format("SKU {} has no figures until MySQL is back", Quoted(stock.sku())));
        result = ExitCode::kUnavailable;
      } else if (!IsKnown(stock)) {
        Warn(std::format("SKU {} was never received{}, or has neither stock nor sales left",
                         Quoted(stock.sku()),
                         options.warehouse.empty() ? "" : " in " + Quoted(options.warehouse)));
        result = std::max(result, ExitCode::kRefused);
      }
    }
    listing.PrintPage(response.stocks());
  });
  return result;
}

// With --since, the first flows from then on; otherwise the latest. Both print oldest first.
void ListFlows(const Session& session, const FlowOptions& options, Listing<api::Flow>& listing) {
  api::ListFlowsRequest request;
  request.set_sku(options.sku);
  request.set_reference(options.reference);
  request.set_warehouse(options.warehouse);
  if (options.since) *request.mutable_start_time() = ToTimestamp(*options.since);
  if (options.until) *request.mutable_end_time() = ToTimestamp(*options.until);
  const bool limited = options.limit > 0;
  request.set_newest_first(limited && !options.since);
  // One more than is shown tells whether any are left out.
  if (limited) request.set_page_size(std::min(options.limit, kPageSize - 1) + 1);

  session.CatchUp();
  std::vector<api::Flow> flows;
  session.ForEachPage(&Client::Warehouse::ListFlows, request, [&](const auto& page) {
    if (!limited) {
      listing.PrintPage(page.flows());
      return true;
    }
    flows.insert(flows.end(), page.flows().begin(), page.flows().end());
    return std::ssize(flows) <= options.limit;
  });
  const bool cut = std::ssize(flows) > options.limit;
  if (cut) flows.resize(options.limit);
  if (request.newest_first()) std::ranges::reverse(flows);
  listing.PrintPage(flows);
  listing.WarnIfEmpty("no flows match");
  if (cut) {
    Warn(std::format("showing the {} {}; --limit 0 shows all",
                     request.newest_first() ? "latest" : "first", Counted(options.limit, "flow")));
  }
}

void FollowFlows(const Session& session, const FlowOptions& options, Listing<api::Flow>& listing) {
  api::WatchFlowsRequest request;
  request.set_from_now(options.cursor.empty());
  if (options.cursor != "start") request.set_cursor(options.cursor);
  const auto matches = [](const std::string& filter, const std::string& value) {
    return filter.empty() || filter == value;
  };
  session.Connect();
  bool begun = false;
  session.Check(session.client().WatchFlows(request, [&](const api::WatchFlowsResponse& response) {
    if (!std::exchange(begun, true)) Warn("following the flows; Ctrl-C stops");
    api::WatchFlowsResponse shown;
    shown.set_cursor(response.cursor());
    for (const api::Flow& flow : response.flows()) {
      if (matches(options.sku, flow.sku()) && matches(options.reference, flow.reference()) &&
          matches(options.warehouse, flow.warehouse())) {
        *shown.add_flows() = flow;
      }
    }
    if (shown.flows().empty()) return true;
    // A script needs the cursor, to resume.
    session.json() ? Print(JsonLine(shown)) : listing.PrintPage(shown.flows());
    return true;
  }));
}

}  // namespace

ExitCode ShowStock(const SessionOptions& connection, const StockOptions& options) {
  const Session session(connection);
  Listing<api::Stock> listing(session,
                              {{"SKU"},
                               {"WAREHOUSE"},
                               {"LOT"},
                               {"EXPIRY"},
                               Table::Number("AVAILABLE"),
                               Table::Number("FROZEN"),
                               Table::Number("SOLD"),
                               Table::Number("SELLABLE"),
                               Table::Number("INCOMING"),
                               Table::Number("UNSHIPPED"),
                               Table::Number("SHORTFALL"),
                               Table::Number("SET ASIDE"),
                               Table::Number("WAITING")},
                              AddStockRows);
  if (!options.skus.empty()) return ShowNamedStock(session, options, listing);

  api::ListStockRequest request;
  request.set_warehouse(options.warehouse);
  request.set_sku_prefix(options.prefix);
  session.CatchUp();
  session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
    listing.PrintPage(page.stocks());
    return true;
  });
  listing.WarnIfEmpty("no stock matches");
  return ExitCode::kOk;
}

ExitCode ListReservations(const SessionOptions& connection, const ReservationListOptions& options) {
  api::ListReservationsRequest request;
  auto state = api::Reservation::STATE_UNSPECIFIED;
  if (api::Reservation::State_Parse("STATE_" + absl::AsciiStrToUpper(options.state), &state)) {
    request.set_state(state);
  }
  request.set_order_id(options.order);
  request.set_sku(options.sku);
  request.set_lot(options.lot);
  request.set_waiting(options.waiting);
  request.set_left_short(options.left_short);
  const Session session(connection);
  Listing<api::Reservation> listing(
      session, {{"RESERVATION"}, {"STATE"}, {"ORDER"}, {"BUYER"}, {"UNTIL"}}, AddReservationRow);
  session.CatchUp();
  std::optional<Time> archived_until;
  session.ForEachPage(&Client::Warehouse::ListReservations, request, [&](const auto& page) {
    listing.PrintPage(page.reservations());
    if (page.has_archived_until()) archived_until = ToTime(page.archived_until());
    return true;
  });
  listing.WarnIfEmpty("no reservations match");
  if (archived_until) {
    Warn(
        std::format("flows are archived up to {}, so reservations made until then are left out; "
                    "--order and --lot still find them",
                    FormatTime(*archived_until, 6)));
  }
  return ExitCode::kOk;
}

ExitCode ListTransfers(const SessionOptions& connection, const TransferListOptions& options) {
  api::ListTransfersRequest request;
  auto state = api::Transfer::STATE_UNSPECIFIED;
  if (api::Transfer::State_Parse("STATE_" + absl::AsciiStrToUpper(options.state), &state)) {
    request.set_state(state);
  }
  request.set_warehouse(options.warehouse);
  request.set_overdue(options.overdue);
  const Session session(connection);
  Listing<api::Transfer> listing(
      session,
      {{"TRANSFER"}, {"STATE"}, {"FROM"}, {"TO"}, Table::Number("LINES"), {"CREATED"}, {"DUE"}},
      AddTransferRow);
  session.CatchUp();
  session.ForEachPage(&Client::Warehouse::ListTransfers, request, [&](const auto& page) {
    listing.PrintPage(page.transfers());
    return true;
  });
  listing.WarnIfEmpty("no transfers match");
  return ExitCode::kOk;
}

ExitCode ShowFlows(const SessionOptions& connection, const FlowOptions& options) {
  const Session session(connection);
  Listing<api::Flow> listing(session,
                             {{"TIME"},
                              {"KIND"},
                              {"SKU"},
                              {"WAREHOUSE"},
                              {"LOT"},
                              {"CHANGE"},
                              Table::Number("AFTER"),
                              {"REFERENCE"},
                              {"ACTOR"},
                              {"NOTE"}},
                             AddFlowRow);
  options.follow ? FollowFlows(session, options, listing) : ListFlows(session, options, listing);
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
