// Count: setting levels to what was found, without erasing what was sold meanwhile.
#include <algorithm>
#include <numeric>

#include "domain/catalog/catalog.h"
#include "domain/repeats.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

constexpr std::chrono::minutes kClockSkew(1);

int64_t FigureOf(const v1::CountLine& line) {
  return line.has_on_hand() ? line.on_hand() : line.unsold();
}

// Line numbers in the order of their levels, which is the order of stored results.
std::vector<int> LevelOrder(const v1::CountRequest& request) {
  std::vector<int> order(request.lines_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) {
    const v1::CountLine& line = request.lines(index);
    return std::tie(line.sku(), line.warehouse(), line.lot());
  });
  return order;
}

uint64_t CountFingerprint(const v1::CountRequest& request, const std::vector<int>& order) {
  Fingerprint content;
  content.Add(request.unconditional()).Add(request.note()).Add(request.allow_partial());
  content.Add(request.create_missing()).Add(Micros(ToTime(request.as_of())));
  for (const int index : order) {
    const v1::CountLine& line = request.lines(index);
    content.Add(line.sku()).Add(line.warehouse()).Add(line.lot()).Add(line.lot_expiry());
    content.Add(line.has_on_hand()).Add(FigureOf(line));
    content.Add(line.has_expected()).Add(line.expected());
  }
  return content.value();
}

class Counting {
 public:
  Counting(Tx& tx, const CountWithHistory& count)
      : tx_(tx), request_(*count.request), past_(count.past), catalog_(tx) {
    time_ =
        request_.has_as_of() ? std::min(ToTime(request_.as_of()), tx.now().time) : tx.now().time;
    for (const v1::CountLine& line : request_.lines()) {
      catalog_.Sku(line.sku());  // So that one look-up loads them all.
      std::string_view warehouse = line.warehouse();
      if (!line.lot().empty() && catalog_.ResolveDefault(warehouse) == nullptr) {
        counted_in_lots_.insert(LevelKey(line.sku(), warehouse, ""));
      }
    }
  }

