#include "workers/reconciler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "workers/promised.h"

namespace inventoryd {
namespace {

constexpr int kMaxListedDifferences = 1'000;
constexpr size_t kNamedSkusAtOnce = 50;
constexpr int kRedisAttempts = 20;

void AddKeysOf(const LevelSums& sums, KeyKind kind, std::string_view sku, std::set<Key>& keys) {
  const Key first = MakeKey(kind, {sku});
  for (auto it = sums.lower_bound(first);
       it != sums.end() && KindOf(it->first) == kind && PartsOf(it->first)[0] == sku; ++it) {
    keys.insert(it->first);
  }
}

template <class Map>
typename Map::mapped_type ValueAt(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type{};
}

}  // namespace

class Reconciler::Pass {
 public:
  Pass(Reconciler& owner, const v1::ReconcileRequest& request, bool from_checkpoint,
       std::string_view actor, const Cancelled& cancelled, v1::ReconcileResponse& response)
      : owner_(owner),
        cancelled_(cancelled),
        request_(request),
        actor_(actor),
        response_(response),
        snapshot_(owner.audit_.Begin(from_checkpoint, cancelled)),
        promised_(*snapshot_, [this](const Key& record) {
          if (request_.skus().empty()) ReportDamage(record);
        }) {}

  // Returns the differences that remain.
  int64_t Run() {
    const std::set<std::string> named(request_.skus().begin(), request_.skus().end());
    for (std::string last;;) {
      if (cancelled_()) throw MysqlError(std::string(kAuditStopped));
      std::vector<std::string> skus;
      if (named.empty()) skus = snapshot_->SkusAfter(last);
      for (auto it = named.upper_bound(last);
           it != named.end() && skus.size() < kNamedSkusAtOnce;) {
        skus.push_back(*it++);
      }
      if (skus.empty()) return open_;
      CheckPage(skus);
      last = skus.back();
    }
  }

 private:
  void CheckPage(const std::vector<std::string>& skus) {
    SkuBooks books = snapshot_->ReadBooks(
        skus, request_.skus().empty() ? Spread::kAdjacent : Spread::kScattered);
    for (const Key& record : books.damaged_records) ReportDamage(record);
    wrong_skus_.clear();
    for (const std::string& sku : skus) CheckTables(sku, books);
    const std::shared_ptr<const StoreState> state = owner_.engine_.monitor().state();
    for (int unit = 0; unit < std::ssize(state->units); ++unit) {
      if (!state->units[unit].head.sealed) CheckRedis(unit, books);
    }
    if (request_.repair() && !wrong_skus_.empty()) Repair(std::move(books.flows));
  }

  void CheckTables(const std::string& sku, const SkuBooks& books) {
    const LevelSums& promised = promised_.From(sku);
    std::set<Key> levels;
    for (const LevelSums* sums : {&books.flows, &books.lots, &promised})
      AddKeysOf(*sums, KeyKind::kLevel, sku, levels);
    std::set<Key> stored_totals{TotalsKey(sku)};
    AddKeysOf(books.totals, KeyKind::kShelfTotals, sku, stored_totals);
    LevelSums totals;
    for (const Key& key : stored_totals) totals[key];

    for (const Key& level : levels) {
      Counter flows = ValueAt(books.flows, level);
      const Counter row = ValueAt(books.lots, level);
      Compare(level, "inventory_batch", flows, row);
      for (const Quantity& it : kQuantities) {
        const int64_t actual = ValueAt(promised, level)[it.slot];
        if (!PromisedStock::Covers(it.slot) || flows[it.slot] == actual) continue;
        Differ(level, std::format("{} by the open holds and transfers", it.name), flows[it.slot],
               actual, /*repairable=*/false);
      }
      flows[kStanding] = row[kStanding];
      totals[MakeKey(KeyKind::kShelfTotals, PartsOf(level))] += ShareOfTotals(flows);
      totals[TotalsKey(sku)] += ShareOfTotals(flows);
    }
    for (const auto& [key, sum] : totals) {
      Compare(key, KindOf(key) == KeyKind::kTotals ? "sku_total" : "inventory", sum,
              ValueAt(books.totals, key));
    }
  }

