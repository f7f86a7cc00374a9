#include "cli/session.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>
#include <thread>

#include "cli/output/text.h"
#include "grpc/health/v1/health.pb.h"

namespace inventoryd::cli {
namespace {

using namespace std::chrono_literals;

std::string ReadToken(const SessionOptions& options) {
  constexpr size_t kMostTokenBytes = 4096;
  if (options.token_file.empty()) return options.token;
  std::ifstream file(options.token_file);
  std::string text(kMostTokenBytes, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (!file.is_open() || file.bad()) {
    throw BadInput(
        std::format("--token-file {}: {}", Quoted(options.token_file), std::strerror(errno)));
  }
  const std::string_view token = Trim(text);
  if (token.empty() || token.find_first_of(" \t\n") != std::string_view::npos) {
    throw BadInput(
        std::format("--token-file {} must hold one token alone", Quoted(options.token_file)));
  }
  return std::string(token);
}

Client NewClient(const SessionOptions& options, Duration timeout, bool retry) {
  auto client = Client::Create({.server = options.server,
                                .token = ReadToken(options),
                                .tls = options.tls,
                                .tls_ca = options.tls_ca,
                                .tls_cert = options.tls_cert,
                                .tls_key = options.tls_key,
                                .deadline = std::chrono::ceil<std::chrono::milliseconds>(timeout),
                                .retry = retry});
  if (!client.ok()) throw BadInput(Printable(std::string(client.status().message())));
  return *std::move(client);
}

ExitCode ExitCodeFor(grpc::StatusCode code) {
  switch (code) {
    case grpc::StatusCode::INVALID_ARGUMENT:
      return ExitCode::kBadInput;
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      return ExitCode::kDenied;
    case grpc::StatusCode::FAILED_PRECONDITION:
    case grpc::StatusCode::NOT_FOUND:
    case grpc::StatusCode::ALREADY_EXISTS:
    case grpc::StatusCode::ABORTED:
    case grpc::StatusCode::OUT_OF_RANGE:
    case grpc::StatusCode::DATA_LOSS:
      return ExitCode::kRefused;
    default:
      return ExitCode::kUnavailable;
  }
}

}  // namespace

Session::Session(const SessionOptions& options, Patience patience)
    : server_(Printable(options.server)),
      json_(options.json),
      timeout_(options.timeout.value_or(patience == Patience::kBulk ? 60s : 10s)),
      client_(NewClient(options, timeout_, patience != Patience::kProbe)) {}

void Session::Connect() const {
  if (!connected_) Serving();
}

bool Session::Serving() const {
  namespace health = grpc::health::v1;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout_);
  context.set_wait_for_ready(false);
  grpc::CompletionQueue queue;
  grpc::TemplatedGenericStub<health::HealthCheckRequest, health::HealthCheckResponse> stub(
      client_.channel());
  health::HealthCheckResponse response;
  grpc::Status status;
  const std::string method = "/grpc.health.v1.Health/Check";
  const auto call = stub.PrepareUnaryCall(&context, method, {}, &queue);
  call->StartCall();
  call->Finish(&response, &status, nullptr);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);

  // Any other code is an answer, as from a proxy that does not pass the health service on.
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE ||
      status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    throw Failure(ExitCode::kUnavailable, "UNREACHABLE",
                  std::format("cannot reach {}: {}\nCheck --server, and that the --tls flags match "
                              "the daemon's settings.",
                              server_, Printable(status.error_message())));
  }
  connected_ = true;
  return status.ok() && response.status() == health::HealthCheckResponse::SERVING;
}

void Session::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  const ExitCode code = ExitCodeFor(status.error_code());
  const api::Reason reason = RefusalOf(status).reason();
  std::string message = Printable(status.error_message());
  if (reason == api::REASON_UNSPECIFIED) {
    throw Failure(code, "UNAVAILABLE", std::format("no answer from {}: {}", server_, message));
  }
  if (reason == api::REASON_UNAUTHENTICATED) {
    message += "\nGive a token with --token-file, --token or INVENTORYCTL_TOKEN.";
  }
  const std::string name(api::Reason_Name(reason));
  throw Failure(code, name.substr(name.find('_') + 1), message);
}

void Session::ForEachStock(api::GetStockRequest request, std::span<const std::string> skus,
                           const std::function<void(const api::GetStockResponse&)>& consume) const {
  constexpr size_t kMostSkusPerCall = 250;
  Connect();
  for (size_t per_call = kMostSkusPerCall; !skus.empty();) {
    const auto some = skus.first(std::min(per_call, skus.size()));
    request.mutable_skus()->Assign(some.begin(), some.end());
    const auto reply = client_.Call(&Client::Orders::GetStock, request);
    // Only the daemon knows how many levels they have, and it refuses too many.
    if (RefusalOf(reply.status).reason() == api::REASON_INVALID_REQUEST && some.size() > 1) {
      per_call = some.size() / 2;
      continue;
    }
    Check(reply.status);
    consume(reply.response);
    skus = skus.subspan(some.size());
  }
}

void Session::RequireFlush() const {
  if (AwaitFlush(timeout_)) return;
  throw Failure(ExitCode::kUnavailable, "UNAVAILABLE",
                "the daemon's tables are too far behind its writes; see `inventoryctl status`");
}

void Session::CatchUp() const {
  if (!AwaitFlush(std::min<Duration>(timeout_, 3s))) {
    Warn("the daemon's tables are behind, so this list may lack the latest writes");
  }
}

// Under load the backlog is never empty, but it soon holds only entries newer than this call.
bool Session::AwaitFlush(Duration timeout) const {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const auto waited = std::chrono::steady_clock::now() - start;
    const auto status = Call(&Client::Admin::GetStatus, api::GetStatusRequest());
    if (std::ranges::all_of(status.units(), [&](const api::UnitStatus& unit) {
          return unit.unflushed_flows() == 0 || ToDuration(unit.flush_delay()) < waited;
        })) {
      return true;
    }
    if (waited > timeout) return false;
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace inventoryd::cli
