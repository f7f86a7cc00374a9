// Look-ups, and the transactions of a sealed unit.
#include <set>

#include "mysql/flush/flush.h"
#include "mysql/query/flow_log.h"

namespace inventoryd {
namespace {

constexpr int kIdsAtOnce = 50'000;

// Serials rise in commit order, up to the last that counts. Those that a term lost are given out
// again in the next.
NewIds RunNewIds(Sql& sql, IdCursor cursor, int64_t term, int64_t last_serial, AddId add) {
  if (cursor.term != term) {
    const int64_t kept =
        RunForNumber(sql << "SELECT last_serial FROM term WHERE previous=" << cursor.term);
    cursor = {term, std::min(cursor.serial, kept)};
  }
  if (cursor.serial >= last_serial) return {cursor, true};
  int count = 0;
  sql << "SELECT serial, reservation_id FROM reservation FORCE INDEX (PRIMARY) WHERE serial>"
      << cursor.serial << " AND serial<=" << last_serial << " ORDER BY serial LIMIT " << kIdsAtOnce
      << [&](Row& row) {
           cursor.serial = row.Int();
           add(row.Text());
           ++count;
         };
  sql.Run();
  return {cursor, count < kIdsAtOnce};
}

bool IsFlushed(const Head& head) { return head.checkpoint == head.last.number; }

// For a unit that is not in use, or for all, a sealed one.
Head HeadAmong(std::span<const Head> heads, int unit) {
  if (unit >= 0 && unit < std::ssize(heads)) return heads[unit];
  return {.units = heads[0].units, .generation = heads[0].generation, .term = heads[0].term};
}

std::vector<Mark> MarksOf(std::span<const Head> heads, int64_t sealed_writes) {
  std::vector<Mark> marks{{kSealedWritesMark, sealed_writes}};
  for (int unit = 0; const Head& head : heads)
    marks.push_back(EntryMark(unit++, head.epoch, head.last));
  return marks;
}

class SealedSnapshot : public SealedRead {
 public:
  SealedSnapshot(MysqlSite& site, int unit)
      : durability_(site.durability), connection_(site.pool.Take()), unit_(unit) {
    Sql sql(*connection_);
    SelectHeads(sql << kBeginSnapshot, heads_);
    sealed_writes_ = RunForNumber(sql << "SELECT sealed_writes FROM flush_state");
    RequireHeads(heads_);
    head_ = HeadAmong(heads_, unit);
    if (!head_.sealed || !IsFlushed(head_)) (sql << "COMMIT").Run();
  }

  const Head& head() const override { return head_; }

  void Load(std::span<const Key> keys, View& view) override {
    Sql sql(*connection_);
    rows_.Select(sql, keys);
    sql.Run();
    rows_.Into(head_.ScopeOf(unit_), keys, view);
  }

  void Commit() override {
    connection_->Run("COMMIT", {});
    durability_.AwaitCurrent(head_.term, MarksOf(heads_, sealed_writes_));
  }

 private:
  Durability& durability_;
  const MysqlPool::Lease connection_;
  const int unit_;
  std::vector<Head> heads_;
  Head head_;
  int64_t sealed_writes_ = 0;
  KnownRows rows_;
};

class MysqlSealedTx : public SealedTx {
 public:
  // It ends, since each step flushes something, and a sealed unit gets no more entries.
  MysqlSealedTx(MysqlSite& site, int unit) : site_(site), unit_(unit) {
    while (true) {
      lock_.reset();
      lock_.emplace(site, FlushLock::Wait::kYes, unit);
      head_ = HeadAmong(lock_->heads(), unit);
      if (unit >= 0 ? !head_.sealed || IsFlushed(head_)
                    : std::ranges::all_of(lock_->heads(), IsFlushed))
        break;
      FlushStepOrFail(*lock_, unit);
    }
    sql_.emplace(lock_->connection());
  }

  const Head& head() const override { return head_; }

  void Load(std::span<const Key> keys, View& view) override {
    site_.old_skus.Convert(keys);
    lock_->rows().Select(*sql_, keys);
    sql_->Run();
    lock_->rows().Into(scope(), keys, view);
  }

  NewIds ReadNewIds(IdCursor cursor, AddId add) override {
    return RunNewIds(*sql_, site_.fresh_ids.Take(cursor, add), head_.term, lock_->ends().serial,
                     add);
  }

  void Write(const stored::Entry& change) override {
    const std::array changes{Change{&change, scope()}};
    TableWriter writer = lock_->Writer(changes);
    writer.counters().DeductConditionally();
    lock_->Write(writer, *sql_);
    writes_ = true;
  }

  void Commit() override {
    const Steady::time_point began = Steady::now();
    const std::vector<Mark> seen =
        MarksOf(lock_->heads(), lock_->sealed_writes() + (writes_ ? 1 : 0));
    if (writes_) *sql_ << "UPDATE flush_state SET sealed_writes=sealed_writes+1;";
    lock_->Commit(*sql_);
    if (writes_) site_.durability.NoteCommit(head_.term, began, seen);
    site_.durability.AwaitCurrent(head_.term, seen);
  }

  // No row moves: see CounterRows.
  void SetUnits(int units) override {
    *sql_ << "UPDATE journal_head SET units=" << units << ";";
    writes_ = true;
  }

