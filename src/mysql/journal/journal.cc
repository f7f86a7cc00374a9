#include "mysql/journal/heads.h"
#include "mysql/site.h"
#include "mysql/upgrade/format.h"

namespace inventoryd {
namespace {

constexpr size_t kMaxAppendBytes = 4'000'000;  // Of SQL, in which a payload is hexadecimal.

class MysqlJournal : public Journal {
 public:
  explicit MysqlJournal(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  StoreState Poll() override { return site_->follower.Poll(ReadState); }

  Head ReadHead(int unit) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Head head;
    Sql sql(*connection);
    SelectHead(sql, unit, head);
    sql.Run();
    return head;
  }

  // Each transaction travels as one packet, so that a daemon cannot stall while it has the lock.
  // ROW_COUNT() must not link its statements: MariaDB sets it to -1 once the client has gone, and
  // runs the rest of the packet all the same.
  bool Append(int64_t term, int unit, std::span<const JournalEntry> entries) override {
    const Steady::time_point began = Steady::now();
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    int64_t changed = 0;
    for (const JournalEntry& entry : entries) {
      if (sql.size() > 0 && sql.size() + 2 * entry.payload.size() > kMaxAppendBytes) {
        changed += (sql << "COMMIT").Run();
      }
      if (sql.size() == 0) sql << "BEGIN;";
      sql << "UPDATE journal_head SET number=" << entry.at.number << ",entry_id=" << entry.at.id
          << ",weight=weight+" << entry.weight << " WHERE unit=" << unit
          << " AND number=" << entry.at.number - 1 << " AND entry_id=" << entry.previous_id
          << " AND term=" << term << " AND " << kStoredFormat << "=" << kFormat
          << " AND NOT sealed;INSERT INTO journal SELECT " << unit << "," << entry.at.number << ","
          << entry.at.id << "," << entry.weight << "," << entry.payload.size()
          << ",UTC_TIMESTAMP(6)," << Blob{entry.payload}
          << " FROM journal_head h WHERE h.unit=" << unit << " AND h.entry_id=" << entry.at.id
          << " ON DUPLICATE KEY UPDATE journal.entry_id=journal.entry_id;";
    }
    changed += (sql << "COMMIT").Run();
    if (changed != 2 * std::ssize(entries)) return false;  // The head and a row for each.
    site_->durability.NoteCommit(term, began, std::array{Mark{unit, entries.back().at.number}});
    return true;
  }

  void Secure(int64_t term, int unit, const Position& epoch, const Position& entry) override {
    site_->durability.AwaitCurrent(term, std::array{EntryMark(unit, epoch, entry)});
  }

  void SecureAll(int64_t term) override { site_->durability.AwaitHeartbeat(term); }

  std::vector<std::string> AcceptLoss() override { return site_->follower.AcceptLoss(); }

  Found Find(int unit, int64_t number) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    Found found;
    RequireFormat(sql);
    sql << kHeadColumns << ", (SELECT entry_id FROM journal WHERE unit=" << unit
        << " AND number=" << number << ")" << kHeadTables << " WHERE unit=" << unit
        << [&](Row& row) {
             found.head = HeadOf(row);
             if (!row.IsNull()) found.id = row.Int();
           };
    sql.Run();
    return found;
  }

  void Seal(int unit, const Position& epoch, std::chrono::milliseconds hold) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "UPDATE journal_head SET sealed=1, veto_until=GREATEST(veto_until, "
           "UTC_TIMESTAMP(6) + INTERVAL "
        << hold.count() * 1000 << " MICROSECOND) WHERE unit=" << unit
        << " AND epoch_id=" << epoch.id;
    sql.Run();
  }

  void Trim(int unit, int64_t checkpoint) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    sql << "DELETE FROM journal WHERE unit=" << unit << " AND number<=" << checkpoint
        << " AND append_time < UTC_TIMESTAMP(6) - INTERVAL 5 SECOND ORDER BY unit, number LIMIT "
           "5000";
    sql.Run();
  }

 private:
  static StoreState ReadState(MysqlConnection& connection) {
    StoreState state{.asked = Steady::now()};
    Sql sql(connection);
    RequireFormat(sql);
    sql << "SELECT " << MicrosOf{"UTC_TIMESTAMP(6)"} << ", last_flow_id, flush_rate, "
        << MicrosOf{"end_time"} << ", open_differences FROM flush_state, reconcile_state"
        << [&](Row& row) {
             state.now = row.When();
             state.last_flow_id = row.Int();
             state.flush_rate = row.Int();
             if (row.IsNull()) return;
             SetTime(state.last_reconcile.emplace().mutable_time(), row.When());
             state.last_reconcile->set_open_differences(row.Int());
           };
    sql << kHeadColumns << ", " << MicrosOf{"veto_until"}
        << ", (SELECT TIMESTAMPDIFF(MICROSECOND, append_time, UTC_TIMESTAMP(6)) FROM journal j "
           "WHERE j.unit=h.unit AND j.number=c.number+1)"
        << kHeadTables << " WHERE unit<h.units ORDER BY unit" << [&](Row& row) {
             state.units.push_back({HeadOf(row), row.When(),
                                    std::chrono::microseconds(std::max<int64_t>(row.Int(), 0))});
           };
    sql.Run();
    RequireHeads(state.units);
    return state;
  }

  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Journal> MakeJournal(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlJournal>(std::move(site));
}

}  // namespace inventoryd
