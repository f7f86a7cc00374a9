// Every write can be repeated, alone or in a Batch.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Repeats);

TEST_P(Repeats, FreezeRepeatsAlthoughSoldOut) {
  Given("tea 1");
  const auto first = Freeze("r", "tea 1");
  const auto second = Freeze("r", "tea 1");
  EXPECT_EQ(second, "REPLAYED");
  EXPECT_EQ(second->reservation().DebugString(), first->reservation().DebugString());
  EXPECT_EQ(Moves("tea"), "receive 1/0/0, freeze -1/1/0");
}

TEST_P(Repeats, CopiesThatArriveTogetherApplyOnce) {
  const Tally once = {{"OK", 1}, {"REPLAYED", 15}};
  EXPECT_EQ(AtOnce(16, [&](int) { return Verdict(Receive("tea 9", "request_id: 'x'")); }), once);
  EXPECT_EQ(AtOnce(16, [&](int) { return Verdict(Freeze("r", "tea 2")); }), once);
  EXPECT_EQ(Stock("tea"), "7/2/0");
}

TEST_P(Repeats, FreezeWithOtherContentIsRefused) {
  Given("tea 10, cup 10");
  GivenHold("r", "tea 2");
  for (const char* lines : {"tea 3", "cup 2", "tea 2, cup 1", "tea@main 2"}) {
    EXPECT_EQ(Freeze("r", lines), "ID_REUSED") << lines;
  }
  for (const char* more : {"buyer_id: 'b'", "order_id: 'o'", "warehouses: 'main'", "no_split: true",
                           "confirm: true"}) {
    EXPECT_EQ(Freeze("r", "tea 2", more), "ID_REUSED") << more;
  }
  EXPECT_EQ(Stock("tea"), "8/2/0");
}

TEST_P(Repeats, OrderSplittingTtlAndRetakeAreNotContent) {
  EXPECT_EQ(Receive("tea 10, cup 10", "request_id: 'x'"), "OK");
  EXPECT_EQ(Receive("cup 4, tea 10, cup 6", "request_id: 'x'"), "REPLAYED");
  GivenHold("r", "tea 3, cup 1");
  const auto again = Freeze("r", "cup 1, tea 1, tea 2", "ttl { seconds: 5 }");
  EXPECT_EQ(again, "REPLAYED");
  EXPECT_GT(SecondsUntil(again->reservation().expire_time()), 1000);
  EXPECT_EQ(Confirm("r", "tea 2", "request_id: 'x'"), "OK");
  EXPECT_EQ(Confirm("r", "tea 1, tea 1", "request_id: 'x' retake: true"), "REPLAYED");
}

TEST_P(Repeats, FreezeAnswersWithTheReservationAsItIsNow) {
  Given("tea 10");
  GivenHold("r", "tea 2");
  EXPECT_EQ(Amend("r", "tea 3"), "OK");
  EXPECT_EQ(Confirm("r"), "OK");
  EXPECT_EQ(Show(Freeze("r", "tea 2")->reservation()), "CONFIRMED: tea@main sold=3");
  GivenHold("gone", "tea 2");
  EXPECT_EQ(Release("gone"), "OK");
  EXPECT_EQ(Freeze("gone", "tea 2"), "ALREADY_RELEASED");
}

TEST_P(Repeats, ReleaseStopsAFreezeThatArrivesLate) {
  Given("tea 10");
  EXPECT_EQ(Release("r"), "OK");
  EXPECT_EQ(Freeze("r", "tea 1"), "ALREADY_RELEASED");
  EXPECT_EQ(Release("r"), "REPLAYED");
  EXPECT_EQ(Held("r"), "RELEASED");
  EXPECT_EQ(Stock("tea"), "10/0/0");
}

