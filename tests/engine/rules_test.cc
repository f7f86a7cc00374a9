// The safety rules of docs/internals.md that guard against Redis and other daemons. `mutate` shows
// that each test fails when its rule is taken out.
#include <future>

#include "engine/safety_rule.h"

namespace inventoryd {
namespace {

TEST_F(SafetyRule, Rule1CountersStayWhileTheirKeyDoes) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  tables.FlushAll();
  Do(*Daemon(), FreezeOf("unflushed", "tea", 10));
  DropFlushedRecords();
  EXPECT_EQ(redis.Command({"DBSIZE"}).integer, 1);
  EXPECT_EQ(Do(*Daemon(), FreezeOf("late", "tea", 10)), v1::REASON_INSUFFICIENT_STOCK);
}

TEST_F(SafetyRule, Rule2ARecordWrittenAgainAfterARollbackIsAnotherVersion) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  const std::string before = Snapshot();
  ASSERT_EQ(Send(*PlanOf(FreezeOf("order", "tea", 5))), Verdict::kApplied);
  const auto release_of_five = PlanOf(StepOf<v1::ReleaseRequest>("order"));
  Restore(before);
  Do(*Daemon(), FreezeOf("order", "tea", 1));
  EXPECT_EQ(Send(*release_of_five), Verdict::kConflict);
}

TEST_F(SafetyRule, Rule3NothingFromAnEarlierEpochIsTrusted) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ids.Follow(tables);
  const Position old_epoch = head().epoch;
  const auto stale = PlanOf(FreezeOf("stale", "tea", 10));
  journal.Seal(0, old_epoch, {});
  ASSERT_EQ(DoOnMysql(FreezeOf("fallback", "tea", 10)), kDone);
  tables.Open(0, 0);
  Do(*Daemon(), ReceiveOf("other", "cup", 1));

  EXPECT_EQ(Send(*stale), Verdict::kOtherEpoch);
  EXPECT_TRUE(ids.Checkpoint(0, head().term, old_epoch));
  EXPECT_FALSE(ids.Checkpoint(0, head().term, head().epoch));
  View view;
  tables.LookUp({}, old_epoch, std::array{SkuKey("tea")}, view);
  EXPECT_EQ(view.FindRecord(SkuKey("tea")), nullptr);
}

TEST_F(SafetyRule, Rule4AnEmptyRedisStartsOnlyAtTheOpenEntry) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  tables.FlushAll();
  Do(*Daemon(), FreezeOf("unflushed", "tea", 10));
  redis.Command({"FLUSHALL"});
  const auto draft = PlanOf(FreezeOf("late", "tea", 10));
  draft->proposal.committed = head().last.number;
  EXPECT_EQ(Send(*draft), Verdict::kBehind);
}

TEST_F(SafetyRule, Rule4AnOlderEpochIsClearedFirst) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  journal.Seal(0, head().epoch, {});
  ASSERT_EQ(DoOnMysql(FreezeOf("fallback", "tea", 10)), kDone);
  tables.Open(0, 0);
  Do(*Daemon(), ReceiveOf("other", "cup", 1));
  EXPECT_EQ(Do(*Daemon(), FreezeOf("late", "tea", 10)), v1::REASON_INSUFFICIENT_STOCK);
}

TEST_F(SafetyRule, Rule5ARolledBackRedisCannotRefuse) {
  const auto unaware = Daemon();
  Do(*unaware, ReceiveOf("in", "tea", 1));
  Do(*unaware, FreezeOf("first", "tea", 1));
  const std::string sold_out = Snapshot();
  Do(*Daemon(), StepOf<v1::ReleaseRequest>("first"));
  Restore(sold_out);
  ids.Follow(tables);  // So that no look-up tells this daemon of the release.
  EXPECT_THROW(Do(*unaware, FreezeOf("second", "tea", 1)), RedisError);
}

TEST_F(SafetyRule, Rule6ALookupOlderThanADroppedRecordIsRejected) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  const auto slow_copy = PlanOf(FreezeOf("order", "tea", 1));
  Do(*Daemon(), FreezeOf("order", "tea", 1));
  tables.FlushAll();
  DropFlushedRecords();
  ASSERT_EQ(redis.Command({"HEXISTS", key(), ReservationKey("order")}).integer, 0);
  EXPECT_EQ(Send(*slow_copy), Verdict::kOldLookup);
}

TEST_F(SafetyRule, Rule6OnlyALookupAtTheHeadGoesUnchecked) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  tables.FlushAll();
  const auto slow_copy = PlanOf(FreezeOf("order", "tea", 1));
  Do(*Daemon(), FreezeOf("order", "tea", 1));
  EXPECT_EQ(Send(*slow_copy), Verdict::kConflict);
}

TEST_F(SafetyRule, Rule7NothingIsAppendedAfterASeal) {
  const auto slow = Daemon();
  const auto request = ReceiveOf("in", "tea", 10);
  OneJob job(&request);
  const RedisPath::Applied applied = slow->Apply(job);
  journal.Seal(0, head().epoch, {});
  EXPECT_FALSE(slow->Commit(applied));
  EXPECT_EQ(Value("SELECT COUNT(*) FROM journal"), "0");
}

