// The C++ client of inventoryd. See docs/clients.md.
#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>

#include "inventory/v1/inventory.grpc.pb.h"

namespace inventoryd {

struct ClientOptions {
  // HOST:PORT, or any gRPC target. Calls go round all the addresses that it resolves to.
  std::string server = "127.0.0.1:50051";
  std::string token;

  // Any of the three PEM files implies `tls`. Without `tls_ca`, the system's authorities are used.
  bool tls = false;
  std::filesystem::path tls_ca;
  std::filesystem::path tls_cert;  // with `tls_key`, for mutual TLS
  std::filesystem::path tls_key;

  // For one call with all its retries. Reconcile and SetUnits get an hour, and WatchFlows has none.
  std::chrono::milliseconds deadline = std::chrono::seconds(10);
  // Whether UNAVAILABLE is retried. That is safe for every write, since each carries its own id.
  // Once a call has succeeded, later ones also wait for a lost connection, up to their deadline.
  bool retry = true;
};

// The daemon's reason for a failed call. It is REASON_UNSPECIFIED if the failure is gRPC's own.
inventory::v1::Refusal RefusalOf(const grpc::Status& status);

template <typename Response>
struct [[nodiscard]] Reply {
  grpc::Status status;
  Response response;  // meaningful if ok()

  bool ok() const { return status.ok(); }
  inventory::v1::Refusal refusal() const { return RefusalOf(status); }
  // The write may or may not have happened: send the same request again, or Release a Freeze.
  bool outcome_unknown() const {
    return !ok() && (status.error_code() == grpc::StatusCode::UNAVAILABLE ||
                     refusal().reason() == inventory::v1::REASON_UNSPECIFIED);
  }
};

// Thread-safe, and cheap to copy: copies share their connections. Calls block.
class Client {
 public:
  using Orders = inventory::v1::InventoryService::Stub;
  using Warehouse = inventory::v1::WarehouseService::Stub;
  using Admin = inventory::v1::AdminService::Stub;

  // Fails only on bad options, such as a file that cannot be read. The first call connects.
  static absl::StatusOr<Client> Create(const ClientOptions& options);

  // Any unary RPC, as in `client.Call(&Client::Warehouse::Receive, request)`.
  template <typename Stub, typename Request, typename Response>
  Reply<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                    Response*),
                       const Request& request) const {
    const auto context = NewContext();
    if (!std::is_same_v<Request, inventory::v1::ReconcileRequest> &&
        !std::is_same_v<Request, inventory::v1::SetUnitsRequest>) {
      context->set_deadline(std::chrono::system_clock::now() + deadline_);
    }
    Reply<Response> reply;
    reply.status = (stub<Stub>().*method)(context.get(), request, &reply.response);
    if (reply.ok()) *reached_ = true;
    return reply;
  }

  auto Freeze(const inventory::v1::FreezeRequest& request) const {
    return Call(&Orders::Freeze, request);
  }
  auto Confirm(const inventory::v1::ConfirmRequest& request) const {
    return Call(&Orders::Confirm, request);
  }
  auto Release(const inventory::v1::ReleaseRequest& request) const {
    return Call(&Orders::Release, request);
  }
  auto GetStock(const inventory::v1::GetStockRequest& request) const {
    return Call(&Orders::GetStock, request);
  }

  // Passes each response of the feed to `consume` until that returns false, which gives OK. With
  // `retry`, a feed that has begun resumes from its last cursor for as long as it is UNAVAILABLE.
  grpc::Status WatchFlows(
      inventory::v1::WatchFlowsRequest request,
      const std::function<bool(const inventory::v1::WatchFlowsResponse&)>& consume) const;

  // For asynchronous calls. The channel applies the retries and, up to 2 s late, the deadline. A
  // context from NewContext() carries the token.
  template <typename Stub>
  Stub& stub() const {
    return *std::get<std::shared_ptr<Stub>>(stubs_);
  }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  std::unique_ptr<grpc::ClientContext> NewContext() const;

 private:
  Client(std::shared_ptr<grpc::Channel> channel, const ClientOptions& options);

  std::shared_ptr<grpc::Channel> channel_;
  std::tuple<std::shared_ptr<Orders>, std::shared_ptr<Warehouse>, std::shared_ptr<Admin>> stubs_;
  std::string token_;
  std::chrono::milliseconds deadline_;
  bool retry_;
  std::shared_ptr<std::atomic<bool>> reached_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace inventoryd
