// The commands for transfers and purchase orders.
#include "cli/commands/writes.h"
#include "cli/output/table.h"

namespace inventoryd::cli {
namespace {

template <typename Response>
ExitCode PrintTransfer(const Session& session, const Response& response) {
  using std::to_string;
  const api::Transfer& transfer = response.transfer();
  Table table({{"SKU"},
               {"LOT"},
               Table::Number("QUANTITY"),
               Table::Number("RECEIVED"),
               Table::Number("LOST"),
               Table::Number("RETURNED"),
               Table::Number("UNSENT"),
               Table::Number("EXCESS")});
  for (const api::TransferLine& line : transfer.lines()) {
    table.Add({line.sku(), line.lot(), to_string(line.quantity()), to_string(line.received()),
               to_string(line.lost()), to_string(line.returned()), to_string(line.unsent()),
               to_string(line.excess())});
  }
  session.Show(
      response,
      std::format(
          "Transfer {} from {} to {} is {}{}{}\n{}", Printable(transfer.transfer_id()),
          transfer.from_warehouse().empty() ? "a supplier" : Printable(transfer.from_warehouse()),
          Printable(transfer.to_warehouse()), EnumWord(api::Transfer::State_Name(transfer.state())),
          transfer.has_due_time() ? ", due " + FormatTime(ToTime(transfer.due_time())) : "",
          RepeatRemark(response), table.Take()));
  return ExitCode::kOk;
}

}  // namespace

ExitCode CreateTransfer(const SessionOptions& connection, const TransferOptions& options) {
  api::CreateTransferRequest request;
  request.set_transfer_id(options.id);
  request.set_from_warehouse(options.from);
  request.set_to_warehouse(options.to);
  *request.mutable_lines() = ParseLines(options.goods);
  request.set_allow_similar(options.allow_similar);
  if (options.due) *request.mutable_due_time() = ToTimestamp(*options.due);
  const Session session(connection);
  return PrintTransfer(session, Write(session, &Client::Warehouse::CreateTransfer, request));
}

ExitCode AdvanceTransfer(const SessionOptions& connection, const TransferOptions& options,
                         const std::string& step) {
  api::AdvanceTransferRequest request;
  request.set_transfer_id(options.id);
  request.set_request_id(RequestId(options.request_id));
  request.set_allow_excess(options.allow_excess);
  request.set_allow_similar(options.allow_similar);
  auto value = api::AdvanceTransferRequest::STEP_UNSPECIFIED;
  if (api::AdvanceTransferRequest::Step_Parse(step, &value)) request.set_step(value);
  *request.mutable_lines() = ParseLines(options.goods);
  const Session session(connection);
  return PrintTransfer(session, Write(session, &Client::Warehouse::AdvanceTransfer, request));
}

ExitCode ShowTransfer(const SessionOptions& connection, const TransferOptions& options) {
  api::GetTransferRequest request;
  request.set_transfer_id(options.id);
  const Session session(connection);
  return PrintTransfer(session, session.Call(&Client::Warehouse::GetTransfer, request));
}

}  // namespace inventoryd::cli
