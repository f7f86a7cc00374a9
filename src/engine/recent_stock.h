// Answers of GetStock, kept for callers who accept an old one. Each SKU's is whole in itself.
#pragma once

#include <mutex>

#include "domain/tx/cache.h"

namespace inventoryd {

// Thread-safe, and quick enough for the server's threads.
class RecentStock {
 public:
  // Adds a Stock for each SKU of the request. Returns the indexes of those that it could not fill,
  // because it has no answer that was true at `oldest` or later.
  std::vector<int> Fill(const v1::GetStockRequest& request, Steady::time_point oldest,
                        v1::GetStockResponse& response);
  // The response was true at some moment after `asked`.
  void Keep(const v1::GetStockRequest& request, Steady::time_point asked,
            const v1::GetStockResponse& response);

 private:
  struct Answer {
    Steady::time_point asked;
    std::string stock;
  };

  std::mutex mutex_;
  Cache<Answer> answers_;
};

}  // namespace inventoryd
