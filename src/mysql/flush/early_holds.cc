#include "mysql/flush/early_holds.h"

#include "mysql/flush/record_writer.h"

namespace inventoryd {
namespace {

// Well within kImpatient's limit.
constexpr std::chrono::milliseconds kSignOfLife(500);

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

EarlyHolds::EarlyHolds(MysqlPool& pool, std::span<const Change> changes, std::vector<Head> flushed,
                       MysqlConnection& lock_holder)
    : lock_holder_(lock_holder),
      connection_(nullptr, {&pool}),
      written_(std::async(std::launch::async, [this, &pool, changes, heads = std::move(flushed)] {
        // The other connections may all be waiting for this step's locks.
        connection_ = pool.Take(/*patience=*/{});
        WriteHolds(*connection_, changes, heads);
      })) {}

bool EarlyHolds::Await(const std::shared_future<void>& event) {
  while (event.wait_for(kSignOfLife) == std::future_status::timeout) lock_holder_.Run("DO 0", {});
  try {
    event.get();
    return true;
  } catch (const MysqlError&) {
    connection_.reset();  // Closing it frees its locks.
    return false;
  }
}

bool EarlyHolds::Commit() {
  if (!AwaitWritten()) return false;
  // If the lock is still ours, nobody has written newer rows, and from now on they would wait.
  lock_holder_.Run("DO 'still locked'", {});
  return Await(std::async(std::launch::async,
                          [this] { (Sql(*connection_) << "COMMIT;" << kPatient).Run(); }));
}

}  // namespace inventoryd