  // Changes nothing if it refuses.
  v1::Refusal* Apply(const v1::CountLine& line, v1::CountResult& result) {
    std::string_view warehouse = line.warehouse();
    if (v1::Refusal* refusal = catalog_.ResolveDefault(warehouse)) return refusal;
    if (v1::Refusal* refusal = CheckPlace(line, warehouse)) return refusal;
    const Key key = LevelKey(line.sku(), warehouse, line.lot());
    if (!seen_.insert(key).second) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST, "two lines count the same level of {}",
                    line.sku());
    }
    const int64_t before = Current(line, key);
    result.set_before(before);
    result.set_after(before);
    if (line.has_expected() && line.expected() != before) {
      return Refuse(tx_, v1::REASON_STALE_COUNT, "{} in {} is at {}, not the expected {}",
                    line.sku(), warehouse, before, line.expected());
    }
    const bool new_sku = catalog_.Sku(line.sku()) == nullptr;
    const bool new_level = new_sku || !FindLevel(*catalog_.Sku(line.sku()), warehouse, line.lot());
    if (auto* refusal = catalog_.AddLevel(line.sku(), warehouse, line.lot(), line.lot_expiry())) {
      return refusal;
    }
    result.set_created_sku(new_sku);
    stored::SkuLevel& level = catalog_.EditLevel(line.sku(), warehouse, line.lot());
    if (request_.has_as_of() && level.count_time() > Micros(time_)) {
      result.set_superseded(true);
      return nullptr;
    }
    const int64_t delta = FigureOf(line) - (request_.has_as_of() ? Past(line, key, level) : before);
    result.set_after(before + delta);
    level.set_counted_difference(level.counted_difference() + delta);
    level.set_count_time(std::max(level.count_time(), Micros(time_)));
    level.set_feed_time(std::max(new_level ? 0 : level.feed_time(), Micros(time_)));
    tx_.Post(stored::FLOW_KIND_COUNT, key, {.free = delta});
    return nullptr;
  }

 private:
  v1::Refusal* CheckPlace(const v1::CountLine& line, std::string_view warehouse) {
    const stored::Sku* sku = catalog_.Sku(line.sku());
    if (!request_.create_missing()) {
      if (sku == nullptr) return RefuseUnknownSku(tx_, line.sku());
      if (catalog_.Warehouse(warehouse) == nullptr) return RefuseUnknownWarehouse(tx_, warehouse);
    }
    if (!line.lot().empty()) return nullptr;
    bool unclear = counted_in_lots_.contains(LevelKey(line.sku(), warehouse, ""));
    if (sku != nullptr && unclear) {
      unclear = FindLevel(*sku, warehouse, "") == nullptr;
    } else if (sku != nullptr) {
      unclear = std::any_of(sku->levels().begin(), sku->levels().end(), [&](const auto& level) {
        return !level.lot().empty() && level.warehouse() == warehouse;
      });
    }
    if (!unclear) return nullptr;
    return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} keeps {} in lots, so a line must name one",
                  warehouse, line.sku());
  }

  int64_t Current(const v1::CountLine& line, const Key& key) {
    // With `as_of` alone the correction does not depend on it, so busy levels do not conflict.
    const bool guarded = line.has_expected() || !request_.has_as_of();
    const auto read = [&](Slot slot) {
      return guarded ? tx_.Exact(key, slot) : tx_.Peek(key)[slot];
    };
    return read(kFree) + read(kFrozen) + (line.has_on_hand() ? read(kUnshipped) : 0);
  }

  // Every count so far was true no later than this one, so its correction belongs to the past.
  int64_t Past(const v1::CountLine& line, const Key& key, const stored::SkuLevel& level) const {
    const auto found = past_->find(key);
    const PastLevel past = found != past_->end() ? found->second : PastLevel{};
    return past.unsold + level.counted_difference() + (line.has_on_hand() ? past.unshipped : 0);
  }

  Tx& tx_;
  const v1::CountRequest& request_;
  const std::optional<TextMap<PastLevel>>& past_;
  CatalogEdit catalog_;
  Time time_;
  TextSet counted_in_lots_;
  TextSet seen_;
};

}  // namespace

Outcome Count(Tx& tx, const CountWithHistory& count) {
  const v1::CountRequest& request = *count.request;
  const std::vector<int> order = LevelOrder(request);
  const uint64_t fingerprint = CountFingerprint(request, order);
  auto* response = tx.Make<v1::CountResponse>();
  for (int line = 0; line < request.lines_size(); ++line) response->add_results();

  const Key key = ReceiptKey("Count", "", request.request_id());
  if (const auto* earlier = tx.Get<stored::Receipt>(key)) {
    if (earlier->fingerprint() != fingerprint) return RefuseReuse(tx, key);
    for (int place = 0; place < earlier->count_results_size(); ++place) {
      *response->mutable_results(order[place]) = earlier->count_results(place);
    }
    return {response, true};
  }
  if (request.has_as_of() && ToTime(request.as_of()) > tx.now().time + kClockSkew) {
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "as_of lies in the future");
  }

  if (request.has_as_of() && !count.past) {
    return Refuse(tx, v1::REASON_STALE_COUNT, "the flows since as_of are archived: count again");
  }

  tx.Refer(request.request_id(), request.note());
  tx.NeedAllUnits();
  Counting counting(tx, count);
  bool applied = false;
  for (int line = 0; line < request.lines_size(); ++line) {
    v1::CountResult& result = *response->mutable_results(line);
    v1::Refusal* refusal = counting.Apply(request.lines(line), result);
    if (refusal != nullptr && !request.allow_partial()) return refusal;
    if (refusal != nullptr) *result.mutable_refusal() = *refusal;
    applied |= refusal == nullptr;
  }
  if (request.dry_run() || !applied) {
    tx.Discard();
    return {response, false};
  }
  auto* receipt = tx.Make<stored::Receipt>();
  receipt->set_fingerprint(fingerprint);
  for (const int line : order) *receipt->add_count_results() = response->results(line);
  tx.Put(key, receipt);
  return {response, false};
}

}  // namespace inventoryd
