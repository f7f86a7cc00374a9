#include "scenarios/shop.h"

#include <absl/strings/str_join.h>

#include <set>

namespace inventoryd::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

StackOptions OnPath(Path path, StackOptions options = {}) {
  if (path == Path::kMysql) options.redis = StackOptions::Redis::kUnreachable;
  if (path == Path::kUnits) options.units = 8;
  return options;
}

// Audits each shared daemon after the last test.
class SharedStacks : public testing::Environment {
 public:
  Stack& For(Path path) { return stacks_.try_emplace(path, OnPath(path)).first->second; }

  void TearDown() override {
    for (auto& [path, stack] : stacks_) EXPECT_EQ(Audit(stack), "");
    stacks_.clear();
  }

 private:
  std::map<Path, Stack> stacks_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): that would fail the test.
auto* const kSharedStacks =
    static_cast<SharedStacks*>(testing::AddGlobalTestEnvironment(new SharedStacks));

void RewriteIds(Message& message, const std::function<std::string(Text)>& rewrite) {
  static const std::set<std::string> kIds = {
      "sku",        "skus",      "warehouse",   "warehouses", "from_warehouse", "to_warehouse",
      "request_id", "reference", "transfer_id", "order_id",   "reservation_id", "buyer_id",
      "kit"};
  const auto& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool nested = field->message_type() != nullptr;
    if (!nested && !kIds.contains(std::string(field->name()))) continue;
    if (field->is_repeated()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i) {
        nested ? RewriteIds(*access.MutableRepeatedMessage(&message, field, i), rewrite)
               : access.SetRepeatedString(&message, field, i,
                                          rewrite(access.GetRepeatedString(message, field, i)));
      }
    } else {
      nested ? RewriteIds(*access.MutableMessage(&message, field), rewrite)
             : access.SetString(&message, field, rewrite(access.GetString(message, field)));
    }
  }
}

grpc::StatusCode PromisedCode(api::Reason reason) {
  const std::string name = ReasonName(reason);
  if (name.starts_with("UNKNOWN_")) return grpc::NOT_FOUND;
  if (name.starts_with("STALE_")) return grpc::ABORTED;
  if (name == "INVALID_REQUEST") return grpc::INVALID_ARGUMENT;
  if (name == "ID_REUSED") return grpc::ALREADY_EXISTS;
  if (name == "UNAVAILABLE") return grpc::UNAVAILABLE;
  if (name == "DAMAGED_DATA") return grpc::DATA_LOSS;
  return grpc::FAILED_PRECONDITION;
}

std::string Quoted(Text field, Text value) { return " " + field + ": '" + value + "' "; }

std::string OnReservation(Text id, Text lines, Text more) {
  return Quoted("reservation_id", id) + Lines(lines) + more;
}

}  // namespace

void PrintTo(Path path, std::ostream* out) {
  *out << (path == Path::kRedis ? "redis" : path == Path::kMysql ? "mysql" : "units");
}

void Shop::Share(Path path) {
  static int tests = 0;
  path_ = path;
  prefix_ = Numbered("t", ++tests) + ".";
  stack().AwaitUsualMode();
}

void Shop::Start(const StackOptions& options) {
  own_ = std::make_unique<Stack>(options);
  prefix_.clear();
}

void ShopOnEachPath::Isolate(StackOptions options) {
  Start(OnPath(GetParam(), std::move(options)));
}

Stack& Shop::stack() { return own_ ? *own_ : kSharedStacks->For(path_); }

void Shop::TearDown() {
  if (own_ && audit_ && !HasFailure()) {
    EXPECT_EQ(Audit(*own_), "");
  }
  if (HasFailure()) std::cout << "The daemon's log ends:\n" << stack().LogTail();
}

void Shop::Settle(const Outcome& outcome) {
  outcome.ThrowIfFailed();
  stack().AwaitUsualMode();
}

void Shop::AddPrefix(Message& request) const {
  RewriteIds(request, [this](Text id) { return Scoped(id); });
  if (const auto* field = request.GetDescriptor()->FindFieldByName("sku_prefix")) {
    const auto& access = *request.GetReflection();
    access.SetString(&request, field, Scoped(access.GetString(request, field)));
  }
}

