// Work that must not grow with the chain or the past. It is counted in rows and keys, not in time.
#include <future>
#include <thread>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class Bounds : public Integration {
 protected:
  static std::string Sku(int number) { return absl::StrCat("sku-", number); }
  static std::string Store(int number) { return absl::StrCat("store-", number); }

  static void StockChain(const Client& client, int skus, int stores) {
    api::ReceiveRequest request;
    for (int level = 0; level < skus * stores; ++level) {
      api::ReceiveLine& line = *request.add_lines();
      line.set_sku(Sku(level / stores));
      line.set_warehouse(Store(level % stores));
      line.set_quantity(100);
      if (request.lines_size() < 2000 && level + 1 < skus * stores) continue;
      request.set_request_id(absl::StrCat("opening-", level));
      client.Receive(std::exchange(request, {})).ThrowIfFailed();
    }
    client.AwaitFlushed();
  }

  // A few thousand a second come from the daemon's polls.
  int64_t RowsTouchedBy(const Client& client, const std::function<void()>& work) const {
    const auto touched = [&] {
      client.AwaitFlushed();
      int64_t rows = 0;
      for (const Row& row : Query("SHOW GLOBAL STATUS WHERE Variable_name REGEXP "
                                  "'^Handler_(read_(key|next|prev|rnd_next)|update|write)$'")) {
        rows += std::stoll(row[1]);
      }
      return rows;
    };
    // The id filter may read what was flushed some moments later.
    constexpr int64_t kMoreThanPolls = 5'000;
    int64_t before = touched();
    Await("a quiet database", [&] {
      std::this_thread::sleep_for(500ms);
      const int64_t earlier = std::exchange(before, touched());
      return before - earlier < kMoreThanPolls;
    });
    work();
    return touched() - before;
  }

  // So that the next flush step finds them all at once.
  void FreezeWhileNothingFlushes(const Client& client, int batches, int size) const {
    MysqlSession flush_stopper(mysql, database);
    flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
    for (int batch = 0; batch < batches; ++batch) {
      client.Batch(FreezesOf(absl::StrCat("b", batch), "tea", size)).ThrowIfFailed();
    }
  }

  void EmptyRedis(Daemon& daemon) {
    daemon.Stop();
    redis.Restart();
    daemon.Restart();
    daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  }

  int64_t KeysInRedis() const {
    int64_t fields = 0;
    for (const RedisReply& key : redis.Command({"KEYS", "*"}).elements) {
      fields += std::ssize(redis.Command({"HKEYS", key.text}).elements);
    }
    return fields;
  }
};

TEST_F(Bounds, AStoresPriorityTouchesNoneOfItsLevels) {
  constexpr int kSkus = 10'000;
  Daemon daemon(Options());
  const Client& client = daemon.client();
  StockChain(client, kSkus, 3);
  EXPECT_LT(RowsTouchedBy(client,
                          [&] {
                            for (int store = 0; store < 3; ++store) {
                              client
                                  .UpdateWarehouse(Parse<api::UpdateWarehouseRequest>(absl::StrCat(
                                      "request_id: 'p", store, "' warehouse { warehouse: '",
                                      Store(store), "' priority: ", 9 - store, " }")))
                                  .ThrowIfFailed();
                            }
                          }),
            kSkus);
  EXPECT_EQ(client.Freeze(FreezeOf("r", Sku(5)))->reservation().allocations(0).warehouse(),
            Store(2));
}

TEST_F(Bounds, ColdOrdersCountsAndTotalsLoadOnlyWhatTheyTouch) {
  constexpr int kSkus = 200;
  constexpr int kKeysOfASku = 8;
  Daemon daemon(Options());
  const Client& client = daemon.client();
  StockChain(client, kSkus, 300);
  api::FreezeRequest freeze = Parse<api::FreezeRequest>("reservation_id: 'wide'");
  api::BatchRequest batch;
  api::CountRequest count = Parse<api::CountRequest>("request_id: 'c' unconditional: true");
  api::GetStockRequest totals = Parse<api::GetStockRequest>("totals_only: true");
  for (int sku = 0; sku < kSkus; ++sku) {
    const api::FreezeRequest one = FreezeOf(Sku(sku), Sku(sku));
    *freeze.add_lines() = one.lines(0);
    *batch.add_operations()->mutable_freeze() = one;
    *count.add_lines() = Parse<api::CountLine>("warehouse: 'store-77' unsold: 90");
    count.mutable_lines(sku)->set_sku(Sku(sku));
    totals.add_skus(Sku(sku));
  }
  const auto expect_small = [&](const auto& request) {
    EmptyRedis(daemon);
    client.Call(request).ThrowIfFailed();
    EXPECT_LT(KeysInRedis(), kSkus * kKeysOfASku) << request.GetTypeName();
  };
  expect_small(freeze);
  expect_small(batch);
  expect_small(count);
  expect_small(totals);
  EXPECT_EQ(Totals(client, Sku(0)), "29988/2/0");
}

