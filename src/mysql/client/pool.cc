#include "mysql/client/pool.h"

namespace inventoryd {
namespace {

constexpr int kMaxConnections = 24;
// Servers and proxies close idle connections without telling.
constexpr std::chrono::seconds kMaxIdle(30);
// A handshake cannot be cut, so this bounds how long a hung primary keeps a thread from the next.
constexpr std::chrono::seconds kHandshakeTimeout(1);

}  // namespace

void MysqlPool::Attach(Target target) {
  const std::lock_guard lock(mutex_);
  target_ = std::move(target);
}

void MysqlPool::Detach() {
  const std::lock_guard lock(mutex_);
  target_.reset();
  idle_.clear();
  for (const MysqlConnection* connection : std::exchange(in_use_, {})) connection->Cut();
  returned_.notify_all();
}

std::optional<MysqlPool::Target> MysqlPool::target() const {
  const std::lock_guard lock(mutex_);
  return target_;
}

MysqlPool::Lease MysqlPool::Take(std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, patience, [&] { return !target_ || taken_ < kMaxConnections; })) {
    throw MysqlError("every connection to MySQL is busy");
  }
  if (!target_) throw MysqlError(std::string(kMysqlDown));
  ++taken_;
  std::erase_if(idle_,
                [now = Steady::now()](const auto& it) { return now - it.second > kMaxIdle; });
  Lease lease(nullptr, {this});
  if (!idle_.empty()) {
    lease.reset(idle_.back().first.release());
    idle_.pop_back();
    in_use_.insert(lease.get());
    return lease;
  }
  lock.unlock();
  try {
    Connect(lease, kStatementTimeout);
  } catch (const MysqlError&) {
    Return(lease.release(), /*shared=*/true);
    throw;
  }
  return lease;
}

MysqlPool::Lease MysqlPool::Open(std::chrono::seconds timeout) {
  Lease lease(nullptr, {this, /*shared=*/false});
  Connect(lease, timeout);
  return lease;
}

void MysqlPool::Connect(Lease& lease, std::chrono::seconds timeout) {
  const std::optional<Target> wanted = target();
  if (!wanted) throw MysqlError(std::string(kMysqlDown));
  try {
    lease.reset(new MysqlConnection(settings_, wanted->endpoint, {timeout, kHandshakeTimeout}));
  } catch (const SetupError& error) {
    throw MysqlError(error.what());
  }
  {
    const std::lock_guard lock(mutex_);
    if (!target_ || target_->server != wanted->server) throw MysqlError(std::string(kMysqlDown));
    in_use_.insert(lease.get());
  }
  if (lease->StartSession() == wanted->server) return;
  Detach();
  throw MysqlError("another MySQL server now answers at " + wanted->endpoint.ToString());
}

void MysqlPool::Return(MysqlConnection* connection, bool shared) {
  Owned owned(connection);
  const std::lock_guard lock(mutex_);
  const bool whole = in_use_.erase(connection) == 1;
  if (!shared) return;
  --taken_;
  if (whole && owned->IsIdle()) {
    idle_.emplace_back(std::move(owned), Steady::now());
  } else if (whole) {
    idle_.clear();  // When one connection has died, the others most likely have.
  }
  returned_.notify_one();
}

}  // namespace inventoryd
