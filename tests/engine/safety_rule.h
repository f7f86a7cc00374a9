// The fixture of the safety rules' tests. It drives the steps by hand, with no lane to come
// between.
#pragma once

#include <gtest/gtest.h>

#include "engine/mysql_path.h"
#include "engine/redis_path.h"
#include "engine/rig.h"

namespace inventoryd {

class NoLanes : public Lanes {
  JobQueue& QueueFor(const Job& /*job*/) override { throw std::logic_error("a job left its path"); }
};

// Loads from both stores with no filter and no check of its own, and leaves sending to the test.
class DraftPath : public Path {
 public:
  DraftPath(LiveStore& redis, Tables& tables, const Position& epoch, View& view)
      : redis_(redis), tables_(tables), epoch_(epoch), view_(view) {}

  const Scope& scope() const override { return scope_; }
  const View& view() const override { return view_; }
  bool Prepare(const Round& /*round*/) override { return true; }
  bool Load(std::span<const Key> keys) override {
    tables_.LookUp(scope_, epoch_, redis_.Load(epoch_, keys, view_).lacking, view_);
    return true;
  }
  Applied Apply(Round& /*round*/, Tx& /*plan*/) override { return Applied::kEnded; }
  bool Commit() override { return false; }

 private:
  LiveStore& redis_;
  Tables& tables_;
  const Position epoch_;
  View& view_;
  const Scope scope_{};
};

class SafetyRule : public testing::Test, public Stores {
 protected:
  // A plan that has been made and not yet sent.
  struct Draft {
    std::unique_ptr<OneJob> job;
    View view;
    std::unique_ptr<Tx> tx;
    JournalEntry entry;
    Proposal proposal;
  };

  SafetyRule() { tables.Open(0, 0); }
  ~SafetyRule() override { units.Stop(); }

  Head head() { return journal.ReadHead(0); }

  struct Writer {
    std::shared_ptr<Committer> committer;
    RedisSession session;
  };
  // As a daemon that has just started, unless it shares another's committer.
  std::unique_ptr<Writer> Daemon(std::shared_ptr<Committer> committer = nullptr) {
    if (!committer) committer = std::make_shared<Committer>(journal, 0, head());
    return std::unique_ptr<Writer>(new Writer{std::move(committer), {live(0), 1 << 20}});
  }

  // Leaves the commit to the caller.
  void ApplyOn(Path& path, Round& round) {
    for (auto applied = Path::Applied::kStale; applied != Path::Applied::kYes;) {
      const std::unique_ptr<Tx> plan = Plan(round, path, context);
      applied = plan ? path.Apply(round, *plan) : Path::Applied::kEnded;
      if (applied == Path::Applied::kEnded) throw std::runtime_error("the path has ended");
    }
  }
  std::unique_ptr<Path> Apply(Writer& daemon, Round& round) {
    auto path = std::make_unique<RedisPath>(context, daemon.session, daemon.committer);
    ApplyOn(*path, round);
    return path;
  }

  template <class Given>
  v1::Reason Do(Writer& daemon, const Given& request) {
    OneJob job(&request);
    EXPECT_TRUE(Apply(daemon, job.round)->Commit());
    return job.reason();
  }

  template <class Given>
  std::unique_ptr<Draft> PlanOf(const Given& request) {
    auto draft = std::make_unique<Draft>();
    draft->job = std::make_unique<OneJob>(&request);
    const Head now = head();
    DraftPath path(*store, tables, now.epoch, draft->view);
    draft->tx = Plan(draft->job->round, path, context);
    const stored::Entry& change = draft->tx->FinishEntry();
    draft->entry = {.at = {.id = NewId()}, .weight = 1, .payload = PackEntry(change)};
    draft->proposal = {now.term, now.epoch,     draft->tx.get(),
                       &change,  &draft->entry, now.checkpoint};
    return draft;
  }

  Verdict::Status Send(Draft& draft) {
    const Verdict verdict = store->Apply(draft.proposal, draft.view);
    draft.entry.at = verdict.head;
    draft.entry.previous_id = verdict.previous_id;
    return verdict.status;
  }

  // Makes Redis drop the records that the tables have.
  void DropFlushedRecords() {
    const auto draft = PlanOf(ReceiveOf("dropper", "tea", 1));
    draft->proposal.committed = head().last.number;
    draft->proposal.droppable = head().checkpoint;
    ASSERT_EQ(Send(*draft), Verdict::kApplied);
  }

  void RunSealed(Round& round, Tables& on) {
    MysqlPath path(context, on.LockUnit(0), {});
    ApplyOn(path, round);
    EXPECT_TRUE(path.Commit());
  }

  template <class Given>
  v1::Reason DoOnMysql(const Given& request) {
    OneJob job(&request);
    RunSealed(job.round, tables);
    return job.reason();
  }

  static constexpr v1::Reason kDone = v1::REASON_UNSPECIFIED;
  Journal& journal = *mysql.journal;
  Tables& tables = *mysql.tables;
  Flush& flush = *mysql.flush;
  const std::unique_ptr<LiveStore> store = live(0);
  Signals signals;
  Monitor monitor{mysql, signals.alerts, {}};
  IdFilter ids{1'024};
  NoLanes lanes;
  const EngineContext context{live, mysql, monitor, ids, signals, units, lanes};
  Units units{context};
};

}  // namespace inventoryd
