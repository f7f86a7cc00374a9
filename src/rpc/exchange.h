// One call as its handler sees it, and the table of handlers. Nothing here knows gRPC's API.
#pragma once

#include <google/protobuf/descriptor.h>

#include "engine/call.h"
#include "inventory/v1/refusal.pb.h"
#include "rpc/access.h"

namespace inventoryd {

// It ends with exactly one Reply or Refuse, from any thread, and is gone afterwards.
class Exchange : public Call {
 public:
  virtual void Reply(Message& response) = 0;
  virtual void Refuse(const v1::Refusal& refusal) = 0;
  void Refuse(v1::Reason reason, std::string message) {
    Refuse(*MakeRefusal(arena, reason, std::move(message)));
  }
  void OnDone() override { on_done(*this); }

  const Message* request = nullptr;
  Message* response = nullptr;  // Empty at first.
  Operation only_operation;     // Room for `operations` in the common case.
  std::function<void(Exchange&)> on_done;
};

// The responses of a streaming call. For one thread at a time.
class Feed {
 public:
  virtual ~Feed() = default;
  // False if there is nothing to send yet. It may block briefly. Throws StaleCursor.
  virtual bool Next(Message& response) = 0;
};

struct Handler {
  Role role = kAdminRole;
  // Returns what is wrong with the request, or "".
  std::function<std::string(const Message& request)> validate;
  // One of these. Neither may block.
  std::function<void(Exchange&)> unary;
  std::function<std::unique_ptr<Feed>(const Message& request)> stream;
  // Makes a response fit so many bytes. Where there is no way to, a longer one is refused, so a
  // write must have one or stay short.
  std::function<void(Message& response, size_t bytes)> abridge;
  // Which of the engine's queues it goes through. It is refused while that is full.
  enum class Queue { kNone, kReads, kWrites } queue = Queue::kNone;
};

// By the full name of the request type. Methods that share one differ in whether they stream.
using Handlers = std::map<std::string, Handler, std::less<>>;

}  // namespace inventoryd
