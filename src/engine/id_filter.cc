#include "engine/id_filter.h"

namespace inventoryd {
namespace {

constexpr size_t kFirstSegmentBytes = 8 << 20;
constexpr size_t kSegmentGrowth = 3;
// A full segment then lets one new id in a thousand through.
constexpr size_t kBytesPerId = 2;

std::array<uint64_t, 8> MasksOf(uint64_t hash) {
  constexpr uint64_t kOddMixer = 0x9E37'79B9'7F4A'7C15;
  std::array<uint64_t, 8> masks{};
  for (uint64_t rest = hash * kOddMixer; uint64_t& mask : masks) {
    mask = uint64_t{1} << (rest >> 58);
    rest <<= 6;
  }
  return masks;
}

}  // namespace

IdFilter::IdFilter(size_t most_bytes) : bytes_left_(std::max(most_bytes, sizeof(Block))) { Grow(); }

void IdFilter::Grow() {
  const int count = segment_count_;
  const size_t last = count == 0 ? 0 : segments_[count - 1].blocks.size() * sizeof(Block);
  const size_t bytes = std::min(std::max(kFirstSegmentBytes, kSegmentGrowth * last), bytes_left_);
  // A last segment that is smaller than the one before would fill up sooner.
  if (bytes < std::max(last, sizeof(Block)) || count == kMaxSegments) {
    room_ = SIZE_MAX;
    return;
  }
  segments_[count].blocks = std::vector<Block>(bytes / sizeof(Block));
  bytes_left_ -= bytes;
  room_ = bytes / kBytesPerId;
  ++segment_count_;
}

void IdFilter::Add(std::string_view id) {
  if (room_ == 0) Grow();
  --room_;
  const uint64_t hash = StableHash(id);
  Segment& segment = segments_[segment_count_ - 1];
  auto& words = segment.blocks[segment.IndexOf(hash)].words;
  for (size_t index = 0; const uint64_t mask : MasksOf(hash)) {
    std::atomic<uint64_t>& word = words[index++];
    word.store(word.load(std::memory_order_relaxed) | mask, std::memory_order_relaxed);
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
  const uint64_t hash = StableHash(id);
  for (const Segment& segment : std::span(segments_).first(segment_count_)) {
    __builtin_prefetch(&segment.blocks[segment.IndexOf(hash)]);
  }
}

bool IdFilter::RulesOut(std::string_view id) const {
  const uint64_t hash = StableHash(id);
  const std::array<uint64_t, 8> masks = MasksOf(hash);
  const auto is_set = [](const std::atomic<uint64_t>& word, uint64_t mask) {
    return (word.load(std::memory_order_relaxed) & mask) != 0;
  };
  return std::ranges::none_of(std::span(segments_).first(segment_count_), [&](const Segment& it) {
    return std::ranges::equal(it.blocks[it.IndexOf(hash)].words, masks, is_set);
  });
}

}  // namespace inventoryd
