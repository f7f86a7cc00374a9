#include "mysql/primary/scout.h"

#include <algorithm>

#include "mysql/primary/server_checks.h"
#include "mysql/primary/terms.h"

namespace inventoryd {
namespace {

constexpr std::chrono::milliseconds kScoutPause(100);
constexpr std::chrono::milliseconds kScoutPatience(400);
constexpr MysqlConnection::Timeouts kScoutTimeouts{.statement = std::chrono::seconds(1)};

// A database that has not been migrated yet.
constexpr unsigned kNoSuchTable = 1146;
// Access denied in its several forms, an unknown database, and TLS or login methods that fail.
constexpr std::array<unsigned, 10> kSetupErrors{1044, 1045, 1049, 1130, 1142,
                                                1698, 2026, 2059, 2061, 3159};

}  // namespace

bool NeedsSetup(const MysqlFailure& failure) {
  return std::ranges::find(kSetupErrors, failure.number) != kSetupErrors.end();
}

Scout::Scout(const MysqlSettings& settings, Endpoint endpoint, std::function<bool(Sighting)> report)
    : settings_(settings),
      endpoint_(std::move(endpoint)),
      thread_(kScoutPause, [this, report = std::move(report)](const std::stop_token&) {
        if (!report(Look()) || (connection_ && !connection_->IsIdle())) connection_.reset();
      }) {}

Sighting Scout::Look() {
  // A stalled server later finds each handshake that we gave up on, and blocks our host after
  // max_connect_errors of them. A connection that was reset never gets that far.
  if (!stall_.empty() && !Knock(endpoint_.host, endpoint_.port, kScoutPatience)) {
    return {endpoint_, stall_};
  }
  stall_.clear();
  const Steady::time_point began = Steady::now();
  try {
    return Ask();
  } catch (const MysqlFailure& failure) {
    if (Steady::now() - began >= kScoutPatience) stall_ = failure.what();
    return {endpoint_, failure.what(), NeedsSetup(failure)};
  } catch (const MysqlError& error) {
    return {endpoint_, error.what()};
  } catch (const SetupError& error) {
    return {endpoint_, error.what(), /*needs_setup=*/true};
  }
}

Sighting Scout::Ask() {
  const bool is_fresh = !connection_;
  if (is_fresh) {
    server_ = connection_.emplace(settings_, endpoint_, kScoutTimeouts).StartSession();
  } else {
    connection_->Ping(kScoutPatience);
  }
  Sighting seen{.endpoint = endpoint_, .server = server_, .is_fresh = is_fresh};
  Sql sql(*connection_);
  sql << "SELECT @@read_only" << [&](Row& row) { seen.writable = IsWritable(row); };
  sql << "SELECT term, server, " << kHasOpenLoss << " FROM term ORDER BY term DESC LIMIT 1"
      << [&](Row& row) {
           seen.term = row.Int();
           seen.owns_term = row.Text() == server_;
           seen.has_loss = row.Int() != 0;
         };
  try {
    sql.Run();
  } catch (const MysqlFailure& failure) {
    if (failure.number != kNoSuchTable) throw;
  }
  return seen;
}

}  // namespace inventoryd
