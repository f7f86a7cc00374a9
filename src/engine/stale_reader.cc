#include "engine/stale_reader.h"

namespace inventoryd {

void StaleReader::Read(Operation& operation, Arena* arena) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const StoreState> state = context_.monitor.state();
  while (units_.size() < state->units.size()) {
    units_.push_back(context_.redis(static_cast<int>(units_.size())));
  }
  View totals;
  const auto load = [&](std::span<const Key> keys) {
    TextMap<Counter> sums;
    for (size_t unit = 0; unit < state->units.size(); ++unit) {
      const Head& head = state->units[unit].head;
      if (head.sealed) throw RedisError("Redis is not in use");
      View bucket;
      units_[unit]->Load(head.epoch, keys, bucket);
      for (const Key& key : keys) {
        if (IsCounter(key)) {
          const SeenCounter* counter = bucket.FindCounter(key);
          if (counter == nullptr) throw RedisError("Redis does not hold " + Describe(key));
          sums[key] += counter->value;
        } else if (const SeenRecord* record = bucket.FindRecord(key)) {
          totals.SetRecord(key, record->message->SerializeAsString(), {});
        }
      }
    }
    for (const Key& key : keys) {
      if (IsCounter(key)) totals.SetCounter(key, {Arrived(sums[key])});
      if (!IsCounter(key) && totals.FindRecord(key) == nullptr) {
        throw RedisError("Redis does not hold " + Describe(key));
      }
    }
  };
  try {
    while (true) {
      Tx tx(totals, context_.monitor.Now(), {});
      RunOperation(tx, operation, arena, {});
      if (tx.missing().empty()) return;
      load(tx.missing());
    }
  } catch (const RedisError& error) {
    operation.outcome = MakeRefusal(arena, v1::REASON_UNAVAILABLE,
                                    fmt::format("{}, and {}", kMysqlDown, error.what()));
  }
}

}  // namespace inventoryd
