// Count: setting levels to what was found, without erasing what was sold meanwhile.
#include <algorithm>
#include <numeric>

#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/stock/count_marks.h"
#include "domain/stock/difference.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

constexpr std::chrono::minutes kClockSkew(1);

constexpr int64_t kSalesModulus = int64_t{1} << 26;  // Two of them fit a number of Lua's.

int64_t SalesDigest(const Counter& level) {
  const auto low = [](int64_t number) { return number & (kSalesModulus - 1); };
  return low(level[kSold]) * kSalesModulus + low(level[kSold] - level[kUnshipped]);
}

// Only adds to what the level has, if that has changed since: staff know of damage before a file
// does.
int64_t SetAsideWanted(const v1::CountLine& line, const Counter& then, const Counter& now) {
  if (!line.has_set_aside()) return 0;
  const int64_t change = line.set_aside() - now[kSetAside];
  return then[kSetAside] == now[kSetAside] ? change : std::max<int64_t>(change, 0);
}

// Line numbers in the order of their levels, which is the order of stored results.
std::vector<int> LevelOrder(const v1::CountRequest& request) {
  std::vector<int> order(request.lines_size());
  std::iota(order.begin(), order.end(), 0);
  const auto level_of = [&](int index) {
    const v1::CountLine& line = request.lines(index);
    return std::tie(line.sku(), line.warehouse(), line.lot());
  };
  if (!std::ranges::is_sorted(order, {}, level_of)) std::ranges::sort(order, {}, level_of);
  return order;
}

uint64_t CountFingerprint(const v1::CountRequest& request, const std::vector<int>& order) {
  Fingerprint content;
  content.Add(request.unconditional()).Add(request.note()).Add(request.allow_partial());
  content.Add(request.create_missing()).Add(Micros(ToTime(request.as_of())));
  for (const int index : order) {
    const v1::CountLine& line = request.lines(index);
    content.Add(line.sku()).Add(line.warehouse()).Add(line.lot()).Add(line.lot_expiry());
    content.Add(line.has_on_hand()).Add(line.on_hand() + line.unsold());
    content.Add(line.has_expected()).Add(line.expected());
    if (line.has_available()) content.Add("available").Add(line.available());
    if (line.has_set_aside()) content.Add("set_aside").Add(line.set_aside());
    if (line.committed() > 0) content.Add("committed").Add(line.committed());
  }
  return content.value();
}

class Counting {
 public:
  Counting(Tx& tx, const CountWithHistory& count)
      : tx_(tx),
        request_(*count.request),
        past_(count.past ? &*count.past : nullptr),
        warehouses_(GetWarehouses(tx)),
        time_(past_ != nullptr ? std::min(ToTime(request_.as_of()), tx.now()) : tx.now()),
        receipt_(*tx.Make<stored::Receipt>()),
        mark_(*tx.Make<stored::CountMark>()),
        passed_over_(request_.lines_size()) {
    mark_.set_time(Micros(time_));
    const bool passes_over =
        past_ != nullptr && request_.lines_size() >= kLinesForAMark &&
        (request_.dry_run() || MayPassOverLevels(tx, *past_, ToTime(request_.as_of())));
    for (int index = 0; index < request_.lines_size(); ++index) {
      const v1::CountLine& line = request_.lines(index);
      std::string_view warehouse = line.warehouse();
      if (ResolveDefault(tx_, warehouses_, warehouse) != nullptr) continue;
      if (!line.lot().empty()) counted_in_lots_.insert(LevelKey(line.sku(), warehouse, ""));
      passed_over_[index] = passes_over && WasRight(line, warehouse, past_->levels[index]);
      if (!passed_over_[index]) Want(line, warehouse);
    }
  }

