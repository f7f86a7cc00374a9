#include "mysql/flush/flush_lock.h"
#include "mysql/stores.h"

namespace inventoryd {
namespace {

constexpr int kIdsAtOnce = 50'000;
constexpr int kSweepAtOnce = 1'000;

// Lets a daemon's threads queue for the flush lock in order, on one connection between them. If the
// daemon stalls, it then holds up the others once, not once for each thread.
class Turnstile {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [this, ticket = issued_++] { return ticket == serving_; });
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++serving_;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t issued_ = 0;
  uint64_t serving_ = 0;
};

// Flushes one step, and throws if a unit that must be flushed cannot be.
void FlushOrFail(FlushLock& lock, int unit) {
  const Tables::Flushed flushed = lock.FlushStep();
  if (unit >= 0 ? lock.IsStuck(unit) : flushed.weight == 0) throw MysqlError(flushed.faults.at(0));
}

// Serials rise in commit order: see the flush lock and EarlyHolds. Those that a term lost are given
// out again in the next.
NewIds RunNewIds(Sql& sql, IdCursor cursor, int64_t term, AddId add) {
  if (cursor.term != term) {
    int64_t kept = 0;
    sql << "SELECT last_serial FROM term WHERE previous=" << cursor.term
        << [&](Row& row) { kept = row.Int(); };
    sql.Run();
    cursor = {term, std::min(cursor.serial, kept)};
  }
  int count = 0;
  sql << "SELECT serial, reservation_id FROM reservation FORCE INDEX (PRIMARY) WHERE serial>"
      << cursor.serial << " ORDER BY serial LIMIT " << kIdsAtOnce << [&](Row& row) {
           cursor.serial = row.Int();
           add(row.Text());
           ++count;
         };
  sql.Run();
  return {cursor, count < kIdsAtOnce};
}

class MysqlSealedTx : public SealedTx {
 public:
  MysqlSealedTx(MysqlSite& site, Turnstile& turnstile, int unit)
      : durability_(site.durability), turn_(turnstile), unit_(unit) {
    const auto is_flushed = [](const Head& head) { return head.checkpoint == head.last.number; };
    while (true) {
      lock_.reset();
      lock_.emplace(site.pool, FlushLock::Wait::kYes, unit);
      const std::vector<Head>& heads = lock_->heads();
      const bool in_use = unit >= 0 && unit < std::ssize(heads);
      head_ = in_use ? heads[unit]
                     : Head{.units = heads[0].units,
                            .generation = heads[0].generation,
                            .term = heads[0].term};
      if (unit >= 0 ? !head_.sealed || is_flushed(head_) : std::ranges::all_of(heads, is_flushed)) {
        return;
      }
      FlushOrFail(*lock_, unit);
    }
  }

  const Head& head() const override { return head_; }

  void Load(std::span<const Key> keys, View& view) override {
    Sql sql(lock_->connection());
    const KeyLoad load(sql, keys, skus_);
    sql.Run();
    load.Into(scope(), view);
  }

  NewIds ReadNewIds(IdCursor cursor, AddId add) override {
    Sql sql(lock_->connection());
    return RunNewIds(sql, cursor, head_.term, add);
  }

  void Commit(const stored::Entry* change) override {
    Sql sql(lock_->connection());
    if (change != nullptr) {
      const std::array changes{Change{change, scope()}};
      TableWriter writer(lock_->connection(), head_.units, lock_->log_end(), changes,
                         std::move(skus_));
      writer.DeductConditionally();
      writer.Write(sql);
    }
    Finish(sql, /*writes=*/change != nullptr);
  }

  // No row moves: see Buckets.
  void SetUnits(int units) override {
    Sql sql(lock_->connection());
    Finish(sql << "UPDATE journal_head SET units=" << units << ";", /*writes=*/true);
  }

  void Rebuild(std::span<const std::string> skus, LevelSums sums, int64_t flow_id,
               const stored::Entry& record) override {
    Sql sql(lock_->connection());
    SelectFlowSums(sql, skus, flow_id, sums);
    sql.Run();
    const std::array changes{Change{&record, scope()}};
    TableWriter writer(lock_->connection(), head_.units, lock_->log_end(), changes);
    writer.Replace(skus, sums);
    writer.Write(sql);
    Finish(sql, /*writes=*/true);
  }

  void Open(int64_t above) {
    const int64_t number = std::max(head_.last.number, above) + 1;
    const int64_t id = NewId();
    Sql sql(lock_->connection());
    sql << "UPDATE journal_head SET sealed=0,number=" << number << ",epoch=" << number
        << ",entry_id=" << id << ",epoch_id=" << id << " WHERE unit=" << unit_
        << " AND unit<units AND veto_until<=UTC_TIMESTAMP(6);UPDATE flush_checkpoint SET number="
        << "(SELECT number FROM journal_head WHERE unit=" << unit_ << ") WHERE unit=" << unit_
        << ";";
    lock_->Commit(sql);
  }

 private:
  Scope scope() const { return unit_ >= 0 ? head_.ScopeOf(unit_) : Scope{}; }

