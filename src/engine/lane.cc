#include "engine/lane.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/mysql_path.h"
#include "engine/units/units.h"

namespace inventoryd {
namespace {

constexpr int kRoundLines = 1'000;
// From here on, a round is worth planning while the one before is in Redis.
constexpr int kLargeRoundLines = 500;
// Then the round goes back to its queue, where overdue calls are dropped.
constexpr int kPlansInARow = 4;
// An idle lane of writes runs an empty round. That commits what a dead daemon left, frees flushed
// records, notices a lost Redis and keeps the connections warm.
constexpr std::chrono::milliseconds kHeartbeat(250);
constexpr std::chrono::seconds kBacklogPatience(5);

}  // namespace

Lane::Lane(const EngineContext& context, Mode& mode, const Shape& shape, RightOfWay& right_of_way)
    : context_(context),
      mode_(mode),
      writes_(shape.writes),
      has_right_of_way_(shape.has_right_of_way),
      right_of_way_(right_of_way),
      queue_(shape.stream_jobs),
      main_(context.redis(mode.unit()), shape.view_bytes),
      spare_(context.redis(mode.unit()), shape.view_bytes / 4) {
  while (std::ssize(workers_) < shape.workers) {
    workers_.emplace_back([this] {
      while (ServeRound()) {
      }
    });
  }
}

bool Lane::ServeRound() {
  std::unique_lock planning(planning_);
  std::optional<Round> round = TakeRound();
  if (!round) return false;
  const Steady::time_point began = Steady::now();
  Mode::State mode;
  bool answered = false;
  try {
    if (const std::unique_ptr<Path> path = ChoosePath(*round, mode)) {
      const bool on_redis = !mode.head.sealed;
      // The jobs behind a credit must see it.
      if (writes_ && on_redis && LinesOf(*round) >= kLargeRoundLines && !Units::HasCredit(*round)) {
        planning.unlock();
      }
      Path::Applied applied = Path::Applied::kStale;
      for (int plans = 0; plans < kPlansInARow && applied == Path::Applied::kStale; ++plans) {
        // 1. Plan: the rules run on what this daemon last saw.
        const std::unique_ptr<Tx> plan =
            Plan(*round, *path, context_,
                 on_redis && GivesWay() ? RightOfWay::kRoundLines : kMaxChangeWeight);
        // 2. Apply: the store checks what they read, and makes their change.
        applied = plan ? path->Apply(*round, *plan) : Path::Applied::kEnded;
      }
      if (on_redis) NoteApplied(*round, began);
      if (applied == Path::Applied::kYes && on_redis && planning) planning.unlock();
      // 3. Commit: it is on MySQL's disk.
      answered = applied == Path::Applied::kYes && path->Commit();
      if (!answered && applied != Path::Applied::kStale) {
        mode_.Doubt();
        Units::SpendCredits(*round);
      }
    }
  } catch (const std::runtime_error&) {
    AfterFailure(*round, mode, began);
  }
  if (!answered) queue_.PushFront(std::exchange(*round, {}));
  if (planning) planning.unlock();
  // Any round on Redis commits the entries that were left waiting there.
  if (answered && writes_) context_.monitor.health().NoteWrite(mode_.unit());
  // 4. Reply.
  Reply(*round);
  return true;
}

std::optional<Round> Lane::TakeRound() {
  const bool gives_way = GivesWay();
  if (gives_way) std::this_thread::sleep_until(right_of_way_.rest_until());
  return queue_.Take(gives_way ? RightOfWay::kRoundLines : kRoundLines, kHeartbeat,
                     context_.monitor.units());
}

void Lane::NoteApplied(const Round& round, Steady::time_point began) {
  if (writes_) right_of_way_.NoteWrites(LinesOf(round), Steady::now() - began);
  if (has_right_of_way_ && !round.empty()) right_of_way_.NoteRead(Steady::now() - round[0].arrived);
}

std::unique_ptr<Path> Lane::ChoosePath(Round& round, Mode::State& mode) {
  if (round.empty() && !writes_) return nullptr;
  if (!context_.monitor.mysql_up()) throw MysqlError(std::string(kMysqlDown));
  mode = mode_.Current();
  const auto is_stray = [&](const Job& job) { return job.units != mode.head.units; };
  if (std::ranges::any_of(round, is_stray) || (round.empty() && mode.head.sealed)) {
    mode_.Doubt();
    mode = mode_.Current();
    std::erase_if(round, [&](Job& job) {
      if (!is_stray(job)) return false;
      context_.units.Route(job, mode.head.units);
      return true;
    });
  }
  if (writes_ && !mode.head.sealed && !round.empty() &&
      !context_.monitor.AwaitRoom(mode_.unit(), kBacklogPatience)) {
    for (const Job& job : std::exchange(round, {})) job.Fail("the flush backlog is full");
  }
  DropOverdue(round);
  if (mode.head.sealed) return round.empty() ? nullptr : OpenTables(round, mode);
  return std::make_unique<RedisPath>(context_, main_.busy() ? spare_ : main_, mode.committer);
}

std::unique_ptr<Path> Lane::OpenTables(const Round& round, Mode::State& mode) {
  const auto open = [&](auto tables) -> std::unique_ptr<Path> {
    const int units = mode.head.units;
    mode = mode_.Adopt(tables->head());
    if (!tables->head().sealed || tables->head().units != units) return nullptr;
    const Scope scope = tables->head().ScopeOf(mode_.unit());
    return std::make_unique<MysqlPath>(context_, std::move(tables), scope);
  };
  Tables& tables = *context_.database.tables;
  if (!writes_) return open(tables.ReadUnit(mode_.unit()));
  // So that the log shows borrowed stock arriving before it is sold.
  if (Units::HasCredit(round)) context_.database.flush->All();
  return open(tables.LockUnit(mode_.unit()));
}

// Called while the error is being handled.
void Lane::AfterFailure(Round& round, const Mode::State& mode, Steady::time_point began) {
  Units::SpendCredits(round);
  try {
    try {
      throw;
    } catch (const RedisError& error) {
      // What Redis applied beyond the seal was never acknowledged, and is planned again.
      mode_.warden().Seal(mode.committer->epoch(), error);
    }
  } catch (const MysqlError& error) {
    if (context_.monitor.mysql_up()) {
      spdlog::warn("unit {}: {}", mode_.unit(), error.what());
      context_.monitor.health().NoteFailure(mode_.unit(), began, writes_ && !round.empty(),
                                            error.what());
    }
    GiveUpOrPause(round, error, context_.monitor.mysql_up());
  }
  mode_.Doubt();
}

void Lane::Reply(Round& round) {
  const size_t answered = FinishPlanned(round);
  if (writes_ && answered > 0) context_.signals.batch_size.Add(static_cast<double>(answered));
  std::erase_if(round, [&](Job& job) {
    if (job.obstacle == Job::Obstacle::kNone) return false;
    context_.units.TakeOver(std::move(job));
    return true;
  });
  queue_.PushFront(std::move(round));
}

}  // namespace inventoryd
