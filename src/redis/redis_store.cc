// Speaks the formats that apply.lua describes.
#include <bit>
#include <cstring>

#include "embedded/kApplyScript.h"
#include "embedded/kProbeScript.h"
#include "redis/router.h"

namespace inventoryd {
namespace {

template <class Number>
void Pack(std::string& bytes, Number number) {
  bytes.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
}
// Lua's numbers are doubles, exact up to 2^53. Ids travel as bytes instead.
void PackNumber(std::string& bytes, int64_t number) { Pack(bytes, static_cast<double>(number)); }

template <class Number>
Number Unpack(std::string_view& bytes) {
  Number number{};
  if (bytes.size() < sizeof number) throw RedisError("Redis holds a damaged value");
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}
int64_t UnpackNumber(std::string_view& bytes) {
  const auto number = Unpack<double>(bytes);
  if (!(std::abs(number) <= CounterUse::kUnbounded)) throw RedisError("Redis holds a bad number");
  return static_cast<int64_t>(number);
}
Position UnpackPosition(std::string_view& bytes) {
  return {UnpackNumber(bytes), Unpack<int64_t>(bytes)};
}
int64_t IdOf(const redisReply& reply) {
  std::string_view bytes = TextOf(reply);
  return Unpack<int64_t>(bytes);
}

// Takes a value from Redis into the view, or forgets the key if there is none.
void Adopt(std::string_view key, const redisReply& value, View& view) {
  std::string_view bytes = TextOf(value);
  if (value.type != REDIS_REPLY_STRING) {
    view.Forget(key);
  } else if (IsCounter(key)) {
    SeenCounter counter;
    for (int64_t& slot : counter.value) slot = UnpackNumber(bytes);
    view.SetCounter(key, counter);
  } else {
    const auto version = Unpack<int64_t>(bytes);
    view.SetRecord(key, bytes, {.version = version, .in_redis = true});
    if (view.FindRecord(key)->damaged) throw RedisError("Redis holds a damaged " + Describe(key));
  }
}

// A catalog record from the tables enters Redis, so that stale reads can do without MySQL.
bool IsVersioned(const RecordUse& use) {
  return use.seen.in_redis || (IsCatalog(use.key) && use.seen.message != nullptr);
}

void PackGuard(std::string& bytes, const CounterUse& use) {
  bytes += static_cast<char>(use.seen.from_tables);
  if (use.seen.from_tables) {
    for (const int64_t slot : use.seen.value) PackNumber(bytes, slot);
  }
  for (size_t slot = 0; slot < kSlotCount; ++slot) {
    const bool guarded =
        use.low[slot] > -CounterUse::kUnbounded || use.high[slot] < CounterUse::kUnbounded;
    if (!guarded && use.delta[slot] == 0) continue;
    bytes += static_cast<char>(slot);
    for (const int64_t number : {use.low[slot], use.high[slot], use.delta[slot]}) {
      PackNumber(bytes, number);
    }
  }
}

class RedisStore : public LiveStore {
 public:
  RedisStore(std::shared_ptr<RedisSite> site, std::string key)
      : router_(std::move(site)), key_(std::move(key)) {}

  Verdict Apply(const Proposal& proposal, View& view) override {
    Encode(proposal);
    const RedisReply reply = router_.Run(command_, kApplyScript);
    Verdict verdict{.status = static_cast<Verdict::Status>(ItemOf(*reply, 0).integer)};
    if (verdict.status == Verdict::kBehind || verdict.status == Verdict::kOtherEpoch)
      return verdict;
    verdict.head = {ItemOf(*reply, 1).integer, IdOf(ItemOf(*reply, 2))};
    verdict.previous_id = IdOf(ItemOf(*reply, 3));
    verdict.dropped = ItemOf(*reply, 4).integer;
    verdict.size = ItemOf(*reply, 5).integer;
    for (const redisReply* entry : ItemsOf(ItemOf(*reply, 6))) {
      std::string_view meta = TextOf(ItemOf(*entry, 1));
      verdict.entries.push_back({{ItemOf(*entry, 0).integer, Unpack<int64_t>(meta)},
                                 Unpack<int64_t>(meta),
                                 static_cast<int>(UnpackNumber(meta)),
                                 std::string(TextOf(ItemOf(*entry, 2)))});
    }
    if (verdict.status == Verdict::kApplied) {
      verdict.as_planned = AdoptApplied(proposal, ItemOf(*reply, 7), view);
    } else if (verdict.status == Verdict::kConflict) {
      AdoptConflict(*proposal.tx, ItemOf(*reply, 7), ItemOf(*reply, 8), view);
    }
    return verdict;
  }

  Loaded Load(const Position& epoch, std::span<const Key> keys, View& view) override {
    command_ = {"HMGET", key_, "H"};
    command_.insert(command_.end(), keys.begin(), keys.end());
    const RedisReply reply = router_.Run(command_);
    Loaded loaded;
    if (std::string_view head = TextOf(ItemOf(*reply, 0)); !head.empty()) {
      loaded.epoch = UnpackPosition(head);
      loaded.head = UnpackPosition(head);
    }
    for (size_t index = 0; index < keys.size(); ++index) {
      const redisReply& value = ItemOf(*reply, index + 1);
      if (loaded.epoch == epoch && value.type == REDIS_REPLY_STRING) {
        Adopt(keys[index], value, view);
      } else {
        loaded.lacking.push_back(keys[index]);
      }
    }
    return loaded;
  }

