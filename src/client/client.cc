#include "inventoryd/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "embedded/kGrpcServiceConfig.h"
#include "inventory/v1/refusal.pb.h"

namespace inventoryd {
namespace {

namespace api = inventory::v1;

// gRPC's defaults suit neither a restart (it waits up to two minutes to reconnect) nor large calls
// (it retries no request over 256 KB, and accepts no reply over 4 MB).
constexpr std::chrono::milliseconds kFirstReconnectDelay{100};
constexpr std::chrono::milliseconds kLongestReconnectDelay{1000};
constexpr int kLargestMessageBytes = 64 << 20;
// Without pings, a feed would wait for ever on a host that has vanished.
constexpr std::chrono::milliseconds kPingPause{10'000};
constexpr std::chrono::milliseconds kPingTimeout{10'000};

absl::Status ReadPem(const std::filesystem::path& path, std::string& pem) {
  if (path.empty()) return absl::OkStatus();
  std::ifstream file(path);
  if (!file) {
    return absl::InvalidArgumentError("cannot read " + path.string() + ": " + std::strerror(errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  pem = text.str();
  // gRPC takes an empty authority to mean the system's.
  if (pem.empty()) return absl::InvalidArgumentError(path.string() + " holds no PEM text");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const ClientOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key must be given together");
  }
  if (!options.tls && options.tls_ca.empty() && options.tls_cert.empty()) {
    return grpc::InsecureChannelCredentials();
  }
  grpc::SslCredentialsOptions tls;
  absl::Status status = ReadPem(options.tls_ca, tls.pem_root_certs);
  status.Update(ReadPem(options.tls_cert, tls.pem_cert_chain));
  status.Update(ReadPem(options.tls_key, tls.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(tls);
}

// gRPC applies the shorter of the policy's timeout and a call's own, so a deadline longer than the
// published one has to go into the policy. There gRPC 1.51 ends it up to 2 s early, so the policy
// gets that much more, and each call is given the exact time.
std::string ServiceConfigWith(std::chrono::duration<double> deadline) {
  return absl::StrReplaceAll(
      std::string(kGrpcServiceConfig),
      {{R"("timeout": "10s")", absl::StrFormat(R"("timeout": "%.3fs")", deadline.count())}});
}

grpc::ChannelArguments ArgumentsFor(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(ServiceConfigWith(options.deadline + std::chrono::seconds(2)));
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, options.retry ? 1 : 0);
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, kLargestMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectDelay.count());
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectDelay.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingPause.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeout.count());
  arguments.SetInt("grpc.http2.ping_timeout_ms", kPingTimeout.count());  // in later releases
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(kLargestMessageBytes);
  return arguments;
}

}  // namespace

api::Refusal RefusalOf(const grpc::Status& status) {
  api::StatusDetails details;
  api::Refusal refusal;
  if (details.ParseFromString(status.error_details())) {
    for (const auto& detail : details.details()) {
      if (detail.UnpackTo(&refusal)) return refusal;
    }
  }
  refusal.set_message(status.error_message());
  return refusal;
}

absl::StatusOr<Client> Client::Create(const ClientOptions& options) {
  if (options.deadline <= std::chrono::milliseconds::zero()) {
    return absl::InvalidArgumentError("the deadline must be positive");
  }
  // gRPC aborts the process on such a header.
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is printable ASCII, with no space or line end");
  }
  const auto credentials = CredentialsFor(options);
  if (!credentials.ok()) return credentials.status();
  return Client(grpc::CreateCustomChannel(options.server, *credentials, ArgumentsFor(options)),
                options);
}

Client::Client(std::shared_ptr<grpc::Channel> channel, const ClientOptions& options)
    : channel_(std::move(channel)),
      stubs_(api::InventoryService::NewStub(channel_), api::WarehouseService::NewStub(channel_),
             api::AdminService::NewStub(channel_)),
      token_(options.token),
      deadline_(options.deadline),
      retry_(options.retry) {}

std::unique_ptr<grpc::ClientContext> Client::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  context->AddMetadata("max-reply-bytes", std::to_string(kLargestMessageBytes));
  // A waiting call notices a restart at once, but hides why it cannot connect. So until the address
  // and credentials have worked, a call fails with the cause.
  context->set_wait_for_ready(retry_ && *reached_);
  return context;
}

grpc::Status Client::WatchFlows(
    api::WatchFlowsRequest request,
    const std::function<bool(const api::WatchFlowsResponse&)>& consume) const {
  bool begun = false;
  while (true) {
    const auto context = NewContext();
    const auto feed = stub<Warehouse>().WatchFlows(context.get(), request);
    api::WatchFlowsResponse response;
    bool wanted = true;
    while (wanted && feed->Read(&response)) {
      begun = true;
      *reached_ = true;
      request.set_from_now(false);
      request.set_cursor(response.cursor());
      wanted = consume(response);
    }
    if (!wanted) {
      context->TryCancel();
      while (feed->Read(&response)) {  // Finish waits for responses that have already arrived
      }
    }
    grpc::Status status = feed->Finish();
    if (!wanted) return grpc::Status::OK;
    if (!retry_ || !begun || status.error_code() != grpc::StatusCode::UNAVAILABLE) return status;
    std::this_thread::sleep_for(kFirstReconnectDelay);
  }
}

}  // namespace inventoryd
