#include "rpc/streams.h"

#include <grpcpp/support/async_stream.h>

#include "store/reports.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kPumpPause(25);

}  // namespace

class Streams::Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Streams& owner, const Method& method, grpc::ServerCompletionQueue& queue)
      : owner_(owner), method_(method), queue_(queue), counted_(&method.gate.live_calls) {
    ++*counted_;
  }

  void Await() {
    Event* done = Then([](Stream& self, bool) { self.gone_ = true; });
    context_.AsyncNotifyWhenDone(done);
    method_.service.RequestAsyncServerStreaming(
        method_.index, &context_, &bytes_, &writer_, &queue_, &queue_,
        Then([done](Stream& self, bool ok) {
          if (ok) return self.Start();
          delete done;  // gRPC never delivers it for a call that did not start.
        }));
  }

  // On the pump's thread. False once it has ended.
  bool Advance(bool ending) {
    if (gone_) return false;
    if (writing_) return true;
    if (IsRevoked()) return false;
    const std::unique_ptr<Message> response(method_.response_prototype.New());
    bool has_more = false;
    try {
      has_more = feed_->Next(*response);
    } catch (const StaleCursor& error) {
      End(*MakeRefusal(&arena_, v1::REASON_STALE_CURSOR, error.what()));
      return false;
    }
    if (has_more && !(ending && std::exchange(said_farewell_, true))) {
      writing_ = true;
      writer_.Write(ToBytes(*response, response->ByteSizeLong()), Then([](Stream& self, bool ok) {
                      if (!ok) self.gone_ = true;
                      self.writing_ = false;
                      self.owner_.pump_.Wake();
                    }));
      return true;
    }
    if (ending) End(*MakeRefusal(&arena_, v1::REASON_UNAVAILABLE, "the daemon is stopping"));
    return !ending;
  }

 private:
  struct Uncount {
    void operator()(std::atomic<int64_t>* count) const { --*count; }
  };

  // A tag that keeps the stream alive until it has occurred.
  Event* Then(std::function<void(Stream&, bool)> action) {
    struct Step : Event {
      std::shared_ptr<Stream> stream;
      std::function<void(Stream&, bool)> action;
      void Occur(bool ok) override {
        const std::unique_ptr<Step> self(this);
        action(*stream, ok);
      }
    };
    auto* step = new Step;
    step->stream = shared_from_this();
    step->action = std::move(action);
    return step;
  }

  void Start() {
    owner_.AwaitCall(method_, queue_);
    std::string_view actor;
    if (const v1::Refusal* refusal = method_.Authorize(context_, &arena_, actor))
      return End(*refusal);
    Message& request = *method_.request_prototype.New(&arena_);
    if (const v1::Refusal* refusal = method_.Parse(bytes_, request, &arena_)) return End(*refusal);
    feed_ = method_.handler.stream(request);
    if (!owner_.Add(shared_from_this())) {
      return End(*MakeRefusal(&arena_, v1::REASON_UNAVAILABLE, "too many streams are open"));
    }
    ++method_.stats.calls[0];
  }

  // Ends the stream if its token has been withdrawn since it began.
  bool IsRevoked() {
    Arena arena;
    std::string_view actor;
    const v1::Refusal* refusal = method_.Authorize(context_, &arena, actor);
    if (refusal != nullptr) End(*refusal);
    return refusal != nullptr;
  }

  void End(const v1::Refusal& refusal) {
    ++method_.stats.calls[refusal.reason()];
    writer_.Finish(ToStatus(refusal), Then([](Stream&, bool) {}));
  }

  Streams& owner_;
  const Method& method_;
  grpc::ServerCompletionQueue& queue_;
  const std::unique_ptr<std::atomic<int64_t>, Uncount> counted_;
  Arena arena_;
  grpc::ServerContext context_;
  grpc::ByteBuffer bytes_;
  grpc::ServerAsyncWriter<grpc::ByteBuffer> writer_{&context_};
  std::unique_ptr<Feed> feed_;
  std::atomic<bool> writing_ = false;
  std::atomic<bool> gone_ = false;
  bool said_farewell_ = false;
};

Streams::Streams(size_t max_open)
    : max_open_(max_open), pump_(kPumpPause, [this](const std::stop_token&) { Pump(); }) {}

void Streams::AwaitCall(const Method& method, grpc::ServerCompletionQueue& queue) {
  std::make_shared<Stream>(*this, method, queue)->Await();
}

void Streams::EndAll() {
  ending_ = true;
  pump_.Wake();
}

bool Streams::Add(std::shared_ptr<Stream> stream) {
  const std::lock_guard lock(mutex_);
  if (open_.size() >= max_open_) return false;
  open_.push_back(std::move(stream));
  pump_.Wake();
  return true;
}

void Streams::Pump() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Stream>> streams = open_;
  lock.unlock();
  for (const std::shared_ptr<Stream>& stream : streams) {
    if (stream->Advance(ending_)) continue;
    const std::lock_guard removing(mutex_);
    std::erase(open_, stream);
  }
}

}  // namespace inventoryd
