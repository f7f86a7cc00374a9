// The upgrade from release 0.1.1. Each database in format2/ has two files, both written by that
// release: NAME.sql, a dump taken while entries were unflushed, and NAME.txt, questions and the
// answers that it gave after flushing them. Never edit them.
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/text_format.h>

#include <mutex>
#include <set>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

std::string AnswerToCall(const Client& client, const std::string& name, const std::string& text) {
  namespace protobuf = google::protobuf;
  const auto make = [&](const char* suffix) {
    const protobuf::Descriptor* type =
        protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
            absl::StrCat("inventory.v1.", name.substr(name.find('/') + 1), suffix));
    return std::unique_ptr<protobuf::Message>(
        protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  };
  const auto request = make("Request");
  const auto response = make("Response");
  ParseInto(text, *request);
  std::string answer = client.Invoke("/inventory.v1." + name, *request, *response).Name();
  // A new hold's deadline depends on when the test runs.
  if (auto* hold = dynamic_cast<api::FreezeResponse*>(response.get());
      hold != nullptr && hold->has_reservation() && !hold->replayed()) {
    hold->mutable_reservation()->clear_expire_time();
  }
  if (auto* page = dynamic_cast<api::ListFlowsResponse*>(response.get())) {
    for (api::Flow& flow : *page->mutable_flows()) flow.clear_sku_sellable();
  }
  // The API promises no order.
  if (auto* list = dynamic_cast<api::ListReservationsResponse*>(response.get())) {
    std::sort(
        list->mutable_reservations()->pointer_begin(), list->mutable_reservations()->pointer_end(),
        [](auto* one, auto* other) { return one->reservation_id() < other->reservation_id(); });
  }
  protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string printed;
  printer.PrintToString(*response, &printed);
  return absl::StrCat(answer, " ", printed, ".");
}

class Upgrade : public Integration {
 protected:
  static constexpr const char* kUpgradeLock =
      "CONCAT('inventoryd:', LEFT(SHA2(DATABASE(), 256), 32))";

  // In each dump another daemon has claimed the sweep for ever, so that time changes nothing.
  void Load(const std::string& name) {
    stem_ = SOURCE_FOLDER "/tests/integration/format2/" + name;
    Query(absl::StrCat(ReadFile(SOURCE_FOLDER "/scripts/sql/001_initial.sql"), ";",
                       ReadFile(SOURCE_FOLDER "/scripts/sql/002_hold_checkpoint.sql"), ";",
                       ReadFile(stem_ + ".sql")));
    ASSERT_GT(Unflushed(), 0);
  }

  int64_t Unflushed() const {
    return Number(
        "SELECT SUM(h.number - c.number) FROM journal_head h JOIN flush_checkpoint c USING (unit)");
  }

  // A question is a SELECT, or SERVICE/METHOD and a request.
  std::string Answer(const Client& client, const std::string& question) const {
    const size_t space = question.find(' ');
    if (!question.starts_with("SELECT")) {
      return AnswerToCall(client, question.substr(0, space), question.substr(space + 1));
    }
    std::string rows;
    for (Row& row : Query(question)) {
      // Later columns stand after those that 0.1.1 had.
      if (question.starts_with("SELECT *"))
        row.resize(absl::StrContains(question, "_log") ? 22 : 8);
      absl::StrAppend(&rows, "(", absl::StrJoin(row, "|"), ")");
    }
    return rows + ".";
  }

  // First reads, then a repeat of every write, then new writes.
  void ExpectTheSameAnswers(const Client& client) const {
    const std::vector<std::string> lines = LinesOf(ReadFile(stem_ + ".txt"));
    ASSERT_FALSE(lines.empty());
    const auto by_item = [](const std::string& answer) {
      return absl::StrReplaceAll(answer, {{")(", ")\n("}, {"} ", "}\n"}});
    };
    for (size_t line = 0; line < lines.size(); line += 2) {
      EXPECT_EQ(by_item("  " + Answer(client, lines[line])), by_item(lines.at(line + 1)))
          << lines[line];
    }
    ExpectAgreement(client);
  }

