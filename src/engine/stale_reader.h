// Answers a GetStock from Redis alone, with no proof that it is current.
#pragma once

#include "engine/context.h"

namespace inventoryd {

// Thread-safe.
class StaleReader {
 public:
  explicit StaleReader(const EngineContext& context) : context_(context) {}

  // Blocks. UNAVAILABLE for a SKU that has not been read since its unit last opened.
  void Read(Operation& operation, Arena* arena);

 private:
  const EngineContext context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<LiveStore>> units_;
};

}  // namespace inventoryd
