// A database that an earlier release wrote must open whole, and one that a later release has
// written must be left alone.
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/unknown_field_set.h>

#include "embedded/kRows1.h"
#include "embedded/kSchema1.h"
#include "engine/safety_rule.h"

namespace inventoryd {
namespace {

class StoredVersion1 : public testing::Test, public Stores {
 protected:
  StoredVersion1() : Stores(std::string(kSchema1) + ";" + std::string(kRows1)) {}

  template <class Given>
  Outcome Send(const std::string& text) {
    auto* request = New<Given>(&arena_);
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, request));
    Request operation;
    if constexpr (std::is_same_v<Given, v1::CountRequest>) {
      operation =
          &std::as_const(*Arena::Create<CountWithHistory>(&arena_, CountWithHistory{request}));
    } else {
      operation = &std::as_const(*request);
    }
    BlockingCall call({{operation}});
    call.arena = &arena_;
    engine.Submit(call);
    call.Wait();
    return call.operations[0].outcome;
  }

  // The stored rows came from exactly this request.
  template <class Given>
  void Repeat(const std::string& text) {
    const Outcome outcome = Send<Given>(text);
    EXPECT_EQ(outcome.refusal, nullptr) << text;
    EXPECT_TRUE(outcome.replayed) << text;
  }

  Arena arena_;
  Engine engine{live, mysql, {.id_filter_bytes = 4'096}};
};

TEST_F(StoredVersion1, KeepsItsStockAndRemembersEveryWrite) {
  Repeat<v1::ReceiveRequest>(R"(request_id: "in"
      lines {sku: "茶" quantity: 100 warehouse: "a" lot: "L1" lot_expiry: "2999-01-31"})");
  Repeat<v1::UpdateWarehouseRequest>(R"(request_id: "w"
      warehouse {warehouse: "b" kind: KIND_SUPPLIER priority: 2 buffer: 1})");
  Repeat<v1::UpdateSkuPolicyRequest>(R"(request_id: "p"
      policy {sku: "茶" safety_stock: 2 buyer_limit: 10 campaign: "spring"})");
  Repeat<v1::CountRequest>(R"(request_id: "c" unconditional: true
      lines {sku: "茶" warehouse: "a" lot: "L1" unsold: 90})");
  Repeat<v1::AdjustRequest>(R"(request_id: "d" note: "broken"
      lines {sku: "茶" warehouse: "a" lot: "L1" delta: -1})");
  Repeat<v1::BlockLotRequest>(R"(request_id: "u" sku: "茶" lot: "L1" unblock: true)");
  Repeat<v1::CreateTransferRequest>(R"(transfer_id: "t" from_warehouse: "a" to_warehouse: "b"
      lines {sku: "茶" quantity: 20})");
  Repeat<v1::AdvanceTransferRequest>(R"(transfer_id: "t" request_id: "1" step: STEP_APPROVE)");
  Repeat<v1::FreezeRequest>(R"(reservation_id: "o" buyer_id: "b1" order_id: "n1"
      lines {sku: "茶" quantity: 6})");
  Repeat<v1::AmendRequest>(R"(reservation_id: "o" request_id: "1" expected_version: 1
      lines {sku: "茶" quantity: 8})");
  Repeat<v1::ConfirmRequest>(
      R"(reservation_id: "o" request_id: "1" lines {sku: "茶" quantity: 4})");
  Repeat<v1::ShipRequest>(R"(reservation_id: "o" request_id: "1" lines {sku: "茶" quantity: 2})");
  // These two are only in the journal.
  Repeat<v1::ReleaseRequest>(
      R"(reservation_id: "o" request_id: "1" lines {sku: "茶" quantity: 1})");
  Repeat<v1::ReturnRequest>(R"(reservation_id: "o" request_id: "1"
      disposition: DISPOSITION_RESTOCK lines {sku: "茶" quantity: 1})");

  const Outcome over_limit = Send<v1::FreezeRequest>(
      R"(reservation_id: "o2" buyer_id: "b1" lines {sku: "茶" quantity: 5})");
  ASSERT_NE(over_limit.refusal, nullptr);
  EXPECT_EQ(over_limit.refusal->reason(), v1::REASON_BUYER_LIMIT);

  Reconciler reconciler(engine, live, mysql, {});
  RequireAgreement(reconciler);
  EXPECT_EQ(Query("SELECT warehouse, available, frozen, sold, unshipped FROM inventory"),
            test::Rows({{"a", "63", "23", "3", "2"}}));
}

TEST_F(StoredVersion1, ShowsTheSameRowsToPeople) {
  const std::string old = test::SharedMysql().CreateDatabase();
  test::SharedMysql().Query(old, std::string(kSchema1) + ";" + std::string(kRows1));
  for (const char* query :
       {"SELECT * FROM inventory_log WHERE flow_id<=12 ORDER BY flow_id",
        "SELECT sku, warehouse, lot, unit, lot_expiry, blocked FROM inventory_batch",
        "SELECT serial, reservation_id, state, order_id, buyer_id, create_time, expire_time FROM "
        "reservation"}) {
    const test::Rows expected = test::SharedMysql().Query(old, query);
    test::Rows rows = Query(query);
    for (test::Row& row : rows)
      row.resize(expected.at(0).size());  // Later columns stand at the end.
    EXPECT_EQ(rows, expected);
  }
  // These two were only in the journal.
  EXPECT_EQ(Query("SELECT time, kind, reference, after_available FROM inventory_log WHERE "
                  "flow_id>12 ORDER BY flow_id"),
            test::Rows({{"2027-01-02 08:49:45.075752", "release", "o", "62"},
                        {"2027-01-02 08:49:45.079000", "return", "o", "63"}}));
}

TEST_F(StoredVersion1, KeepsTheCursorsThatItGaveOut) {
  const int64_t last = std::stoll(Value("SELECT last_plain_cursor FROM flush_state"));
  Repeated<v1::Flow> flows;
  mysql.reports->ReadFeed(FeedCursor{last}, flows);
  ASSERT_FALSE(flows.empty());
  EXPECT_EQ(flows[0].flow_id(), std::to_string(last + 1));
  // Only a later backup of it can have given out this one.
  EXPECT_THROW(mysql.reports->ReadFeed(FeedCursor{last + 1}, flows), StaleCursor);
}

class LaterRelease : public SafetyRule {
 protected:
  LaterRelease() {
    Do(*Daemon(), ReceiveOf("in", "tea", 10));
    flush.All();
  }

  void RaiseFormat() const {
    Query("INSERT INTO schema_migration SELECT MAX(version) + 1, NOW() FROM schema_migration");
  }
  test::Rows Checksums() const {
    return Query(
        "CHECKSUM TABLE shelf, inventory_batch, sku_total, reservation, flow, level_sum, "
        "inventory_log_archive, journal, flush_checkpoint, flush_state, reconcile_state");
  }
};

void ExpectNewerFormat(const std::function<void()>& work) {
  EXPECT_THAT(work, testing::ThrowsMessage<MysqlError>(testing::HasSubstr("a later release")));
}

// The monitor would notice within a poll, and cut every connection. This daemon has none, so that
// each write is seen to check for itself.
TEST_F(LaterRelease, ItsFormatStopsEveryWrite) {
  const Database unaware = OpenNow(test::SharedMysql().Url(database));
  Do(*Daemon(), FreezeOf("unflushed", "tea", 1));
  const auto draft = PlanOf(FreezeOf("late", "tea", 1));
  ASSERT_EQ(Send(*draft), Verdict::kApplied);
  const Head seen = head();
  RaiseFormat();
  const test::Rows before = Checksums();

  EXPECT_FALSE(unaware.journal->Append(seen.term, 0, {&draft->entry, 1}));
  ExpectNewerFormat([&] { unaware.journal->Find(0, seen.last.number); });
  ExpectNewerFormat([&] { unaware.flush->Some(); });
  ExpectNewerFormat([&] { unaware.tables->LockUnit(0); });
  ExpectNewerFormat([&] { unaware.tables->LockAllUnits(); });
  ExpectNewerFormat([&] { unaware.tables->Open(0, 0); });
  ExpectNewerFormat([&] { unaware.audit->AdvanceCheckpoint(); });
  ExpectNewerFormat([&] { unaware.archive(monitor.Now()); });
  ExpectNewerFormat([&] { unaware.journal->Poll(); });
  EXPECT_EQ(Checksums(), before);
}

TEST_F(LaterRelease, ItsFormatStopsARunningDaemonAndANewOne) {
  RaiseFormat();
  EXPECT_TRUE(test::Eventually([&] { return !monitor.mysql_up(); }, test::kPatience));
  EXPECT_THAT([&] { OpenNow(test::SharedMysql().Url(database)); },
              testing::ThrowsMessage<SetupError>(testing::HasSubstr("a later release")));
}

struct Novelty {
  const char* name;
  void (*add)(stored::Entry&);
};

constexpr auto kNovelties = std::to_array<Novelty>({
    {"RecordKind", [](stored::Entry& entry) { entry.add_records()->set_key("Znew"); }},
    {"CounterKind", [](stored::Entry& entry) { entry.add_counters()->set_key("Znew"); }},
    {"Quantity",
     [](stored::Entry& entry) {
       entry.mutable_counters(0)->mutable_slots()->Resize(kSlotCount + 1, 1);
     }},
    {"QuantityOfAFlow",
     [](stored::Entry& entry) {
       entry.mutable_flows(0)->mutable_delta()->Resize(kSlotCount - kFree + 1, 1);
     }},
    {"FlowKind",
     [](stored::Entry& entry) {
       entry.mutable_flows(0)->set_kind(static_cast<stored::FlowKind>(stored::FlowKind_MAX + 1));
     }},
    {"Field",
     [](stored::Entry& entry) {
       stored::Entry::GetReflection()->MutableUnknownFields(&entry)->AddVarint(99, 1);
     }},
});

class LaterEntry : public LaterRelease, public testing::WithParamInterface<Novelty> {};

TEST_P(LaterEntry, IsNeitherFlushedNorWrittenOver) {
  const auto draft = PlanOf(FreezeOf("order", "tea", 1));
  stored::Entry later = *draft->proposal.change;
  GetParam().add(later);
  draft->entry.payload = PackEntry(later);
  ASSERT_EQ(Send(*draft), Verdict::kApplied);
  ASSERT_TRUE(journal.Append(head().term, 0, {&draft->entry, 1}));
  Do(*Daemon(), FreezeOf("next", "tea", 1));
  const test::Rows before = Checksums();

  const Flush::Done done = flush.Some();
  EXPECT_EQ(done.weight, 0);
  EXPECT_THAT(done.faults, testing::ElementsAre(testing::HasSubstr("a later release")));
  ExpectNewerFormat([&] { flush.All(); });
  journal.Seal(0, head().epoch, {});
  ExpectNewerFormat([&] { DoOnMysql(FreezeOf("fallback", "tea", 1)); });
  ExpectNewerFormat([&] { tables.Open(0, 0); });
  EXPECT_EQ(Checksums(), before);
}

INSTANTIATE_TEST_SUITE_P(WithAnUnknown, LaterEntry, testing::ValuesIn(kNovelties),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace inventoryd
