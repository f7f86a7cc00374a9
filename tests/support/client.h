// A blocking client that never retries. For gRPC's own stubs, use Client::channel().
#pragma once

#include <grpcpp/support/status.h>

#include <memory>
#include <optional>
#include <string>

#include "inventory/v1/inventory.pb.h"
#include "support/client_options.h"
#include "support/system.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace inventoryd::test {

namespace api = ::inventory::v1;

struct Outcome {
  grpc::Status status;
  api::Refusal refusal;  // empty if the status details hold none

  static Outcome From(const grpc::Status& status);

  bool ok() const { return status.ok(); }
  api::Reason reason() const { return refusal.reason(); }
  // Whether the write may or may not have taken effect.
  bool unknown() const;
  // "OK", a reason such as "EXPIRED", or else the gRPC code and message.
  std::string Name() const;
  void ThrowIfFailed() const;
};

template <typename Response>
struct Reply : Outcome {
  Response response;

  // These throw unless the call succeeded.
  const Response* operator->() const {
    ThrowIfFailed();
    return &response;
  }
  Response value() const { return *operator->(); }
};

// "EXPIRED" for REASON_EXPIRED.
std::string ReasonName(api::Reason reason);

// The present, with a pause on each side so that no call's time can be mistaken for it.
google::protobuf::Timestamp Instant();

void ParseInto(const std::string& text, google::protobuf::Message& message);

// A message from Protobuf's text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  ParseInto(text, message);
  return message;
}

// Thread-safe. Each client has a connection of its own.
class Client {
 public:
  explicit Client(const std::string& address, ClientOptions options = {});

  // Each RPC by name, as in Freeze(request), and by its request's type, as in Call(request).
#define INVENTORYD_RPC(service, method)                                            \
  Reply<api::method##Response> method(const api::method##Request& request) const { \
    Reply<api::method##Response> reply;                                            \
    static_cast<Outcome&>(reply) =                                                 \
        Invoke("/inventory.v1." #service "/" #method, request, reply.response);    \
    return reply;                                                                  \
  }                                                                                \
  Reply<api::method##Response> Call(const api::method##Request& request) const {   \
    return method(request);                                                        \
  }
  INVENTORYD_RPC(InventoryService, Freeze)
  INVENTORYD_RPC(InventoryService, Confirm)
  INVENTORYD_RPC(InventoryService, Release)
  INVENTORYD_RPC(InventoryService, Amend)
  INVENTORYD_RPC(InventoryService, Ship)
  INVENTORYD_RPC(InventoryService, Cancel)
  INVENTORYD_RPC(InventoryService, Reallocate)
  INVENTORYD_RPC(InventoryService, Return)
  INVENTORYD_RPC(InventoryService, Batch)
  INVENTORYD_RPC(InventoryService, GetReservation)
  INVENTORYD_RPC(InventoryService, GetStock)
  INVENTORYD_RPC(WarehouseService, Receive)
  INVENTORYD_RPC(WarehouseService, Adjust)
  INVENTORYD_RPC(WarehouseService, Count)
  INVENTORYD_RPC(WarehouseService, UndoCount)
  INVENTORYD_RPC(WarehouseService, ImportOrder)
  INVENTORYD_RPC(WarehouseService, CreateTransfer)
  INVENTORYD_RPC(WarehouseService, AdvanceTransfer)
  INVENTORYD_RPC(WarehouseService, ListFlows)
  INVENTORYD_RPC(WarehouseService, ListSales)
  INVENTORYD_RPC(WarehouseService, GetTransfer)
  INVENTORYD_RPC(WarehouseService, UpdateWarehouse)
  INVENTORYD_RPC(WarehouseService, ListWarehouses)
  INVENTORYD_RPC(WarehouseService, UpdateSkuPolicy)
  INVENTORYD_RPC(WarehouseService, GetSkuPolicy)
  INVENTORYD_RPC(WarehouseService, BlockLot)
  INVENTORYD_RPC(WarehouseService, UpdateLot)
  INVENTORYD_RPC(WarehouseService, UpdateKit)
  INVENTORYD_RPC(WarehouseService, SetAside)
  INVENTORYD_RPC(WarehouseService, DeleteWarehouse)
  INVENTORYD_RPC(WarehouseService, DeleteSku)
  INVENTORYD_RPC(WarehouseService, ListStock)
  INVENTORYD_RPC(WarehouseService, ListReservations)
  INVENTORYD_RPC(WarehouseService, ListTransfers)
  INVENTORYD_RPC(AdminService, GetStatus)
  INVENTORYD_RPC(AdminService, Reconcile)
  INVENTORYD_RPC(AdminService, SetUnits)
  INVENTORYD_RPC(AdminService, AcceptLoss)
  INVENTORYD_RPC(AdminService, Archive)
  INVENTORYD_RPC(AdminService, GetBuckets)
#undef INVENTORYD_RPC

  // Any unary method, by a path such as "/inventory.v1.AdminService/GetStatus".
  Outcome Invoke(const std::string& path, const google::protobuf::Message& request,
                 google::protobuf::Message& response) const;

  // Whether the health service calls `service` SERVING.
  bool Serving(const std::string& service = "") const;
  // These wait for every unit, and throw after `timeout`.
  void AwaitMode(api::UnitStatus::Mode mode, Duration timeout = kPatience) const;
  void AwaitFlushed(Duration timeout = kPatience) const;

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  // Sets the deadline and the token.
  void Prepare(grpc::ClientContext& context) const;

 private:
  void AwaitUnits(const std::string& what, const std::function<bool(const api::UnitStatus&)>& ready,
                  Duration timeout) const;

  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

// A WatchFlows call. It lasts until the client's deadline at most.
class FlowWatch {
 public:
  FlowWatch(const Client& client, const api::WatchFlowsRequest& request);
  ~FlowWatch();

  // Blocks. Nothing means that the stream has ended, and outcome() says how.
  std::optional<api::WatchFlowsResponse> Next();
  void Cancel();  // from any thread
  const Outcome& outcome() const { return outcome_; }

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
  Outcome outcome_;
};

}  // namespace inventoryd::test
