#include "mysql/flush/flush_lock.h"

#include "mysql/journal/heads.h"
#include "mysql/upgrade/format.h"

namespace inventoryd {
namespace {

constexpr size_t kKnownRowBytes = 80 << 20;

}  // namespace

FlushLock::FlushLock(MysqlSite& site, Wait wait, int unit)
    : site_(site), turn_(site.writing.turnstile), connection_(site.pool.Take()) {
  Sql sql(*connection_);
  TableEnds::SelectColumns(sql << kImpatient << "BEGIN;SELECT ");
  sql << ",sealed_writes FROM flush_state WHERE id=1 FOR UPDATE"
      << (wait == Wait::kNo ? " SKIP LOCKED" : "") << [&](Row& row) {
           held_ = true;
           ends_ = TableEnds::Of(row);
           sealed_writes_ = row.Int();
         };
  if (unit == kAllUnits) {
    // Long enough for a series of such transactions not to open the units between them.
    sql << "UPDATE journal_head SET sealed=1, generation=generation+1, veto_until="
           "GREATEST(veto_until, UTC_TIMESTAMP(6) + INTERVAL 200000 MICROSECOND);";
  } else if (unit != kNoUnit) {
    sql << "SELECT 1 FROM journal_head WHERE unit=" << unit << " FOR UPDATE" << [](Row&) {};
  }
  RequireFormat(sql);
  SelectHeads(sql, heads_);
  sql.Run();
  RequireHeads(heads_);
  if (!held_) return;

  // A side writer writes only unflushed entries. These wait for one that is still committing.
  if (std::ranges::any_of(heads_, [](const Head& it) { return it.unflushed > 0; })) {
    sql << "DELETE FROM flow WHERE flow_id>" << ends_.flow_id
        << ";DELETE FROM reservation WHERE serial>" << ends_.serial << " AND first_flow>"
        << ends_.flow_id;
    found_leftovers_ = sql.Run() > 0;
  }
  if (std::exchange(site.writing.rows_as_of, std::nullopt) != ends_.writer) rows() = {};
  rows().Trim(kKnownRowBytes);
}

FlushLock::~FlushLock() {
  if (finished_ || std::uncaught_exceptions() > 0) return;  // The pool closes the connection.
  try {
    (Sql(*connection_) << "ROLLBACK;" << kPatient).Run();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): likewise.
  }
}

void FlushLock::Write(TableWriter& writer, Sql& sql) {
  site_.old_skus.Convert(writer.keys());
  ends_ = writer.Write(sql);
  std::ranges::move(writer.NewReservations(), std::back_inserter(new_ids_));
  wrote_ = true;
}

void FlushLock::Commit(Sql& sql) {
  finished_ = true;
  if (wrote_) ends_.Store(sql) << ";";
  (sql << "COMMIT;" << kPatient).Run();
  site_.writing.rows_as_of = ends_.writer;
  const IdCursor before{heads_[0].term, ends_.serial - std::ssize(new_ids_)};
  site_.fresh_ids.Keep(before, std::move(new_ids_));
}

}  // namespace inventoryd