TEST_P(Repeats, RefusalIsNotRemembered) {
  Given("tea 1");
  EXPECT_EQ(Freeze("r", "tea 2"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Adjust("tea -3", "request_id: 'x'"), "INSUFFICIENT_STOCK");
  Given("tea 9");
  EXPECT_EQ(Freeze("r", "tea 2"), "OK");
  EXPECT_EQ(Adjust("tea -4", "request_id: 'x'"), "OK");
  EXPECT_EQ(Stock("tea"), "4/2/0");
}

// One request_id serves throughout, since it is scoped to its RPC and its reservation or transfer.
TEST_P(Repeats, EveryWriteReplaysAndRefusesOtherContent) {
  Given("tea 100, cup@far#L1 1, cup@far#L2 1");
  GivenHold("r", "tea 20");
  GivenHold("other", "tea 5");
  const std::string id = "request_id: 'x' ";
  const std::string version = Numbered("expected_version: ", Get("r")->reservation().version());
  const auto tea = [](int n) { return Numbered("tea ", n); };
  const std::vector<std::function<std::string(int)>> writes = {
      [&](int n) { return Verdict(Amend("r", tea(20 + n), id + version)); },
      [&](int n) { return Verdict(Confirm("r", tea(n), id)); },
      [&](int n) { return Verdict(Confirm("other", tea(n), id)); },
      [&](int n) { return Verdict(Release("r", tea(n), id)); },
      [&](int n) { return Verdict(Ship("r", tea(n), id)); },
      [&](int n) { return Verdict(Return("r", tea(n), id)); },
      [&](int n) { return Verdict(Receive(tea(n), id)); },
      [&](int n) { return Verdict(Adjust(tea(n), id)); },
      [&](int n) { return Verdict(Count(tea(50 + n), id + "unconditional: true")); },
      [&](int n) { return Verdict(Transfer("t", "main", "far", tea(5 + n))); },
      [&](int n) { return Verdict(Advance("t", n == 1 ? "APPROVE" : "CANCEL", "", id)); },
      [&](int n) { return Verdict(SetWarehouse("far", Numbered("priority: ", n), id)); },
      [&](int n) { return Verdict(SetPolicy("tea", Numbered("safety_stock: ", n), id)); },
      [&](int n) { return Verdict(Block("cup", Numbered("L", n), id)); },
  };
  for (size_t i = 0; i < writes.size(); ++i) EXPECT_EQ(writes[i](1), "OK") << "write " << i;
  const std::string before = GetStock("tea").DebugString() + Held("r") + Moves("tea");
  for (size_t i = 0; i < writes.size(); ++i) {
    EXPECT_EQ(writes[i](1), "REPLAYED") << "write " << i;
    EXPECT_EQ(writes[i](2), "ID_REUSED") << "write " << i;
  }
  EXPECT_EQ(GetStock("tea").DebugString() + Held("r") + Moves("tea"), before);
}

TEST_P(Repeats, LateRepeatDoesNotUndoANewerSetting) {
  Given("tea#L 10");
  EXPECT_EQ(SetPolicy("tea", "safety_stock: 5", "request_id: 'x'"), "OK");
  EXPECT_EQ(Block("tea", "L", "request_id: 'x'"), "OK");
  GivenPolicy("tea", "safety_stock: 1");
  EXPECT_EQ(Block("tea", "L", "unblock: true"), "OK");
  EXPECT_EQ(SetPolicy("tea", "safety_stock: 5", "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(Block("tea", "L", "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(Sellable("tea"), 9);
}

TEST_P(Repeats, IdsOutliveTheDaemonAndRedis) {
  Isolate();
  EXPECT_EQ(Receive("tea 10", "request_id: 'x'"), "OK");
  GivenHold("r", "tea 2");
  EXPECT_EQ(Release("never-frozen"), "OK");
  stack().daemon().Kill();
  if (stack().has_redis()) stack().redis().Restart();
  stack().daemon().Restart();
  stack().AwaitUsualMode();
  EXPECT_EQ(Receive("tea 10", "request_id: 'x'"), "REPLAYED");
  EXPECT_EQ(Freeze("r", "tea 2"), "REPLAYED");
  EXPECT_EQ(Freeze("r", "tea 3"), "ID_REUSED");
  EXPECT_EQ(Freeze("never-frozen", "tea 1"), "ALREADY_RELEASED");
  EXPECT_EQ(Stock("tea"), "8/2/0");
}

SCENARIOS(Batches);

std::string Operation(Text kind, Text id, Text lines = "") {
  return "operations { " + kind + " { reservation_id: '" + id + "'" + Lines(lines) + " } } ";
}

Names Verdicts(const Reply<api::BatchResponse>& reply) {
  Names verdicts;
  for (const api::Result& result : reply->results()) verdicts.push_back(Verdict(result));
  return verdicts;
}

TEST_P(Batches, OperationsOnOneReservationRunInOrder) {
  Given("tea 10");
  const auto reply = Ask<api::BatchRequest>(
      Operation("confirm", "a") + Operation("freeze", "a", "tea 2") + Operation("release", "b") +
      Operation("freeze", "a", "tea 2") + Operation("confirm", "a") +
      Operation("freeze", "b", "tea 1") + Operation("release", "a"));
  EXPECT_EQ(Verdicts(reply), (Names{"UNKNOWN_RESERVATION", "OK", "OK", "REPLAYED", "OK",
                                    "ALREADY_RELEASED", "ALREADY_CONFIRMED"}));
  EXPECT_EQ(Show(reply->results(1).reservation()), "FROZEN: tea@main frozen=2");
  EXPECT_EQ(Stock("tea"), "8/0/2");
}

TEST_P(Batches, BadOperationIsRefusedAlone) {
  Given("tea 10");
  const std::string batch = Operation("freeze", "a", "tea 0") + "operations {}" +
                            Operation("freeze", "b", "tea 11") + Operation("freeze", "c", "tea 1");
  const auto reply = Ask<api::BatchRequest>(batch);
  EXPECT_EQ(Verdicts(reply),
            (Names{"INVALID_REQUEST", "INVALID_REQUEST", "INSUFFICIENT_STOCK", "OK"}));
  EXPECT_EQ(reply->results(2).refusal().shortages_size(), 1);
  EXPECT_EQ(Verdicts(Ask<api::BatchRequest>(batch)).back(), "REPLAYED");
  EXPECT_EQ(Freeze("c", "tea 1"), "REPLAYED");
  EXPECT_EQ(Stock("tea"), "9/1/0");
}

TEST_P(Batches, EachRefusalShowsItsOwnShortage) {
  Given("tea 2, cup 2");
  const auto reply =
      Ask<api::BatchRequest>(Operation("freeze", "a", "tea 3") + Operation("freeze", "b", "tea 3") +
                             Operation("freeze", "c", "tea 4") + Operation("freeze", "d", "cup 4") +
                             Operation("freeze", "e", "cup 4, tea 4"));
  Names shown;
  for (const api::Result& result : reply->results()) {
    std::string& text = shown.emplace_back();
    for (const api::Shortage& shortage : result.refusal().shortages()) {
      text += shortage.sku() + " " + std::to_string(shortage.wanted()) + ";";
    }
  }
  EXPECT_EQ(shown, (Names{"tea 3;", "tea 3;", "tea 4;", "cup 4;", "cup 4;tea 4;"}));
}

TEST_P(Batches, ThousandOperationsSellExactlyTheStock) {
  Given("tea 700");
  std::string batch;
  for (int i = 0; i < 1000; ++i) batch += Operation("freeze", Numbered("r", i), "tea 1");
  EXPECT_EQ(Ask<api::BatchRequest>(batch + Operation("release", "r0")), "INVALID_REQUEST");
  Tally tally;
  for (Text verdict : Verdicts(Ask<api::BatchRequest>(batch))) ++tally[verdict];
  EXPECT_EQ(tally, (Tally{{"OK", 700}, {"INSUFFICIENT_STOCK", 300}}));
  EXPECT_EQ(Stock("tea"), "0/700/0");
}

TEST_P(Batches, HoldsTenThousandLinesAtMost) {
  Given("tea 20000");
  std::string lines;
  for (int i = 0; i < 2000; ++i) lines += "tea 1, ";
  std::string batch;
  for (int i = 0; i < 5; ++i) batch += Operation("freeze", Numbered("r", i), lines);
  EXPECT_EQ(Ask<api::BatchRequest>(batch + Operation("freeze", "x", "tea 1")), "INVALID_REQUEST");
  EXPECT_EQ(Verdicts(Ask<api::BatchRequest>(batch)), Names(5, "OK"));
  EXPECT_EQ(Stock("tea"), "10000/10000/0");
}

}  // namespace
}  // namespace inventoryd::test
