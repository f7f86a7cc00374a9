#include <set>

#include "mysql/journal/heads.h"
#include "mysql/query/archive.h"
#include "mysql/query/flow_log.h"
#include "mysql/query/lists.h"
#include "mysql/rows/reservation_row.h"

namespace inventoryd {
namespace {

constexpr int kAuditSkus = 800;
constexpr int kAuditLevels = 20'000;

class MysqlAuditSnapshot : public AuditSnapshot {
 public:
  MysqlAuditSnapshot(MysqlSite& site, bool from_checkpoint, Cancelled cancelled)
      : cancelled_(std::move(cancelled)),
        connection_(site.pool.Open(kLongTimeout)),
        sql_(*connection_),
        log_(sql_ << kBeginSnapshot),
        summed_to_(from_checkpoint ? log_.summed_flow() : 0),
        last_serial_(RunForNumber(sql_ << "SELECT last_serial FROM flush_state")) {
    site.SecureTables(sql_, MysqlSite::Need::kDurable);
  }

  int64_t last_flow_id() const override { return log_.last_flow_id(); }

  std::vector<std::string> SkusAfter(const std::string& sku) override {
    std::string last;
    sql_ << "SELECT sku FROM inventory_batch WHERE sku>" << sku << " ORDER BY sku LIMIT "
         << kAuditLevels << ",1" << [&](Row& row) { last = row.Text(); };
    sql_.Run();
    std::set<std::string> found;
    for (const char* table : {"sku", "sku_total", "shelf", "inventory_batch", "level"}) {
      sql_ << "SELECT DISTINCT sku FROM " << table << " WHERE sku>" << sku;
      if (!last.empty()) sql_ << " AND sku<=" << last;
      sql_ << " ORDER BY sku LIMIT " << kAuditSkus << [&](Row& row) { found.emplace(row.Text()); };
    }
    sql_.Run();
    std::vector<std::string> skus(found.begin(), found.end());
    skus.resize(std::min<size_t>(skus.size(), kAuditSkus));
    return skus;
  }

  SkuBooks ReadBooks(std::span<const std::string> skus, Spread spread) override {
    const auto where = [&] {
      sql_ << " WHERE sku";
      spread == Spread::kAdjacent ? sql_ << " BETWEEN " << skus.front() << " AND " << skus.back()
                                  : Among(sql_, skus);
    };
    TextMap<CounterRows> counters;
    for (const KeyKind kind : {KeyKind::kLevel, KeyKind::kShelfTotals, KeyKind::kTotals}) {
      SelectCounters(sql_, kind, where, [&](const Key& key) { return &counters[key]; });
    }
    std::map<Key, RecordRow> records;
    for (const KeyKind kind :
         {KeyKind::kSku, KeyKind::kLot, KeyKind::kShelfPage, KeyKind::kWaitingList}) {
      SelectRecords(sql_, kind, where, [&](const Key& key) { return &records[key]; });
    }
    SkuBooks books;
    log_.AddSums(skus, summed_to_, books.flows, summed_to_ > 0, [this] { Check(); });

    for (const auto& [key, rows] : counters) {
      (KindOf(key) == KeyKind::kLevel ? books.lots : books.totals)[key] += rows.Whole();
      if (KindOf(key) != KeyKind::kLevel) continue;
      records[SkuKey(PartsOf(key)[0])];
      const Key shelf = MakeKey(KeyKind::kShelfTotals, PartsOf(key));
      if (counters.contains(shelf)) books.totals[shelf] += TotalsOf(rows.AddedByView(key));
    }
    Arena arena;
    for (const auto& [key, record] : records) {
      if (!record.bytes || !ParseWhole(*record.bytes, *PrototypeOf(key).New(&arena))) {
        books.damaged_records.push_back(key);
      }
    }
    return books;
  }

  void EachOpenRecord(absl::FunctionRef<void(const Key&, const Message*)> visit) override {
    const auto read = [&](const Key& key, std::optional<std::string_view> bytes) {
      const std::unique_ptr<Message> record(PrototypeOf(key).New());
      visit(key, bytes && ParseWhole(*bytes, *record) ? record.get() : nullptr);
    };
    for (int64_t serial = 0; (serial = SelectOpenHolds(sql_, serial)) != 0; Check()) {
      sql_ << " AND serial<=" << last_serial_ << [&](Row& row) {
        const std::string_view id = row.Text();
        read(ReservationKey(id), ReadReservation(id, row));
      };
      sql_.Run();
    }
    const auto reader_of = [&](KeyKind kind) {
      return [&read, kind](Row& row) {
        const Key key = ReadKey(kind, row);
        read(key, WithoutChecksum(row.Text()));
      };
    };
    sql_ << "SELECT transfer_id, record FROM transfer WHERE state IN ('allocating', 'in_transit')"
         << reader_of(KeyKind::kTransfer);
    sql_ << "SELECT sku, warehouse, page, record FROM waiting_list WHERE left_short>0"
         << reader_of(KeyKind::kWaitingList);
    sql_.Run();
  }

