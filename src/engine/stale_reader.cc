#include "engine/stale_reader.h"

#include <algorithm>

namespace inventoryd {

// What Redis lacks goes into the view as absent or zero, and is remembered.
void StaleReader::Load(const StoreState& state, std::span<const Key> keys, View& whole,
                       TextSet& lacking) {
  std::vector<View> buckets(state.units.size());
  for (size_t unit = 0; unit < buckets.size(); ++unit) {
    if (unit == units_.size()) units_.push_back(redis_(static_cast<int>(unit)));
    const Head& head = state.units[unit].head;
    if (head.sealed) throw RedisError("Redis is not in use");
    units_[unit]->Load(head.epoch, keys, buckets[unit]);
  }
  for (const Key& key : keys) {
    std::vector<Counter> counters;
    std::optional<std::string> record;
    for (const View& bucket : buckets) {
      if (const SeenCounter* counter = bucket.FindCounter(key)) counters.push_back(counter->value);
      const SeenRecord* seen = IsCounter(key) ? nullptr : bucket.FindRecord(key);
      if (seen != nullptr) record = seen->message->SerializeAsString();
    }
    const bool held = record || counters.size() == buckets.size();
    if (!held) lacking.insert(key);
    if (IsCounter(key)) {
      whole.SetCounter(key, {held ? WholeOf(key, counters) : Counter{}});
    } else {
      whole.SetRecord(key, record, {});
    }
  }
}

Outcome StaleReader::Read(const v1::GetStockRequest& request, Arena* arena) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const StoreState> state = monitor_.state();
  View whole;
  TextSet lacking;
  // Null if the answer would rest on something that Redis lacks.
  const auto answer = [&](const v1::GetStockRequest& asked) -> std::optional<Outcome> {
    Operation operation{&asked};
    const std::unique_ptr<Tx> tx = RunUntilLoaded(
        whole, monitor_.Now(), {}, [&](Tx& it) { RunOperation(it, operation, arena, {}); },
        [&](std::span<const Key> keys) {
          Load(*state, keys, whole, lacking);
          return true;
        });
    const auto is_lacking = [&](const auto& use) { return lacking.contains(use.key); };
    const bool known = std::ranges::none_of(tx->counters(), is_lacking) &&
                       std::ranges::none_of(tx->records(), is_lacking);
    return known ? std::optional(operation.outcome) : std::nullopt;
  };

  try {
    if (const std::optional<Outcome> all = answer(request)) return *all;
    auto* response = New<v1::GetStockResponse>(arena);
    v1::GetStockRequest one = request;
    bool any_known = false;
    for (const std::string& sku : request.skus()) {
      one.clear_skus();
      one.add_skus(sku);
      const std::optional<Outcome> outcome = answer(one);
      if (outcome && outcome->refusal != nullptr) return *outcome;
      v1::Stock& stock = *response->add_stocks();
      stock.set_sku(sku);
      stock.set_unknown(!outcome);
      if (outcome)
        stock.Swap(static_cast<v1::GetStockResponse*>(outcome->value)->mutable_stocks(0));
      any_known |= outcome.has_value();
    }
    if (!any_known) throw RedisError("Redis holds none of these SKUs");
    return {response, false};
  } catch (const RedisError& error) {
    return MakeRefusal(arena, v1::REASON_UNAVAILABLE,
                       std::format("{}, and {}", kMysqlDown, error.what()));
  }
}

}  // namespace inventoryd
