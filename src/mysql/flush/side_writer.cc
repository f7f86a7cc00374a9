#include "mysql/flush/side_writer.h"

namespace inventoryd {
namespace {

// Well within kImpatient's limit.
constexpr std::chrono::milliseconds kSignOfLife(500);

}  // namespace

SideWriter::SideWriter(MysqlPool& pool, Work work, MysqlConnection& lock_holder)
    : work_(std::move(work)),
      lock_holder_(lock_holder),
      connection_(nullptr, {&pool}),
      written_(std::async(std::launch::async, [this, &pool] {
        // The other connections may all be waiting for this step's locks.
        connection_ = pool.Take(/*patience=*/{});
        Sql sql(*connection_);
        work_(sql << kImpatient << "BEGIN;");
        sql.Run();
      })) {}

bool SideWriter::Await(const std::shared_future<void>& event) {
  while (event.wait_for(kSignOfLife) == std::future_status::timeout) lock_holder_.Run("DO 0", {});
  try {
    event.get();
    return true;
  } catch (const MysqlError&) {
    connection_.reset();  // Closing it frees its locks.
    return false;
  }
}

void SideWriter::StartCommit() {
  // If the lock is still ours, the next to take it will wait for these rows, and then remove them.
  lock_holder_.Run("DO 'still locked'", {});
  committed_ = !connection_ ? written_ : std::async(std::launch::async, [this] {
                                           (Sql(*connection_) << "COMMIT;" << kPatient).Run();
                                         }).share();
}

}  // namespace inventoryd
