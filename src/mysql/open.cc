#include "mysql/primary/terms.h"
#include "mysql/query/archive.h"
#include "mysql/site.h"
#include "mysql/upgrade/backfill.h"

namespace inventoryd {
namespace {

constexpr size_t kMaxMembers = 16;
constexpr int kMysqlPort = 3'306;

}  // namespace

MysqlSettings ParseMysqlUrl(std::string_view text) {
  const Url url = ParseUrl(text);
  if (url.scheme != "mysql") throw SetupError("the scheme must be mysql");
  if (url.endpoints.size() > kMaxMembers) throw SetupError("the URL may name at most 16 hosts");
  if (url.user.empty()) throw SetupError("the URL must name a user, as in mysql://USER@HOST/DB");
  if (url.path.empty()) throw SetupError("the URL must end in /DATABASE");
  MysqlSettings settings{url.endpoints, url.user, url.password, url.path};
  for (Endpoint& member : settings.members) {
    if (member.port == 0) member.port = kMysqlPort;
  }
  return settings;
}

std::optional<Database> OpenMysql(const MysqlSettings& settings,
                                  absl::FunctionRef<bool(const MysqlError&)> keep_waiting) {
  const auto site = std::make_shared<MysqlSite>(settings);
  for (bool open = false; !open;) {
    try {
      site->follower.Attach();
      open = true;
    } catch (const LossError&) {
      open = true;  // It takes a running daemon to accept the loss.
    } catch (const MysqlError& error) {
      if (!keep_waiting(error)) return std::nullopt;
    }
  }
  return Database{[site] { return site->follower.store_id(); },
                  MakeJournal(site),
                  MakeTables(site),
                  MakeFlush(site),
                  MakeDeadlines(site),
                  MakeReports(site),
                  MakeAudit(site),
                  [site](Time before) { return ArchiveStep(*site, before); },
                  [site, backfill = std::make_shared<BackgroundUpgrade>(
                             site->pool, site->follower.upgrading())] { return backfill->Step(); }};
}

// Each of the parts only rises, so an equal sum is the same state.
void MysqlSite::SecureTables(Sql& sql, Need need) {
  int64_t term = 0;
  Mark tables{.index = kTablesMark, .is_write = false};
  sql << "SELECT term, sealed_writes + (SELECT SUM(number) FROM flush_checkpoint) + archived_flow "
         "FROM flush_state, reconcile_state, journal_head WHERE unit=0"
      << [&](Row& row) {
           term = row.Int();
           tables.value = row.Int();
         };
  sql.Run();
  if (need == Need::kCurrent) return durability.AwaitCurrent(term, {&tables, 1});
  durability.AwaitDurable(term, {&tables, 1});
}

}  // namespace inventoryd
