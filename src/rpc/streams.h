// Streaming calls. One thread asks their feeds for more, and each has one write in flight at most.
#pragma once

#include "rpc/method.h"
#include "util/periodic.h"

namespace inventoryd {

// Thread-safe. It must outlive the completion queues' threads.
class Streams {
 public:
  explicit Streams(size_t max_open);

  void AwaitCall(const Method& method, grpc::ServerCompletionQueue& queue);
  // Ends every stream, now and from now on, after one last response.
  void EndAll();

 private:
  class Stream;
  // False if there is no room.
  bool Add(std::shared_ptr<Stream> stream);
  void Pump();

  const size_t max_open_;
  std::atomic<bool> ending_ = false;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Stream>> open_;
  Periodic pump_;
};

}  // namespace inventoryd