void Shop::Inspect(Outcome& outcome, Message& response) const {
  if (outcome.reason() != api::REASON_UNSPECIFIED) {
    EXPECT_EQ(outcome.status.error_code(), PromisedCode(outcome.reason())) << outcome.Name();
    EXPECT_TRUE(outcome.status.error_message().starts_with(outcome.Name() + ": "))
        << outcome.status.error_message();
    EXPECT_NE(outcome.refusal.message(), "");
  }
  const auto strip = [this](Text id) {
    return id.starts_with(prefix_) ? id.substr(prefix_.size()) : id;
  };
  RewriteIds(response, strip);
  RewriteIds(outcome.refusal, strip);
}

template <typename Request>
auto Shop::Write(Text fields, bool needs_request_id) {
  auto request = Parse<Request>(fields);
  if (needs_request_id && request.request_id().empty()) {
    request.set_request_id(Numbered("request", ++requests_));
  }
  return Send(request);
}

void Shop::GivenLapsed(Text id, Text lines, Text more) {
  GivenHold(id, lines, "ttl { seconds: 1 } " + more);
  AwaitExpiry(id);
}

Reply<api::FreezeResponse> Shop::Freeze(Text id, Text lines, Text more) {
  return Ask<api::FreezeRequest>(OnReservation(id, lines, more));
}

Reply<api::ConfirmResponse> Shop::Confirm(Text id, Text lines, Text more) {
  return Write<api::ConfirmRequest>(OnReservation(id, lines, more), !lines.empty());
}

Reply<api::ReleaseResponse> Shop::Release(Text id, Text lines, Text more) {
  return Write<api::ReleaseRequest>(OnReservation(id, lines, more), !lines.empty());
}

Reply<api::AmendResponse> Shop::Amend(Text id, Text lines, Text more) {
  std::string fields = OnReservation(id, lines, more);
  if (!lines.empty() && !Mentions(more, "expected_version")) {
    fields += Numbered(" expected_version: ", Get(id)->reservation().version());
  }
  return Write<api::AmendRequest>(fields);
}

Reply<api::ShipResponse> Shop::Ship(Text id, Text lines, Text more) {
  return Write<api::ShipRequest>(OnReservation(id, lines, more), !lines.empty());
}

Reply<api::CancelResponse> Shop::Cancel(Text id, Text lines, Text more) {
  return Write<api::CancelRequest>(OnReservation(id, lines, more), !lines.empty());
}

Reply<api::ReallocateResponse> Shop::Reallocate(Text id, Text lines, Text more) {
  return Write<api::ReallocateRequest>(OnReservation(id, lines, more));
}

Reply<api::ReturnResponse> Shop::Return(Text id, Text lines, Text more) {
  const char* restock = Mentions(more, "disposition") ? "" : " disposition: DISPOSITION_RESTOCK";
  return Write<api::ReturnRequest>(OnReservation(id, lines, more + restock));
}

Reply<api::ReceiveResponse> Shop::Receive(Text lines, Text more) {
  return Write<api::ReceiveRequest>(Lines(lines, "quantity", "main") + more);
}

Reply<api::AdjustResponse> Shop::Adjust(Text lines, Text more) {
  return Write<api::AdjustRequest>(Lines(lines, "delta", "main") + more);
}

Reply<api::CountResponse> Shop::Count(Text lines, Text more) {
  return Write<api::CountRequest>(Lines(lines, "unsold", "main") + more);
}

Reply<api::CountResponse> Shop::CountShelf(Text lines, Text more) {
  return Write<api::CountRequest>(Lines(lines, "on_hand", "main") + more);
}

Reply<api::SetAsideResponse> Shop::SetAside(Text lines, Text more) {
  return Write<api::SetAsideRequest>(Lines(lines, "quantity", "main") + more);
}

Reply<api::CreateTransferResponse> Shop::Transfer(Text id, Text from, Text to, Text lines,
                                                  Text more) {
  return Ask<api::CreateTransferRequest>(Quoted("transfer_id", id) +
                                         Quoted("from_warehouse", from) +
                                         Quoted("to_warehouse", to) + Lines(lines) + more);
}

