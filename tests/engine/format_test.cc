// A database that a released version wrote must open whole.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "embedded/kRows1.h"
#include "embedded/kSchema1.h"
#include "embedded/kSchema2.h"
#include "embedded/kSchema3.h"
#include "engine/rig.h"
#include "workers/reconciler.h"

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
      operation = Arena::Create<CountWithHistory>(&arena_, CountWithHistory{request});
    } else {
      operation = request;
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
  Engine engine{live, *mysql.journal, *mysql.tables, {.id_filter_bytes = 4'096}};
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

  EXPECT_EQ(Value("SELECT COUNT(*) FROM hold_checkpoint"), "0");
  v1::ReconcileResponse found;
  Reconciler(engine, live, *mysql.journal, *mysql.tables, *mysql.audit, {})
      .Run(
          {}, "", [] { return false; }, found);
  EXPECT_EQ(found.difference_count(), 0) << found.DebugString();
  EXPECT_EQ(Query("SELECT warehouse, available, frozen, sold, unshipped FROM inventory"),
            test::Rows({{"a", "63", "23", "3", "2"}}));
}

// DDL commits by itself, so a daemon that is killed leaves the first statements done.
TEST(StoredVersion2, IsUpgradedWhereverAnEarlierTryWasInterrupted) {
  const std::string released =
      absl::StrCat(std::string(kSchema1), ";", std::string(kRows1), ";", std::string(kSchema2),
                   "; INSERT INTO schema_migration VALUES (2, UTC_TIMESTAMP(6))");
  std::string done = released;
  const std::vector<std::string> statements = absl::StrSplit(std::string(kSchema3), ";\n");
  for (const std::string& statement : statements) {
    absl::StrAppend(&done, ";", statement);
    const Stores stores(done);
    EXPECT_EQ(stores.Value("SELECT MAX(version) FROM schema_migration"), "3");
    EXPECT_EQ(stores.Value("SELECT last_plain_cursor = last_flow_id FROM flush_state"), "1");
    stores.mysql.tables->FlushAll();
    EXPECT_EQ(stores.Query("SELECT warehouse, available, frozen, sold, unshipped FROM inventory"),
              test::Rows({{"a", "63", "23", "3", "2"}}));
  }
}

TEST_F(StoredVersion1, KeepsTheCursorsThatItGaveOut) {
  const int64_t last = std::stoll(Value("SELECT last_plain_cursor FROM flush_state"));
  mysql.tables->FlushAll();
  Repeated<v1::Flow> flows;
  mysql.reports->ReadFeed(FeedCursor{last}, flows);
  ASSERT_FALSE(flows.empty());
  EXPECT_EQ(flows[0].flow_id(), std::to_string(last + 1));
  // Only a later backup of it can have given out this one.
  EXPECT_THROW(mysql.reports->ReadFeed(FeedCursor{last + 1}, flows), StaleCursor);
}

}  // namespace
}  // namespace inventoryd
