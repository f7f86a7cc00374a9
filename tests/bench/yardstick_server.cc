// Two gRPC servers to compare the daemon with. Each answers Freeze until it is killed.
//
//   bench_yardstick ADDRESS REDIS_PORT   the usual design, which makes nothing durable
//   bench_yardstick ADDRESS              an empty handler: the most that gRPC itself can serve
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <hiredis/hiredis.h>

#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

#include "embedded/usual_freeze_script.h"
#include "inventory/v1/inventory.grpc.pb.h"

namespace {

namespace api = ::inventory::v1;

using RedisHandle = std::unique_ptr<redisContext, decltype(&redisFree)>;
using RedisResult = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

// Grows to as many connections as there are calls at once, so no call waits for one.
class RedisPool {
 public:
  explicit RedisPool(int port) : port_(port) {}

  RedisResult Run(const std::vector<std::string>& command) {
    std::vector<const char*> words;
    std::vector<size_t> sizes;
    for (const std::string& word : command) {
      words.push_back(word.data());
      sizes.push_back(word.size());
    }
    RedisHandle redis = Borrow();
    RedisResult result(
        static_cast<redisReply*>(redisCommandArgv(redis.get(), static_cast<int>(words.size()),
                                                  words.data(), sizes.data())),
        freeReplyObject);
    if (!result) throw std::runtime_error(redis->errstr);
    if (result->type == REDIS_REPLY_ERROR) throw std::runtime_error(result->str);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(redis));
    return result;
  }

 private:
  RedisHandle Borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return {redisConnect("127.0.0.1", port_), redisFree};
    }
    RedisHandle redis = std::move(idle_.back());
    idle_.pop_back();
    return redis;
  }

  int port_;
  std::mutex mutex_;
  std::vector<RedisHandle> idle_;
};

class UsualDesign : public api::InventoryService::Service {
 public:
  explicit UsualDesign(int redis_port)
      : pool_(redis_port),
        script_(pool_.Run({"SCRIPT", "LOAD", std::string(usual_freeze_script)})->str) {}

  grpc::Status Freeze(grpc::ServerContext*, const api::FreezeRequest* request,
                      api::FreezeResponse* response) override {
    if (request->lines_size() != 1) return {grpc::INVALID_ARGUMENT, "one line is expected"};
    const api::Line& line = request->lines(0);
    const std::string& id = request->reservation_id();
    const RedisResult result =
        pool_.Run({"EVALSHA", script_, "3", "stock:" + line.sku(), "hold:" + id, "flows", id,
                   line.sku(), std::to_string(line.quantity())});
    if (result->integer < 0) return {grpc::FAILED_PRECONDITION, "INSUFFICIENT_STOCK"};
    response->set_replayed(result->integer == 0);
    api::Reservation& reservation = *response->mutable_reservation();
    reservation.set_reservation_id(id);
    reservation.set_state(api::Reservation::STATE_FROZEN);
    api::Allocation& allocation = *reservation.add_allocations();
    allocation.set_sku(line.sku());
    allocation.set_frozen(line.quantity());
    return grpc::Status::OK;
  }

 private:
  RedisPool pool_;
  std::string script_;
};

std::unique_ptr<grpc::Server> Listen(grpc::ServerBuilder& builder, grpc::Service& service,
                                     const std::string& address) {
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.RegisterService(&service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw std::runtime_error("cannot listen on " + address);
  return server;
}

void ServeUsualDesign(const std::string& address, int redis_port) {
  UsualDesign service(redis_port);
  grpc::ServerBuilder builder;
  Listen(builder, service, address)->Wait();
}

struct EmptyCall {
  grpc::ServerContext context;
  api::FreezeRequest request;
  grpc::ServerAsyncResponseWriter<api::FreezeResponse> writer{&context};
  bool answered = false;
};

void ServeNothing(const std::string& address) {
  constexpr size_t kWaitingCalls = 64;
  api::InventoryService::WithAsyncMethod_Freeze<api::InventoryService::Service> service;
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_MINIMAL_STACK, 1);
  const auto queue = builder.AddCompletionQueue();
  const auto server = Listen(builder, service, address);
  const auto await_call = [&](std::optional<EmptyCall>& slot) {
    EmptyCall& call = slot.emplace();
    service.RequestFreeze(&call.context, &call.request, &call.writer, queue.get(), queue.get(),
                          &slot);
  };
  std::vector<std::optional<EmptyCall>> slots(kWaitingCalls);
  for (auto& slot : slots) await_call(slot);
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) {
    auto& slot = *static_cast<std::optional<EmptyCall>*>(tag);
    if (ok && slot && !std::exchange(slot->answered, true)) {
      slot->writer.Finish({}, grpc::Status::OK, tag);
    } else {
      await_call(slot);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3) {
    ServeUsualDesign(argv[1], std::stoi(argv[2]));
  } else if (argc == 2) {
    ServeNothing(argv[1]);
  } else {
    throw std::runtime_error("usage: bench_yardstick ADDRESS [REDIS_PORT]");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
