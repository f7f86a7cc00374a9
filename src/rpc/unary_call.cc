#include <grpcpp/support/async_unary_call.h>

#include <charconv>

#include "rpc/method.h"

namespace inventoryd {
namespace {

class UnaryCall final : public Event, public Exchange {
 public:
  UnaryCall(const Method& method, Loop& loop)
      : method_(method), loop_(loop), arena_(ArenaIn(first_block_)) {
    ++method.gate.live_calls;
    arena = &arena_;
    method.service.RequestAsyncUnary(method.index, &context_, &bytes_, &responder_, &loop.queue(),
                                     &loop.queue(), static_cast<Event*>(this));
  }

  void Occur(bool ok) override {
    if (ok && stage_ == Stage::kAwaited) {
      stage_ = Stage::kHandled;
      AwaitUnaryCall(method_, loop_);
      if (const v1::Refusal* refusal = Admit()) return Refuse(*refusal);
      method_.handler.unary(*this);
    } else if (stage_ == Stage::kHandled) {
      stage_ = Stage::kSent;
      // The reply may wait long for its client, and takes far less room as bytes.
      arena_.Reset();
      if (status_.ok()) return responder_.Finish(bytes_, status_, static_cast<Event*>(this));
      responder_.FinishWithError(status_, static_cast<Event*>(this));
    } else {
      Gate& gate = method_.gate;
      gate.Return(ticket_);
      if (admitted_) --gate.admitted;
      delete this;
      --gate.live_calls;
    }
  }

  void Reply(Message& message) override {
    size_t size = message.ByteSizeLong();
    if (size > kMaxReplyBytes && size > ReplyLimit() && method_.handler.abridge) {
      method_.handler.abridge(message, ReplyLimit());
      size = message.ByteSizeLong();
    }
    if (size > kMaxReplyBytes && size > ReplyLimit()) {
      return Exchange::Refuse(
          v1::REASON_INVALID_REQUEST,
          std::format("the reply would have {} bytes, and the client accepts {}: ask for fewer",
                      size, ReplyLimit()));
    }
    if (const char* why = method_.gate.AddReply(ticket_, std::max<size_t>(size, 1), Peer())) {
      return Exchange::Refuse(v1::REASON_UNAVAILABLE, why);
    }
    grpc::ByteBuffer bytes = ToBytes(message, size);
    bytes_.Swap(&bytes);
    End(v1::REASON_UNSPECIFIED);
  }

  void Refuse(const v1::Refusal& refusal) override {
    method_.gate.AddReply(ticket_, 0, Peer());
    status_ = ToStatus(refusal);
    End(refusal.reason());
  }

 private:
  enum class Stage { kAwaited, kHandled, kSent };

  static google::protobuf::ArenaOptions ArenaIn(std::span<char> block) {
    google::protobuf::ArenaOptions options;
    options.initial_block = block.data();
    options.initial_block_size = block.size();
    options.start_block_size = 1 << 10;
    options.max_block_size = 64 << 10;
    return options;
  }

  std::function<std::string()> Peer() const {
    return [this] { return context_.peer(); };
  }

  size_t ReplyLimit() const {
    size_t limit = 0;
    const auto& headers = context_.client_metadata();
    if (const auto given = headers.find("max-reply-bytes"); given != headers.end()) {
      std::from_chars(given->second.begin(), given->second.end(), limit);
    }
    return std::max(limit, kMaxReplyBytes);
  }

  v1::Refusal* Admit() {
    arrived_ = Steady::now();
    if (const auto due = context_.deadline(); due != std::chrono::system_clock::time_point::max()) {
      deadline = arrived_ + std::min<Steady::duration>(due - std::chrono::system_clock::now(),
                                                       std::chrono::hours(24));
    }
    if (v1::Refusal* refusal = method_.Authorize(context_, arena, actor)) return refusal;
    if (method_.gate.closed && method_.handler.role != kAnyone) {
      return MakeRefusal(arena, v1::REASON_UNAVAILABLE, "the daemon is stopping");
    }
    admitted_ = true;
    ++method_.gate.admitted;
    ticket_.queue = method_.handler.queue;
    if (method_.handler.role != kAnyone) {
      const char* why = method_.gate.Enter(ticket_, bytes_.Length(), arrived_, deadline, Peer());
      if (why != nullptr) return MakeRefusal(arena, v1::REASON_UNAVAILABLE, why);
    }
    Message* parsed = method_.request_prototype.New(arena);
    request = parsed;
    response = method_.response_prototype.New(arena);
    return method_.Parse(bytes_, *parsed, arena);
  }

  void End(v1::Reason reason) {
    ++method_.stats.calls[reason];
    method_.stats.seconds.Add(std::chrono::duration<double>(Steady::now() - arrived_).count());
    // A lone call has nobody to share the wake-up with.
    if (method_.gate.admitted <= 1) return Occur(true);
    loop_.Post(*this);
  }

  const Method& method_;
  Loop& loop_;
  grpc::ServerContext context_;
  grpc::ByteBuffer bytes_;  // The request, then the response.
  grpc::Status status_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  alignas(std::max_align_t) std::array<char, 768> first_block_;
  Arena arena_;
  Steady::time_point arrived_;
  Gate::Ticket ticket_;
  Stage stage_ = Stage::kAwaited;
  bool admitted_ = false;
};

}  // namespace

void AwaitUnaryCall(const Method& method, Loop& loop) { new UnaryCall(method, loop); }

}  // namespace inventoryd
