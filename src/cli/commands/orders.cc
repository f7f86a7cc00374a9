// The commands for one reservation.
#include "cli/commands/writes.h"
#include "cli/output/table.h"

namespace inventoryd::cli {
namespace {

template <typename Response>
ExitCode PrintReservation(const Session& session, const Response& response) {
  using std::to_string;
  const api::Reservation& reservation = response.reservation();
  std::string text = std::format("Reservation {} is {}", Printable(reservation.reservation_id()),
                                 EnumWord(api::Reservation::State_Name(reservation.state())));
  if (reservation.state() == api::Reservation::STATE_FROZEN) {
    text += " until " + FormatTime(ToTime(reservation.expire_time()));
  }
  if (!reservation.order_id().empty()) text += ", order " + Printable(reservation.order_id());
  if (!reservation.buyer_id().empty()) text += ", buyer " + Printable(reservation.buyer_id());
  text += std::format(", version {}", reservation.version());
  Table table({{"SKU"},
               {"WAREHOUSE"},
               {"LOT"},
               Table::Number("FROZEN"),
               Table::Number("SOLD"),
               Table::Number("RELEASED"),
               Table::Number("EXPIRED"),
               Table::Number("SHIPPED"),
               Table::Number("RETURNED"),
               Table::Number("CANCELLED"),
               Table::Number("WAITING"),
               {"KIT"}});
  for (const api::Allocation& part : reservation.allocations()) {
    table.Add({part.sku(), part.warehouse(), part.lot(), to_string(part.frozen()),
               to_string(part.sold()), to_string(part.released()), to_string(part.expired()),
               to_string(part.shipped()), to_string(part.returned()), to_string(part.cancelled()),
               to_string(part.waiting()), part.kit()});
  }
  session.Show(response, std::format("{}{}\n{}", text, RepeatRemark(response), table.Take()));
  return ExitCode::kOk;
}

template <typename Request>
Request StepRequest(const OrderOptions& options) {
  Request request;
  request.set_reservation_id(options.id);
  *request.mutable_lines() = ParseLines(options.goods);
  request.set_request_id(RequestId(options.request_id));
  return request;
}

// For the whole reservation, the reservation's own id makes a Confirm or a Release repeatable.
template <typename Request>
Request SettlingRequest(const OrderOptions& options) {
  auto request = StepRequest<Request>(options);
  if (request.lines().empty()) request.set_request_id(options.request_id);
  return request;
}

template <typename Method, typename Request>
ExitCode ChangeReservation(const SessionOptions& connection, Method method,
                           const Request& request) {
  const Session session(connection);
  return PrintReservation(session, Write(session, method, request));
}

api::GetReservationResponse ReadReservation(const Session& session, const std::string& id) {
  api::GetReservationRequest request;
  request.set_reservation_id(id);
  return session.Call(&Client::Orders::GetReservation, request);
}

}  // namespace

ExitCode ShowReservation(const SessionOptions& connection, const OrderOptions& options) {
  const Session session(connection);
  return PrintReservation(session, ReadReservation(session, options.id));
}

ExitCode Freeze(const SessionOptions& connection, const OrderOptions& options) {
  api::FreezeRequest request;
  request.set_reservation_id(options.id);
  *request.mutable_lines() = ParseLines(options.goods);
  if (options.ttl) *request.mutable_ttl() = ToMessage(*options.ttl);
  request.set_buyer_id(options.buyer);
  request.set_order_id(options.order);
  request.mutable_warehouses()->Assign(options.warehouses.begin(), options.warehouses.end());
  request.set_no_split(options.no_split);
  request.set_confirm(options.confirm);
  request.set_allow_incoming(options.allow_incoming);
  return ChangeReservation(connection, &Client::Orders::Freeze, request);
}

ExitCode Confirm(const SessionOptions& connection, const OrderOptions& options) {
  auto request = SettlingRequest<api::ConfirmRequest>(options);
  request.set_retake(options.retake);
  return ChangeReservation(connection, &Client::Orders::Confirm, request);
}

ExitCode Release(const SessionOptions& connection, const OrderOptions& options) {
  return ChangeReservation(connection, &Client::Orders::Release,
                           SettlingRequest<api::ReleaseRequest>(options));
}

ExitCode Amend(const SessionOptions& connection, const OrderOptions& options) {
  auto request = StepRequest<api::AmendRequest>(options);
  if (options.ttl) *request.mutable_ttl() = ToMessage(*options.ttl);
  request.set_expected_version(options.version.value_or(0));
  const Session session(connection);
  std::string made_up;
  if (!options.version && !request.lines().empty()) {
    // The version is part of the request, and the first run changes it.
    if (!options.request_id.empty())
      throw BadInput("with lines, --request-id needs --expected-version; `reservation` shows it");
    request.set_expected_version(ReadReservation(session, options.id).reservation().version());
    made_up = std::format(" --expected-version {}", request.expected_version());
  }
  return PrintReservation(session, Write(session, &Client::Orders::Amend, request, made_up));
}

ExitCode Ship(const SessionOptions& connection, const OrderOptions& options) {
  return ChangeReservation(connection, &Client::Orders::Ship,
                           StepRequest<api::ShipRequest>(options));
}

ExitCode Cancel(const SessionOptions& connection, const OrderOptions& options) {
  auto request = StepRequest<api::CancelRequest>(options);
  request.set_missing(options.missing);
  request.set_note(options.note);
  return ChangeReservation(connection, &Client::Orders::Cancel, request);
}

ExitCode Reallocate(const SessionOptions& connection, const OrderOptions& options) {
  auto request = StepRequest<api::ReallocateRequest>(options);
  request.set_to_warehouse(options.to);
  request.set_to_lot(options.to_lot);
  request.set_missing(options.missing);
  return ChangeReservation(connection, &Client::Orders::Reallocate, request);
}

ExitCode Return(const SessionOptions& connection, const OrderOptions& options) {
  auto request = StepRequest<api::ReturnRequest>(options);
  auto disposition = api::ReturnRequest::DISPOSITION_UNSPECIFIED;
  if (api::ReturnRequest::Disposition_Parse(options.disposition, &disposition))
    request.set_disposition(disposition);
  request.set_to_warehouse(options.to);
  request.set_note(options.note);
  return ChangeReservation(connection, &Client::Orders::Return, request);
}

}  // namespace inventoryd::cli
