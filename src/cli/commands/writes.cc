// The commands for reservations, deliveries and transfers.
#include <google/protobuf/util/time_util.h>

#include <charconv>
#include <format>
#include <random>

#include "cli/output/table.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

using std::to_string;

// A SKU may itself hold "=" or "@", so the line is cut at the last "=" that a number follows.
api::Line ParseLine(const std::string& text, const LineOptions& defaults) {
  for (size_t at = text.rfind('='); at != std::string::npos && at > 0;
       at = text.rfind('=', at - 1)) {
    const char* end = text.data() + text.size();
    int64_t quantity = 0;
    const auto [rest, error] = std::from_chars(text.data() + at + 1, end, quantity);
    if (error != std::errc() || (rest != end && (*rest != '@' || rest + 1 == end))) continue;
    api::Line line;
    line.set_sku(text.substr(0, at));
    line.set_quantity(quantity);
    line.set_warehouse(rest == end ? defaults.warehouse : std::string(rest + 1, end));
    line.set_lot(defaults.lot);
    return line;
  }
  throw BadInput(std::format(
      "{} is not a line; write SKU=QUANTITY or SKU=QUANTITY@WAREHOUSE, with a whole number",
      Quoted(text)));
}

google::protobuf::RepeatedPtrField<api::Line> ParseLines(const LineOptions& goods) {
  // Without lines, a request covers everything: far more than these flags ask for.
  if (goods.lines.empty() && !(goods.warehouse.empty() && goods.lot.empty())) {
    throw BadInput("--warehouse and --lot apply to lines; give at least one SKU=QUANTITY");
  }
  google::protobuf::RepeatedPtrField<api::Line> lines;
  for (const std::string& text : goods.lines) lines.Add(ParseLine(text, goods));
  return lines;
}

std::string RequestId(const WriteOptions& options) {
  if (!options.request_id.empty()) return options.request_id;
  std::random_device random;
  return std::format("ctl-{:08x}{:08x}{:08x}", random(), random(), random());
}

template <typename Method, typename Request>
auto Write(const Session& session, Method method, const Request& request) {
  session.Connect();  // if this fails, nothing was sent
  try {
    return session.Call(method, request);
  } catch (const Failure& failure) {
    if (failure.code() != ExitCode::kUnavailable) throw;
    std::string flag;
    if constexpr (requires { request.request_id(); }) {
      if (!request.request_id().empty()) {
        flag = " with --request-id " + Printable(request.request_id());
      }
    }
    throw failure.WithMessage(
        std::format("{}\nThe write may have taken effect. It is safe to run the command again{}.",
                    failure.what(), flag));
  }
}

template <typename Response>
std::string_view RepeatRemark(const Response& response) {
  if constexpr (requires { response.replayed(); }) {
    if (response.replayed()) return " (already done; this repeat changed nothing)";
  }
  return "";
}

template <typename Response>
ExitCode PrintReservation(const Session& session, const Response& response) {
  const api::Reservation& reservation = response.reservation();
  std::string text = std::format("Reservation {} is {}", Printable(reservation.reservation_id()),
                                 EnumWord(api::Reservation::State_Name(reservation.state())));
  if (reservation.state() == api::Reservation::STATE_FROZEN) {
    text += " until " + FormatTime(ToTime(reservation.expire_time()));
  }
  if (!reservation.order_id().empty()) text += ", order " + Printable(reservation.order_id());
  if (!reservation.buyer_id().empty()) text += ", buyer " + Printable(reservation.buyer_id());
  Table table({{"SKU"},
               {"WAREHOUSE"},
               {"LOT"},
               Table::Number("FROZEN"),
               Table::Number("SOLD"),
               Table::Number("RELEASED"),
               Table::Number("EXPIRED"),
               Table::Number("SHIPPED"),
               Table::Number("RETURNED")});
  for (const api::Allocation& part : reservation.allocations()) {
    table.Add({part.sku(), part.warehouse(), part.lot(), to_string(part.frozen()),
               to_string(part.sold()), to_string(part.released()), to_string(part.expired()),
               to_string(part.shipped()), to_string(part.returned())});
  }
  session.Show(response, std::format("{}{}\n{}", text, RepeatRemark(response), table.Take()));
  return ExitCode::kOk;
}

