#include "mysql/flush/backlog.h"

#include <deque>
#include <map>

namespace inventoryd {
namespace {

constexpr int64_t kStepBytes = 4'000'000;
constexpr int kStepEntries = 2'000;

struct Waiting {
  int64_t weight;
  int64_t bytes;
  Time appended;
};

void WhereNext(Sql& sql, int unit, const Head& head, int64_t count) {
  sql << " FROM journal WHERE unit=" << unit << " AND number BETWEEN " << head.checkpoint + 1
      << " AND " << std::min(head.last.number, head.checkpoint + count) << " ORDER BY number";
}

}  // namespace

BacklogStep ReadBacklog(MysqlConnection& connection, std::span<const Head> heads, UnitSet skipped,
                        int64_t max_weight) {
  BacklogStep step;
  std::vector<std::deque<Waiting>> queues(heads.size());
  Sql sql(connection);
  for (int unit = 0; unit < std::ssize(heads); ++unit) {
    if (skipped[unit] || heads[unit].checkpoint == heads[unit].last.number) continue;
    step.gaps.set(unit);
    WhereNext(sql << "SELECT number, weight, bytes, " << MicrosOf{"append_time"}, unit, heads[unit],
              kStepEntries);
    sql << [&, unit](Row& row) {
      if (row.Int() != heads[unit].checkpoint + std::ssize(queues[unit]) + 1) return;
      queues[unit].push_back({row.Int(), row.Int(), row.When()});
      step.gaps.reset(unit);
    };
  }
  sql.Run();

  std::vector<std::deque<size_t>> places(heads.size());
  for (int64_t weight = 0, bytes = 0;
       weight < max_weight && bytes < kStepBytes && std::ssize(step.entries) < kStepEntries;) {
    const auto oldest = std::ranges::min_element(queues, {}, [](const auto& queue) {
      return queue.empty() ? Time::max() : queue.front().appended;
    });
    if (oldest->empty()) break;
    const auto unit = static_cast<int>(oldest - queues.begin());
    places[unit].push_back(step.entries.size());
    step.entries.push_back({unit, {}, oldest->front().weight});
    weight += oldest->front().weight;
    bytes += oldest->front().bytes;
    oldest->pop_front();
  }

  for (int unit = 0; unit < std::ssize(heads); ++unit) {
    if (places[unit].empty()) continue;
    WhereNext(sql << "SELECT number, payload", unit, heads[unit], std::ssize(places[unit]));
    sql << [&, unit](Row& row) {
      const size_t place = places[unit].at(row.Int() - heads[unit].checkpoint - 1);
      step.entries[place].payload = row.Text();
    };
  }
  sql.Run();
  return step;
}

void AdvanceCheckpoints(Sql& sql, std::span<const BacklogStep::Entry* const> entries) {
  std::map<int, std::pair<int64_t, int64_t>> advances;
  for (const BacklogStep::Entry* entry : entries) {
    ++advances[entry->unit].first;
    advances[entry->unit].second += entry->weight;
  }
  for (const auto& [unit, by] : advances) {
    sql << "UPDATE flush_checkpoint SET number=number+" << by.first
        << ",flushed_weight=flushed_weight+" << by.second << " WHERE unit=" << unit << ";";
  }
}

}  // namespace inventoryd