  std::string FindMovedSku(const std::string& warehouse, int64_t flow_id) override {
    std::string sku;
    *sql_ << "SELECT STRAIGHT_JOIN sku FROM flow f FORCE INDEX (PRIMARY) JOIN level l ON "
             "l.level=f.level WHERE sku<>'' AND warehouse="
          << warehouse << " AND flow_id>" << flow_id << " LIMIT 1"
          << [&](Row& row) { sku = row.Text(); };
    sql_->Run();
    return sku;
  }

  void Rebuild(std::span<const std::string> skus, LevelSums sums, int64_t flow_id) override {
    Sql& sql = *sql_;
    FlowLog log(sql);
    if (log.archived_flow() > flow_id)
      throw MysqlError("flows were archived during the repair: try again");
    log.AddSums(skus, flow_id, sums);

    KnownRows& rows = lock_->rows() = {};
    std::vector<Key> labels;
    InChunks(skus, [&](std::span<const std::string> ids) {
      const auto where = [&] { Among(sql << " WHERE sku", ids); };
      SelectCounters(sql, KeyKind::kLevel, where, [&](const Key& key) {
        sums[key];
        return &rows.CountersAt(key);
      });
      for (const char* table : {"shelf", "sku_total"})
        Among(sql << "DELETE FROM " << table << " WHERE sku", ids) << ";";
    });
    sql.Run();
    const std::set<std::string_view> repaired(skus.begin(), skus.end());
    std::erase_if(sums, [&](const auto& it) { return !repaired.contains(PartsOf(it.first)[0]); });
    for (const auto& [key, sum] : sums) {
      if (const KeyParts ids = PartsOf(key); !ids[2].empty())
        labels.push_back(LotKey(ids[0], ids[2]));
    }
    rows.Select(sql, labels);

    TableWriter writer = lock_->Writer({});
    for (auto& [key, sum] : sums) {
      CounterRows& level = rows.CountersAt(key);
      level.last_flow = lock_->ends().flow_id;
      for (const Slot fact : kFacts) sum[fact] = level.Whole()[fact];
      writer.counters().Set(key, sum);
      writer.counters().Add(TotalsKey(PartsOf(key)[0]), {}, ShareOfTotals(sum));
    }
    lock_->Write(writer, sql);
    writes_ = true;
  }

  void Open(int64_t above) {
    const int64_t number = std::max(head_.last.number, above) + 1;
    const int64_t id = NewId();
    *sql_ << "UPDATE journal_head SET sealed=0,number=" << number << ",epoch=" << number
          << ",entry_id=" << id << ",epoch_id=" << id << " WHERE unit=" << unit_
          << " AND unit<units AND veto_until<=UTC_TIMESTAMP(6);UPDATE flush_checkpoint SET number="
          << "(SELECT number FROM journal_head WHERE unit=" << unit_ << ") WHERE unit=" << unit_
          << ";";
    lock_->Commit(*sql_);
  }

 private:
  Scope scope() const { return unit_ >= 0 ? head_.ScopeOf(unit_) : Scope{}; }

  MysqlSite& site_;
  const int unit_;
  std::optional<FlushLock> lock_;
  std::optional<Sql> sql_;  // What is left of a write goes with the commit.
  Head head_;
  bool writes_ = false;
};

class MysqlTables : public Tables {
 public:
  explicit MysqlTables(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  Head LookUp(const Scope& scope, const Position& epoch, std::span<const Key> keys,
              View& view) override {
    site_->old_skus.Convert(keys);
    const MysqlPool::Lease connection = site_->pool.Take();
    Head head;
    KnownRows rows;
    Sql sql(*connection);
    SelectHead(sql << kBeginSnapshot, scope.unit, head);
    rows.Select(sql, keys);
    (sql << "COMMIT").Run();
    if (head.IsOpenIn(epoch)) rows.Into(scope, keys, view);
    return head;
  }

  std::unique_ptr<SealedRead> ReadUnit(int unit) override {
    // A snapshot would not see the SKUs that are converted for it.
    if (site_->old_skus.remain()) return LockUnit(unit);
    auto snapshot = std::make_unique<SealedSnapshot>(*site_, unit);
    if (!snapshot->head().sealed || IsFlushed(snapshot->head())) return snapshot;
    snapshot.reset();
    return LockUnit(unit);
  }

  std::unique_ptr<SealedTx> LockUnit(int unit) override {
    return std::make_unique<MysqlSealedTx>(*site_, unit);
  }

  std::unique_ptr<SealedTx> LockAllUnits() override { return LockUnit(FlushLock::kAllUnits); }

  void Open(int unit, int64_t above) override {
    MysqlSealedTx sealed(*site_, unit);
    if (sealed.head().sealed) sealed.Open(above);
  }

  NewIds ReadNewIds(IdCursor cursor, AddId add, std::vector<Head>& heads) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    SelectHeads(sql << kBeginSnapshot, heads);
    const int64_t last_serial = RunForNumber(sql << "SELECT last_serial FROM flush_state");
    RequireHeads(heads);
    const NewIds ids =
        RunNewIds(sql, site_->fresh_ids.Take(cursor, add), heads[0].term, last_serial, add);
    (sql << "COMMIT").Run();
    return ids;
  }

 private:
  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Tables> MakeTables(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlTables>(std::move(site));
}

}  // namespace inventoryd
