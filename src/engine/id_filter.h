// A Bloom filter of the reservation ids in the tables, so that a new id needs no look-up. It stands
// in for one: it says as of which checkpoint it is complete, and the script checks that.
#pragma once

#include <atomic>
#include <mutex>

#include "store/tables.h"

namespace inventoryd {

// Its size is fixed: as it fills, more ids need a look-up, and nothing else changes.
class IdFilter {
 public:
  explicit IdFilter(size_t bytes);

  // For one thread. A bounded step; returns whether there is more to read. Throws MysqlError.
  bool Follow(Tables& tables);

  // These are thread-safe. Ask for the checkpoint first: ids only ever join.
  std::optional<int64_t> Checkpoint(int unit, const Position& epoch) const;
  bool MayContain(std::string_view id) const;
  // Starts the memory read for a MayContain that comes soon.
  void Prefetch(std::string_view id) const;

 private:
  // One cache line, in which an id sets one bit of each word.
  struct alignas(64) Block {
    std::array<std::atomic<uint64_t>, 8> words;
  };
  struct Bits {
    size_t block;
    std::array<uint64_t, 8> masks;
  };
  Bits BitsOf(std::string_view id) const;

  std::vector<Block> blocks_;
  int64_t cursor_ = 0;
  mutable std::mutex mutex_;
  std::vector<Head> heads_;
};

}  // namespace inventoryd
