// A map that drops what is cold when it weighs too much.
#pragma once

#include <absl/container/inlined_vector.h>

#include <list>

#include "domain/types.h"

namespace inventoryd {

// Not thread-safe, not even to read. Erase and Trim invalidate pointers into it.
template <class Value>
class Cache {
 public:
  Cache() = default;
  Cache(Cache&&) noexcept = default;
  Cache& operator=(Cache&&) noexcept = default;

  Value* Find(std::string_view key) const {
    const auto found = index_.find(Wanted{TextHash()(key), key});
    if (found == index_.end()) return nullptr;
    found->item->is_warm = true;
    return &found->item->value;
  }

  // `heap_bytes` is what the value holds outside itself.
  Value& Put(std::string_view key, Value value, size_t heap_bytes = 0) {
    const Wanted wanted{TextHash()(key), key};
    Item& item = *index_
                      .lazy_emplace(wanted,
                                    [&](const auto& construct) {
                                      const auto added = items_.emplace(items_.end());
                                      added->key.assign(key.begin(), key.end());
                                      construct(Entry{wanted.hash, added});
                                    })
                      ->item;
    const auto bytes = static_cast<uint32_t>(
        kItemBytes + (key.size() > kInlineKeyBytes ? key.size() : 0) + heap_bytes);
    bytes_ = bytes_ + bytes - std::exchange(item.bytes, bytes);
    return item.value = std::move(value);
  }

  void Erase(std::string_view key) {
    const auto found = index_.find(Wanted{TextHash()(key), key});
    if (found == index_.end()) return;
    bytes_ -= found->item->bytes;
    items_.erase(found->item);
    index_.erase(found);
  }

  // Drops the oldest items until `max_bytes` are left. One that was used since its last turn goes
  // to the back instead. The work so follows what was added, and holds no round up.
  void Trim(size_t max_bytes) {
    if (max_bytes == 0) *this = {};
    while (bytes_ > max_bytes) {
      if (std::exchange(items_.front().is_warm, false)) {
        items_.splice(items_.end(), items_, items_.begin());
      } else {
        Erase(items_.front().Key());
      }
    }
  }

 private:
  static constexpr size_t kInlineKeyBytes = 40;

  struct Item {
    std::string_view Key() const { return {key.data(), key.size()}; }

    absl::InlinedVector<char, kInlineKeyBytes> key;
    uint32_t bytes = 0;
    bool is_warm = false;
    Value value{};
  };
  // With its hash, so that growing the index touches no item.
  struct Entry {
    size_t hash;
    std::list<Item>::iterator item;
  };
  struct Wanted {
    size_t hash;
    std::string_view key;
  };
  struct Lookup {
    using is_transparent = void;
    size_t operator()(const auto& it) const { return it.hash; }
    bool operator()(const Entry& a, const Entry& b) const { return a.item == b.item; }
    bool operator()(const Entry& a, const Wanted& b) const {
      return a.hash == b.hash && a.item->Key() == b.key;
    }
  };
  // With its links, and an index that is half full.
  static constexpr size_t kItemBytes = sizeof(Item) + 2 * sizeof(void*) + 2 * sizeof(Entry);

  std::list<Item> items_;  // In the order of their turns.
  absl::flat_hash_set<Entry, Lookup, Lookup> index_;
  size_t bytes_ = 0;
};

}  // namespace inventoryd
