// Calls the scripts, and reads the replies that apply.lua describes.

#include <cstring>

#include "embedded/kApplyScript.h"
#include "embedded/kProbeScript.h"
#include "redis/apply_arguments.h"
#include "redis/router.h"

namespace inventoryd {
namespace {

template <class Number>
Number Unpack(std::string_view& bytes) {
  Number number{};
  if (bytes.size() < sizeof number) throw RedisError("Redis holds a damaged value");
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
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
    const std::optional<Counter> counter = UnpackCounter(bytes);
    if (!counter) throw RedisError("Redis holds a damaged " + Describe(key));
    view.SetCounter(key, {*counter});
  } else {
    const auto version = Unpack<int64_t>(bytes);
    view.SetRecord(key, bytes, {.version = version, .in_redis = true});
    if (view.FindRecord(key)->damaged) throw RedisError("Redis holds a damaged " + Describe(key));
  }
}

class RedisStore : public LiveStore {
 public:
  RedisStore(std::shared_ptr<RedisSite> site, StoreId store_id, int unit)
      : router_(std::move(site)), store_id_(std::move(store_id)), unit_(unit) {
    FollowStoreId();
  }

  Verdict Apply(const Proposal& proposal, View& view) override {
    FollowStoreId();
    arguments_.Encode(proposal);
    command_ = {"EVALSHA",
                "",
                "1",
                key_,
                arguments_.request(),
                proposal.entry != nullptr ? proposal.entry->payload : std::string_view(),
                arguments_.droppable(),
                arguments_.items()};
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
    if (verdict.status != Verdict::kApplied && verdict.status != Verdict::kConflict) return verdict;
    if (verdict.status == Verdict::kApplied) AdoptPlan(proposal, view);
    const auto surprises = ItemsOf(ItemOf(*reply, 7));
    for (size_t field = 0; field + 1 < surprises.size(); field += 2) {
      Adopt(TextOf(*surprises[field]), *surprises[field + 1], view);
    }
    verdict.as_planned = surprises.empty();
    return verdict;
  }

  Loaded Load(const Position& epoch, std::span<const Key> keys, View& view) override {
    FollowStoreId();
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
    if (const std::string left_behind = FollowStoreId(); !left_behind.empty()) {
      command_ = {"UNLINK", left_behind};
      router_.Run(command_);
    }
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
  // Returns the key that it had, if that has changed.
  std::string FollowStoreId() {
    std::string now = store_id_();
    if (now == key_id_) return "";
    key_id_ = std::move(now);
    return std::exchange(key_, UnitKey(key_id_, unit_));
  }

  static void AdoptPlan(const Proposal& proposal, View& view) {
    for (const CounterUse& use : proposal.tx->counters()) {
      if (use.delta == Counter{} && !use.seen.from_tables) continue;
      Counter planned = use.seen.value;
      view.SetCounter(use.key, {planned += use.delta});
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
  }

  RedisRouter router_;
  const StoreId store_id_;
  const int unit_;
  std::string key_id_;
  std::string key_;
  std::vector<std::string_view> command_;
  ApplyArguments arguments_;
};

}  // namespace

LiveStoreFactory MakeRedisStores(const RedisSettings& settings, const StoreId& store_id) {
  return [site = std::make_shared<RedisSite>(settings), store_id](int unit) {
    return std::make_unique<RedisStore>(site, store_id, unit);
  };
}

}  // namespace inventoryd