  // Changes nothing if it refuses.
  v1::Refusal* Apply(int index, v1::CountResult& result) {
    const v1::CountLine& line = request_.lines(index);
    std::string_view warehouse = line.warehouse();
    if (v1::Refusal* refusal = ResolveDefault(tx_, warehouses_, warehouse)) return refusal;
    const Key key = LevelKey(line.sku(), warehouse, line.lot());
    if (!passed_over_[index]) {
      if (v1::Refusal* refusal = CheckPlace(line, warehouse)) return refusal;
    }
    // Validate has found all other pairs.
    if (warehouse == kDefaultWarehouse && !seen_.insert(key).second) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST, "two lines count the same level of {}",
                    line.sku());
    }
    if (passed_over_[index]) {
      PassOver(line, key, past_->levels[index], result);
      return nullptr;
    }
    const Counter present = PresentLevel(tx_, key);
    result.set_before(FigureIn(present, line));
    result.set_after(result.before());
    if (line.has_expected() && line.expected() != result.before()) {
      return Refuse(tx_, v1::REASON_STALE_COUNT, "{} in {} is at {}, not the expected {}",
                    line.sku(), warehouse, result.before(), line.expected());
    }
    const bool new_sku = GetSku(tx_, line.sku()) == nullptr;
    const bool new_level = tx_.Fact(key, kStanding) == Standing::kUnlisted;
    const int64_t last_fed = tx_.Fact(key, kFeedTime);
    if (auto* refusal = AddLevel(tx_, line.sku(), warehouse, line.lot(), line.lot_expiry(),
                                 request_.allow_similar())) {
      return refusal;
    }
    result.set_created_sku(new_sku);
    result.set_created_lot(request_.dry_run() && new_level && !line.lot().empty());
    PastLevel no_past{.then = present};
    no_past.then[kFree] -= tx_.Fact(key, kCounted);
    const PastLevel& past = past_ != nullptr ? past_->levels[index] : no_past;
    if (past_ != nullptr && IsSuperseded(past, tx_.Fact(key, kCountTime))) {
      result.set_superseded(true);
      return nullptr;
    }
    Preview(line, past.then, present, tx_.Fact(key, kSalesAtCount), result);
    NoteFeed(ShelfOf(tx_, line.sku(), warehouse), line.lot(), std::max(last_fed, Micros(time_)));
    Correct(line, key, past, /*logs_zero=*/past_ == nullptr || new_level, result);
    return nullptr;
  }

  // Returns the receipt, which lacks the results.
  stored::Receipt& Finish() {
    if (past_ == nullptr) return receipt_;
    receipt_.set_count_time(Micros(time_));
    NoteCount(tx_, request_.request_id(), ToTime(request_.as_of()), &mark_);
    return receipt_;
  }

  v1::Refusal* RefuseIfOvertaken() {
    return receipt_.counted().empty() ? nullptr : RefuseIfMarkedMeanwhile(tx_, *past_, time_);
  }

 private:
  // So that one look-up loads them all.
  void Want(const v1::CountLine& line, std::string_view warehouse) {
    tx_.Want(SkuKey(line.sku()));
    tx_.Want(TotalsKey(line.sku()));
    tx_.Want(LevelKey(line.sku(), warehouse, line.lot()));
    if (!line.lot().empty()) tx_.Want(LotKey(line.sku(), line.lot()));
  }

  bool IsSuperseded(const PastLevel& past, int64_t count_time) const {
    return past.has_later_mark || count_time > Micros(time_);
  }

  // Whether the line would change nothing but the time of its level's last count. In a supplier's
  // warehouse, that time keeps the level on sale.
  bool WasRight(const v1::CountLine& line, std::string_view warehouse,
                const PastLevel& past) const {
    const int number = FindWarehouse(warehouses_, warehouse);
    return number >= 0 &&
           SiteAt(warehouses_, number).settings().kind() != v1::Warehouse::KIND_SUPPLIER &&
           past.now[kStanding] != Standing::kUnlisted && !past.sku_is_deleted &&
           !line.has_expected() && !(line.lot().empty() && past.shelf_has_lots) &&
           (line.lot_expiry().empty() || line.lot_expiry() == past.lot_expiry) &&
           DifferenceOf(line, past, past.now[kCounted]).delta == 0 &&
           SetAsideWanted(line, past.then, past.now) == 0 &&
           SalesDigest(past.then) == past.now[kSalesAtCount];
  }

  void PassOver(const v1::CountLine& line, const Key& key, const PastLevel& past,
                v1::CountResult& result) {
    result.set_before(FigureIn(past.now, line));
    result.set_after(result.before());
    result.set_superseded(IsSuperseded(past, past.now[kCountTime]));
    if (result.superseded()) return;
    Preview(line, past.then, past.now, past.now[kSalesAtCount], result);
    AddToMark(mark_, key);
  }

  void Preview(const v1::CountLine& line, const Counter& then, const Counter& now,
               int64_t sales_at_count, v1::CountResult& result) const {
    if (!request_.dry_run()) return;
    const int64_t ignored = line.has_on_hand() ? 1 : kSalesModulus;
    result.set_sold_since_count(SalesDigest(now) / ignored != sales_at_count / ignored);
    if (then[kFrozen] + then[kUnshipped] + then[kSetAside] == 0) return;
    result.mutable_then()->set_frozen(then[kFrozen]);
    result.mutable_then()->set_unshipped(then[kUnshipped]);
    result.mutable_then()->set_set_aside(then[kSetAside]);
  }

  void Correct(const v1::CountLine& line, const Key& key, const PastLevel& past, bool logs_zero,
               v1::CountResult& result) {
    const Counter before = PresentLevel(tx_, key);
    const int64_t counted = tx_.Fact(key, kCounted);
    const auto [delta, from_set_aside] = DifferenceOf(line, past, counted);
    if (delta != 0 || logs_zero) PostCounted(tx_, key, delta);
    const int64_t put_back = PutBack(tx_, key, from_set_aside);
    result.set_set_aside_change(ChangeSetAside(tx_, key, SetAsideWanted(line, past.then, before)));
    if (delta < 0) MakeUpLack(tx_, key);
    result.set_after(FigureIn(PresentLevel(tx_, key), line));

    if (past_ != nullptr) {
      stored::CountedLevel& earlier = *receipt_.add_counted();
      earlier.set_key(key);
      earlier.set_free(LevelAtCount(past, counted)[kFree]);
      earlier.set_set_aside_change(result.set_aside_change() - put_back);
      earlier.set_count_time(tx_.Fact(key, kCountTime));
      earlier.set_sales_at_count(tx_.Fact(key, kSalesAtCount));
    }
    tx_.SetFact(key, kCountTime, std::max(tx_.Fact(key, kCountTime), Micros(time_)));
    tx_.SetFact(key, kSalesAtCount, SalesDigest(past.then));
  }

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
    return unclear ? RefuseLineWithoutLot(tx_, line.sku(), warehouse) : nullptr;
  }

  Tx& tx_;
  const v1::CountRequest& request_;
  const CountHistory* past_;  // Null without `as_of`.
  const stored::Warehouses& warehouses_;
  const Time time_;
  stored::Receipt& receipt_;
  stored::CountMark& mark_;
  std::vector<bool> passed_over_;  // By line.
  TextSet counted_in_lots_;
  TextSet seen_;
};

