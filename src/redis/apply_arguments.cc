#include "redis/apply_arguments.h"

#include <msgpack.h>

#include <algorithm>

namespace inventoryd {
namespace {

// Appends MessagePack to a string.
class Packer : public msgpack_packer {
 public:
  explicit Packer(std::string& bytes) : msgpack_packer{&bytes, Append} {}

  void Text(std::string_view text) {
    msgpack_pack_str(this, text.size());
    msgpack_pack_str_body(this, text.data(), text.size());
  }
  void Versioned(int64_t version, std::string_view record) {
    msgpack_pack_str(this, sizeof version + record.size());
    msgpack_pack_str_body(this, &version, sizeof version);
    msgpack_pack_str_body(this, record.data(), record.size());
  }

 private:
  static int Append(void* bytes, const char* more, size_t size) {
    static_cast<std::string*>(bytes)->append(more, size);
    return 0;
  }
};

// Lua's numbers are doubles, exact up to 2^53. Ids travel as bytes instead.
void AppendNumber(std::string& bytes, int64_t number) {
  AppendRaw(bytes, static_cast<double>(number));
}

// A catalog record from the tables enters Redis, so that stale reads can do without MySQL.
bool IsVersioned(const RecordUse& use) {
  return use.seen.in_redis || (IsCatalog(use.key) && use.seen.message != nullptr);
}

// The same bytes as the script makes of it, so that it can compare them without unpacking.
const std::string& PackCounter(const Counter& counter, std::string& bytes) {
  bytes.clear();
  Packer packer(bytes);
  msgpack_pack_array(&packer, counter.size());
  for (const int64_t slot : counter) msgpack_pack_int64(&packer, slot);
  return bytes;
}

const std::string& PackGuard(const CounterUse& use, std::string& bytes) {
  absl::InlinedVector<int64_t, size_t{4} * kSlotCount> numbers;
  for (int slot = 0; slot < kSlotCount; ++slot) {
    const bool guarded =
        use.low[slot] > -CounterUse::kUnbounded || use.high[slot] < CounterUse::kUnbounded;
    if (!guarded && use.delta[slot] == 0) continue;
    numbers.insert(numbers.end(), {slot, use.low[slot], use.high[slot], use.delta[slot]});
  }
  bytes.clear();
  Packer packer(bytes);
  msgpack_pack_array(&packer, 1 + numbers.size());
  use.seen.from_tables ? msgpack_pack_true(&packer) : msgpack_pack_false(&packer);
  for (const int64_t number : numbers) msgpack_pack_int64(&packer, number);
  return bytes;
}

}  // namespace

std::optional<Counter> UnpackCounter(std::string_view bytes) {
  thread_local const std::unique_ptr<msgpack_zone, decltype(&msgpack_zone_free)> zone(
      msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE), msgpack_zone_free);
  msgpack_zone_clear(zone.get());
  Counter counter{};
  msgpack_object array;
  if (msgpack_unpack(bytes.data(), bytes.size(), nullptr, zone.get(), &array) !=
          MSGPACK_UNPACK_SUCCESS ||
      array.type != MSGPACK_OBJECT_ARRAY || array.via.array.size != counter.size()) {
    return std::nullopt;
  }
  for (size_t slot = 0; slot < counter.size(); ++slot) {
    const msgpack_object& number = array.via.array.ptr[slot];
    if (number.type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
        number.type != MSGPACK_OBJECT_NEGATIVE_INTEGER) {
      return std::nullopt;
    }
    counter[slot] = number.via.i64;
  }
  return counter;
}

void ApplyArguments::EncodeGuards(const Tx& tx) {
  Packer items(items_);
  for (const CounterUse& use : tx.counters()) items.Text(use.key);
  for (const bool wanted : {true, false}) {
    for (const RecordUse& use : tx.records()) {
      if (IsVersioned(use) == wanted) items.Text(use.key);
    }
  }
  for (const CounterUse& use : tx.counters()) {
    items.Text(PackCounter(use.seen.value, scratch_));
    if (Counter planned = use.seen.value; use.delta != Counter{}) {
      items.Text(PackCounter(planned += use.delta, scratch_));
    } else {
      msgpack_pack_false(&items);
    }
    items.Text(PackGuard(use, scratch_));
  }
  for (const RecordUse& use : tx.records()) {
    if (!IsVersioned(use)) continue;
    // The last byte tells a record that has no bytes from one that Redis must have.
    items.Versioned(use.seen.version,
                    use.seen.in_redis ? "" : use.seen.message->SerializeAsString() + '.');
  }
}

size_t ApplyArguments::EncodeWrites(const stored::Entry& change, int64_t version) {
  const auto can_drop = [](const stored::RecordWrite& write) { return !IsCatalog(write.key()); };
  const size_t count = std::ranges::count_if(change.records(), can_drop);
  Packer items(items_);
  Packer droppable(droppable_);
  if (count > 0) {
    msgpack_pack_array(&droppable, 1 + count);
    droppable.Versioned(version, "");
  }
  for (const stored::RecordWrite& write : change.records()) {
    items.Text(write.key());
    items.Versioned(version, write.value());
    if (can_drop(write)) droppable.Text(write.key());
  }
  return count;
}

void ApplyArguments::Encode(const Proposal& proposal) {
  const Tx& tx = *proposal.tx;
  const bool writes = proposal.change != nullptr;
  const int64_t entry_id = writes ? proposal.entry->at.id : 0;
  const size_t versioned = std::ranges::count_if(tx.records(), IsVersioned);
  const size_t written = writes ? proposal.change->records_size() : 0;
  for (std::string* buffer : {&request_, &droppable_, &items_}) buffer->clear();
  Packer items(items_);
  msgpack_pack_array(&items,
                     4 * tx.counters().size() + tx.records().size() + versioned + 2 * written);
  EncodeGuards(tx);
  const size_t droppable = writes ? EncodeWrites(*proposal.change, entry_id) : 0;

  AppendNumber(request_, proposal.term);
  AppendNumber(request_, proposal.epoch.number);
  AppendRaw(request_, proposal.epoch.id);
  AppendRaw(request_, entry_id);
  for (const int64_t number : {int64_t{writes ? proposal.entry->weight : 0}, proposal.lookup,
                               proposal.committed, proposal.held, proposal.droppable}) {
    AppendNumber(request_, number);
  }
  AppendRaw(request_, proposal.caller);
  AppendRaw(request_, proposal.claims_turn);
  for (const size_t count :
       {tx.counters().size(), versioned, tx.records().size() - versioned, droppable}) {
    AppendRaw(request_, static_cast<uint32_t>(count));
  }
}

}  // namespace inventoryd
