#include "support/client.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/time_util.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "grpc/health/v1/health.pb.h"
#include "inventory/v1/inventory.grpc.pb.h"

namespace inventoryd::test {

using google::protobuf::Message;

Outcome Outcome::From(const grpc::Status& status) {
  Outcome outcome{.status = status};
  api::StatusDetails details;
  if (details.ParseFromString(status.error_details()) && details.details_size() == 1 &&
      !details.details(0).UnpackTo(&outcome.refusal)) {
    outcome.refusal.Clear();
  }
  return outcome;
}

bool Outcome::unknown() const {
  return status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED;
}

std::string Outcome::Name() const {
  if (ok()) return "OK";
  if (reason() != api::REASON_UNSPECIFIED) return ReasonName(reason());
  return "gRPC code " + std::to_string(status.error_code()) + ": " + status.error_message();
}

void Outcome::ThrowIfFailed() const {
  if (!ok()) throw std::runtime_error("a call failed with " + Name() + " " + refusal.message());
}

std::string ReasonName(api::Reason reason) {
  return std::string(api::Reason_Name(reason)).substr(std::string_view("REASON_").size());
}

google::protobuf::Timestamp Instant() {
  constexpr Duration kMargin(60);
  std::this_thread::sleep_for(kMargin);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  std::this_thread::sleep_for(kMargin);
  return google::protobuf::util::TimeUtil::NanosecondsToTimestamp(now.count());
}

void ParseInto(const std::string& text, Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::runtime_error("cannot parse " + text);
  }
}

Client::Client(const std::string& address, ClientOptions options) : options_(std::move(options)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(4 << 20);  // the default, which every answer must fit
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  const auto credentials =
      options_.tls_ca.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({options_.tls_ca, options_.tls_key, options_.tls_cert});
  channel_ = grpc::CreateCustomChannel(address, credentials, arguments);
}

void Client::Prepare(grpc::ClientContext& context) const {
  context.set_deadline(std::chrono::system_clock::now() + options_.deadline);
  context.set_wait_for_ready(options_.wait_for_ready);
  if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
}

Outcome Client::Invoke(const std::string& path, const Message& request, Message& response) const {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  Prepare(context);
  grpc::Status status;
  const auto call = grpc::TemplatedGenericStub<Message, Message>(channel_).PrepareUnaryCall(
      &context, path, request, &queue);
  call->StartCall();
  call->Finish(&response, &status, &status);
  queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
  }
  return Outcome::From(status);
}

bool Client::Serving(const std::string& service) const {
  // Without a call to drive it, a failed channel notices a new server only after seconds.
  channel_->WaitForConnected(std::chrono::system_clock::now() + Duration(100));
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  grpc::health::v1::HealthCheckResponse response;
  return Invoke("/grpc.health.v1.Health/Check", request, response).ok() &&
         response.status() == grpc::health::v1::HealthCheckResponse::SERVING;
}

void Client::AwaitUnits(const std::string& what,
                        const std::function<bool(const api::UnitStatus&)>& ready,
                        Duration timeout) const {
  Reply<api::GetStatusResponse> last;
  const auto all_ready = [&] {
    last = GetStatus({});
    return last.ok() && last->mysql_reachable() && !last->units().empty() &&
           std::ranges::all_of(last->units(), ready);
  };
  if (!Eventually(all_ready, timeout)) {
    last.response.clear_traffic();
    throw std::runtime_error("timed out waiting for " + what + ": " + last.Name() + " " +
                             last.response.ShortDebugString());
  }
}

void Client::AwaitMode(api::UnitStatus::Mode mode, Duration timeout) const {
  AwaitUnits(
      std::string(api::UnitStatus::Mode_Name(mode)),
      [mode](const api::UnitStatus& unit) { return unit.mode() == mode; }, timeout);
}

void Client::AwaitFlushed(Duration timeout) const {
  AwaitUnits(
      "the flush", [](const api::UnitStatus& unit) { return unit.unflushed_flows() == 0; },
      timeout);
}

struct FlowWatch::Stream {
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReader<api::WatchFlowsResponse>> reader;
};

FlowWatch::FlowWatch(const Client& client, const api::WatchFlowsRequest& request)
    : stream_(std::make_unique<Stream>()) {
  client.Prepare(stream_->context);
  stream_->reader =
      api::WarehouseService::NewStub(client.channel())->WatchFlows(&stream_->context, request);
}

FlowWatch::~FlowWatch() {
  Cancel();
  while (Next()) {
  }
}

std::optional<api::WatchFlowsResponse> FlowWatch::Next() {
  if (!stream_->reader) return std::nullopt;
  if (api::WatchFlowsResponse response; stream_->reader->Read(&response)) return response;
  outcome_ = Outcome::From(stream_->reader->Finish());
  stream_->reader.reset();
  return std::nullopt;
}

void FlowWatch::Cancel() { stream_->context.TryCancel(); }

}  // namespace inventoryd::test
