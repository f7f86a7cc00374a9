#include "engine/id_filter.h"

#include <sys/mman.h>

namespace inventoryd {

IdFilter::IdFilter(size_t bytes) : block_count_(std::max<size_t>(bytes / sizeof(Block), 1)) {
  const size_t size = block_count_ * sizeof(Block);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  blocks_ = {static_cast<Block*>(memory), {size}};
  // Each id is at a random place, so with small pages each would miss the TLB.
  madvise(memory, size, MADV_HUGEPAGE);
  std::uninitialized_value_construct_n(blocks_.get(), block_count_);
}

void IdFilter::Unmap::operator()(Block* first) const { munmap(first, bytes); }

IdFilter::Bits IdFilter::BitsOf(std::string_view id) const {
  constexpr uint64_t kOddMixer = 0x9E37'79B9'7F4A'7C15;
  const uint64_t hash = StableHash(id);
  Bits bits{.block = (hash >> 32) * block_count_ >> 32};
  uint64_t rest = hash * kOddMixer;
  for (uint64_t& mask : bits.masks) {
    mask = uint64_t{1} << (rest >> 58);
    rest <<= 6;
  }
  return bits;
}

void IdFilter::Add(std::string_view id) {
  const Bits bits = BitsOf(id);
  for (size_t index = 0; index < bits.masks.size(); ++index) {
    std::atomic<uint64_t>& word = blocks_[bits.block].words[index];
    word.store(word.load(std::memory_order_relaxed) | bits.masks[index], std::memory_order_relaxed);
  }
}

bool IdFilter::Advance(const NewIds& holds) {
  cursor_ = holds.cursor;
  near_end_ = holds.complete;
  return near_end_;
}

bool IdFilter::Follow(Tables& tables) {
  const std::lock_guard following(following_);
  std::vector<Head> heads;
  if (!Advance(tables.ReadNewIds(cursor_, std::bind_front(&IdFilter::Add, this), heads)))
    return true;
  const std::lock_guard lock(mutex_);
  heads_ = std::move(heads);
  return false;
}

bool IdFilter::CatchUp(SealedTx& sealed) {
  const std::unique_lock following(following_, std::try_to_lock);
  if (!following || !near_end_) return false;
  return Advance(sealed.ReadNewIds(cursor_, std::bind_front(&IdFilter::Add, this)));
}

std::optional<int64_t> IdFilter::Checkpoint(int unit, int64_t term, const Position& epoch) const {
  const std::lock_guard lock(mutex_);
  if (unit >= std::ssize(heads_) || heads_[unit].term != term || !heads_[unit].IsOpenIn(epoch)) {
    return std::nullopt;
  }
  return heads_[unit].checkpoint;
}

void IdFilter::Prefetch(std::string_view id) const {
  __builtin_prefetch(&blocks_[BitsOf(id).block]);
}

bool IdFilter::RulesOut(std::string_view key) const {
  if (KindOf(key) != KeyKind::kReservation) return false;
  const Bits bits = BitsOf(key.substr(1));
  for (size_t index = 0; index < bits.masks.size(); ++index) {
    const uint64_t word = blocks_[bits.block].words[index].load(std::memory_order_relaxed);
    if ((word & bits.masks[index]) == 0) return true;
  }
  return false;
}

}  // namespace inventoryd