  static void ExpectAgreement(const Client& client) {
    const api::ReconcileResponse found = client.Reconcile({}).value();
    EXPECT_EQ(found.difference_count(), 0) << found.DebugString();
  }

  void AwaitFinished() const {
    Await("the upgrade", [&] { return Number("SELECT COUNT(*) FROM upgrade_task") == 0; });
    EXPECT_EQ(Query("SHOW TABLES LIKE 'old%'"), Rows());
  }

  // Starts a daemon, and kills it once MySQL has run a packet of the migration for which `is_last`
  // holds.
  // False if the upgrade finished first.
  bool StartAndKillAfter(const std::function<bool(std::string_view)>& is_last) {
    Proxy proxy(mysql.port());
    std::mutex mutex;
    int migrating = 0;
    std::atomic<bool> struck = false;
    proxy.SetHook([&](const Proxy::Chunk& chunk) {
      if (chunk.direction == Proxy::Direction::kToServer) return Proxy::Action::kPass;
      const std::lock_guard lock(mutex);
      if (chunk.request.find("GET_LOCK") != std::string_view::npos) migrating = chunk.connection;
      struck = struck || (chunk.connection == migrating && is_last(chunk.request));
      return struck ? Proxy::Action::kDrop : Proxy::Action::kPass;
    });
    DaemonOptions options = OptionsThrough(proxy);
    options.await_healthy = false;
    Daemon daemon(options);
    const auto has_ended = [&] {
      return struck || !daemon.Running() ||
             (daemon.Log().find("is serving") != std::string::npos &&
              Number("SELECT COUNT(*) FROM upgrade_task") == 0);
    };
    if (!Eventually(has_ended, 20s) || !daemon.Running()) throw std::runtime_error(daemon.Log());
    daemon.Kill();
    return struck;
  }

  // As a large database is when writes go on: no SKU converted but the journal's, no flow moved.
  void StopBeforeTheBackfill() {
    ASSERT_TRUE(StartAndKillAfter(
        [](std::string_view sql) { return sql.find("ORDER BY FIELD(task") != sql.npos; }));
    Query("DELETE FROM upgrade_task WHERE task='journal'");
    upgrader_.emplace(mysql, database);
    ASSERT_EQ(upgrader_->Query(absl::StrCat("SELECT GET_LOCK(", kUpgradeLock, ", 30)")),
              Rows({{"1"}}));
    ASSERT_GT(Number("SELECT COUNT(*) FROM sku WHERE format<3"), 0);
  }
  void AllowTheBackfill() { upgrader_.reset(); }

  Rows Contents() const {
    std::vector<std::string> tables;
    for (const Row& row : Query("SHOW TABLES")) tables.push_back(row[0]);
    return Query("CHECKSUM TABLE " + absl::StrJoin(tables, ","));
  }

 private:
  std::string stem_;
  std::optional<MysqlSession> upgrader_;
};

class UpgradeOf : public Upgrade, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { Load(GetParam()); }
};

TEST_P(UpgradeOf, GivesTheSameAnswers) {
  Daemon daemon(Options());
  AwaitFinished();
  EXPECT_THAT(daemon.Log(), HasSubstr("unflushed journal entries"));
  ExpectTheSameAnswers(daemon.client());
}

TEST_P(UpgradeOf, GivesTheSameAnswersBeforeTheBackfill) {
  StopBeforeTheBackfill();
  Daemon daemon(Options());
  ExpectTheSameAnswers(daemon.client());
  const std::string log = "SELECT * FROM inventory_log ORDER BY flow_id";
  const Rows flows = Query(log);
  AllowTheBackfill();
  AwaitFinished();
  EXPECT_EQ(Query(log), flows);
  ExpectAgreement(daemon.client());
}