template <typename Response>
ExitCode PrintTransfer(const Session& session, const Response& response) {
  const api::Transfer& transfer = response.transfer();
  Table table({{"SKU"},
               {"LOT"},
               Table::Number("QUANTITY"),
               Table::Number("RECEIVED"),
               Table::Number("LOST"),
               Table::Number("RETURNED")});
  for (const api::TransferLine& line : transfer.lines()) {
    table.Add({line.sku(), line.lot(), to_string(line.quantity()), to_string(line.received()),
               to_string(line.lost()), to_string(line.returned())});
  }
  session.Show(
      response,
      std::format("Transfer {} from {} to {} is {}{}{}\n{}", Printable(transfer.transfer_id()),
                  Printable(transfer.from_warehouse()), Printable(transfer.to_warehouse()),
                  EnumWord(api::Transfer::State_Name(transfer.state())),
                  transfer.has_due_time() ? ", due " + FormatTime(ToTime(transfer.due_time())) : "",
                  RepeatRemark(response), table.Take()));
  return ExitCode::kOk;
}

// A Confirm or a Release. For the whole reservation, the reservation's own id makes it repeatable.
template <typename Request>
Request SettlingRequest(const WriteOptions& options) {
  Request request;
  request.set_reservation_id(options.id);
  *request.mutable_lines() = ParseLines(options.goods);
  request.set_request_id(request.lines().empty() ? options.request_id : RequestId(options));
  return request;
}

}  // namespace

ExitCode ShowReservation(const SessionOptions& connection, const WriteOptions& options) {
  api::GetReservationRequest request;
  request.set_reservation_id(options.id);
  const Session session(connection);
  return PrintReservation(session, session.Call(&Client::Orders::GetReservation, request));
}

ExitCode Freeze(const SessionOptions& connection, const WriteOptions& options) {
  api::FreezeRequest request;
  request.set_reservation_id(options.id);
  *request.mutable_lines() = ParseLines(options.goods);
  if (options.ttl) {
    *request.mutable_ttl() =
        google::protobuf::util::TimeUtil::MicrosecondsToDuration(options.ttl->count());
  }
  request.set_buyer_id(options.buyer);
  request.set_order_id(options.order);
  request.set_no_split(options.no_split);
  request.set_confirm(options.confirm);
  const Session session(connection);
  return PrintReservation(session, Write(session, &Client::Orders::Freeze, request));
}

ExitCode Confirm(const SessionOptions& connection, const WriteOptions& options) {
  auto request = SettlingRequest<api::ConfirmRequest>(options);
  request.set_retake(options.retake);
  const Session session(connection);
  return PrintReservation(session, Write(session, &Client::Orders::Confirm, request));
}

ExitCode Release(const SessionOptions& connection, const WriteOptions& options) {
  const auto request = SettlingRequest<api::ReleaseRequest>(options);
  const Session session(connection);
  return PrintReservation(session, Write(session, &Client::Orders::Release, request));
}

ExitCode Receive(const SessionOptions& connection, const WriteOptions& options) {
  api::ReceiveRequest request;
  request.set_allow_similar(options.allow_similar);
  request.set_request_id(RequestId(options));
  for (const api::Line& line : ParseLines(options.goods)) {
    api::ReceiveLine& received = *request.add_lines();
    received.set_sku(line.sku());
    received.set_quantity(line.quantity());
    received.set_warehouse(line.warehouse());
    received.set_lot(line.lot());
    received.set_lot_expiry(options.lot_expiry);
  }
  const Session session(connection);
  const auto response = Write(session, &Client::Warehouse::Receive, request);
  session.Show(response, std::format("Received {} as {}{}\n", Counted(request.lines_size(), "line"),
                                     Printable(request.request_id()), RepeatRemark(response)));
  return ExitCode::kOk;
}

ExitCode CreateTransfer(const SessionOptions& connection, const WriteOptions& options) {
  api::CreateTransferRequest request;
  request.set_transfer_id(options.id);
  request.set_from_warehouse(options.from);
  request.set_to_warehouse(options.to);
  *request.mutable_lines() = ParseLines(options.goods);
  if (options.due) *request.mutable_due_time() = ToTimestamp(*options.due);
  const Session session(connection);
  return PrintTransfer(session, Write(session, &Client::Warehouse::CreateTransfer, request));
}

ExitCode AdvanceTransfer(const SessionOptions& connection, const WriteOptions& options,
                         const std::string& step) {
  api::AdvanceTransferRequest request;
  request.set_transfer_id(options.id);
  request.set_request_id(RequestId(options));
  auto value = api::AdvanceTransferRequest::STEP_UNSPECIFIED;
  if (api::AdvanceTransferRequest::Step_Parse(step, &value)) request.set_step(value);
  *request.mutable_lines() = ParseLines(options.goods);
  const Session session(connection);
  return PrintTransfer(session, Write(session, &Client::Warehouse::AdvanceTransfer, request));
}

ExitCode ShowTransfer(const SessionOptions& connection, const WriteOptions& options) {
  api::GetTransferRequest request;
  request.set_transfer_id(options.id);
  const Session session(connection);
  return PrintTransfer(session, session.Call(&Client::Warehouse::GetTransfer, request));
}

}  // namespace inventoryd::cli