  int64_t Discard(int64_t sealed_epoch) override {
    const std::string epoch = std::to_string(sealed_epoch);
    command_ = {"EVALSHA", "", "1", key_, epoch};
    return router_.Run(command_, kProbeScript)->integer;
  }

  void CheckWritable() override {
    command_ = {"HSET", key_, "P", ""};
    router_.Run(command_);
  }

  void Disconnect() override { router_.Disconnect(); }
  std::string node() const override { return router_.node(); }

 private:
  void Encode(const Proposal& proposal) {
    const Tx& tx = *proposal.tx;
    command_ = {"EVALSHA", "", "1", key_, "apply", "", ""};
    bytes_.clear();
    built_.clear();
    for (const CounterUse& use : tx.counters()) command_.emplace_back(use.key);
    uint32_t versioned = 0;
    for (const bool wanted : {true, false}) {
      for (const RecordUse& use : tx.records()) {
        if (IsVersioned(use) != wanted) continue;
        command_.emplace_back(use.key);
        versioned += wanted ? 1 : 0;
      }
    }
    for (const CounterUse& use : tx.counters()) {
      PackGuard(StartArgument(), use);
    }
    for (const RecordUse& use : tx.records()) {
      if (!IsVersioned(use)) continue;
      Pack(StartArgument(), use.seen.version);
      if (!use.seen.in_redis) use.seen.message->AppendToString(&bytes_);
    }
    const uint32_t droppable = EncodeWrites(proposal, /*catalog=*/false);
    EncodeWrites(proposal, /*catalog=*/true);

    const int64_t weight = proposal.entry != nullptr ? proposal.entry->weight : 0;
    constexpr size_t kRequestArgument = 5;
    built_.emplace_back(kRequestArgument, bytes_.size());
    PackNumber(bytes_, proposal.epoch.number);
    Pack(bytes_, proposal.epoch.id);
    Pack(bytes_, proposal.entry != nullptr ? proposal.entry->at.id : 0);
    for (const int64_t number :
         {weight, proposal.lookup, proposal.committed, proposal.held, proposal.droppable}) {
      PackNumber(bytes_, number);
    }
    Pack(bytes_, proposal.caller);
    Pack(bytes_, proposal.claims_turn);
    for (const size_t count : {tx.counters().size(), size_t{versioned},
                               tx.records().size() - versioned, size_t{droppable}}) {
      Pack(bytes_, static_cast<uint32_t>(count));
    }
    if (proposal.entry != nullptr) command_[kRequestArgument + 1] = proposal.entry->payload;

    // Only now has `bytes_` stopped moving.
    for (size_t index = 0; index < built_.size(); ++index) {
      const auto [argument, start] = built_[index];
      const size_t end = index + 1 < built_.size() ? built_[index + 1].second : bytes_.size();
      command_[argument] = std::string_view(bytes_).substr(start, end - start);
    }
  }

  uint32_t EncodeWrites(const Proposal& proposal, bool catalog) {
    if (proposal.change == nullptr) return 0;
    uint32_t count = 0;
    for (const stored::RecordWrite& write : proposal.change->records()) {
      if (IsCatalog(write.key()) != catalog) continue;
      command_.emplace_back(write.key());
      Pack(StartArgument(), proposal.entry->at.id);
      bytes_ += write.value();
      ++count;
    }
    return count;
  }

  std::string& StartArgument() {
    built_.emplace_back(command_.size(), bytes_.size());
    command_.emplace_back();
    return bytes_;
  }

  static bool AdoptApplied(const Proposal& proposal, const redisReply& counters, View& view) {
    bool as_planned = true;
    size_t index = 0;
    for (const CounterUse& use : proposal.tx->counters()) {
      Adopt(use.key, ItemOf(counters, index++), view);
      Counter planned = use.seen.value;
      const SeenCounter* actual = view.FindCounter(use.key);
      as_planned &= actual != nullptr && actual->value == (planned += use.delta);
    }
    for (const RecordUse& use : proposal.tx->records()) {
      if (!IsCatalog(use.key)) continue;
      if (use.write != nullptr) {
        view.SetRecord(use.key, use.write->value(),
                       {.version = proposal.entry->at.id, .in_redis = true});
      } else if (!use.seen.in_redis) {
        view.SetInRedis(use.key);
      }
    }
    return as_planned;
  }

  static void AdoptConflict(const Tx& tx, const redisReply& counters, const redisReply& records,
                            View& view) {
    size_t index = 0;
    for (const CounterUse& use : tx.counters()) {
      const redisReply& value = ItemOf(counters, index++);
      if (value.type == REDIS_REPLY_STRING || !use.seen.from_tables) Adopt(use.key, value, view);
    }
    for (const redisReply* record : ItemsOf(records)) {
      Adopt(TextOf(ItemOf(*record, 0)), ItemOf(*record, 1), view);
    }
  }

  RedisRouter router_;
  const std::string key_;
  std::vector<std::string_view> command_;
  std::string bytes_;                             // The arguments that had to be built.
  std::vector<std::pair<size_t, size_t>> built_;  // Index in `command_`, start in `bytes_`.
};

}  // namespace

LiveStoreFactory MakeRedisStores(const RedisSettings& settings, const std::string& store_id) {
  return [site = std::make_shared<RedisSite>(settings), store_id](int unit) {
    return std::make_unique<RedisStore>(site, UnitKey(store_id, unit));
  };
}

}  // namespace inventoryd
