// A Bloom filter of the reservation ids in the tables, so that a new id needs no look-up. It stands
// in for one: it says as of which checkpoint it is complete, and the script checks that.
#pragma once

#include <atomic>
#include <mutex>

#include "store/tables.h"

namespace inventoryd {

// Thread-safe. Its size is fixed: as it fills, more ids need a look-up, and nothing else changes.
class IdFilter {
 public:
  explicit IdFilter(size_t bytes);

  // A bounded step; returns whether there is more to read. Throws MysqlError.
  bool Follow(Tables& tables);
  // Whether it now has every id in the locked tables. It does not try if it is busy or far behind.
  // Throws MysqlError.
  bool CatchUp(SealedTx& sealed);

  // Ask for the checkpoint first: ids only ever join.
  std::optional<int64_t> Checkpoint(int unit, int64_t term, const Position& epoch) const;
  // True only for the key of a reservation that the tables did not have.
  bool RulesOut(std::string_view key) const;
  // Starts the memory read for a RulesOut that comes soon.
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
  // These need `following_`.
  void Add(std::string_view id);
  bool Advance(const NewIds& holds);

  struct Unmap {
    size_t bytes;
    void operator()(Block* first) const;
  };

  const size_t block_count_;
  std::unique_ptr<Block[], Unmap> blocks_;  // NOLINT(modernize-avoid-c-arrays): sized at run time.
  std::mutex following_;
  IdCursor cursor_;
  bool near_end_ = false;
  mutable std::mutex mutex_;
  std::vector<Head> heads_;
};

}  // namespace inventoryd