  void CheckRedis(int unit, const SkuBooks& books) {
    std::vector<Key> levels;
    for (const LevelSums* sums : {&books.lots, &books.totals}) {
      for (const auto& [key, value] : *sums) {
        // Against wrong rows, Redis would look wrong too; a repair renews it anyway.
        if (KindOf(key) != KeyKind::kShelfTotals && !wrong_skus_.contains(PartsOf(key)[0]))
          levels.push_back(key);
      }
    }
    if (!redis_[unit]) redis_[unit] = owner_.redis_(unit);
    for (int attempt = 0; attempt < kRedisAttempts; ++attempt) {
      const Head head = owner_.database_.journal->ReadHead(unit);
      View live;
      LiveStore::Loaded loaded;
      try {
        if (!head.sealed) loaded = redis_[unit]->Load(head.epoch, levels, live);
      } catch (const RedisError& error) {
        // The lanes leave a Redis that they cannot reach or read.
        spdlog::warn("reconciliation could not read unit {}: {}", unit, error.what());
        return;
      }
      if (head.sealed || loaded.lacking.size() == levels.size()) return;
      if (const auto buckets = owner_.audit_.BucketsAt(unit, head.epoch, loaded.head, levels)) {
        const std::string place = std::format("Redis (unit {})", unit);
        for (const auto& [key, expected] : *buckets) {
          if (const SeenCounter* counter = live.FindCounter(key))
            Compare(key, place, expected, counter->value);
        }
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    }
    spdlog::warn("reconciliation found no committed state of unit {} in Redis", unit);
  }

  void Compare(const Key& key, std::string_view place, const Counter& expected,
               const Counter& actual) {
    const auto compare = [&](const char* name, Slot slot) {
      if (expected[slot] != actual[slot])
        Differ(key, std::format("{} in {}", name, place), expected[slot], actual[slot]);
    };
    for (const Quantity& it : kQuantities) {
      // A level's shortfall is its available stock below zero.
      if (KindOf(key) != KeyKind::kLevel || it.part != Quantity::kBelowZero)
        compare(it.name, it.slot_in_totals());
    }
    if (KindOf(key) != KeyKind::kTotals) return;
    compare("offered", kOffered);
    compare("listed", kListed);
  }

  void Differ(const Key& level, std::string_view what, int64_t expected, int64_t actual,
              bool repairable = true) {
    const KeyParts ids = PartsOf(level);
    v1::Difference difference;
    *difference.mutable_sku() = ids[0];
    *difference.mutable_warehouse() = ids[1];
    *difference.mutable_lot() = ids[2];
    difference.set_description(std::format("{} is {}; the flows give {}", what, actual, expected));
    difference.set_expected(expected);
    difference.set_actual(actual);
    difference.set_repaired(repairable && request_.repair());
    if (repairable)
      wrong_skus_.try_emplace(std::string(ids[0]), MakeKey(KeyKind::kLevel, ids),
                              difference.description());
    Report(std::move(difference));
  }

  void ReportDamage(const Key& record) {
    v1::Difference difference;
    if (IsCatalog(record)) *difference.mutable_sku() = PartsOf(record)[0];
    difference.set_description(std::format("the stored row of {} is damaged", Describe(record)));
    Report(std::move(difference));
  }

  void Report(v1::Difference difference) {
    response_.set_difference_count(response_.difference_count() + 1);
    open_ += difference.repaired() ? 0 : 1;
    if (response_.differences_size() == kMaxListedDifferences) return;
    spdlog::warn("reconciliation: SKU '{}', warehouse '{}', lot '{}': {}", difference.sku(),
                 difference.warehouse(), difference.lot(), difference.description());
    *response_.add_differences() = std::move(difference);
  }

  void Repair(LevelSums flows) {
    std::vector<SettleTermsRequest> skus;
    skus.reserve(wrong_skus_.size());
    for (const auto& [sku, first] : wrong_skus_)
      skus.push_back({sku, true, first.first, first.second});
    owner_.engine_.Repair(skus, std::move(flows), snapshot_->last_flow_id(), actor_);
  }

  Reconciler& owner_;
  const Cancelled& cancelled_;
  const v1::ReconcileRequest& request_;
  const std::string_view actor_;
  v1::ReconcileResponse& response_;
  const std::unique_ptr<AuditSnapshot> snapshot_;
  PromisedStock promised_;
  std::array<std::unique_ptr<LiveStore>, kMaxUnits> redis_;
  // On this page: each SKU's first wrong level, and what is wrong with it.
  std::map<std::string, std::pair<Key, std::string>, std::less<>> wrong_skus_;
  int64_t open_ = 0;
};

Reconciler::Reconciler(Engine& engine, LiveStoreFactory redis, const Database& database,
                       const Options& options)
    : engine_(engine),
      redis_(std::move(redis)),
      database_(database),
      audit_(*database.audit),
      options_(options),
      thread_(std::chrono::milliseconds(500), [this](const std::stop_token& stop) {
        try {
          if (engine_.monitor().mysql_up()) RunScheduled(stop);
        } catch (const std::runtime_error& error) {
          spdlog::warn("the scheduled reconciliation failed: {}", error.what());
        }
        UpdateAlert();
      }) {}

void Reconciler::Run(const v1::ReconcileRequest& request, std::string_view actor,
                     const Cancelled& cancelled, v1::ReconcileResponse& response) {
  const std::lock_guard lock(running_);
  database_.flush->All();
  engine_.monitor().Refresh();
  const int64_t open =
      Pass(*this, request, /*from_checkpoint=*/false, actor, cancelled, response).Run();
  if (!request.skus().empty()) return;
  if (request.repair()) audit_.ResetCheckpoint();
  audit_.RecordRun(open);
  engine_.monitor().Refresh();
  UpdateAlert();
}

void Reconciler::RunScheduled(const std::stop_token& stop) {
  if (options_.interval.count() == 0) return;
  const std::unique_lock lock(running_, std::try_to_lock);
  if (!lock || !audit_.ClaimRun(options_.interval)) return;
  while (!stop.stop_requested() && audit_.AdvanceCheckpoint()) {
  }
  v1::ReconcileResponse response;
  const Cancelled stopped = [&] { return stop.stop_requested(); };
  Pass pass(*this, v1::ReconcileRequest::default_instance(), /*from_checkpoint=*/true, {}, stopped,
            response);
  audit_.RecordRun(pass.Run());
  engine_.monitor().Refresh();
}

void Reconciler::UpdateAlert() {
  const std::shared_ptr<const StoreState> state = engine_.monitor().state();
  const int64_t open = state->last_reconcile ? state->last_reconcile->open_differences() : 0;
  Alerts& alerts = engine_.signals().alerts;
  if (open <= options_.alert_threshold) return alerts.Clear("reconcile");
  alerts.Raise("reconcile",
               std::format("reconciliation found {} differences: call Reconcile to see them", open),
               std::chrono::hours(24));
}

}  // namespace inventoryd