Reply<api::AdvanceTransferResponse> Shop::Advance(Text id, Text step, Text lines, Text more) {
  return Write<api::AdvanceTransferRequest>(Quoted("transfer_id", id) + "step: STEP_" + step + " " +
                                            Lines(lines) + more);
}

Reply<api::UpdateWarehouseResponse> Shop::SetWarehouse(Text name, Text settings, Text more) {
  return Write<api::UpdateWarehouseRequest>("warehouse {" + Quoted("warehouse", name) + settings +
                                            "} " + more);
}

Reply<api::UpdateSkuPolicyResponse> Shop::SetPolicy(Text sku, Text settings, Text more) {
  return Write<api::UpdateSkuPolicyRequest>("policy {" + Quoted("sku", sku) + settings + "} " +
                                            more);
}

Reply<api::UpdateKitResponse> Shop::SetKit(Text sku, Text components, Text more) {
  std::string fields = Quoted("sku", sku) + more;
  const auto parsed = Parse<api::FreezeRequest>(Lines(components));
  for (const api::Line& it : parsed.lines())
    fields +=
        " components {" + Quoted("sku", it.sku()) + Numbered("quantity: ", it.quantity()) + "}";
  return Write<api::UpdateKitRequest>(fields);
}

Reply<api::BlockLotResponse> Shop::Block(Text sku, Text lot, Text more) {
  return Write<api::BlockLotRequest>(Quoted("sku", sku) + Quoted("lot", lot) + more);
}

Reply<api::GetReservationResponse> Shop::Get(Text id) {
  return Ask<api::GetReservationRequest>(Quoted("reservation_id", id));
}

api::Stock Shop::GetStock(Text sku) {
  api::GetStockRequest request;
  request.add_skus(sku);
  return Send(request)->stocks().at(0);
}

api::Quantities Shop::At(Text place) {
  const Spot spot = ParsePlace(place);
  const api::Stock stock = GetStock(spot.sku);
  if (spot.sku == place) return stock.total();
  api::Quantities sum;
  for (const api::Level& level : stock.levels()) {
    if (!spot.warehouse.empty() && level.warehouse() != spot.warehouse) continue;
    if (!spot.lot.empty() && level.lot() != spot.lot) continue;
    const api::Quantities& more = level.quantities();
    sum.set_available(sum.available() + more.available());
    sum.set_frozen(sum.frozen() + more.frozen());
    sum.set_sold(sum.sold() + more.sold());
    sum.set_incoming(sum.incoming() + more.incoming());
    sum.set_sellable(sum.sellable() + more.sellable());
    sum.set_shortfall(sum.shortfall() + more.shortfall());
    sum.set_unshipped(sum.unshipped() + more.unshipped());
    sum.set_set_aside(sum.set_aside() + more.set_aside());
    sum.set_waiting(sum.waiting() + more.waiting());
  }
  return sum;
}

void Shop::AwaitExpiry(Text id) {
  Await(id + " to expire",
        [&] { return Get(id)->reservation().state() == api::Reservation::STATE_EXPIRED; });
}

std::vector<api::Flow> Shop::Flows(Text filters) {
  std::vector<api::Flow> flows;
  List<api::ListFlowsRequest>(filters, [&](const api::ListFlowsResponse& page) {
    flows.insert(flows.end(), page.flows().begin(), page.flows().end());
  });
  return flows;
}

Names Shop::Listed(Text filters) {
  Names ids;
  List<api::ListReservationsRequest>(filters, [&](const api::ListReservationsResponse& page) {
    for (const api::Reservation& it : page.reservations()) ids.push_back(it.reservation_id());
  });
  return ids;
}

std::string Shop::Moves(Text sku) {
  Names moves;
  for (const api::Flow& flow : Flows(Quoted("sku", sku))) {
    if (flow.delta().ByteSizeLong() > 0) moves.push_back(flow.kind() + " " + Show(flow.delta()));
  }
  return absl::StrJoin(moves, ", ");
}

}  // namespace inventoryd::test
