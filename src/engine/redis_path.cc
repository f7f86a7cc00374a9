#include "engine/redis_path.h"

#include "engine/plan.h"

namespace inventoryd {
namespace {

// Counters stay in Redis for a whole epoch, so past this many a new epoch starts afresh.
constexpr int64_t kMaxRedisFields = 5'000'000;
constexpr int kConflictsBeforeTurn = 2;
constexpr std::chrono::microseconds kTurnPause(300);

}  // namespace

RedisPath::RedisPath(const EngineContext& context, int unit, size_t view_bytes)
    : context_(context), unit_(unit), view_bytes_(view_bytes), redis_(context.redis(unit)) {}

// Drops all that was read in another epoch or term.
void RedisPath::Join(std::shared_ptr<Committer> committer) {
  if (committer == committer_) return;
  committer_ = std::move(committer);
  dropped_ = committer_->epoch().number;
  view_.Clear();
  redis_->Disconnect();
}

bool RedisPath::StartLookups(const Round& round) {
  view_.Trim(view_bytes_ / committer_->scope().units);
  view_.known_absent = nullptr;
  lookup_ = CounterUse::kUnbounded;
  if (const std::optional<int64_t> checkpoint =
          context_.ids.Checkpoint(unit_, committer_->term(), committer_->epoch());
      checkpoint >= dropped_) {
    lookup_ = *checkpoint;
    TrustFilter(context_.ids, round, view_);
  }
  const std::vector<Key> likely = LikelyRecords(round);
  return likely.empty() || Load(likely);
}

bool RedisPath::Load(std::span<const Key> keys) {
  std::vector<Key> lacking = redis_->Load(committer_->epoch(), keys, view_).lacking;
  if (view_.known_absent) std::erase_if(lacking, view_.known_absent);
  if (lacking.empty()) return true;
  const Head head =
      context_.tables.LookUp(committer_->scope(), committer_->epoch(), lacking, view_);
  committer_->Note(head);
  lookup_ = std::min(lookup_, head.checkpoint);
  return committer_->Serves(head);
}

bool RedisPath::ReadHead(Position& last) {
  const Head head = context_.journal.ReadHead(unit_);
  committer_->Note(head);
  last = head.last;
  return committer_->Serves(head);
}

Verdict RedisPath::RunScript(Proposal& proposal, JournalEntry& entry) {
  Verdict verdict;
  committer_->Propose([&](const Committer::Progress& progress) {
    proposal.committed = progress.committed;
    proposal.held = progress.held;
    ++scripts_;
    verdict = redis_->Apply(proposal, view_);
    for (JournalEntry& other : verdict.entries) committer_->Offer(std::move(other));
    if (verdict.status != Verdict::kApplied || proposal.entry == nullptr) return;
    entry.at = verdict.head;
    entry.previous_id = verdict.previous_id;
    context_.monitor.NoteAppended(unit_, entry.weight);
    committer_->Offer(std::move(entry));
  });
  return verdict;
}

Verdict RedisPath::Propose(Tx& tx, bool claims_turn) {
  Proposal proposal{.term = committer_->term(),
                    .epoch = committer_->epoch(),
                    .tx = &tx,
                    .lookup = lookup_,
                    .droppable = context_.monitor.Droppable(unit_),
                    .caller = caller_,
                    .claims_turn = claims_turn};
  JournalEntry entry{.at = {.id = NewId()}, .weight = std::max(tx.weight(), 1)};
  if (tx.writes()) {
    proposal.change = &tx.FinishEntry();
    proposal.entry = &entry;
    entry.payload = PackEntry(*proposal.change);
  }
  Verdict verdict = RunScript(proposal, entry);
  for (; verdict.status == Verdict::kWait; verdict = RunScript(proposal, entry)) {
    std::this_thread::sleep_for(kTurnPause);
  }
  const std::lock_guard lock(node_mutex_);
  node_ = redis_->node();
  return verdict;
}

std::optional<RedisPath::Applied> RedisPath::Apply(Round& round,
                                                   std::shared_ptr<Committer> committer) {
  Join(std::move(committer));
  const Scope& scope = committer_->scope();
  if (!StartLookups(round)) return std::nullopt;
  std::optional<Position> mysql_head;
  for (int conflicts = 0, old_lookups = 0;;) {
    const Time now = context_.monitor.Now();
    const std::unique_ptr<Tx> tx =
        Plan(round, view_, now, scope, context_.hints, [&](auto keys) { return Load(keys); });
    if (!tx) return std::nullopt;
    // A write proves by its commit that Redis was current. An answer that writes nothing must show
    // that Redis had all that MySQL had when the call was already waiting.
    if (!tx->writes() && !mysql_head && !ReadHead(mysql_head.emplace())) return std::nullopt;

    const Verdict verdict = Propose(*tx, conflicts >= kConflictsBeforeTurn);
    dropped_ = std::max(dropped_, verdict.dropped);
    switch (verdict.status) {
      case Verdict::kApplied:
        if (!verdict.as_planned) RepeatPeeks(round, view_, now, scope);
        if (scope.units > 1 && context_.hints.NoteChange(*tx)) context_.dispatcher.Rebalance();
        if (verdict.size > kMaxRedisFields) context_.journal.Seal(unit_, committer_->epoch(), {});
        return Applied{verdict.head, verdict.head == mysql_head};
      case Verdict::kOldLookup:
        // The tables never catch up with what Redis has dropped if MySQL has lost those entries.
        if (++old_lookups > 1 && !Commit(*committer_, {verdict.head})) return std::nullopt;
        if (!StartLookups(round)) return std::nullopt;
        break;
      case Verdict::kFull:
        if (!Commit(*committer_, {verdict.head})) return std::nullopt;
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

bool Commit(Committer& committer, const RedisPath::Applied& applied) {
  const Committer::Fate fate =
      applied.committed ? Committer::Fate::kCommitted : committer.Await(applied.entry);
  if (fate == Committer::Fate::kBroken) throw RedisError("Redis has diverged from the journal");
  if (fate != Committer::Fate::kCommitted) return false;
  committer.Secure(applied.entry);
  return true;
}

std::string RedisPath::node() const {
  const std::lock_guard lock(node_mutex_);
  return node_;
}

}  // namespace inventoryd