  void Finish(Sql& sql, bool writes) {
    const Steady::time_point began = Steady::now();
    std::vector<Mark> seen{{kSealedWritesMark, lock_->sealed_writes() + (writes ? 1 : 0)}};
    for (int unit = 0; const Head& head : lock_->heads()) {
      seen.push_back(EntryMark(unit++, head.epoch, head.last));
    }
    if (writes) sql << "UPDATE flush_state SET sealed_writes=sealed_writes+1;";
    lock_->Commit(sql);
    if (writes) durability_.NoteCommit(head_.term, began, seen);
    durability_.AwaitCurrent(head_.term, seen);
  }

  Durability& durability_;
  const std::lock_guard<Turnstile> turn_;
  const int unit_;
  std::optional<FlushLock> lock_;
  Head head_;
  SkuRowsById skus_;
};

class MysqlTables : public Tables {
 public:
  explicit MysqlTables(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  Head LookUp(const Scope& scope, const Position& epoch, std::span<const Key> keys,
              View& view) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Head head;
    Sql sql(*connection);
    SelectHead(sql << kBeginSnapshot, scope.unit, head);
    SkuRowsById skus;
    const KeyLoad load(sql, keys, skus);
    (sql << "COMMIT").Run();
    if (head.IsOpenIn(epoch)) load.Into(scope, view);
    return head;
  }

  Flushed FlushSome() override {
    const std::lock_guard turn(turnstile_);
    FlushLock lock(site_->pool, FlushLock::Wait::kNo, FlushLock::kNoUnit);
    return lock.held() ? lock.FlushStep() : Flushed{};
  }

  void FlushAll() override {
    const std::vector<Head> goal = ReadHeads();
    const auto reached = [&](const std::vector<Head>& heads) {
      for (size_t unit = 0; unit < std::min(goal.size(), heads.size()); ++unit) {
        if (heads[unit].checkpoint < goal[unit].last.number) return false;
      }
      return true;
    };
    for (bool done = reached(goal); !done;) {
      const std::lock_guard turn(turnstile_);
      FlushLock lock(site_->pool, FlushLock::Wait::kYes, FlushLock::kNoUnit);
      done = reached(lock.heads());
      if (!done) FlushOrFail(lock, FlushLock::kNoUnit);
    }
  }

  std::unique_ptr<SealedTx> LockUnit(int unit) override {
    return std::make_unique<MysqlSealedTx>(*site_, turnstile_, unit);
  }

  std::unique_ptr<SealedTx> LockAllUnits() override { return LockUnit(FlushLock::kAllUnits); }

  void Open(int unit, int64_t above) override {
    MysqlSealedTx sealed(*site_, turnstile_, unit);
    if (sealed.head().sealed) sealed.Open(above);
  }

  NewIds ReadNewIds(IdCursor cursor, AddId add, std::vector<Head>& heads) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    SelectHeads(sql << kBeginSnapshot, heads);
    sql.Run();
    RequireHeads(heads);
    const NewIds holds = RunNewIds(sql, cursor, heads[0].term, add);
    (sql << "COMMIT").Run();
    return holds;
  }

  std::vector<std::string> ReadOverdue(int64_t sweeper, std::string& cursor) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Time now;
    Time created_after;
    Sql sql(*connection);
    sql << "SELECT " << MicrosOf{"UTC_TIMESTAMP(6)"} << ", "
        << MicrosOf{"IF(grace_end>UTC_TIMESTAMP(6), outage_end, '1970-01-01')"}
        << " FROM service_state" << [&](Row& row) {
             now = row.When();
             created_after = row.When();
           };
    sql.Run();
    std::vector<std::string> ids;
    sql << "SELECT reservation_id, " << MicrosOf{"expire_time"}
        << ", serial FROM reservation FORCE INDEX (by_state) WHERE state='frozen' AND expire_time<="
        << now << " AND expire_time>" << created_after << " AND create_time>" << created_after;
    AfterTimeAndSerial(sql, "expire_time", cursor);
    sql << " LIMIT " << kSweepAtOnce << [&](Row& row) {
      ids.emplace_back(row.Text());
      cursor = TimeAndSerialOf(row);
    };
    sql.Run();
    if (ids.empty()) return ids;
    // Only to spare the work: a hold expires once whoever sweeps.
    sql << "UPDATE service_state SET sweeper=" << sweeper
        << ",sweeper_until=UTC_TIMESTAMP(6) + INTERVAL 1 SECOND WHERE sweeper=" << sweeper
        << " OR sweeper_until<UTC_TIMESTAMP(6)";
    if (sql.Run() == 0) ids.clear();
    return ids;
  }

  void StartGrace(std::chrono::seconds grace) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "UPDATE service_state SET outage_end=UTC_TIMESTAMP(6),grace_end=GREATEST(grace_end, "
        << "UTC_TIMESTAMP(6) + INTERVAL " << grace.count() << " SECOND)";
    sql.Run();
  }

 private:
  std::vector<Head> ReadHeads() {
    const MysqlPool::Lease connection = site_->pool.Take();
    std::vector<Head> heads;
    Sql sql(*connection);
    SelectHeads(sql, heads);
    sql.Run();
    return heads;
  }

  const std::shared_ptr<MysqlSite> site_;
  Turnstile turnstile_;
};

}  // namespace

std::unique_ptr<Tables> MakeTables(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlTables>(std::move(site));
}

}  // namespace inventoryd
