// A Bloom filter of the reservation ids in the tables, so that a new id needs no look-up. It stands
// in for one: it says as of which checkpoint it is complete, and the script checks that.
#pragma once

#include <atomic>
#include <mutex>

#include "store/tables.h"

namespace inventoryd {

// Thread-safe. It grows with the ids, by segments. Past `most_bytes` more ids need a look-up, and
// nothing else changes.
class IdFilter {
 public:
  explicit IdFilter(size_t most_bytes);

  // A bounded step; returns whether there is more to read. Throws MysqlError.
  bool Follow(Tables& tables);
  // Whether it now has every id in the locked tables. It does not try if it is busy or far behind.
  // Throws MysqlError.
  bool CatchUp(SealedTx& sealed);

  // Ask for the checkpoint first: ids only ever join.
  std::optional<int64_t> Checkpoint(int unit, int64_t term, const Position& epoch) const;
  // True only for an id that the tables did not have.
  bool RulesOut(std::string_view id) const;
  // Starts the memory read for a RulesOut that comes soon.
  void Prefetch(std::string_view id) const;

 private:
  // One cache line, in which an id sets one bit of each word.
  struct alignas(64) Block {
    std::array<std::atomic<uint64_t>, 8> words;
  };
  struct Segment {
    size_t IndexOf(uint64_t hash) const { return (hash >> 32) * blocks.size() >> 32; }

    std::vector<Block> blocks;
  };
  static constexpr int kMaxSegments = 12;

  // These need `following_`.
  void Grow();
  void Add(std::string_view id);
  bool Advance(const NewIds& holds);

  std::array<Segment, kMaxSegments> segments_;
  std::atomic<int> segment_count_ = 0;

  std::mutex following_;
  size_t bytes_left_;
  size_t room_ = 0;  // Ids that the last segment still takes.
  IdCursor cursor_;
  bool near_end_ = false;
  mutable std::mutex mutex_;
  std::vector<Head> heads_;
};

}  // namespace inventoryd
