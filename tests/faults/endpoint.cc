#include "faults/endpoint.h"

#include <algorithm>

#include "support/client.h"

namespace inventoryd::test::faults {
namespace {

using Step = api::AdvanceTransferRequest;

constexpr int kPageSize = 1000;

std::unique_ptr<Client> Connect(const std::string& address, Duration deadline) {
  return std::make_unique<Client>(address, ClientOptions{.deadline = deadline});
}

template <typename Message>
void SetLevel(const Level& level, Message& message) {
  message.set_sku(level.sku);
  message.set_warehouse(level.warehouse);
  message.set_lot(level.lot);
}

template <typename Message>
void AddLines(const Request& request, Message& message) {
  if (request.kits > 0) {
    SetLevel({kKitSku, request.lines.at(0).level.warehouse}, *message.add_lines());
    return message.mutable_lines(0)->set_quantity(request.kits);
  }
  for (const Line& line : request.lines) {
    auto& added = *message.add_lines();
    SetLevel(line.level, added);
    added.set_quantity(line.quantity);
  }
}

// A transfer names its warehouses once, not on each line.
template <typename Message>
void AddTransferLines(const Request& request, Message& message) {
  AddLines(request, message);
  for (api::Line& line : *message.mutable_lines()) line.clear_warehouse();
}

api::FreezeRequest ToFreeze(const Request& request) {
  api::FreezeRequest message;
  message.set_reservation_id(request.reference);
  message.mutable_ttl()->set_seconds(request.ttl.count());
  message.set_confirm(request.kind == Kind::kSell);
  AddLines(request, message);
  const auto& [level, quantity, least] = request.lines.at(0);
  message.set_allow_incoming(level.sku == kPreOrderedSku);
  if (least) message.mutable_lines(0)->set_min_quantity(*least);
  return message;
}

template <typename Message>
Message ToStep(const Request& request) {
  Message message;
  message.set_reservation_id(request.reference);
  message.set_request_id(request.request_id);
  AddLines(request, message);
  return message;
}

api::CancelRequest ToCancel(const Request& request) {
  auto message = ToStep<api::CancelRequest>(request);
  message.set_missing(request.missing);
  return message;
}

api::ReallocateRequest ToReallocate(const Request& request) {
  auto message = ToStep<api::ReallocateRequest>(request);
  message.set_to_warehouse(request.to_warehouse);
  message.set_missing(request.missing);
  return message;
}

api::ReturnRequest ToReturn(const Request& request) {
  auto message = ToStep<api::ReturnRequest>(request);
  message.set_disposition(api::ReturnRequest::DISPOSITION_SET_ASIDE);
  return message;
}

api::AdjustRequest ToAdjust(const Request& request) {
  api::AdjustRequest message;
  message.set_request_id(request.reference);
  for (const Line& line : request.lines) {
    api::AdjustLine& added = *message.add_lines();
    SetLevel(line.level, added);
    added.set_delta(line.quantity);
    added.set_set_aside(request.kind == Kind::kAdjustSetAside);
  }
  return message;
}

api::SetAsideRequest ToSetAside(const Request& request) {
  api::SetAsideRequest message;
  message.set_request_id(request.reference);
  message.set_put_back(request.kind == Kind::kPutBack);
  AddLines(request, message);
  return message;
}

api::CountRequest ToCount(const Request& request) {
  api::CountRequest message;
  message.set_request_id(request.reference);
  message.set_unconditional(!request.expected);
  api::CountLine& line = *message.add_lines();
  SetLevel(request.lines.at(0).level, line);
  const int64_t figure = request.lines.at(0).quantity;
  request.on_hand ? line.set_on_hand(figure) : line.set_unsold(figure);
  if (request.expected) line.set_expected(*request.expected);
  return message;
}

Step ToTransferStep(const Request& request) {
  static const std::map<Kind, Step::Step> kSteps = {
      {Kind::kApprove, Step::STEP_APPROVE},
      {Kind::kDispatch, Step::STEP_SHIP},
      {Kind::kDispatchPart, Step::STEP_SHIP},
      {Kind::kArrive, Step::STEP_RECEIVE},
      {Kind::kTurnUp, Step::STEP_RECEIVE},
      {Kind::kExcess, Step::STEP_RECEIVE},
      {Kind::kWriteOff, Step::STEP_WRITE_OFF},
      {Kind::kReturnToSource, Step::STEP_RETURN_TO_SOURCE},
      {Kind::kCancelTransfer, Step::STEP_CANCEL},
      {Kind::kPurchaseArrives, Step::STEP_RECEIVE},
      {Kind::kCancelPurchase, Step::STEP_CANCEL},
      {Kind::kComplete, Step::STEP_COMPLETE}};
  Step message;
  message.set_transfer_id(request.reference);
  message.set_request_id(request.request_id);
  message.set_step(kSteps.at(request.kind));
  message.set_allow_excess(request.kind == Kind::kTurnUp || request.kind == Kind::kExcess);
  if (message.step() == Step::STEP_RECEIVE || request.kind == Kind::kWriteOff ||
      request.kind == Kind::kDispatchPart) {
    AddTransferLines(request, message);
  }
  return message;
}

Quantities QuantitiesOf(const std::string& sku, const api::Quantities& it) {
  return AsInHistory(sku,
                     {it.available() - it.shortfall(), it.frozen(), it.sold(), it.incoming(),
                      it.unshipped(), it.set_aside()},
                     it.waiting());
}

Flow FlowOf(const api::Flow& flow) {
  return {flow.flow_id(),
          flow.kind(),
          flow.reference(),
          Level{flow.sku(), flow.warehouse(), flow.lot()},
          QuantitiesOf(flow.sku(), flow.delta()),
          QuantitiesOf(flow.sku(), flow.after())};
}

Stock HeldBy(const api::Reservation& reservation) {
  Stock held;
  for (const api::Allocation& part : reservation.allocations()) {
    Add(held, {part.sku(), part.warehouse(), part.lot()},
        {.frozen = part.frozen(),
         .sold = part.sold() - part.cancelled() - part.returned(),
         .unshipped = part.unshipped()});
  }
  return held;
}

void ReadRefusal(const api::Refusal& refusal, Call& call) {
  call.outcome =
      refusal.reason() == api::REASON_UNAVAILABLE ? Outcome::kUnknown : Outcome::kRefused;
  call.reason = ReasonName(refusal.reason());
  call.message = refusal.message();
}

void ReadFailure(const test::Outcome& failure, Call& call) {
  if (failure.reason() != api::REASON_UNSPECIFIED) return ReadRefusal(failure.refusal, call);
  const grpc::StatusCode code = failure.status.error_code();
  call.outcome = Outcome::kUnknown;
  call.reason = code == grpc::UNAVAILABLE         ? "UNAVAILABLE"
                : code == grpc::DEADLINE_EXCEEDED ? "DEADLINE_EXCEEDED"
                                                  : Text("code ", static_cast<int>(code));
  call.message = failure.status.error_message();
}

template <typename Response>
void ReadResponse(const Response& response, Call& call) {
  call.outcome = Outcome::kDone;
  if constexpr (requires { response.replayed(); }) call.replayed = response.replayed();
  if constexpr (requires { response.reservation(); }) {
    call.stock = HeldBy(response.reservation());
    call.version = response.reservation().version();
  }
  if constexpr (std::is_same_v<Response, api::CountResponse>) {
    for (const api::CountResult& result : response.results()) call.counted_before = result.before();
  }
  if constexpr (std::is_same_v<Response, api::GetStockResponse>) {
    for (const api::Stock& stock : response.stocks()) {
      for (const api::Level& level : stock.levels()) {
        Add(call.stock, {stock.sku(), level.warehouse(), level.lot()},
            QuantitiesOf(stock.sku(), level.quantities()));
      }
    }
  }
}

void SendUnary(const Client& client, Call& call) {
  const Request& request = call.request;
  const auto send = [&](const auto& message) {
    const auto reply = client.Call(message);
    reply.ok() ? ReadResponse(reply.response, call) : ReadFailure(reply, call);
  };
  switch (request.kind) {
    case Kind::kFreeze:
    case Kind::kSell:
      return send(ToFreeze(request));
    case Kind::kConfirm:
      return send(ToStep<api::ConfirmRequest>(request));
    case Kind::kRelease:
      return send(ToStep<api::ReleaseRequest>(request));
    case Kind::kShip:
      return send(ToStep<api::ShipRequest>(request));
    case Kind::kCancel:
      return send(ToCancel(request));
    case Kind::kReallocate:
      return send(ToReallocate(request));
    case Kind::kReturn:
      return send(ToReturn(request));
    case Kind::kAdjust:
    case Kind::kAdjustSetAside:
      return send(ToAdjust(request));
    case Kind::kSetAside:
    case Kind::kPutBack:
      return send(ToSetAside(request));
    case Kind::kUpdateLot: {
      api::UpdateLotRequest message;
      message.set_request_id(request.reference);
      message.set_sku(request.lines.at(0).level.sku);
      message.set_lot(request.lines.at(0).level.lot);
      message.set_lot_expiry(Text(request.lines.at(0).quantity, "-01-01"));
      return send(message);
    }
    case Kind::kCloseWarehouse: {
      api::UpdateWarehouseRequest message;
      message.set_request_id(request.reference);
      message.mutable_warehouse()->set_warehouse(request.lines.at(0).level.warehouse);
      message.mutable_warehouse()->set_closed(true);
      return send(message);
    }
    case Kind::kDeleteWarehouse: {
      api::DeleteWarehouseRequest message;
      message.set_request_id(request.reference);
      message.set_warehouse(request.lines.at(0).level.warehouse);
      return send(message);
    }
    case Kind::kDeleteSku: {
      api::DeleteSkuRequest message;
      message.set_request_id(request.reference);
      message.set_sku(request.lines.at(0).level.sku);
      return send(message);
    }
    case Kind::kCount:
      return send(ToCount(request));
    case Kind::kReceive: {
      api::ReceiveRequest message;
      message.set_request_id(request.reference);
      AddLines(request, message);
      return send(message);
    }
    case Kind::kDefineKit: {
      api::UpdateKitRequest message;
      message.set_request_id(request.reference);
      message.set_sku(kKitSku);
      for (const Line& line : request.lines) {
        api::Component& part = *message.add_components();
        part.set_sku(line.level.sku);
        part.set_quantity(line.quantity);
      }
      return send(message);
    }
    case Kind::kPurchase:
    case Kind::kCreateTransfer: {
      api::CreateTransferRequest message;
      message.set_transfer_id(request.reference);
      if (request.kind != Kind::kPurchase)
        message.set_from_warehouse(request.lines.at(0).level.warehouse);
      message.set_to_warehouse(request.to_warehouse);
      AddTransferLines(request, message);
      return send(message);
    }
    case Kind::kGetStock: {
      api::GetStockRequest message;
      for (const Line& line : request.lines) message.add_skus(line.level.sku);
      return send(message);
    }
    case Kind::kGetReservation: {
      api::GetReservationRequest message;
      message.set_reservation_id(request.reference);
      return send(message);
    }
    default:
      return send(ToTransferStep(request));
  }
}

void SendBatch(const Client& client, std::vector<Call>& calls) {
  api::BatchRequest batch;
  for (const Call& call : calls) {
    api::Operation& operation = *batch.add_operations();
    if (call.request.IsFreeze()) {
      *operation.mutable_freeze() = ToFreeze(call.request);
    } else if (call.request.kind == Kind::kConfirm) {
      *operation.mutable_confirm() = ToStep<api::ConfirmRequest>(call.request);
    } else if (call.request.kind == Kind::kShip) {
      *operation.mutable_ship() = ToStep<api::ShipRequest>(call.request);
    } else if (call.request.kind == Kind::kCancel) {
      *operation.mutable_cancel() = ToCancel(call.request);
    } else {
      *operation.mutable_release() = ToStep<api::ReleaseRequest>(call.request);
    }
  }
  const auto reply = client.Batch(batch);
  for (int i = 0; Call& call : calls) {
    if (!reply.ok()) {
      ReadFailure(reply, call);
    } else if (i >= reply->results_size()) {
      call.reason = "no result";
    } else if (const api::Result& result = reply->results(i++); result.has_refusal()) {
      ReadRefusal(result.refusal(), call);
    } else {
      ReadResponse(result, call);
    }
  }
}

template <typename Message, typename Visitor>
void ForEachPage(const Client& client, Message request, const Visitor& visit) {
  request.set_page_size(kPageSize);
  do {
    const auto reply = client.Call(request);
    request.set_page_token(reply->next_page_token());
    visit(reply.response);
  } while (!request.page_token().empty());
}

}  // namespace

Endpoint::Endpoint(const std::string& address)
    : patient_(Connect(address, std::chrono::seconds(10))),
      impatient_(Connect(address, Duration(250))),
      watcher_(Connect(address, Duration(700))) {}

Endpoint::~Endpoint() = default;

std::vector<Call> Endpoint::Send(const std::vector<Request>& requests, bool impatient) const {
  std::vector<Call> calls;
  calls.reserve(requests.size());
  for (const Request& request : requests) {
    calls.push_back({.request = request, .impatient = impatient});
  }
  const Client& client = impatient ? *impatient_ : *patient_;
  calls.size() == 1 ? SendUnary(client, calls[0]) : SendBatch(client, calls);
  return calls;
}

bool Endpoint::Serves() const {
  if (!patient_->Serving() || !impatient_->Serving() || !watcher_->Serving()) return false;
  return Send({{Kind::kGetStock, "", {{{"any"}}}}})[0].outcome == Outcome::kDone;
}

std::vector<UnitState> Endpoint::Units() const {
  std::vector<UnitState> units;
  const auto reply = watcher_->GetStatus({});
  if (!reply.ok() || !reply->mysql_reachable()) return units;
  for (const api::UnitStatus& unit : reply->units()) {
    units.push_back({unit.mode() == api::UnitStatus::MODE_REDIS, unit.epoch(),
                     unit.unflushed_flows(), unit.redis_node()});
  }
  return units;
}

bool Endpoint::SetUnits(int units) const {
  api::SetUnitsRequest request;
  request.set_units(units);
  return patient_->SetUnits(request).ok();
}

void Endpoint::Watch(std::string& cursor, const std::stop_token& stop,
                     const std::function<void(const Flow&)>& on_flow) const {
  api::WatchFlowsRequest request;
  request.set_cursor(cursor);
  FlowWatch watch(*watcher_, request);
  const std::stop_callback cancel(stop, [&] { watch.Cancel(); });
  while (const auto response = watch.Next()) {
    for (const api::Flow& flow : response->flows()) on_flow(FlowOf(flow));
    cursor = response->cursor();
  }
}

std::vector<Flow> Endpoint::Flows() const {
  std::vector<Flow> flows;
  ForEachPage(*patient_, api::ListFlowsRequest(), [&](const api::ListFlowsResponse& page) {
    for (const api::Flow& flow : page.flows()) flows.push_back(FlowOf(flow));
  });
  return flows;
}

std::map<std::string, Stock> Endpoint::Reservations() const {
  std::map<std::string, Stock> reservations;
  ForEachPage(*patient_, api::ListReservationsRequest(), [&](const auto& page) {
    for (const api::Reservation& reservation : page.reservations()) {
      reservations[reservation.reservation_id()] = HeldBy(reservation);
    }
  });
  return reservations;
}

bool Endpoint::HasHoldsDueWithin(std::chrono::seconds span) const {
  const time_t limit =
      std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() + span);
  api::ListReservationsRequest request;
  request.set_state(api::Reservation::STATE_FROZEN);
  bool found = false;
  ForEachPage(*patient_, request, [&](const auto& page) {
    for (const api::Reservation& reservation : page.reservations()) {
      found = found || reservation.expire_time().seconds() < limit;
    }
  });
  return found;
}

std::vector<std::string> Endpoint::Reconcile() const {
  std::vector<std::string> differences;
  const api::ReconcileResponse response = patient_->Reconcile({}).value();
  differences.reserve(response.differences_size());
  for (const api::Difference& difference : response.differences()) {
    differences.push_back(difference.ShortDebugString());
  }
  return differences;
}

}  // namespace inventoryd::test::faults
