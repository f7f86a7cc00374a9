// Count: setting levels to what was found, without erasing what was sold meanwhile.
#include <algorithm>
#include <numeric>

#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

constexpr std::chrono::minutes kClockSkew(1);

int64_t FigureOf(const v1::CountLine& line) {
  return line.has_on_hand() ? line.on_hand() : line.unsold();
}

int64_t FigureIn(const Counter& level, const v1::CountLine& line) {
  return level[kFree] + level[kFrozen] +
         (line.has_on_hand() ? level[kUnshipped] + level[kSetAside] : 0);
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
      : tx_(tx), request_(*count.request), past_(count.past), warehouses_(GetWarehouses(tx)) {
    time_ = request_.has_as_of() ? std::min(ToTime(request_.as_of()), tx.now()) : tx.now();
    for (const v1::CountLine& line : request_.lines()) {
      std::string_view warehouse = line.warehouse();
      if (ResolveDefault(tx_, warehouses_, warehouse) != nullptr) continue;
      if (!line.lot().empty()) counted_in_lots_.insert(LevelKey(line.sku(), warehouse, ""));
      // So that one look-up loads them all.
      tx_.Want(SkuKey(line.sku()));
      tx_.Want(TotalsKey(line.sku()));
      tx_.Want(LevelKey(line.sku(), warehouse, line.lot()));
      if (!line.lot().empty()) tx_.Want(LotKey(line.sku(), line.lot()));
    }
  }

  // Changes nothing if it refuses.
  v1::Refusal* Apply(const v1::CountLine& line, v1::CountResult& result) {
    std::string_view warehouse = line.warehouse();
    if (v1::Refusal* refusal = ResolveDefault(tx_, warehouses_, warehouse)) return refusal;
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
    const bool new_sku = GetSku(tx_, line.sku()) == nullptr;
    const int64_t last_fed = tx_.Fact(key, kFeedTime);
    if (auto* refusal = AddLevel(tx_, line.sku(), warehouse, line.lot(), line.lot_expiry(),
                                 request_.allow_similar())) {
      return refusal;
    }
    result.set_created_sku(new_sku);
    if (request_.has_as_of() && tx_.Fact(key, kCountTime) > Micros(time_)) {
      result.set_superseded(true);
      return nullptr;
    }
    const auto [delta, from_set_aside] = DifferenceOf(line, key);
    tx_.SetFact(key, kCounted, tx_.Fact(key, kCounted) + delta);
    tx_.SetFact(key, kCountTime, std::max(tx_.Fact(key, kCountTime), Micros(time_)));
    NoteFeed(ShelfOf(tx_, line.sku(), warehouse), line.lot(), std::max(last_fed, Micros(time_)));
    tx_.Post(stored::FLOW_KIND_COUNT, key, {{kFree, delta}});
    PutBack(tx_, key, from_set_aside);
    if (delta < 0) MakeUpLack(tx_, key);
    result.set_after(Current(line, key));
    return nullptr;
  }

 private:
  v1::Refusal* CheckPlace(const v1::CountLine& line, std::string_view warehouse) {
    const auto* sku = GetSku(tx_, line.sku());
    const int number = FindWarehouse(GetWarehouses(tx_), warehouse);
    if (!request_.create_missing()) {
      if (sku == nullptr) return RefuseUnknownSku(tx_, line.sku());
      if (number < 0) return RefuseUnknownWarehouse(tx_, warehouse);
    }
    if (!line.lot().empty()) return nullptr;
    const Key unlotted = LevelKey(line.sku(), warehouse, "");
    const bool unclear = counted_in_lots_.contains(unlotted)
                             ? tx_.Fact(unlotted, kStanding) == Standing::kUnlisted
                             : sku != nullptr && number >= 0 && Contains(sku->lotted(), number);
    if (!unclear) return nullptr;
    return Refuse(tx_, v1::REASON_INVALID_REQUEST, "{} keeps {} in lots, so a line must name one",
                  warehouse, line.sku());
  }

  Counter Present(const Key& key) {
    Counter level{};
    for (const Slot slot : {kFree, kFrozen, kUnshipped, kSetAside})
      level[slot] = tx_.ExactWithStaged(key, slot);
    return level;
  }

  int64_t Current(const v1::CountLine& line, const Key& key) {
    return FigureIn(Present(key), line);
  }

  struct Difference {
    int64_t delta;
    int64_t from_set_aside;  // Of a loss.
  };

  // With `as_of`, it leaves the level as if the count had been reported at once.
  Difference DifferenceOf(const v1::CountLine& line, const Key& key) {
    static const PastLevel kNoPast;
    const PastLevel* past = &kNoPast;
    Counter level = Present(key);
    // Every count so far was true no later than this one, so its correction belongs to the past.
    const int64_t counted = tx_.Fact(key, kCounted);
    if (request_.has_as_of()) {
      if (const auto found = past_->find(key); found != past_->end()) past = &found->second;
      level = past->then;
      level[kFree] += counted;
    }
    int64_t delta = FigureOf(line) - FigureIn(level, line);
    if (delta >= 0) return {delta - std::min(delta, past->found), 0};
    const int64_t beyond_available = -delta - std::max<int64_t>(level[kFree], 0);
    const int64_t from_set_aside =
        line.has_on_hand() ? std::clamp<int64_t>(beyond_available, 0, level[kSetAside]) : 0;
    // Where this loss reaches promised goods, a picker who missed them saw the same loss.
    for (const auto& [quantity, free_after] : past->write_offs)
      delta += std::clamp<int64_t>(-(free_after + counted + delta), 0, std::min(quantity, -delta));
    return {delta, from_set_aside};
  }

  Tx& tx_;
  const v1::CountRequest& request_;
  const std::optional<TextMap<PastLevel>>& past_;
  const stored::Warehouses& warehouses_;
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
  if (request.has_as_of() && ToTime(request.as_of()) > tx.now() + kClockSkew) {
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
