#include "mysql/primary/follower.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>

#include <format>

#include "mysql/primary/server_checks.h"
#include "mysql/primary/terms.h"
#include "mysql/upgrade/migrate.h"

namespace inventoryd {
namespace {

constexpr std::chrono::seconds kPollTimeout(2);
constexpr std::chrono::seconds kRecheckPause(1);  // Settings can change while a server runs.
constexpr std::chrono::milliseconds kRefusedPause(200);
// Enough to prefer a member that was just promoted to a primary that has lost its replicas.
constexpr std::chrono::milliseconds kHangingCommit(300);

}  // namespace

Follower::Follower(const MysqlSettings& settings, MysqlPool& pool, Durability& durability)
    : settings_(settings), pool_(pool), durability_(durability), members_(settings.members.size()) {
  for (size_t index = 0; index < settings_.members.size(); ++index) {
    scouts_.emplace_back(settings_, settings_.members[index],
                         std::bind_front(&Follower::Report, this, index));
  }
}

Follower::~Follower() { Detach(); }

std::string Follower::store_id() const {
  const std::lock_guard lock(mutex_);
  return store_id_;
}

bool Follower::Report(size_t index, Sighting seen) {
  const Durability::Pulse pulse = durability_.pulse();
  const bool commits_hang = pulse.waiting > kHangingCommit;
  const std::lock_guard lock(mutex_);
  const std::optional<MysqlPool::Target> target = pool_.target();
  const bool is_behind =
      target && target->endpoint == seen.endpoint && target->server != seen.server;
  // What an old connection shows says nothing of where the address leads now.
  const bool is_news = !is_behind || seen.is_fresh || !seen.fault.empty();
  if (is_news) members_.Note(index, std::move(seen), Steady::now(), pulse.last_commit);
  if (is_news && target && members_.HasSuccessor(commits_hang)) pool_.Detach();
  if (trying_.connection != nullptr && members_.HasPromotedOtherThan(trying_.server)) {
    trying_.connection->Cut();
  }
  sighted_.notify_all();
  return target && !is_behind && !commits_hang;
}

std::vector<Endpoint> Follower::Candidates() {
  std::unique_lock lock(mutex_);
  if (!sighted_.wait_for(lock, kStatementTimeout, [&] { return members_.AllSeen(); })) {
    throw MysqlError("a MySQL server of the URL has neither answered nor failed yet");
  }
  return members_.Candidates();
}

void Follower::Detach() {
  pool_.Detach();
  durability_.Stop();
  connection_.reset();
}

void Follower::Attach() {
  Detach();
  std::exception_ptr first_failure;
  for (const Endpoint& endpoint : Candidates()) {
    try {
      return AttachTo(endpoint);
    } catch (const LossError&) {
      // Only this is a reason to try an older primary: it may have what the newer one lacks.
      if (first_failure) continue;
      first_failure = std::current_exception();
      const std::lock_guard lock(mutex_);
      lacking_ = endpoint;
    } catch (const MysqlFailure& failure) {
      if (first_failure) continue;
      if (NeedsSetup(failure)) throw SetupError(failure.what());
      throw;
    }
  }
  std::rethrow_exception(first_failure);
}

void Follower::AttachTo(const Endpoint& endpoint) {
  MysqlConnection connection(settings_, endpoint, {});
  const std::string server = connection.StartSession();
  const auto set_trying = [this](Try what) {
    const std::lock_guard lock(mutex_);
    trying_ = std::move(what);
  };
  set_trying({&connection, server});
  const absl::Cleanup done_trying = [&] { set_trying({}); };
  replication_ = CheckServer(connection, settings_.allow_lossy);
  checked_ = Steady::now();
  const auto require_writable = [&](Row& row) {
    if (!IsWritable(row)) throw MysqlError("MySQL at " + endpoint.ToString() + " is read-only");
  };
  (Sql(connection) << "SELECT @@read_only" << require_writable).Run();
  if (ReadUpgradeState(connection) == UpgradeState::kNotServable) {
    // Tables that vanish under a running daemon are being restored, so it keeps out of the way.
    if (term_ != 0) {
      throw MysqlError("the database has an older schema or none: restart the daemon");
    }
    Migrate(settings_, endpoint);
  }
  upgrading_ = ReadUpgradeState(connection) != UpgradeState::kDone;
  if (CheckForLoss(connection, daemon_, durability_.owed())) durability_.ForgiveOwed();
  const Term term = JoinTerm(connection, server, term_);
  // Other daemons have had the lease's time to report.
  CheckForLoss(connection, daemon_, durability_.owed());

  term_ = term.number;
  endpoint_ = endpoint;
  const std::lock_guard lock(mutex_);
  members_.Follow(server, term_);
  store_id_ = term.store_id;
  lacking_.reset();
  pool_.Attach({endpoint, server});
  durability_.Start(term_, term.first);
}

// A server that is writable and refused would otherwise get a new connection at each poll.
void Follower::AttachAgain() {
  Detach();
  try {
    Candidates();
  } catch (const SetupError& error) {
    throw MysqlError(error.what());
  }
  if (Steady::now() - refused_ < kRefusedPause) throw MysqlError(refusal_);
  try {
    Attach();
  } catch (const std::runtime_error& error) {
    refused_ = Steady::now();
    refusal_ = error.what();
    throw MysqlError(refusal_);
  }
}

StoreState Follower::Poll(absl::FunctionRef<StoreState(MysqlConnection&)> read) {
  // A connection that was merely closed is no outage, and neither is a quick change of primary.
  for (bool may_retry = true;; may_retry = false) {
    if (!pool_.target()) AttachAgain();
    const Steady::time_point asked = Steady::now();
    StoreState state;
    try {
      state = Examine(read);
    } catch (const std::runtime_error& error) {
      const bool was_closed = connection_ && !connection_->IsIdle();
      const bool quick = Steady::now() - asked <= kPollTimeout / 2;
      connection_.reset();
      if (!was_closed || !quick || !may_retry) Detach();
      if (quick && may_retry) continue;
      throw MysqlError(error.what());
    }
    const Durability::Pulse pulse = durability_.pulse();
    state.commit_wait = pulse.waiting;
    state.primary = endpoint_.ToString();
    state.replication = replication_;
    AddHazards(state);
    if (!pulse.fault.empty()) {
      state.hazards.insert(state.hazards.begin(), pulse.fault);
      throw MysqlError(absl::StrJoin(state.hazards, "; "));
    }
    return state;
  }
}

StoreState Follower::Examine(absl::FunctionRef<StoreState(MysqlConnection&)> read) {
  if (!connection_) connection_ = pool_.Open(kPollTimeout);
  if (Steady::now() - checked_ > kRecheckPause) {
    replication_ = CheckServer(*connection_, settings_.allow_lossy);
    checked_ = Steady::now();
  }
  const Owed owed = durability_.owed();
  StoreState state = read(*connection_);
  bool fit = state.term() == term_;
  for (size_t unit = 0; unit < state.units.size() && owed.term == term_; ++unit) {
    fit &= state.units[unit].head.last.number >= owed.marks[unit];
  }
  Sql sql(*connection_);
  sql << "SELECT @@read_only, " << kHasOpenLoss
      << [&](Row& row) { fit &= IsWritable(row) && row.Int() == 0; };
  sql.Run();
  if (!fit) throw MysqlError("MySQL at " + endpoint_.ToString() + " is no longer the primary");
  return state;
}

void Follower::AddHazards(StoreState& state) const {
  if (replication_ == v1::REPLICATION_SEMI_SYNC_LAPSED) {
    state.hazards.push_back(
        std::format("MySQL at {} has stopped waiting for its replicas, so a failover now would "
                    "lose acknowledged writes",
                    state.primary));
  }
  const std::lock_guard lock(mutex_);
  for (const Endpoint& rival : members_.Rivals()) {
    state.hazards.push_back(
        std::format("MySQL at {} takes writes beside the primary: set read_only on one of them",
                    rival.ToString()));
  }
}

std::vector<std::string> Follower::AcceptLoss() {
  std::unique_lock lock(mutex_);
  const std::optional<Endpoint> endpoint = lacking_;
  lock.unlock();
  if (!endpoint && !pool_.target()) throw MysqlError(std::string(kMysqlDown));
  if (!endpoint) return {};
  MysqlConnection connection(settings_, *endpoint, {});
  connection.StartSession();
  return AcceptLosses(connection);
}

}  // namespace inventoryd
