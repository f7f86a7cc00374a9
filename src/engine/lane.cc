#include "engine/lane.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/plan.h"

namespace inventoryd {
namespace {

constexpr int kRoundLines = 1'000;
// From here on, a round is worth planning while the one before is in Redis.
constexpr int kLargeRoundLines = 500;
constexpr size_t kMainViewBytes = 64 << 20;
constexpr size_t kSpareViewBytes = 16 << 20;
// On the fallback, fewer ids than this cost less to look up than the filter's extra round trip.
constexpr int kWorthTheFilter = 64;

// An idle lane runs an empty round. That commits what a dead daemon left, frees flushed records,
// notices a lost Redis and keeps the connections warm.
constexpr std::chrono::milliseconds kHeartbeat(250);
constexpr std::chrono::milliseconds kPatrolPause(100);
constexpr std::chrono::seconds kBacklogPatience(5);
constexpr std::chrono::seconds kMysqlPatience(3);
constexpr std::chrono::milliseconds kMysqlRetryPause(20);

bool Writes(const Job& job) {
  return !std::ranges::all_of(job.rest(), [](const Operation* it) { return it->IsRead(); });
}

}  // namespace

void GiveUpOrPause(Round& round, const MysqlError& error, const Monitor& monitor) {
  const Steady::time_point now = Steady::now();
  std::erase_if(round, [&](Job& job) {
    if (!job.failing_since) job.failing_since = now;
    if (monitor.mysql_up() && now - *job.failing_since < kMysqlPatience) return false;
    job.Fail(error.what());
    return true;
  });
  if (!round.empty()) std::this_thread::sleep_for(kMysqlRetryPause);
}

Lane::Lane(const EngineContext& context, int unit)
    : context_(context),
      unit_(unit),
      warden_(context, unit),
      main_path_(context, unit, kMainViewBytes),
      spare_path_(context, unit, kSpareViewBytes),
      workers_{StartWorker(), StartWorker(), StartWorker()},
      patrol_(kPatrolPause, [this](const std::stop_token&) {
        if (context_.monitor.mysql_up()) {
          warden_.Patrol();
        } else {
          queue_.FailAll(kMysqlDown);
        }
      }) {}

Lane::~Lane() { queue_.Close(); }

std::jthread Lane::StartWorker() {
  return std::jthread([this] { Work(); });
}

void Lane::Work() {
  while (true) {
    std::unique_lock planning(planning_);
    std::optional<Round> round = queue_.Take(kRoundLines, kHeartbeat, head_.units);
    if (!round) return;
    bool answered = false;
    const Steady::time_point began = Steady::now();
    try {
      answered = Attempt(*round, planning);
    } catch (const MysqlError& error) {
      if (context_.monitor.mysql_up()) {
        spdlog::warn("unit {}: {}", unit_, error.what());
        context_.monitor.health().NoteFailure(unit_, began, std::ranges::any_of(*round, Writes),
                                              error.what());
      }
      head_is_stale_ = true;
      SpendCredits(*round);
      GiveUpOrPause(*round, error, context_.monitor);
    }
    if (!answered) queue_.PushFront(std::exchange(*round, {}));
    if (planning) planning.unlock();
    Settle(*round);
  }
}

bool Lane::Attempt(Round& round, std::unique_lock<std::mutex>& planning) {
  if (!context_.monitor.mysql_up()) throw MysqlError(std::string(kMysqlDown));
  const auto is_stray = [&](const Job& job) { return job.units != head_.units; };
  if (head_is_stale_.exchange(false) || std::ranges::any_of(round, is_stray) ||
      (round.empty() && head_.sealed)) {
    Adopt(context_.journal.ReadHead(unit_));
    RerouteStrays(round);
  }
  if (!head_.sealed && std::ranges::any_of(round, Writes) &&
      !context_.monitor.AwaitRoom(unit_, kBacklogPatience)) {
    std::erase_if(round, [](const Job& job) {
      const bool writes = Writes(job);
      if (writes) job.Fail("the flush backlog is full");
      return writes;
    });
  }
  DropOverdue(round);
  if (!head_.sealed) return OnRedis(round, planning);
  return round.empty() || OnMysql(round);
}

bool Lane::OnRedis(Round& round, std::unique_lock<std::mutex>& planning) {
  const std::shared_ptr<Committer> committer = committer_;
  try {
    std::unique_lock busy(main_path_mutex_, std::try_to_lock);
    RedisPath& path = busy ? main_path_ : spare_path_;
    if (!busy) busy = std::unique_lock(spare_path_mutex_);
    // The jobs behind a credit must see it.
    if (LinesOf(round) >= kLargeRoundLines && !HasCredit(round)) planning.unlock();
    if (const std::optional<RedisPath::Applied> applied = path.Apply(round, committer)) {
      busy.unlock();
      if (planning) planning.unlock();
      if (Commit(*committer, *applied)) {
        // Any round commits the entries that were left waiting in Redis.
        context_.monitor.health().NoteWrite(unit_);
        return true;
      }
    }
  } catch (const RedisError& error) {
    // What Redis applied beyond the seal was never acknowledged, and is planned again.
    warden_.Seal(committer->epoch(), error);
  }
  head_is_stale_ = true;
  SpendCredits(round);
  return false;
}

bool Lane::OnMysql(Round& round) {
  // So that the log shows borrowed stock arriving before it is sold.
  if (HasCredit(round)) context_.tables.FlushAll();
  const std::unique_ptr<SealedTx> sealed = context_.tables.LockUnit(unit_);
  const int units = head_.units;
  Adopt(sealed->head());
  if (!head_.sealed || head_.units != units) return false;
  const bool filtered = LinesOf(round) >= kWorthTheFilter && context_.ids.CatchUp(*sealed);
  if (RunSealed(round, *sealed, context_.monitor.Now(), head_.ScopeOf(unit_), context_.hints,
                filtered ? &context_.ids : nullptr)) {
    context_.monitor.health().NoteWrite(unit_);
  }
  return true;
}

void Lane::Adopt(const Head& head) {
  head_ = head;
  if (head.sealed || (committer_ && committer_->Serves(head))) return;
  committer_ = std::make_shared<Committer>(context_.journal, unit_, head);
}

void Lane::RerouteStrays(Round& round) {
  std::erase_if(round, [&](Job& job) {
    if (job.units == head_.units) return false;
    context_.dispatcher.Route(std::move(job), head_.units);
    return true;
  });
}

void Lane::Settle(Round& round) {
  size_t answered = 0;
  Round unfinished;
  for (Job& job : round) {
    answered += job.planned - job.next;
    if (job.planned > job.next) job.borrow_attempts = 0;
    job.next = job.planned;
    if (job.done()) {
      job.Finish();
    } else if (job.obstacle != Job::Obstacle::kNone) {
      context_.dispatcher.ToCoordinator(std::move(job));
    } else {
      unfinished.push_back(std::move(job));
    }
  }
  queue_.PushFront(std::move(unfinished));
  if (answered > 0) context_.signals.batch_size.Add(static_cast<double>(answered));
}

}  // namespace inventoryd