TEST_F(SafetyRule, Rule7AnotherEntryWithTheSameNumberIsNotMine) {
  Do(*Daemon(), ReceiveOf("in", "tea", 1));
  const std::string before = Snapshot();
  const auto slow = Daemon();
  const auto request = FreezeOf("slow", "tea", 1);
  OneJob job(&request);
  const RedisPath::Applied applied = slow->Apply(job);
  Restore(before);
  ASSERT_EQ(Do(*Daemon(), FreezeOf("quick", "tea", 1)), kDone);
  EXPECT_THROW(slow->Commit(applied), RedisError);
}

TEST_F(SafetyRule, Rule8ALookupReadsOneSnapshot) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  tables.FlushAll();
  const Key level = LevelKey("tea", "default", "");
  test::MysqlSession blocker(test::SharedMysql(), database);
  blocker.Query("LOCK TABLES reservation WRITE");
  View view;
  auto lookup = std::async(std::launch::async, [&, epoch = head().epoch] {
    tables.LookUp({}, epoch, std::array{ReservationKey("order"), level}, view);
  });
  test::Await("the look-up to be half way", [&] {
    return Value(
               "SELECT COUNT(*) FROM information_schema.processlist WHERE db=DATABASE() AND "
               "state LIKE 'Waiting for table%'") != "0";
  });
  Query("UPDATE inventory_batch SET available=3");
  blocker.Query("UNLOCK TABLES");
  lookup.get();
  EXPECT_EQ(view.FindCounter(level)->value[kFree], 10);
}

TEST_F(SafetyRule, Rule9TheFallbackNeedsASealAndAnEmptyBacklog) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  tables.FlushAll();
  Do(*Daemon(), FreezeOf("unflushed", "tea", 10));
  EXPECT_FALSE(tables.LockUnit(0)->head().sealed);
  journal.Seal(0, head().epoch, {});
  EXPECT_EQ(DoOnMysql(FreezeOf("late", "tea", 10)), v1::REASON_INSUFFICIENT_STOCK);
}

TEST_F(SafetyRule, Rule9TheFilterCatchesUpWithWhatTheLockFlushed) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ids.Follow(tables);
  const auto request = FreezeOf("order", "tea", 3);
  Do(*Daemon(), request);
  journal.Seal(0, head().epoch, {});
  const std::unique_ptr<SealedTx> sealed = tables.LockUnit(0);
  ASSERT_TRUE(ids.CatchUp(*sealed));
  OneJob repeat(&request);
  RunSealed(repeat.round, *sealed, monitor.Now(), {}, hints, &ids);
  EXPECT_TRUE(repeat.call.operations[0].outcome.replayed);
  EXPECT_EQ(Value("SELECT frozen FROM inventory"), "3");
}

TEST_F(SafetyRule, Rule10AnEntryOfADeadDaemonIsCommittedByTheNext) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ASSERT_EQ(Send(*PlanOf(FreezeOf("orphan", "tea", 3))), Verdict::kApplied);
  EXPECT_EQ(Do(*Daemon(), FreezeOf("next", "tea", 4)), kDone);
  tables.FlushAll();
  EXPECT_EQ(Value("SELECT frozen FROM inventory"), "7");
}

TEST_F(SafetyRule, Rule11UncommittedEntriesAreCappedAndKept) {
  Do(*Daemon(), ReceiveOf("in", "tea", 100));
  int applied = 0;
  while (applied < 50 &&
         Send(*PlanOf(FreezeOf(std::to_string(applied), "tea", 1))) == Verdict::kApplied) {
    ++applied;
  }
  EXPECT_LE(applied, 16);
  EXPECT_EQ(Do(*Daemon(), FreezeOf("next", "tea", 1)), kDone);
  tables.FlushAll();
  EXPECT_EQ(Value("SELECT frozen FROM inventory"), std::to_string(applied + 1));
}

TEST_F(SafetyRule, Rule12OnlyTheHolderOfTheLockFlushes) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  test::MysqlSession other_flusher(test::SharedMysql(), database);
  other_flusher.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
  EXPECT_EQ(tables.FlushSome().weight, 0);
  other_flusher.Query("COMMIT");
  EXPECT_GT(tables.FlushSome().weight, 0);
  EXPECT_EQ(tables.FlushSome().weight, 0);
  EXPECT_EQ(Value("SELECT SUM(delta_available) FROM inventory_log"), "10");
}

TEST_F(SafetyRule, Rule13AStepThatLostItsLockCommitsNoReservation) {
  {
    HalfStep step;
    StartStep(step);
    int64_t holder = 0;
    Sql sql(step.lock->connection());
    (sql << "SELECT CONNECTION_ID()" << [&](Row& row) { holder = row.Int(); }).Run();
    Query(fmt::format("KILL {}", holder));
    EXPECT_THROW(step.holds->Commit(), MysqlError);
  }
  EXPECT_EQ(Value("SELECT COUNT(*) FROM reservation"), "0");
  tables.FlushAll();
  EXPECT_EQ(Value("SELECT COUNT(*) FROM reservation"), "1");
}