 private:
  void Check() const {
    if (cancelled_()) throw MysqlError(std::string(kAuditStopped));
  }

  const Cancelled cancelled_;
  const MysqlPool::Lease connection_;
  Sql sql_;
  FlowLog log_;
  const int64_t summed_to_;
  const int64_t last_serial_;
};

class MysqlAudit : public Audit {
 public:
  explicit MysqlAudit(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  std::unique_ptr<AuditSnapshot> Begin(bool from_checkpoint, Cancelled cancelled) override {
    // A snapshot would not see the SKUs that are converted for it.
    for (std::string last; site_->old_skus.ConvertAfter(last);) {
      if (cancelled()) throw MysqlError(std::string(kAuditStopped));
    }
    return std::make_unique<MysqlAuditSnapshot>(*site_, from_checkpoint, std::move(cancelled));
  }

  bool AdvanceCheckpoint() override { return inventoryd::AdvanceCheckpoint(*site_); }

  void ResetCheckpoint() override {
    site_->pool.Open(kLongTimeout)
        ->Run("BEGIN;UPDATE reconcile_state SET flow_id=0;DELETE FROM level_sum;COMMIT", {});
  }

  std::optional<LevelSums> BucketsAt(int unit, const Position& epoch, const Position& at,
                                     std::span<const Key> keys) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Head head;
    KnownRows rows;
    Sql sql(*connection);
    SelectHead(sql << kBeginSnapshot, unit, head);
    rows.Select(sql, keys);
    sql << "SELECT 1 FROM journal WHERE unit=" << unit << " AND number=" << at.number
        << " AND entry_id=" << at.id;
    const bool committed = RunForNumber(sql) != 0;
    if (!head.IsOpenIn(epoch) || !(committed || at == head.last)) {
      (sql << "COMMIT").Run();
      return std::nullopt;
    }

    LevelSums buckets;
    for (const Key& key : keys) {
      // With several units, only the sum of a SKU's totals has a meaning.
      if (head.units > 1 && KindOf(key) == KeyKind::kTotals) continue;
      buckets[key] = rows.CountersAt(key).In(head.ScopeOf(unit), key);
    }
    // The tables may be on either side of that entry.
    const bool ahead = head.checkpoint < at.number;
    const auto replay = [&](const stored::CounterDelta& delta) {
      if (KindOf(delta.key()) != KeyKind::kLevel) return;
      const auto totals = buckets.find(TotalsKey(PartsOf(delta.key())[0]));
      const auto level = buckets.find(delta.key());
      if (level == buckets.end()) {
        if (totals != buckets.end()) buckets.erase(totals);
        return;
      }
      const Counter share = ShareOfTotals(level->second);
      const Counter change = LoadSlots(delta.slots(), Slot{});
      level->second += ahead ? change : Counter{} - change;
      if (totals != buckets.end()) totals->second += ShareOfTotals(level->second) - share;
    };
    int64_t unread = std::abs(at.number - head.checkpoint);
    sql << "SELECT payload FROM journal WHERE unit=" << unit << " AND number>"
        << std::min(head.checkpoint, at.number)
        << " AND number<=" << std::max(head.checkpoint, at.number) << [&](Row& row) {
             Arena arena;
             auto* entry = New<stored::Entry>(&arena);
             if (!UnpackEntry(row.Text(), entry)) return;
             --unread;
             for (const stored::CounterDelta& delta : entry->counters()) replay(delta);
           };
    (sql << "COMMIT").Run();
    return unread == 0 ? std::optional(buckets) : std::nullopt;
  }

  bool ClaimRun(std::chrono::seconds interval) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "UPDATE reconcile_state SET start_time=UTC_TIMESTAMP(6) WHERE start_time <= "
        << "UTC_TIMESTAMP(6) - INTERVAL " << interval.count()
        << " SECOND AND NOT EXISTS (SELECT 1 FROM upgrade_task)";
    return sql.Run() == 1;
  }

  void RecordRun(int64_t open_differences) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "UPDATE reconcile_state SET end_time=UTC_TIMESTAMP(6),open_differences="
        << open_differences;
    sql.Run();
  }

 private:
  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Audit> MakeAudit(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlAudit>(std::move(site));
}

}  // namespace inventoryd
