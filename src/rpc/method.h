// What unary and streaming calls share: their method, and the checks before a handler runs.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>

#include "rpc/gate.h"

namespace inventoryd {

// A tag on a completion queue.
class Event {
 public:
  virtual ~Event() = default;
  virtual void Occur(bool ok) = 0;
};

// A completion queue, and the way onto its thread. gRPC wakes that thread for each reply that is
// sent from another; handing over a batch's replies together wakes it once.
class Loop : private Event {
 public:
  explicit Loop(std::unique_ptr<grpc::ServerCompletionQueue> queue) : queue_(std::move(queue)) {}

  grpc::ServerCompletionQueue& queue() { return *queue_; }
  // Until the queue is shut down.
  void Run();
  // From any thread: makes the event occur on the loop's.
  void Post(Event& event);

 private:
  void Occur(bool ok) override;

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::mutex mutex_;
  std::vector<Event*> posted_;
  grpc::Alarm alarm_;
};

// Serves a service from its descriptor. Requests arrive as bytes, so that one which is refused for
// load or for its token is never parsed.
class RawService : public grpc::Service {
 public:
  explicit RawService(const google::protobuf::ServiceDescriptor& service);
  using grpc::Service::RequestAsyncServerStreaming;
  using grpc::Service::RequestAsyncUnary;

 private:
  std::deque<std::string> paths_;
};

struct Method {
  Gate& gate;
  RawService& service;
  int index;
  const Handler& handler;
  const Message& request_prototype;
  const Message& response_prototype;
  MethodStats& stats;

  // These return null, or the refusal.
  v1::Refusal* Authorize(const grpc::ServerContext& context, Arena* arena,
                         std::string_view& actor) const;
  v1::Refusal* Parse(grpc::ByteBuffer& bytes, Message& request, Arena* arena) const;
};

// `size` is from the message's latest ByteSizeLong.
grpc::ByteBuffer ToBytes(const Message& message, size_t size);
grpc::Status ToStatus(const v1::Refusal& refusal);

// Waits for the method's next call. That call waits for the one after it, and deletes itself.
void AwaitUnaryCall(const Method& method, Loop& loop);

}  // namespace inventoryd
