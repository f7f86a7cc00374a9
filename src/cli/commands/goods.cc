// The commands that change what stands on a shelf.
#include "cli/commands/writes.h"
#include "cli/import/count_pass.h"
#include "cli/output/table.h"

namespace inventoryd::cli {
namespace {

// Adds a line of the request's own kind for each one given, and lets `fill` complete it.
template <typename Request, typename Fill>
Request GoodsRequest(const GoodsOptions& options, Fill fill) {
  Request request;
  request.set_request_id(RequestId(options.request_id));
  if constexpr (requires { request.note(); }) request.set_note(options.note);
  if constexpr (requires { request.allow_similar(); })
    request.set_allow_similar(options.allow_similar);
  for (const api::Line& given : ParseLines(options.goods)) {
    auto& line = *request.add_lines();
    line.set_sku(given.sku());
    line.set_warehouse(given.warehouse());
    line.set_lot(given.lot());
    if constexpr (requires { line.lot_expiry(); }) line.set_lot_expiry(given.lot_expiry());
    fill(line, given.quantity());
  }
  return request;
}

}  // namespace

ExitCode Receive(const SessionOptions& connection, const GoodsOptions& options) {
  const auto request = GoodsRequest<api::ReceiveRequest>(
      options, [](api::ReceiveLine& line, int64_t quantity) { line.set_quantity(quantity); });
  return WriteAndSay(connection, &Client::Warehouse::Receive, request,
                     "Received " + Counted(request.lines_size(), "line"));
}

ExitCode Adjust(const SessionOptions& connection, const GoodsOptions& options) {
  const auto request =
      GoodsRequest<api::AdjustRequest>(options, [&](api::AdjustLine& line, int64_t delta) {
        line.set_delta(delta);
        line.set_set_aside(options.set_aside);
      });
  return WriteAndSay(connection, &Client::Warehouse::Adjust, request,
                     "Adjusted " + Counted(request.lines_size(), "line"));
}

ExitCode SetAside(const SessionOptions& connection, const GoodsOptions& options) {
  auto request = GoodsRequest<api::SetAsideRequest>(
      options, [](api::Line& line, int64_t quantity) { line.set_quantity(quantity); });
  request.set_put_back(options.put_back);
  return WriteAndSay(
      connection, &Client::Warehouse::SetAside, request,
      (options.put_back ? "Put back " : "Set aside ") + Counted(request.lines_size(), "line"));
}

ExitCode Count(const SessionOptions& connection, const GoodsOptions& options) {
  const Figure figure = options.figure.value_or(Figure::kOnHand);
  auto request = GoodsRequest<api::CountRequest>(
      options, [&](api::CountLine& line, int64_t found) { SetFigure(line, figure, found); });
  request.set_create_missing(options.create);
  request.set_dry_run(options.dry_run);
  // Without a time, the daemon's own "now" holds, whatever this machine's clock says.
  request.set_unconditional(!options.as_of);
  if (options.as_of) *request.mutable_as_of() = ToTimestamp(*options.as_of);
  const Session session(connection);
  const auto response = Write(session, &Client::Warehouse::Count, request,
                              options.as_of ? " --as-of " + FormatTime(*options.as_of, 6) : "");
  Table table({{"SKU"},
               {"WAREHOUSE"},
               {"LOT"},
               Table::Number("BEFORE"),
               Table::Number("AFTER"),
               {"REMARK"}});
  for (const auto& [line, result] : std::views::zip(request.lines(), response.results())) {
    table.Add({line.sku(), line.warehouse(), line.lot(), std::to_string(result.before()),
               std::to_string(result.after()), result.superseded() ? "a later count stands" : ""});
  }
  const std::string done =
      options.dry_run ? "Nothing was written" : "Counted as " + Printable(request.request_id());
  session.Show(response, std::format("{}{}\n{}", done, RepeatRemark(response), table.Take()));
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
