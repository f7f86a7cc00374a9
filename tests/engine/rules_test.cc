// The safety rules of docs/internals.md that guard against Redis and other daemons. `mutate` shows
// that each test fails when its rule is taken out.
#include <future>

#include "engine/safety_rule.h"
#include "mysql/flush/flush.h"
#include "mysql/flush/side_writer.h"

namespace inventoryd {
namespace {

TEST_F(SafetyRule, Rule1CountersStayWhileTheirKeyDoes) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  flush.All();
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
  flush.All();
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
  flush.All();
  DropFlushedRecords();
  ASSERT_EQ(redis.Command({"HEXISTS", key(), ReservationKey("order")}).integer, 0);
  EXPECT_EQ(Send(*slow_copy), Verdict::kOldLookup);
}

TEST_F(SafetyRule, Rule6OnlyALookupAtTheHeadGoesUnchecked) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  flush.All();
  const auto slow_copy = PlanOf(FreezeOf("order", "tea", 1));
  Do(*Daemon(), FreezeOf("order", "tea", 1));
  EXPECT_EQ(Send(*slow_copy), Verdict::kConflict);
}

TEST_F(SafetyRule, Rule7NothingIsAppendedAfterASeal) {
  const auto slow = Daemon();
  const auto request = ReceiveOf("in", "tea", 10);
  OneJob job(&request);
  const std::unique_ptr<Path> applied = Apply(*slow, job.round);
  journal.Seal(0, head().epoch, {});
  EXPECT_FALSE(applied->Commit());
  EXPECT_EQ(Value("SELECT COUNT(*) FROM journal"), "0");
}

TEST_F(SafetyRule, Rule7AnotherEntryWithTheSameNumberIsNotMine) {
  Do(*Daemon(), ReceiveOf("in", "tea", 1));
  const std::string before = Snapshot();
  const auto slow = Daemon();
  const auto request = FreezeOf("slow", "tea", 1);
  OneJob job(&request);
  const std::unique_ptr<Path> applied = Apply(*slow, job.round);
  Restore(before);
  ASSERT_EQ(Do(*Daemon(), FreezeOf("quick", "tea", 1)), kDone);
  EXPECT_THROW(applied->Commit(), RedisError);
}

TEST_F(SafetyRule, Rule8ALookupReadsOneSnapshot) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  flush.All();
  const Key level = LevelKey("tea", "default", "");
  test::MysqlSession blocker(test::SharedMysql(), database);
  blocker.Query("LOCK TABLES inventory_batch WRITE");
  View view;
  auto lookup = std::async(std::launch::async, [&, epoch = head().epoch] {
    tables.LookUp({}, epoch, std::array{ReservationKey("order"), level}, view);
  });
  test::Await("the look-up to be half way", [&] {
    return Value(
               "SELECT COUNT(*) FROM information_schema.processlist WHERE db=DATABASE() AND "
               "state LIKE 'Waiting for table%'") != "0";
  });
  blocker.Query("UPDATE inventory_batch SET available=3");
  blocker.Query("UNLOCK TABLES");
  lookup.get();
  EXPECT_EQ(view.FindCounter(level)->value[kFree], 10);
}

TEST_F(SafetyRule, Rule9TheFallbackNeedsASealAndAnEmptyBacklog) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  flush.All();
  Do(*Daemon(), FreezeOf("unflushed", "tea", 10));
  EXPECT_FALSE(tables.LockUnit(0)->head().sealed);
  journal.Seal(0, head().epoch, {});
  EXPECT_EQ(DoOnMysql(FreezeOf("late", "tea", 10)), v1::REASON_INSUFFICIENT_STOCK);
}

