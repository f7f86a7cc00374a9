// Answers a GetStock from Redis alone, with no proof that it is current.
#pragma once

#include "engine/context.h"

namespace inventoryd {

// Thread-safe.
class StaleReader {
 public:
  explicit StaleReader(const EngineContext& context)
      : redis_(context.redis), monitor_(context.monitor) {}

  // Blocks. A SKU is unknown unless it has been read in this way since its unit last opened; if all
  // are, the answer is UNAVAILABLE.
  Outcome Read(const v1::GetStockRequest& request, Arena* arena);

 private:
  void Load(const StoreState& state, std::span<const Key> keys, View& whole, TextSet& lacking);

  const LiveStoreFactory& redis_;
  const Monitor& monitor_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<LiveStore>> units_;
};

}  // namespace inventoryd
