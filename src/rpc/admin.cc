// The operator's RPCs and the health service.
#include <algorithm>

#include "grpc/health/v1/health.pb.h"
#include "rpc/api.h"

namespace inventoryd {
namespace {

using HealthRequest = grpc::health::v1::HealthCheckRequest;
using HealthResponse = grpc::health::v1::HealthCheckResponse;
using ServingStatus = HealthResponse::ServingStatus;

bool IsOnRedis(const Monitor& monitor) {
  const std::shared_ptr<const StoreState> state = monitor.state();
  return std::ranges::none_of(state->units, [](const auto& it) { return it.head.sealed; });
}

ServingStatus HealthOf(const std::string& service, const Api& api, Monitor& monitor) {
  const auto status = [](bool serving) {
    return serving ? HealthResponse::SERVING : HealthResponse::NOT_SERVING;
  };
  if (service == "read") return status(api.CanRead());
  if (service == "mysql") return status(monitor.mysql_up());
  if (service == "flush") return status(monitor.mysql_up() && !monitor.health().flush_stuck());
  if (service == "redis") return status(IsOnRedis(monitor));
  const auto* pool = google::protobuf::DescriptorPool::generated_pool();
  const bool means_writes =
      service.empty() || service == "write" ||
      (service.starts_with("inventory.") && pool->FindServiceByName(service) != nullptr);
  return means_writes ? status(api.CanWrite()) : HealthResponse::SERVICE_UNKNOWN;
}

class HealthFeed : public Feed {
 public:
  explicit HealthFeed(std::function<ServingStatus()> read) : read_(std::move(read)) {}

  bool Next(Message& response) override {
    const ServingStatus status = read_();
    static_cast<HealthResponse&>(response).set_status(status);
    return std::exchange(sent_, status) != status;
  }

 private:
  std::function<ServingStatus()> read_;
  ServingStatus sent_ = HealthResponse::UNKNOWN;
};

}  // namespace

Api::Api(Engine& engine, const Database& database, Reconciler& reconciler, CallStats& stats,
         std::string version)
    : engine_(engine),
      database_(database),
      reports_(*database.reports),
      reconciler_(reconciler),
      stats_(stats),
      version_(std::move(version)) {
  AddOperations();
  AddLists();
  AddFlowFeed();
  AddAdmin();
  AddHealth();
}

bool Api::CanRead() const {
  return !draining_ && (engine_.monitor().mysql_up() || IsOnRedis(engine_.monitor()));
}

bool Api::CanWrite() const {
  return !draining_ && engine_.monitor().health().write_fault().empty();
}

void Api::FillStatus(v1::GetStatusResponse& status) {
  engine_.AddUnitStatus(status);
  status.set_version(version_);
  status.set_mysql_reachable(engine_.monitor().mysql_up());
  for (std::string& alert : engine_.signals().alerts.Open()) status.add_alerts(std::move(alert));
  status.set_write_fault(engine_.monitor().health().write_fault());
  status.set_flush_stuck(engine_.monitor().health().flush_stuck());
  const std::shared_ptr<const StoreState> state = engine_.monitor().state();
  status.set_mysql_primary(state->primary);
  status.set_replication(state->replication);
  if (state->last_reconcile) *status.mutable_last_reconcile() = *state->last_reconcile;
  stats_.AddTo(*status.mutable_traffic());
  status.mutable_traffic()->set_borrow_waits(engine_.signals().borrow_waits);
}

void Api::AddAdmin() {
  Add<v1::GetStatusRequest>(kReadRole).unary = [this](Exchange& exchange) {
    status_.Run(exchange, [this, &exchange] {
      if (engine_.monitor().mysql_up()) engine_.monitor().Refresh();
      FillStatus(static_cast<v1::GetStatusResponse&>(*exchange.response));
      exchange.Reply(*exchange.response);
    });
  };
  AddQuery<v1::ReconcileRequest, v1::ReconcileResponse>(
      kAdminRole, reconciliations_,
      [this](const auto& request, auto& response, Exchange& exchange) {
        const auto cancelled = [&] { return draining_ || exchange.deadline < Steady::now(); };
        reconciler_.Run(request, exchange.actor, cancelled, response);
        return nullptr;
      });
  AddQuery<v1::SetUnitsRequest, v1::SetUnitsResponse>(
      kAdminRole, queries_, [this](const auto& request, auto&, Exchange&) {
        engine_.SetUnits(request.units());
        return nullptr;
      });
  AddQuery<v1::ArchiveRequest, v1::ArchiveResponse>(
      kAdminRole, archiving_,
      [this](const auto& request, auto& response, Exchange& exchange) -> v1::Refusal* {
        if (ToTime(request.before()) > engine_.monitor().Now()) {
          return MakeRefusal(exchange.arena, v1::REASON_INVALID_REQUEST,
                             "before lies in the future");
        }
        database_.flush->All();
        response = database_.archive(ToTime(request.before()));
        return nullptr;
      });

  Add<v1::AcceptLossRequest>(kAdminRole).unary = [this](Exchange& exchange) {
    queries_.Run(exchange, [this, &exchange] {
      auto& response = static_cast<v1::AcceptLossResponse&>(*exchange.response);
      for (std::string& loss : engine_.AcceptLoss()) response.add_losses(std::move(loss));
      exchange.Reply(response);
    });
  };
  AddQuery<v1::GetBucketsRequest, v1::GetBucketsResponse>(
      kReadRole, queries_, [this](const auto& request, auto& response, Exchange& exchange) {
        return reports_.ReadBuckets(request.sku(), response)
                   ? nullptr
                   : MakeRefusal(exchange.arena, v1::REASON_UNKNOWN_SKU,
                                 request.sku() + " was never received");
      });
}

// gRPC's own health service would start a second set of polling threads.
void Api::AddHealth() {
  const auto read = [this](const Message& request) {
    return [this, service = static_cast<const HealthRequest&>(request).service()] {
      return HealthOf(service, *this, engine_.monitor());
    };
  };
  Handler& health = handlers_[std::string(HealthRequest::descriptor()->full_name())];
  health.role = kAnyone;
  health.validate = [](const Message& request) -> std::string {
    const bool fits =
        std::ssize(static_cast<const HealthRequest&>(request).service()) <= kMaxIdBytes;
    return fits ? "" : "service is longer than 128 bytes";
  };
  health.unary = [read](Exchange& exchange) {
    const ServingStatus status = read(*exchange.request)();
    if (status == HealthResponse::SERVICE_UNKNOWN) {
      return exchange.Refuse(v1::REASON_UNKNOWN_SERVICE, "there is no such service");
    }
    static_cast<HealthResponse&>(*exchange.response).set_status(status);
    exchange.Reply(*exchange.response);
  };
  health.stream = [read](const Message& request) {
    return std::make_unique<HealthFeed>(read(request));
  };
}

}  // namespace inventoryd