// Asks for all records that decide which levels to load. False while any is missing.
bool HasLoadedAll(Tx& tx, std::initializer_list<Key> keys) {
  for (const Key& key : keys) tx.Want(key);
  return std::ranges::all_of(keys, [&](const Key& key) { return tx.HasLoaded(key); });
}

}  // namespace

Outcome Count(Tx& tx, const CountWithHistory& count) {
  const v1::CountRequest& request = *count.request;
  const Key key = ReceiptKey("Count", "", request.request_id());
  if (count.past &&
      !HasLoadedAll(tx, {key, WarehousesKey(), CountMarkKey(), CountMarkKey(request.request_id())}))
    return {};

  const std::vector<int> order = LevelOrder(request);
  const auto blank_response = [&] {
    auto* response = tx.Make<v1::CountResponse>();
    for (int line = 0; line < request.lines_size(); ++line) response->add_results();
    return response;
  };
  if (const auto* earlier = tx.Get<stored::Receipt>(key)) {
    if (earlier->fingerprint() != CountFingerprint(request, order)) return RefuseReuse(tx, key);
    v1::CountResponse* response = blank_response();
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
  const size_t missing = tx.missing().size();
  Counting counting(tx, count);
  // Running on would find few more keys, and cost as much as the real run.
  if (tx.missing().size() > missing + kLinesForAMark) return {};
  v1::CountResponse* response = blank_response();
  bool applied = false;
  for (int line = 0; line < request.lines_size(); ++line) {
    v1::CountResult& result = *response->mutable_results(line);
    v1::Refusal* refusal = counting.Apply(line, result);
    if (refusal != nullptr && !request.allow_partial()) return refusal;
    if (refusal != nullptr) *result.mutable_refusal() = *refusal;
    applied |= refusal == nullptr;
  }
  if (request.dry_run() || !applied) {
    tx.Discard();
    return {response, false};
  }
  if (v1::Refusal* refusal = counting.RefuseIfOvertaken()) return refusal;
  stored::Receipt& receipt = counting.Finish();
  receipt.set_fingerprint(CountFingerprint(request, order));
  for (const int line : order) *receipt.add_count_results() = response->results(line);
  tx.Put(key, &receipt);
  return {response, false};
}

}  // namespace inventoryd
