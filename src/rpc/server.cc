#include "rpc/server.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>

#include "grpc/health/v1/health.pb.h"
#include "inventory/v1/inventory.pb.h"
#include "rpc/acceptor.h"
#include "rpc/streams.h"
#include "store/chain.h"

namespace inventoryd {
namespace {

constexpr int kMaxRequestBytes = 8 << 20;
constexpr int kMaxStreamsPerConnection = 2'048;
// Calls that each method awaits ahead; more would only leave the cache.
constexpr int kCallsAwaited = 16;
constexpr std::chrono::seconds kDrainTime(8);
constexpr size_t kMaxFlowStreams = 64;
constexpr size_t kMaxHealthStreams = 10'000;

constexpr std::chrono::seconds kHandshakeTimeout(10);
constexpr std::chrono::seconds kPingPause(10);
constexpr std::chrono::seconds kPingTimeout(10);
constexpr std::chrono::seconds kLeastClientPingPause(1);

void SetConnectionLimits(grpc::ServerBuilder& builder, const ServerSettings& settings) {
  const auto set_time = [&](const char* name, std::chrono::milliseconds time) {
    builder.AddChannelArgument(name, static_cast<int>(time.count()));
  };
  set_time(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeTimeout);
  // Without pings, a client whose host has vanished keeps its streams for two hours.
  set_time(GRPC_ARG_KEEPALIVE_TIME_MS, kPingPause);
  set_time(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeout);
  set_time("grpc.http2.ping_timeout_ms", kPingTimeout);  // What later releases of gRPC go by.
  set_time(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kLeastClientPingPause);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A client resolves our name again only when a connection ends. Calls under way go on in the old
  // connection for as long as they take.
  if (settings.max_connection_age.count() > 0) {
    set_time(GRPC_ARG_MAX_CONNECTION_AGE_MS, settings.max_connection_age);
  }
}

std::vector<const google::protobuf::ServiceDescriptor*> AllServices() {
  // A file of services alone has no other symbol that would make the linker keep it.
  [[maybe_unused]] static const void* volatile const keep =
      &descriptor_table_inventory_2fv1_2finventory_2eproto;
  std::vector<const google::protobuf::ServiceDescriptor*> services;
  for (const auto* file : {google::protobuf::DescriptorPool::generated_pool()->FindFileByName(
                               "inventory/v1/inventory.proto"),
                           grpc::health::v1::HealthCheckRequest::descriptor()->file()}) {
    for (int index = 0; index < file->service_count(); ++index) {
      services.push_back(file->service(index));
    }
  }
  return services;
}

}  // namespace

struct Server::Parts {
  Gate gate;
  std::deque<RawService> services;
  std::deque<Method> methods;
  std::deque<Loop> loops;
  std::unique_ptr<grpc::Server> server;
  // Apart, so that neither takes the other's room, and a feed that waits for MySQL delays no
  // health.
  Streams flow_streams{kMaxFlowStreams};
  Streams health_streams{kMaxHealthStreams};
  std::vector<std::jthread> threads;
  std::optional<Acceptor> acceptor;
};

Server::Server(const ServerSettings& settings, const Handlers& handlers, QueueDelay queue_delay,
               CallStats& stats)
    : parts_(new Parts{{settings, std::move(queue_delay)}}) {
  // Debian builds Abseil with this debugging aid on, and gRPC then pays for it at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  std::vector<Socket> listeners = Listen(settings.listen.host, settings.listen.port);
  if (listeners.empty()) {
    throw SetupError(
        std::format("listen: cannot serve on {}: the address is in use or not of this machine",
                    settings.listen.ToString()));
  }
  auto entrance = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      parts_->gate.credentials.ForServer());
  SetConnectionLimits(builder, settings);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Replies are never compressed, and each filter costs every call. Requests still may be.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_COMPRESSION, 0);
  // The engine drops overdue calls itself, without a timer for each.
  builder.AddChannelArgument("grpc.enable_deadline_checking", 0);

  std::vector<bool> streaming;
  auto* factory = google::protobuf::MessageFactory::generated_factory();
  for (const google::protobuf::ServiceDescriptor* descriptor : AllServices()) {
    RawService& service = parts_->services.emplace_back(*descriptor);
    builder.RegisterService(&service);
    for (int index = 0; index < descriptor->method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *descriptor->method(index);
      parts_->methods.push_back({parts_->gate, service, index,
                                 handlers.at(std::string(method.input_type()->full_name())),
                                 *factory->GetPrototype(method.input_type()),
                                 *factory->GetPrototype(method.output_type()),
                                 stats.methods[std::string(method.name())]});
      streaming.push_back(method.server_streaming());
    }
  }
  const unsigned threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
  while (parts_->loops.size() < threads) parts_->loops.emplace_back(builder.AddCompletionQueue());
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw SetupError("gRPC did not start");
  for (Loop& loop : parts_->loops) {
    for (size_t index = 0; index < parts_->methods.size(); ++index) {
      const Method& method = parts_->methods[index];
      Streams& streams =
          method.handler.role == kAnyone ? parts_->health_streams : parts_->flow_streams;
      if (streaming[index]) streams.AwaitCall(method, loop.queue());
      for (int call = 0; call < kCallsAwaited && !streaming[index]; ++call) {
        AwaitUnaryCall(method, loop);
      }
    }
    parts_->threads.emplace_back([&loop] { loop.Run(); });
  }
  parts_->acceptor.emplace(std::move(listeners), std::move(entrance));
}

Server::~Server() {
  constexpr std::chrono::milliseconds kStep(2);
  Gate& gate = parts_->gate;
  gate.closed = true;
  parts_->flow_streams.EndAll();
  parts_->health_streams.EndAll();
  const Steady::time_point until = Steady::now() + kDrainTime;
  while (gate.admitted > 0 && Steady::now() < until) std::this_thread::sleep_for(kStep);
  parts_->acceptor.reset();
  // An idle client does not acknowledge a shutdown, so gRPC would wait out a longer deadline.
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
  while (gate.live_calls > 0) std::this_thread::sleep_for(kStep);
  for (Loop& loop : parts_->loops) loop.queue().Shutdown();
}

}  // namespace inventoryd