TEST_F(SafetyRule, Rule9TheFilterCatchesUpWithWhatTheLockFlushed) {
  constexpr int kOrders = 100;  // Enough for the fallback to use the filter.
  Do(*Daemon(), ReceiveOf("in", "tea", 1'000));
  ids.Follow(tables);
  ManyFreezes first(kOrders);
  ASSERT_TRUE(Apply(*Daemon(), first.round)->Commit());
  journal.Seal(0, head().epoch, {});
  ManyFreezes repeats(kOrders);
  RunSealed(repeats.round, tables);
  EXPECT_FALSE(ids.RulesOut("0"));
  for (const Operation& repeat : repeats.call.operations) EXPECT_TRUE(repeat.outcome.replayed);
  EXPECT_EQ(Value("SELECT frozen FROM inventory"), std::to_string(kOrders));
}

TEST_F(SafetyRule, Rule10AnEntryOfADeadDaemonIsCommittedByTheNext) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ASSERT_EQ(Send(*PlanOf(FreezeOf("orphan", "tea", 3))), Verdict::kApplied);
  EXPECT_EQ(Do(*Daemon(), FreezeOf("next", "tea", 4)), kDone);
  flush.All();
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
  flush.All();
  EXPECT_EQ(Value("SELECT frozen FROM inventory"), std::to_string(applied + 1));
}

TEST_F(SafetyRule, Rule12OnlyTheHolderOfTheLockFlushes) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  test::MysqlSession other_flusher(test::SharedMysql(), database);
  other_flusher.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
  EXPECT_EQ(flush.Some().weight, 0);
  other_flusher.Query("COMMIT");
  EXPECT_GT(flush.Some().weight, 0);
  EXPECT_EQ(flush.Some().weight, 0);
  EXPECT_EQ(Value("SELECT SUM(delta_available) FROM inventory_log"), "10");
}

// A backlog that is large enough for side writers, and a second daemon to flush it by hand.
class LargeStep : public SafetyRule {
 protected:
  static constexpr int kOrders = 4'000;
  static constexpr const char* kFirstReservation =
      "INSERT INTO reservation (serial, reservation_id, state, create_time, expire_time, record, "
      "first_flow) VALUES (1, '0', 'released', NOW(), NOW(), '', 2)";

  LargeStep() {
    Do(*Daemon(), ReceiveOf("in", "tea", kOrders + 1));
    flush.All();
    ManyFreezes orders(kOrders);
    EXPECT_TRUE(Apply(*Daemon(), orders.round)->Commit());
    EXPECT_EQ(orders.round[0].planned, kOrders);
    site.follower.Attach();
  }

  FlushLock Lock() { return {site, FlushLock::Wait::kYes, FlushLock::kNoUnit}; }
  SideWriter WriteAside(FlushLock& lock) {
    return {site.pool, [](Sql& sql) { sql << kFirstReservation; }, lock.connection()};
  }

  // Flushes a step whose lock holder fails at its very end.
  void FailAfterTheSideWriters() {
    Query(
        "CREATE TRIGGER fail BEFORE UPDATE ON flush_checkpoint FOR EACH ROW SIGNAL SQLSTATE "
        "'45000'");
    EXPECT_THROW(flush.Some(), MysqlError);
    Query("DROP TRIGGER fail");
    ASSERT_EQ(Value("SELECT COUNT(*) FROM reservation"), std::to_string(kOrders));
  }

  void ExpectFlushedOnce() {
    const std::string all = std::to_string(kOrders);
    EXPECT_EQ(Query("SELECT frozen, (SELECT SUM(delta_frozen) FROM inventory_log), COUNT(*), "
                    "SUM(state='frozen'), MAX(serial) FROM inventory, reservation GROUP BY frozen"),
              test::Rows({{all, all, all, all, all}}));
  }

  MysqlSite site{ParseMysqlUrl(test::SharedMysql().Url(database))};
};

TEST_F(LargeStep, Rule13AStepThatLostItsLockCommitsNothing) {
  {
    FlushLock lock = Lock();
    SideWriter side = WriteAside(lock);
    ASSERT_TRUE(side.AwaitWritten());
    Sql sql(lock.connection());
    Query(std::format("KILL {}", RunForNumber(sql << "SELECT CONNECTION_ID()")));
    EXPECT_THROW(side.StartCommit(), MysqlError);
  }
  EXPECT_EQ(Value("SELECT COUNT(*) FROM reservation"), "0");
  flush.All();
  ExpectFlushedOnce();
}

