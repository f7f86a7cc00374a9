#include "engine/redis_path.h"

#include <thread>

#include "engine/units/units.h"

namespace inventoryd {
namespace {

// Counters stay in Redis for a whole epoch, so past this many a new epoch starts afresh.
constexpr int64_t kMaxRedisFields = 5'000'000;
constexpr int kConflictsBeforeTurn = 2;
constexpr std::chrono::microseconds kTurnPause(300);
constexpr int kMaxTurnPauses = 1'000;

}  // namespace

std::string RedisSession::node() const {
  const std::lock_guard lock(node_mutex_);
  return node_;
}

RedisPath::RedisPath(const EngineContext& context, RedisSession& session,
                     std::shared_ptr<Committer> committer)
    : context_(context),
      session_(session),
      in_session_(session.in_use_),
      committer_(std::move(committer)),
      unit_(committer_->scope().unit) {
  session_.busy_ = true;
  if (std::exchange(session_.committer_, committer_) == committer_) return;
  // All that was read in another epoch or term goes.
  session_.dropped_ = committer_->epoch().number;
  session_.view_.Clear();
  session_.redis_->Disconnect();
}

void RedisPath::LeaveSession() {
  if (!in_session_) return;
  session_.busy_ = false;
  in_session_.unlock();
}

bool RedisPath::Prepare(const Round& round) {
  if (std::exchange(prepared_, true)) return true;
  session_.view_.Trim(session_.view_bytes_ / scope().units);
  const std::optional<int64_t> checkpoint =
      context_.ids.Checkpoint(unit_, committer_->term(), committer_->epoch());
  const bool filtered = checkpoint >= session_.dropped_;
  lookup_ = filtered ? *checkpoint : CounterUse::kUnbounded;
  const std::vector<Key> likely =
      LikelyRecords(round, filtered ? &context_.ids : nullptr, session_.view_);
  return likely.empty() || Load(likely);
}

bool RedisPath::Load(std::span<const Key> keys) {
  View& view = session_.view_;
  std::vector<Key> lacking = session_.redis_->Load(committer_->epoch(), keys, view).lacking;
  if (view.known_absent) std::erase_if(lacking, view.known_absent);
  if (lacking.empty()) return true;
  const Head head = context_.database.tables->LookUp(scope(), committer_->epoch(), lacking, view);
  committer_->Note(head);
  lookup_ = std::min(lookup_, head.checkpoint);
  if (!mysql_head_) mysql_head_ = head.last;
  return committer_->Serves(head);
}

bool RedisPath::ReadHead() {
  const Head head = context_.database.journal->ReadHead(unit_);
  committer_->Note(head);
  mysql_head_ = head.last;
  return committer_->Serves(head);
}

Verdict RedisPath::RunScript(Proposal& proposal, JournalEntry& entry) {
  Verdict verdict;
  committer_->Propose([&](const Committer::Progress& progress) {
    proposal.committed = progress.committed;
    proposal.held = progress.held;
    ++session_.scripts_;
    verdict = session_.redis_->Apply(proposal, session_.view_);
    for (JournalEntry& other : verdict.entries) committer_->Offer(std::move(other));
    if (verdict.status != Verdict::kApplied || proposal.entry == nullptr) return;
    entry.at = verdict.head;
    entry.previous_id = verdict.previous_id;
    context_.monitor.NoteAppended(unit_, entry.weight);
    committer_->Offer(std::move(entry));
  });
  return verdict;
}

Verdict RedisPath::Propose(Tx& plan) {
  Proposal proposal{.term = committer_->term(),
                    .epoch = committer_->epoch(),
                    .tx = &plan,
                    .lookup = lookup_,
                    .droppable = context_.monitor.Droppable(unit_),
                    .caller = session_.caller_,
                    .claims_turn = session_.conflicts_ >= kConflictsBeforeTurn};
  JournalEntry entry{.at = {.id = NewId()}, .weight = std::max(plan.weight(), 1)};
  if (plan.writes()) {
    proposal.change = &plan.FinishEntry();
    proposal.entry = &entry;
    entry.payload = PackEntry(*proposal.change);
  }
  Verdict verdict = RunScript(proposal, entry);
  for (int pauses = 0; verdict.status == Verdict::kWait && pauses < kMaxTurnPauses; ++pauses) {
    std::this_thread::sleep_for(kTurnPause);
    verdict = RunScript(proposal, entry);
  }
  const std::lock_guard lock(session_.node_mutex_);
  session_.node_ = session_.redis_->node();
  return verdict;
}

Path::Applied RedisPath::Apply(Round& round, Tx& plan) {
  // A write proves by its commit that Redis was current. An answer that writes nothing must show
  // that Redis had all that MySQL had when the call was already waiting.
  if (!plan.writes() && !mysql_head_ && !ReadHead()) return Applied::kEnded;
  const Verdict verdict = Propose(plan);
  session_.dropped_ = std::max(session_.dropped_, verdict.dropped);
  redis_head_ = verdict.head;
  if (verdict.status != Verdict::kApplied) return Recover(verdict.status);

  if (!verdict.as_planned) RepeatPeeks(round, session_.view_, plan);
  session_.conflicts_ = 0;
  LeaveSession();
  context_.units.NoteChange(plan);
  if (verdict.size > kMaxRedisFields)
    context_.database.journal->Seal(unit_, committer_->epoch(), {});
  return Applied::kYes;
}

Path::Applied RedisPath::Recover(Verdict::Status status) {
  switch (status) {
    case Verdict::kOldLookup:
      prepared_ = false;
      // The tables never catch up with what Redis has dropped if MySQL has lost those entries.
      return ++old_lookups_ == 1 || Commit() ? Applied::kStale : Applied::kEnded;
    case Verdict::kFull:
      return Commit() ? Applied::kStale : Applied::kEnded;
    case Verdict::kBehind:
    case Verdict::kOtherEpoch:
      if (!ReadHead()) return Applied::kEnded;
      throw RedisError(status == Verdict::kBehind ? "Redis has lost committed entries"
                                                  : "Redis is in an unknown epoch");
    default:
      ++session_.conflicts_;
      return Applied::kStale;
  }
}

bool RedisPath::Commit() {
  const Committer::Fate fate =
      redis_head_ == mysql_head_ ? Committer::Fate::kCommitted : committer_->Await(redis_head_);
  if (fate == Committer::Fate::kBroken) throw RedisError("Redis has diverged from the journal");
  if (fate != Committer::Fate::kCommitted) return false;
  committer_->Secure(redis_head_);
  return true;
}

}  // namespace inventoryd
