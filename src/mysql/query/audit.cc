#include <set>
#include <thread>

#include "mysql/rows.h"
#include "mysql/stores.h"

namespace inventoryd {
namespace {

constexpr int kAuditSkus = 800;
constexpr int kAuditRecords = 5'000;
constexpr int64_t kCheckpointStep = 100'000;
constexpr std::chrono::seconds kLevelPatience(10);

class MysqlAuditSnapshot : public AuditSnapshot {
 public:
  MysqlAuditSnapshot(MysqlSite& site, bool from_checkpoint)
      : connection_(site.pool.Open(kLongTimeout)) {
    const Steady::time_point until = Steady::now() + kLevelPatience;
    while (!Begin(from_checkpoint)) {
      if (Steady::now() > until) throw MysqlError("an interrupted flush has not been finished");
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    Sql sql(*connection_);
    site.SecureTables(sql, MysqlSite::Need::kDurable);
  }

  int64_t last_flow_id() const override { return last_flow_id_; }

  std::vector<std::string> SkusAfter(const std::string& sku) override {
    std::set<std::string> found;
    Sql sql(*connection_);
    for (const char* table : {"sku", "inventory", "inventory_batch",
                              summed_to_ > 0 ? "reconciled_level" : "inventory_log"}) {
      sql << "SELECT DISTINCT sku FROM " << table << " WHERE sku>" << sku << " ORDER BY sku LIMIT "
          << kAuditSkus << [&](Row& row) { found.emplace(row.Text()); };
    }
    sql.Run();
    std::vector<std::string> skus(found.begin(), found.end());
    skus.resize(std::min<size_t>(skus.size(), kAuditSkus));
    return skus;
  }

  SkuBooks ReadBooks(std::span<const std::string> skus, Spread spread) override {
    SkuBooks books;
    SkuRowsById rows;
    for (const std::string& id : skus) rows[id];
    Sql sql(*connection_);
    SelectSkus(sql, rows, spread);
    // Only a list of SKUs lets the index skip the flows that are already summed.
    SelectFlowSums(sql, skus, summed_to_, books.flows,
                   summed_to_ == 0 ? spread : Spread::kScattered);
    const std::vector<std::string_view> all(skus.begin(), skus.end());
    InChunks(all, [&](std::span<const std::string_view> ids) {
      Among(sql << "SELECT sku, warehouse, available, shortfall, frozen, sold, incoming, "
                   "unshipped FROM inventory WHERE sku",
            ids, spread);
      sql << [&](Row& row) {
        const KeyParts level{row.Text(), row.Text()};
        ReadQuantities(row, books.warehouses[LevelKey(level[0], level[1], "")]);
      };
      if (summed_to_ == 0) return;
      Among(sql << "SELECT * FROM reconciled_level WHERE sku", ids, spread);
      sql << [&](Row& row) { AddLevelRow(row, books.flows); };
    });
    sql.Run();
    for (const auto& [id, sku] : rows) {
      if (sku.damaged || (!sku.record && !sku.levels.empty())) books.damaged_skus.push_back(id);
      for (const auto& [key, buckets] : sku.levels) books.lots[key] = buckets.Total();
    }
    return books;
  }

  void EachOpenRecord(absl::FunctionRef<void(const Key&, const Message*)> visit) override {
    Sql sql(*connection_);
    const auto read = [&](KeyKind kind, Row& row) {
      const Key key = MakeKey(kind, row.Text());
      const std::unique_ptr<Message> record(PrototypeOf(key).New());
      visit(key, ParseRecord(row.Text(), *record) ? record.get() : nullptr);
    };
    std::string cursor;
    for (int rows = kAuditRecords; rows == kAuditRecords; sql.Run()) {
      rows = 0;
      sql << "SELECT reservation_id, record, " << MicrosOf{"expire_time"}
          << ", serial FROM reservation FORCE INDEX (by_state) WHERE state='frozen'";
      AfterTimeAndSerial(sql, "expire_time", cursor);
      sql << " LIMIT " << kAuditRecords << [&](Row& row) {
        read(KeyKind::kReservation, row);
        cursor = TimeAndSerialOf(row);
        ++rows;
      };
    }
    sql << "SELECT transfer_id, record FROM transfer WHERE state IN ('allocating', 'in_transit')"
        << [&](Row& row) { read(KeyKind::kTransfer, row); };
    sql.Run();
  }

 private:
  // False if the snapshot has reservations that were written ahead of their flows.
  bool Begin(bool from_checkpoint) {
    bool level = true;
    Sql sql(*connection_);
    sql << "COMMIT;" << kBeginSnapshot
        << "SELECT last_flow_id, flow_id FROM flush_state, reconcile_state" << [&](Row& row) {
             last_flow_id_ = row.Int();
             if (from_checkpoint) summed_to_ = row.Int();
           };
    sql << "SELECT 1 FROM hold_checkpoint h JOIN flush_checkpoint c USING (unit) WHERE "
           "h.number>c.number"
        << [&](Row&) { level = false; };
    sql.Run();
    return level;
  }

  const MysqlPool::Lease connection_;
  int64_t last_flow_id_ = 0;
  int64_t summed_to_ = 0;
};

class MysqlAudit : public Audit {
 public:
  explicit MysqlAudit(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  std::unique_ptr<AuditSnapshot> Begin(bool from_checkpoint) override {
    return std::make_unique<MysqlAuditSnapshot>(*site_, from_checkpoint);
  }

  bool AdvanceCheckpoint() override {
    const MysqlPool::Lease connection = site_->pool.Take();
    int64_t from = 0;
    int64_t last = 0;
    Sql sql(*connection);
    sql << "SELECT flow_id, last_flow_id FROM reconcile_state, flush_state" << [&](Row& row) {
      from = row.Int();
      last = row.Int();
    };
    sql.Run();
    if (from >= last) return false;
    const int64_t to = std::min(last, from + kCheckpointStep);
    // One packet; if another daemon was quicker, it adds nothing.
    sql << "BEGIN;SELECT flow_id=" << from << " INTO @won FROM reconcile_state FOR UPDATE;"
        << "UPDATE reconcile_state SET flow_id=" << to
        << " WHERE @won=1;INSERT INTO reconciled_level SELECT * FROM (SELECT " << kFlowSumColumns
        << " FROM inventory_log FORCE INDEX (PRIMARY) WHERE flow_id>" << from
        << " AND flow_id<=" << to
        << " AND sku<>'' AND warehouse<>'' AND @won=1 GROUP BY sku, warehouse, lot) step "
           "ON DUPLICATE KEY UPDATE free=free+f, frozen=frozen+z, sold=sold+s, "
           "incoming=incoming+i, unshipped=unshipped+u;COMMIT";
    sql.Run();
    return to < last;
  }

  void ResetCheckpoint() override {
    site_->pool.Open(kLongTimeout)
        ->Run("BEGIN;UPDATE reconcile_state SET flow_id=0;DELETE FROM reconciled_level;COMMIT", {});
  }

  std::optional<LevelSums> BucketsAt(int unit, const Position& epoch, const Position& at,
                                     std::span<const std::string> skus) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Head head;
    SkuRowsById rows;
    for (const std::string& id : skus) rows[id];
    Sql sql(*connection);
    SelectHead(sql << kBeginSnapshot, unit, head);
    bool committed = false;
    sql << "SELECT 1 FROM journal WHERE unit=" << unit << " AND number=" << at.number
        << " AND entry_id=" << at.id << [&](Row&) { committed = true; };
    SelectSkus(sql, rows);
    sql.Run();
    if (!head.IsOpenIn(epoch) || !(committed || at == head.last)) {
      (sql << "COMMIT").Run();
      return std::nullopt;
    }
    LevelSums buckets;
    for (const auto& [id, sku] : rows) {
      for (const auto& [key, level] : sku.levels) buckets[key] = level.In(head.ScopeOf(unit), key);
    }
    // The tables may be on either side of that entry.
    const int64_t sign = head.checkpoint < at.number ? 1 : -1;
    int64_t unread = std::abs(at.number - head.checkpoint);
    sql << "SELECT payload FROM journal WHERE unit=" << unit << " AND number>"
        << std::min(head.checkpoint, at.number)
        << " AND number<=" << std::max(head.checkpoint, at.number) << [&](Row& row) {
             Arena arena;
             auto* entry = New<stored::Entry>(&arena);
             if (!UnpackEntry(row.Text(), entry)) return;
             --unread;
             for (const stored::CounterDelta& delta : entry->counters()) {
               if (!rows.contains(PartsOf(delta.key())[0])) continue;
               Counter& bucket = buckets[delta.key()];
               for (int slot = 0; slot < std::min<int>(delta.slots_size(), kSlotCount); ++slot) {
                 bucket[slot] += sign * delta.slots(slot);
               }
             }
           };
    (sql << "COMMIT").Run();
    return unread == 0 ? std::optional(buckets) : std::nullopt;
  }

  bool ClaimRun(std::chrono::seconds interval) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "UPDATE reconcile_state SET start_time=UTC_TIMESTAMP(6) WHERE start_time <= "
        << "UTC_TIMESTAMP(6) - INTERVAL " << interval.count() << " SECOND";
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