TEST_P(UpgradeOf, GivesTheSameAnswersBeforeTheBackfillWithoutRedis) {
  StopBeforeTheBackfill();
  redis.Kill();
  Daemon daemon(Options());
  ExpectTheSameAnswers(daemon.client());
}

TEST_P(UpgradeOf, ExpiresTheOpenHolds) {
  const std::string open = "SELECT COUNT(*) FROM reservation WHERE state='frozen' AND expire_time";
  Daemon daemon(Options());
  const int64_t overdue = Number(open + "<UTC_TIMESTAMP()");
  const int64_t later = Number(open + ">=UTC_TIMESTAMP()");
  ASSERT_GT(overdue, 1);
  Query("UPDATE service_state SET sweeper_until='1970-01-01'");
  EXPECT_TRUE(Eventually([&] { return Number(open + "<UTC_TIMESTAMP()") == 0; }));
  EXPECT_EQ(Number(open + ">=UTC_TIMESTAMP()"), later);
  ExpectAgreement(daemon.client());
}

// A cursor of 0.1.1 is a flow's id.
TEST_P(UpgradeOf, ContinuesAFeedFromItsCursor) {
  const int64_t last_flushed = Number("SELECT last_flow_id FROM flush_state");
  Daemon daemon(Options());
  const int64_t last = Number("SELECT MAX(flow_id) FROM inventory_log");
  for (const int64_t cursor : {last_flushed - 3, last_flushed}) {
    FlowWatch watch(daemon.client(), FromCursor(std::to_string(cursor)));
    const std::optional<api::WatchFlowsResponse> page = watch.Next();
    ASSERT_TRUE(page) << watch.outcome().Name();
    ASSERT_EQ(page->flows_size(), last - cursor);
    EXPECT_EQ(page->flows(0).flow_id(), std::to_string(cursor + 1));
  }
}

INSTANTIATE_TEST_SUITE_P(Format2, UpgradeOf, testing::Values("one_unit", "three_units"),
                         [](const auto& test) { return test.param; });

// Each daemon gets one statement further than the one before.
TEST_F(Upgrade, GoesOnAfterAKillAtEachStep) {
  Load("one_unit");
  std::set<std::string> seen;
  const auto is_new = [&](std::string_view sql) {
    constexpr size_t kTellingLetters = 100;
    std::string shape(sql);
    // Ids and times differ from one run to the next, and so do hexadecimal digits.
    std::erase_if(shape, [](char it) { return it <= 'f' || it > 'z'; });
    return seen.insert(shape.substr(0, kTellingLetters)).second;
  };
  int kills = 0;
  while (StartAndKillAfter(is_new)) ASSERT_LT(++kills, 200);
  EXPECT_GT(kills, 50);
  Daemon daemon(Options());
  AwaitFinished();
  ExpectTheSameAnswers(daemon.client());
}

TEST_F(Upgrade, NamesTheRightsThatItLacksAndChangesNothing) {
  Load("one_unit");
  const Rows before = Contents();
  const auto grant = [&](const std::string& user, const std::string& rights) {
    Query(absl::StrCat("CREATE USER IF NOT EXISTS ", user, " IDENTIFIED BY 'secret';GRANT ", rights,
                       " ON ", database, ".* TO ", user));
    DaemonOptions options = Options();
    options.mysql = absl::StrCat("mysql://", user, ":secret@", mysql.address(), "/", database);
    return options;
  };
  const std::string of_release = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX";
  for (int user = 0; const char* more : {"", ", DROP", ", CREATE VIEW"}) {
    EXPECT_THAT(FailedStart(grant(absl::StrCat("upgrader", user++), of_release + more)),
                HasSubstr("GRANT CREATE VIEW, DROP"));
    EXPECT_EQ(Contents(), before);
  }
  Daemon daemon(grant("upgrader0", "CREATE VIEW, DROP"));
  AwaitFinished();
  ExpectTheSameAnswers(daemon.client());
}

