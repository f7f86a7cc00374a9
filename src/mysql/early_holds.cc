#include "mysql/early_holds.h"

#include "mysql/record_writer.h"

namespace inventoryd {
namespace {

// Well within kImpatient's limit.
constexpr std::chrono::milliseconds kSignOfLife(500);

void Await(std::future<void>& event, MysqlConnection& waiting) {
  while (event.wait_for(kSignOfLife) == std::future_status::timeout) waiting.Run("DO 0", {});
  event.get();
}

void WriteHolds(MysqlConnection& connection, std::span<const Change> changes,
                std::span<const Head> flushed) {
  Sql sql(connection);
  sql << kImpatient << "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;BEGIN;"
      << "INSERT INTO hold_checkpoint VALUES ";
  for (int unit = 0; unit < std::ssize(flushed); ++unit) {
    (sql << (unit > 0 ? "," : "")).Tuple(unit, flushed[unit].checkpoint);
  }
  sql << " ON DUPLICATE KEY UPDATE number=GREATEST(number, VALUES(number));";
  WriteRecords(sql, changes, Records::kHolds);
  // Locks the gap after the last row, so that serials rise in commit order whoever writes next.
  sql << "SELECT 1 FROM reservation WHERE serial>1<<62 FOR UPDATE" << [](Row&) {};
  sql.Run();
}

}  // namespace

EarlyHolds::EarlyHolds(MysqlPool& pool, std::span<const Change> changes,
                       std::vector<Head> flushed) {
  std::promise<void> written;
  written_ = written.get_future();
  ended_ = std::async(std::launch::async,
                      [&pool, changes, flushed = std::move(flushed), written = std::move(written),
                       may_commit = may_commit_.get_future()]() mutable {
                        MysqlPool::Lease connection(nullptr, {&pool});
                        try {
                          connection = pool.Take();
                          WriteHolds(*connection, changes, flushed);
                        } catch (const std::exception&) {
                          return written.set_exception(std::current_exception());
                        }
                        written.set_value();
                        Await(may_commit, *connection);
                        (Sql(*connection) << "COMMIT;" << kPatient).Run();
                      });
}

void EarlyHolds::AwaitWritten(MysqlConnection& lock_holder) {
  if (written_.valid()) Await(written_, lock_holder);
}

void EarlyHolds::Commit(MysqlConnection& lock_holder) {
  AwaitWritten(lock_holder);
  // If the lock is still ours, nobody has written newer rows, and from now on they would wait.
  lock_holder.Run("DO 'still locked'", {});
  may_commit_.set_value();
  Await(ended_, lock_holder);
}

}  // namespace inventoryd