TEST_F(Bounds, TheViewOfShelvesUsesItsIndexes) {
  constexpr int kEach = 150;
  Daemon daemon(Options());
  const Client& client = daemon.client();
  StockChain(client, kEach, kEach);
  const auto query = [&] {
    for (const char* filter : {"sku = 'sku-7'", "warehouse = 'store-7'"}) {
      EXPECT_EQ(Number(absl::StrCat("SELECT SUM(available) FROM inventory WHERE ", filter)),
                100 * kEach);
    }
  };
  EXPECT_LT(RowsTouchedBy(client, query), kEach * kEach / 2);
}

TEST_F(Bounds, AFlushStepThatFailsGetsSmaller) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100'000)).ThrowIfFailed();
  client.AwaitFlushed();
  Query(
      "CREATE TRIGGER few_at_once BEFORE UPDATE ON flush_state FOR EACH ROW "
      "IF NEW.last_flow_id > OLD.last_flow_id + 300 THEN SIGNAL SQLSTATE 'HY000'; END IF");
  FreezeWhileNothingFlushes(client, 6, 100);
  client.AwaitFlushed();
  EXPECT_EQ(Number("SELECT COUNT(*) FROM inventory_log WHERE kind = 'freeze'"), 600);
}

TEST_F(Bounds, RowsOfASecondConnectionCountOnlyOnceTheStepCommits) {
  Daemon daemon(Options({"--flush-connections", "4"}));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100'000)).ThrowIfFailed();
  client.AwaitFlushed();
  Query(
      "CREATE TRIGGER no_end BEFORE UPDATE ON flush_state FOR EACH ROW "
      "IF NEW.last_flow_id > OLD.last_flow_id THEN SIGNAL SQLSTATE 'HY000'; END IF");
  FreezeWhileNothingFlushes(client, 12, 1000);
  Await("rows of a failed step", [&] { return Number("SELECT COUNT(*) FROM flow") > 1; });
  EXPECT_EQ(Number("SELECT COUNT(*) FROM inventory_log"), 1);
  EXPECT_EQ(client.ListReservations({})->reservations_size(), 0);
  Query("DROP TRIGGER no_end");
  client.AwaitFlushed();
  EXPECT_EQ(Query("SELECT COUNT(*), COUNT(DISTINCT reference) FROM inventory_log"),
            (Rows{{"12001", "12001"}}));
  EXPECT_EQ(Number("SELECT COUNT(*) FROM reservation"), 12'000);
  EXPECT_EQ(client.Reconcile({})->difference_count(), 0);
}

TEST_F(Bounds, ReadsGoOnWhileTheBacklogIsFull) {
  Daemon daemon(Options({"--max-backlog", "100"}));
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 1000)).ThrowIfFailed();
  client.AwaitFlushed();
  auto lock = std::make_unique<MysqlSession>(mysql, database);
  lock->Query("LOCK TABLES inventory_log READ");
  client.Batch(FreezesOf("filler", "tea", 200)).ThrowIfFailed();
  const Client hasty(daemon.address(), {.deadline = 300ms});
  int tries = 0;
  Await("a full backlog", [&] {
    return !hasty.Freeze(FreezeOf(absl::StrCat("try", ++tries), "cup"))
                .refusal.message()
                .starts_with("cup");
  });
  auto waiting =
      std::async(std::launch::async, [&] { return client.Freeze(FreezeOf("w", "tea")); });
  for (int read = 0; read < 20; ++read) EXPECT_EQ(Totals(client, "tea"), "800/200/0");
  EXPECT_EQ(
      client.GetReservation(Parse<api::GetReservationRequest>("reservation_id: 'filler-7'")).Name(),
      "OK");
  lock.reset();
  waiting.wait();
}

TEST_F(Bounds, TheBacklogHoldsNoMoreThanASecondsFlushing) {
  Daemon daemon(Options());
  const Client hasty(daemon.address(), {.deadline = 3s});
  hasty.Receive(ReceiveOf("tea", 100'000)).ThrowIfFailed();
  hasty.AwaitFlushed();
  Query("UPDATE flush_state SET flush_rate = 3000");  // as the last steps measured it
  std::this_thread::sleep_for(500ms);
  MysqlSession flush_stopper(mysql, database);
  flush_stopper.Query("BEGIN; SELECT * FROM flush_state FOR UPDATE");
  int batches = 0;
  while (batches < 50 && hasty.Batch(FreezesOf(absl::StrCat("b", batches), "tea", 1000)).ok()) {
    ++batches;
  }
  EXPECT_THAT(batches, AllOf(testing::Ge(3), testing::Le(5)));
}

TEST_F(Bounds, AnOldCountReadsNoLaterFlows) {
  constexpr int kSales = 20'000;
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100'000)).ThrowIfFailed();
  auto count = Parse<api::CountRequest>("request_id: 'c' lines { sku: 'tea' unsold: 90000 }");
  *count.mutable_as_of() = Instant();
  for (int batch = 0; batch < kSales / 1000; ++batch) {
    client.Batch(FreezesOf(absl::StrCat("b", batch), "tea", 1000)).ThrowIfFailed();
  }
  EXPECT_LT(RowsTouchedBy(client, [&] { client.Count(count).ThrowIfFailed(); }), kSales / 4);
  EXPECT_EQ(Totals(client, "tea"), "70000/20000/0");
}

}  // namespace
}  // namespace inventoryd::test
