#include "redis/apply_arguments.h"

#include <arpa/inet.h>

#include <algorithm>

namespace inventoryd {
namespace {

// MessagePack's headers with a 32-bit size.
enum class Header : char { kString = '\xdb', kArray = '\xdd' };

void AppendHeader(std::string& bytes, Header header, size_t size) {
  bytes += static_cast<char>(header);
  AppendRaw(bytes, htonl(static_cast<uint32_t>(size)));
}

void AppendItem(std::string& bytes, std::string_view item) {
  AppendHeader(bytes, Header::kString, item.size());
  bytes += item;
}

void AppendVersioned(std::string& bytes, int64_t version, std::string_view record) {
  AppendHeader(bytes, Header::kString, sizeof version + record.size());
  AppendRaw(bytes, version);
  bytes += record;
}

// Lua's numbers are doubles, exact up to 2^53. Ids travel as bytes instead.
void AppendNumber(std::string& bytes, int64_t number) {
  AppendRaw(bytes, static_cast<double>(number));
}

// A catalog record from the tables enters Redis, so that stale reads can do without MySQL.
bool IsVersioned(const RecordUse& use) {
  return use.seen.in_redis || (IsCatalog(use.key) && use.seen.message != nullptr);
}

void AppendGuard(std::string& bytes, const CounterUse& use) {
  bytes += static_cast<char>(use.seen.from_tables);
  if (use.seen.from_tables) {
    for (const int64_t slot : use.seen.value) AppendNumber(bytes, slot);
  }
  for (size_t slot = 0; slot < kSlotCount; ++slot) {
    const bool guarded =
        use.low[slot] > -CounterUse::kUnbounded || use.high[slot] < CounterUse::kUnbounded;
    if (!guarded && use.delta[slot] == 0) continue;
    bytes += static_cast<char>(slot);
    for (const int64_t number : {use.low[slot], use.high[slot], use.delta[slot]}) {
      AppendNumber(bytes, number);
    }
  }
}

}  // namespace

void ApplyArguments::EncodeGuards(const Tx& tx) {
  for (const CounterUse& use : tx.counters()) AppendItem(items_, use.key);
  for (const bool wanted : {true, false}) {
    for (const RecordUse& use : tx.records()) {
      if (IsVersioned(use) == wanted) AppendItem(items_, use.key);
    }
  }
  for (const CounterUse& use : tx.counters()) {
    guard_.clear();
    AppendGuard(guard_, use);
    AppendItem(items_, guard_);
  }
  for (const RecordUse& use : tx.records()) {
    if (!IsVersioned(use)) continue;
    AppendVersioned(items_, use.seen.version,
                    use.seen.in_redis ? "" : use.seen.message->SerializeAsString());
  }
}

size_t ApplyArguments::EncodeWrites(const stored::Entry& change, int64_t version) {
  const auto can_drop = [](const stored::RecordWrite& write) { return !IsCatalog(write.key()); };
  const size_t count = std::count_if(change.records().begin(), change.records().end(), can_drop);
  if (count > 0) {
    AppendHeader(droppable_, Header::kArray, 1 + count);
    AppendVersioned(droppable_, version, "");
  }
  for (const stored::RecordWrite& write : change.records()) {
    AppendItem(items_, write.key());
    AppendVersioned(items_, version, write.value());
    if (can_drop(write)) AppendItem(droppable_, write.key());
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
  AppendHeader(items_, Header::kArray,
               2 * tx.counters().size() + tx.records().size() + versioned + 2 * written);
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
