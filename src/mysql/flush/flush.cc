#include "mysql/flush/flush.h"

#include <format>

namespace inventoryd {
namespace {

// A step keeps the lock for some tenths of a second.
constexpr int64_t kMaxStepWeight = 14'000;
constexpr std::chrono::milliseconds kLongStep(500);
constexpr int64_t kShrinkAfterFailure = 4;
// The time of a smaller step is mostly that of its commit.
constexpr int64_t kMeasurableWeight = 1'000;

// Until the step has ended well, the next is set to be smaller and more careful.
class StepSize {
 public:
  explicit StepSize(MysqlSite::Writing& state)
      : state_(state),
        most_(std::min(state.step_weight, kMaxStepWeight)),
        after_failure_(state.step_failed) {
    state_.step_failed = true;
    Shrink(most_, kShrinkAfterFailure);
  }

  int64_t most() const { return most_; }
  bool after_failure() const { return after_failure_; }
  std::chrono::duration<double> elapsed() const { return Steady::now() - began_; }
  void Chose(int64_t weight) { Shrink(weight, kShrinkAfterFailure); }
  void Ended(int64_t weight) {
    state_.step_failed = false;
    state_.step_weight = 2 * most_;
    if (elapsed() > kLongStep) Shrink(weight, 2);
  }

 private:
  void Shrink(int64_t weight, int64_t times) {
    state_.step_weight = std::max<int64_t>(weight / times, 1);
  }

  MysqlSite::Writing& state_;
  const int64_t most_;
  const bool after_failure_;
  const Steady::time_point began_ = Steady::now();
};

class MysqlFlush : public Flush {
 public:
  explicit MysqlFlush(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  Done Some() override {
    FlushLock lock(*site_, FlushLock::Wait::kNo, FlushLock::kNoUnit);
    return lock.held() ? FlushStep(lock) : Done{};
  }

  void All() override {
    std::vector<Head> goal;
    {
      const MysqlPool::Lease connection = site_->pool.Take();
      Sql sql(*connection);
      SelectHeads(sql, goal);
      sql.Run();
    }
    const auto reached = [&](const std::vector<Head>& heads) {
      for (size_t unit = 0; unit < std::min(goal.size(), heads.size()); ++unit) {
        if (heads[unit].checkpoint < goal[unit].last.number) return false;
      }
      return true;
    };
    // It ends, since each step flushes something.
    while (!reached(goal)) {
      FlushLock lock(*site_, FlushLock::Wait::kYes, FlushLock::kNoUnit);
      if (Sql nothing(lock.connection()); reached(lock.heads())) return lock.Commit(nothing);
      FlushStepOrFail(lock, FlushLock::kNoUnit);
    }
  }

 private:
  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

FlushedStep FlushStep(FlushLock& lock) {
  StepSize size(lock.site().writing);
  FlushedStep flushed;
  const auto stop = [&](int unit, int64_t ahead) {
    flushed.stuck.set(unit);
    flushed.faults.push_back(
        std::format("journal entry {} of unit {} is damaged, missing or of a later release, so "
                    "that unit cannot flush",
                    lock.heads()[unit].checkpoint + ahead + 1, unit));
  };

  Arena arena;
  BacklogStep step;
  std::vector<Change> changes;
  std::vector<const BacklogStep::Entry*> taken;
  // Another round if damaged units took up the whole step.
  do {
    step = ReadBacklog(lock.connection(), lock.heads(), flushed.stuck, size.most());
    for (int unit = 0; unit < kMaxUnits; ++unit) {
      if (step.gaps[unit]) stop(unit, 0);
    }
    for (const BacklogStep::Entry& next : step.entries) {
      if (flushed.stuck[next.unit]) continue;
      auto* entry = New<stored::Entry>(&arena);
      if (!UnpackEntry(next.payload, entry)) {
        stop(next.unit, std::ranges::count(taken, next.unit, &BacklogStep::Entry::unit));
        continue;
      }
      changes.push_back({entry, lock.heads()[next.unit].ScopeOf(next.unit)});
      taken.push_back(&next);
      flushed.weight += next.weight;
    }
  } while (changes.empty() && !step.entries.empty());
  size.Chose(flushed.weight);

  Sql sql(lock.connection());
  if (!changes.empty()) {
    TableWriter writer = lock.Writer(changes);
    if (size.after_failure()) writer.LookUpAllReservations();
    if (!size.after_failure() && !lock.found_leftovers()) {
      writer.UseMoreConnections(lock.site().pool, lock.site().flush_connections);
    }
    lock.Write(writer, sql);
    flushed.faults.insert(flushed.faults.end(), writer.faults().begin(), writer.faults().end());
    AdvanceCheckpoints(sql, taken);
  }
  if (flushed.weight >= kMeasurableWeight) {
    sql.Run();
    const auto rate =
        static_cast<int64_t>(static_cast<double>(flushed.weight) / size.elapsed().count());
    sql << "UPDATE flush_state SET flush_rate=IF(flush_rate=0," << rate << ",(flush_rate+" << rate
        << ") DIV 2);";
  }
  lock.Commit(sql);
  size.Ended(flushed.weight);
  return flushed;
}

void FlushStepOrFail(FlushLock& lock, int unit) {
  const FlushedStep flushed = FlushStep(lock);
  if (unit >= 0 ? flushed.stuck[unit] : flushed.weight == 0) throw MysqlError(flushed.faults.at(0));
}

std::unique_ptr<Flush> MakeFlush(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlFlush>(std::move(site));
}

}  // namespace inventoryd
