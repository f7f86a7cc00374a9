#include "mysql/query/archive.h"

#include <deque>
#include <map>

#include "mysql/query/flow_log.h"
#include "mysql/upgrade/format.h"

namespace inventoryd {
namespace {

constexpr int64_t kSummedAtOnce = 50'000;
constexpr int64_t kArchivedAtOnce = 5'000;
constexpr auto kSumColumns = std::to_array<Column>({{"level", Column::kFixed}, {"amounts"}});

// Holds the lock on reconcile_state, so one daemon at a time changes either.
FlowLog LockPast(Sql& sql) {
  sql << kImpatient << "BEGIN;SELECT 1 FROM reconcile_state FOR UPDATE" << [](Row&) {};
  RequireFormat(sql);
  return FlowLog(sql);
}

void CommitPast(Sql& sql) { (sql << "COMMIT;" << kPatient).Run(); }

Blob Packed(const FlowAmounts& amounts, std::deque<std::string>& texts) {
  PackAmounts(amounts, texts.emplace_back());
  return {texts.back()};
}

// A level's flows of one day, under the id and the time of the last.
struct DaySum {
  int64_t flow_id = 0;
  Time time;
  FlowAmounts amounts;
};
using DaySums = std::map<std::pair<int64_t, std::chrono::sys_days>, DaySum>;

std::chrono::sys_days DayOf(Time time) { return std::chrono::floor<std::chrono::days>(time); }

// Adds the sums that earlier steps left of the same days, and returns their ids.
std::vector<int64_t> MergeEarlierSums(Sql& sql, int64_t archived_flow, DaySums& sums) {
  std::vector<int64_t> merged;
  int64_t last_level = 0;
  for (auto& [of, sum] : sums) {
    if (std::exchange(last_level, of.first) == of.first) continue;
    sql << "SELECT flow_id, " << MicrosOf{"time"}
        << ", amounts FROM flow FORCE INDEX (by_level) WHERE level=" << of.first
        << " AND flow_id<=" << archived_flow << " ORDER BY flow_id DESC LIMIT 1"
        << [&merged, &later = sum](Row& row) {
             const int64_t flow_id = row.Int();
             if (DayOf(row.When()) != DayOf(later.time)) return;
             later.amounts.delta += UnpackAmounts(row.Text()).delta;
             merged.push_back(flow_id);
           };
  }
  sql.Run();
  return merged;
}

}  // namespace

bool AdvanceCheckpoint(MysqlSite& site) {
  const MysqlPool::Lease connection = site.pool.Take();
  Sql sql(*connection);
  const FlowLog log = LockPast(sql);
  const int64_t to = log.old_flows() > 0
                         ? log.summed_flow()
                         : std::min(log.last_flow_id(), log.summed_flow() + kSummedAtOnce);

  std::map<int64_t, FlowAmounts> sums;
  const auto add = [&](Row& row) {
    Amounts& sum = sums[row.Int()].delta;
    sum += UnpackAmounts(row.Text()).delta;
  };
  sql << "SELECT level, amounts FROM flow FORCE INDEX (PRIMARY) WHERE flow_id>" << log.summed_flow()
      << " AND flow_id<=" << to << add;
  sql.Run();
  std::vector<int64_t> levels;
  levels.reserve(sums.size());
  for (const auto& [level, sum] : sums) levels.push_back(level);
  InChunks(levels, [&](std::span<const int64_t> some) {
    Among(sql << "SELECT level, amounts FROM level_sum WHERE level", some) << add;
  });
  sql.Run();

  std::deque<std::string> texts;
  Upsert rows("level_sum", kSumColumns);
  for (const auto& [level, sum] : sums) rows.Add({level, Packed(sum, texts)});
  rows.Send(sql);
  CommitPast(sql << "UPDATE reconcile_state SET flow_id=" << to << ";");
  return to > log.summed_flow() && to < log.last_flow_id();
}

v1::ArchiveResponse ArchiveStep(MysqlSite& site, Time before) {
  v1::ArchiveResponse response;
  const MysqlPool::Lease connection = site.pool.Take();
  Sql sql(*connection);
  const FlowLog log = LockPast(sql);
  const int64_t first = log.archived_flow() + 1;
  // A sum must not span the checkpoint, which would then count a part of it twice.
  const int64_t most = std::min(log.summed_flow(), log.archived_flow() + kArchivedAtOnce);
  if (most < first && first <= log.last_flow_id()) {
    CommitPast(sql);
    if (log.old_flows() > 0)
      throw MysqlError("the upgrade is still moving flows: see the daemons' logs");
    AdvanceCheckpoint(site);
    return response;
  }

  DaySums sums;
  int64_t last = log.archived_flow();
  Time last_time;
  sql << "SELECT STRAIGHT_JOIN flow_id, " << MicrosOf{"time"}
      << ", sku<>'' AND warehouse<>'', f.level, amounts "
      << "FROM flow f FORCE INDEX (PRIMARY) JOIN level l ON l.level=f.level WHERE flow_id BETWEEN "
      << first << " AND " << most << " AND time<" << before << " ORDER BY flow_id"
      << [&](Row& row) {
           last = row.Int();
           last_time = row.When();
           if (row.Int() == 0) return;
           DaySum& sum = sums[{row.Int(), DayOf(last_time)}];
           FlowAmounts amounts = UnpackAmounts(row.Text());
           amounts.delta += sum.amounts.delta;
           sum = {last, last_time, amounts};
         };
  sql.Run();
  response.set_flows(last - log.archived_flow());
  response.set_done(last < most || last == log.last_flow_id());
  if (response.flows() == 0) {
    CommitPast(sql);
    return response;
  }

  const std::vector<int64_t> merged = MergeEarlierSums(sql, log.archived_flow(), sums);
  const auto in_step = [&](const char* column) {
    sql << column << " BETWEEN " << first << " AND " << last << ";";
  };
  sql << "INSERT INTO inventory_log_archive (" << LogColumns().c_str() << ") "
      << LogQuery(log.last_plain_cursor()).c_str();
  in_step(" AND f.flow_id");
  sql << "DELETE r FROM inventory_log_archive a STRAIGHT_JOIN flow_run r ON "
         "r.reference_crc=CRC32(a.reference) AND r.first_flow=a.flow_id";
  in_step(" WHERE a.flow_id");
  sql << "DELETE c FROM flow f FORCE INDEX (PRIMARY) STRAIGHT_JOIN level_count c ON "
         "c.level=f.level AND c.flow_id=f.flow_id";
  in_step(" WHERE f.flow_id");
  in_step("DELETE FROM flow WHERE flow_id");
  InChunks(merged, [&](std::span<const int64_t> ids) {
    Among(sql << "DELETE FROM flow WHERE flow_id", ids) << ";";
  });

  std::deque<std::string> texts;
  Upsert rows("flow", kFlowColumns);
  for (const auto& [of, sum] : sums) {
    rows.Add({sum.flow_id, sum.time, int64_t{stored::FLOW_KIND_ARCHIVE}, of.first, nullptr,
              std::string_view(), std::string_view(), std::string_view(),
              Packed(sum.amounts, texts)});
  }
  rows.Send(sql);
  CommitPast(sql << "UPDATE reconcile_state SET archived_flow=" << last
                 << ",archived_time=" << last_time << ";");
  return response;
}

}  // namespace inventoryd
