// The fixture of the safety rules' tests. It drives the steps by hand, with no lane to come
// between.
#pragma once

#include <gtest/gtest.h>

#include "engine/path.h"
#include "engine/rig.h"
#include "mysql/flush/early_holds.h"
#include "mysql/flush/flush_lock.h"

namespace inventoryd {

class NoDispatcher : public Dispatcher {
  void Route(Job /*job*/, int /*units*/) override { ADD_FAILURE(); }
  void ToLane(Round /*round*/) override { ADD_FAILURE(); }
  void ToCoordinator(Job /*job*/) override { ADD_FAILURE(); }
  void Rebalance() override { ADD_FAILURE(); }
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

  SafetyRule() {
    tables.Open(0, 0);
    const Endpoint& server = settings.members[0];
    pool.Attach({server, MysqlConnection(settings, server, {}).StartSession()});
  }

  Head head() { return journal.ReadHead(0); }

  // As a daemon that has just started.
  struct Writer {
    RedisPath::Applied Apply(OneJob& job) { return path.Apply(job.round, committer).value(); }
    bool Commit(const RedisPath::Applied& applied) const {
      return inventoryd::Commit(*committer, applied);
    }

    std::shared_ptr<Committer> committer;
    RedisPath path;
  };
  std::unique_ptr<Writer> Daemon() {
    return std::unique_ptr<Writer>(
        new Writer{std::make_shared<Committer>(journal, 0, head()), {context, 0, 1 << 20}});
  }

  template <class Given>
  static v1::Reason Do(Writer& daemon, const Given& request) {
    OneJob job(&request);
    EXPECT_TRUE(daemon.Commit(daemon.Apply(job)));
    return job.reason();
  }

  template <class Given>
  std::unique_ptr<Draft> PlanOf(const Given& request) {
    auto draft = std::make_unique<Draft>();
    draft->job = std::make_unique<OneJob>(&request);
    const Head now = head();
    draft->tx = Plan(draft->job->round, draft->view, monitor.Now(), {}, hints, [&](auto keys) {
      tables.LookUp({}, now.epoch, store->Load(now.epoch, keys, draft->view).lacking, draft->view);
      return true;
    });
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

  template <class Given>
  v1::Reason DoOnMysql(const Given& request) {
    OneJob job(&request);
    RunSealed(job.round, *tables.LockUnit(0), monitor.Now(), {}, hints);
    return job.reason();
  }

  // A flush step that has written a committed Freeze's reservation on its second connection.
  struct HalfStep {
    std::unique_ptr<Draft> draft;
    std::vector<Change> changes;
    std::optional<FlushLock> lock;
    std::optional<EarlyHolds> holds;
  };
  void StartStep(HalfStep& step) {
    Do(*Daemon(), ReceiveOf("in", "tea", 10));
    tables.FlushAll();
    step.draft = PlanOf(FreezeOf("order", "tea", 3));
    ASSERT_EQ(Send(*step.draft), Verdict::kApplied);
    ASSERT_TRUE(journal.Append(head().term, 0, {&step.draft->entry, 1}));
    step.changes = {{step.draft->proposal.change, {}}};
    step.lock.emplace(pool, FlushLock::Wait::kYes, FlushLock::kNoUnit);
    step.holds.emplace(pool, step.changes, std::vector<Head>{{.checkpoint = head().last.number}},
                       step.lock->connection());
    ASSERT_TRUE(step.holds->AwaitWritten());
  }

  static constexpr v1::Reason kDone = v1::REASON_UNSPECIFIED;
  Journal& journal = *mysql.journal;
  Tables& tables = *mysql.tables;
  const std::unique_ptr<LiveStore> store = live(0);
  const MysqlSettings settings = ParseMysqlUrl(test::SharedMysql().Url(database));
  MysqlPool pool{settings};
  Signals signals;
  Monitor monitor{journal, tables, signals.alerts, {}};
  IdFilter ids{1'024};
  BucketHints hints;
  NoDispatcher dispatcher;
  const EngineContext context{live, journal, tables, monitor, ids, signals, hints, dispatcher};
};

}  // namespace inventoryd
