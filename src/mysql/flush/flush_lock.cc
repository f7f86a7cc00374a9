#include "mysql/flush/flush_lock.h"

#include <fmt/format.h>

#include <deque>

#include "mysql/flush/early_holds.h"

namespace inventoryd {
namespace {

// One step keeps the lock for some tenths of a second.
constexpr int64_t kStepWeight = 14'000;
constexpr int64_t kStepBytes = 4'000'000;
constexpr int kStepEntries = 2'000;

// From here on, a second connection gains more than its commit costs.
constexpr int64_t kEarlyHoldsWeight = 4'000;

}  // namespace

FlushLock::FlushLock(MysqlPool& pool, Wait wait, int unit) : pool_(pool), connection_(pool.Take()) {
  Sql sql(*connection_);
  sql << kImpatient << "BEGIN;SELECT last_flow_id, " << MicrosOf{"log_time"}
      << ", sealed_writes FROM flush_state WHERE id=1 FOR UPDATE"
      << (wait == Wait::kNo ? " SKIP LOCKED" : "") << [&](Row& row) {
           held_ = true;
           log_end_ = {row.Int(), row.When()};
           sealed_writes_ = row.Int();
         };
  if (unit == kAllUnits) {
    // Long enough for a series of such transactions not to open the units between them.
    sql << "UPDATE journal_head SET sealed=1, generation=generation+1, veto_until="
           "GREATEST(veto_until, UTC_TIMESTAMP(6) + INTERVAL 200000 MICROSECOND);";
  } else if (unit != kNoUnit) {
    sql << "SELECT 1 FROM journal_head WHERE unit=" << unit << " FOR UPDATE" << [](Row&) {};
  }
  SelectHeads(sql, heads_);
  sql.Run();
  RequireHeads(heads_);
}

FlushLock::~FlushLock() {
  if (finished_ || std::uncaught_exceptions() > 0) return;  // The pool closes the connection.
  try {
    (Sql(*connection_) << "ROLLBACK;" << kPatient).Run();
  } catch (const std::exception&) {  // Likewise.
  }
}

void FlushLock::Commit(Sql& sql) {
  finished_ = true;
  (sql << "COMMIT;" << kPatient).Run();
}

// In order of arrival, so that stock which moved between units is received before it is sold.
std::vector<FlushLock::Waiting> FlushLock::ChooseEntries() {
  std::vector<std::deque<Waiting>> queues(heads_.size());
  Sql sql(*connection_);
  for (int unit = 0; unit < std::ssize(heads_); ++unit) {
    const Head& head = heads_[unit];
    if (head.checkpoint == head.last.number) continue;
    sql << "SELECT number, weight, bytes, " << MicrosOf{"append_time"}
        << " FROM journal WHERE unit=" << unit << " AND number BETWEEN " << head.checkpoint + 1
        << " AND " << head.last.number << " ORDER BY number LIMIT " << kStepEntries
        << [&queues, unit](Row& row) {
             queues[unit].push_back({unit, row.Int(), row.Int(), row.Int(), row.When()});
           };
  }
  sql.Run();
  std::vector<Waiting> chosen;
  for (int64_t weight = 0, bytes = 0;
       weight < kStepWeight && bytes < kStepBytes && std::ssize(chosen) < kStepEntries;) {
    const auto oldest = std::ranges::min_element(queues, {}, [&](const auto& queue) {
      return queue.empty() || stuck_[queue.front().unit] ? Time::max() : queue.front().appended;
    });
    if (oldest->empty() || stuck_[oldest->front().unit]) break;
    chosen.push_back(oldest->front());
    oldest->pop_front();
    weight += chosen.back().weight;
    bytes += chosen.back().bytes;
  }
  return chosen;
}

FlushLock::Payloads FlushLock::ReadEntries(std::span<const Waiting> chosen, Arena& arena) {
  std::vector<int64_t> last(heads_.size());
  for (const Waiting& entry : chosen) last[entry.unit] = entry.number;
  Payloads payloads;
  Sql sql(*connection_);
  for (int unit = 0; unit < std::ssize(heads_); ++unit) {
    if (last[unit] == 0) continue;
    sql << "SELECT number, payload FROM journal WHERE unit=" << unit << " AND number BETWEEN "
        << heads_[unit].checkpoint + 1 << " AND " << last[unit] << [&, unit](Row& row) {
             const int64_t number = row.Int();
             auto* entry = New<stored::Entry>(&arena);
             if (UnpackEntry(row.Text(), entry)) payloads[{unit, number}] = entry;
           };
  }
  sql.Run();
  return payloads;
}

Tables::Flushed FlushLock::FlushStep() {
  Tables::Flushed flushed;
  Arena arena;
  std::vector<Change> changes;
  std::vector<Head> after = heads_;
  const auto stop = [&](int unit) {
    stuck_.set(unit);
    flushed.faults.push_back(
        fmt::format("journal entry {} of unit {} is damaged or missing, so that unit cannot flush",
                    after[unit].checkpoint + 1, unit));
  };
  // Another round if a damaged unit took up the whole step.
  for (bool more = true; more && changes.empty();) {
    const std::vector<Waiting> chosen = ChooseEntries();
    const Payloads payloads = ReadEntries(chosen, arena);
    more = !chosen.empty();
    for (const Waiting& waiting : chosen) {
      Head& head = after[waiting.unit];
      if (stuck_[waiting.unit]) continue;
      const auto payload = payloads.find({waiting.unit, head.checkpoint + 1});
      if (payload == payloads.end()) {
        stop(waiting.unit);
        continue;
      }
      changes.push_back({payload->second, head.ScopeOf(waiting.unit)});
      ++head.checkpoint;
      head.unflushed -= waiting.weight;
      flushed.weight += waiting.weight;
    }
  }
  Sql sql(*connection_);
  if (!changes.empty()) {
    std::optional<EarlyHolds> holds;
    if (flushed.weight >= kEarlyHoldsWeight) holds.emplace(pool_, changes, after, *connection_);
    TableWriter writer(*connection_, heads_[0].units, log_end_, changes);
    writer.Write(sql, holds ? Records::kAllButHolds : Records::kAll);
    if (holds && !holds->Commit()) WriteRecords(sql, changes, Records::kHolds);
    flushed.faults.insert(flushed.faults.end(), writer.faults().begin(), writer.faults().end());
  }
  for (int unit = 0; unit < std::ssize(heads_); ++unit) {
    if (after[unit].checkpoint > heads_[unit].checkpoint) {
      sql << "UPDATE flush_checkpoint SET number=" << after[unit].checkpoint << ",weight=weight+"
          << heads_[unit].unflushed - after[unit].unflushed << " WHERE unit=" << unit << ";";
    } else if (changes.empty() && !stuck_[unit] &&
               after[unit].checkpoint < after[unit].last.number) {
      stop(unit);
    }
  }
  Commit(sql);
  return flushed;
}

}  // namespace inventoryd
