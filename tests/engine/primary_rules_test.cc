// The safety rules of docs/internals.md that guard against MySQL: a crash, a new primary, a copy.
#include <future>

#include "engine/safety_rule.h"

namespace inventoryd {
namespace {

// While it lasts, MySQL shows commits and cannot make them durable.
class HeldLog {
 public:
  HeldLog() { test::SharedMysql().SetDiskFault(test::DiskFault::kHoldLog); }
  ~HeldLog() { test::SharedMysql().ClearDiskFault(); }
};

void StartAndExpectToWait(std::span<const std::function<void()>> answers,
                          std::vector<std::future<void>>& running) {
  for (const auto& answer : answers) running.push_back(std::async(std::launch::async, answer));
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  for (const std::future<void>& call : running) {
    EXPECT_EQ(call.wait_for(Steady::duration()), std::future_status::timeout);
  }
}

// Starts `write`, waits until `query` gives 1, and expects each answer to wait for the log.
void ExpectAnswersToWait(const Stores& stores, const std::function<void()>& write,
                         const std::string& query,
                         const std::vector<std::function<void()>>& answers) {
  // A fresh lease, so that they wait for what they saw and for nothing else.
  stores.mysql.journal->SecureAll(stores.mysql.journal->ReadHead(0).term);
  std::vector<std::future<void>> running;
  {
    const HeldLog held;
    running.push_back(std::async(std::launch::async, write));
    test::Await("the commit to show", [&] { return stores.Value(query) == "1"; });
    StartAndExpectToWait(answers, running);
  }
  for (std::future<void>& call : running) call.get();
}

// As after a restart of MySQL under a running daemon.
void ChangeTerm(const Stores& stores, Monitor& monitor, const std::string& meanwhile = "DO 0") {
  stores.Query("INSERT INTO loss VALUES (1, 1, NOW(), 'a pause', 0)");
  test::Await("the daemon to leave", [&] { return !monitor.mysql_up(); });
  stores.Query(meanwhile + "; UPDATE term SET server=''; DELETE FROM loss");
}

void AwaitUp(const Monitor& monitor) {
  test::Await("the daemon to return", [&] { return monitor.mysql_up(); });
}

constexpr const char* kTwoEntries = "SELECT COUNT(*) = 2 FROM journal";

TEST_F(SafetyRule, Rule14ARepeatWaitsUntilTheFirstAttemptIsDurable) {
  const auto first = Daemon();
  const auto second = Daemon();
  Do(*first, ReceiveOf("in", "tea", 1));
  const auto order = FreezeOf("order", "tea", 1);
  ExpectAnswersToWait(*this, [&] { Do(*first, order); }, kTwoEntries,
                      {[&] { EXPECT_EQ(Do(*second, order), kDone); }});
}

TEST_F(SafetyRule, Rule14ARefusalWaitsUntilItsCauseIsDurable) {
  const auto first = Daemon();
  const auto second = Daemon();
  Do(*first, ReceiveOf("in", "tea", 1));
  ExpectAnswersToWait(*this, [&] { Do(*first, FreezeOf("order", "tea", 1)); }, kTwoEntries, {[&] {
    EXPECT_EQ(Do(*second, FreezeOf("late", "tea", 1)), v1::REASON_INSUFFICIENT_STOCK);
  }});
}

TEST_F(SafetyRule, Rule14TheFallbackWaitsUntilWhatItReadIsDurable) {
  journal.Seal(0, head().epoch, {});
  DoOnMysql(ReceiveOf("in", "tea", 1));
  const Database other = OpenNow(test::SharedMysql().Url(database));
  const auto order = FreezeOf("order", "tea", 1);
  const auto first_attempt = [&] {
    OneJob job(&order);
    RunSealed(job.round, *other.tables);
  };
  ExpectAnswersToWait(*this, first_attempt, "SELECT COUNT(*) FROM reservation",
                      {[&] { EXPECT_EQ(DoOnMysql(order), kDone); }});
}

TEST_F(SafetyRule, Rule14AListOrAFeedWaitsUntilTheFlushIsDurable) {
  Do(*Daemon(), ReceiveOf("in", "tea", 1));
  v1::ListStockResponse list;
  Repeated<v1::Flow> feed;
  ExpectAnswersToWait(*this, [&] { flush.All(); }, "SELECT COUNT(*) FROM inventory",
                      {[&] { mysql.reports->List({}, {.size = 10}, list); },
                       [&] { mysql.reports->ReadFeed(FeedEnd::kFirst, feed); }});
  EXPECT_EQ(list.stocks_size(), 1);
  EXPECT_EQ(feed.size(), 1);
}

TEST_F(SafetyRule, Rule14ReconciliationWaitsUntilItsSnapshotIsDurable) {
  Do(*Daemon(), ReceiveOf("in", "tea", 1));
  ExpectAnswersToWait(*this, [&] { flush.All(); }, "SELECT COUNT(*) FROM inventory",
                      {[&] { mysql.audit->Begin(false, [] { return false; }); }});
}

TEST_F(SafetyRule, Rule15AServerThatCannotCommitSoonAnswersNothing) {
  const auto daemon = Daemon();
  Do(*daemon, ReceiveOf("in", "tea", 1));
  Repeated<v1::Flow> flows;
  mysql.reports->ReadFeed(FeedEnd::kFirst, flows);  // The tables are now known to be durable.
  const std::array<std::function<void()>, 3> answers = {
      [&] { EXPECT_EQ(Do(*daemon, FreezeOf("big", "tea", 2)), v1::REASON_INSUFFICIENT_STOCK); },
      [&] { EXPECT_THROW(mysql.reports->ReadFeed(FeedCursor{9, 9}, flows), StaleCursor); },
      [&] {
        v1::CountRequest request;
        SetTime(request.mutable_as_of(), monitor.Now());
        CountWithHistory count{&request};
        mysql.reports->ReadPast(count);
      }};
  std::vector<std::future<void>> running;
  {
    const HeldLog held;
    std::this_thread::sleep_for(std::chrono::milliseconds(800));
    StartAndExpectToWait(answers, running);
  }
  for (std::future<void>& call : running) call.get();
}

TEST_F(SafetyRule, Rule15ANewTermWaitsOutTheLease) {
  ChangeTerm(*this, monitor);
  AwaitUp(monitor);
  EXPECT_GE(std::stoll(Value("SELECT UNIX_TIMESTAMP(NOW(6)) * 1000000 - MAX(term) FROM term")),
            700'000);
}

TEST_F(SafetyRule, Rule16APlanFromAnEarlierTermIsRejected) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ids.Follow(tables);
  const Head before = head();
  const auto stale = PlanOf(FreezeOf("stale", "tea", 1));
  ChangeTerm(*this, monitor);
  AwaitUp(monitor);
  ASSERT_TRUE(head().IsOpenIn(before.epoch));
  Do(*Daemon(), FreezeOf("next", "tea", 1));
  EXPECT_EQ(Send(*stale), Verdict::kOtherEpoch);
  EXPECT_FALSE(ids.Checkpoint(0, head().term, head().epoch));
}

TEST_F(SafetyRule, Rule16AnAnswerFromAnEarlierTermIsNotGiven) {
  const Head seen = head();
  ChangeTerm(*this, monitor);
  AwaitUp(monitor);
  EXPECT_THROW(journal.Secure(seen.term, 0, seen.epoch, seen.last), MysqlError);
}

TEST_F(SafetyRule, Rule16TheFilterReadsAgainTheSerialsThatWereLost) {
  const std::string insert =
      "INSERT INTO reservation (serial, reservation_id, state, create_time, expire_time, record) ";
  Query(insert +
        "VALUES (1, 'lost', 'released', NOW(), NOW(), ''); UPDATE flush_state SET last_serial=1");
  ids.Follow(tables);
  ChangeTerm(*this, monitor, "DELETE FROM reservation; UPDATE flush_state SET last_serial=0");
  AwaitUp(monitor);
  Query(insert +
        "VALUES (1, 'new', 'released', NOW(), NOW(), ''); UPDATE flush_state SET last_serial=1");
  ids.Follow(tables);
  EXPECT_FALSE(ids.RulesOut("new"));
}

TEST_F(SafetyRule, Rule17ACopyIsSealedAndHasKeysOfItsOwn) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  test::MysqlServer& server = test::SharedMysql();
  const Database copy = OpenNow(server.Url(server.CopyDatabase(database)));
  EXPECT_TRUE(copy.journal->ReadHead(0).sealed);
  EXPECT_NE(copy.store_id(), mysql.store_id());

  const Database sibling = OpenNow(server.Url(database));
  EXPECT_FALSE(sibling.journal->ReadHead(0).sealed);
  EXPECT_EQ(sibling.store_id(), mysql.store_id());
}

// Another daemon has begun the new term and used the lost entry's number again.
TEST_F(SafetyRule, Rule18WritesStopIfThePrimaryLacksAnAcknowledgedCommit) {
  Do(*Daemon(), ReceiveOf("in", "tea", 10));
  ChangeTerm(*this, monitor,
             "INSERT INTO term SELECT term + 1, term, '', '', '1', 0 FROM term;"
             "UPDATE journal_head SET term=term + 1, number=number + 5, sealed=1");
  const auto reported = [&] { return Value("SELECT COUNT(*) FROM loss") == "1"; };
  test::Await("a verdict", [&] { return reported() || monitor.mysql_up(); });
  ASSERT_FALSE(monitor.mysql_up());
  test::Await("the report", [&] { return journal.AcceptLoss().size() == 1; });
  AwaitUp(monitor);
}

}  // namespace
}  // namespace inventoryd