TEST_F(LargeStep, Rule13TheNextHolderRemovesWhatASideWriterIsStillCommitting) {
  test::MysqlSession late(test::SharedMysql(), database);
  late.Query(std::string("BEGIN;") + kFirstReservation);
  auto next = std::async(std::launch::async, [&] { flush.All(); });
  EXPECT_EQ(next.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  late.Query("COMMIT");
  next.get();
  ExpectFlushedOnce();
}

TEST_F(LargeStep, Rule13FlowsPastTheEndAreHiddenAndThenRemoved) {
  Query("INSERT INTO flow (flow_id, time, kind, level, amounts) VALUES (2, NOW(), 1, 1, '0')");
  EXPECT_EQ(Value("SELECT COUNT(*) FROM inventory_log"), "1");
  Repeated<v1::Flow> feed;
  EXPECT_EQ(mysql.reports->ReadFeed(FeedEnd::kFirst, feed).flow_id, 1);
  flush.All();
  ExpectFlushedOnce();
}

TEST_F(LargeStep, Rule13TheFilterStopsAtTheLastSerialThatCounts) {
  flush.All();
  Query(
      "INSERT INTO reservation (reservation_id, state, create_time, expire_time, record) VALUES "
      "('leftover', 'released', NOW(), NOW(), '')");
  std::vector<Head> heads;
  const auto add = [](std::string_view id) { EXPECT_NE(id, "leftover"); };
  EXPECT_EQ(tables.ReadNewIds({}, add, heads).cursor.serial, kOrders);
}

TEST_F(LargeStep, Rule13ReconciliationSeesNothingOfAFailedStep) {
  FailAfterTheSideWriters();
  // As an earlier hold among the same serials would have left.
  Query("INSERT INTO reservation_due (block, due) VALUES (0, NOW())");
  const auto count_open = [&] {
    int open = 0;
    mysql.audit->Begin(false, [] { return false; })->EachOpenRecord([&](auto&&...) { ++open; });
    return open;
  };
  EXPECT_EQ(count_open(), 0);
  flush.All();
  EXPECT_EQ(count_open(), kOrders);
  ExpectFlushedOnce();
}

TEST_F(LargeStep, Rule13AnIdleSideWriterFreesItsLocks) {
  FlushLock lock = Lock();
  SideWriter side = WriteAside(lock);
  ASSERT_TRUE(side.AwaitWritten());
  lock.connection().Run("DO SLEEP(3)", {});
  EXPECT_NO_THROW(Query("SELECT 1 FROM reservation FOR UPDATE NOWAIT"));
  side.StartCommit();
  EXPECT_FALSE(side.AwaitCommitted());
}

TEST_F(LargeStep, OutlastsASlowSideWriter) {
  // Longer than the server lets the lock holder be silent.
  Query(
      "CREATE TRIGGER slow BEFORE INSERT ON reservation FOR EACH ROW SET @slept = "
      "IF(NEW.serial = 1, SLEEP(3), 0)");
  EXPECT_GE(flush.Some().weight, kOrders);
  ExpectFlushedOnce();
}

TEST_F(LargeStep, DoesWithoutSideWritersIfNoConnectionIsFree) {
  std::vector<MysqlPool::Lease> busy;
  EXPECT_THROW(while (true) busy.push_back(site.pool.Take({})), MysqlError);
  busy.pop_back();
  FlushLock lock = Lock();
  EXPECT_GE(FlushStep(lock).weight, kOrders);
  ExpectFlushedOnce();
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
  const auto sibling = Daemon(daemon->committer);
  Do(*daemon, ReceiveOf("in", "tea", 10));
  redis.Command({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_THROW(Do(*daemon, FreezeOf("first", "tea", 1)), RedisError);
  redis.Command({"CONFIG", "SET", "maxmemory", "0"});
  EXPECT_THROW(Do(*sibling, FreezeOf("second", "tea", 1)), RedisError);
  EXPECT_EQ(sibling->session.scripts(), 0);
}

}  // namespace
}  // namespace inventoryd