TEST_F(Upgrade, RefusesADamagedEntryAndKeepsIt) {
  Load("one_unit");
  const std::string reverse_the_last =
      "UPDATE journal SET payload=REVERSE(payload) ORDER BY number DESC LIMIT 1";
  Query(reverse_the_last);
  EXPECT_THAT(FailedStart(Options()), HasSubstr("is damaged"));
  Query(reverse_the_last);
  Daemon daemon(Options());
  ExpectTheSameAnswers(daemon.client());
}

// Whoever wants a table after a waiting ALTER waits too, so that must soon give up.
TEST_F(Upgrade, LetsOlderDaemonsServeWhileABackupHoldsItUp) {
  Load("one_unit");
  MysqlSession backup(mysql, database);
  backup.Query("BEGIN; SELECT COUNT(*) FROM reservation");
  DaemonOptions options = Options();
  options.await_healthy = false;
  Daemon daemon(options);
  Await("an ALTER to wait", [&] {
    return Number(
               "SELECT COUNT(*) FROM information_schema.processlist WHERE db=DATABASE() AND state "
               "LIKE 'Waiting for table%'") > 0;
  });
  EXPECT_NO_THROW(Query("SET lock_wait_timeout=3; UPDATE reservation SET serial=serial"));
  backup.Query("COMMIT");
  daemon.AwaitHealthy();
  EXPECT_THAT(daemon.Log(), HasSubstr("such as a backup"));
  ExpectTheSameAnswers(daemon.client());
}

// These are the statements of 0.1.1. Without the first it can neither flush, fall back nor open a
// unit; without the second it counts MySQL as down; and without the third it cannot learn where a
// new epoch's chain ends, which is all that its append would need.
TEST_F(Upgrade, LocksOutARunningDaemon) {
  Load("one_unit");
  const std::array locked_out = {
      "SELECT last_flow_id, last_flow_time FROM flush_state WHERE id=1 FOR UPDATE",
      "SELECT sealed_until FROM journal_head h JOIN flush_checkpoint c USING (unit)",
      "SELECT h.weight - c.weight FROM journal_head h JOIN flush_checkpoint c USING (unit)",
      "DELETE FROM hold_checkpoint"};
  const Row head = Query("SELECT number, entry_id FROM journal_head WHERE unit=0").at(0);
  const auto appends = [&] {
    return Query(absl::StrCat(
               "BEGIN;UPDATE journal_head SET number=", head[0],
               "+1,entry_id=7,weight=weight+1 WHERE unit=0 AND number=", head[0],
               " AND entry_id=", head[1], " AND NOT sealed;INSERT INTO journal SELECT 0,", head[0],
               "+1,7,1,0,UTC_TIMESTAMP(6),'' FROM journal_head h WHERE h.unit=0 AND h.entry_id=7 "
               "ON DUPLICATE KEY UPDATE journal.entry_id=journal.entry_id;"
               "SELECT COUNT(*) FROM journal WHERE entry_id=7;ROLLBACK")) == Rows({{"1"}});
  };
  const auto expect_locked_out = [&] {
    EXPECT_FALSE(appends());
    for (const char* sql : locked_out) EXPECT_THROW(Query(sql), std::runtime_error) << sql;
  };
  ASSERT_TRUE(appends());
  for (const char* sql : locked_out) Query(sql);

  // Before the journal is read for the takeover, and again once the unit is open.
  ASSERT_TRUE(StartAndKillAfter(
      [](std::string_view sql) { return sql.find("FROM journal WHERE") != sql.npos; }));
  ASSERT_GT(Unflushed(), 0);
  expect_locked_out();
  Daemon daemon(Options());
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  expect_locked_out();
}

}  // namespace
}  // namespace inventoryd::test
