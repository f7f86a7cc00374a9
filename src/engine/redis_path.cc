#include "engine/redis_path.h"

#include "engine/plan.h"

namespace inventoryd {
namespace {

constexpr size_t kViewBytes = 64 << 20;
// Counters stay in Redis for a whole epoch, so past this many a new epoch starts afresh.
constexpr int64_t kMaxRedisFields = 5'000'000;
constexpr int kConflictsBeforeTurn = 2;
constexpr std::chrono::microseconds kTurnPause(300);

}  // namespace

RedisPath::RedisPath(const EngineContext& context, int unit)
    : context_(context),
      unit_(unit),
      redis_(context.redis(unit)),
      committer_(context.journal, unit) {}

void RedisPath::StartEpoch(const Head& head) {
  if (head.epoch == epoch_) return;
  epoch_ = head.epoch;
  scope_ = head.ScopeOf(unit_);
  dropped_ = epoch_.number;
  view_.Clear();
  committer_.StartEpoch(head);
  redis_->Disconnect();
}

bool RedisPath::StartLookups(const Batch& batch) {
  view_.Trim(kViewBytes / scope_.units);
  view_.known_absent = nullptr;
  lookup_ = CounterUse::kUnbounded;
  if (const std::optional<int64_t> checkpoint = context_.ids.Checkpoint(unit_, epoch_);
      checkpoint >= dropped_) {
    lookup_ = *checkpoint;
    for (const Job& job : batch) {
      for (const Operation* operation : job.rest()) context_.ids.Prefetch(operation->HomeId());
    }
    view_.known_absent = [&ids = context_.ids](std::string_view key) {
      return KindOf(key) == KeyKind::kHold && !ids.MayContain(key.substr(1));
    };
  }
  const std::vector<Key> likely = LikelyRecords(batch);
  return likely.empty() || Load(likely);
}

bool RedisPath::Load(std::span<const Key> keys) {
  std::vector<Key> lacking = redis_->Load(epoch_, keys, view_).lacking;
  if (view_.known_absent) std::erase_if(lacking, view_.known_absent);
  if (lacking.empty()) return true;
  const Head head = context_.tables.LookUp(scope_, epoch_, lacking, view_);
  committer_.Note(head);
  lookup_ = std::min(lookup_, head.checkpoint);
  return head.IsOpenIn(epoch_);
}

bool RedisPath::ReadHead(Position& last) {
  const Head head = context_.journal.ReadHead(unit_);
  committer_.Note(head);
  last = head.last;
  return head.IsOpenIn(epoch_);
}

Verdict RedisPath::Propose(Tx& tx, bool claims_turn) {
  const Committer::Progress progress = committer_.progress();
  Proposal proposal{.epoch = epoch_,
                    .tx = &tx,
                    .lookup = lookup_,
                    .committed = progress.committed,
                    .held = progress.held,
                    .droppable = context_.monitor.Droppable(unit_),
                    .caller = caller_,
                    .claims_turn = claims_turn};
  JournalEntry entry{.at = {.id = NewId()}, .weight = std::max(tx.weight(), 1)};
  if (tx.writes()) {
    proposal.change = &tx.FinishEntry();
    proposal.entry = &entry;
    entry.payload = PackEntry(*proposal.change);
  }
  Verdict verdict;
  while (true) {
    ++scripts_;
    verdict = redis_->Apply(proposal, view_);
    for (JournalEntry& other : verdict.entries) {
      proposal.held = other.at.number;
      committer_.Offer(std::move(other));
    }
    if (verdict.status != Verdict::kWait) break;
    std::this_thread::sleep_for(kTurnPause);
  }
  if (verdict.status == Verdict::kApplied && tx.writes()) {
    entry.at = verdict.head;
    entry.previous_id = verdict.previous_id;
    context_.monitor.NoteAppended(unit_, entry.weight);
    committer_.Offer(std::move(entry));
  }
  const std::lock_guard lock(node_mutex_);
  node_ = redis_->node();
  return verdict;
}

std::optional<RedisPath::Applied> RedisPath::Apply(Batch& batch) {
  if (!StartLookups(batch)) return std::nullopt;
  std::optional<Position> mysql_head;
  for (int conflicts = 0;;) {
    const Time now = context_.monitor.Now();
    const std::unique_ptr<Tx> tx =
        Plan(batch, view_, now, scope_, context_.hints, [&](auto keys) { return Load(keys); });
    if (!tx) return std::nullopt;
    // A write proves by its commit that Redis was current. An answer that writes nothing must show
    // that Redis had all that MySQL had when the call was already waiting.
    if (!tx->writes() && !mysql_head && !ReadHead(mysql_head.emplace())) return std::nullopt;

    const Verdict verdict = Propose(*tx, conflicts >= kConflictsBeforeTurn);
    dropped_ = std::max(dropped_, verdict.dropped);
    switch (verdict.status) {
      case Verdict::kApplied:
        if (!verdict.as_planned) RepeatPeeks(batch, view_, now, scope_);
        if (scope_.units > 1 && context_.hints.NoteChange(*tx)) context_.dispatcher.Rebalance();
        if (verdict.size > kMaxRedisFields) context_.journal.Seal(unit_, epoch_, {});
        return Applied{epoch_, verdict.head, verdict.head == mysql_head};
      case Verdict::kOldLookup:
        if (!StartLookups(batch)) return std::nullopt;
        break;
      case Verdict::kFull:
        if (!Commit({epoch_, verdict.head})) return std::nullopt;
        break;
      case Verdict::kBehind:
      case Verdict::kOtherEpoch:
        if (!ReadHead(mysql_head.emplace())) return std::nullopt;
        throw RedisError(verdict.status == Verdict::kBehind ? "Redis has lost committed entries"
                                                            : "Redis is in an unknown epoch");
      default:
        ++conflicts;
    }
  }
}

bool RedisPath::Commit(const Applied& applied) {
  if (applied.committed) return true;
  const Committer::Fate fate = committer_.Await(applied.epoch, applied.entry);
  if (fate == Committer::Fate::kBroken) throw RedisError("Redis has diverged from the journal");
  return fate == Committer::Fate::kCommitted;
}

std::string RedisPath::node() const {
  const std::lock_guard lock(node_mutex_);
  return node_;
}

}  // namespace inventoryd