TEST_F(SafetyRule, Rule13NoLaterSerialIsCommittedFirst) {
  const char* insert =
      "SET innodb_lock_wait_timeout=1; INSERT INTO reservation (reservation_id, state, "
      "create_time, "
      "expire_time, record) VALUES ('zzz', 'released', NOW(), NOW(), '')";
  HalfStep step;
  StartStep(step);
  EXPECT_THROW(Query(insert), std::runtime_error);
  ASSERT_TRUE(step.holds->Commit());
  EXPECT_NO_THROW(Query(insert));
}

TEST_F(SafetyRule, Rule13ReconciliationWaitsForTheRestOfAStep) {
  {
    HalfStep step;
    StartStep(step);
    ASSERT_TRUE(step.holds->Commit());
  }
  ASSERT_EQ(Query("SELECT (SELECT COUNT(*) FROM reservation), frozen FROM inventory"),
            test::Rows({{"1", "0"}}));
  auto audit = std::async(std::launch::async, [&] { return mysql.audit->Begin(false); });
  EXPECT_EQ(audit.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  tables.FlushAll();
  EXPECT_EQ(audit.get()->last_flow_id(), 2);
  EXPECT_EQ(Query("SELECT (SELECT COUNT(*) FROM reservation), frozen FROM inventory"),
            test::Rows({{"1", "3"}}));
}

TEST_F(SafetyRule, Rule13AnIdleSecondConnectionFreesItsLocks) {
  HalfStep step;
  StartStep(step);
  step.lock->connection().Run("DO SLEEP(3)", {});
  EXPECT_NO_THROW(Query("SELECT 1 FROM hold_checkpoint FOR UPDATE NOWAIT"));
  EXPECT_FALSE(step.holds->Commit());
}

// A backlog that is large enough for a second connection.
class LargeStep : public SafetyRule {
 protected:
  static constexpr int kOrders = 5'000;
  LargeStep() {
    Do(*Daemon(), ReceiveOf("in", "tea", kOrders));
    std::deque<v1::FreezeRequest> requests;
    std::vector<Operation> operations(kOrders);
    for (Operation& operation : operations) {
      operation.request =
          &requests.emplace_back(FreezeOf(std::to_string(requests.size()), "tea", 1));
    }
    BlockingCall call(std::move(operations));
    Round round{{.call = &call}};
    for (Operation& operation : call.operations) round[0].operations.push_back(&operation);
    const auto daemon = Daemon();
    EXPECT_TRUE(daemon->Commit(daemon->path.Apply(round, daemon->committer).value()));
  }

  void ExpectFlushed(bool early) {
    EXPECT_GE(FlushLock(pool, FlushLock::Wait::kYes, FlushLock::kNoUnit).FlushStep().weight,
              kOrders);
    const std::string all = std::to_string(kOrders);
    EXPECT_EQ(Query("SELECT frozen, (SELECT COUNT(*) FROM reservation), (SELECT COUNT(*) FROM "
                    "hold_checkpoint) FROM inventory"),
              test::Rows({{all, all, early ? "1" : "0"}}));
  }
};

TEST_F(LargeStep, OutlastsASlowSecondConnection) {
  test::MysqlSession blocker(test::SharedMysql(), database);
  blocker.Query("BEGIN; INSERT INTO hold_checkpoint VALUES (0, 0)");
  const std::jthread release([&] { blocker.Query("DO SLEEP(3); ROLLBACK"); });
  ExpectFlushed(/*early=*/true);
}

TEST_F(LargeStep, DoesWithoutASecondConnectionIfNoneIsFree) {
  std::vector<MysqlPool::Lease> busy;
  EXPECT_THROW(while (true) busy.push_back(pool.Take({})), MysqlError);
  busy.pop_back();
  ExpectFlushed(/*early=*/false);
}

using Connections = SafetyRule;

TEST_F(Connections, OneThatRedisClosedWhileIdleIsNoFailure) {
  const auto daemon = Daemon();
  Do(*daemon, ReceiveOf("in", "tea", 10));
  redis.Command({"CLIENT", "KILL", "TYPE", "normal"});
  std::this_thread::sleep_for(std::chrono::milliseconds(1'100));
  EXPECT_EQ(Do(*daemon, FreezeOf("order", "tea", 1)), kDone);
}

TEST_F(Connections, AfterAFailedScriptTheOtherPathSendsNone) {
  const auto daemon = Daemon();
  Writer sibling{daemon->committer, {context, 0, 1 << 20}};
  Do(*daemon, ReceiveOf("in", "tea", 10));
  redis.Command({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_THROW(Do(*daemon, FreezeOf("first", "tea", 1)), RedisError);
  redis.Command({"CONFIG", "SET", "maxmemory", "0"});
  EXPECT_THROW(Do(sibling, FreezeOf("second", "tea", 1)), RedisError);
  EXPECT_EQ(sibling.path.scripts(), 0);
}

}  // namespace
}  // namespace inventoryd
